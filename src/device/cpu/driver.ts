/**
 * The CPU as a device. Kernels compile to WebAssembly, and buffers live in its memory. A launch is done when it returns.
 * Kernels whose threads wait for each other go to the interpreter instead, which is far slower.
 */
import loadWabt from 'wabt';
import { arrayOffsets, printWasm } from '../../codegen/wasm.js';
import { RunError, VirialError } from '../../errors.js';
import { interpret } from '../../kernel/interpreter/interpret.js';
import type { Program } from '../../kernel/ir.js';
import { byteSize, isCooperative } from '../../kernel/ir.js';
import { hostArrays } from '../../kernel/types.js';
import type { Adapter, Dispatch, Driver } from '../driver.js';
import { scalarTypes, writeScalar } from '../driver.js';
import type { Span } from './heap.js';
import { Heap, heapLimit } from './heap.js';

/** A compiled kernel's one export; see `codegen/wasm.ts`. */
export type Run = (args: number, arrays: number, firstGroup: number, lastGroup: number) => void;

/** The start of the memory holds a launch's arguments, and then each thread's arrays. */
export const argumentBytes = 4096;
export const threadArrayBytes = 256 * 1024;

/** The threads that share a launch's groups. */
export interface Team {
  readonly threads: number;
  readonly memory: WebAssembly.Memory;
  readonly sharedMemory: boolean;
  /** Compiles a module, and gives a function that runs so many of its groups. */
  load(binary: Uint8Array<ArrayBuffer>): (groups: number) => void;
  close(): void;
}

export function instantiate(module: WebAssembly.Module, memory: WebAssembly.Memory): Run {
  const imports = { host: { memory }, Math: Math as unknown as WebAssembly.ModuleImports };
  return new WebAssembly.Instance(module, imports).exports.run as Run;
}

let wabt: ReturnType<typeof loadWabt> | undefined;

export async function openCpu(team: Team): Promise<Driver<Span>> {
  const assembler = await (wabt ??= loadWabt());
  const assemble = (text: string): Uint8Array<ArrayBuffer> => {
    const module = assembler.parseWat('kernel.wat', text, { simd: true, threads: true, relaxed_simd: true });
    const binary = new Uint8Array(module.toBinary({}).buffer);
    module.destroy();
    return binary;
  };
  const probe = '(func (param v128) (result v128) (f32x4.relaxed_madd (local.get 0) (local.get 0) (local.get 0)))';
  const features = { sharedMemory: team.sharedMemory, fusedMultiplyAdd: WebAssembly.validate(assemble(probe)) };
  const heap = new Heap(team.memory);
  const reserved = heap.allocate(argumentBytes + team.threads * threadArrayBytes);

  function interpreted(program: Program): Dispatch<Span> {
    const run = interpret(program);
    return (groups, pages, scalars) => {
      const arrays = program.buffers.map(({ scalar }, k) => {
        return new hostArrays[scalar](team.memory.buffer, pages[k].address, pages[k].bytes / byteSize(scalar));
      });
      run(groups, arrays, scalars);
    };
  }

  function compiled(program: Program): Dispatch<Span> {
    const types = scalarTypes(program);
    if (
      arrayOffsets(program)[program.arrays.length] > threadArrayBytes ||
      8 * (program.buffers.length + types.length) > argumentBytes
    ) {
      throw new VirialError(
        `kernel ${program.name}: its arrays or arguments are too large for the CPU device; use buffers`,
      );
    }
    const run = team.load(assemble(printWasm(program, features)));
    return (groups, pages, scalars) => {
      const slots = new DataView(team.memory.buffer, 0, argumentBytes);
      pages.forEach(({ address }, k) => slots.setUint32(8 * k, address, true));
      scalars.forEach((value, k) => writeScalar(slots, 8 * (pages.length + k), types[k], value));
      try {
        run(groups);
      } catch (error) {
        throw new RunError(
          `kernel ${program.name} failed: ${(error as Error).message}; openInterpreter() can say where`,
        );
      }
    };
  }

  return {
    capabilities: {
      float64: true,
      subgroupWidth: 0,
      simd: true,
      processors: team.threads,
      watchdog: false,
      maxThreads: 1024,
      maxGroups: 2 ** 30,
      sharedBytes: threadArrayBytes / 2,
      pageBytes: heapLimit,
      maxPages: 64,
      memoryBytes: heapLimit - reserved.bytes,
    },
    allocate: (bytes) => heap.allocate(bytes),
    free: (span) => heap.free(span),
    write: ({ address }, offset, bytes) => heap.view(address + offset, bytes.length).set(bytes),
    read: ({ address }, offset, into) => into.set(heap.view(address + offset, into.length)),
    copy: (from, fromOffset, to, toOffset, bytes) =>
      heap.view(to.address + toOffset, bytes).set(heap.view(from.address + fromOffset, bytes)),
    compile: (program) => (isCooperative(program) ? interpreted(program) : compiled(program)),
    finish: () => {},
    close: () => team.close(),
  };
}

/** One thread on unshared memory, which is all that a static web page may have. */
export const singleThreadAdapter: Adapter = {
  name: 'WebAssembly SIMD',
  software: false,
  open({ threads = 1 }) {
    if (threads !== 1) throw new VirialError('in a browser the CPU device has one thread');
    const memory = new WebAssembly.Memory({ initial: 1, maximum: 65_536 });
    const load: Team['load'] = (binary) => {
      const run = instantiate(new WebAssembly.Module(binary), memory);
      return (groups) => run(0, argumentBytes, 0, groups);
    };
    return openCpu({ threads, memory, sharedMemory: false, load, close: () => {} });
  },
};
