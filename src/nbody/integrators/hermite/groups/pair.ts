/**
 * A lone pair over any number of orbits: Kepler's equation, and the tide averaged over the orbit.
 *
 * That is slow-down taken to its limit. It costs the same for any period, and leaves the mean semi-major axis as it is.
 * In Moser's (1970) variables a bound state is two perpendicular unit vectors in four dimensions, and the averaged tide
 * turns them both. Unlike orbital elements they hold for a circle and for a head-on orbit alike.
 */
import type { F64, U32, Vec4 } from '../../../../kernel/index.js';
import {
  cross,
  dot,
  f64,
  loop,
  rsqrt,
  select,
  square,
  u32,
  variable,
  vec3d,
  vec4d,
  when,
} from '../../../../kernel/index.js';
import type { Orbiter } from '../../planets/kepler.js';
import { keplerDrift } from '../../planets/kepler.js';
import type { Ring } from './ring.js';
import { ringOf, secondMomentsOf } from './ring.js';
import type { Vector } from './stars.js';
import { conicOf, outerSquare, tidalPull, unit } from './stars.js';

/** The fourth components are e sin E and e cos E, at the eccentric anomaly E. */
interface OnSphere {
  readonly place: Vec4<F64>;
  readonly heading: Vec4<F64>;
}

/** The averaged tide, which may depend on the orbit's angular momentum over a circle's. */
export type TideOn = (momentum: Vector) => readonly F64[];

/**
 * The rate of turning, times sqrt(M a) / a². The mean potential is -a² ((1 - e²) tr T + 5 e·T e - j·T j) / 4, where e is
 * the eccentricity vector and j the angular momentum over a circle's (Milankovitch's equations; Tremaine et al. 2009).
 */
function turning({ place, heading }: OnSphere, tideOn: TideOn): OnSphere {
  const momentum = cross(place.xyz, heading.xyz);
  const tide = tideOn(momentum);
  const eccentricity = place.xyz.mul(heading.w).sub(heading.xyz.mul(place.w));
  const trace = tide[0].add(tide[1]).add(tide[2]);
  const byMomentum = tidalPull(tide, momentum).mul(0.5);
  const byEccentricity = eccentricity.mul(trace.mul(0.5)).sub(tidalPull(tide, eccentricity).mul(2.5));
  const rateOf = ({ xyz, w }: Vec4<F64>): Vec4<F64> =>
    vec4d(cross(byMomentum, xyz).sub(byEccentricity.mul(w)), dot(byEccentricity, xyz));
  return { place: rateOf(place), heading: rateOf(heading) };
}

const along = (start: OnSphere, rate: OnSphere, span: F64): OnSphere => ({
  place: start.place.add(rate.place.mul(span)),
  heading: start.heading.add(rate.heading.mul(span)),
});

/** By the classical Runge-Kutta rule. */
function turned(start: OnSphere, tideOn: TideOn, span: F64): OnSphere {
  const trial = variable(start, 'trial');
  const end = variable(start, 'end');
  loop(0, 4, (stage) => {
    const rate = turning(trial, tideOn);
    end.set(along(end, rate, span.mul(select(stage.eq(0).or(stage.eq(3)), f64(1 / 6), 1 / 3))));
    trial.set(along(start, rate, span.mul(select(stage.eq(2), f64(1), 0.5))));
  });
  const heading = unit(end.heading);
  return { heading, place: unit(end.place.sub(heading.mul(dot(end.place, heading)))) };
}

/** A bound orbit after some steps of `dt` in an averaged tide, at the same place along it. */
export function turnedByTide(orbit: Orbiter, mass: F64, tideOn: TideOn, dt: F64, steps: U32 = u32(1)): Orbiter {
  const { position, velocity } = orbit;
  const { distance, inverseAxis } = conicOf(orbit, mass);
  const axis = f64(1).div(inverseAxis);
  const perMomentum = rsqrt(mass.mul(axis));
  const outward = dot(position, velocity);
  const start = {
    place: vec4d(position.div(distance).sub(velocity.mul(outward.div(mass))), outward.mul(perMomentum)),
    heading: vec4d(velocity.mul(distance.mul(perMomentum)), f64(1).sub(distance.mul(inverseAxis))),
  };
  const end = variable<OnSphere>(start, 'turned');
  loop(0, steps, () => end.set(turned(end.get(), tideOn, dt.mul(axis).mul(axis).mul(perMomentum))));

  const { place, heading } = end;
  // r / a is 1 - e cos E, which near the pericentre of a long ellipse has more digits as a quotient.
  const nearPericenter = dot(heading.xyz, heading.xyz).div(heading.w.abs().add(1));
  const reach = select(heading.w.gt(0), nearPericenter, f64(1).sub(heading.w));
  return {
    position: place.xyz.mul(reach).add(heading.xyz.mul(place.w)).mul(axis),
    velocity: heading.xyz.mul(mass.mul(perMomentum).div(reach)),
  };
}

