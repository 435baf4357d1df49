/**
 * A rank's groups of targets, summed up as boxes within boxes. Each has the least allowance of what it holds, and is
 * followed by the boxes inside it. They are cut by grids whose spacing follows the groups' size and the distance over
 * which the pull changes: a box that reached from the outskirts to the centre would ask for the whole of every tree.
 */
import { groupType } from '../tree/groups.js';

/** Words of a group, as `groupType` lays them out. */
const word = { center: 0, allowance: 3, halfSides: 4, farAllowance: 7, count: 9, inner: 11 };
const axes = [0, 1, 2];
/** The spacing of each grid, in units of the finest. */
const coarsenings = [16, 4, 1];

/** Both are in the layout of `groupType`. */
export function boxesOf(groups: Uint32Array): Uint32Array {
  const floats = new Float32Array(groups.buffer);
  const spacingOf = (at: number): number => {
    const side = 2 * Math.max(...axes.map((axis) => floats[at + word.halfSides + axis]));
    const scale = Math.sqrt(floats[at + word.farAllowance] / floats[at + word.allowance]) || Infinity;
    return 2 ** Math.ceil(Math.log2(Math.max(Math.min(scale / 8, 3 * side), side / 2)));
  };

  const boxes: { numbers: number[]; inner: number }[] = [];
  function describe(members: number[], level: number): void {
    const cells = new Map<string, number[]>();
    for (const at of members) {
      const spacing = spacingOf(at) * coarsenings[level];
      const cell = `${spacing} ${axes.map((axis) => Math.floor(floats[at + word.center + axis] / spacing)).join()}`;
      if (!cells.get(cell)?.push(at)) cells.set(cell, [at]);
    }
    for (const inCell of cells.values()) {
      const least = (of: (at: number) => number): number => inCell.reduce((low, at) => Math.min(low, of(at)), Infinity);
      const [low, high] = [1, -1].map((sign) => {
        return axes.map(
          (axis) => sign * least((at) => sign * floats[at + word.center + axis] - floats[at + word.halfSides + axis]),
        );
      });
      const center = axes.map((axis) => (low[axis] + high[axis]) / 2);
      const halfSides = axes.map((axis) => (high[axis] - low[axis]) / 2 + 2 ** -22 * Math.max(-low[axis], high[axis]));
      const [allowance, farAllowance] = [word.allowance, word.farAllowance].map((offset) =>
        least((at) => floats[at + offset]),
      );
      const box = { numbers: [...center, allowance, ...halfSides, farAllowance], inner: 0 };
      const before = boxes.push(box);
      if (inCell.length > 1 && level + 1 < coarsenings.length) describe(inCell, level + 1);
      box.inner = boxes.length - before;
    }
  }
  const starts = Array.from({ length: groups.length / groupType.width }, (_, k) => k * groupType.width);
  describe(
    starts.filter((at) => groups[at + word.count] > 0),
    0,
  );

  const words = new Uint32Array(boxes.length * groupType.width);
  const numbersOut = new Float32Array(words.buffer);
  boxes.forEach(({ numbers, inner }, k) => {
    numbersOut.set(numbers, k * groupType.width);
    words[k * groupType.width + word.inner] = inner;
  });
  return words;
}
