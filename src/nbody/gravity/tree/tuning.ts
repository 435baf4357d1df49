/** The tree's constants, measured on a Plummer sphere of a million bodies on an H100 or H200 unless it says otherwise. */
import type { Capabilities } from '../../../kernel/index.js';
import type { Precision } from '../../state/precision.js';

export const defaultTheta = 0.6;

/**
 * Larger leaves mean fewer nodes to build, judge and store, and more bodies met one by one. Leaves of 16 make a step 2%
 * quicker for 8 bytes a body, and 4% where bodies have their own lengths, whose pairs cost more.
 */
export const leafSizeFor = ({ ownSoftening }: { ownSoftening: boolean }): number => (ownSoftening ? 16 : 24);
/** The sort leaves runs of about this many bodies at most to be put in order by comparison, which costs less than a pass. */
export const usualTie = 64;
/** Up to so many nodes of a generation for each multiprocessor, it pays to give each node eight threads. */
export const fewNodes = 256;
/** Larger regions fill their groups better, and let more of them straggle. Slicing one takes 4 bytes of shared memory a body. */
export const regionSizeFor = ({ simd, processors, sharedBytes }: Capabilities): number =>
  !simd && processors >= 32 && sharedBytes >= 2 ** 15 ? 4096 : 2048;
/**
 * A region whose parent has more bodies than this lies on a steep slope, beside something much denser. A full group
 * there would be wide and open most of that, and hold up the whole walk; so it gets small ones.
 */
export const steepParent = 2 ** 18;
export const stragglerGroup = 16;

/**
 * Cells are parted by softening length from a side of so many greatest lengths, or up to twice that. Parting larger ones
 * makes more of them to meet; mixed ones within the softening must be opened. Measured on a merger of four million.
 */
export const partingLengths = 4;

/**
 * A cell's error may be this times theta⁵ of the pull on a group. It and the constants down to `farAngle` were searched
 * together, for the least work at given median and 99th-percentile errors on spheres of 1e5 to 1e7 bodies and a merger.
 */
export const errorScale = 0.0053;
/**
 * A group that is narrow, beside the distance at which all the mass would give its pull, meets few cells that use up
 * their allowance. So it is given `narrowBonus` times as much, and less as it widens, up to `widestGroup`.
 */
export const narrowBonus = 1.55;
export const widthPenalty = 12;
export const widestGroup = 0.12;
/** Where the opening rule counts on the softening, more cells do use it up, and so they get only this part. */
export const softenedShare = 0.84;
/**
 * A near cell's error falls only on the nearest targets. Its allowance grows by this times the group's radius over the
 * gap between them, up to a ratio of `nearestRatio`.
 */
export const nearBonus = 1.5;
export const nearestRatio = 0.8;
/** The part of the allowance that a cell may use as a bare point, whose errors add up more than a quadrupole's. */
export const plainShare = 0.2;
/** The same for the far field, whose errors all fall on the targets at a group's rim. */
export const farShare = 0.075;
/** No cell is accepted whose radius is more than this times its distance. */
export const widestAngle = 0.9;
/** No cell is far from which the group's radius is more than this times the distance. */
export const farAngle = 0.7;

/** What meeting a cell costs, in points. */
export const cellCost = 2;
/** What it costs a whole group to judge a cell, or to add one to its far field, in points met by one target. */
export const judgingCost = 20;

/** A group has `threads × perThread` targets. */
export interface WalkShape {
  readonly threads: number;
  readonly perThread: number;
  readonly unroll: number;
  readonly residentGroups?: number;
}

/** Larger groups share more of the descent, and have more of their cells near. */
export const groupSize = 64;

/** A walk `isPlain` with one Plummer length in open space. It then needs fewer registers. */
export function walkShapeFor({ simd, subgroupWidth }: Capabilities, precision: Precision, isPlain = false): WalkShape {
  if (simd) return { threads: 1, perThread: groupSize, unroll: 1 };
  const threads = Math.max(32, subgroupWidth);
  const residentGroups = { single: isPlain ? 28 : 24, mixed: 24, double: 12 }[precision];
  return { threads, perThread: groupSize / threads, unroll: 4, residentGroups };
}

/** Whether a step of so many massive bodies is quicker by the tree than by direct summation. */
export const treeIsFaster = ({ simd, processors }: Capabilities, massive: number): boolean =>
  massive > (simd ? 10_000 : Math.max(10_000, 380 * processors));

/** Up to so many targets, summing directly is quicker than building a tree. */
export const fewTargets = ({ simd }: Capabilities): number => (simd ? 256 : 1024);
