/**
 * Keys along Morton's curve, on which the bodies of each cell of the octree lie together.
 *
 * The first keys are within a cube about the origin whose side is a power of two. That halves the worst errors of a
 * centred system, and gives all ranks the same cells. Bodies that then share a key get new ones within a cube about the
 * first of them, behind the index at which their run starts. So no outlier or clump can use up the keys' bits.
 *
 * Where the bodies have a few softening lengths, a first key has one more digit: the rank of its body's length. It stands
 * at the level where cells become small enough to be met within the softening. Below that, no cell mixes two lengths.
 */
import type { DeviceBuffer } from '../../../device/buffer.js';
import type { Arguments, F32, Kernel, InputArray, Traced, U32, Vec3, Wide } from '../../../kernel/index.js';
import {
  Uint64,
  f32,
  input,
  kernel,
  loop,
  loopWhile,
  output,
  select,
  u32,
  u64,
  variable,
  when,
} from '../../../kernel/index.js';
import { clear } from '../../../parallel/clear.js';
import type { Half } from '../../../parallel/sort-in-halves.js';
import { SortInHalves } from '../../../parallel/sort-in-halves.js';
import { gridOver } from '../solver.js';
import { mortonKey } from './hilbert.js';
import { partingLengths } from './tuning.js';
import type { System } from '../../state/system.js';

const keyLevels = 21;
/** Bodies closer than this, in internal units, coincide as far as the tree goes. */
const leastReach = 2 ** -100;

/** The first index from `from` up to `to` at which `reached` holds, given that it then holds on. */
function firstWhere(from: U32, to: U32, reached: (index: U32) => ReturnType<U32['eq']>): U32 {
  const [low, high] = [variable(from, 'low'), variable(to, 'high')];
  loopWhile(
    () => low.lt(high),
    () => {
      const middle = low.add(high.sub(low).shr(1));
      when(
        reached(middle),
        () => high.set(middle),
        () => low.set(middle.add(1)),
      );
    },
  );
  return low;
}

/** A key with one more octal digit, which has `after` others to its right. */
function withDigit(key: Uint64, digit: U32, after: U32): Uint64 {
  const bits = after.mul(3);
  const head = key.shr(bits);
  const tail = key.xor(head.shl(bits));
  return head.shl(3).or(Uint64.from(digit)).shl(bits).or(tail);
}

const parametersOf = ({ position }: System) => ({
  position: input(position.type),
  /** The bits of each run's half side, and first the largest. */
  reaches: output(u32),
  order: output(u32),
  /** For each body, twice the start of its run, plus 1 if that is long. The first round has no use for them. */
  starts: output(u32),
  keys: output(u64),
  n: u32,
});
type Common = ReturnType<typeof parametersOf>;

/** A thread of the measuring kernel takes several bodies, which leaves fewer atomics on the one largest reach. */
const measuredPerThread = 8;

/** The first round keys all bodies. A later one keys those of each run of more than `longestRun` equal keys. */
class Round {
  readonly levels: number;
  /** Of a key that are used. */
  readonly bits: number;
  readonly measure: Kernel<Common>;
  /** It writes the keys from place `to` on. */
  readonly key: Kernel<Common & { to: typeof u32 }>;
  private readonly byLength: boolean;

  constructor(
    private readonly system: System,
    private readonly longestRun: number,
    private readonly isFirst: boolean,
  ) {
    const { properties, fewLengths = [] } = system;
    this.byLength = isFirst && fewLengths.length > 1;
    const digitBits = this.byLength ? 3 : 0;
    const otherBits = isFirst ? digitBits : Math.ceil(Math.log2(system.n));
    this.levels = Math.min(keyLevels, Math.floor((64 - otherBits) / 3));
    this.bits = 3 * this.levels + otherBits;

    const common = parametersOf(system);
    this.measure = kernel('measureRuns', common, (args, { group, local, groupSize }) => {
      const largest = variable(u32(0), 'largest');
      const begin = group.mul(measuredPerThread * groupSize).add(local);
      const end = begin.add(measuredPerThread * groupSize).min(args.n);
      loop(begin, end, (index) => largest.set(largest.max(this.measureBody(args, index))), { step: groupSize });
      args.reaches.atomic('max', 0, largest);
    });
    const ofLengths: Record<never, never> = this.byLength ? { properties: input(properties.type) } : {};
    this.key = kernel('mortonKeys', { ...common, to: u32, ...ofLengths }, (args, { id }) => {
      when(id.lt(args.n), () => {
        args.keys.set(args.to.add(id), this.keyOf(args, id));
        if (isFirst) args.order.set(id, id);
      });
    });
  }

  private slotOf(start: U32): U32 {
    return this.isFirst ? u32(0) : start.div(this.longestRun).add(1);
  }

  private offsetOf({ position, order }: Traced<Common>, index: U32, start: U32): Vec3<F32> {
    if (this.isFirst) return position.at(index).map(f32);
    const offset = position.at(order.at(index)).sub(position.at(order.at(start)));
    return offset.map(f32);
  }

  private startOf(sorted: InputArray<Uint64>, index: U32): U32 {
    const key = sorted.at(index);
    const near = index.sub(index.min(this.longestRun));
    const from = select(sorted.at(near).eq(key), u32(0), near);
    return firstWhere(from, index, (k) => sorted.at(k).eq(key));
  }

