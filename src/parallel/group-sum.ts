/**
 * Prefix sums of 32-bit integers within one group, of which scan, compaction and sort are built.
 * Every thread of the group must reach these together. A group of one thread has no barriers, and so compiles to WASM.
 */
import { threadsTogether } from '../device/device.js';
import type { Capabilities, Thread, U32 } from '../kernel/index.js';
import { barrier, loop, select, shared, subgroup, u32, variable, when } from '../kernel/index.js';

/** A group size with at most eight subgroups, since what is kept for each subgroup is added up serially. */
export function groupSizeFor(capabilities: Capabilities): number {
  const { subgroupWidth, maxThreads } = capabilities;
  return threadsTogether({ capabilities }, Math.min(256, maxThreads, 8 * (subgroupWidth || 32)));
}

export const timesOver = <V>(count: number, make: (k: number) => V): V[] =>
  Array.from({ length: count }, (_, k) => make(k));

/** The sums of the first 0, 1, ... of `values`, from `start` on. There is one more of them than of values. */
export function runningSums(values: readonly U32[], start: U32 = u32(0)): U32[] {
  const sums = [start];
  for (const value of values) sums.push(sums[sums.length - 1].add(value));
  return sums;
}

/** The sum of `value` over the threads before this one, and over all. A loop needs a barrier between two calls. */
export function groupSum(value: U32, { local, groupSize, capabilities }: Thread): { before: U32; total: U32 } {
  if (groupSize === 1) return { before: u32(0), total: value };
  const width = capabilities.subgroupWidth || Math.min(16, groupSize);
  const rows = groupSize / width;
  if (groupSize === capabilities.subgroupWidth) {
    const inclusive = subgroup.inclusiveSum(value);
    // Callers count on it, as with larger groups.
    barrier();
    return { before: inclusive.sub(value), total: subgroup.shuffle(inclusive, width - 1) };
  }
  const rowTotals = shared(u32, rows, 'rowTotals');
  let inRow: U32;
  if (capabilities.subgroupWidth) {
    const inclusive = subgroup.inclusiveSum(value);
    when(subgroup.lane().eq(width - 1), () => rowTotals.set(local.div(width), inclusive));
    barrier();
    inRow = inclusive.sub(value);
  } else {
    const cells = shared(u32, groupSize, 'cells');
    cells.set(local, value);
    barrier();
    when(local.lt(rows), () => {
      const places = timesOver(width, (k) => local.mul(width).add(k));
      const sums = runningSums(places.map((place) => cells.at(place)));
      places.forEach((place, k) => cells.set(place, sums[k]));
      rowTotals.set(local, sums[width]);
    });
    barrier();
    inRow = cells.at(local);
  }
  const totals = timesOver(rows, (row) => rowTotals.at(row));
  const earlier = totals.map((total, row) => select(local.ge((row + 1) * width), total, 0));
  return { before: runningSums(earlier, inRow)[rows], total: runningSums(totals)[rows] };
}

/** The sum of `item` from `first` up to `end`, for every thread. */
export function sumOfRange(thread: Thread, first: U32, end: U32, item: (index: U32) => U32): U32 {
  const sum = variable(u32(0), 'sum');
  loop(first.add(thread.local), end, (index) => sum.increase(item(index)), { step: thread.groupSize, unroll: 4 });
  return groupSum(sum.get(), thread).total;
}

export interface RangeScan {
  readonly first: U32;
  readonly end: U32;
  /** What the sums start from. */
  readonly start: U32;
  item(index: U32): U32;
  /** Takes the sum of the items before an index. It is called by the thread that read the item, after it did. */
  emit(index: U32, before: U32, item: U32): void;
}

/** Has the group scan a range, four neighbouring items to a thread at a time. Gives the sum after the last. */
export function scanRange(thread: Thread, range: RangeScan): U32 {
  const each = thread.groupSize === 1 ? 1 : 4;
  const inside = (index: U32, body: () => void): void => (each === 1 ? body() : when(index.lt(range.end), body));
  const carry = variable(range.start, 'carry');
  const scanTile = (tile: U32): void => {
    const indices = timesOver(each, (k) => tile.add(thread.local.mul(each)).add(k));
    const items = indices.map((index) => {
      const item = variable(u32(0), 'item');
      inside(index, () => item.set(range.item(index)));
      return item.get();
    });
    const { before, total } = groupSum(runningSums(items)[each], thread);
    const sums = runningSums(items, carry.add(before));
    indices.forEach((index, k) => inside(index, () => range.emit(index, sums[k], items[k])));
    carry.increase(total);
    barrier();
  };
  loop(range.first, range.end, scanTile, { step: each * thread.groupSize });
  return carry.get();
}
