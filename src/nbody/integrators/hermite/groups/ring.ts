/**
 * A bound pair smeared along its orbit, and its field beyond that of a point: the quadrupole and the octupole.
 *
 * Stars that are followed pull with their octupole too. Without it here, the energy would jump whenever a pair went from
 * the one treatment to the other, as it does twice in each orbit of a close companion.
 */
import type { F64 } from '../../../../kernel/index.js';
import { cross, cube, dot, f64, rsqrt, square } from '../../../../kernel/index.js';
import type { Orbiter } from '../../planets/kepler.js';
import type { Vector } from './stars.js';
import { outerSquare, unit } from './stars.js';

export interface Ring {
  readonly axis: F64;
  /** The vector e, which points to the pericentre, and j, which is the angular momentum over a circle's. */
  readonly eccentricity: Vector;
  readonly momentum: Vector;
}

/** What a group of unit mass does to a neighbour, beyond what a point would. The potential is -depth. */
export interface Excess {
  readonly pull: Vector;
  readonly depth: F64;
}

export function ringOf({ position, velocity }: Orbiter, mass: F64, axis: F64): Ring {
  const spin = cross(position, velocity);
  const eccentricity = cross(velocity, spin).div(mass).sub(unit(position));
  return { axis, eccentricity, momentum: spin.mul(rsqrt(mass.mul(axis))) };
}

/** The mean of r r, laid out as a tide is. */
export function secondMomentsOf({ axis, eccentricity, momentum }: Ring): F64[] {
  const across = outerSquare(momentum).map((part, k) => (k < 3 ? dot(momentum, momentum).sub(part) : part.neg()));
  return outerSquare(eccentricity).map((part, k) => part.mul(2.5).add(across[k].mul(0.5)).mul(square(axis)));
}

/**
 * `share` is the second star's part of the mass. With p = e·n and q = j·n in the direction n, the depth is
 * s (1 - s) a² / 4r³ × [1 - 6e² + 15p² - 3q² + (5a / 4r) (2s - 1) p (3 - 24e² + 35p² - 15q²)].
 */
export function fieldOfRing({ axis, eccentricity, momentum }: Ring, share: F64, offset: Vector): Excess {
  const inverse = rsqrt(dot(offset, offset));
  const direction = offset.mul(inverse);
  const p = dot(eccentricity, direction);
  const q = dot(momentum, direction);
  const eSquared = dot(eccentricity, eccentricity);
  const ofQuadrupole = share.mul(f64(1).sub(share)).mul(square(axis)).mul(cube(inverse)).mul(0.25);
  const ofOctupole = ofQuadrupole.mul(share.mul(2).sub(1)).mul(axis).mul(inverse).mul(1.25);

  const even = f64(3).sub(eSquared.mul(24)).sub(square(q).mul(15));
  const quadrupole = ofQuadrupole.mul(f64(1).sub(eSquared.mul(6)).add(square(p).mul(15)).sub(square(q).mul(3)));
  const octupole = ofOctupole.mul(p).mul(even.add(square(p).mul(35)));
  const byP = ofQuadrupole.mul(p.mul(30)).add(ofOctupole.mul(even.add(square(p).mul(105))));
  const byQ = ofQuadrupole
    .mul(-6)
    .sub(ofOctupole.mul(p.mul(30)))
    .mul(q);
  const inward = quadrupole.mul(3).add(octupole.mul(4)).add(byP.mul(p)).add(byQ.mul(q));
  const pull = eccentricity.mul(byP).add(momentum.mul(byQ)).sub(direction.mul(inward));
  return { pull: pull.mul(inverse), depth: quadrupole.add(octupole) };
}
