import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { cuda, hip } from '../src/codegen/dialects/cuda.js';
import { printProgram } from '../src/codegen/printer.js';
import { instructionsOf } from '../src/kernel/ir.js';
import { openInterpreter } from '../src/device/interpreter.js';
import { listDevices, openDevice } from '../src/device/open.js';
import { requireAll } from './support.js';

/** Every back end that is here. CI demands the four that need no GPU, and VIRIAL_TEST_DEVICES names a set outright. */
export const backends: string[] = process.env.VIRIAL_TEST_DEVICES?.split(',') ?? [
  ...new Set([
    ...(requireAll ? ['cpu', 'opencl', 'webgpu', 'opengl'] : []),
    ...(await listDevices()).devices.map(({ backend }) => backend),
  ]),
];

/** Stand-ins for the GPUs that may not be here, which also check for races and stray accesses. */
const interpreters = {
  'interpreter, width 4, no float64': {
    subgroupWidth: 4,
    float64: false,
    maxPages: 8,
    sharedBytes: 16_384,
    maxThreads: 256,
  },
  'interpreter, width 32': { subgroupWidth: 32, float64Matrix: true },
  'interpreter, width 64': { subgroupWidth: 64 },
  'interpreter, SIMD': { subgroupWidth: 0, simd: true },
};

/**
 * A claim about a device. `needs` says which devices it applies to; `slow` keeps it from the interpreter.
 * Cases import nothing from Node or vitest, so that the same ones run in a browser.
 */
export type Case =
  ((device) => Promise<void>) | { needs?: (capabilities) => unknown; slow?: boolean; run(device): Promise<void> };

/** Leaves each kernel that `device` compiles in a folder, as CUDA or as HIP, for `.ci/compile-kernels.js`. */
function keepSources(device, folder: string) {
  const { subgroupWidth, float64 } = device.capabilities;
  const languages = subgroupWidth === 64 ? { hip64: hip } : subgroupWidth === 32 && float64 ? { cuda, hip32: hip } : {};
  const compile = device.driver.compile.bind(device.driver);
  device.driver.compile = (program) => {
    for (const [language, dialect] of Object.entries(languages)) {
      // HIP has no matrix instruction here, and its kernels without one come from the other interpreter.
      const usesMatrix = instructionsOf(program.body).some((step) => 'op' in step && step.op.includes('Matri'));
      if (usesMatrix && language !== 'cuda') continue;
      const source = printProgram(program, dialect);
      writeFileSync(
        join(folder, `${language}.${program.name}.${createHash('sha1').update(source).digest('hex')}`),
        source,
      );
    }
    return compile(program);
  };
}

export function onEveryDevice(cases: Record<string, Case>) {
  const names = process.env.VIRIAL_TEST_DEVICES ? backends : [...backends, ...Object.keys(interpreters)];
  describe.each(names)('%s', (name) => {
    let device;
    beforeAll(async () => {
      device = name in interpreters ? openInterpreter(interpreters[name]) : await openDevice(name, { threads: 3 });
      if (name in interpreters && process.env.VIRIAL_TEST_SOURCES) keepSources(device, process.env.VIRIAL_TEST_SOURCES);
    });
    afterAll(() => device?.close());
    for (const [claim, details] of Object.entries(cases)) {
      const { needs, slow, run } =
        typeof details === 'function' ? { needs: undefined, slow: false, run: details } : details;
      if (slow && name in interpreters) continue;
      test(claim, async ({ skip }) => {
        if (needs && !needs(device.capabilities)) skip('this device lacks the capability');
        await run(device);
      });
    }
  });
}
