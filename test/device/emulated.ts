import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { printC } from '../../src/codegen/dialects/c.js';
import { compileLibrary, compilerNamed } from '../../src/device/compiled/compiler.js';
import { runtimeSource } from '../../src/device/compiled/runtime.js';
import { Device } from '../../src/device/device.js';
import { scalarTypes, writeScalar } from '../../src/device/driver.js';
import { openInterpreter } from '../../src/device/interpreter.js';
import { isCooperative } from '../../src/kernel/ir.js';

/** Reads a launch and its buffers, runs it on three threads of the real runtime, and writes the buffers back. */
const host = `${runtimeSource}
#include <dlfcn.h>
#include <stdio.h>
int main(int count, char **words) {
  uint64_t head[3], sizes[64];
  fread(head, 8, 3, stdin);
  Launch *launch = calloc(1, sizeof(Launch) + 8 * head[2]);
  launch->run = (Run)dlsym(dlopen(words[1], RTLD_NOW), "run");
  launch->groups = head[0];
  fread(launch->slots, 8, head[2], stdin);
  for (int k = 0; k < head[1]; k++) {
    void *buffer = virial_allocate(sizes[k] = launch->slots[k]);
    fread(buffer, 1, sizes[k], stdin);
    launch->slots[k] = (uintptr_t)buffer;
  }
  Team *team = virial_start(3);
  const int failed = virial_launch(team, launch);
  virial_stop(team);
  for (int k = 0; k < head[1]; k++) fwrite((void *)launch->slots[k], 1, sizes[k], stdout);
  return failed;
}`;

/** The native back end's code for another processor. Each launch is a process of the emulator. */
export function openEmulated(compilerWords: string[], [emulator, ...options]: string[], folder: string) {
  const compiler = compilerNamed(compilerWords);
  const program = join(folder, 'host');
  const [cc, ...flags] = compiler.command;
  execFileSync(cc, [...flags, '-O2', '-w', '-o', program, '-x', 'c', '-', '-pthread', '-ldl'], { input: host });

  const { packBytes, packRegisters } = compiler.target;
  const { driver } = openInterpreter({ simd: true, subgroupWidth: 0, watchdog: false, packBytes, packRegisters });
  let kernels = 0;
  function compile(kernel) {
    if (isCooperative(kernel)) return driver.compile(kernel);
    const place = join(folder, String(kernels++));
    mkdirSync(place);
    const library = compileLibrary(compiler, printC(kernel, compiler.target), place);
    const types = scalarTypes(kernel);
    return (groups, pages, scalars) => {
      const slots = pages.length + scalars.length;
      const head = BigUint64Array.from([groups, pages.length, slots, ...pages.map((page) => page.length)], BigInt);
      const values = new DataView(new ArrayBuffer(8 * scalars.length));
      scalars.forEach((value, k) => writeScalar(values, 8 * k, types[k], value));
      const input = Buffer.concat([new Uint8Array(head.buffer), new Uint8Array(values.buffer), ...pages]);
      const output = execFileSync(emulator, [...options, program, library], { input, maxBuffer: 2 ** 28 });
      let start = 0;
      for (const page of pages) page.set(output.subarray(start, (start += page.length)));
    };
  }
  return new Device('native', compiler.target.name, { ...driver, compile });
}
