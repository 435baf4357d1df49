/**
 * The map of Wisdom and Holman (1991), in Jacobi coordinates: body i is placed from the centre of mass of those before it,
 * and drifts on a Kepler orbit about their mass and its own. Body 0 stands for the centre of mass of all.
 *
 * The map's state is half a drift ahead of its time, so that a step is one kick and one drift, however steps are batched.
 */
import type { F64, U32 } from '../../../kernel/index.js';
import { select, variable, vec3d, when } from '../../../kernel/index.js';
import { keplerDrift } from './kepler.js';
import { driftLanes, keplerDrifts } from './kepler-packs.js';
import { needsVelocities, pullAlong } from './model.js';
import type { SmallSystem } from './small-system.js';
import type { Index, Row, Vector } from './store.js';
import { traced } from './store.js';

/** Hears the centre of mass of each body and those before it. */
export type OnCenter = (body: Index, center: Vector) => void;

/** Runs `walk` over the chain, and gives the centre that it passed at the rider's level, if there is a rider. */
function riderCenter(level: U32 | undefined, walk: (onCenter: OnCenter) => void, also?: OnCenter): Vector | undefined {
  const found = level && variable(vec3d(0), 'riderCenter');
  walk((body, center) => {
    also?.(body, center);
    if (found) when(traced(body).eq(level), () => found.set(center));
  });
  return found;
}

/** Positions, velocities and accelerations all change alike. The two rows may be one. */
export function toJacobi(system: SmallSystem, from: Row<Vector>, to: Row<Vector>, onCenter?: OnCenter): void {
  const walk = (hear: OnCenter): void => {
    const center = variable(from.at(0), 'center');
    hear(0, center);
    system.each(1, system.count, (body) => {
      const offset = from.at(body).sub(center);
      to.set(body, offset);
      center.increase(offset.mul(system.shareOf(body)));
      hear(body, center);
    });
    to.set(0, center);
  };
  const center = riderCenter(system.riderLevel, walk, onCenter);
  if (center) to.set(system.count, from.at(system.count).sub(center));
}

export function toInertial(system: SmallSystem, from: Row<Vector>, to: Row<Vector>, onCenter?: OnCenter): void {
  const { count } = system;
  const walk = (hear: OnCenter): void => {
    const center = variable(from.at(0), 'center');
    system.each(1, count, (back) => {
      const body = typeof back === 'number' ? count - back : traced(count).sub(back);
      const offset = from.at(body);
      hear(body, center);
      center.set(center.sub(offset.mul(system.shareOf(body))));
      to.set(body, center.add(offset));
    });
    hear(0, center);
    to.set(0, center);
  };
  const center = riderCenter(system.riderLevel, walk, onCenter);
  if (center) to.set(count, from.at(count).add(center));
}

/** What test particles need of a kick: the position, velocity and acceleration of each centre. */
export type KickRecord = Record<'position' | 'velocity' | 'acceleration', OnCenter>;

/** Fills the system's inertial rows from the map's state. */
export function lookAtMap(system: SmallSystem, withVelocities: boolean, record?: KickRecord): void {
  toInertial(system, system.q, system.position, record?.position);
  if (withVelocities) toInertial(system, system.p, system.velocity, record?.velocity);
}

/** All that the drift leaves out, for so long. `lookAtMap` must have gone before. */
export function kick(system: SmallSystem, dt: F64, time: F64, record?: KickRecord): void {
  const { q, p, acceleration, count, riderLevel } = system;
  // A test particle's orbit may be about the primary alone, which the first planet pulls.
  const innermost = riderLevel !== undefined || record !== undefined;
  system.accelerate(time, innermost);
  toJacobi(system, acceleration, acceleration, record?.acceleration);

  const push = (body: Index, total: Vector): void => p.set(body, p.at(body).add(total.mul(dt)));
  const beyondKepler = (body: Index, mu: F64): Vector => acceleration.at(body).add(pullAlong(q.at(body)).mul(mu));
  if (system.model.terms || system.model.orbitForces.length > 0) push(0, acceleration.at(0));
  if (!innermost && count > 1) push(1, acceleration.at(1));
  system.each(Math.min(innermost ? 1 : 2, count), count, (body) =>
    push(body, beyondKepler(body, system.enclosedMass(body))),
  );
  if (riderLevel) push(count, beyondKepler(count, system.enclosedMass(riderLevel)));
}

function driftInPacks(system: SmallSystem, dt: F64): void {
  const { q, p, count } = system;
  for (let first = 1; first < count; first += driftLanes) {
    const bodies = Array.from({ length: Math.min(driftLanes, count - first) }, (_, k) => first + k);
    const drifters = bodies.map((body) => ({
      position: q.at(body),
      velocity: p.at(body),
      mu: system.enclosedMass(body),
    }));
    keplerDrifts(drifters, dt).forEach(({ position, velocity }, k) => {
      q.set(bodies[k], position);
      p.set(bodies[k], velocity);
    });
  }
}

export function drift(system: SmallSystem, dt: F64): void {
  const { q, p, count, riderLevel } = system;
  q.set(0, q.at(0).add(p.at(0).mul(dt)));
  if ((system.store.lanes ?? 1) >= driftLanes && count > 2 && !riderLevel) return driftInPacks(system, dt);
  system.each(1, system.size, (body) => {
    const mu = system.enclosedMass(riderLevel ? select(traced(body).eq(count), riderLevel, traced(body)) : body);
    const { position, velocity } = keplerDrift({ position: q.at(body), velocity: p.at(body) }, mu, dt);
    q.set(body, position);
    p.set(body, velocity);
  });
}

/** A kick at any point of the map. */
export function lookAndKick(system: SmallSystem, dt: F64, time: F64): void {
  lookAtMap(system, needsVelocities(system.model));
  kick(system, dt, time);
}
