/**
 * Whether two neighbours, each a star or a node of stars, make a group.
 *
 * They do if it is *wanted* and *allowed*. It is wanted if they are a quick pair, or if one perturbs a group in the other.
 * It is allowed if the tide across it is weak enough for it to be a point to everything else.
 */
import type { Bool, F64, ValueOf } from '../../../../kernel/index.js';
import { bool, cube, f64, length, record, select, square, vec3d } from '../../../../kernel/index.js';
import { leastSpin, lenience, mostGrowth, mostInGroup, passingFactor } from './limits.js';
import { leastGap } from './search.js';
import type { Stars } from './stars.js';
import { conicOf } from './stars.js';
import type { GroupStore } from './store.js';

/** What a node is. `knot` is one that is wanted, or holds one that is, and is not allowed. */
export const kinds = { loose: 0, knot: 1, group: 2 };
/** In place of a node's earlier body, if its stars come from two. */
const mixed = -1;
/** A pair that is passing counts as so many times its present size. */
const passingSize = 8;
/** A passage is short beside the changes of the tide around it, so of the energy neglected in a joined group little stays. */
const joinGain = 8;
/** A bound group stays one for as long as its perturbation is this part of a negligible one. */
const isolation = 1e-3;
/** The orbit of a multiple's companion is slow unless it is so many times quicker than a group's must be. */
const companionFactor = 4;
/** The time transformation needs a second mass that is not lost in the rounding of the first. */
const leastMassRatio = 1e-10;

export const node = record({
  position: vec3d,
  velocity: vec3d,
  mass: f64,
  heaviest: f64,
  /** Of stars; 0 once it is part of another node. */
  count: f64,
  size: f64,
  /** Σ m r² at that size. */
  inertia: f64,
  /** The binding energy of its hardest part. */
  energy: f64,
  /** M / size of its hardest part, and the square of the speed at which its size may grow. */
  hardness: f64,
  growthSquared: f64,
  /** Of its largest star. */
  radius: f64,
  /** The largest (m + M) / d³ of the bodies that are not under review, as one of its stars has seen it. */
  outerTide: f64,
  kind: f64,
  earlier: f64,
});
type Node = ValueOf<typeof node>;

/** (m + M) / d³, with d between the surfaces of any stars that can collide, so that no group is hit unawares. */
export function rateBetween(a: Node, b: Node, moreMass: F64 | number): F64 {
  const distance = length(b.position.sub(a.position));
  const gap = distance.sub(a.radius).sub(b.radius).max(distance.mul(leastGap));
  return a.mass.add(b.mass).add(moreMass).div(cube(gap));
}

