/**
 * Memory that checks every access for bounds, races and reads of what nothing wrote.
 *
 * Time runs in epochs: a new one begins with each group and at each barrier. Two accesses to one scalar race when at
 * least one writes, not both are atomic, and they come from different groups or from different threads in one epoch.
 */
import type { Memory } from '../ir.js';
import type { HostArray } from '../types.js';

export class Fault extends Error {}

/** Who is running now. */
export interface Clock {
  thread: number;
  epoch: number;
  groupEpoch: number;
}

const severalThreads = -1;

/** For each scalar, the access of one kind that is most apt to race with what comes later. */
class History {
  private readonly epochs: Int32Array;
  private readonly threads: Int32Array;

  constructor(
    readonly verb: string,
    length: number,
  ) {
    this.epochs = new Int32Array(length);
    this.threads = new Int32Array(length);
  }

  has(at: number): boolean {
    return this.epochs[at] > 0;
  }

  /** Who made an access that nothing orders before the present one, if anyone did. */
  rival(at: number, now: Clock): string | undefined {
    const epoch = this.epochs[at];
    if (epoch > 0 && epoch < now.groupEpoch) return 'another group';
    if (epoch === now.epoch && this.threads[at] !== now.thread) return 'another thread, with no barrier between';
    return undefined;
  }

  note(at: number, now: Clock): void {
    const epoch = this.epochs[at];
    if (epoch > 0 && epoch < now.groupEpoch) return;
    this.threads[at] = epoch === now.epoch && this.threads[at] !== now.thread ? severalThreads : now.thread;
    this.epochs[at] = now.epoch;
  }
}

export class WatchedMemory {
  private readonly histories?: { reads: History; writes: History; atomics: History };

  constructor(
    private readonly memory: Memory,
    private readonly data: HostArray,
    private readonly now: Clock,
  ) {
    if (!memory.writable) return;
    const history = (verb: string): History => new History(verb, data.length);
    this.histories = {
      reads: history('read'),
      writes: history('written'),
      atomics: new History('changed atomically', memory.atomic ? data.length : 0),
    };
  }

  private place(at: number): string {
    return `${this.memory.name}[${Math.floor(at / this.memory.width)}]`;
  }

  private check(at: number, kind: 'reads' | 'writes' | 'atomics'): void {
    if (at >= this.data.length) {
      throw new Fault(`${this.place(at)} is out of bounds; the length is ${this.data.length / this.memory.width}`);
    }
    if (!this.histories) return;
    const { reads, writes, atomics } = this.histories;
    if (kind !== 'writes' && this.memory.space !== 'global' && !writes.has(at)) {
      throw new Fault(`${this.place(at)} is read before anything was written there`);
    }
    this.refuseRival(writes, at);
    if (kind !== 'reads') this.refuseRival(reads, at);
    if (kind !== 'atomics' && this.memory.atomic) this.refuseRival(atomics, at);
    this.histories[kind].note(at, this.now);
  }

  private refuseRival(history: History, at: number): void {
    const rival = history.rival(at, this.now);
    if (rival) throw new Fault(`a race on ${this.place(at)}, which is also ${history.verb} by ${rival}`);
  }

  load(at: number): number {
    this.check(at, 'reads');
    return this.data[at];
  }

  store(at: number, value: number): void {
    this.check(at, 'writes');
    this.data[at] = value;
  }

  update(at: number, change: (old: number) => number): number {
    this.check(at, 'atomics');
    const old = this.data[at];
    this.data[at] = change(old);
    return old;
  }
}
