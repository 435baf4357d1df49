/**
 * The CPU as a device, through the system's C compiler: with its widest vectors, and all of its memory.
 * A launch is done when it returns. Kernels whose threads wait for each other go to the interpreter, which is far slower.
 */
import { printC } from '../../codegen/dialects/c.js';
import { RunError, VirialError } from '../../errors.js';
import { interpret } from '../../kernel/interpreter/interpret.js';
import type { Program } from '../../kernel/ir.js';
import { arrayBytes, byteSize, isCooperative } from '../../kernel/ir.js';
import { hostArrays } from '../../kernel/types.js';
import { processorName, usableCores, usableMemory } from '../cpu/machine.js';
import type { Adapter, Dispatch, Driver } from '../driver.js';
import { formatBytes, scalarTypes, writeScalar } from '../driver.js';
import type { Handle, Native } from '../native.js';
import { koffi } from '../native.js';
import type { Toolchain } from './toolchain.js';
import { findToolchain, libraryOf } from './toolchain.js';

interface Allocation {
  readonly address: Handle;
  readonly bytes: number;
}

/** A kernel's arrays lie on its thread's stack. */
const mostArrayBytes = 256 * 1024;
/** Where the fields of the runtime's `Launch` lie. */
const launchField = { run: 0, groups: 8, slots: 16 };

function interpreted(program: Program): Dispatch<Allocation> {
  const run = interpret(program);
  return (groups, pages, scalars) => {
    const arrays = pages.map(({ address, bytes }, k) => {
      const { scalar } = program.buffers[k];
      return new hostArrays[scalar](koffi().view(address, bytes), 0, Math.floor(bytes / byteSize(scalar)));
    });
    run(groups, arrays, scalars);
  };
}

function open({ compiler, runtime }: Toolchain, threads: number): Driver<Allocation> {
  const start = runtime.func('void *virial_start(uint32_t)') as Native<Handle | null>;
  const stop = runtime.func('void virial_stop(void *)') as Native<void>;
  const launch = runtime.func('int virial_launch(void *, void *)') as Native;
  const allocate = runtime.func('void *virial_allocate(size_t)') as Native<Handle | null>;
  const free = runtime.func('void virial_free(void *, size_t)') as Native<void>;
  const copy = runtime.func('void virial_copy(void *, size_t, void *, size_t, size_t)') as Native<void>;
  const team = start(threads);
  if (!team) throw new VirialError('the system has no memory left for the native device');

  function entryOf(program: Program): Handle {
    if (program.arrays.reduce((sum, array) => sum + arrayBytes(array), 0) > mostArrayBytes) {
      throw new VirialError(`kernel ${program.name}: its arrays are too large for the CPU; use buffers`);
    }
    const source = printC(program, compiler.target);
    try {
      return koffi().address(libraryOf(compiler, source).symbol('run'));
    } catch (error) {
      throw new RunError(`kernel ${program.name}: ${(error as Error).message}; --device cpu needs no compiler`);
    }
  }

  function compiled(program: Program): Dispatch<Allocation> {
    const types = scalarTypes(program);
    const block = new Uint8Array(new ArrayBuffer(launchField.slots + 8 * (program.buffers.length + types.length)));
    const fields = new DataView(block.buffer);
    fields.setBigUint64(launchField.run, entryOf(program), true);
    return (groups, pages, scalars) => {
      fields.setUint32(launchField.groups, groups, true);
      pages.forEach(({ address }, k) => fields.setBigUint64(launchField.slots + 8 * k, address, true));
      scalars.forEach((value, k) => writeScalar(fields, launchField.slots + 8 * (pages.length + k), types[k], value));
      if (launch(team, block) !== 0) {
        throw new RunError(
          `kernel ${program.name} failed: it divided an integer by zero; openInterpreter() can say where`,
        );
      }
    };
  }

  return {
    capabilities: {
      float64: true,
      subgroupWidth: 0,
      simd: true,
      packBytes: compiler.target.packBytes,
      packRegisters: compiler.target.packRegisters,
      processors: threads,
      watchdog: false,
      maxThreads: 1024,
      maxGroups: 2 ** 30,
      sharedBytes: mostArrayBytes / 2,
      pageBytes: 2 ** 40,
      maxPages: 64,
      memoryBytes: usableMemory(),
    },
    allocate(bytes) {
      const address = allocate(bytes);
      if (!address) throw new VirialError(`the system has no room for ${formatBytes(bytes)} more; use a smaller job`);
      return { address, bytes };
    },
    free: ({ address, bytes }) => free(address, bytes),
    write: ({ address }, offset, bytes) => copy(address, offset, bytes, 0, bytes.length),
    read: ({ address }, offset, into) => copy(into, 0, address, offset, into.length),
    copy: (from, fromOffset, to, toOffset, bytes) => copy(to.address, toOffset, from.address, fromOffset, bytes),
    compile: (program) => (isCooperative(program) ? interpreted(program) : compiled(program)),
    finish: () => {},
    close: () => stop(team),
  };
}

export function nativeAdapters(): Adapter[] {
  const toolchain = findToolchain();
  const name = `${processorName()}, ${toolchain.compiler.target.name}`;
  return [{ name, software: false, open: ({ threads = usableCores() }) => open(toolchain, threads) }];
}
