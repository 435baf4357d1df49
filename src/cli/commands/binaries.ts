/** `virial binaries`: the bound pairs of a snapshot, with their orbits. */
import type { Command } from 'commander';
import { withDevice } from '../device.js';
import { addInputOptions, type InputFlags, loadInput } from '../input.js';
import { type CommonFlags, defineCommand } from '../options.js';
import { short } from '../physics.js';
import { report, table } from '../report.js';

type Flags = CommonFlags & InputFlags & { out?: string };

const header = ['id', 'other', 'a', 'e', 'period', 'bindingEnergy'];
const mostPrinted = 20;

async function list(inputs: string[], flags: Flags): Promise<void> {
  const { csvChunks } = await import('../../io/csv.js');
  const { checkWritable, writeAtomically } = await import('../../io/files.js');
  const { bindingEnergyOf } = await import('../../nbody/diagnostics/binaries.js');
  const { findBinaries } = await import('../../nbody/run/measure.js');
  const { out } = flags;
  if (out !== undefined) await checkWritable(out, inputs);

  const bodies = await loadInput(inputs, flags);
  const binaries = await withDevice(flags, (device) => findBinaries(device, bodies));
  const rows = binaries.map(({ ids, semiMajorAxis, eccentricity, period, bindingEnergy }) => [
    ...ids,
    ...[semiMajorAxis, eccentricity, period, bindingEnergy],
  ]);
  if (out !== undefined)
    await writeAtomically(
      out,
      csvChunks(header, rows.length, (row) => rows[row]),
    );

  const bindingEnergy = bindingEnergyOf(binaries);
  const count = `${rows.length.toLocaleString('en')} ${rows.length === 1 ? 'binary' : 'binaries'}`;
  const lines = [`${count} among ${bodies.n.toLocaleString('en')} bodies, bound by ${short(bindingEnergy, 4)} in all`];
  const spell = (cell: number | bigint): string => (typeof cell === 'bigint' ? String(cell) : short(cell, 5));
  if (out !== undefined) lines.push(`wrote them to ${out}`);
  else if (rows.length > 0) lines.push(table([header, ...rows.slice(0, mostPrinted).map((row) => row.map(spell))]));
  if (out === undefined && rows.length > mostPrinted)
    lines.push(`these are the ${mostPrinted} hardest; --out writes all`);
  const result = {
    n: bodies.n,
    time: bodies.time,
    binaries: rows.length,
    bindingEnergy,
    units: bodies.units.name,
    out,
  };
  report(flags, result, lines.join('\n'));
}

export function register(program: Command): void {
  const command = defineCommand(
    program,
    'binaries',
    'List the binaries of a snapshot, the hardest first',
    'virial binaries cluster.hdf5 --out binaries.csv',
  ).option('--out <file.csv>', `${header.join()} for each (default: print the hardest)`);
  addInputOptions(command).action(list);
}
