/**
 * A rank's groups of targets, summed up as boxes within boxes. Each has the least allowance of what it holds, and is
 * followed by the boxes inside it. They are cut by grids whose spacing follows the groups' size and the distance over
 * which the pull changes: a box that reached from the outskirts to the centre would ask for the whole of every tree.
 */
import { groupType } from '../tree/groups.js';

/** Words of a group, as `groupType` lays them out. */
const word = { center: 0, allowance: 3, halfSides: 4, farAllowance: 7, count: 9, inner: 11 };
/** The spacing of each grid, in units of the finest. */
const coarsenings = [16, 4, 1];

/** Cells along an axis that a key tells apart. Boxes that share a key by chance are merged, which is safe. */
const cellsAlong = 2 ** 14;

/** Both are in the layout of `groupType`. */
export function boxesOf(groups: Uint32Array): Uint32Array {
  const { width } = groupType;
  const floats = new Float32Array(groups.buffer);
  const exponents = new Int16Array(groups.length / width);
  const all: number[] = [];
  for (let at = 0; at < groups.length; at += width) {
    if (groups[at + word.count] === 0) continue;
    const side =
      2 * Math.max(floats[at + word.halfSides], floats[at + word.halfSides + 1], floats[at + word.halfSides + 2]);
    const scale = Math.sqrt(floats[at + word.farAllowance] / floats[at + word.allowance]) || Infinity;
    exponents[at / width] = Math.ceil(Math.log2(Math.max(Math.min(scale / 8, 3 * side), side / 2)));
    all.push(at);
  }

  const words = new Uint32Array(coarsenings.length * all.length * width);
  const boxes = new Float32Array(words.buffer);
  let end = 0;

  function enclose(members: number[], box: number): void {
    for (let axis = 0; axis < 3; axis++) {
      let [low, high] = [Infinity, -Infinity];
      for (const at of members) {
        low = Math.min(low, floats[at + word.center + axis] - floats[at + word.halfSides + axis]);
        high = Math.max(high, floats[at + word.center + axis] + floats[at + word.halfSides + axis]);
      }
      boxes[box + word.center + axis] = (low + high) / 2;
      boxes[box + word.halfSides + axis] = (high - low) / 2 + 2 ** -22 * Math.max(-low, high);
    }
    boxes[box + word.allowance] = members.reduce((least, at) => Math.min(least, floats[at + word.allowance]), Infinity);
    boxes[box + word.farAllowance] = floats[members[0] + word.farAllowance];
  }

  function describe(members: number[], level: number): void {
    const cells = new Map<number, number[]>();
    for (const at of members) {
      let key = exponents[at / width];
      const spacing = 2 ** key * coarsenings[level];
      for (let axis = 0; axis < 3; axis++)
        key = key * cellsAlong + (Math.floor(floats[at + word.center + axis] / spacing) & (cellsAlong - 1));
      if (!cells.get(key)?.push(at)) cells.set(key, [at]);
    }
    for (const inCell of cells.values()) {
      const box = end;
      end += width;
      enclose(inCell, box);
      if (inCell.length > 1 && level + 1 < coarsenings.length) describe(inCell, level + 1);
      words[box + word.inner] = (end - box) / width - 1;
    }
  }

  describe(all, 0);
  return words.slice(0, end);
}
