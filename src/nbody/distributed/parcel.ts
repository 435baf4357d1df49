/** Per-body arrays of any kind as one table, whose rows can be picked, sent and joined without knowing what they mean. */
import { bytesOf } from '../../io/source.js';
import type { Bodies, BodyFacts, BodyRanges } from '../bodies/bodies.js';
import { countMassive, factsOf } from '../bodies/bodies.js';
import type { Communicator } from '../../ranks/communicator.js';
import { concatenate, gatherValues, onFirstRank, viewLike } from '../../ranks/communicator.js';

/** `index` is each body's place in the input, and -1 for the stand-in of a rank with none. */
export type Parcel = Readonly<Record<string, Column>>;

export interface Column {
  readonly data: ArrayBufferView;
  readonly rowBytes: number;
}

export const indicesOf = (parcel: Parcel): Float64Array => parcel.index.data as Float64Array;

/** `rows` is how many the arrays hold, which is at least 1. */
export function parcelOf(arrays: Record<string, ArrayBufferView | undefined>, rows: number): Parcel {
  const present = Object.entries(arrays).flatMap(([name, data]) =>
    data ? [[name, { data, rowBytes: data.byteLength / rows }]] : [],
  );
  return Object.fromEntries(present) as Parcel;
}

/** `make` gives each column's bytes, in a buffer of their own. */
export const mapColumns = (parcel: Parcel, make: (column: Column, name: string) => Uint8Array): Parcel =>
  Object.fromEntries(
    Object.entries(parcel).map(([name, column]) => [
      name,
      { ...column, data: viewLike(column.data, make(column, name)) },
    ]),
  );

/** A list of rows' numbers. */
export type Rows = Uint32Array;

/** For rows of two words, as most are. A loop so short has many of its cache misses under way at once. */
function gatherPairs(source: Int32Array, target: Int32Array, rows: Rows): void {
  for (let k = 0; k < rows.length; k++) {
    const at = 2 * rows[k];
    target[2 * k] = source[at];
    target[2 * k + 1] = source[at + 1];
  }
}

function scatterPairs(source: Int32Array, target: Int32Array, rows: Rows): void {
  for (let k = 0; k < rows.length; k++) {
    const at = 2 * rows[k];
    target[at] = source[2 * k];
    target[at + 1] = source[2 * k + 1];
  }
}

/** Copies the rows `read` of one array to the rows `written` of another. Without a list they are all in turn. */
export function copyRows(
  from: ArrayBufferView,
  to: ArrayBufferView,
  rowBytes: number,
  read?: Rows,
  written?: Rows,
): void {
  const Unit = rowBytes % 4 === 0 ? Int32Array : Uint8Array;
  const width = rowBytes / Unit.BYTES_PER_ELEMENT;
  const [source, target] = [from, to].map(
    (data) => new Unit(data.buffer as ArrayBuffer, data.byteOffset, data.byteLength / Unit.BYTES_PER_ELEMENT),
  );
  if (rowBytes === 8 && read && !written) return gatherPairs(source as Int32Array, target as Int32Array, read);
  if (rowBytes === 8 && written && !read) return scatterPairs(source as Int32Array, target as Int32Array, written);
  const count = (read ?? written)?.length ?? 0;
  for (let row = 0; row < count; row++) {
    const start = (read ? read[row] : row) * width;
    const place = (written ? written[row] : row) * width;
    for (let k = 0; k < width; k++) target[place + k] = source[start + k];
  }
}

export function pickColumn({ data, rowBytes }: Column, rows: Rows): Uint8Array {
  const picked = new Uint8Array(rows.length * rowBytes);
  copyRows(data, picked, rowBytes, rows);
  return picked;
}

export const pick = (parcel: Parcel, rows: Rows): Parcel => mapColumns(parcel, (column) => pickColumn(column, rows));

export function rowsWhere(parcel: Parcel, holds: (index: number) => boolean): Rows {
  const indices = indicesOf(parcel);
  const rows = [];
  for (let row = 0; row < indices.length; row++) if (holds(indices[row])) rows.push(row);
  return Uint32Array.from(rows);
}

/** The same rows of bodies, with those that have mass before the rest. */
export function massiveFirst(parcel: Parcel): Parcel {
  const mass = parcel.mass.data as Float64Array;
  if (!mass.includes(0)) return parcel;
  const rows = new Uint32Array(mass.length);
  let nextMassive = 0;
  let nextMassless = countMassive(mass);
  for (let row = 0; row < mass.length; row++) rows[mass[row] > 0 ? nextMassive++ : nextMassless++] = row;
  return pick(parcel, rows);
}

/** One row of zeros, of the same columns. */
export const blankRow = (parcel: Parcel): Parcel => mapColumns(parcel, ({ rowBytes }) => new Uint8Array(rowBytes));

export const pack = (parcel: Parcel): Uint8Array => concatenate(Object.values(parcel).map(({ data }) => bytesOf(data)));

export function inInputOrder(parcel: Parcel): Parcel {
  const indices = indicesOf(parcel);
  if (indices.every((index, row) => row === 0 || indices[row - 1] < index)) return parcel;
  return pick(
    parcel,
    rowsWhere(parcel, () => true).sort((a, b) => indices[a] - indices[b]),
  );
}

