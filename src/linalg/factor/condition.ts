/**
 * Estimates the condition number that governs the accuracy of a Cholesky factor: that of H = D⁻¹ K D⁻¹, which is K
 * scaled to a unit diagonal (Demmel 1989). For random vectors z, the Rayleigh quotient of H at H z
 * bounds its largest eigenvalue from below. With H = M Mᵀ, |H⁻¹ z|² / |M⁻¹ z|² does the same for the inverse.
 */
import { multiplyInPasses } from '../matmul.js';
import type { Matrix } from '../matrix.js';
import { DeviceMatrix } from '../matrix.js';
import { slabWidth } from './factorize.js';
import { solveTriangular } from './triangular.js';

/** A few vectors cost little more than one, which alone may miss an eigenvector by chance. */
const probes = 4;

/** The same scattered numbers in (-1, 1) on every run (Park and Miller's generator). */
function noise(length: number): Float64Array {
  let state = 20_011;
  return new Float64Array(length).map(() => (state = (state * 48_271) % 0x7fffffff) / 2 ** 30 - 1);
}

function squaredNorm(vectors: Matrix['data']): number {
  let sum = 0;
  for (const value of vectors) sum += value * value;
  return sum;
}

/** `diagonal` is that of K, before it was factored. */
export async function estimateCondition(lower: DeviceMatrix, diagonal: Float64Array): Promise<number> {
  const { device, precision, rows: n } = lower;
  const z = noise(n * probes);
  const roots = diagonal.map(Math.sqrt);
  const scaled = (vectors: Matrix['data'], power: 1 | -1): Float64Array =>
    new Float64Array(vectors).map((value, at) =>
      power > 0 ? value * roots[Math.floor(at / probes)] : value / roots[Math.floor(at / probes)],
    );
  const [x, y] = [0, 1].map(() => new DeviceMatrix(device, n, probes, precision));
  try {
    const times = (vectors: DeviceMatrix, into: DeviceMatrix, transposeA: boolean): DeviceMatrix =>
      multiplyInPasses(lower, vectors, { transposeA, into }, slabWidth(lower));
    x.write(scaled(z, -1));
    const sharpened = scaled((await times(times(x, y, true), x, false).read()).data, -1);
    x.write(scaled(sharpened, -1));
    const largest = squaredNorm((await times(x, y, true).read()).data) / squaredNorm(sharpened);
    x.write(scaled(z, 1));
    const half = (await solveTriangular(lower, x).readUnchecked()).data;
    const whole = scaled((await solveTriangular(lower, x, { transpose: true }).readUnchecked()).data, 1);
    const estimate = (largest * squaredNorm(whole)) / squaredNorm(half);
    return Number.isNaN(estimate) ? Infinity : Math.max(1, estimate);
  } finally {
    x.free();
    y.free();
  }
}
