/** The motion of a group's stars about its centre of mass, which is brought up to date at the end of each of its steps. */
import type { Bool, F64, U32 } from '../../../../kernel/index.js';
import {
  allFinite,
  bool,
  cube,
  f64,
  length,
  loop,
  rsqrt,
  select,
  square,
  u32,
  variable,
  vec3d,
  when,
} from '../../../../kernel/index.js';
import { noteFault } from '../../stepper.js';
import type { Stretch } from './few-body.js';
import { FewBody } from './few-body.js';
import { Hierarchy } from './hierarchy.js';
import { mostInGroup, nestedFactor, provenStability, provenSteps } from './limits.js';
import type { Neighbors } from './neighbors.js';
import { driftPair, periodOf } from './pair.js';
import type { Conic, GroupState } from './stars.js';
import { Stars, UnrolledStars, conicOf, motionAt, setMotionAt, strengthOf } from './stars.js';
import type { GroupStore } from './store.js';
import { heeds, noteContact } from './store.js';

/** With so many orbits in a step the tide changes little in each, and may be averaged. */
const fewestAveraged = 2;

function starsOf(state: GroupState, leader: U32): Stars {
  const stars = new Stars(state, mostInGroup);
  stars.load(leader);
  return stars;
}

/** With the tide that the group had at the start of its step. */
function stretchAhead(state: GroupState, leader: U32, duration: F64): Stretch {
  const tide = state.tide.at(leader).map(f64);
  return { duration, tideAtStart: tide, tideAtEnd: tide, stride: variable(state.stride.at(leader), 'stride') };
}

/** Groups of so many stars, which are nearly all, have code of their own where the time of one thread sets a GPU's pace. */
const unrolledCounts = [2, 3, 4];

/** Gives whether the end was reached. */
function integrate(store: GroupStore, stars: Stars, stretch: Stretch, unrolled: readonly number[]): Bool {
  const { limits, hasCollisions } = store;
  if (unrolled.length === 0) return new FewBody(stars, stretch, limits, hasCollisions).run();
  const [count, ...others] = unrolled;
  const isMoved = variable(bool(false), 'isMoved');
  const inRegisters = (): void => {
    const copy = new UnrolledStars(stars, count);
    isMoved.set(integrate(store, copy, stretch, []));
    copy.each((star) => stars.set(star, copy.motionOf(star)));
  };
  when(stars.count.eq(count), inRegisters, () => isMoved.set(integrate(store, stars, stretch, others)));
  return isMoved.get();
}

/** How far apart a pair may get. */
function sizeOver({ distance, speedSquared, inverseAxis }: Conic, duration: F64): F64 {
  return select(inverseAxis.gt(0), f64(2).div(inverseAxis), distance.add(speedSquared.sqrt().mul(duration.abs())));
}

function moveStars(store: GroupStore, stars: Stars, stretch: Stretch, unrolled: readonly number[]): Bool {
  const { duration, tideAtStart, tideAtEnd, neighbors } = stretch;
  const mass = stars.mass.at(0).add(stars.mass.at(1));
  const orbit = stars.relative(1, 0);
  const conic = conicOf(orbit, mass);
  const isBound = conic.inverseAxis.gt(0);
  const size = sizeOver(conic, duration);
  const perturbation = strengthOf(tideAtStart).max(strengthOf(tideAtEnd)).mul(cube(size)).div(mass);
  const isQuick = isBound.and(periodOf(conic.inverseAxis, mass).mul(fewestAveraged).lt(duration.abs()));

  const isMoved = variable(bool(true), 'isMoved');
  when(
    stars.count.eq(2).and(perturbation.lt(store.limits.negligible).or(isQuick)),
    () => {
      const drifted = driftPair(orbit, mass, [tideAtStart, tideAtEnd], duration);
      stars.set(1, drifted.orbit);
      neighbors?.meetRing(drifted.ring, stars.mass.at(1).div(mass));
    },
    () => {
      stars.centerOn({ position: vec3d(0), velocity: vec3d(0) });
      isMoved.set(integrate(store, stars, stretch, unrolled));
    },
  );
  return isMoved.get();
}

