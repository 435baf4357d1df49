/**
 * The rule by which the targets in a box take a cell.
 *
 * A cell is accepted when its estimated error is a small part of the pull on the targets, and they are well outside the
 * sphere that holds the cell's bodies, wherever their centre of mass lies. So the cells that dominate the pull are opened
 * at an angle near theta, and light ones at a wider angle. For a cell at distance d the pull counts as no more than that
 * of the whole mass at d, or a dense clump's pull on itself would excuse large errors in its orbit.
 */
import type { Bool, F32, U32, ValueOf, Vec3 } from '../../../kernel/index.js';
import { bool, dot, f32, length, record, select, square, u32, vec3f } from '../../../kernel/index.js';
import type { Test } from './cells.js';
import { cellCost, farAngle, farShare, nearBonus, nearestRatio, plainShare, widestAngle } from './tuning.js';

/** The allowances are the errors that a cell may have: one for any cell, and one at unit distance, which falls with its square. */
export const boxType = record({ center: vec3f, allowance: f32, halfSides: vec3f, farAllowance: f32 });
export type Box = ValueOf<typeof boxType>;

/** How a group takes a cell. At most one holds, and none does for a massless cell. */
export interface Verdict {
  /** Into the group's far field. */
  readonly far: Bool;
  /** Each target meets it as a point, or with its moments. */
  readonly asPoint: Bool;
  readonly asCell: Bool;
  readonly open: Bool;
}

const fates = ['far', 'asPoint', 'asCell', 'open'];

/** Of a ball about the box's centre that holds it. */
export const radiusOf = ({ halfSides }: Box): F32 => length(halfSides).max(1e-30);

export function squaredGap({ center, halfSides }: Box, point: Vec3<F32>): F32 {
  const gap = point
    .sub(center)
    .map((x) => x.abs())
    .sub(halfSides)
    .map((x) => x.max(0));
  return dot(gap, gap);
}

/** What the softening between a group and a cell allows. */
export interface Smoothing {
  /** The cell's errors are no more than they would be at this distance. */
  readonly core: F32;
  /** Whether it may lie among the targets: none of them is among its bodies, or a body's pair with itself is nothing. */
  readonly mayOverlap: Bool;
  /** Whether all targets feel one field of it. */
  readonly isShared: Bool;
}

/**
 * Without its `mass` no cell is far, and none has the bonus of a near one.
 * Neither `mass` nor `smoothing` opens more cells, so a tree may be cut without them.
 */
export function judge(box: Box, cell: Test, mass?: F32, smoothing?: Smoothing, cutoff?: number): Verdict {
  const least = smoothing ? square(smoothing.core).max(1e-36) : 1e-36;
  const gapSquared = squaredGap(box, cell.center);
  const inverse = gapSquared.max(least).rsqrt();
  const distanceSquared = smoothing ? select(smoothing.mayOverlap, gapSquared.max(least), gapSquared) : gapSquared;
  const allowance = box.allowance.min(box.farAllowance.mul(square(inverse)));
  const reach = cell.reach.mul(inverse);
  // Within the softening a bare point leaves out the trace of the moments, an error that all cells would share.
  const plainReach = cell.plainReach.mul(smoothing ? gapSquared.max(1e-36).rsqrt() : inverse);
  // A cell whose bodies are all beyond the law's cutoff is as good as massless.
  const hasMass = cell.radius.ge(0);
  const massive = cutoff ? hasMass.and(gapSquared.lt(square(cell.radius.add(cutoff)))) : hasMass;
  const outside = massive.and(distanceSquared.mul(widestAngle ** 2).gt(square(cell.radius)));
  const radius = radiusOf(box);
  const ofQuadrupole = mass ? allowance.mul(radius.mul(inverse).min(nearestRatio).mul(nearBonus).add(1)) : allowance;
  const precise = outside.and(square(square(reach)).mul(reach).le(ofQuadrupole));
  const plain = outside.and(square(square(plainReach)).le(allowance.mul(plainShare)));

  // The far field leaves out the fourth power of the angle that the box spans from the cell.
  const separation = cell.center.sub(box.center);
  const centersSquared = dot(separation, separation);
  const inverseCenters = centersSquared.max(least).rsqrt();
  const angle = radius.mul(inverseCenters);
  const truncation = mass?.mul(square(square(angle).mul(inverseCenters)));
  let isRemote = truncation ? angle.lt(farAngle).and(truncation.le(allowance.mul(farShare))) : bool(false);
  // The series is made along the line between the centres, so they must not coincide.
  if (smoothing) isRemote = isRemote.and(smoothing.isShared).and(centersSquared.gt(square(smoothing.core).mul(1e-4)));

  // As a number, which a GPU compiles to fewer instructions than the same in logic. A leaf of few bodies is no bargain.
  const isWorthwhile = cell.bodies.sub(1).ge(cellCost);
  const fate = (name: keyof Verdict): U32 => u32(fates.indexOf(name));
  const ifPrecise = select(isRemote, fate('far'), select(isWorthwhile, fate('asCell'), fate('open')));
  const ifPlain = select(isRemote, fate('far'), fate('asPoint'));
  const chosen = select(plain, ifPlain, select(precise, ifPrecise, fate('open')));
  const is = (name: keyof Verdict): Bool => chosen.eq(fate(name));
  return { far: is('far'), asPoint: is('asPoint'), asCell: is('asCell'), open: is('open').and(massive) };
}
