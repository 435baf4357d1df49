/**
 * The kernels that finish 32 columns of a Cholesky factor, once all earlier columns have been subtracted from them:
 * one group factors the block on the diagonal, and then a thread for each row below it solves x Lᵀ = a.
 */
import type { Device } from '../../device/device.js';
import { isCpu, threadsTogether } from '../../device/device.js';
import type { InputArray, OutputArray, Thread, U32, Wide } from '../../kernel/index.js';
import {
  barrier,
  input,
  kernel,
  local,
  loop,
  output,
  select,
  shared,
  subgroup,
  u32,
  variable,
  when,
} from '../../kernel/index.js';
import { oncePer } from '../once.js';
import type { Arithmetic } from '../precision.js';
import { times } from '../ranges.js';

export const blockSize = 32;
/** Rows of shared memory are one longer, so that a column lies in different banks. */
const pitch = blockSize + 1;

/** `corner` is the block's first cell in the panel, `first` its first row in the matrix, and `size` its rows. */
const diagonalIndices = { corner: u32, stride: u32, first: u32, size: u32 };

const place = (row: U32, column: U32): U32 => row.mul(pitch).add(column);
const usable = (pivot: Wide, { number }: Pick<Arithmetic, 'number'>): Wide => select(pivot.gt(0), pivot, number(1));

/** Unrolled in two-floats, the elimination would be too slow to compile. */
const hasLanePerRow = ({ capabilities }: Pick<Thread, 'capabilities'>, { number }: Arithmetic): boolean =>
  capabilities.subgroupWidth === blockSize && !number.twoFloats;

export const diagonalThreads = (device: Device, arithmetic: Arithmetic): number =>
  threadsTogether(device, hasLanePerRow(device, arithmetic) ? 128 : 256);

/** Eliminates in shared memory, with a barrier for each column. Threads form rows of the block's width, unless there is only one. */
function eliminateInShared(entries: OutputArray<Wide>, size: U32, arithmetic: Arithmetic, thread: Thread): void {
  const width = Math.min(thread.groupSize, blockSize);
  const rows = thread.groupSize / width;
  loop(0, size.sub(1), (k) => {
    const pivot = usable(entries.at(place(k, k)), arithmetic);
    const eliminate = (column: U32): void => {
      const ratio = entries.at(place(column, k)).div(pivot);
      const subtract = (row: U32): void => {
        entries.set(place(row, column), entries.at(place(row, column)).sub(entries.at(place(row, k)).mul(ratio)));
      };
      loop(column.add(thread.local.div(width)), size, subtract, { step: rows, unroll: 1 });
    };
    loop(k.add(1).add(thread.local.rem(width)), size, eliminate, { step: width, unroll: 1 });
    barrier();
  });
}

/** The same for a whole block, with a row in each lane's registers. Every subgroup does it, and the first one's is kept. */
function eliminateInLanes(entries: OutputArray<Wide>, arithmetic: Arithmetic, thread: Thread): void {
  const lane = subgroup.lane();
  const row = times(blockSize, (column) => entries.at(place(lane, lane.min(column))));
  for (let k = 0; k < blockSize - 1; k++) {
    const ratio = row[k].div(usable(subgroup.shuffle(row[k], k), arithmetic));
    for (let column = k + 1; column < blockSize; column++) {
      row[column] = row[column].sub(row[k].mul(subgroup.shuffle(ratio, column)));
    }
  }
  barrier();
  when(thread.local.lt(blockSize), () => row.forEach((entry, column) => entries.set(place(lane, u32(column)), entry)));
  barrier();
}

/**
 * Works as L D Lᵀ, which needs one barrier a column, and takes the roots at the end. Each pivot goes to `pivots`, and
 * one that is not positive is replaced by 1. `block` gets L by columns, with the reciprocals of its diagonal.
 */