function move(store: GroupStore, stars: Stars, stretch: Stretch, unrolled: readonly number[] = []): void {
  const leader = stars.place.at(0);
  const hierarchy = store.hasHierarchies ? new Hierarchy(stars) : undefined;
  const isNested = stars.state.nesting.at(leader).isNested.ne(0);
  if (hierarchy) when(isNested, () => hierarchy.reduce(stretch.duration));
  const isMoved = moveStars(store, stars, stretch, unrolled);
  if (hierarchy) when(isNested, () => hierarchy.expand());
  noteFault(stars.state.clock, isMoved.and(allFinite(stars.relative(1, 0))).not(), u32(0), leader);
}

/** Notes whether a multiple's next step may be taken as nested orbits. */
function judgeNesting(stars: Stars, leader: U32, { stride, duration }: Stretch): void {
  const { state } = stars;
  const leastStability = select(stride.steps.gt(provenSteps), f64(provenStability), 1);
  const age = state.nesting.at(leader).age.add(duration.abs());
  const holds = new Hierarchy(stars).holds({ leastStability, leastRate: state.closeRate.mul(nestedFactor ** 2), age });
  state.nesting.set(leader, { age, isNested: f64(u32(holds)) });
}

/** Ends a group's step. Gives whether it is calm: a pair so little perturbed that there is no need to review it. */
export function endStep(store: GroupStore, state: GroupState, leader: U32, duration: F64, neighbors: Neighbors): Bool {
  const stars = starsOf(state, leader);
  const { tide, strongest } = state.around.at(leader);
  const stretch = { ...stretchAhead(state, leader, duration), tideAtEnd: tide.map(f64), neighbors };
  move(store, stars, stretch, store.unrolls ? unrolledCounts : []);
  neighbors.react();
  state.tide.set(leader, tide);
  state.stride.set(leader, stretch.stride);
  loop(1, stars.count, (star) => setMotionAt(state, stars.place.at(star), stars.relative(star, 0)));
  if (store.hasHierarchies) when(stars.count.gt(2), () => judgeNesting(stars, leader, stretch));

  const mass = state.standIn.at(leader);
  const { inverseAxis } = conicOf(stars.relative(1, 0), mass);
  const isWeak = f64(strongest).lt(
    cube(inverseAxis)
      .mul(mass)
      .mul(store.limits.joining / 8),
  );
  return stars.count
    .eq(2)
    .and(isWeak)
    .and(heeds(state, leader, strongest).not());
}

/** Puts the stars themselves in the table, as they are `duration` into the group's step. Its centre must be there already. */
export function reveal(store: GroupStore, state: GroupState, leader: U32, duration: F64): void {
  const stars = starsOf(state, leader);
  when(duration.ne(0), () => move(store, stars, stretchAhead(state, leader, duration)));
  stars.centerOn(motionAt(state, leader));
  stars.each((star) => setMotionAt(state, stars.place.at(star), stars.motionOf(star)));
}

/** Tries the group's next step beforehand, since none can be taken back, and lists the first contact in it. */
export function foreseeContact({ limits }: GroupStore, state: GroupState, leader: U32, duration: F64): void {
  const stars = starsOf(state, leader);
  const mass = state.standIn.at(leader);
  const conic = conicOf(stars.relative(1, 0), mass);
  // The pericentre goes with the square of the angular momentum, which the tide's torque may lessen in the step.
  const torque = strengthOf(state.tide.at(leader).map(f64)).mul(square(sizeOver(conic, duration)));
  const rootOfNearest = conic.pericenter.sqrt().sub(torque.mul(duration.abs()).mul(rsqrt(mass)));
  when(stars.count.gt(2).or(rootOfNearest.lt(stars.reach(0, 1).mul(1.01).sqrt())), () => {
    stars.centerOn({ position: vec3d(0), velocity: vec3d(0) });
    new FewBody(stars, stretchAhead(state, leader, duration), limits, true).run((first, second, elapsed) => {
      const { position, velocity } = stars.relative(first, second);
      const places = [first, second].map((star) => stars.place.at(star));
      noteContact(state, { timeAhead: elapsed.abs(), places, distance: length(position), speed: length(velocity) });
    });
  });
}
