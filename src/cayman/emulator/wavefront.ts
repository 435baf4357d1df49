/** The state of one wavefront: 64 threads, their registers, and which of them are active. */
import { type Setup, lanes, volume } from './launch.js';

/** Something that the program may not do. The run adds the instruction and the work group to the message. */
export class Fault extends Error {
  constructor(
    message: string,
    readonly lane?: number,
  ) {
    super(message);
  }
}

/** One word for each thread. */
export type Column = Uint32Array;
export const newColumn = (): Column => new Uint32Array(lanes);

/** A mask has one bit for each thread. `ifs` and loops nest on one stack. */
interface Frame {
  mask: bigint;
  loop?: { broken: bigint; continued: bigint };
}

/** Far deeper than any real program nests, so that reaching it means a push with no pop. */
const maxStackDepth = 1024;

export class Wavefront {
  /** The work group's position. */
  group = [0, 0, 0];
  /** The unit that is being executed. */
  address = 0;
  /** The active threads, in rising order. */
  threads: number[] = [];
  private mask = 0n;
  private killed = 0n;
  private stack: Frame[] = [];
  private readonly columns = new Map<number, Column>();

  /** `first` is the number, within its work group, of this wavefront's first thread. */
  constructor(
    readonly setup: Setup,
    readonly first: number,
  ) {}

  start(group: number[]): void {
    const { groupSize } = this.setup;
    this.group = group;
    this.stack = [];
    this.killed = 0n;
    this.activate((1n << BigInt(Math.min(lanes, volume(groupSize) - this.first))) - 1n);
    for (const column of this.columns.values()) column.fill(0);
    for (const lane of this.threads) {
      this.position(lane).forEach((place, axis) => (this.register(0, axis)[lane] = place));
    }
    group.forEach((place, axis) => this.register(1, axis).fill(place));
  }

  /** A thread's position in its work group. */
  position(lane: number): number[] {
    const [width, height] = this.setup.groupSize;
    const thread = this.first + lane;
    return [thread % width, Math.floor(thread / width) % height, Math.floor(thread / (width * height))];
  }

  register(number: number, channel: number): Column {
    let column = this.columns.get(4 * number + channel);
    if (!column) this.columns.set(4 * number + channel, (column = newColumn()));
    return column;
  }

  /** Threads that have left the innermost loop, or its present turn, stay off. */
  private activate(mask: bigint): void {
    const loop = this.stack.findLast((frame) => frame.loop)?.loop;
    mask &= ~(this.killed | (loop ? loop.broken | loop.continued : 0n));
    if (mask === this.mask) return;
    this.mask = mask;
    this.threads = [];
    for (let lane = 0; lane < lanes; lane++) if ((mask >> BigInt(lane)) & 1n) this.threads.push(lane);
  }

  push(loop?: Frame['loop']): void {
    if (this.stack.length === maxStackDepth) throw new Fault(`the stack is ${maxStackDepth} deep; is a POP missing?`);
    this.stack.push({ mask: this.mask, loop });
  }

  private pushed(): Frame {
    const frame = this.stack.at(-1);
    if (!frame || frame.loop) throw new Fault('there is no push to match this');
    return frame;
  }

  pop(count: number): void {
    for (let popped = 0; popped < count; popped++) {
      const { mask } = this.pushed();
      this.stack.pop();
      this.activate(mask);
    }
  }

  /** Switches to the threads of the last push that are off. */
  invert(): void {
    this.activate(this.pushed().mask & ~this.mask);
  }

  /** Switches threads off: until the next pop, for the rest of the loop or of its present turn, or for good. */
  retire(how: 'pop' | 'broken' | 'continued' | 'killed', mask = this.mask): void {
    if (how === 'killed') this.killed |= mask;
    else if (how !== 'pop') {
      const loop = this.stack.findLast((frame) => frame.loop)?.loop;
      if (!loop) throw new Fault('this leaves a loop, but none is open');
      loop[how] |= mask;
    }
    this.activate(this.mask & ~mask);
  }

  /** If no thread is left in this turn of the innermost loop, drops the pushes made in it and returns true. */
  abandonTurn(): boolean {
    const depth = this.stack.findLastIndex((frame) => frame.loop);
    const { mask, loop } = this.stack[depth];
    if (mask & ~(loop!.broken | loop!.continued)) return false;
    this.stack.length = depth + 1;
    return true;
  }

  /** Starts another turn of the loop and returns true, or closes the loop if every thread has left it. */
  nextTurn(): boolean {
    const { mask, loop } = this.stack.at(-1) ?? { mask: 0n };
    if (!loop) throw new Fault(this.stack.length > 0 ? 'a push inside the loop has no pop' : 'no loop is open');
    loop.continued = 0n;
    this.activate(mask);
    if (this.threads.length > 0) return true;
    this.stack.pop();
    this.activate(mask);
    return false;
  }
}
