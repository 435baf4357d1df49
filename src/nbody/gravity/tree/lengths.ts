/**
 * The softening between a group and what it meets, where that is more than one length of a law without an edge.
 *
 * A pair takes the larger of its two lengths. If that is the same for all of a group's targets and a cell's bodies, or
 * all those pairs lie beyond the law's support, the targets feel one field of the cell, and it may be far. Beyond the
 * support they take Newton's law, which costs a third as much. Within the core the field is smooth, and fewer cells
 * need be opened.
 */
import type { Bool, F32, InputArray, Real, U32, Vec2, Vec4 } from '../../../kernel/index.js';
import { bool, f32, select, square } from '../../../kernel/index.js';
import type { LawShape } from '../laws.js';
import { shapeOf } from '../laws.js';
import type { Physics, Point } from '../points.js';
import type { Forces } from '../solver.js';
import type { Test } from './cells.js';
import { leastSoftening, meanSquaredLength } from './cells.js';
import type { Box, Smoothing } from './opening.js';
import { squaredGap } from './opening.js';
import { withInverseSupport } from './spline.js';

/** What is needed here of a walk, of its kernel's arguments and of a group. */
interface Walk {
  readonly forces: Forces;
  readonly physics: Physics;
}
interface WalkArguments {
  readonly moments: InputArray<Real[]>;
  readonly softening: Vec2<Real>;
}

interface Group {
  readonly box: Box;
  readonly lengths: Vec4<F32>;
}

export const countsOnSoftening = ({ system, law }: Forces): boolean =>
  system.ownSoftening || shapeOf(law).support !== undefined;

export class GroupLengths {
  private readonly shape: LawShape;
  /** Of the targets. */
  private readonly least: F32;
  private readonly greatest: F32;

  /** Gives nothing where the walk has no use for them. */
  static of(walk: Walk, args: WalkArguments, group: Group): GroupLengths | undefined {
    return countsOnSoftening(walk.forces) ? new GroupLengths(walk, args, group) : undefined;
  }

  private constructor(
    private readonly walk: Walk,
    private readonly args: WalkArguments,
    private readonly group: Group,
  ) {
    this.shape = shapeOf(walk.forces.law);
    const { ownSoftening } = walk.forces.system;
    this.least = ownSoftening ? group.lengths.x : f32(args.softening.x);
    this.greatest = ownSoftening ? group.lengths.y : this.least;
  }

  /** Whether some sources may take Newton's law. A target's pair with itself never does. */
  get hasEdge(): boolean {
    return this.shape.support !== undefined && this.walk.physics.selfVanishes;
  }

  /** Whether a point lies beyond the support from every target. The law is so flat at its edge that rounding is harmless. */
  isBeyond({ motion, softening }: Point): Bool {
    const length = softening ? f32(softening).max(this.greatest) : this.greatest;
    return squaredGap(this.group.box, motion[0].map(f32)).gt(square(length.mul(this.shape.support as number)));
  }

  /** A cell as the opening rule should take it. */
  seen(node: U32, test: Test): { test: Test; smoothing: Smoothing } {
    const { core, support } = this.shape;
    if (!this.walk.forces.system.ownSoftening) {
      return { test, smoothing: { core: this.least.mul(core), mayOverlap: bool(this.hasEdge), isShared: bool(true) } };
    }
    const [least, greatest, reach, plainReach] = this.args.moments.at(node).slice(leastSoftening).map(f32);
    const shortest = least.max(this.least);
    const longest = greatest.max(this.greatest);
    const isOneLength = shortest.eq(longest);
    const isUnmixed = isOneLength.or(least.eq(greatest));
    const edge = support && longest.mul(support).add(test.radius);
    const isShared = edge ? isOneLength.or(squaredGap(this.group.box, test.center).gt(square(edge))) : isOneLength;
    return {
      test: select(isShared, { ...test, reach, plainReach }, test),
      smoothing: {
        core: select(isUnmixed, shortest.mul(core), 0),
        mayOverlap: this.hasEdge ? bool(true) : greatest.lt(this.least).or(least.gt(this.greatest)),
        isShared,
      },
    };
  }

  /**
   * A cell as `splineCellTerms` takes it. One of mixed lengths gets the mean of those that the least soft target has
   * with it, which errs by no more than their spread, as the opening rule allows.
   */
  asSplineCell(cell: Point, moments: Real[]): Point {
    if (!cell.softening) return cell;
    const least = this.walk.physics.real(this.least);
    return withInverseSupport(cell, meanSquaredLength(cell.softening.max(least), least, moments));
  }

  /** The length with which the group's centre meets the cells of its far field. */
  get ofCenter(): Real {
    return this.walk.physics.real(this.greatest);
  }
}