  /** Gives the bits of the body's reach, or 0 if its run is short. */
  private measureBody(args: Traced<Common>, index: U32): U32 {
    const start = this.isFirst ? u32(0) : this.startOf(args.keys, index);
    const [x, y, z] = this.offsetOf(args, index, start).components.map((offset) => offset.abs().bitcast('u32'));
    const reach = x.max(y).max(z);
    if (this.isFirst) return reach;
    const last = start.add(this.longestRun);
    const isLong = last.lt(args.n).and(args.keys.at(last.min(args.n.sub(1))).eq(args.keys.at(start)));
    args.starts.set(index, start.mul(2).add(u32(isLong)));
    when(isLong, () => args.reaches.atomic('max', this.slotOf(start), reach));
    return select(isLong, reach, 0);
  }

  private keyOf(args: Traced<Common>, index: U32): Uint64 {
    const { isFirst, levels } = this;
    const run = isFirst ? u32(1) : args.starts.at(index);
    const start = run.shr(1);
    const measured = args.reaches.at(this.slotOf(start));
    const reach = (isFirst ? measured.shr(23).add(1).shl(23) : measured).bitcast('f32');
    const side = 2 ** levels;
    const isUsable = run.and(1).ne(0).and(reach.ge(leastReach));
    const cell = this.offsetOf(args, index, start).components.map((offset) => {
      const scaled = offset
        .div(reach)
        .add(1)
        .mul(side / 2);
      return select(isUsable, u32(scaled.max(0).min(side - 1)), 0);
    });
    const place = mortonKey(cell);
    if (!this.byLength) return place.or(Uint64.from(start).shl(3 * levels));

    const lengths = this.system.fewLengths as readonly number[];
    const [, length] = (args as Traced<Common> & { properties: InputArray<Wide[]> }).properties.at(index);
    const between = lengths.slice(1).map((next, k) => (next + lengths[k]) / 2);
    const rank = between.map((edge) => u32(length.gt(edge))).reduce((sum, above) => sum.add(above));
    const cellsAcross = reach.mul(2 / (partingLengths * lengths[lengths.length - 1])).max(1);
    const levelsAbove = cellsAcross.bitcast('u32').shr(23).sub(127);
    return withDigit(place, rank, u32(levels).sub(levelsAbove.min(levels)));
  }
}

/** Its methods take a buffer of keys with two places for each body, and leave the sorted keys in the first half. */
export class Keys {
  /** For each place along the curve, the body's in the system. */
  readonly order: DeviceBuffer<U32>;
  private readonly sorter: SortInHalves;
  private readonly first: Round;
  private readonly later: Round;

  /** A run of at most `longestRun` bodies is left as it is. */
  constructor(
    private readonly system: System,
    private readonly longestRun: number,
  ) {
    this.order = system.scope.buffer(u32, system.n);
    this.sorter = system.scope.own(new SortInHalves(system.device, system.n));
    this.first = new Round(system, longestRun, true);
    this.later = new Round(system, longestRun, false);
  }

  /** One word, which is not 0 if the last sort was told of too few shared bits, and failed. */
  get unsorted(): DeviceBuffer<U32> {
    return this.sorter.failed;
  }

  /** The order that goes with each half of the keys. The list of targets is made only later, and so lends its memory. */
  private get orders(): [DeviceBuffer<U32>, DeviceBuffer<U32>] {
    return [this.order, targetList(this.system)];
  }

  /** Queues the measuring of the runs, and gives the arguments with which to key them. */
  private measure(round: Round, keys: DeviceBuffer<Uint64>): Arguments<Common> & { reaches: DeviceBuffer<U32> } {
    const { device, scope, position, n } = this.system;
    const isFirst = round === this.first;
    const reaches = isFirst
      ? scope.scratch.buffer('reach', u32, 1)
      : scope.scratch.buffer('reaches', u32, Math.ceil(n / this.longestRun) + 2);
    const starts = scope.scratch.buffer('run starts', u32, isFirst ? 1 : n);
    const args = { position, reaches, order: this.order, starts, keys, n };
    clear(device, reaches);
    device.launch(round.measure, gridOver(Math.ceil(n / measuredPerThread)), args);
    return args;
  }

  private key(round: Round, args: Arguments<Common>, half: Half): void {
    const { device, properties, n } = this.system;
    const all = { ...args, order: this.orders[half], to: half * n, properties };
    device.launch(round.key, gridOver(n), all);
  }

  /** Queues the keying and sorting of all bodies. `sharedBits` guesses how many leading bits of 64 many keys share. */
  sort(keys: DeviceBuffer<Uint64>, sharedBits: number): void {
    const { first, sorter } = this;
    const plan = sorter.plan(first.bits, 64 - sharedBits);
    this.key(first, this.measure(first, keys), plan.startsIn);
    sorter.sort(keys, this.orders, this.system.n, plan);
  }

  /** Tells apart the bodies of long runs, each run staying where it is. Gives false if they all coincide. */
  async refine(keys: DeviceBuffer<Uint64>): Promise<boolean> {
    const { later, sorter, order, system } = this;
    const args = this.measure(later, keys);
    const [reach] = new Float32Array((await args.reaches.read(0, 1)).buffer);
    if (!(reach >= leastReach && reach < Infinity)) return false;
    const plan = sorter.plan(later.bits, 0);
    if (plan.startsIn === 1) order.copyTo(this.orders[1], { count: system.n });
    this.key(later, args, plan.startsIn);
    sorter.sort(keys, this.orders, system.n, plan);
    return true;
  }
}

/** Room for a place along the curve for each body, and one more. */
export const targetList = ({ scope, n }: System): DeviceBuffer<U32> => scope.scratch.buffer('tree targets', u32, n + 1);
