/**
 * Orders a region's targets so that its groups are nearly cubes: slabs across its longest side, each cut into columns,
 * and those into groups, all by count (sort-tile-recursive packing; Leutenegger, Lopez & Edgington 1997). Runs along a
 * curve would have larger boxes, and a third more cells and bodies near them.
 *
 * A *span* is the range of groups that a slab or a column becomes. A round sorts each span's targets along one axis:
 * into buckets, and within a bucket by comparison. Ties go by the curve, so the order is the same on every run.
 */
import type { Device } from '../../../device/device.js';
import type { F32, Kernel, OutputArray, Thread, Traced, U32, ValueOf, Vec3 } from '../../../kernel/index.js';
import {
  barrier,
  f32,
  input,
  kernel,
  local,
  loop,
  output,
  record,
  select,
  shared,
  u32,
  variable,
  vec3,
  when,
} from '../../../kernel/index.js';
import { groupSizeFor, scanRange } from '../../../parallel/group-sum.js';
import type { Physics } from '../points.js';
import { regionSizeFor, stragglerGroup } from './tuning.js';

/** A range of the list of targets, and the number of groups that it is cut into. */
export const regionType = record({ first: u32, targets: u32, groups: u32 });
type Region = ValueOf<typeof regionType>;

const mostBuckets = 1024;
/** A region with more in one bucket keeps the curve's order, since comparing them all would take too long. */
const fullestBucket = 256;
/** A target's key is its coordinate, and then its index in the region. */
const indexBits = 16;
const coordinateBits = 10;
const steps = 2 ** coordinateBits;

export const slicingThreads = ({ capabilities }: Device): number => groupSizeFor(capabilities);

const parametersOf = ({ points }: Physics) => ({
  regions: input(regionType),
  regionCount: input(u32),
  points: input(points.type),
  targets: output(u32),
});
export type SliceKernel = Kernel<ReturnType<typeof parametersOf>>;

/** Bits that are in the order of the numbers, and back. */
function orderedBits(x: F32): U32 {
  const bits = x.bitcast('u32');
  return bits.xor(select(bits.shr(31).eq(0), u32(2 ** 31), 0xffffffff));
}
const numberOf = (bits: U32): F32 => bits.xor(select(bits.shr(31).eq(1), u32(2 ** 31), 0xffffffff)).bitcast('f32');

/** Runs `body` for this thread's share of so many items. `own` counts those of the share. */
function shareOut(thread: Thread, count: U32, body: (item: U32, own: U32) => void): void {
  const { groupSize } = thread;
  loop(thread.local, count, (item) => body(item, item.div(groupSize)), { step: groupSize, unroll: 1 });
}

/** The box about all threads' positions. */
function boundsOf(
  thread: Thread,
  eachPosition: (include: (position: Vec3<F32>) => void) => void,
): { low: Vec3<F32>; sides: Vec3<F32> } {
  const bounds = shared(u32, 6, 'bounds');
  shareOut(thread, u32(6), (cell) => bounds.set(cell, 0));
  // The least coordinate is the greatest of the opposite sign.
  const greatest = variable(
    Array.from({ length: 6 }, () => f32(-3e38)),
    'greatest',
  );
  eachPosition((position) => {
    greatest.set([...position.components, ...position.neg().components].map((x, k) => x.max(greatest[k])));
  });
  barrier();
  greatest.forEach((x, cell) => bounds.atomic('max', cell, orderedBits(x)));
  barrier();
  const cornerAt = (cell: number): Vec3<F32> =>
    vec3(numberOf(bounds.at(cell)), numberOf(bounds.at(cell + 1)), numberOf(bounds.at(cell + 2)));
  return { low: cornerAt(3).neg(), sides: cornerAt(0).add(cornerAt(3)) };
}

