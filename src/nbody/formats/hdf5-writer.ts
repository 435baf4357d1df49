/**
 * Writes HDF5 snapshots. The three layouts share their datasets (see hdf5.ts) and differ in where the units go.
 * A group /Virial, which other programs pass over, records the version, the options and the exact units.
 */
import type { File, Group } from 'h5wasm';
import type { Bodies } from '../bodies.js';
import type { Groups } from './grouping.js';
import type { Hdf5Library } from './hdf5-library.js';
import { batchSize } from './part.js';
import { encodeUnits } from './stated-units.js';

export interface Hdf5File {
  readonly layout: 'gadget4' | 'arepo' | 'swift';
  readonly realWidth: 4 | 8;
  readonly idWidth: 4 | 8;
  readonly compress: boolean;
  readonly files: number;
  /** By type, for the whole snapshot. */
  readonly totals: readonly number[];
  /** JSON. */
  readonly provenance: string;
}

function setNumbers(group: Group, dtype: string, values: Record<string, number | readonly number[]>): void {
  for (const [name, value] of Object.entries(values)) {
    group.create_attribute(name, [value].flat(), typeof value === 'number' ? [] : [value.length], dtype);
  }
}

function writeAttributes(
  file: File,
  bodies: Bodies,
  groups: Groups,
  { layout, files, totals, realWidth, provenance }: Hdf5File,
): void {
  const header = file.create_group('Header');
  const zeros = totals.map(() => 0);
  const counts = { NumPart_ThisFile: groups.map(({ length }) => length), NumPart_Total: totals };
  setNumbers(header, layout === 'gadget4' ? '<Q' : '<I', counts);
  setNumbers(header, '<I', { NumPart_Total_HighWord: zeros });
  setNumbers(header, '<i', { NumFilesPerSnapshot: files, Flag_DoublePrecision: Number(realWidth === 8) });
  setNumbers(header, '<d', { MassTable: zeros, Time: bodies.time, Redshift: 0 });

  const { units } = bodies;
  // These codes always state units. With none to state, they use units of 1 in cgs and set G itself.
  const si = units?.si ?? { length: 0.01, mass: 0.001, time: 1 };
  const [length, mass] = [100 * si.length, 1000 * si.mass];
  if (layout === 'swift') {
    header.create_attribute('Code', 'SWIFT', [], 'S5');
    // SWIFT has no way to say that there is no box, and its readers divide by the size.
    const side = 2 * bodies.position.reduce((most, x) => Math.max(most, Math.abs(x)), 0) || 1;
    setNumbers(header, '<d', { BoxSize: [side, side, side] });
    setNumbers(header, '<i', { Dimension: [3], Flag_Entropy_ICs: zeros });
    setNumbers(file.create_group('RuntimePars'), '<i', { PeriodicBoundariesOn: [0] });
    setNumbers(file.create_group('Policy'), '<i', { 'cosmological integration': [0] });
    for (const empty of ['Parameters', 'HydroScheme', 'SubgridScheme']) file.create_group(empty);
    setNumbers(file.create_group('Units'), '<d', {
      'Unit length in cgs (U_L)': [length],
      'Unit mass in cgs (U_M)': [mass],
      'Unit time in cgs (U_t)': [si.time],
      'Unit current in cgs (U_I)': [1],
      'Unit temperature in cgs (U_T)': [1],
    });
  } else {
    setNumbers(header, '<d', { BoxSize: 0, Omega0: 0, OmegaLambda: 0, HubbleParam: 1 });
    const parameters = file.create_group('Parameters');
    setNumbers(parameters, '<i', { ComovingIntegrationOn: 0 });
    const sizes = { UnitLength_in_cm: length, UnitMass_in_g: mass, UnitVelocity_in_cm_per_s: length / si.time };
    if (units) setNumbers(parameters, '<d', { GravityConstantInternal: units.G, ...(units.si && sizes) });
    if (layout === 'arepo') {
      file.create_group('Config').create_attribute('VORONOI', '', [], 'S1');
      if (units?.si) setNumbers(header, '<d', sizes);
    }
  }

  const own = file.create_group('Virial');
  own.create_attribute('Provenance', provenance);
  if (units || layout === 'swift') own.create_attribute('Units', encodeUnits(units ?? { name: 'nbody', G: 1 }));
}

/** Writes the file at `path` in the library's file system, a chunk at a time. */
export async function writeHdf5(
  library: Hdf5Library,
  path: string,
  bodies: Bodies,
  groups: Groups,
  options: Hdf5File,
): Promise<void> {
  const file = new library.File(path, 'w');
  const realType = options.realWidth === 4 ? '<f' : '<d';
  const idType = options.idWidth === 4 ? '<I' : bodies.id.some((id) => id < 0n) ? '<q' : '<Q';

  const writeColumn = async (
    group: Group,
    name: string,
    members: Uint32Array,
    column: Float64Array | Bodies['id'],
  ): Promise<void> => {
    const width = column.length / bodies.n;
    const shape = (rows: number): number[] => (width === 1 ? [rows] : [rows, width]);
    const dtype = column instanceof Float64Array ? realType : idType;
    // Chunks of equal size leave no half-empty one at the end.
    const step = Math.ceil(members.length / Math.ceil(members.length / batchSize));
    const dataset = group.create_dataset({
      name,
      data: [],
      dtype,
      shape: shape(0),
      maxshape: shape(members.length),
      chunks: shape(step),
      ...(options.compress && { compression: 'gzip' }),
    });
    dataset.resize(shape(members.length));
    for (let start = 0; start < members.length; start += step) {
      const batch = members.subarray(start, start + step);
      const values = column.slice(0, width * batch.length);
      for (let row = 0; row < batch.length; row++) {
        for (let k = 0; k < width; k++) values[width * row + k] = column[width * batch[row] + k];
      }
      dataset.write_slice(
        [[start, start + batch.length]],
        dtype === '<I' ? Array.from(values as BigInt64Array, Number) : values,
      );
      // The library blocks, so give a running simulation its turn.
      await new Promise((resolve) => setTimeout(resolve));
    }
  };

  try {
    writeAttributes(file, bodies, groups, options);
    for (const [type, members] of groups.entries()) {
      if (members.length === 0) continue;
      const group = file.create_group(`PartType${type}`);
      await writeColumn(group, 'Coordinates', members, bodies.position);
      await writeColumn(group, 'Velocities', members, bodies.velocity);
      await writeColumn(group, 'ParticleIDs', members, bodies.id);
      await writeColumn(group, 'Masses', members, bodies.mass);
      if (bodies.softening) await writeColumn(group, 'Softenings', members, bodies.softening);
    }
    file.flush();
  } finally {
    file.close();
  }
}