export const factorDiagonal = oncePer((arithmetic: Arithmetic) => {
  const { cell, number, perCell } = arithmetic;
  return kernel(
    'factorDiagonal',
    { matrix: output(cell), block: output(number), pivots: output(number), ...diagonalIndices },
    (args, thread) => {
      const [entries, roots] = [shared(number, blockSize * pitch, 'entries'), shared(number, blockSize, 'roots')];
      const step = thread.groupSize;
      const across = blockSize / perCell;
      const eachCell = (body: (row: U32, column: U32, at: U32) => void): void => {
        const visit = (index: U32): void => {
          const [row, column] = [index.div(across), index.rem(across).mul(perCell)];
          const at = args.corner.add(row.mul(args.stride)).add(index.rem(across));
          when(row.lt(args.size).and(column.le(row)), () => body(row, column, at));
        };
        loop(thread.local, blockSize * across, visit, { step });
      };

      eachCell((row, column, at) =>
        args.matrix.at(at).forEach((value, k) => entries.set(place(row, column.add(k)), value)),
      );
      barrier();
      const inShared = (): void => eliminateInShared(entries, args.size, arithmetic, thread);
      if (hasLanePerRow(thread, arithmetic)) {
        when(args.size.eq(blockSize), () => eliminateInLanes(entries, arithmetic, thread), inShared);
      } else inShared();
      const takeRoot = (k: U32): void => {
        const pivot = entries.at(place(k, k));
        args.pivots.set(args.first.add(k), pivot);
        roots.set(k, usable(pivot, arithmetic).sqrt());
      };
      loop(thread.local, args.size, takeRoot, { step });
      barrier();
      eachCell((row, left, at) => {
        const values = times(perCell, (k) => {
          const column = left.add(k);
          const [root, onDiagonal] = [roots.at(column.min(row)), column.eq(row)];
          const scaled = select(onDiagonal, number(1), entries.at(place(row, column))).div(root);
          args.block.set(column.mul(blockSize).add(row), scaled);
          return select(column.lt(row), scaled, select(onDiagonal, root, number(0)));
        });
        args.matrix.set(at, values);
      });
    },
  );
});

/** `corner` is the first cell of the first of `count` rows. The block is whole, since there are rows below it. */
export const solveRows = oncePer(({ cell, number, perCell }: Arithmetic) =>
  kernel(
    'solveRows',
    { matrix: output(cell), block: input(number), corner: u32, stride: u32, count: u32 },
    (args, thread) => {
      let block: InputArray<Wide> = args.block;
      if (!isCpu(thread)) {
        const copy = shared(number, blockSize * blockSize, 'block');
        const places = times((blockSize * blockSize) / thread.groupSize, (k) => thread.local.add(k * thread.groupSize));
        places.map((at) => args.block.at(at)).forEach((value, k) => copy.set(places[k], value));
        barrier();
        block = copy;
      }
      when(thread.id.lt(args.count), () => {
        const first = args.corner.add(thread.id.mul(args.stride));
        const row = times(blockSize / perCell, (k) => args.matrix.at(first.add(k))).flat();
        const solved = number.twoFloats ? substituteInLoops(row, block, number) : substituteUnrolled(row, block);
        times(blockSize / perCell, (k) => args.matrix.set(first.add(k), solved.slice(k * perCell, (k + 1) * perCell)));
      });
    },
  ),
);

/** Forward substitution with the row in registers. */
function substituteUnrolled(row: Wide[], block: InputArray<Wide>): Wide[] {
  const x = [...row];
  for (let k = 0; k < blockSize; k++) {
    x[k] = x[k].mul(block.at(k * blockSize + k));
    for (let j = k + 1; j < blockSize; j++) x[j] = x[j].sub(x[k].mul(block.at(k * blockSize + j)));
  }
  return x;
}

/** The same for two-floats, which unrolled would take 20,000 instructions. */
function substituteInLoops(row: Wide[], block: InputArray<Wide>, number: Arithmetic['number']): Wide[] {
  const x = local(number, blockSize, 'x');
  row.forEach((value, k) => x.set(k, value));
  loop(0, blockSize, (j) => {
    const rest = variable(x.at(j));
    loop(0, j, (k) => rest.set(rest.sub(x.at(k).mul(block.at(k.mul(blockSize).add(j))))));
    x.set(j, rest.mul(block.at(j.mul(blockSize + 1))));
  });
  return row.map((_, k) => x.at(k));
}
