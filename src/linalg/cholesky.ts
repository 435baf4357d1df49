/** K = L Lᵀ in place, and what follows from it: the log-determinant, solutions and Gaussian likelihoods. */
import { Scope } from '../device/scope.js';
import { VirialError } from '../errors.js';
import { checkKeys } from '../keys.js';
import { decode } from '../kernel/index.js';
import { blockSize } from './factor/block-column.js';
import { queueConditionEstimate } from './factor/condition.js';
import { copyDiagonal, requireSymmetric } from './factor/entries.js';
import { factorize } from './factor/factorize.js';
import { solveTriangular } from './factor/triangular.js';
import type { Matrix } from './matrix.js';
import { DeviceMatrix, shapeOf } from './matrix.js';
import type { Precision } from './precision.js';
import { requireInRange } from './precision.js';

export interface CholeskyOptions {
  /** Whether to estimate the condition number, at the cost of one solve and three thin products. True by default. */
  readonly estimateCondition?: boolean;
}

export interface Likelihood {
  /** The natural logarithm of the density: -(chiSquared + log det K + n log 2π) / 2. */
  readonly logLikelihood: number;
  /** xᵀ K⁻¹ x. */
  readonly chiSquared: number;
}

export interface Cholesky {
  /** L, with zeros above the diagonal: the very matrix that was factored. */
  readonly lower: DeviceMatrix;
  /** The natural logarithm of det K. */
  readonly logDeterminant: number;
  /** An estimate from below of the condition number of K, scaled to a unit diagonal. */
  readonly condition?: number;
  /** Present if K is too ill-conditioned for the precision, so that the results cannot be trusted. */
  readonly warning?: string;
  /** Queues B = K⁻¹ B, and gives B. */
  solve(b: DeviceMatrix): DeviceMatrix;
  /** The density at x of the Gaussian with mean zero and covariance K. */
  likelihood(x: Matrix['data']): Promise<Likelihood>;
}

/** A solution's relative error is about the condition number times the roundoff. Above this there is a warning. */
const trustedError = 0.01;

const cures: Record<Precision, string> = {
  single: 'use two-float or double precision',
  'two-float': 'use double precision, or add noise to the diagonal',
  double: 'add noise to the diagonal',
};

interface Factoring {
  /** As it was. */
  readonly diagonal: Float64Array;
  /** The values under the square roots. */
  readonly pivots: Float64Array;
  readonly condition?: number;
}

function factorChecked(matrix: DeviceMatrix, estimatesCondition: boolean): Promise<Factoring> {
  const { device, arithmetic, rows: n } = matrix;
  return new Scope(device).within(async (scope) => {
    const entries = scope.buffer(arithmetic.number, n);
    const pivots = scope.buffer(arithmetic.number, n);
    copyDiagonal(matrix, entries);
    await requireSymmetric(matrix, entries);
    const diagonal = decode(arithmetic.number, await entries.read());
    const least = diagonal.reduce((a, b) => (b > 0 && b < a ? b : a), 1);
    requireInRange(arithmetic, least, 'the smallest entry on the diagonal');
    factorize(matrix, pivots, scope.buffer(arithmetic.number, blockSize ** 2));
    const estimate = estimatesCondition ? queueConditionEstimate(scope, matrix, entries) : undefined;
    return { diagonal, pivots: decode(arithmetic.number, await pivots.read()), condition: await estimate?.() };
  });
}

function requirePositive({ arithmetic }: DeviceMatrix, diagonal: Float64Array, pivots: Float64Array): void {
  const index = pivots.findIndex((pivot) => !(pivot > 0 && pivot < Infinity));
  if (index < 0) return;
  const { precision, roundoff } = arithmetic;
  const mayBeRounding = Math.abs(pivots[index]) < Math.sqrt(roundoff) * diagonal[index];
  throw new VirialError(
    `the matrix is not positive definite: pivot ${index} (from 0) is ${Number(pivots[index].toPrecision(3))}` +
      (mayBeRounding
        ? `; it is singular or too ill-conditioned for ${precision} precision, so ${cures[precision]}`
        : ''),
  );
}

/** Replaces a symmetric positive definite matrix by its lower Cholesky factor. If it is not definite, it is lost. */
export async function cholesky(matrix: DeviceMatrix, options: CholeskyOptions = {}): Promise<Cholesky> {
  checkKeys('cholesky', options, { estimateCondition: true });
  const { device, precision, rows: n } = matrix;
  if (matrix.columns !== n) throw new VirialError(`the matrix is not square: it is ${shapeOf(matrix)}`);
  const { diagonal, pivots, condition } = await factorChecked(matrix, options.estimateCondition !== false);
  requirePositive(matrix, diagonal, pivots);
  const logDeterminant = pivots.reduce((sum, pivot) => sum + Math.log(pivot), 0);
  const warning =
    condition !== undefined && condition * matrix.arithmetic.roundoff > trustedError
      ? `the matrix is too ill-conditioned for ${precision} precision (condition number about ` +
        `${condition.toPrecision(1)} or more), so the results cannot be trusted; ${cures[precision]}`
      : undefined;
  return {
    lower: matrix,
    logDeterminant,
    condition,
    warning,
    solve: (b) => solveTriangular(matrix, solveTriangular(matrix, b), { transpose: true }),
    async likelihood(x) {
      const whitened = DeviceMatrix.from(device, { rows: x.length, columns: 1, data: x }, precision);
      try {
        let chiSquared = 0;
        for (const value of (await solveTriangular(matrix, whitened).read()).data) chiSquared += value * value;
        return { logLikelihood: -(chiSquared + logDeterminant + n * Math.log(2 * Math.PI)) / 2, chiSquared };
      } finally {
        whitened.free();
      }
    },
  };
}
