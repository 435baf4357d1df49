/**
 * What a watched body makes of its surroundings. Neighbours that outweigh all others, or must feel its shape, are claimed as
 * its partners if they are due too.
 */
import type { Bool, F64, Thread, U32 } from '../../../../kernel/index.js';
import {
  bool,
  dot,
  f64,
  length,
  loop,
  loopWhile,
  select,
  u32,
  variable,
  vec3d,
  when,
  zeroLike,
} from '../../../../kernel/index.js';
import { pairOf, zeros } from '../../../gravity/points.js';
import type { HermiteBodies } from '../body.js';
import type { Time } from '../clock.js';
import { shallowestAt } from '../clock.js';
import { claimPartners } from './claims.js';
import { mostReviewed } from './limits.js';
import type { Findings } from './search.js';
import { leastGap, search } from './search.js';
import type { GroupState } from './stars.js';
import { motionAt, narrowed, strengthOf } from './stars.js';
import type { GroupStore } from './store.js';
import { heeds, noteContact } from './store.js';

/** Neighbours are partners if their tides are so many times the next one's. Otherwise no group of them could hold. */
const dominance = 64;
/** A neighbour that is only heeded stays with one that is over so many times stronger. */
const heededClaim = 4;
/** A group whose partner is not to be had waits for it, until its tide is so many times the limit. */
const patience = 16;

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

/** The number of stars that a body stands for, and with collisions the radius of the largest. */
function contentOf({ hasCollisions }: GroupStore, state: GroupState, leader: U32): { count: U32; radius: F64 } {
  const content = variable({ count: u32(0), radius: f64(0) }, 'content');
  const following = variable(leader.add(1), 'following');
  loopWhile(
    () => following.ne(0),
    () => {
      const radius = hasCollisions ? state.radius.at(following.sub(1)) : 0;
      content.set({ count: content.count.add(1), radius: content.radius.max(radius) });
      following.set(state.next.at(following.sub(1)));
    },
  );
  return content.get();
}

/**
 * Lists the contact of two single stars that are about to touch, and gives whether it did. No step closes more than half
 * of their gap, so the last bit of it is crossed in a straight line. A group breaks up or takes the star in before this.
 */
function listContact(bodies: HermiteBodies, state: GroupState, body: U32, other: U32): Bool {
  const { points, softeningType } = bodies.physics;
  const pair = pairOf(points.load(state.points, body), points.load(state.points, other), softeningType(0));
  const [separation, velocity] = pair.motion.map((vector) => vec3d(vector));
  const distance = length(separation);
  const reach = state.radius.at(body).add(state.radius.at(other));
  const gap = distance.sub(reach).max(0);
  const approach = dot(separation, velocity)
    .div(distance)
    .mul(select(state.dt.lt(0), f64(1), -1));
  const areSingle = state.standIn.at(body).eq(0).and(state.standIn.at(other).eq(0));
  const touches = areSingle.and(approach.gt(0)).and(gap.lt(reach.mul(4 * leastGap)));
  when(touches, () => {
    noteContact(state, {
      timeAhead: gap.div(approach),
      places: [body, other],
      distance: distance.sub(gap),
      speed: length(velocity),
    });
  });
  return touches;
}

/** Writes down what was found, and claims as many of the strongest neighbours as stand out or are heeded, and can be had. */
function conclude(store: GroupStore, state: GroupState, body: U32, now: Time, found: Findings, outer: F64[]): void {
  const rates = found.neighbors.map(({ rate }) => f64(rate).add(strengthOf(outer)));
  const places = found.neighbors.map(({ place }) => u32(place));
  const standsOut = rates.slice(1).map((next, k) => rates[k].gt(next.mul(dominance)));

  const isWanted = standsOut.map((isApart, k) => isApart.or(heeds(state, body, found.neighbors[k].rate)));

  const partners = variable(u32(0), 'partners');
  when(
    isWanted.reduce((a, b) => a.or(b)),
    () => {
      let stars = contentOf(store, state, body).count;
      let areFree = bool(true);
      isWanted.forEach((wanted, k) => {
        const isDue = found.neighbors[k].rate.gt(0).and(state.levels.at(places[k]).ge(shallowestAt(now)));
        stars = stars.add(contentOf(store, state, places[k]).count);
        areFree = areFree.and(isDue).and(stars.le(mostReviewed));
        partners.set(select(areFree.and(wanted), u32(k + 1), partners));
      });
    },
  );
  const strengths = standsOut.map((_, k) => {
    const isApart = standsOut.slice(k).reduce((a, b) => a.or(b));
    return select(isApart, rates[0], rates[0].min(rates[k].mul(heededClaim)));
  });
  claimPartners(state, body, partners, places, strengths);

  const whenAlone = select(standsOut[0], rates[1].max(rates[0].mul(1 / patience)), rates[0]);
  const tide = found.tide.map((part, k) => f64(part).add(outer[k]));
  const closingRate = f64(found.closing.rate);
  state.around.set(body, {
    tide: tide.map(narrowed),
    strongest: narrowed(rates[0]),
    whenAlone: narrowed(whenAlone),
    withPartners: isWanted.map((wanted, k) => select(wanted, narrowed(rates[k + 1]), -1)),
    closingRate: narrowed(closingRate),
  });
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
  const radius = store.hasCollisions ? contentOf(store, state, body).radius : undefined;
  const found = search(bodies, state, body, thread, radius);
  when(thread.local.eq(0), () => {
    const outer = bodies.forces.terms.isEmpty ? zeros(f64, 6) : outerTide(bodies, state, body, now);
    const { closing } = found;
    const touches = store.hasCollisions ? listContact(bodies, state, body, u32(closing.place)) : bool(false);
    conclude(store, state, body, now, { ...found, closing: select(touches, zeroLike(closing), closing) }, outer);
  });
}
