/**
 * Moves some bodies to other ranks, with every column of their table. The device packs and unpacks the rows, and the host
 * touches only those that move.
 *
 * A rank's rows are in no order, but that the massive ones come first. Arrivals fill the places that have come free, and
 * so do the rows that the new counts of the two kinds leave on the wrong side.
 */
import type { DeviceBuffer } from '../../device/buffer.js';
import { withSpare } from '../../device/scope.js';
import { advised } from '../../io/large-arrays.js';
import { u32 } from '../../kernel/index.js';
import { gatherRows, scatterRows } from '../../parallel/rows.js';
import type { Communicator, Message } from '../../ranks/communicator.js';
import { startsOf } from '../../ranks/communicator.js';
import type { System } from '../state/system.js';
import { systemAfterMove } from '../state/system.js';
import { BodyTable } from '../state/table.js';
import type { Leavers } from './domains.js';
import { holdingIn, parcelOfHolding } from './holdings.js';
import type { Column, Rows } from './parcel.js';
import { copyRows, indicesOf } from './parcel.js';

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
    const before = new Stretch(this.start, Math.min(this.end, other.start));
    const after = new Stretch(Math.max(this.start, other.end), this.end);
    return joined([before.without(without), after.without(without)]);
  }

  private without(rising: Rows): Rows {
    const { start, end } = this;
    const found = new Uint32Array(Math.max(0, end - start));
    let count = 0;
    for (let place = start, next = countBelow(rising, start); place < end; place++) {
      if (next < rising.length && rising[next] === place) next++;
      else found[count++] = place;
    }
    return found.subarray(0, count);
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

/** For each rank the massive bodies that go to it, and then the rest. */
function countGoing({ places, ranks }: Leavers, massive: number, size: number): Float64Array {
  const going = new Float64Array(2 * size);
  for (let k = 0; k < places.length; k++) going[2 * ranks[k] + (places[k] < massive ? 0 : 1)]++;
  return going;
}

/** Lists the leavers' places by rank. `next` says where each rank's run starts. */
function listByRank({ places, ranks }: Leavers, next: Uint32Array, into: Rows): void {
  for (let k = 0; k < places.length; k++) into[next[ranks[k]]++] = places[k];
}

function planFor(communicator: Communicator, before: Counts, leavers: Leavers): Plan {
  const { places } = leavers;
  const { rank: here, size } = communicator;
  const going = countGoing(leavers, before.massive, size);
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
  listByRank(leavers, Uint32Array.from(next), leaving);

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
  const { buffer } = advised(new Uint8Array(Math.ceil(1.25 * n) * rowBytes));
  const larger = new Numbers(buffer, 0, length);
  larger.set((data as Uint8Array).subarray(0, length));
  return larger;
}

/** `staging` has room for the rows that leave and those that come. */
function moveOnHost(communicator: Communicator, column: Column, plan: Plan, staging: Uint8Array): Column {
  const { rank: here } = communicator;
  const { rowBytes } = column;
  const runsOf = (bytes: Uint8Array, counts: number[]): (Message & { payload: Uint8Array })[] => {
    const starts = startsOf(counts);
    return counts.map((_, rank) => ({
      rank,
      payload: bytes.subarray(starts[rank] * rowBytes, starts[rank + 1] * rowBytes),
    }));
  };
  const packed = staging.subarray(0, plan.leaving.length * rowBytes);
  const arrived = staging.subarray(packed.length, packed.length + plan.arriving.length * rowBytes);
  const sent = runsOf(packed, plan.sent);
  const received = runsOf(arrived, plan.received);
  copyRows(column.data, packed, rowBytes, plan.leaving);
  received[here].payload.set(sent[here].payload);
  communicator.transfer(sent.toSpliced(here, 1), received.toSpliced(here, 1));
  const data = resized(column, plan.n);
  copyRows(arrived, data, rowBytes, undefined, plan.arriving);
  return { data, rowBytes };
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
  const parcel = parcelOfHolding(onHost, index);
  const widest = Math.max(...Object.values(parcel).map(({ rowBytes }) => rowBytes));
  const staging = system.lasting.courier.hostMemory('out', widest * (plan.leaving.length + plan.arriving.length));
  const moved = Object.entries(parcel)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, column]) => [name, moveOnHost(communicator, column, plan, staging)] as const);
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
