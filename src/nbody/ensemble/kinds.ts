/** Systems share a kernel if they are of one size, and any body that a force names has one place in all. */
import { copyRows, pickColumn } from '../distributed/parcel.js';
import { termNamed } from '../gravity/terms/family.js';
import { namesOrbitForce, orbitForces } from '../gravity/terms/orbit-forces.js';
import { orbitType } from '../integrators/planets/chain-thread.js';
import type { Setup } from '../run/prepare.js';
import type { BatchState } from './batch.js';
import { fateType, twinType } from './kernel.js';
import type { Systems } from './systems.js';
import { membersOf } from './systems.js';

export interface Kind {
  readonly numbers: readonly number[];
  /** The rows of its bodies, one system after another. */
  readonly rows: Uint32Array;
}

/** In the order in which each kind first occurs. */
export function kindsOf(systems: Systems, { settings, frame }: Setup): Kind[] {
  const { id, units } = systems;
  const named = (settings.forces.filter(namesOrbitForce) as string[])
    .flatMap((force) => termNamed(force, 'force', orbitForces, units).onOrbit?.(frame, units) ?? [])
    .flatMap(({ center, target }) => [center ?? [], target ?? []].flat());
  const members = membersOf(systems);
  const alike = new Map<string, number[]>();
  for (const [number, rows] of members) {
    const kind = [rows.length, ...named.map((wanted) => rows.findIndex((row) => id[row] === wanted))].join();
    if (!alike.has(kind)) alike.set(kind, []);
    alike.get(kind)?.push(number);
  }
  return Array.from(alike.values(), (numbers) => ({
    numbers,
    rows: Uint32Array.from(numbers.flatMap((number) => members.get(number) ?? [])),
  }));
}

/** The state of some systems, with a row for each body. A system's fate is in the row of its first. */
export type StateRows = Partial<BatchState>;

export const stateKeys = ['orbits', 'twins', 'fates'] as const;

export const stateRowBytes = (key: keyof BatchState): number =>
  8 * { orbits: orbitType, twins: twinType, fates: fateType }[key].width;

function rowsHolding(key: keyof BatchState, { numbers, rows }: Kind): Uint32Array {
  const bodiesEach = rows.length / numbers.length;
  return key === 'fates' ? rows.filter((_, k) => k % bodiesEach === 0) : rows;
}

/** Puts the kinds' states into the rows of their `n` bodies. Only MEGNO has twins. */
export function stateByBody(
  kinds: readonly Kind[],
  states: readonly BatchState[],
  n: number,
  megno: boolean,
): StateRows {
  const keys = stateKeys.filter((key) => megno || key !== 'twins');
  const columns = keys.map((key) => {
    const rowBytes = stateRowBytes(key);
    const column = new Float64Array((n * rowBytes) / 8);
    kinds.forEach((kind, k) => copyRows(states[k][key], column, rowBytes, undefined, rowsHolding(key, kind)));
    return [key, column] as const;
  });
  return Object.fromEntries(columns);
}

/** Undoes `stateByBody` for one kind. */
export function stateOfKind(kind: Kind, state: StateRows): BatchState {
  const picked = (key: keyof BatchState): Float64Array => {
    const data = state[key];
    if (!data) return new Float64Array();
    return new Float64Array(pickColumn({ data, rowBytes: stateRowBytes(key) }, rowsHolding(key, kind)).buffer);
  };
  return { orbits: picked('orbits'), twins: picked('twins'), fates: picked('fates') };
}
