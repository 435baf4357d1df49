/** A catalogue of a periodic box's friends-of-friends groups. The device links the bodies, and the host sums each group. */
import type { Device } from '../../device/device.js';
import { VirialError } from '../../errors.js';
import { checkKeys } from '../../keys.js';
import type { Communicator } from '../../ranks/communicator.js';
import { alone, sumLongOverRanks, sumOverRanks } from '../../ranks/communicator.js';
import type { Bodies } from '../bodies/bodies.js';
import { countMassive } from '../bodies/bodies.js';
import { nearestImage, wrapped } from '../space/space.js';
import { requireBox } from '../space/universe.js';
import { boxBytesPerBody, withBoxSystem } from '../state/box-system.js';
import { checkArrays } from '../state/check-arrays.js';
import type { Triple } from '../state/frame.js';
import { friendsBytesPerBody, linkFriends } from './friends.js';

export interface HaloOptions {
  /** The linking length over the mean spacing of the massive bodies. By default 0.2. */
  readonly link?: number;
  /** The fewest bodies in a halo. By default 20. */
  readonly minCount?: number;
  /** The side of the box, for bodies that have none of their own. */
  readonly box?: number;
}

/** The position and velocity are those of the centre of mass, in the bodies' own units and conventions. */
export interface Halo {
  readonly count: number;
  readonly mass: number;
  readonly position: Triple;
  readonly velocity: Triple;
}

export interface HaloCatalog {
  /** The one with the most bodies first. */
  readonly halos: readonly Halo[];
  /** For each body the index of its halo, or -1. */
  readonly haloOf: Int32Array;
  readonly linkingLength: number;
  readonly box: number;
}

/** What a search has settled on. `length` is the linking length over the box, and `massive` counts all ranks' bodies. */
interface Search {
  readonly communicator: Communicator;
  readonly box: number;
  readonly length: number;
  readonly minCount: number;
  readonly massive: number;
}

/** `firstBodies` has each halo's first body, counted from the start of this rank's share. It may lie outside that. */
interface Members {
  readonly haloOf: Int32Array;
  readonly firstBodies: number[];
}

export type Grouper = (device: Device, share: Bodies, search: Search) => Promise<Members>;

/** Numbers the groups that are large enough by their size, and equal ones by their first bodies. `labels` has -1 for no group. */
function rankGroups(labels: Int32Array, minCount: number): Members {
  const counts = new Uint32Array(labels.length);
  const firstOf = new Uint32Array(labels.length);
  const large: number[] = [];
  labels.forEach((label, body) => {
    if (label < 0) return;
    if (counts[label]++ === 0) firstOf[label] = body;
    if (counts[label] === minCount) large.push(label);
  });
  large.sort((a, b) => counts[b] - counts[a] || firstOf[a] - firstOf[b]);
  const ranks = new Int32Array(labels.length).fill(-1);
  large.forEach((label, rank) => (ranks[label] = rank));
  return {
    haloOf: labels.map((label) => (label < 0 ? -1 : ranks[label])),
    firstBodies: large.map((label) => firstOf[label]),
  };
}

const groupAlone: Grouper = async (device, bodies, { box, length, minCount }) => {
  const labels = new Int32Array(bodies.n).fill(-1);
  await withBoxSystem(device, bodies, box, async (system) => {
    (await linkFriends(system, length)).forEach((label, place) => (labels[system.table.indexAt(place)] = label));
  });
  return rankGroups(labels, minCount);
};

/** A halo's sums: its count, its mass, its moment and its momentum. */
const sumWidth = 8;

/** Offsets are taken from each halo's first body, so a halo may lie across a face of the box. */
function summed({ n, mass, position, velocity }: Bodies, { communicator, box }: Search, members: Members): Halo[] {
  const { haloOf, firstBodies } = members;
  const ownOrigins = new Float64Array(3 * firstBodies.length);
  firstBodies.forEach((body, halo) => {
    if (body >= 0 && body < n) ownOrigins.set(position.subarray(3 * body, 3 * body + 3), 3 * halo);
  });
  const origins = sumLongOverRanks(communicator, ownOrigins);

  const ownSums = new Float64Array(sumWidth * firstBodies.length);
  haloOf.forEach((halo, body) => {
    if (halo < 0) return;
    const at = sumWidth * halo;
    ownSums[at]++;
    ownSums[at + 1] += mass[body];
    for (let axis = 0; axis < 3; axis++) {
      ownSums[at + 2 + axis] += mass[body] * nearestImage(position[3 * body + axis] - origins[3 * halo + axis], box);
      ownSums[at + 5 + axis] += mass[body] * velocity[3 * body + axis];
    }
  });
  const sums = sumLongOverRanks(communicator, ownSums);
  return firstBodies.map((_, halo) => {
    const [count, total, ...parts] = sums.subarray(sumWidth * halo, sumWidth * (halo + 1));
    return {
      count,
      mass: total,
      position: parts.slice(0, 3).map((part, axis) => wrapped(origins[3 * halo + axis] + part / total, box)) as Triple,
      velocity: parts.slice(3).map((part) => part / total) as Triple,
    };
  });
}

/** `findHalos` among the bodies of which each rank gives its share. Every rank gets all haloes, and `haloOf` for its share. */
export async function halosOfShares(
  communicator: Communicator,
  device: Device,
  bodies: Bodies,
  options: HaloOptions,
  group: Grouper,
): Promise<HaloCatalog> {
  checkKeys('findHalos()', options, { link: true, minCount: true, box: true });
  const { link = 0.2, minCount = 20 } = options;
  const box = requireBox(bodies, options.box, 'a search for haloes');
  if (!(link > 0 && link <= 1))
    throw new VirialError(`the link is a part of the mean spacing, above 0 and at most 1, not ${link}`);
  if (!(Number.isInteger(minCount) && minCount >= 1)) {
    throw new VirialError(`the least count of a halo is a whole number, 1 or more, not ${minCount}`);
  }
  device.requireMemory(
    bodies.n * (boxBytesPerBody + friendsBytesPerBody),
    `a search for haloes among ${bodies.n} bodies`,
  );
  checkArrays(bodies, bodies.n);
  const [massive] = sumOverRanks(communicator, [countMassive(bodies.mass)]);
  if (massive === 0) throw new VirialError('these bodies have no mass');
  const length = link / Math.cbrt(massive);
  if (length >= 0.25)
    throw new VirialError('so few bodies would be linked across a quarter of the box; give a shorter link');

  const search = { communicator, box, length, minCount, massive };
  const members = await group(device, bodies, search);
  return { halos: summed(bodies, search, members), haloOf: members.haloOf, linkingLength: length * box, box };
}

/** Massless bodies belong to no halo, and link none. */
export function findHalos(device: Device, bodies: Bodies, options: HaloOptions = {}): Promise<HaloCatalog> {
  return halosOfShares(alone, device, bodies, options, groupAlone);
}