/** The axis of a round: the longest side's first. Also the sides in that order, none of them much below the longest. */
function axesBy(sides: Vec3<F32>): { axisOf: (round: U32) => U32; lengths: F32[] } {
  const { x, y, z } = sides;
  const rankOfX = u32(y.gt(x)).add(u32(z.gt(x)));
  const rankOfY = u32(x.ge(y)).add(u32(z.gt(y)));
  const longest = x.max(y).max(z).max(1e-30);
  const lengths = [longest, x.min(y).max(x.max(y).min(z)), x.min(y).min(z)].map((side) => side.max(longest.mul(1e-3)));
  return { axisOf: (round) => select(rankOfX.eq(round), u32(0), select(rankOfY.eq(round), u32(1), 2)), lengths };
}

/** Into how many parts a round cuts a span of so many groups. */
function partsOf(round: U32, groups: U32, [first, second, third]: F32[]): U32 {
  const count = f32(groups);
  const asSolid = count.mul(first.div(second)).mul(first.div(third)).log().div(3).exp();
  const asSheet = count.mul(first.div(second)).sqrt();
  const columns = count.mul(second.div(third)).sqrt();
  const parts = select(round.eq(0), asSolid.min(asSheet), select(round.eq(1), columns, count));
  return u32(parts.min(count).add(0.5)).max(2).min(groups);
}

/** A span is its first group times 2^16, plus its number of groups. */
const spanOf = (first: U32, count: U32): U32 => first.shl(16).or(count);
const firstOf = (span: U32): U32 => span.shr(16);
const countOf = (span: U32): U32 => span.and(0xffff);

/** The part of a span that holds a group. */
function partAround(group: U32, span: U32, parts: U32): U32 {
  const count = countOf(span);
  const part = group.sub(firstOf(span)).add(1).mul(parts).sub(1).div(count);
  const from = part.mul(count).div(parts);
  const to = part.add(1).mul(count).div(parts);
  return spanOf(firstOf(span).add(from), to.sub(from));
}

/** A thread's targets, with words that it keeps for each. Where they are few, those stay in registers. */
class OwnTargets {
  private readonly most: number;

  constructor(
    private readonly thread: Thread,
    private readonly count: U32,
  ) {
    this.most = regionSizeFor(thread.capabilities) / thread.groupSize;
  }

  words(name: string): Omit<OutputArray<U32>, 'atomic'> {
    return local(u32, this.most, name);
  }

  /** `index` is a target's in the region, and `own` among the thread's. */
  each(body: (index: U32, own: U32) => void): void {
    const { thread, count, most } = this;
    if (most > 8) return shareOut(thread, count, body);
    const fromOn = (own: number): void => {
      const index = thread.local.add(own * thread.groupSize);
      when(index.lt(count), () => {
        body(index, u32(own));
        if (own + 1 < most) fromOn(own + 1);
      });
    };
    fromOn(0);
  }
}

