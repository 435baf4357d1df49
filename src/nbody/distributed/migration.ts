/**
 * Moves some bodies to other ranks, with every column of their table. The device packs and unpacks the rows, and the host
 * touches only those that move.
 *
 * A rank's rows are in no order, but that the massive ones come first. Arrivals fill the places that have come free, and
 * so do the rows that the new counts of the two kinds leave on the wrong side.
 */
import type { DeviceBuffer } from '../../device/buffer.js';
import { withSpare } from '../../device/scope.js';
import type { HostArray } from '../../kernel/index.js';
import { u32 } from '../../kernel/index.js';
import { gatherRows, scatterRows } from '../../parallel/rows.js';
import type { Communicator } from '../../ranks/communicator.js';
import { concatenate, startsOf } from '../../ranks/communicator.js';
import type { System } from '../state/system.js';
import { systemAfterMove } from '../state/system.js';
import { BodyTable } from '../state/table.js';
import type { Leavers } from './domains.js';
import { holdingIn, parcelOfHolding } from './holdings.js';
import type { Column, Rows } from './parcel.js';
import { copyRows, indicesOf, pickColumn } from './parcel.js';

/** The massive bodies, and all. */
type Counts = Pick<System, 'massive' | 'n'>;

interface Plan extends Counts {
  /** The places of the rows that go to each rank in turn, this one too, and how many go to each and come from each. */
  readonly leaving: Rows;
  readonly sent: number[];
  readonly received: number[];
  /** The place of each row that comes. */
  readonly arriving: Rows;
}

/** The places from `start` up to `end`. */
class Stretch {
  constructor(
    readonly start: number,
    readonly end: number,
  ) {}

  /** Of some rising places, those inside. */
  among(places: Rows): Rows {
    return places.subarray(countBelow(places, this.start), countBelow(places, this.end));
  }

  /** The places that are here and not in `other`, less some rising ones. */
  beyond(other: Stretch, without: Rows = new Uint32Array()): Rows {
    const found: number[] = [];
    const list = (start: number, end: number): void => {
      for (let place = start, next = countBelow(without, start); place < end; place++) {
        if (without[next] === place) next++;
        else found.push(place);
      }
    };
    list(this.start, Math.min(this.end, other.start));
    list(Math.max(this.start, other.end), this.end);
    return Uint32Array.from(found);
  }
}

