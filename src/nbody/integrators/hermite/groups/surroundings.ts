/**
 * What is around a watched body: the tide of all others, its two strongest neighbours, and how fast anything nears it.
 *
 * The threads of a group share the bodies out, and add up in a fixed order. If one neighbour outweighs all others and is
 * due too, the body claims it as a partner. Of rival claims the closest pair's wins, so no two reviews share a star.
 */
import type { F64, Real, Thread, U32, Vec2 } from '../../../../kernel/index.js';
import {
  barrier,
  cube,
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
  vec3,
  vec3d,
  when,
} from '../../../../kernel/index.js';
import { pairOf, zeros } from '../../../gravity/points.js';
import type { HermiteBodies } from '../body.js';
import type { Time } from '../clock.js';
import { shallowestAt } from '../clock.js';
import type { GroupState } from './stars.js';
import { motionAt, strengthOf } from './stars.js';
import type { GroupStore } from './store.js';
import { markOf, noMark, placeBits } from './store.js';

/** A neighbour is a partner if its tide is so many times the next one's. Otherwise no group of the two could hold. */
const dominance = 64;

interface Findings {
  readonly tide: Real[];
  /** The largest two of (m + M) / d³, and the place that has the first. Float32 holds any place exactly. */
  readonly first: Real;
  readonly second: Real;
  readonly nearest: Real;
  /** The largest -ḋ / d. */
  readonly approach: Real;
}

const asRow = ({ tide, first, second, nearest, approach }: Findings): Real[] => [
  ...tide,
  first,
  second,
  nearest,
  approach,
];

function fromRow(row: Real[]): Findings {
  const [first, second, nearest, approach] = row.slice(6);
  return { tide: row.slice(0, 6), first, second, nearest, approach };
}

const combined = (a: Findings, b: Findings): Findings => ({
  tide: a.tide.map((part, k) => part.add(b.tide[k])),
  first: a.first.max(b.first),
  second: a.first.min(b.first).max(a.second).max(b.second),
  nearest: select(b.first.gt(a.first), b.nearest, a.nearest),
  approach: a.approach.max(b.approach),
});

/** Only the first thread gets the whole result. */
function search(bodies: HermiteBodies, state: GroupState, body: U32, { local, groupSize }: Thread): Findings {
  const { points, real, softeningType } = bodies.physics;
  const self = points.load(state.points, body);
  const noSoftening: Vec2<Real> = softeningType(0);
  const found = variable(fromRow(zeros(real, 10)), 'found');
  const meet = (place: U32): void => {
    const other = points.load(state.points, place);
    const [separation, velocity] = pairOf(self, other, noSoftening).motion;
    const inverseDistance = select(place.ne(body), rsqrt(dot(separation, separation)), 0);
    const { x, y, z } = separation.mul(inverseDistance);
    const closeness = cube(inverseDistance);
    const strength = other.mass.mul(closeness);
    const stretch = vec3(x, y, z).mul(strength.mul(3));
    const squeezed = [stretch.x.mul(x), stretch.y.mul(y), stretch.z.mul(z)].map((part) => part.sub(strength));
    found.set(
      combined(found, {
        tide: [...squeezed, stretch.x.mul(y), stretch.x.mul(z), stretch.y.mul(z)],
        first: self.mass.mul(closeness).add(strength),
        second: real(0),
        nearest: real(place),
        approach: dot(vec3(x, y, z), velocity)
          .mul(inverseDistance)
          .neg(),
      }),
    );
  };
  loop(local, state.n, meet, { step: groupSize, unroll: 4 });
  if (groupSize === 1) return found;

  const rows = shared(tuple(real, 10), groupSize / 2, 'rows');
  for (let half = groupSize / 2; half >= 1; half /= 2) {
    barrier();
    when(local.ge(half).and(local.lt(2 * half)), () => rows.set(local.sub(half), asRow(found)));
    barrier();
    when(local.lt(half), () => found.set(combined(found, fromRow(rows.at(local)))));
  }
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
    const first = f64(found.first).add(strengthOf(outer));
    const second = f64(found.second).add(strengthOf(outer));
    const nearest = u32(found.nearest);
    let isPartner = first.gt(second.mul(dominance));
    if (store.hasCollisions) {
      const distance = length(motionAt(state, nearest).position.sub(motionAt(state, body).position));
      isPartner = isPartner.or(distance.lt(state.radius.at(body).add(state.radius.at(nearest)).mul(8)));
    }
    // A group whose partner is not yet due waits for it, unless that comes four times as near.
    const whenAlone = select(isPartner, second.max(first.mul(1 / dominance)), first);
    const tide = found.tide.map((part, k) => f64(part).add(outer[k]));
    const row = [...tide, first, whenAlone, second, f64(found.approach)];
    state.around.set(
      body,
      row.map((value) => f32(value.min(1e37).max(-1e37))),
    );

    const isFree = state.levels.at(nearest).ge(shallowestAt(now)).and(state.standIn.at(nearest).ge(0));
    const isClaimed = isPartner.and(isFree).and(nearest.ne(body));
    state.marks.set(markOf('partner', body), select(isClaimed, nearest, noMark));
    when(isClaimed, () => {
      const claim = f32(first).bitcast('u32').shr(23).max(1).shl(placeBits).or(body);
      state.marks.atomic('max', markOf('claim', body), claim);
      state.marks.atomic('max', markOf('claim', nearest), claim);
    });
  });
}
