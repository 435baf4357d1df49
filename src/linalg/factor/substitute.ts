/**
 * Substitution within one diagonal block of L, for L X = B or Lᵀ X = B. A group takes one column of cells of B, and
 * works in squares of a cell's width, which are read whole whichever way L is taken. Lᵀ is solved from its last row
 * up, so counted from that end it is lower triangular too; squares and their rows are numbered in the order of solving.
 */
import { isCpu } from '../../device/device.js';
import type { InputArray, OutputArray, U32, Wide } from '../../kernel/index.js';
import { barrier, input, kernel, loop, output, select, shared, u32, variable, when } from '../../kernel/index.js';
import { oncePer } from '../once.js';
import type { Arithmetic } from '../precision.js';
import { times } from '../ranges.js';

type Square = Wide[][];

/** `corner` is the first cell of the diagonal block of L, and `firstRow` the block's first row in the panel of B. */
const indices = { corner: u32, factorStride: u32, firstRow: u32, stride: u32, size: u32 };
type Block = { factor: InputArray<Wide[]>; b: OutputArray<Wide[]> } & Record<keyof typeof indices, U32>;

/** The squares of a block of L and of B. Rows past the last are solved as zeros. */
interface Squares {
  /** How many there are down the block. */
  readonly count: U32;
  /** Of L, and the reciprocals of its diagonal. */
  readonly weights: (down: U32, across: U32) => Square;
  readonly reciprocals: (square: U32) => Wide[];
  /** Of B. */
  readonly read: (square: U32) => Square;
  readonly write: (square: U32, values: Square) => void;
}

function squaresOf(args: Block, { number, perCell }: Arithmetic, transposes: boolean, column: U32): Squares {
  const count = args.size.add(perCell - 1).div(perCell);
  const stored = (square: U32): U32 => (transposes ? count.sub(1).sub(square) : square);
  const within = (i: number): number => (transposes ? perCell - 1 - i : i);
  const rowsOf = (square: U32): U32[] => times(perCell, (i) => stored(square).mul(perCell).add(within(i)));
  const placeOf = (row: U32): U32 => args.firstRow.add(row).mul(args.stride).add(column);

  function weights(down: U32, across: U32): Square {
    const [top, left] = transposes ? [across, down] : [down, across];
    const cells = rowsOf(top).map((row) =>
      args.factor.at(args.corner.add(row.min(args.size.sub(1)).mul(args.factorStride)).add(stored(left))),
    );
    return times(perCell, (i) => times(perCell, (k) => (transposes ? cells[k][within(i)] : cells[i][within(k)])));
  }

  return {
    count,
    weights,
    reciprocals(square: U32): Wide[] {
      const diagonal = weights(square, square);
      return rowsOf(square).map((row, i) => number(1).div(select(row.lt(args.size), diagonal[i][i], number(1))));
    },
    read: (square: U32): Square =>
      rowsOf(square).map((row) => {
        const values = variable(times(perCell, () => number(0)));
        when(row.lt(args.size), () => values.set(args.b.at(placeOf(row))));
        return values;
      }),
    write(square: U32, values: Square): void {
      rowsOf(square).forEach((row, i) => when(row.lt(args.size), () => args.b.set(placeOf(row), values[i])));
    },
  };
}

/** A row of B, less each solved row times its weight. */
const less = (row: Wide[], weights: Wide[], solved: Square): Wide[] =>
  row.map((value, j) => solved.reduce((rest, known, k) => rest.sub(weights[k].mul(known[j])), value));

const lessSquare = (rest: Square, weights: Square, solved: Square): Square =>
  rest.map((row, i) => less(row, weights[i], solved));

function solveSquare(rest: Square, diagonal: Square, reciprocals: Wide[]): Square {
  const solved: Square = [];
  rest.forEach((row, i) => solved.push(less(row, diagonal[i], solved).map((value) => value.mul(reciprocals[i]))));
  return solved;
}

/** One thread finishes each square in turn. */
function solveInTurn({ count, read, write, weights, reciprocals }: Squares): void {
  loop(0, count, (own) => {
    const rest = variable(read(own));
    loop(0, own, (step) => rest.set(lessSquare(rest, weights(own, step), read(step))));
    write(own, solveSquare(rest, weights(own, own), reciprocals(own)));
  });
}

/** A thread keeps its square of B in registers. At each step one thread solves, and the later ones take that out. */
function solveTogether(squares: Squares, { cell, number, perCell }: Arithmetic, own: U32, threads: number): void {
  const { count } = squares;
  const solved = shared(cell, threads * perCell, 'solved');
  const solvedAt = (step: U32): Square => times(perCell, (i) => solved.at(step.mul(perCell).add(i)));
  const takesPart = own.lt(count);
  const rest = variable(squares.read(own.min(count.sub(1))));
  const reciprocals = squares.reciprocals(own.min(count.sub(1)));
  // So many squares of L are on their way from memory, so that a step need not wait for its own. In two-floats a step
  // is long enough by itself, and each copy of it is slow to compile.
  const ahead = number.twoFloats ? 1 : 4;
  // Loads that hang on a condition, or that go out at each step, would each be waited for.
  const last = own.min(count.sub(1));
  const fetch = (first: U32): Square[] => times(ahead, (slot) => squares.weights(last, first.add(slot).min(last)));
  const fetched = variable(fetch(u32(0)));
  const takeSteps = (first: U32): void => {
    const next = fetch(first.add(ahead));
    fetched.forEach((weights, slot) => {
      const step = first.add(slot);
      when(takesPart.and(step.eq(own)), () =>
        solveSquare(rest, weights, reciprocals).forEach((row, i) => solved.set(own.mul(perCell).add(i), row)),
      );
      barrier();
      when(takesPart.and(step.lt(own)), () => rest.set(lessSquare(rest, weights, solvedAt(step))));
    });
    fetched.set(next);
  };
  loop(0, count, takeSteps, { step: ahead, unroll: 1 });
  when(takesPart, () => squares.write(own, solvedAt(own)));
}

/** A group has a thread for each square down the block, or on the CPU just one. */
export const [substituteForward, substituteBack] = [false, true].map((transposes) =>
  oncePer((arithmetic: Arithmetic) => {
    const buffers = { factor: input(arithmetic.cell), b: output(arithmetic.cell) };
    return kernel('substitute', { ...buffers, ...indices }, (args, thread) => {
      const { group, local, groupSize } = thread;
      const squares = squaresOf(args, arithmetic, transposes, group);
      if (isCpu(thread)) solveInTurn(squares);
      else solveTogether(squares, arithmetic, local, groupSize);
    });
  }),
);
