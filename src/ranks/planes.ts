/** How the planes of a mesh are shared among ranks. */
import type { U32 } from '../kernel/index.js';

/** As far as a cloud and its differences reach, and one for rounding. */
export const ghostPlanes = 4;

export const fewestCells = 16;

/** The rank that has a plane or a row. It undoes `shareOf`. */
export const ownerOf = (plane: U32, cells: U32, ranks: U32): U32 => plane.add(1).mul(ranks).sub(1).div(cells);
