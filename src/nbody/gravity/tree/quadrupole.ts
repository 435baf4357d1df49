/**
 * A cell's acceleration under Newton's law or Plummer's, as the walk's inner loop takes it: `cellTerms` in 31 instructions
 * in place of 37. With R² = r² + ε² and the traceless Q = I tr S - 3 S,
 *
 *   a = m (Q d + (R² - 5 (d·Q·d + ε² tr S) / 2 R²) d) / R⁵.
 *
 * The fifth power leaves float32 far sooner than the law's ratios do, so it serves only cells at moderate distances.
 */
import type { Bool, F32, Real, Vec3 } from '../../../kernel/index.js';
import { dot, f32, rsqrt, square, vec3 } from '../../../kernel/index.js';
import type { Term } from '../interaction.js';
import type { Point } from '../points.js';
import { halfTrace } from './cells.js';
import type { Box } from './opening.js';
import { radiusOf, squaredGap } from './opening.js';

/** Whether m / R⁵ is within range for every target in the box. */
export function isModerate(box: Box, { motion, mass }: Point, squaredLength: F32): Bool {
  const nearest = squaredGap(box, motion[0].map(f32)).add(squaredLength);
  const isNearEnough = nearest.max(square(radiusOf(box))).lt(2 ** 18);
  return isNearEnough.and(nearest.gt(2 ** -40)).and(mass.gt(2 ** -60));
}

/** Q in place of S, and ε² tr S in place of half the trace. */
export function tracelessMoments(moments: Real[], squaredLength: Real): Real[] {
  const trace = moments[halfTrace].mul(2);
  const traceless = moments.slice(0, 6).map((moment, k) => (k < 3 ? moment.mul(-3).add(trace) : moment.mul(-3)));
  return [...traceless, trace.mul(squaredLength), ...moments.slice(halfTrace + 1)];
}

/** Without a `squaredLength`, by Newton's law. */
export function tracelessCellTerms(separation: Vec3<Real>, moments: Real[], squaredLength?: Real): Term[] {
  const [xx, yy, zz, xy, xz, yz, softTrace] = moments;
  const squared = dot(separation, separation, squaredLength);
  const inverse = rsqrt(squared);
  const inverseSquare = square(inverse);
  const rows = [vec3(xx, xy, xz), vec3(xy, yy, yz), vec3(xz, yz, zz)];
  const turned = vec3(dot(rows[0], separation), dot(rows[1], separation), dot(rows[2], separation));
  const along = dot(separation, turned, squaredLength && softTrace).mul(inverseSquare);
  const stretch = along.mul(-2.5).add(squared);
  return [{ strength: square(inverseSquare).mul(inverse), direction: separation.mul(stretch).add(turned) }];
}
