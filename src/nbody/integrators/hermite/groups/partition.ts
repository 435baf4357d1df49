/**
 * Divides a few neighbouring stars into groups and single stars.
 *
 * The two that turn fastest about each other are joined into a node, and so on until one is left. A node is a group if it
 * is *wanted* and *allowed*. It is wanted if it is a quick pair, or if one half perturbs a group in the other. It is
 * allowed if the tide across it is weak enough for it to be a point to everything else. The largest such nodes count.
 */
import type { Bool, F64, InputArray, U32, ValueOf } from '../../../../kernel/index.js';
import {
  cube,
  length,
  f64,
  local,
  loop,
  record,
  select,
  square,
  u32,
  variable,
  vec3d,
  when,
} from '../../../../kernel/index.js';
import { lenience, mostGrowth, mostInGroup, passingFactor } from './limits.js';
import { leastGap } from './search.js';
import type { Stars } from './stars.js';
import { conicOf } from './stars.js';
import type { GroupStore } from './store.js';

/** What a node is. `knot` is one that is wanted, or holds one that is, and is not allowed. */
const kinds = { loose: 0, knot: 1, group: 2 };
/** In place of a node's earlier body, if its stars come from two. */
const mixed = -1;
/** A pair that is passing counts as so many times its present size. */
const passingSize = 8;
/** A passage is short beside the changes of the tide around it, so of the energy neglected in a joined group little stays. */
const joinGain = 8;
/** A bound group stays one for as long as its perturbation is this part of a negligible one. */
const isolation = 1e-3;
/** The time transformation needs a second mass that is not lost in the rounding of the first. */
const leastMassRatio = 1e-10;

const node = record({
  position: vec3d,
  velocity: vec3d,
  mass: f64,
  heaviest: f64,
  /** Of stars; 0 once it is part of another node. */
  count: f64,
  size: f64,
  /** Σ m r² at that size. */
  inertia: f64,
  /** M / size of its hardest part, and the square of the speed at which its size may grow. */
  hardness: f64,
  growthSquared: f64,
  /** Of its largest star. */
  radius: f64,
  kind: f64,
  earlier: f64,
});
type Node = ValueOf<typeof node>;

const extent = record({ size: f64, hardness: f64, growthSquared: f64 });

export interface Parts {
  /** For each star, the first star of its part. */
  readonly firstOf: InputArray<U32>;
  /** By that first star. */
  readonly extents: InputArray<ValueOf<typeof extent>>;
}

/** (m + M) / d³, with d between the surfaces of any stars that can collide, so that no group is hit unawares. */
function rateBetween(a: Node, b: Node, moreMass: F64 | number): F64 {
  const distance = length(b.position.sub(a.position));
  const gap = distance.sub(a.radius).sub(b.radius).max(distance.mul(leastGap));
  return a.mass.add(b.mass).add(moreMass).div(cube(gap));
}

