/**
 * The product on a CPU, after Goto and van de Geijn (2008). A core takes one tile of C, and runs over it with a block
 * of sums that stays in its SIMD registers: a few rows by two packs. The block's stripes of B stay in the first-level
 * cache while the tile's stripes of A pass by them.
 */
import type { Capabilities, Real, U32, Wide } from '../../kernel/index.js';
import { kernel, local, loop, select, splatAcross, variable, when, widestLanes } from '../../kernel/index.js';
import type { Arithmetic } from '../precision.js';
import { times } from '../ranges.js';
import type { ProductArguments, Schedule } from './schedule.js';
import { onTile, productParameters, updateCells } from './schedule.js';

interface Shape extends Arithmetic {
  /** Numbers in a piece of a block's row. A piece is a pack, or a cell of two-floats, which have no packs. */
  readonly lanes: number;
  readonly stripeWidth: number;
  readonly blockRows: number;
}

const piecesInRow = 2;

/** By row and piece, the sums of the block whose corner is at this row and cell. A pack counts as one number. */
function blockOfSums(args: ProductArguments, shape: Shape, row: U32, cell: U32): Wide[][][] {
  const { number, perCell, lanes, stripeWidth, blockRows } = shape;
  const across = stripeWidth / perCell;
  const cellsInPiece = lanes / perCell;
  const startOf = (lineCell: U32, pitch: U32, start: U32): U32 =>
    lineCell.div(across).mul(pitch).add(start).add(lineCell.rem(across));
  // No stripe follows the last line, so a piece beyond that repeats the first.
  const orFirst = (line: U32, first: U32, end: U32): U32 => select(line.lt(end), line, first);
  const isInOneStripe = piecesInRow * lanes <= stripeWidth;
  const a = startOf(row.div(perCell), args.aPitch, args.aStart);
  const b = times(piecesInRow, (j) =>
    startOf(orFirst(cell.add(j * cellsInPiece), cell, args.endCell), args.bPitch, args.bStart),
  );

  const spread = (value: Wide): Wide => (number.twoFloats ? value : splatAcross(lanes, value));
  const zeros = (): Wide[] => times(number.twoFloats ? perCell : 1, () => spread(number(0)));
  const sums = times(blockRows, () => times(piecesInRow, () => variable(zeros(), 'sum')));
  const step = (offset: U32): void => {
    const starts = b.map((start) => start.add(offset));
    const pieces = starts.map((start, j): Wide[] => {
      if (number.twoFloats) return args.b.at(start);
      return [isInOneStripe ? args.b.packAt(starts[0], j * lanes, lanes) : args.b.packAt(start, 0, lanes)];
    });
    const firstFactor = a.add(offset);
    const factors = times(blockRows / perCell, (i) => args.a.at(firstFactor.add(i))).flat();
    factors.forEach((factor, i) => {
      const repeated = spread(factor);
      pieces.forEach((piece, j) => sums[i][j].set(piece.map((term, k) => sums[i][j][k].add(repeated.mul(term)))));
    });
  };
  loop(0, args.depth.mul(across), step, { step: across });
  return sums;
}

/** C = alpha sum + beta C, a pack at a time, for a block that lies wholly in the part to update. */
function updatePacks(args: ProductArguments, { lanes }: Shape, row: U32, cell: U32, sums: Wide[][][]): void {
  const alpha = splatAcross(lanes, args.alpha);
  const beta = splatAcross(lanes, args.beta);
  const update = (keeps: boolean) => (): void =>
    sums.forEach((pieces, i) => {
      const at = row.add(i).sub(args.panelRow).mul(args.stride).add(cell);
      pieces.forEach(([sum], j) => {
        const scaled = sum.mul(alpha);
        const updated = keeps ? scaled.add(beta.mul(args.c.packAt(at, j * lanes, lanes))) : scaled;
        args.c.setPack(at, updated as Real, j * lanes);
      });
    });
  when(args.beta.abs().gt(0), update(true), update(false));
}

/** The same a cell at a time, for any block. */
function updateByCells(args: ProductArguments, shape: Shape, row: U32, cell: U32, sums: Wide[][][]): void {
  const { number, perCell, lanes, blockRows } = shape;
  const cellsInRow = (piecesInRow * lanes) / perCell;
  const block = local(shape.cell, blockRows * cellsInRow, 'block');
  sums.flat().forEach((piece, place) => {
    if (number.twoFloats) block.set(place, piece);
    else block.setPack(0, piece[0] as Real, place * lanes);
  });
  loop(0, blockRows * cellsInRow, (place) => {
    const sum = { row: row.add(place.div(cellsInRow)), cell: cell.add(place.rem(cellsInRow)), values: block.at(place) };
    updateCells(args, shape, [sum]);
  });
}

export function packedSchedule(arithmetic: Arithmetic, capabilities: Capabilities): Schedule {
  const { number, perCell } = arithmetic;
  const lanes = number.twoFloats ? perCell : widestLanes(capabilities, number.scalar);
  // The sums take half of the registers, and the operands some of the rest.
  const blockRows = number.twoFloats ? 4 : (capabilities.packRegisters ?? 16) / 2 / piecesInRow;
  const shape = { ...arithmetic, lanes, stripeWidth: Math.max(8, lanes), blockRows };
  const tile = lanes > perCell ? 128 : 64;
  const tileCells = tile / perCell;
  const blockCells = (piecesInRow * lanes) / perCell;

  function block(args: ProductArguments, row: U32, cell: U32): void {
    const sums = blockOfSums(args, shape, row, cell);
    const byCells = (): void => updateByCells(args, shape, row, cell, sums);
    if (number.twoFloats) return byCells();
    const isWhole = row.add(blockRows).le(args.endRow).and(cell.add(blockCells).le(args.endCell));
    when(isWhole, () => updatePacks(args, shape, row, cell, sums), byCells);
  }

  const product = kernel('product', productParameters(arithmetic), (args, { group }) => {
    onTile(args, group, tile, perCell, (tileRow, tileColumn) => {
      const top = tileRow.mul(tile);
      const left = tileColumn.mul(tileCells);
      const column = (cell: U32): void =>
        loop(top.max(args.firstRow), top.add(tile).min(args.endRow), (row) => block(args, row, cell), {
          step: blockRows,
        });
      loop(left.max(args.firstCell), left.add(tileCells).min(args.endCell), column, { step: blockCells });
    });
  });
  return { kernel: product, threads: 1, tile, stripeWidth: shape.stripeWidth, bestDepth: 256 };
}