/** `ofThirds` is the largest (m + M) / d³ of the other stars under review. */
export function join(store: GroupStore, { state }: Stars, a: Node, b: Node, ofThirds: F64): Node {
  const { limits, hasHierarchies } = store;
  const outerTide = a.outerTide.min(b.outerTide);
  const tide = ofThirds.max(outerTide);
  const mass = a.mass.add(b.mass);
  const share = b.mass.div(mass);
  const reducedMass = a.mass.mul(share);
  const orbit = { position: b.position.sub(a.position), velocity: b.velocity.sub(a.velocity) };
  const { distance, speedSquared, inverseAxis, pericenter } = conicOf(orbit, mass);
  const count = a.count.add(b.count);
  const isTogether = a.earlier.eq(b.earlier).and(a.earlier.ne(mixed));
  const slack = select(isTogether, f64(lenience), 1);

  const innerEnergy = a.energy.max(b.energy);
  const isAllowedAt = (size: F64, limit: number, answered: number): Bool => {
    const perTide = cube(size).div(mass.mul(slack));
    const energy = reducedMass.mul(mass).div(size);
    const perturbation = tide.mul(perTide);
    // A wide orbit about a hard binary has little energy to lose, and keeps that binary from being broken up.
    const weight = energy.div(energy.max(innerEnergy)).max(limits.leastWeight);
    const isUnansweredWeak = outerTide.mul(perTide).mul(weight).lt(limit);
    const isWeak = isUnansweredWeak.and(perturbation.mul(weight).lt(Math.max(limit, answered)));
    const isCheap = perturbation.mul(energy).lt(state.energy.mul(limits.energyShare));
    return perturbation.lt(limits.most).and(isWeak.or(isCheap));
  };
  const isPair = count.eq(2);
  const isBound = inverseAxis.gt(0);
  const majorAxis = f64(2).div(inverseAxis.max(1e-50));
  const isLasting = isPair.and(isBound).and(isAllowedAt(majorAxis, limits.ofBinary, limits.answered));
  const pairSize = select(isLasting, majorAxis, majorAxis.min(distance.mul(passingSize)));
  const innerSize = a.size.max(b.size);
  const size = select(isPair, pairSize, distance.add(innerSize));

  const rate = rateBetween(a, b, 0);
  const neededRate = select(isBound, state.closeRate, state.closeRate.mul(passingFactor ** 2));
  const isQuick = mass.div(cube(distance)).mul(cube(slack)).mul(2).gt(neededRate).or(isLasting.and(isTogether));
  // A multiple that is joined is followed orbit by orbit. A slow companion is far cheaper as its neighbour.
  const isSlow = mass.mul(cube(inverseAxis)).lt(state.closeRate.mul(companionFactor ** 2));
  const staysApart = (part: Node): Bool => part.count.gt(2).and(isSlow);
  const needsOther = (part: Node, other: Node): Bool => {
    const limit = select(staysApart(part), f64(Math.max(limits.joining, limits.answered)), limits.joining);
    const isPerturbed = rate.mul(cube(part.size)).mul(slack).gt(part.mass.mul(limit));
    // The energy that is neglected while the two stay apart, and once they are one.
    const apart = part.inertia.mul(other.mass).div(cube(distance));
    const asOne = tide.mul(reducedMass).mul(square(distance));
    const isBetterJoined = isPerturbed.and(apart.mul(slack).mul(joinGain).gt(asOne));
    return part.kind.eq(kinds.knot).or(part.kind.eq(kinds.group).and(isBetterJoined));
  };
  const isUndisturbed = isTogether.and(isBound).and(tide.mul(cube(size)).lt(mass.mul(limits.negligible * isolation)));
  // Halves that would be joined again at every pericentre stay together in between.
  const isStirred = (part: Node): Bool =>
    mass
      .mul(cube(part.size))
      .mul(slack)
      .gt(part.mass.mul(limits.joining).mul(cube(pericenter)));
  const willReturn = isTogether
    .and(isBound)
    .and(isStirred(a).or(isStirred(b)))
    .and(staysApart(a).or(staysApart(b)).not())
    .and(isAllowedAt(majorAxis, limits.ofMultiple, limits.answered));
  // A part's angular momentum on a circle is at most I sqrt(M / s³), and the orbit's at least μ sqrt(M q).
  const isOutspun = (part: Node): Bool =>
    square(reducedMass)
      .mul(mass)
      .mul(pericenter)
      .mul(cube(part.size))
      .ge(square(part.inertia.mul(leastSpin)).mul(part.mass));
  // Block steps lose a little of a quick companion's energy at each turn. Nested orbits lose none.
  const isCircling = mass
    .mul(cube(inverseAxis))
    .mul(slack)
    .gt(state.closeRate.mul(companionFactor ** 2));
  const willNest = [bool(hasHierarchies), isPair.not(), isCircling, isOutspun(a), isOutspun(b)]
    .reduce((all, next) => all.and(next))
    .and(isAllowedAt(majorAxis, limits.ofMultiple, limits.answered));
  const reasons = [isPair.and(isQuick), needsOther(a, b), needsOther(b, a), isUndisturbed, willReturn, willNest];
  const isWanted = reasons.reduce((any, next) => any.or(next));
  const isAllowed = isLasting.or(
    select(isPair, isAllowedAt(size, limits.ofPassage, 0), isAllowedAt(size, limits.ofMultiple, limits.answered)),
  );

  const heaviest = a.heaviest.max(b.heaviest);
  const isPossible = count.le(mostInGroup).and(mass.sub(heaviest).gt(mass.mul(leastMassRatio)));
  const isGroup = isWanted.and(isAllowed).and(isPossible);

  const inner = a.hardness.max(b.hardness);
  const isConfined = isLasting.or(
    isPair
      .not()
      .and(isBound)
      .and(isAllowedAt(majorAxis, mostGrowth * limits.ofMultiple, limits.answered)),
  );
  const parting = select(isConfined, f64(0), select(isPair, speedSquared.mul(passingSize ** 2), speedSquared));
  // Halves that come close may throw a star out at the speed of the hardest orbit.
  const ejecting = select(pericenter.gt(innerSize.mul(2)), f64(0), speedSquared.add(inner.mul(2)));
  return {
    position: a.position.add(orbit.position.mul(share)),
    velocity: a.velocity.add(orbit.velocity.mul(share)),
    ...{ mass, heaviest, count, size, outerTide },
    inertia: a.inertia.add(b.inertia).add(reducedMass.mul(square(size))),
    energy: innerEnergy.max(reducedMass.mul(mass).div(size)),
    hardness: inner.max(mass.div(size)),
    growthSquared: parting.max(ejecting).max(a.growthSquared).max(b.growthSquared),
    radius: a.radius.max(b.radius),
    kind: select(isGroup, f64(kinds.group), select(isWanted, f64(kinds.knot), kinds.loose)),
    earlier: select(isTogether, a.earlier, mixed),
  };
}
