import { afterAll, beforeAll, describe, test, vi } from 'vitest';
import { listDevices, openDevice } from '../src/device/open.js';
import { openRecorded } from './recorded.js';
import { requireAll } from './support.js';

/** Every back end that is here. CI demands the five that need no GPU, and VIRIAL_TEST_DEVICES names a set outright. */
export const backends: string[] = process.env.VIRIAL_TEST_DEVICES?.split(',') ?? [
  ...new Set([
    ...(requireAll ? ['cpu', 'native', 'opencl', 'webgpu', 'opengl'] : []),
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
  'interpreter, SIMD': { subgroupWidth: 0, simd: true, packBytes: 64, packRegisters: 32 },
};

/**
 * A claim about a device. `needs` says which devices it applies to; `slow` keeps it from the interpreter.
 * Cases import nothing from Node or vitest, so that the same ones run in a browser.
 */
export type Case =
  ((device) => Promise<void>) | { needs?: (capabilities) => unknown; slow?: boolean; run(device): Promise<void> };

/** A suite's kernels mostly run once, so CI names a compiler for them that does not optimise. */
function openForSuite(name: string) {
  vi.stubEnv('VIRIAL_CC', process.env.VIRIAL_TEST_CC ?? process.env.VIRIAL_CC);
  return openDevice(name, { threads: 3 }).finally(() => vi.unstubAllEnvs());
}

export function onEveryDevice(cases: Record<string, Case>) {
  const areAllSlow = Object.values(cases).every((details) => 'slow' in details && details.slow);
  const names = process.env.VIRIAL_TEST_DEVICES || areAllSlow ? backends : [...backends, ...Object.keys(interpreters)];
  describe.each(names)('%s', (name) => {
    let device;
    beforeAll(async () => {
      device = name in interpreters ? openRecorded(interpreters[name]) : await openForSuite(name);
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
