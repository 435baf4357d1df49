/**
 * One pass of the radix sort, apart from its schedule. The keys are cut into one run for each group, and
 *   1. `count` tallies the digits of each run into `counts[digit * groups + group]`;
 *   2. `scanCounts` turns each digit's row into prefix sums, and leaves the row's sum in `totals[digit]`;
 *   3. `scatter` moves each key past all smaller digits, and past its own digit in earlier runs and earlier in its run.
 */
import type { Kernel, Type, U32 } from '../kernel/index.js';
import { Uint64, input, kernel, output, u32, when } from '../kernel/index.js';
import { scanRange } from './group-sum.js';

export type Key = U32 | Uint64;

/** The digit is `(key >> shift) & mask`. */
const pass = { count: u32, groups: u32, perGroup: u32, shift: u32, mask: u32 };

export function digitOf(key: Key, { shift, mask }: { shift: U32; mask: U32 }): U32 {
  return (key instanceof Uint64 ? key.shr(shift).low : key.shr(shift)).and(mask);
}

type Reads<V> = ReturnType<typeof input<V>>;
type Writes<V> = ReturnType<typeof output<V>>;
type CountParameters = typeof pass & { keys: Reads<Key>; counts: Writes<U32> };
export type ScatterParameters = typeof pass &
  Record<'values' | 'counts' | 'totals', Reads<U32>> & {
    keys: Reads<Key>;
    sortedKeys: Writes<Key>;
    sortedValues: Writes<U32>;
  };

export const countParameters = (key: Type<Key>): CountParameters => ({
  keys: input(key),
  counts: output(u32),
  ...pass,
});

export const scatterParameters = (key: Type<Key>): ScatterParameters => ({
  keys: input(key),
  values: input(u32),
  counts: input(u32),
  totals: input(u32),
  sortedKeys: output(key),
  sortedValues: output(u32),
  ...pass,
});

export interface SortSchedule {
  readonly threads: number;
  /** The most bits in a digit. */
  readonly digitBits: number;
  /** Whether a lone run needs only `scatter`. */
  readonly scattersAlone: boolean;
  /** The keys in a run. */
  perGroup(count: number): number;
  /** The most runs that up to `capacity` keys are cut into. */
  maxGroups(capacity: number): number;
  readonly count: Kernel<CountParameters>;
  readonly scatter: Kernel<ScatterParameters>;
}

/** A group for each digit. */
export const scanCounts = kernel(
  'scanCounts',
  { counts: output(u32), totals: output(u32), groups: u32 },
  ({ counts, totals, groups }, thread) => {
    const first = thread.group.mul(groups);
    const total = scanRange(thread, {
      first,
      end: first.add(groups),
      start: u32(0),
      item: (index) => counts.at(index),
      emit: (index, before) => counts.set(index, before),
    });
    when(thread.local.eq(0), () => totals.set(thread.group, total));
  },
);
