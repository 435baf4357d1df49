/**
 * Blocked right-looking Cholesky in place, recursive within a slab of columns (Gustavson 1997). Each finished block
 * column is laid out in stripes once, and serves from there as both operands of every update that it takes part in.
 * Nearly all the arithmetic is in the updates that follow whole slabs.
 */
import type { DeviceBuffer } from '../../device/buffer.js';
import { gridFor } from '../../device/device.js';
import type { Wide } from '../../kernel/index.js';
import type { DeviceMatrix } from '../matrix.js';
import type { StripeBuffer } from '../product/stripes.js';
import { copyToStripes } from '../product/stripes.js';
import { update } from '../product/update.js';
import { passDepth, workspace } from '../product/workspace.js';
import type { Range } from '../ranges.js';
import { split } from '../ranges.js';
import { blockSize, diagonalThreads, factorDiagonal, solveRows } from './block-column.js';
import { clearAboveDiagonal } from './entries.js';

/** Columns in a slab: its stripes take at most a sixteenth of the matrix, and beyond 1,024 nothing is gained. */
export const slabWidth = (matrix: DeviceMatrix): number =>
  passDepth(matrix, matrix.rows, matrix.rows, Math.min(1024, matrix.rows / 16));

/** Where to cut a range of more than one block: after a power of two of blocks, which keeps tiles whole. */
export const middleOf = ([first, end]: Range): number => first + 2 ** (Math.ceil(Math.log2(end - first)) - 1);

/** Queues the factorization. `pivots` gets the values under the square roots, and `block` is scratch for one block. */
export function factorize(matrix: DeviceMatrix, pivots: DeviceBuffer<Wide>, block: DeviceBuffer<Wide>): void {
  const { device, arithmetic, stride, rows: n } = matrix;

  function finishBlockColumn([first, end]: Range, stripes: StripeBuffer): void {
    const cornerAt = (row: number): number => row * stride + first / arithmetic.perCell;
    const [{ panel: home }] = matrix.panelsOver([first, end]);
    const args = {
      matrix: home.cells,
      block,
      pivots,
      corner: cornerAt(first - home.rows[0]),
      stride,
      first,
      size: end - first,
    };
    device.launch(factorDiagonal(arithmetic), { groups: 1, threads: diagonalThreads(device, arithmetic) }, args);
    for (const { panel, rows } of matrix.panelsOver([end, n])) {
      const [count, corner] = [rows[1] - rows[0], cornerAt(rows[0] - panel.rows[0])];
      device.launch(solveRows(arithmetic), gridFor(count, 128), { matrix: panel.cells, block, corner, stride, count });
    }
    copyToStripes(matrix, 'rows', [end, n], [first, end], stripes);
  }

  function subtract(terms: Range, columns: Range, stripes: StripeBuffer): void {
    update(matrix, stripes, stripes, { rows: [columns[0], n], columns, terms, alpha: -1, beta: 1, lower: true });
  }

  function finishColumns([first, end]: Range, stripes: StripeBuffer): void {
    if (end - first <= blockSize) return finishBlockColumn([first, end], stripes);
    const middle = middleOf([first, end]);
    finishColumns([first, middle], stripes);
    subtract([first, middle], [middle, end], stripes);
    finishColumns([middle, end], stripes);
  }

  const depth = slabWidth(matrix);
  const cells = workspace(matrix, 'left', n, depth);
  matrix.written = undefined;
  for (const slab of split([0, n], depth)) {
    const stripes = { cells, depth, firstTerm: slab[0] };
    finishColumns(slab, stripes);
    subtract(slab, [slab[1], n], stripes);
  }
  clearAboveDiagonal(matrix);
}