/** `tide` is the largest (m + M) / d³ of all else. */
function join({ limits }: GroupStore, { state }: Stars, a: Node, b: Node, tide: F64): Node {
  const mass = a.mass.add(b.mass);
  const share = b.mass.div(mass);
  const reducedMass = a.mass.mul(share);
  const orbit = { position: b.position.sub(a.position), velocity: b.velocity.sub(a.velocity) };
  const { distance, speedSquared, inverseAxis, pericenter } = conicOf(orbit, mass);
  const count = a.count.add(b.count);
  const isTogether = a.earlier.eq(b.earlier).and(a.earlier.ne(mixed));
  const slack = select(isTogether, f64(lenience), 1);

  const isAllowedAt = (size: F64, limit: F64 | number): Bool => {
    const perturbation = tide.mul(cube(size)).div(mass.mul(slack));
    const neglected = tide.mul(reducedMass).mul(square(size)).div(slack);
    return perturbation.lt(limit).or(perturbation.lt(limits.most).and(neglected.lt(state.energyAllowed)));
  };
  const isPair = count.eq(2);
  const isBound = inverseAxis.gt(0);
  const majorAxis = f64(2).div(inverseAxis.max(1e-50));
  const isLasting = isPair.and(isBound).and(isAllowedAt(majorAxis, limits.ofBinary));
  const pairSize = select(isLasting, majorAxis, majorAxis.min(distance.mul(passingSize)));
  const innerSize = a.size.max(b.size);
  const size = select(isPair, pairSize, distance.add(innerSize));

  const rate = rateBetween(a, b, 0);
  const neededRate = select(isBound, state.closeRate, state.closeRate.mul(passingFactor ** 2));
  const isQuick = mass.div(cube(distance)).mul(cube(slack)).mul(2).gt(neededRate).or(isLasting.and(isTogether));
  const needsOther = (part: Node, other: Node): Bool => {
    const isPerturbed = rate.mul(cube(part.size)).mul(slack).gt(part.mass.mul(limits.joining));
    // The energy that is neglected while the two stay apart, and once they are one.
    const apart = part.inertia.mul(other.mass).div(cube(distance));
    const asOne = tide.mul(reducedMass).mul(square(distance));
    const isBetterJoined = isPerturbed.and(apart.mul(slack).mul(joinGain).gt(asOne));
    return part.kind.eq(kinds.knot).or(part.kind.eq(kinds.group).and(isBetterJoined));
  };
  const isUndisturbed = isTogether.and(isBound).and(tide.mul(cube(size)).lt(mass.mul(limits.negligible * isolation)));
  const isWanted = isPair.and(isQuick).or(needsOther(a, b)).or(needsOther(b, a)).or(isUndisturbed);
  const isAllowed = isLasting.or(isAllowedAt(size, select(isPair, f64(limits.ofPassage), limits.ofMultiple)));

  const heaviest = a.heaviest.max(b.heaviest);
  const isPossible = count.le(mostInGroup).and(mass.sub(heaviest).gt(mass.mul(leastMassRatio)));
  const isGroup = isWanted.and(isAllowed).and(isPossible);

  const inner = a.hardness.max(b.hardness);
  const isConfined = isLasting.or(
    isPair
      .not()
      .and(isBound)
      .and(isAllowedAt(majorAxis, mostGrowth * limits.ofMultiple)),
  );
  const parting = select(isConfined, f64(0), select(isPair, speedSquared.mul(passingSize ** 2), speedSquared));
  // Halves that come close may throw a star out at the speed of the hardest orbit.
  const ejecting = select(pericenter.gt(innerSize.mul(2)), f64(0), speedSquared.add(inner.mul(2)));
  return {
    position: a.position.add(orbit.position.mul(share)),
    velocity: a.velocity.add(orbit.velocity.mul(share)),
    ...{ mass, heaviest, count, size },
    inertia: a.inertia.add(b.inertia).add(reducedMass.mul(square(size))),
    hardness: inner.max(mass.div(size)),
    growthSquared: parting.max(ejecting).max(a.growthSquared).max(b.growthSquared),
    radius: a.radius.max(b.radius),
    kind: select(isGroup, f64(kinds.group), select(isWanted, f64(kinds.knot), kinds.loose)),
    earlier: select(isTogether, a.earlier, mixed),
  };
}

/** `earlier` has the first star of the body that a star has belonged to so far. */
export function partition(store: GroupStore, stars: Stars, earlier: InputArray<U32>, outerTide: F64): Parts {
  const nodes = local(node, stars.capacity, 'nodes');
  const nodeOf = local(u32, stars.capacity, 'nodeOf');
  const firstOf = local(u32, stars.capacity, 'firstOf');
  const extents = local(extent, stars.capacity, 'extents');
  const still = { size: f64(0), hardness: f64(0), growthSquared: f64(0) };
  stars.each((star) => {
    const mass = stars.mass.at(star);
    nodes.set(star, {
      ...{ position: stars.position.at(star), velocity: stars.velocity.at(star), mass, heaviest: mass, count: f64(1) },
      ...{ ...still, inertia: f64(0), kind: f64(kinds.loose), earlier: f64(earlier.at(star)) },
      radius: store.hasCollisions ? stars.state.radius.at(stars.place.at(star)) : f64(0),
    });
    nodeOf.set(star, star);
    firstOf.set(star, star);
    extents.set(star, still);
  });

  loop(1, stars.count, () => {
    const closest = variable({ rate: f64(-1), lower: u32(0), upper: u32(1) }, 'closest');
    stars.eachPair((upper, lower) => {
      const rate = rateBetween(nodes.at(lower), nodes.at(upper), 0);
      const areLeft = nodes.at(lower).count.gt(0).and(nodes.at(upper).count.gt(0));
      when(areLeft.and(rate.gt(closest.rate)), () => closest.set({ rate, lower, upper }));
    });
    const { lower, upper } = closest;
    const a = nodes.at(lower);
    const b = nodes.at(upper);
    const tide = variable(outerTide, 'tide');
    stars.each((other) => {
      const third = nodes.at(other);
      const strongest = rateBetween(a, third, b.mass).max(rateBetween(b, third, a.mass));
      when(third.count.gt(0).and(other.ne(lower)).and(other.ne(upper)), () => tide.set(tide.max(strongest)));
    });

    const parent = join(store, stars, a, b, tide);
    const isGroup = parent.kind.eq(kinds.group);
    nodes.set(lower, parent);
    nodes.set(upper, { ...b, count: f64(0) });
    when(isGroup, () => extents.set(lower, parent));
    stars.each((star) => {
      when(nodeOf.at(star).eq(upper), () => nodeOf.set(star, lower));
      when(isGroup.and(nodeOf.at(star).eq(lower)), () => firstOf.set(star, lower));
    });
  });
  return { firstOf, extents };
}
