/** Sends a parcel's rows to other ranks. They arrive in the input's order. */
import type { Communicator } from '../../ranks/communicator.js';
import { concatenate } from '../../ranks/communicator.js';
import type { Column, Parcel, Rows } from './parcel.js';
import { copyRows, indicesOf, mapColumns, pickColumn } from './parcel.js';

/** Each rank takes the rows whose keys are from its start up to the next rank's. */
export interface Division {
  readonly keys: Float64Array;
  readonly starts: readonly number[];
}

/** The index of the last of some rising `starts` that is not beyond `value`, known to be from `low` and below `high`. */
export function intervalOf(starts: Float64Array, value: number, low = 0, high = starts.length): number {
  while (high - low > 1) {
    const middle = (low + high) >>> 1;
    if (starts[middle] <= value) low = middle;
    else high = middle;
  }
  return low;
}

function rowsByRank(indices: Float64Array, { keys, starts }: Division, ranks: number): Rows[] {
  const [bounds, counts] = [Float64Array.from(starts), new Uint32Array(ranks)];
  const destinations = new Int32Array(indices.length).fill(-1);
  for (let row = 0; row < indices.length; row++)
    if (indices[row] >= 0) counts[(destinations[row] = intervalOf(bounds, keys[row]))]++;
  const lists = Array.from(counts, (count) => new Uint32Array(count));
  counts.fill(0);
  for (let row = 0; row < indices.length; row++) {
    const rank = destinations[row];
    if (rank >= 0) lists[rank][counts[rank]++] = row;
  }
  return lists;
}

/** Rising lists as one, by halves. */
function merged(lists: Float64Array[]): Float64Array {
  if (lists.length === 1) return lists[0];
  const half = lists.length >> 1;
  const [a, b] = [merged(lists.slice(0, half)), merged(lists.slice(half))];
  const both = new Float64Array(a.length + b.length);
  for (let i = 0, j = 0; i + j < both.length;)
    both[i + j] = j === b.length || (i < a.length && a[i] < b[j]) ? a[i++] : b[j++];
  return both;
}

/** Where each of some rising values lies among all. The next is sought in doubling strides from the last. */
function placesAmong(all: Float64Array, some: Float64Array): Rows {
  const places = new Uint32Array(some.length);
  for (let row = 0, place = 0; row < some.length; row++) {
    let stride = 1;
    for (; place + stride < all.length && all[place + stride] <= some[row]; stride *= 2) place += stride;
    places[row] = place = intervalOf(all, some[row], place, Math.min(place + stride, all.length));
  }
  return places;
}

/** Where the rows from each rank go, given their indices. */
type Placing = (arriving: Float64Array[]) => { count: number; places: Rows[] };

/** Columns travel one at a time, and rows that stay are copied once, which bounds the memory that it takes. */
function deliverBy(communicator: Communicator, parcel: Parcel, division: Division, placing: Placing): Parcel {
  const { rank: here, size } = communicator;
  const leaving = rowsByRank(indicesOf(parcel), division, size);
  const send = (column: Column, own?: Uint8Array): Uint8Array[] =>
    communicator.exchange(leaving.map((rows, rank) => (rank === here ? own : pickColumn(column, rows))));

  const arriving = send(parcel.index, pickColumn(parcel.index, leaving[here])).map(
    (bytes) => new Float64Array(bytes.buffer),
  );
  const { count, places } = placing(arriving);
  return mapColumns(parcel, (column) => {
    const data = new Uint8Array(count * column.rowBytes);
    send(column).forEach((bytes, rank) => {
      if (rank === here) copyRows(column.data, data, column.rowBytes, leaving[here], places[here]);
      else copyRows(bytes, data, column.rowBytes, undefined, places[rank]);
    });
    return data;
  });
}

/** Gives the rows that come here, of a parcel that is in the input's order. Stand-ins are dropped. */
export function deliver(communicator: Communicator, parcel: Parcel, division: Division): Parcel {
  return deliverBy(communicator, parcel, division, (arriving) => {
    const indices = merged(arriving);
    return { count: indices.length, places: arriving.map((some) => placesAmong(indices, some)) };
  });
}

/** Sends each rank some rows, and gives those that come here in the order of the ranks. */
export function sendRows(communicator: Communicator, parcel: Parcel, leaving: readonly Rows[]): Parcel {
  return mapColumns(parcel, (column) =>
    concatenate(communicator.exchange(leaving.map((rows) => pickColumn(column, rows)))),
  );
}

/** Takes rows in any order back to the ranks whose shares they are from. `starts` has the first body of each share. */
export function sendHome(communicator: Communicator, parcel: Parcel, starts: readonly number[]): Parcel {
  const first = starts[communicator.rank];
  return deliverBy(communicator, parcel, { keys: indicesOf(parcel), starts }, (arriving) => ({
    count: starts[communicator.rank + 1] - first,
    places: arriving.map((indices) => {
      const places = new Uint32Array(indices.length);
      for (let row = 0; row < places.length; row++) places[row] = indices[row] - first;
      return places;
    }),
  }));
}
