/**
 * Divides a few neighbouring stars into groups and single stars.
 *
 * The two that turn fastest about each other are joined into a node, and so on until one is left. The largest nodes that
 * `joining.ts` takes for groups count.
 */
import type { F64, InputArray, U32, ValueOf } from '../../../../kernel/index.js';
import { f64, local, loop, record, u32, variable, when } from '../../../../kernel/index.js';
import { join, kinds, node, rateBetween } from './joining.js';
import type { Stars } from './stars.js';
import type { GroupStore } from './store.js';

const extent = record({ outerTide: f64, size: f64, inertia: f64, hardness: f64, growthSquared: f64 });

interface Partition {
  /** For each star, the first star of its part. */
  readonly firstOf: InputArray<U32>;
  /** By that first star. */
  readonly extents: InputArray<ValueOf<typeof extent>>;
}

/** `earlier` has the first star of the body that a star has belonged to so far. */
export function partition(
  store: GroupStore,
  stars: Stars,
  earlier: InputArray<U32>,
  outerTideAt: (star: U32) => F64,
): Partition {
  const nodes = local(node, stars.capacity, 'nodes');
  const nodeOf = local(u32, stars.capacity, 'nodeOf');
  const firstOf = local(u32, stars.capacity, 'firstOf');
  const extents = local(extent, stars.capacity, 'extents');
  const still = { outerTide: f64(0), size: f64(0), inertia: f64(0), hardness: f64(0), growthSquared: f64(0) };
  stars.each((star) => {
    const mass = stars.mass.at(star);
    nodes.set(star, {
      ...{ position: stars.position.at(star), velocity: stars.velocity.at(star), mass, heaviest: mass, count: f64(1) },
      ...{
        ...still,
        outerTide: outerTideAt(star),
        energy: f64(0),
        kind: f64(kinds.loose),
        earlier: f64(earlier.at(star)),
      },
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
    const tide = variable(f64(0), 'tide');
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