export function periodOf(inverseAxis: F64, mass: F64): F64 {
  return rsqrt(mass.mul(inverseAxis).mul(inverseAxis).mul(inverseAxis).max(1e-200)).mul(2 * Math.PI);
}

/** With no tide, after any number of orbits. */
export function orbitAfter(orbit: Orbiter, mass: F64, dt: F64): Orbiter {
  const { inverseAxis } = conicOf(orbit, mass);
  const period = periodOf(inverseAxis, mass);
  return keplerDrift(orbit, mass, select(inverseAxis.gt(0), dt.sub(period.mul(dt.div(period).add(0.5).floor())), dt));
}

/** The same shape and phase, at another size. */
export const enlarged = ({ position, velocity }: Orbiter, factor: F64): Orbiter => ({
  position: position.mul(factor),
  velocity: velocity.mul(rsqrt(factor)),
});

/** The tide's potential at the stars' present places, less its mean, over the orbit's binding energy. */
function wobbleOf({ position }: Orbiter, ring: Ring, tide: readonly F64[], mass: F64): F64 {
  const shape = secondMomentsOf(ring);
  const excess = outerSquare(position).map((part, k) =>
    shape[k]
      .sub(part)
      .mul(tide[k])
      .mul(k < 3 ? 1 : 2),
  );
  return excess.reduce((a, b) => a.add(b)).mul(ring.axis.div(mass));
}

/**
 * The relative motion after `dt`, in which the tide goes from one value to another, and the ring that it has made meanwhile.
 * The semi-major axis wobbles about its mean with the stars' place in the tide. A pair that is not bound feels no tide.
 */
export function driftPair(
  orbit: Orbiter,
  mass: F64,
  [tideAtStart, tideAtEnd]: (readonly F64[])[],
  dt: F64,
): { orbit: Orbiter; ring: Ring } {
  const { inverseAxis } = conicOf(orbit, mass);
  const moving = variable(orbit, 'pair');
  const ring = variable<Ring>({ axis: f64(0), eccentricity: vec3d(0), momentum: vec3d(0) }, 'ring');
  when(inverseAxis.gt(0), () => {
    const axis = f64(1).div(inverseAxis);
    const meanTide = tideAtStart.map((start, k) => start.add(tideAtEnd[k]).mul(0.5));
    const atStart = ringOf(orbit, mass, axis);
    const toMean = f64(1).div(f64(1).sub(wobbleOf(orbit, atStart, tideAtStart, mass)));
    ring.set({ ...atStart, axis: axis.mul(toMean) });
    moving.set(turnedByTide(enlarged(orbit, toMean), mass, () => meanTide, dt));
  });
  moving.set(orbitAfter(moving.get(), mass, dt));
  when(inverseAxis.gt(0), () => {
    const atEnd = ringOf(moving, mass, ring.axis);
    const wobble = wobbleOf(moving, atEnd, tideAtEnd, mass);
    // The wobble grows with the square of the size that it changes.
    const factorAt = (factor: F64): F64 => f64(1).div(wobble.mul(square(factor)).add(1));
    moving.set(enlarged(moving.get(), factorAt(factorAt(f64(1).sub(wobble)))));
    const eccentricity = atEnd.eccentricity.add(ring.eccentricity).mul(0.5);
    ring.set({ axis: ring.axis, eccentricity, momentum: atEnd.momentum.add(ring.momentum).mul(0.5) });
  });
  return { orbit: moving.get(), ring: ring.get() };
}
