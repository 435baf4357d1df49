/** `virial halos`: the friends-of-friends groups of a periodic box. */
import { basename } from 'node:path';
import type { Command } from 'commander';
import { type MeasureFlags, addMeasureOptions, measureBox } from '../box-measures.js';
import { counting, defineCommand, positive } from '../options.js';
import { short } from '../physics.js';
import { report } from '../report.js';

type Flags = MeasureFlags & { link: number; minCount: number };

const columns = ['id', 'count', 'mass', 'x', 'y', 'z', 'vx', 'vy', 'vz'];

export function register(program: Command): void {
  const example = 'virial halos today.hdf5 --out halos.csv --plot masses.png';
  const command = defineCommand(program, 'halos', 'Find the haloes of a periodic box, as friends of friends', example);
  addMeasureOptions(command, `${columns.join()} for each halo, the largest first`, 'the mass function')
    .option('--link <X>', 'the linking length over the mean spacing', positive, 0.2)
    .option('--min-count <K>', 'the fewest bodies in a halo', counting, 20)
    .action((inputs: string[], flags: Flags) =>
      measureBox(inputs, flags, async ({ ranks, device, bodies, n, plot, writeTable }) => {
        const { box, link, minCount, out } = flags;
        const catalog = await ranks.findHalos(device, bodies, { box, link, minCount });
        const { halos, linkingLength } = catalog;
        await writeTable(columns, halos.length, (id) => {
          const { count, mass, position, velocity } = halos[id];
          return [id, count, mass, ...position, ...velocity];
        });
        if (plot !== undefined) {
          const { plotMassFunction } = await import('../../viewer/plot/files.js');
          await plotMassFunction(plot, catalog, { facts: bodies, title: basename(inputs[0]) });
        }
        const members = halos.reduce((sum, { count }) => sum + count, 0);
        const result = {
          n,
          redshift: bodies.cosmology?.redshift,
          halos: halos.length,
          members,
          linkingLength,
        };
        const found = `${halos.length.toLocaleString('en')} haloes of ${minCount} bodies or more`;
        const text = `${found}, linked at ${short(linkingLength, 3)}, hold ${short((100 * members) / n, 3)}% of the bodies`;
        report(flags, { ...result, out, plot, device: device.backend }, text);
      }),
    );
}
