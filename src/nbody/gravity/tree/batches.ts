/** What the threads of a group do together in the walk on a GPU. There are at most 64 of them. */
import type { Bool, OutputArray, Real, Thread, U32, Variable } from '../../../kernel/index.js';
import { barrier, loopWhile, select, shared, subgroup, u32, uniform, variable } from '../../../kernel/index.js';
import { groupSum } from '../../../parallel/group-sum.js';

/** Indices that wait in shared memory. */
export class Queue {
  private readonly entries: OutputArray<U32>;
  private readonly length: Variable<U32> = variable(u32(0), 'waiting');

  /** A thread adds up to `most` in a turn. */
  constructor(
    private readonly thread: Thread,
    most: number,
  ) {
    this.entries = shared(u32, thread.groupSize * (most + 1), 'queue');
  }

  /** Puts an entry at a place among those of this turn. */
  put(place: U32, entry: U32): void {
    this.entries.set(this.length.add(place), entry);
  }

  /** Takes in the `added` entries of this turn, and hands over a batch, of one for each thread at most, while `least` wait. */
  serve(added: U32, least: U32, batch: (size: U32, entryAt: (place: U32) => U32) => void): void {
    const { length, thread } = this;
    length.increase(added);
    loopWhile(
      () => length.ge(least),
      () => {
        const size = length.min(thread.groupSize);
        length.set(length.sub(size));
        batch(size, (place) => this.entries.at(length.add(place.min(size.sub(1)))));
      },
    );
  }
}

/** For each of up to four flags: how many threads before this one have it, and how many in all. Also a barrier. */
export function countFlags(flags: Bool[], thread: Thread): { before: U32; total: U32 }[] {
  const pack = (counts: U32[]): U32 => counts.reduceRight((word, count) => word.shl(8).add(count));
  const unpack = (word: U32): U32[] => flags.map((_, k) => word.shr(8 * k).and(255));
  const withTotals = (before: U32[], packed: U32): { before: U32; total: U32 }[] =>
    unpack(uniform(packed)).map((total, k) => ({ before: before[k], total }));
  const { subgroupWidth, provesUniformity } = thread.capabilities;
  if (thread.groupSize === subgroupWidth) {
    const votes = flags.map(subgroup.ballot);
    if (provesUniformity) return withTotals(votes.map(subgroup.rank), pack(votes.map(subgroup.count)));
    barrier();
    return votes.map((vote) => ({ before: subgroup.rank(vote), total: subgroup.count(vote) }));
  }
  const { before, total } = groupSum(pack(flags.map((flag) => u32(flag))), thread);
  return withTotals(unpack(before), total);
}

/** A place for each thread, in their order but with those that are `first` before the rest; and the number of those. */
export function partition(first: Bool, thread: Thread): { place: U32; count: U32 } {
  const [{ before, total }] = countFlags([first], thread);
  return { place: select(first, before, total.add(thread.local).sub(before)), count: total };
}

/** Gives every thread the sums over the group, through a table with a row of `width` numbers for each. */
export function sumOverGroup(values: Real[], table: OutputArray<Real[]>, width: number, thread: Thread): Real[] {
  return Array.from({ length: Math.ceil(values.length / width) }, (_, round) => {
    let row = Array.from({ length: width }, (_, k) => values[round * width + k] ?? values[0]);
    for (let distance = 1; distance < thread.groupSize; distance *= 2) {
      barrier();
      table.set(thread.local, row);
      barrier();
      row = table.at(thread.local.xor(distance)).map((other, k) => other.add(row[k]));
    }
    return row;
  })
    .flat()
    .slice(0, values.length);
}
