/**
 * The two matrix problems, in float32, with the kernels of `linalg` as today's technique for each.
 * A result is checked by its action on a random vector (Freivalds), which involves every entry at a cost of only n².
 */
import type { Device } from '../../device/device.js';
import type { Matrix } from '../../linalg/index.js';
import { DeviceMatrix, cholesky, freeWorkspace, matmul } from '../../linalg/index.js';
import type { Problem, Technique, Trial } from '../technique.js';
import { relativeError, upTo } from '../technique.js';
import { choleskyBuffer } from './cholesky-buffer.js';
import { choleskyTargets } from './cholesky-targets.js';
import type { Factors } from './pixel-blocks.js';
import { pixelBlocks } from './pixel-blocks.js';
import { pixelStripes } from './pixel-stripes.js';

/** Numbers from -1 to 1, by Marsaglia's xorshift. */
function noise(length: number, seed: number): Float32Array {
  let state = Math.imul(seed, 0x9e3779b9);
  return new Float32Array(length).map(() => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return state / 2 ** 31;
  });
}

/** M x or Mᵀ x in float64, with only the lower triangle of M if `lower`. */
function times(
  entries: ArrayLike<number>,
  x: ArrayLike<number>,
  { transpose = false, lower = false } = {},
): Float64Array {
  const n = x.length;
  const y = new Float64Array(n);
  for (let i = 0; i < n; i++) {
    for (let j = 0; j < (lower ? i + 1 : n); j++) y[transpose ? j : i] += entries[i * n + j] * x[transpose ? i : j];
  }
  return y;
}

/** `run` gets copies of the inputs and then a matrix for the result. */
function linalgTrial(
  device: Device,
  inputs: readonly Matrix[],
  run: (...all: DeviceMatrix[]) => Promise<void> | void,
): Promise<Trial> {
  const result = new DeviceMatrix(device, inputs[0].rows, inputs[0].rows, 'single');
  const all = [...inputs.map((matrix) => DeviceMatrix.from(device, matrix)), result];
  return Promise.resolve({
    run: () => run(...all),
    result: async () => (await result.read()).data,
    free: () => (all.forEach((matrix) => matrix.free()), freeWorkspace(device)),
  });
}

const obstacle = (_: Device, n: number): string | undefined =>
  upTo(16_384, n, 'as the host holds and checks the matrices');

const tiledProduct: Technique<Factors> = {
  name: 'matmul-tiled',
  summary: 'shared-memory tiles with register blocks, as in virial matmul',
  runsOn: 'kernels',
  obstacle,
  prepare: (device, factors) =>
    linalgTrial(device, factors, (a, b, into) => void matmul(a, b, { transposeA: true, into })),
};

const blockedFactor: Technique<Matrix> = {
  name: 'cholesky-blocked',
  summary: 'wide panels updated by the tiled product, as in virial cholesky',
  runsOn: 'kernels',
  obstacle,
  prepare: (device, matrix) =>
    linalgTrial(device, [matrix], async (original, factor) => {
      original.copyTo(factor);
      await cholesky(factor, { estimateCondition: false });
    }),
};

const common = {
  unit: 'FLOP/s',
  sizes: { gpu: [256, 512, 1024, 2048, 4096], software: [64, 256, 512] },
  tolerance: 1e-4,
};
const square = (n: number, data: Float32Array): Matrix => ({ rows: n, columns: n, data });

export const matmulProblem: Problem<Factors> = {
  ...common,
  name: 'matmul',
  techniques: [pixelBlocks, pixelStripes, tiledProduct],
  make: (n) => [square(n, noise(n * n, 1)), square(n, noise(n * n, 2))],
  work: (n) => 2 * n ** 3,
  error([a, b], product) {
    const x = noise(a.rows, 3);
    return relativeError(times(product, x), times(a.data, times(b.data, x), { transpose: true }));
  },
};

export const choleskyProblem: Problem<Matrix> = {
  ...common,
  name: 'cholesky',
  techniques: [choleskyBuffer, choleskyTargets, blockedFactor],
  /** The covariance of an exponentially correlated signal at random places on a line, plus white noise. */
  make(n) {
    const places = noise(n, 1);
    const entry = (i: number, j: number): number => Math.exp(-8 * Math.abs(places[i] - places[j])) + Number(i === j);
    return square(
      n,
      new Float32Array(n * n).map((_, k) => entry(Math.floor(k / n), k % n)),
    );
  },
  work: (n) => n ** 3 / 3,
  error({ rows, data }, factor) {
    const x = noise(rows, 3);
    return relativeError(
      times(factor, times(factor, x, { transpose: true, lower: true }), { lower: true }),
      times(data, x),
    );
  },
};
