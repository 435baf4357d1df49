/** Results that the library gives as a list of rows, turned into columns so that they travel as bytes. */
import type { Bodies, Ids } from '../nbody/bodies/bodies.js';
import { openSource } from '../io/files.js';
import { readSpectrumTable } from '../nbody/formats/spectrum-table.js';
import type { Ensemble } from '../nbody/ensemble/ensemble.js';
import { findBinaries } from '../nbody/run/measure.js';
import type { Simulation } from '../nbody/run/simulation.js';
import { findHalos } from '../nbody/diagnostics/halos.js';
import { checkBodies } from '../nbody/run/checks.js';
import { elementCells, elementColumns, placesOfOrbits } from '../nbody/formats/element-columns.js';

type Columns = Record<string, ArrayLike<number | bigint | string>>;

function idColumn(ids: readonly bigint[]): BigInt64Array | BigUint64Array {
  return ids.some((id) => id >= 2n ** 63n) ? BigUint64Array.from(ids) : BigInt64Array.from(ids);
}

/** The table of `virial elements`. */
export function elementTable(bodies: Bodies, choice: { primary?: bigint; ids?: Ids }): Columns {
  checkBodies(bodies);
  const { primary, orbiting } = placesOfOrbits(bodies, { ...choice, ids: choice.ids && [...choice.ids] });
  const columns = elementColumns.map(() => new Float64Array(orbiting.length));
  orbiting.forEach((place, row) => elementCells(bodies, place, primary).forEach((cell, k) => (columns[k][row] = cell)));
  const { name } = bodies;
  return {
    id: idColumn(orbiting.map((place) => bodies.id[place])),
    mass: Float64Array.from(orbiting, (place) => bodies.mass[place]),
    ...Object.fromEntries(elementColumns.map((column, k) => [column, columns[k]])),
    ...(name && { name: orbiting.map((place) => name[place]) }),
  };
}

export const spectrumInFile = async (path: string): Promise<object> => readSpectrumTable(await openSource(path));

/** The haloes, largest first, and the halo of each body. */
export async function haloTable(...args: Parameters<typeof findHalos>): Promise<{ columns: Columns; facts: object }> {
  const { halos, ...facts } = await findHalos(...args);
  const columns = {
    id: Int32Array.from(halos.keys()),
    count: Int32Array.from(halos, ({ count }) => count),
    mass: Float64Array.from(halos, ({ mass }) => mass),
    position: Float64Array.from(halos.flatMap(({ position }) => position)),
    velocity: Float64Array.from(halos.flatMap(({ velocity }) => velocity)),
  };
  return { columns, facts };
}

/** The binaries, the hardest first. */
export async function binaryTable(...args: Parameters<typeof findBinaries>): Promise<Columns> {
  const binaries = await findBinaries(...args);
  return {
    id: idColumn(binaries.map(({ ids }) => ids[0])),
    other: idColumn(binaries.map(({ ids }) => ids[1])),
    a: Float64Array.from(binaries, ({ semiMajorAxis }) => semiMajorAxis),
    e: Float64Array.from(binaries, ({ eccentricity }) => eccentricity),
    period: Float64Array.from(binaries, ({ period }) => period),
    bindingEnergy: Float64Array.from(binaries, ({ bindingEnergy }) => bindingEnergy),
  };
}

/** An escape has no other body, and -1 stands there. */
export function eventTable({ events }: Simulation): Columns {
  return {
    time: Float64Array.from(events, ({ time }) => time),
    kind: events.map(({ kind }) => kind),
    id: idColumn(events.map(({ id }) => id)),
    other: idColumn(events.map(({ other }) => other ?? -1n)),
    distance: Float64Array.from(events, ({ distance }) => distance),
    speed: Float64Array.from(events, ({ speed }) => speed),
  };
}

/** The table of `ensemble --summary`. */
export async function summaryTable(ensemble: Ensemble): Promise<Columns> {
  const { bodies, summaries } = await ensemble.results();
  const scans = Object.entries(bodies.parameters ?? {}).map(
    ([name, values]) => [name, Float64Array.from(values)] as const,
  );
  return {
    system: BigInt64Array.from(summaries, ({ system }) => BigInt(system)),
    time: Float64Array.from(summaries, ({ time }) => time),
    outcome: summaries.map(({ outcome }) => outcome),
    energyError: Float64Array.from(summaries, ({ energyError }) => energyError),
    ...(summaries[0].megno !== undefined && { megno: Float64Array.from(summaries, ({ megno }) => megno ?? NaN) }),
    ...Object.fromEntries(scans),
  };
}

export const ensembleBodies = async (ensemble: Ensemble): Promise<Bodies> => (await ensemble.results()).bodies;
