/** `virial demo`, which is also `virial` by itself: a few seconds of a star cluster on the best device. */
import type { Command } from 'commander';
import type { Device } from '../../device/device.js';
import type { Session } from '../../session/session.js';
import { withDevice } from '../device.js';
import { type CommonFlags, defineCommand } from '../options.js';
import { note } from '../report.js';

const seconds = 3;
const dt = 1 / 256;

export function register(program: Command): void {
  defineCommand(
    program,
    'demo',
    'Evolve a built-in cluster for a few seconds, and draw it',
    'virial demo --plot cluster.png',
  )
    .option('--plot <file>', 'where the picture goes', 'virial.png')
    .action(async (flags: CommonFlags & { plot: string }) => {
      const { drive, withSession } = await import('../drive.js');
      const { Simulation, direct, leapfrog, plummer } = await import('../../entries/library.js');
      const { isLargeGpu } = await import('../../device/device.js');
      const show = async (session: Session, device: Device): Promise<void> => {
        const bodies = plummer({ n: isLargeGpu(device) ? 131_072 : 8192, seed: 1 });
        const simulation = await Simulation.create(device, bodies, {
          gravity: direct({ softening: 0.02 }),
          integrator: leapfrog({ dt }),
        });
        await simulation.advance(dt);
        const start = performance.now();
        await simulation.advance(3 * dt);
        const steps = Math.ceil((2000 * seconds) / (performance.now() - start));
        await drive(session, simulation, flags, { until: (3 + steps) * dt });
      };
      await withSession(flags, [], undefined, (session) =>
        withDevice({ ...flags, cpuSeconds: Infinity }, (device) => show(session, device)),
      );
      note('Next: virial view --model merger, or virial --help');
    });
}
