/**
 * What is around a watched body: the tide of all others, its strongest neighbours, and how fast anything nears it.
 *
 * The threads of a group share the bodies out, and add up in a fixed order. Neighbours that outweigh all others and are
 * due too are claimed as partners. Of rival claims the closest pair's wins, so no two reviews share a star.
 */
import type { F64, Real, Thread, U32, Variable } from '../../../../kernel/index.js';
import {
  barrier,
  bool,
  cube,
  flatten,
  loopWhile,
  dot,
  f32,
  f64,
  length,
  loop,
  rsqrt,
  select,
  shared,
  tuple,
  u32,
  variable,
  vec3d,
  when,
} from '../../../../kernel/index.js';
import { pairOf, zeros } from '../../../gravity/points.js';
import type { HermiteBodies } from '../body.js';
import type { Time } from '../clock.js';
import { shallowestAt } from '../clock.js';
import { mostPartners, mostReviewed } from './limits.js';
import type { GroupState } from './stars.js';
import { motionAt, strengthOf } from './stars.js';
import type { GroupStore } from './store.js';
import { markOf, placeBits, reviewedWith } from './store.js';

/** Neighbours are partners if their tides are so many times the next one's. Otherwise no group of them could hold. */
const dominance = 64;

interface Neighbor {
  /** (m + M) / d³ */
  readonly rate: Real;
  /** Float32 holds any place exactly. */
  readonly place: Real;
}

interface Findings {
  readonly tide: Real[];
  /** The largest -ḋ / d. */
  readonly approach: Real;
  /** The strongest first. */
  readonly neighbors: Neighbor[];
}

const neighborCount = mostPartners + 1;
const rowLength = 7 + 2 * neighborCount;

const fromRow = (row: Real[]): Findings => ({
  tide: row.slice(0, 6),
  approach: row[6],
  neighbors: Array.from({ length: neighborCount }, (_, k) => ({ rate: row[7 + 2 * k], place: row[8 + 2 * k] })),
});

function include(found: Variable<Findings>, { tide, approach, neighbors }: Findings): void {
  found.set({ ...found, tide: found.tide.map((part, k) => part.add(tide[k])), approach: found.approach.max(approach) });
  for (const newcomer of neighbors) {
    when(newcomer.rate.gt(found.neighbors[mostPartners].rate), () => {
      let moving = newcomer;
      const ranked = found.neighbors.map((held) => {
        const isStronger = moving.rate.gt(held.rate);
        const staying = select(isStronger, moving, held);
        moving = select(isStronger, held, moving);
        return staying;
      });
      found.set({ ...found, neighbors: ranked });
    });
  }
}

