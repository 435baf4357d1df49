import { expect, test } from 'vitest';
import { openInterpreter } from '../../src/device/interpreter.js';
import { constantInput, f32, kernel, output, vec4f } from '../../src/kernel/index.js';
import { compare, isWrong } from '../../src/lab/compare.js';
import { nbodyProblem } from '../../src/lab/nbody/problem.js';
import { exactAcceleration } from '../../src/lab/nbody/reference.js';
import type { Technique } from '../../src/lab/technique.js';

/** A technique that gives the exact accelerations, after `spoil` has had them. */
const giving = (name: string, spoil: (result: number[]) => void): Technique => ({
  name,
  summary: '',
  runsOn: 'kernels',
  obstacle: (_, n) => (n > 10 ? 'too many' : undefined),
  async prepare(_, input: never) {
    const result = Array.from({ length: 10 }, (_, body) => exactAcceleration(input, body)).flat();
    spoil(result);
    return { run() {}, result: async () => result, free() {} };
  },
});

test('a wrong result gets no time, and a size that is refused is never made', async () => {
  const device = openInterpreter();
  const techniques = [
    giving('right', () => {}),
    giving('last body left out', (result) => result.fill(0, -3)),
    giving('not a number', (result) => (result[4] = NaN)),
  ];
  const entrants = techniques.map((technique) => ({ technique, options: {}, device }));
  const rows = [];
  for await (const row of compare(nbodyProblem, entrants, [10, 2 ** 40])) rows.push(row);
  expect(rows.map(isWrong)).toEqual([false, true, true, false, false, false]);
  expect(rows.map(({ seconds }) => seconds !== undefined)).toEqual([true, false, false, false, false, false]);
  expect(rows[3].reason).toBe('too many');
});

test('constant memory refuses what it cannot hold', () => {
  const first = kernel('first', { table: constantInput(vec4f, 4), out: output(vec4f) }, ({ table, out }) =>
    out.set(0, table.at(0)),
  );
  const launch = (constantBytes: number, length: number) => {
    const device = openInterpreter({ constantBytes });
    const buffers = { table: device.buffer(vec4f, length), out: device.buffer(vec4f, 1) };
    device.launch(first, { groups: 1, threads: 1 }, buffers);
  };
  expect(() => launch(48, 4)).toThrow(/64 bytes of constant memory and this device has 48/);
  expect(() => launch(64, 3)).toThrow(/table must have 4 elements, not 3/);
  expect(() => constantInput(f32, 4)).toThrow(/holds vec4f/);
});
