/** `virial power`: the power spectrum of a periodic box. */
import { basename } from 'node:path';
import type { Command } from 'commander';
import { type MeasureFlags, addMeasureOptions, measureBox } from '../box-measures.js';
import { counting, defineCommand } from '../options.js';
import { short } from '../physics.js';
import { report } from '../report.js';

type Flags = MeasureFlags & { mesh?: number };

export function register(program: Command): void {
  const example = 'virial power today.hdf5 --out power.csv --plot power.png';
  const command = defineCommand(program, 'power', 'Measure the power spectrum of a periodic box', example);
  addMeasureOptions(command, 'k,power,modes for each bin', 'the spectrum')
    .option('--mesh <M>', 'cells along a side (default: two for each mean spacing)', counting)
    .action((inputs: string[], flags: Flags) =>
      measureBox(inputs, flags, async ({ ranks, device, bodies, n, plot, writeTable }) => {
        const { box, out } = flags;
        const spectrum = await ranks.powerSpectrum(device, bodies, { box, mesh: flags.mesh });
        const { k, power, modes, shotNoise, mesh } = spectrum;
        await writeTable(['k', 'power', 'modes'], k.length, (bin) => [k[bin], power[bin], modes[bin]]);
        if (plot !== undefined) {
          const { plotPower } = await import('../../viewer/plot/files.js');
          await plotPower(plot, spectrum, { facts: bodies, title: basename(inputs[0]) });
        }
        const result = {
          n,
          redshift: bodies.cosmology?.redshift,
          mesh,
          bins: k.length,
          shotNoise,
          out,
          plot,
        };
        const range = `k = ${short(k[0], 3)} to ${short(k[k.length - 1], 3)}`;
        const text = `${k.length} bins of ${range} from a ${mesh}³ mesh, with a shot noise of ${short(shotNoise, 3)} left in`;
        report(flags, { ...result, device: device.backend }, text);
      }),
    );
}