/** Only the first thread gets the whole result. */
function search(bodies: HermiteBodies, state: GroupState, body: U32, { local, groupSize }: Thread): Findings {
  const { points, real, softeningType } = bodies.physics;
  const self = points.load(state.points, body);
  const found = variable(fromRow(zeros(real, rowLength)), 'found');
  const meet = (place: U32): void => {
    const other = points.load(state.points, place);
    const [separation, velocity] = pairOf(self, other, softeningType(0)).motion;
    // A hidden star lies out of the way, where this is 0.
    const distanceSquared = dot(separation, separation);
    const inverseDistance = select(place.ne(body).and(distanceSquared.lt(1e36)), rsqrt(distanceSquared), 0);
    const direction = separation.mul(inverseDistance);
    const { x, y, z } = direction;
    const closeness = cube(inverseDistance);
    const strength = other.mass.mul(closeness);
    const stretch = direction.mul(strength.mul(3));
    const diagonal = [stretch.x.mul(x), stretch.y.mul(y), stretch.z.mul(z)].map((part) => part.sub(strength));
    include(found, {
      tide: [...diagonal, stretch.x.mul(y), stretch.x.mul(z), stretch.y.mul(z)],
      approach: dot(direction, velocity).mul(inverseDistance).neg(),
      neighbors: [{ rate: self.mass.mul(closeness).add(strength), place: real(place) }],
    });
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

/** The tide of the external potentials, by differences. */
function outerTide(bodies: HermiteBodies, state: GroupState, body: U32, now: Time): F64[] {
  const { terms, system } = bodies.forces;
  const { position, velocity } = motionAt(state, body);
  const origin = vec3d(...system.frame.center.map((x) => x / system.frame.length));
  const offset = length(position.add(origin))
    .add(1)
    .mul(2 ** -24);
  const moment = bodies.momentAt(state, body, now);
  const pulls = variable(
    [0, 1, 2, 3].map(() => vec3d(0)),
    'pulls',
  );
  loop(0, 4, (trial) => {
    const shifted = position.map((x, axis) => select(trial.eq(axis), x.add(offset), x));
    const pull = vec3d(terms.rates([shifted, velocity], moment, 1)[0]);
    pulls.set(pulls.map((earlier, k) => select(trial.eq(k), pull, earlier)));
  });
  const [alongX, alongY, alongZ] = pulls.slice(0, 3).map((pull) => pull.sub(pulls[3]).div(offset));
  return [alongX.x, alongY.y, alongZ.z, alongX.y, alongX.z, alongY.z];
}

function starsIn(state: GroupState, leader: U32): U32 {
  const count = variable(u32(1), 'count');
  const following = variable(state.next.at(leader), 'following');
  loopWhile(
    () => following.ne(0),
    () => {
      count.increase(1);
      following.set(state.next.at(following.sub(1)));
    },
  );
  return count.get();
}

/** Writes down what was found, and claims as many of the strongest neighbours as stand out and can be had. */
function conclude(store: GroupStore, state: GroupState, body: U32, now: Time, found: Findings, outer: F64[]): void {
  const rates = found.neighbors.map(({ rate }) => f64(rate).add(strengthOf(outer)));
  const places = found.neighbors.map(({ place }) => u32(place));
  const standsOut = rates.slice(1).map((next, k) => rates[k].gt(next.mul(dominance)));
  if (store.hasCollisions) {
    const distance = length(motionAt(state, places[0]).position.sub(motionAt(state, body).position));
    standsOut[0] = standsOut[0].or(distance.lt(state.radius.at(body).add(state.radius.at(places[0])).mul(8)));
  }

  const partners = variable(u32(0), 'partners');
  const beyond = variable(rates[0], 'beyond');
  when(
    standsOut.reduce((a, b) => a.or(b)),
    () => {
      let stars = starsIn(state, body);
      let areFree = bool(true);
      standsOut.forEach((isApart, k) => {
        const isDue = found.neighbors[k].rate.gt(0).and(state.levels.at(places[k]).ge(shallowestAt(now)));
        stars = stars.add(starsIn(state, places[k]));
        areFree = areFree.and(isDue).and(stars.le(mostReviewed));
        state.marks.set(markOf('partners', body).add(k), places[k]);
        partners.set(select(areFree.and(isApart), u32(k + 1), partners));
        beyond.set(select(areFree.and(isApart), rates[k + 1], beyond));
      });
    },
  );
  state.marks.set(markOf('partnerCount', body), partners);
  const claim = f32(rates[0]).bitcast('u32').shr(23).max(1).shl(placeBits).or(body);
  when(partners.gt(0), () => {
    loop(0, partners.add(1), (turn) =>
      state.marks.atomic('max', markOf('claim', reviewedWith(state, body, turn)), claim),
    );
  });

  // A group whose partner is not yet due waits for it, unless that comes four times as near.
  const whenAlone = select(standsOut[0], rates[1].max(rates[0].mul(1 / dominance)), rates[0]);
  const tide = found.tide.map((part, k) => f64(part).add(outer[k]));
  const row = [...tide, rates[0], whenAlone, beyond, f64(found.approach)];
  state.around.set(
    body,
    row.map((value) => f32(value.min(1e37).max(-1e37))),
  );
}

/** All threads of a group must call this together, and their number must be a power of two. */
export function lookAround(
  bodies: HermiteBodies,
  store: GroupStore,
  state: GroupState,
  body: U32,
  now: Time,
  thread: Thread,
): void {
  const found = search(bodies, state, body, thread);
  when(thread.local.eq(0), () => {
    const outer = bodies.forces.terms.isEmpty ? zeros(f64, 6) : outerTide(bodies, state, body, now);
    conclude(store, state, body, now, found, outer);
  });
}
