/**
 * The spline's acceleration as the walk's inner loops take it: the law of `laws.ts` with half the instructions.
 *
 * It is Newton's, times the share M(u) of the source's mass that lies within u = r / h. A point carries 1 / h in place
 * of its softening length, so a pair needs no root but that of its distance. All lengths must be above 0.
 * On an H100 a pair within the support, as most near pairs in a disc are, takes 29 instructions to Plummer's 14.
 */
import type { Real, Vec2, Vec3 } from '../../../kernel/index.js';
import { cube, dot, rsqrt, select, square, vec3 } from '../../../kernel/index.js';
import { constant } from '../../../kernel/scalar.js';
import type { Term } from '../interaction.js';
import { interactionOf } from '../interaction.js';
import { finiteRsqrt, newton, polynomial, splineSupport } from '../laws.js';
import type { Point } from '../points.js';
import { pairOf } from '../points.js';
import { halfTrace } from './cells.js';

const inverseSupportOf = (squaredLength: Real): Real => finiteRsqrt(squaredLength.mul(splineSupport ** 2));

/** A point with 1 / h in place of its length, if it has one of its own. */
export const withInverseSupport = (
  point: Point,
  squaredLength = point.softening && square(point.softening),
): Point => ({
  ...point,
  softening: point.softening && squaredLength && inverseSupportOf(squaredLength),
});

interface SplinePair {
  readonly separation: Vec3<Real>;
  readonly inverseDistance: Real;
  /** r / h, but no more than 1. */
  readonly u: Real;
  readonly enclosed: Real;
}

function splinePair(target: Point, source: Point, shared: Vec2<Real>): SplinePair {
  const [separation] = pairOf(target, source, shared).motion;
  const inverseSupport = (target.softening && source.softening?.min(target.softening)) ?? inverseSupportOf(shared.y);
  // The least r² is far below any softening, and keeps 1 / r³ within range.
  const least = constant(shared.x.type, shared.x.type.startsWith('f64') ? 1e-200 : 1e-24);
  const squared = dot(separation, separation, least);
  const inverseDistance = rsqrt(squared);
  // With both bounds a GPU clamps the product for nothing.
  const u = squared.mul(inverseDistance).mul(inverseSupport).max(0).min(1);
  const u3 = square(u).mul(u);
  const inner = polynomial(u, [-192 / 5, 32])
    .mul(square(u))
    .add(32 / 3)
    .mul(u3);
  // In float32 this loses a digit near the edge, which is far below the tree's own error.
  const outer = polynomial(u, [64 / 3, -48, 192 / 5, -32 / 3])
    .mul(u3)
    .sub(1 / 15);
  return { separation, inverseDistance, u, enclosed: select(u.lt(0.5), inner, outer) };
}

/** Beyond the support. */
export const newtonPointTerms = (target: Point, source: Point, shared: Vec2<Real>): Term[] =>
  interactionOf(newton, ['acceleration']).terms(pairOf(target, source, shared));

export function splinePointTerms(target: Point, source: Point, shared: Vec2<Real>): Term[] {
  const { separation, inverseDistance, enclosed } = splinePair(target, source, shared);
  return [{ strength: cube(inverseDistance).mul(enclosed), direction: separation }];
}

/** As `cellTerms`, with r³ D1 = M, r⁵ D2 = u M' - 3 M, and r⁷ D3 = u (u M' - 3 M)' - 5 r⁵ D2. */
export function splineCellTerms(target: Point, cell: Point, moments: Real[], shared: Vec2<Real>): Term[] {
  const { separation, inverseDistance, u, enclosed } = splinePair(target, cell, shared);
  const u2 = square(u);
  const u4 = square(u2);
  const isInner = u.lt(0.5);
  const innerSecond = polynomial(u, [-384 / 5, 96])
    .mul(u)
    .mul(u4);
  const outerSecond = polynomial(u, [-48, 384 / 5, -32])
    .mul(u4)
    .add(1 / 5);
  const second = select(isInner, innerSecond, outerSecond);
  const halfThird = select(isInner, u2.mul(48).mul(u4), u2.mul(-16).add(24).mul(u4).sub(0.5));

  const [xx, yy, zz, xy, xz, yz] = moments;
  const inverseSquare = square(inverseDistance);
  const turned = vec3(
    dot(vec3(xx, xy, xz), separation),
    dot(vec3(xy, yy, yz), separation),
    dot(vec3(xz, yz, zz), separation),
  );
  const tide = second.mul(inverseSquare);
  const along = dot(separation, turned).mul(inverseSquare).mul(halfThird.mul(inverseSquare));
  const stretch = moments[halfTrace].mul(tide).add(enclosed).add(along);
  return [{ strength: inverseSquare.mul(inverseDistance), direction: turned.mul(tide).add(separation.mul(stretch)) }];
}
