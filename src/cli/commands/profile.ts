/** `virial profile`: density, mass and motion against radius. */
import { basename } from 'node:path';
import type { Command } from 'commander';
import { VirialError } from '../../errors.js';
import type { ProfileOptions } from '../../nbody/run/measure.js';
import { measuringSeconds, withDevice } from '../device.js';
import { addInputOptions, type InputFlags, loadInput } from '../input.js';
import { type CommonFlags, counting, defineCommand, whole } from '../options.js';
import { short } from '../physics.js';
import { measuredVector } from '../quantities.js';
import { report, table } from '../report.js';

interface Flags extends CommonFlags, InputFlags, ProfileOptions {
  out?: string;
  plot?: string;
}

const header = ['radius', 'count', 'density', 'enclosedMass', 'circularSpeed', 'rotation', 'dispersion'] as const;

async function measure(inputs: string[], flags: Flags): Promise<void> {
  const { csvChunks } = await import('../../io/csv.js');
  const { checkWritable, writeAtomically } = await import('../../io/files.js');
  const { unitColumns } = await import('../../nbody/formats/unit-columns.js');
  const { profile } = await import('../../nbody/run/measure.js');
  const { checkPicture, plotResults } = await import('../../viewer/plot/files.js');
  const { out, plot } = flags;
  if (plot !== undefined) checkPicture(plot);
  if (plot !== undefined && plot === out) throw new VirialError(`--out and --plot both name ${out}`);
  const written = [out, plot].filter((path) => path !== undefined);
  for (const path of written) await checkWritable(path, inputs);

  const bodies = await loadInput(inputs, flags);
  const { types, origin, cylindrical, bins, center } = flags;
  const found = await withDevice({ ...flags, cpuSeconds: measuringSeconds(bodies.n) }, (device) =>
    profile(device, bodies, { types, origin, cylindrical, bins, center }),
  );
  const constants = { ...(cylindrical && { cylindrical: 1 }), ...unitColumns(bodies.units) };
  const rows = found.radius.map((_, k) => header.map((name) => found[name][k]));
  const names = [...header, ...Object.keys(constants)];
  const rowAt = (k: number): number[] => [...rows[k], ...Object.values(constants)];
  if (out !== undefined) await writeAtomically(out, csvChunks(names, rows.length, rowAt));
  if (plot !== undefined) {
    const columns = new Map(names.map((name, column) => [name, rows.map((_, k) => rowAt(k)[column])]));
    const title = flags.model ?? inputs.map((path) => basename(path)).join(' + ');
    await plotResults(plot, { kind: 'profile', columns, texts: new Map() }, { title, units: bodies.units });
  }
  const about = `about ${found.center.map((x) => short(x)).join(', ')}`;
  const text =
    written.length > 0
      ? `wrote ${rows.length} bins ${about} to ${written.join(' and ')}`
      : `${about}\n${table([header, ...rows.map((row) => row.map((value) => short(value, 5)))])}`;
  report(flags, { ...found, units: bodies.units.name, out, plot }, text);
}

export function register(program: Command): void {
  const command = defineCommand(
    program,
    'profile',
    'Measure density, mass and motion against radius',
    'virial profile galaxy.hdf5 --types 2 --cylindrical --out disc.csv --plot disc.png',
  )
    .option('--out <file.csv>', 'the table to write (default: print it)')
    .option('--plot <file>', 'a picture of it: .png or .svg')
    .option('--types <list>', 'the types to measure, such as 2,3 (default: all)', (text) => text.split(',').map(whole))
    .option('--origin <number>', 'of combined systems, only this one, counting from 0', whole)
    .option('--cylindrical', 'rings about the z axis, in place of shells')
    .option('--bins <count>', 'even in the logarithm of the radius (default: 8 to 40)', counting)
    .option('--center <X,Y,Z>', 'default: the density centre', measuredVector('length', 3));
  addInputOptions(command).action(measure);
}
