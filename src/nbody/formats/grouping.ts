/** What the writers of snapshots share: bodies put in order of type, cut into files, and narrowed to float32. */
import { VirialError } from '../../errors.js';
import type { Bodies } from '../bodies.js';
import { overlaps } from './part.js';

/** One file's bodies: for each group, their indices, in the order that they came. */
export type Groups = readonly Uint32Array[];

/** Bodies with no type are halo bodies, which is what other codes take as plainly collisionless. */
export const typeOf = (bodies: Bodies, i: number): number => bodies.type?.[i] ?? 1;

/** Sorts bodies into `groupCount` groups, keeping their order within each. */
export function groupBodies(
  bodies: Bodies,
  groupCount: number,
  groupOf: (type: number) => number,
  note: (message: string) => void,
): Groups {
  const sizes = new Array<number>(groupCount).fill(0);
  let inOrder = true;
  for (let i = 0, last = 0; i < bodies.n; i++) {
    const group = groupOf(typeOf(bodies, i));
    inOrder &&= group >= last;
    last = group;
    sizes[group]++;
  }
  if (!inOrder) note('bodies are put in order of type, and keep their order within each type');
  const groups = sizes.map((size) => new Uint32Array(size));
  sizes.fill(0);
  for (let i = 0; i < bodies.n; i++) {
    const group = groupOf(typeOf(bodies, i));
    groups[group][sizes[group]++] = i;
  }
  return groups;
}

/** File `index` of `files` of nearly equal size, which read in turn give the bodies in the same order as one file. */
export function shareOf(groups: Groups, index: number, files: number): Groups {
  const sizes = groups.map(({ length }) => length);
  const n = sizes.reduce((a, b) => a + b);
  const [start, end] = [index, index + 1].map((k) => Math.floor((k * n) / files));
  const share = groups.map((group) => group.subarray(0, 0));
  for (const { group, first, count } of overlaps(sizes, start, end - start))
    share[group] = groups[group].subarray(first, first + count);
  return share;
}

/** Each group's one mass, or 0 where its masses differ and must be listed. */
export function massTableOf({ mass }: Bodies, groups: Groups): number[] {
  return groups.map((group) =>
    group.length > 0 && group.every((i) => mass[i] === mass[group[0]]) ? mass[group[0]] : 0,
  );
}

function fitsFloat32(...columns: (Float64Array | undefined)[]): boolean {
  return columns.every((values) => !values || values.every((value) => Math.fround(value) === value));
}

/** Says that float32 rounds the values, and refuses those that it would lose altogether. `cure` gives float64. */
export function checkNarrowing(bodies: Bodies, cure: string, note: (message: string) => void): void {
  const { mass, position, velocity, softening } = bodies;
  for (const [quantity, values] of Object.entries({ mass, position, velocity, softening })) {
    const largest = values?.reduce((most, value) => Math.max(most, Math.abs(value)), 0) ?? 0;
    const tooSmall = (value: number): boolean => value > 0 && value < 2 ** -126 && Math.fround(value) !== value;
    const lost =
      Math.fround(largest) === Infinity || tooSmall(largest)
        ? largest
        : values === mass
          ? mass.find(tooSmall)
          : undefined;
    if (lost !== undefined)
      throw new VirialError(`a ${quantity} of ${lost} is beyond the range of float32; use ${cure}`);
  }
  if (!fitsFloat32(mass, position, velocity, softening))
    note(`values are rounded to float32, about 7 digits; ${cure} keeps them all`);
}

export function idsFit32Bits({ id }: Bodies): boolean {
  return id.every((value) => value >= 0n && value < 0x1_0000_0000n);
}

export function idsCountFromZero({ id }: Bodies): boolean {
  return id.every((value, i) => value === BigInt(i));
}