/** The rows of several packed parcels with the columns of `model`, in the input's order. */
export function join(model: Parcel, packed: Uint8Array[]): Parcel {
  const wholeRow = Object.values(model).reduce((sum, { rowBytes }) => sum + rowBytes, 0);
  let before = 0;
  const joined = mapColumns(model, ({ rowBytes }) => {
    const [from, to] = [before, (before += rowBytes)];
    return concatenate(
      packed.map((bytes) => bytes.subarray((bytes.length / wholeRow) * from, (bytes.length / wholeRow) * to)),
    );
  });
  return inInputOrder(joined);
}

/** For every rank, the rows of all ranks whose index passes. */
export function broadcast(
  communicator: Communicator,
  parcel: Parcel,
  passes: (index: number) => boolean = () => true,
): Parcel {
  return join(
    parcel,
    communicator.gather(
      pack(
        pick(
          parcel,
          rowsWhere(parcel, (index) => index >= 0 && passes(index)),
        ),
      ),
    ),
  );
}

const bodyRowBytes = { id: 8, mass: 8, position: 24, velocity: 24, type: 1, softening: 8, radius: 8, origin: 1 };
type BodyArrays = Partial<Pick<Bodies, keyof typeof bodyRowBytes>>;

/** The arrays of some bodies, who may be none. Names have no fixed width, so they do not travel this way. */
export function parcelOfBodies(bodies: BodyArrays, index: Float64Array): Parcel {
  const columns = Object.entries(bodyRowBytes).map(
    ([name, rowBytes]) => [name, { data: bodies[name as keyof BodyArrays], rowBytes }] as const,
  );
  return {
    ...(Object.fromEntries(columns.filter(([, { data }]) => data)) as Parcel),
    index: { data: index, rowBytes: 8 },
  };
}

/** The arrays of bodies that a parcel has. */
export function bodiesIn(parcel: Parcel, facts: BodyFacts): Bodies {
  const arrays = Object.keys(bodyRowBytes).flatMap((name) => (name in parcel ? [[name, parcel[name].data]] : []));
  return { ...Object.fromEntries(arrays), n: indicesOf(parcel).length, ...factsOf(facts) } as Bodies;
}

export const countingFrom = (first: number, n: number): Float64Array => new Float64Array(n).map((_, k) => first + k);

/** Where a rank's share lies among all, and the share with ids of the kind that every rank's fit. */
export function placeShare<B extends Pick<Bodies, 'n' | 'id'>>(
  communicator: Communicator,
  share: B,
): { share: B; starts: number[] } {
  const all = gatherValues(communicator, { n: share.n, unsigned: share.id instanceof BigUint64Array });
  const starts = [0];
  for (const { n } of all) starts.push(starts[starts.length - 1] + n);
  const id = all.some(({ unsigned }) => unsigned)
    ? new BigUint64Array(share.id.buffer, share.id.byteOffset, share.n)
    : share.id;
  return { share: { ...share, id }, starts };
}

/** The same, with the share as a parcel. */
export function placeBodies(
  communicator: Communicator,
  given: Bodies,
): { share: Bodies; parcel: Parcel; starts: number[] } {
  const { share, starts } = placeShare(communicator, given);
  return { share, starts, parcel: parcelOfBodies(share, countingFrom(starts[communicator.rank], share.n)) };
}

/** The names that are not empty, by each body's place in the input. */
export type Names = Readonly<Record<number, string>>;

/** Those of all ranks, or nothing if no rank's bodies have names. `first` is the place of this rank's first body. */
export function gatherNames(
  communicator: Communicator,
  { name }: Pick<Bodies, 'name'>,
  first: number,
): Names | undefined {
  const own = name?.flatMap((text, k) => (text === '' ? [] : [[first + k, text] as const]));
  const all = gatherValues(communicator, own ?? null);
  return all.some((names) => names) ? Object.fromEntries(all.flatMap((names) => names ?? [])) : undefined;
}

export const namesBetween = (names: Names, start: number, end: number): string[] =>
  Array.from({ length: end - start }, (_, k) => names[start + k] ?? '');

/** Lets `use`, on rank 0, read any range of the bodies that the ranks' shares make up. */
export async function withAllBodies(
  communicator: Communicator,
  given: Bodies,
  use: (bodies: Bodies | BodyRanges) => Promise<void>,
): Promise<void> {
  if (communicator.size === 1) return use(given);
  const { share, parcel, starts } = placeBodies(communicator, given);
  const first = starts[communicator.rank];
  const names = gatherNames(communicator, share, first);
  const answer = ({ start, end }: { start: number; end: number }): Uint8Array => {
    const from = Math.max(start - first, 0);
    const count = Math.max(Math.min(end - first, share.n) - from, 0);
    return pack(pick(parcel, Uint32Array.from(countingFrom(from, count))));
  };
  await onFirstRank(communicator, answer, (ask) => {
    const read = (start: number, end: number): Promise<Bodies> => {
      const bodies = bodiesIn(join(parcel, ask({ start, end })), share);
      return Promise.resolve(names ? { ...bodies, name: namesBetween(names, start, end) } : bodies);
    };
    return use({ n: starts[communicator.size], ...factsOf(share), read });
  });
}
