/**
 * A lone pair over any number of orbits: Kepler's equation, and the tide averaged over the orbit.
 *
 * That is slow-down taken to its limit. It costs the same for any period, and leaves the semi-major axis as it is.
 * In Moser's (1970) variables a bound state is two perpendicular unit vectors in four dimensions, and the averaged tide
 * turns them both. Unlike orbital elements they hold for a circle and for a head-on orbit alike.
 */
import type { F64, Vec4 } from '../../../../kernel/index.js';
import { cross, dot, f64, loop, rsqrt, select, variable, vec4d, when } from '../../../../kernel/index.js';
import type { Orbiter } from '../../planets/kepler.js';
import { keplerDrift } from '../../planets/kepler.js';
import type { Conic } from './stars.js';
import { tidalPull } from './stars.js';

/** The fourth components are e sin E and e cos E, at the eccentric anomaly E. */
interface OnSphere {
  readonly place: Vec4<F64>;
  readonly heading: Vec4<F64>;
}

/**
 * The rate of turning, times sqrt(M a) / a². The mean potential is -a² ((1 - e²) tr T + 5 e·T e - j·T j) / 4, where e is
 * the eccentricity vector and j the angular momentum over a circle's (Milankovitch's equations; Tremaine et al. 2009).
 */
function turning({ place, heading }: OnSphere, tide: readonly F64[]): OnSphere {
  const momentum = cross(place.xyz, heading.xyz);
  const eccentricity = place.xyz.mul(heading.w).sub(heading.xyz.mul(place.w));
  const trace = tide[0].add(tide[1]).add(tide[2]);
  const byMomentum = tidalPull(tide, momentum).mul(0.5);
  const byEccentricity = eccentricity.mul(trace.mul(0.5)).sub(tidalPull(tide, eccentricity).mul(2.5));
  const rateOf = ({ xyz, w }: Vec4<F64>): Vec4<F64> =>
    vec4d(cross(byMomentum, xyz).sub(byEccentricity.mul(w)), dot(byEccentricity, xyz));
  return { place: rateOf(place), heading: rateOf(heading) };
}

const unit = (vector: Vec4<F64>): Vec4<F64> => vector.mul(rsqrt(dot(vector, vector)));

/** A step turns the orbit by a hundredth of a radian at most, so the midpoint rule serves. */
function turnedByTide(orbit: Orbiter, conic: Conic, mass: F64, tide: readonly F64[], dt: F64): Orbiter {
  const { position, velocity } = orbit;
  const axis = f64(1).div(conic.inverseAxis);
  const perMomentum = rsqrt(mass.mul(axis));
  const outward = dot(position, velocity);
  const start = {
    place: vec4d(position.div(conic.distance).sub(velocity.mul(outward.div(mass))), outward.mul(perMomentum)),
    heading: vec4d(velocity.mul(conic.distance.mul(perMomentum)), f64(1).sub(conic.distance.mul(conic.inverseAxis))),
  };
  const span = dt.mul(axis).mul(axis).mul(perMomentum);
  const end = variable<OnSphere>(start, 'turned');
  loop(0, 2, (stage) => {
    const rate = turning(end, tide);
    const part = select(stage.eq(0), span.mul(0.5), span);
    end.set({ place: start.place.add(rate.place.mul(part)), heading: start.heading.add(rate.heading.mul(part)) });
  });

  const heading = unit(end.heading);
  const place = unit(end.place.sub(heading.mul(dot(end.place, heading))));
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

/** The relative motion after `dt`. A pair that is not bound feels no tide. */
export function driftPair(orbit: Orbiter, conic: Conic, mass: F64, tide: readonly F64[], dt: F64): Orbiter {
  const start = variable(orbit, 'pair');
  const left = variable(dt, 'left');
  when(conic.inverseAxis.gt(0), () => {
    start.set(turnedByTide(orbit, conic, mass, tide, dt));
    const period = periodOf(conic.inverseAxis, mass);
    left.set(dt.sub(period.mul(dt.div(period).add(0.5).floor())));
  });
  return keplerDrift(start, mass, left);
}
