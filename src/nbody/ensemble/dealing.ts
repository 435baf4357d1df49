/** Systems are dealt to the ranks in turn, like cards, so that a scan's costly corner falls to no one rank. */
import type { Communicator } from '../../ranks/communicator.js';
import { gatherArrays } from '../../ranks/communicator.js';

export class Deal {
  /** `before` counts the systems that were dealt before these `count`. */
  constructor(
    private readonly communicator: Communicator,
    private readonly count: number,
    private readonly before: number,
  ) {}

  private firstOf(rank: number): number {
    const { size } = this.communicator;
    return (rank + size - (this.before % size)) % size;
  }

  /** Of a list with an element for each system, this rank's. */
  own<T>(all: readonly T[]): T[] {
    const first = this.firstOf(this.communicator.rank);
    return all.filter((_, system) => system % this.communicator.size === first);
  }

  /** The same of an array with a row for each system. */
  ownRows(all: Float64Array): Float64Array {
    const { rank, size } = this.communicator;
    if (size === 1) return all;
    const width = all.length / this.count;
    const first = this.firstOf(rank);
    const own = new Float64Array(width * Math.ceil((this.count - first) / size));
    for (let at = 0, system = first; at < own.length; at += width, system += size) {
      own.set(all.subarray(width * system, width * (system + 1)), at);
    }
    return own;
  }

  /** Undoes `ownRows`, on every rank. */
  allRows(own: Float64Array): Float64Array {
    const { size } = this.communicator;
    if (size === 1) return own;
    const hands = gatherArrays(this.communicator, own);
    const all = new Float64Array(hands.reduce((sum, { length }) => sum + length, 0));
    const width = all.length / this.count;
    hands.forEach((hand, rank) => {
      for (let at = 0, system = this.firstOf(rank); at < hand.length; at += width, system += size) {
        all.set(hand.subarray(at, at + width), width * system);
      }
    });
    return all;
  }
}
