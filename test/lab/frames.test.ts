import { expect, test } from 'vitest';
import { vec4f } from '../../src/kernel/index.js';
import { move } from '../../src/lab/nbody/frames.js';
import { openRecorded } from '../recorded.js';

test('a frame kicks each body, moves it, and leaves its mass', async () => {
  const device = openRecorded();
  const [bodies, velocity, acceleration] = [
    [1, 2, 3, 9],
    [2, 0, 0, 0],
    [0, 4, 0, 7],
  ].map((row) => device.buffer(vec4f, Float32Array.from(row)));
  device.launch(move, { groups: 1, threads: 32 }, { bodies, velocity, acceleration, dt: 0.5, n: 1 });
  expect([...(await bodies.read())]).toEqual([2, 3, 3, 9]);
});
