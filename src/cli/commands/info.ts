/** `virial info`: what a file or a model holds. */
import type { Command } from 'commander';
import { type InputFlags, addInputOptions, loadInput } from '../input.js';
import { type CommonFlags, defineCommand } from '../options.js';
import { report, table } from '../report.js';

const typeNames = ['gas', 'halo', 'disc', 'bulge', 'stars', 'boundary'];
const rounded = (value: number): string => String(Number(value.toPrecision(8)));

export function register(program: Command): void {
  const command = defineCommand(
    program,
    'info',
    'Describe a file of bodies or a model',
    'virial info snapshot_010.hdf5',
  );
  addInputOptions(command).action(async (inputs: string[], flags: InputFlags & CommonFlags) => {
    const bodies = await loadInput(inputs, flags);
    const { summarize } = await import('../../nbody/summary.js');
    const summary = summarize(bodies);
    const { format, units } = bodies;
    const counts = summary.countByType ?? [];
    const rows = [
      ['format', format],
      ['bodies', String(summary.n)],
      ...counts.flatMap((count, type) =>
        count > 0 ? [[`  type ${type} ${typeNames[type] ?? ''}`, String(count)]] : [],
      ),
      ['units', `${units.name} (G = ${rounded(units.G)})`],
      ['time', rounded(summary.time)],
      ['total mass', rounded(summary.totalMass)],
      ['centre of mass', summary.centerOfMass.map(rounded).join(' ')],
      ['its velocity', summary.centerOfMassVelocity.map(rounded).join(' ')],
      ['kinetic energy', rounded(summary.kinetic)],
    ];
    report(
      flags,
      { format, ...summary, countByType: summary.countByType ?? null, units: units.name, G: units.G },
      table(rows),
    );
  });
}
