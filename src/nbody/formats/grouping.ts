/**
 * Puts bodies in order of group and cuts them into files, without sorting them: the survey's counts say where in a file
 * the members of each range belong. Bodies keep their order within a group.
 */
import { VirialError } from '../../errors.js';
import type { Bodies } from '../bodies/bodies.js';
import { overlaps, sum } from './part.js';
import { rangeSize } from './ranges.js';
import type { Survey } from './survey.js';

/** One file's bodies: of each group, `counts` members from member `firsts`. */
export interface Share {
  readonly firsts: readonly number[];
  readonly counts: readonly number[];
}

/** File `index` of `files` of nearly equal size, which read in turn give the bodies in the same order as one file. */
export function shareOf({ totals }: Survey, index: number, files: number): Share {
  const [start, end] = [index, index + 1].map((k) => Math.floor((k * sum(totals)) / files));
  const share = { firsts: totals.map(() => 0), counts: totals.map(() => 0) };
  for (const { group, first, count } of overlaps(totals, start, end - start)) {
    share.firsts[group] = first;
    share.counts[group] = count;
  }
  return share;
}

/** All the bodies that were surveyed here, as one file of a snapshot that has more. */
export function ownShareOf({ totals, countsByRange }: Survey): Share {
  const counts = totals.map((_, group) => sum(countsByRange.map((ofRange) => ofRange[group] ?? 0)));
  return { firsts: totals.map(() => 0), counts };
}

/** Bodies that follow one another in a file. It is valid until the next is taken. */
export interface Run {
  readonly group: number;
  /** The place of the first among the file's members of the group. */
  readonly at: number;
  readonly range: Bodies;
  /** Indices into `range`. */
  readonly members: Uint32Array;
}

/** Lists the members of a group in `indices`, and returns how many there are. */
function findMembers(type: Uint8Array, groupOfType: Uint8Array, group: number, indices: Uint32Array): number {
  let count = 0;
  for (let i = 0; i < type.length; i++) if (groupOfType[type[i]] === group) indices[count++] = i;
  return count;
}

/** One pass over a file's bodies, or over `only` one group of them. Ranges that hold none of them are not read. */
export async function* runsOf(survey: Survey, share: Share, only?: number): AsyncGenerator<Run> {
  const { bodies, groupOfType, totals, countsByRange } = survey;
  const passed = totals.map(() => 0);
  const indices = new Uint32Array(Math.min(bodies.n, rangeSize));
  for (let i = 0; i < indices.length; i++) indices[i] = i;
  for (const [index, counts] of countsByRange.entries()) {
    const [start, size] = [index * rangeSize, sum(counts)];
    let whole: Bodies | undefined;
    for (const [group, count] of counts.entries()) {
      // The file wants this range's members `from` up to `to`.
      const lead = share.firsts[group] - passed[group];
      const [from, to] = [Math.max(0, lead), Math.min(count, lead + share.counts[group])];
      passed[group] += count;
      if (from >= to || group !== (only ?? group)) continue;

      // Where the range is all of one group, the wanted members can be asked for alone.
      const isPure = count === size;
      const range = isPure
        ? await bodies.read(start + from, start + to)
        : (whole ??= await bodies.read(start, start + size));
      // Bodies without types are all of one group, and `indices` still counts up from 0.
      const found = range.type ? findMembers(range.type, groupOfType, group, indices) : range.n;
      if (found !== (isPure ? to - from : count))
        throw new VirialError(`the types of bodies ${start} to ${start + size} changed while they were being written`);
      yield {
        group,
        at: from - lead,
        range,
        members: isPure ? indices.subarray(0, range.n) : indices.subarray(from, to),
      };
    }
  }
}