function countBelow(rising: Rows, limit: number): number {
  let low = 0;
  let high = rising.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (rising[middle] < limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

const kindsOf = ({ massive, n }: Counts): Stretch[] => [new Stretch(0, massive), new Stretch(massive, n)];

function joined(lists: readonly Rows[]): Rows {
  const starts = startsOf(lists.map(({ length }) => length));
  const all = new Uint32Array(starts[lists.length]);
  lists.forEach((list, k) => all.set(list, starts[k]));
  return all;
}

function planFor(communicator: Communicator, before: Counts, { places, ranks }: Leavers): Plan {
  const { rank: here, size } = communicator;
  // For each rank the massive bodies, and then the rest.
  const going = new Float64Array(2 * size);
  for (let k = 0; k < places.length; k++) going[2 * ranks[k] + (places[k] < before.massive ? 0 : 1)]++;
  const coming = communicator.transpose(going);
  const gains = [0, 0];
  coming.forEach((count, k) => (gains[k % 2] += count - going[k]));
  const after = { massive: before.massive + gains[0], n: before.n + gains[0] + gains[1] };

  const oldKinds = kindsOf(before);
  const newKinds = kindsOf(after);
  const displaced = oldKinds.map((old, kind) => old.beyond(newKinds[kind], places));
  const free = newKinds.map((fresh, kind) =>
    joined([fresh.among(oldKinds[kind].among(places)), fresh.beyond(oldKinds[kind])]),
  );
  displaced.forEach(({ length }, kind) => (going[2 * here + kind] = coming[2 * here + kind] = length));

  const byRank = (counts: Float64Array): number[] =>
    Array.from({ length: size }, (_, k) => counts[2 * k] + counts[2 * k + 1]);
  const sent = byRank(going);
  const next = startsOf(sent);
  const leaving = new Uint32Array(next[size]);
  leaving.set(joined(displaced), next[here]);
  for (let k = 0; k < places.length; k++) leaving[next[ranks[k]]++] = places[k];

  const taken = [0, 0];
  const arriving = joined(
    Array.from(coming, (count, k) => free[k % 2].subarray(taken[k % 2], (taken[k % 2] += count))),
  );
  return { ...after, leaving, arriving, sent, received: byRank(coming) };
}

/** The same rows at another length: in the same memory while that has room to spare, and otherwise in a larger one. */
function resized({ data, rowBytes }: Column, n: number): ArrayBufferView {
  const Numbers = data.constructor as Uint8ArrayConstructor;
  const length = (n * rowBytes) / Numbers.BYTES_PER_ELEMENT;
  if (data.byteOffset === 0 && data.buffer.byteLength >= 1.05 * n * rowBytes)
    return new Numbers(data.buffer as ArrayBuffer, 0, length);
  const larger = new Numbers(new ArrayBuffer(Math.ceil(1.25 * n) * rowBytes), 0, length);
  larger.set((data as Uint8Array).subarray(0, length));
  return larger;
}

function moveOnHost(communicator: Communicator, column: Column, plan: Plan): Column {
  const { rowBytes } = column;
  const packed = pickColumn(column, plan.leaving);
  const starts = startsOf(plan.sent);
  const arrived = communicator.exchange(
    plan.sent.map((_, k) => packed.subarray(starts[k] * rowBytes, starts[k + 1] * rowBytes)),
  );
  const data = resized(column, plan.n);
  copyRows(concatenate(arrived), data, rowBytes, undefined, plan.arriving);
  return { data: data as HostArray, rowBytes };
}

/** Fills each new column from its old one and from the other ranks. */
async function moveOnDevice(
  { device, lasting }: System,
  columns: [DeviceBuffer, DeviceBuffer][],
  plan: Plan,
): Promise<void> {
  const { scratch } = lasting.scope;
  const { sent, received } = plan;
  const [leaving, arriving] = (['leaving', 'arriving'] as const).map((way) => {
    const places = scratch.buffer(`${way} places`, u32, withSpare(plan[way].length));
    places.write(plan[way]);
    return { places, n: plan[way].length };
  });
  const shipments = columns.map(([old], k) => {
    const from = scratch.buffer(`leaving rows ${k}`, old.type, withSpare(leaving.n));
    gatherRows(device, { from: old, to: from, ...leaving });
    return { from, to: scratch.buffer(`arriving rows ${k}`, old.type, withSpare(arriving.n)), sent, received };
  });
  await lasting.courier.ship(shipments, () => {
    for (const [old, fresh] of columns) old.copyTo(fresh, { count: Math.min(old.length, fresh.length) });
  });
  columns.forEach(([, fresh], k) => scatterRows(device, { from: shipments[k].to, to: fresh, ...arriving }));
}

/**
 * Gives the system that follows this one, which is spoilt and must be freed. `index` is each body's place in the input.
 * The massive bodies must come first in the table's own order.
 */
export async function migrate(
  system: System,
  index: Float64Array,
  leavers: Leavers,
): Promise<{ system: System; index: Float64Array }> {
  const { device, communicator, table } = system;
  const plan = planFor(communicator, system, leavers);
  const onHost = { bodies: table.bodies, columns: Object.fromEntries(table.unclaimed) };
  const moved = Object.entries(parcelOfHolding(onHost, index))
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, column]) => [name, moveOnHost(communicator, column, plan)] as const);
  const rows = Object.fromEntries(moved);
  const { bodies, columns } = holdingIn(rows, onHost);

  const next = systemAfterMove(system, new BodyTable(device, bodies, plan.massive));
  try {
    next.table.restore(columns);
    const names = [...table.columns.keys()].sort();
    const pairs = names.map((name): [DeviceBuffer, DeviceBuffer] => {
      const old = table.existing(name);
      return [old, next.table.column(name, old.type)];
    });
    await moveOnDevice(system, [...pairs, [system.properties, next.properties]], plan);
    return { system: next, index: indicesOf(rows) };
  } catch (error) {
    next.scope.free();
    throw error;
  }
}
