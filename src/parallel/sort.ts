/**
 * A stable radix sort of unsigned keys with 32-bit values, least significant digit first.
 * A pass is three launches (see `sort-pass.ts`); it reads the keys twice, and moves keys and values once.
 */
import type { DeviceBuffer } from '../device/buffer.js';
import type { Device, Grid } from '../device/device.js';
import { isCpu } from '../device/device.js';
import { VirialError } from '../errors.js';
import { checkKeys } from '../keys.js';
import type { Type, U32 } from '../kernel/index.js';
import { u32 } from '../kernel/index.js';
import { groupSizeFor } from './group-sum.js';
import { requireCapacity, requireCount } from './prefix.js';
import type { Key, SortSchedule } from './sort-pass.js';
import { scanCounts } from './sort-pass.js';
import { serialSchedule } from './sort-serial.js';
import { tileFor, tiledSchedule } from './sort-tiled.js';

/** Keys are compared by their bits from `fromBit` up to but not including `toBit`; by default, all. */
export interface BitRange {
  readonly fromBit?: number;
  readonly toBit?: number;
}

/** Kept so that all sorts on a device share their compiled kernels. */
const schedules = new WeakMap<Device, Record<string, SortSchedule | undefined>>();

export function scheduleFor(device: Device, key: Type<Key>): SortSchedule {
  const { capabilities } = device;
  const known = schedules.get(device) ?? {};
  schedules.set(device, known);
  return (known[key.label] ??= isCpu(device)
    ? serialSchedule(key, capabilities.processors, 11)
    : tiledSchedule(key, tileFor(capabilities, key)));
}

/** The arguments that a pass's kernels have besides the keys and values. */
type PassArguments = Record<'counts' | 'totals', DeviceBuffer<U32>> &
  Record<'count' | 'groups' | 'perGroup' | 'shift' | 'mask', number>;

/** Launches the kernels of the pass with this number, wherever its keys lie. */
type Launchers = Record<'count' | 'scatter', (pass: number, grid: Grid, args: PassArguments) => void>;

/** The passes of a sort, and their tables. */
export class Passes {
  private readonly counts: DeviceBuffer<U32>;
  private readonly totals: DeviceBuffer<U32>;

  constructor(
    private readonly device: Device,
    private readonly schedule: SortSchedule,
    capacity: number,
  ) {
    const radix = 2 ** schedule.digitBits;
    this.counts = device.buffer(u32, radix * schedule.maxGroups(capacity));
    this.totals = device.buffer(u32, radix);
  }

  neededFor({ fromBit, toBit }: Required<BitRange>): number {
    return Math.ceil((toBit - fromBit) / this.schedule.digitBits);
  }

  run(count: number, bits: Required<BitRange>, launchers: Launchers): void {
    const { device, schedule, counts, totals } = this;
    const perGroup = schedule.perGroup(count);
    const groups = Math.ceil(count / perGroup);
    const grid = { groups, threads: schedule.threads };
    const threads = groupSizeFor(device.capabilities);
    const passes = this.neededFor(bits);
    let shift = bits.fromBit;
    for (let pass = 0; pass < passes; pass++) {
      // Digits of even size have the fewest values, and so scatter to the fewest places.
      const digitBits = Math.ceil((bits.toBit - shift) / (passes - pass));
      const args = { counts, totals, count, groups, perGroup, shift, mask: 2 ** digitBits - 1 };
      if (groups > 1 || !schedule.scattersAlone) {
        launchers.count(pass, grid, args);
        device.launch(scanCounts, { groups: 2 ** digitBits, threads }, args);
      }
      launchers.scatter(pass, grid, args);
      shift += digitBits;
    }
  }

  free(): void {
    this.counts.free();
    this.totals.free();
  }
}

export class RadixSort<K extends Key = Key> {
  private readonly spare: { keys: DeviceBuffer<K>; values: DeviceBuffer<U32> };
  private readonly passes: Passes;

  /** `key` is `u32` or `u64`. Scratch memory is a second copy of `capacity` keys and values, and a table of counts. */
  constructor(
    private readonly device: Device,
    private readonly key: Type<K>,
    readonly capacity: number,
    private readonly schedule: SortSchedule = scheduleFor(device, key),
  ) {
    if (key.label !== 'u32' && key.label !== 'u64')
      throw new VirialError(`keys to sort are u32 or u64, not ${key.label}`);
    requireCapacity('a sort', capacity);
    const radix = 2 ** schedule.digitBits;
    const cells = radix * schedule.maxGroups(capacity);
    device.requireMemory(4 * (capacity * (key.width + 1) + cells + radix), `a sort of ${capacity} keys`);
    this.spare = { keys: device.buffer(key, capacity), values: device.buffer(u32, capacity) };
    this.passes = new Passes(device, schedule, capacity);
  }

  /** Queues the sort of the first `count` keys, each with its value. Equal keys keep their order. */
  sort(keys: DeviceBuffer<K>, values: DeviceBuffer<U32>, count: number, bits: BitRange = {}): void {
    const { device, schedule, passes, spare } = this;
    const width = 32 * this.key.width;
    checkKeys('sort', bits, { fromBit: true, toBit: true });
    const { fromBit = 0, toBit = width } = bits;
    requireCount('a sort', count, this.capacity, keys, values);
    if (!Number.isInteger(fromBit) || !Number.isInteger(toBit) || fromBit < 0 || fromBit > toBit || toBit > width) {
      throw new VirialError(`bits ${fromBit} to ${toBit} are not a range of a ${width}-bit key`);
    }
    if (count < 2) return;
    const sides = [{ keys, values }, spare];
    passes.run(
      count,
      { fromBit, toBit },
      {
        count: (pass, grid, args) => device.launch(schedule.count, grid, { ...args, ...sides[pass % 2] }),
        scatter(pass, grid, args) {
          const { keys: sortedKeys, values: sortedValues } = sides[1 - (pass % 2)];
          device.launch(schedule.scatter, grid, { ...args, ...sides[pass % 2], sortedKeys, sortedValues });
        },
      },
    );
    if (passes.neededFor({ fromBit, toBit }) % 2 === 0) return;
    spare.keys.copyTo(keys, { count });
    spare.values.copyTo(values, { count });
  }

  free(): void {
    for (const resource of [this.spare.keys, this.spare.values, this.passes]) resource.free();
  }
}
