/**
 * One pass over all bodies for a watched one: their tide, the strongest of them, and the one that nears it fastest.
 * The threads of a group share the bodies out, and add up in a fixed order.
 */
import type { F64, Real, Thread, U32, Variable } from '../../../../kernel/index.js';
import {
  barrier,
  cube,
  dot,
  flatten,
  loop,
  rsqrt,
  select,
  shared,
  tuple,
  u32,
  variable,
  when,
} from '../../../../kernel/index.js';
import { pairOf, zeros } from '../../../gravity/points.js';
import type { HermiteBodies } from '../body.js';
import { mostPartners } from './limits.js';
import type { GroupState } from './stars.js';

export interface Neighbor {
  readonly rate: Real;
  /** Float32 holds any place exactly. */
  readonly place: Real;
}

/** Where stars can collide, the distance d in these rates is that between their surfaces. */
export interface Findings {
  /** xx, yy, zz, xy, xz and yz. */
  readonly tide: Real[];
  /** The largest -ḋ / d. */
  readonly closing: Neighbor;
  /** The largest (m + M) / d³, and those next to it. */
  readonly neighbors: Neighbor[];
}

const neighborCount = mostPartners + 1;
const rowLength = 8 + 2 * neighborCount;

function fromRow(row: Real[]): Findings {
  const neighborAt = (start: number): Neighbor => ({ rate: row[start], place: row[start + 1] });
  const neighbors = Array.from({ length: neighborCount }, (_, k) => neighborAt(8 + 2 * k));
  return { tide: row.slice(0, 6), closing: neighborAt(6), neighbors };
}

function ranked(held: Neighbor[], newcomer: Neighbor): Neighbor[] {
  let moving = newcomer;
  return held.map((neighbor) => {
    const isStronger = moving.rate.gt(neighbor.rate);
    const staying = select(isStronger, moving, neighbor);
    moving = select(isStronger, neighbor, moving);
    return staying;
  });
}

/** A branch saves a CPU the ranking of most bodies, but would keep a GPU from loading the next ones meanwhile. */
function include(found: Variable<Findings>, { tide, closing, neighbors }: Findings, branches = false): void {
  found.set({
    tide: found.tide.map((part, k) => part.add(tide[k])),
    closing: select(closing.rate.gt(found.closing.rate), closing, found.closing),
    neighbors: found.neighbors,
  });
  const rank = (): void => found.set({ ...found, neighbors: neighbors.reduce(ranked, found.neighbors) });
  if (branches) when(neighbors[0].rate.gt(found.neighbors[mostPartners].rate), rank);
  else rank();
}

/** Surfaces count as at least this part of the distance apart. */
export const leastGap = 2 ** -16;

/** `radius` is given where stars can collide. Only the first thread gets the whole result. */
export function search(bodies: HermiteBodies, state: GroupState, body: U32, thread: Thread, radius?: F64): Findings {
  const { local, groupSize } = thread;
  const { points, real, softeningType } = bodies.physics;
  const self = points.load(state.points, body);
  const inward = select(state.dt.lt(0), real(1), -1);
  const found = variable(fromRow(zeros(real, rowLength)), 'found');
  const meet = (place: U32): void => {
    const other = points.load(state.points, place);
    const [separation, velocity] = pairOf(self, other, softeningType(0)).motion;
    const distanceSquared = dot(separation, separation);
    // A hidden star's point lies out of the way.
    const inverseDistance = select(place.ne(body).and(distanceSquared.lt(1e36)), rsqrt(distanceSquared), 0);
    const direction = separation.mul(inverseDistance);
    const { x, y, z } = direction;
    const strength = other.mass.mul(cube(inverseDistance));
    const stretch = direction.mul(strength.mul(3));
    const diagonal = [stretch.x.mul(x), stretch.y.mul(y), stretch.z.mul(z)].map((part) => part.sub(strength));

    const filled = radius && real(radius.add(state.radius.at(place))).mul(inverseDistance);
    const inverseGap = filled ? inverseDistance.div(real(1).sub(filled).max(leastGap)) : inverseDistance;
    const own = {
      tide: [...diagonal, stretch.x.mul(y), stretch.x.mul(z), stretch.y.mul(z)],
      closing: { rate: dot(direction, velocity).mul(inverseGap).mul(inward), place: real(place) },
      neighbors: [{ rate: self.mass.add(other.mass).mul(cube(inverseGap)), place: real(place) }],
    };
    include(found, own, groupSize === 1);
  };
  loop(local, state.n, meet, { step: groupSize, unroll: 4 });
  if (groupSize === 1) return found;

  const rows = shared(tuple(real, rowLength), groupSize / 2, 'rows');
  loop(1, Math.log2(groupSize) + 1, (round) => {
    const half = u32(groupSize).shr(round);
    barrier();
    when(local.ge(half).and(local.lt(half.mul(2))), () => rows.set(local.sub(half), flatten(found) as Real[]));
    barrier();
    when(local.lt(half), () => include(found, fromRow(rows.at(local))));
  });
  return found;
}
