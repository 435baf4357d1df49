/**
 * The systems of an ensemble are dealt to the ranks like cards, so that a scan's costly corner falls to no one rank.
 * All that belongs to a system travels, and is saved, in the rows of its bodies.
 */
import type { Communicator } from '../../ranks/communicator.js';
import { concatenate, gatherValues, maxOverRanks, totalOf } from '../../ranks/communicator.js';
import type { Bodies, BodyFacts } from '../bodies/bodies.js';
import type { Column, Parcel } from '../distributed/parcel.js';
import { bodiesIn, broadcast, countingFrom, inInputOrder, indicesOf } from '../distributed/parcel.js';
import { mapColumns, parcelOfBodies, pickColumn, placeShare } from '../distributed/parcel.js';
import type { Systems } from './systems.js';
import { bodiesAt, membersOf } from './systems.js';

/** A rank's own systems, which are whole and in the input's order. Rank 0 has at least one. */
export interface Hand {
  readonly communicator: Communicator;
  readonly systems: Systems;
  /** Each body's place in the input. */
  readonly index: Float64Array;
  /** The bodies of all ranks. */
  readonly total: number;
}

const parameterPrefix = 'parameter ';

/** Each name as JSON, filled up with spaces to the width of the longest. */
function nameColumn(communicator: Communicator, names: readonly string[]): Column {
  const encoder = new TextEncoder();
  const encoded = new Map([...new Set(names)].map((name) => [name, encoder.encode(JSON.stringify(name))]));
  const longest = [...encoded.values()].reduce((most, { length }) => Math.max(most, length), 0);
  const rowBytes = maxOverRanks(communicator, longest);
  const data = new Uint8Array(names.length * rowBytes).fill(' '.charCodeAt(0));
  names.forEach((name, row) => data.set(encoded.get(name) as Uint8Array, row * rowBytes));
  return { data, rowBytes };
}

function namesIn({ data, rowBytes }: Column): string[] {
  const decoder = new TextDecoder();
  const textOf = (row: number): string =>
    decoder.decode(new Uint8Array(data.buffer, data.byteOffset + row * rowBytes, rowBytes));
  return Array.from({ length: data.byteLength / rowBytes }, (_, row) => JSON.parse(textOf(row)) as string);
}

/** A row for each body, with its name and its system's parameters. */
export function parcelOfHand({ communicator, systems, index }: Hand): Parcel {
  const parameters = Object.entries(systems.parameters ?? {}).map(([name, values]) => {
    const data = new Float64Array(systems.n);
    [...membersOf(systems).values()].forEach((rows, k) => rows.forEach((row) => (data[row] = values[k])));
    return [parameterPrefix + name, { data, rowBytes: 8 }] as const;
  });
  return {
    ...parcelOfBodies(systems, index),
    system: { data: systems.system, rowBytes: 8 },
    ...(systems.name && { name: nameColumn(communicator, systems.name) }),
    ...Object.fromEntries(parameters),
  };
}

const systemsOf = (parcel: Parcel): Map<number, number[]> => membersOf({ system: parcel.system.data as Float64Array });

/** Undoes `parcelOfHand`. */
export function handIn(communicator: Communicator, parcel: Parcel, facts: BodyFacts): Hand {
  const keys = Object.keys(parcel).filter((key) => key.startsWith(parameterPrefix));
  const firstRows = keys.length > 0 ? Array.from(systemsOf(parcel).values(), ([row]) => row) : [];
  const parameters = keys.map(
    (key) =>
      [key.slice(parameterPrefix.length), firstRows.map((row) => (parcel[key].data as Float64Array)[row])] as const,
  );
  const systems = {
    ...bodiesIn(parcel, facts),
    system: parcel.system.data as Float64Array,
    ...(parcel.name && { name: namesIn(parcel.name) }),
    ...(keys.length > 0 && { parameters: Object.fromEntries(parameters) }),
  };
  return { communicator, systems, index: indicesOf(parcel), total: totalOf(gatherValues(communicator, systems.n)) };
}

/** Sends each list of rows to the rank that `rankOf` gives for it. Column by column, the copies on the way stay small. */
function send(communicator: Communicator, parcel: Parcel, lists: number[][], rankOf: (list: number) => number): Parcel {
  const listsFor = Array.from({ length: communicator.size }, (): number[][] => []);
  lists.forEach((rows, list) => listsFor[rankOf(list)].push(rows));
  const rowsFor = listsFor.map((own) => Uint32Array.from(own.flat()));
  const arrived = (column: Column): Uint8Array =>
    concatenate(communicator.exchange(rowsFor.map((rows) => pickColumn(column, rows))));
  const index = new Float64Array(arrived(parcel.index).buffer);
  const order = new Uint32Array(index.length).map((_, row) => row).sort((a, b) => index[a] - index[b]);
  return mapColumns(parcel, (column) => pickColumn({ ...column, data: arrived(column) }, order));
}

/** Scatters any pattern of whole numbers from 0 to 1, by multiples of the golden ratio. */
const scattered = (number: number): number => (Math.imul(number ^ (number / 2 ** 32), 0x9e3779b1) >>> 0) / 2 ** 32;

/** Gives each rank whole systems, and as many as the others to within one, however the rows were shared. */
export function dealRows(communicator: Communicator, shared: Parcel): Parcel {
  const { rank, size } = communicator;
  if (size === 1) return inInputOrder(shared);
  // A system's rows may lie anywhere in the input. They first meet on the rank that its number points to.
  const pieces = systemsOf(shared);
  const numbers = [...pieces.keys()];
  const met = send(communicator, shared, [...pieces.values()], (k) => Math.floor(size * scattered(numbers[k])));
  const bySize = [...systemsOf(met).values()].sort((a, b) => a.length - b.length);
  const dealtBefore = totalOf(gatherValues(communicator, bySize.length).slice(0, rank));
  return send(communicator, met, bySize, (k) => (dealtBefore + k) % size);
}

/** The ranks' shares as they lie, end to end. */
export function undealt(communicator: Communicator, given: Systems): Hand {
  const { share, starts } = placeShare(communicator, given);
  const index = countingFrom(starts[communicator.rank], share.n);
  return { communicator, systems: share, index, total: starts[communicator.size] };
}

/** Each rank gives its run of the input, which may be empty. Only systems without `parameters` may be cut. */
export function deal(communicator: Communicator, share: Systems): Hand {
  const given = undealt(communicator, share);
  if (communicator.size === 1) return given;
  return handIn(communicator, dealRows(communicator, parcelOfHand(given)), share);
}

/** Every rank offers the rows of one system, or none, and gets the offered system that comes first in the input. */
export function earliestOffered({ communicator, systems, index }: Hand, rows: readonly number[] = []): Bodies {
  const places = Float64Array.from(rows, (row) => index[row]);
  const earliest = -maxOverRanks(communicator, -(places[0] ?? Infinity));
  const offered = parcelOfBodies(bodiesAt(systems, Uint32Array.from(rows)), places);
  return bodiesIn(
    broadcast(communicator, offered, () => places[0] === earliest),
    systems,
  );
}

/** The input's first system, on every rank. */
export function firstSystem(hand: Hand): Bodies {
  const { system } = hand.systems;
  const rows: number[] = [];
  system.forEach((number, row) => number === system[0] && rows.push(row));
  return earliestOffered(hand, rows);
}