function sliceRegion(
  physics: Physics,
  rounds: number,
  args: Traced<ReturnType<typeof parametersOf>>,
  region: Region,
  thread: Thread,
): void {
  const { first, targets, groups } = region;
  const regionSize = regionSizeFor(thread.capabilities);
  const mine = new OwnTargets(thread, targets);
  const places = mine.words('places');
  const cells = mine.words('cells');
  // A target's slot in the region; within a round, its bucket and its arrival there.
  const slots = mine.words('slots');
  const spans = shared(u32, regionSize / stragglerGroup, 'spans');
  const starts = shared(u32, mostBuckets, 'starts');
  const bucketed = shared(u32, regionSize, 'bucketed');
  const isCrowded = shared(u32, 1, 'isCrowded');
  const positionOf = (own: U32): Vec3<F32> => physics.points.load(args.points, places.at(own)).motion[0].map(f32);

  mine.each((index, own) => {
    places.set(own, args.targets.at(first.add(index)));
    slots.set(own, 0);
  });
  shareOut(thread, groups, (group) => spans.set(group, groups));
  when(thread.local.eq(0), () => isCrowded.set(0, 0));
  const { low, sides } = boundsOf(thread, (include) => mine.each((_, own) => include(positionOf(own))));
  const scales = sides.map((side) => f32(steps).div(side.max(1e-30)));
  mine.each((_, own) => {
    const offset = positionOf(own).sub(low).components;
    const [x, y, z] = offset.map((x, axis) =>
      u32(
        x
          .mul(scales.components[axis])
          .max(0)
          .min(steps - 1),
      ),
    );
    cells.set(own, x.or(y.shl(coordinateBits)).or(z.shl(2 * coordinateBits)));
  });
  const { axisOf, lengths } = axesBy(sides);
  const bucketsEach = u32(mostBuckets - 1)
    .div(groups)
    .min(32);
  const edges = groups.mul(bucketsEach).add(1);
  // Slot s is in group floor(((s + 1) groups - 1) / targets). Half a unit more keeps rounding from moving it.
  const perSlot = f32(1).div(f32(targets));
  const groupAt = (slot: U32): U32 => u32(f32(slot.add(1).mul(groups)).sub(0.5).mul(perSlot));

  const sortSpans = (round: U32): void => {
    const shift = axisOf(round).mul(coordinateBits);
    const coordinateOf = (index: U32, own: U32): U32 => {
      const inSpace = cells
        .at(own)
        .shr(shift)
        .and(steps - 1);
      return rounds > 3 ? select(round.lt(3), inSpace, u32(f32(index.mul(steps)).mul(perSlot))) : inSpace;
    };
    const keyOf = (index: U32, own: U32): U32 => coordinateOf(index, own).shl(indexBits).or(index);
    shareOut(thread, edges, (bucket) => starts.set(bucket, 0));
    barrier();
    mine.each((index, own) => {
      const span = spans.at(groupAt(slots.at(own)));
      const inSpan = coordinateOf(index, own).mul(countOf(span).mul(bucketsEach)).shr(coordinateBits);
      const bucket = firstOf(span).mul(bucketsEach).add(inSpan);
      slots.set(own, bucket.shl(16).or(starts.atomic('add', bucket, 1)));
    });
    barrier();
    const emit = (bucket: U32, before: U32, count: U32): void => {
      starts.set(bucket, before);
      when(count.gt(fullestBucket), () => isCrowded.atomic('or', 0, 1));
    };
    scanRange(thread, { first: u32(0), end: edges, start: u32(0), item: (bucket) => starts.at(bucket), emit });
    mine.each((index, own) => {
      const arrival = slots.at(own);
      bucketed.set(starts.at(arrival.shr(16)).add(arrival.and(0xffff)), keyOf(index, own));
    });
    shareOut(thread, groups, (group) => {
      const span = spans.at(group);
      spans.set(group, partAround(group, span, partsOf(round, countOf(span), lengths)));
    });
    barrier();
    mine.each((index, own) => {
      const bucket = slots.at(own).shr(16);
      const key = keyOf(index, own);
      const start = starts.at(bucket);
      const end = starts.at(bucket.add(1)).min(start.add(fullestBucket));
      const slot = variable(start, 'slot');
      loop(start, end, (other) => slot.increase(u32(bucketed.at(other).lt(key))), { unroll: 1 });
      slots.set(own, slot.min(targets.sub(1)));
    });
    barrier();
  };
  loop(0, rounds, sortSpans, { unroll: 1 });
  when(isCrowded.at(0).eq(0), () => mine.each((_, own) => args.targets.set(first.add(slots.at(own)), places.at(own))));
}

/** A group of the grid takes a region. For groups that may be split, a fourth round puts each in the curve's order. */
export function sliceKernel(physics: Physics, maySplit: boolean): SliceKernel {
  return kernel('sliceRegions', parametersOf(physics), (args, thread) => {
    when(thread.group.lt(args.regionCount.at(0)), () =>
      sliceRegion(physics, maySplit ? 4 : 3, args, args.regions.at(thread.group), thread),
    );
  });
}
