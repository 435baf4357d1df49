/**
 * A stable sort of 64-bit keys for a caller that is short of memory and of time. The keys go to and fro between the two
 * halves of one buffer, which the caller lends, and nothing is copied back.
 *
 * Keys whose leading bits nearly tell them apart need fewer passes. The radix sort then takes only those bits, and each
 * key finds its place in its *tie*, the run that shares them, by comparison. The order is the same either way.
 */
import type { DeviceBuffer } from '../device/buffer.js';
import type { Device } from '../device/device.js';
import { gridFor, isCpu } from '../device/device.js';
import type { Bool, InputArray, Kernel, OutputArray, U32, Uint64 } from '../kernel/index.js';
import { bool, breakLoop, input, kernel, loop, output, u32, u64, variable, when } from '../kernel/index.js';
import { clear } from './clear.js';
import type { Key, ScatterParameters, SortSchedule } from './sort-pass.js';
import { Passes, scheduleFor } from './sort.js';

export type Half = 0 | 1;

export interface SortPlan {
  /** Of the radix sort. */
  readonly fromBit: number;
  readonly toBit: number;
  /** Where the keys must be at first, so that they end in the first half. */
  readonly startsIn: Half;
}

/** A key looks so far to either side. In a longer tie the sort fails. */
const longestTie = 512;

const tieParameters = {
  keys: output(u64),
  values: input(u32),
  sortedValues: output(u32),
  failed: output(u32),
  shift: u32,
  count: u32,
};

/** From the second half to the first. */
const breakTies = kernel('breakTies', tieParameters, (args, { id }) => {
  const { keys, count } = args;
  when(id.lt(count), () => {
    const key = keys.at(count.add(id));
    const leading = key.shr(args.shift);
    const isCutShort = variable(bool(false), 'isCutShort');
    /** How many keys of the tie on one side belong on the other. */
    const crossing = (room: U32, at: (distance: U32) => U32, crosses: (other: Uint64) => Bool): U32 => {
      const crossed = variable(u32(0), 'crossed');
      loop(1, room.min(longestTie).add(1), (distance) => {
        const other = keys.at(count.add(at(distance)));
        when(other.shr(args.shift).eq(leading).not(), breakLoop);
        crossed.increase(u32(crosses(other)));
        isCutShort.set(isCutShort.or(distance.eq(longestTie)));
      });
      return crossed;
    };
    const larger = crossing(
      id,
      (distance) => id.sub(distance),
      (other) => key.lt(other),
    );
    const smaller = crossing(
      count.sub(id).sub(1),
      (distance) => id.add(distance),
      (other) => other.lt(key),
    );
    const place = id.add(smaller).sub(larger);
    when(isCutShort, () => args.failed.atomic('or', 0, 1));
    when(isCutShort.not(), () => {
      keys.set(place, key);
      args.sortedValues.set(place, args.values.at(id));
    });
  });
});

/** The part of an array from `first` on, as far as a pass uses it. */
const partOf = (keys: InputArray<Key>, first: U32): OutputArray<Key> =>
  ({
    at: (index: U32) => keys.at(first.add(index)),
    set: (index: U32, key: Key) => (keys as OutputArray<Key>).set(first.add(index), key),
  }) as OutputArray<Key>;

interface Kernels {
  readonly count: Kernel<SortSchedule['count']['parameters'] & { from: typeof u32 }>;
  readonly scatter: Kernel<
    Omit<ScatterParameters, 'keys' | 'sortedKeys'> & {
      keys: ScatterParameters['sortedKeys'];
      from: typeof u32;
      to: typeof u32;
    }
  >;
}

/** A schedule's kernels, reading the keys from place `from` on and writing them from place `to` on. */
function kernelsOf({ count, scatter }: SortSchedule): Kernels {
  const { sortedKeys: keys, ...others } = scatter.parameters;
  return {
    count: kernel('countInHalf', { ...count.parameters, from: u32 }, (args, thread) =>
      count.body({ ...args, keys: partOf(args.keys, args.from) }, thread),
    ),
    scatter: kernel(
      'scatterToHalf',
      { ...others, keys, from: u32, to: u32 },
      (args, thread) =>
        scatter.body({ ...args, keys: partOf(args.keys, args.from), sortedKeys: partOf(args.keys, args.to) }, thread),
      { residentGroups: scatter.residentGroups },
    ),
  };
}

/** Kept so that all sorts on a device share their compiled kernels. */
const made = new WeakMap<SortSchedule, Kernels>();

export class SortInHalves {
  /** One word, which is not 0 if a tie was too long for the last sort. The keys and values are then undefined. */
  readonly failed: DeviceBuffer<U32>;
  private readonly digitBits: number;
  private readonly kernels: Kernels;
  private readonly passes: Passes;

  constructor(
    private readonly device: Device,
    capacity: number,
  ) {
    const schedule = scheduleFor(device, u64);
    this.digitBits = schedule.digitBits;
    this.kernels = made.get(schedule) ?? kernelsOf(schedule);
    made.set(schedule, this.kernels);
    this.passes = new Passes(device, schedule, capacity);
    this.failed = device.buffer(u32, 1);
  }

  /** For keys of `toBit` bits. Dozens of them may differ only in the lowest `tiedBits`, but not in fewer. */
  plan(toBit: number, tiedBits: number): SortPlan {
    // Beside a pass, comparisons cost more on the CPU, so its ties must be shorter.
    const margin = isCpu(this.device) ? 8 : 2;
    const passes = Math.max(1, Math.ceil((toBit - tiedBits + margin) / this.digitBits));
    // Breaking the ties costs about as much as the last pass would.
    const left = toBit - passes * this.digitBits;
    const fromBit = left > this.digitBits ? left : 0;
    const moves = this.passes.neededFor({ fromBit, toBit }) + (fromBit > 0 ? 1 : 0);
    return { fromBit, toBit, startsIn: moves % 2 === 0 ? 0 : 1 };
  }

  /** Queues the sort. Each half has `count` keys, and a buffer of values. */
  sort(keys: DeviceBuffer<Uint64>, values: readonly DeviceBuffer<U32>[], count: number, plan: SortPlan): void {
    const { device, kernels, failed } = this;
    const before = (pass: number): number => (plan.startsIn + pass) % 2;
    clear(device, failed);
    this.passes.run(count, plan, {
      count: (pass, grid, args) => device.launch(kernels.count, grid, { ...args, keys, from: before(pass) * count }),
      scatter(pass, grid, args) {
        const from = before(pass);
        const to = 1 - from;
        const places = { from: from * count, to: to * count, values: values[from], sortedValues: values[to] };
        device.launch(kernels.scatter, grid, { ...args, keys, ...places });
      },
    });
    if (plan.fromBit === 0) return;
    const args = { keys, values: values[1], sortedValues: values[0], failed, shift: plan.fromBit, count };
    device.launch(breakTies, gridFor(count), args);
  }

  free(): void {
    this.passes.free();
    this.failed.free();
  }
}
