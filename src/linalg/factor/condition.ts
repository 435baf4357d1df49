/**
 * Estimates the condition number that governs the accuracy of a Cholesky factor: that of H = D⁻¹ K D⁻¹, which is K
 * scaled to a unit diagonal (Demmel 1989). For random vectors z, the Rayleigh quotient of H at H z
 * bounds its largest eigenvalue from below. With H = M Mᵀ, |H⁻¹ z|² / |M⁻¹ z|² does the same for the inverse.
 * All of it is queued behind the factorization, and the host only adds up four lists of squares.
 */
import type { DeviceBuffer } from '../../device/buffer.js';
import { gridFor } from '../../device/device.js';
import type { Scope } from '../../device/scope.js';
import type { F32, U32, Wide } from '../../kernel/index.js';
import { decode, f32, input, kernel, output, select, u32, when } from '../../kernel/index.js';
import { multiplyInPasses } from '../matmul.js';
import { DeviceMatrix } from '../matrix.js';
import { oncePer } from '../once.js';
import type { Arithmetic } from '../precision.js';
import { times } from '../ranges.js';
import { slabWidth } from './factorize.js';
import { solveTriangular } from './triangular.js';

/** A few vectors cost little more than one, which alone may miss an eigenvector by chance. */
const probes = 4;

/** The same scattered numbers in [-1, 1] on every run, by multiplying and shifting. */
function noise(index: U32): F32 {
  let bits = index.add(1);
  for (let round = 0; round < 3; round++) {
    bits = bits.mul(0x9e3779b1);
    bits = bits.xor(bits.shr(15));
  }
  return f32(bits)
    .mul(2 ** -31)
    .sub(1);
}

/** Powers of D, as the kernel takes them. */
const powers = { '1 / D': 0, '1': 1, D: 2 };
type Power = keyof typeof powers;

/** Takes the vectors, or with `isFresh` noise; scales each row by `before`, notes its squares, and scales it by `after`. */
const scaleProbes = oncePer(({ cell, number, perCell }: Arithmetic) => {
  const buffers = { vectors: output(cell), diagonal: input(number), squares: output(number) };
  const indices = { firstRow: u32, rows: u32, firstSquare: u32, isFresh: u32, before: u32, after: u32 };
  return kernel('scaleProbes', { ...buffers, ...indices }, (args, { id }) => {
    when(id.lt(args.rows), () => {
      const row = args.firstRow.add(id);
      const root = args.diagonal.at(row).sqrt();
      const factor = (power: U32): Wide =>
        select(power.eq(0), number(1).div(root), select(power.eq(1), number(1), root));
      const stride = probes / perCell;
      const held = times(stride, (k) => args.vectors.at(id.mul(stride).add(k))).flat();
      const given = held.map((value, k) => select(args.isFresh.ne(0), number(noise(row.mul(probes).add(k))), value));
      const before = factor(args.before);
      const after = factor(args.after);
      const scaled = given.map((value) => value.mul(before));
      args.squares.set(
        args.firstSquare.add(row),
        scaled.map((value) => value.mul(value)).reduce((a, b) => a.add(b)),
      );
      const left = scaled.map((value) => value.mul(after));
      times(stride, (k) => args.vectors.set(id.mul(stride).add(k), left.slice(k * perCell, (k + 1) * perCell)));
    });
  });
});

/** The lists of squares: of H z, Mᵀ H z, M⁻¹ z and H⁻¹ z. */
const lists = { product: 0, halfProduct: 1, halfSolution: 2, solution: 3 };

/** Queues the estimate, and gives the function that waits for it. `diagonal` is that of K, before it was factored. */
export function queueConditionEstimate(
  scope: Scope,
  lower: DeviceMatrix,
  diagonal: DeviceBuffer<Wide>,
): () => Promise<number> {
  const { device, precision, arithmetic, rows: n } = lower;
  const x = scope.own(new DeviceMatrix(device, n, probes, precision));
  const y = scope.own(new DeviceMatrix(device, n, probes, precision));
  const squares = scope.buffer(arithmetic.number, 4 * n);
  const scale = (vectors: DeviceMatrix, list: number, before: Power, after: Power, isFresh = 0): void => {
    const how = { firstSquare: list * n, isFresh, before: powers[before], after: powers[after] };
    for (const {
      cells,
      rows: [firstRow, endRow],
    } of vectors.panels) {
      const rows = endRow - firstRow;
      device.launch(scaleProbes(arithmetic), gridFor(rows), {
        vectors: cells,
        diagonal,
        squares,
        firstRow,
        rows,
        ...how,
      });
    }
  };
  const multiply = (vectors: DeviceMatrix, into: DeviceMatrix, transposeA: boolean): DeviceMatrix =>
    multiplyInPasses(lower, vectors, { transposeA, into }, slabWidth(lower));

  scale(x, lists.product, '1', '1 / D', 1);
  multiply(multiply(x, y, true), x, false);
  scale(x, lists.product, '1 / D', '1 / D');
  scale(multiply(x, y, true), lists.halfProduct, '1', '1');
  scale(x, lists.halfSolution, '1', 'D', 1);
  scale(solveTriangular(lower, x), lists.halfSolution, '1', '1');
  scale(solveTriangular(lower, x, { transpose: true }), lists.solution, 'D', '1');

  return async () => {
    const values = decode(arithmetic.number, await squares.read());
    const sumOf = (list: number): number => {
      let sum = 0;
      for (let row = 0; row < n; row++) sum += values[list * n + row];
      return sum;
    };
    const largest = sumOf(lists.halfProduct) / sumOf(lists.product);
    const estimate = (largest * sumOf(lists.solution)) / sumOf(lists.halfSolution);
    return Number.isNaN(estimate) ? Infinity : Math.max(1, estimate);
  };
}
