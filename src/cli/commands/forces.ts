/** `virial forces`: each body's acceleration and potential. */
import type { Command } from 'commander';
import type { Device } from '../../device/device.js';
import { VirialError } from '../../errors.js';
import type { Bodies } from '../../nbody/bodies.js';
import type { ForceErrors } from '../../nbody/force-errors.js';
import type { ForceResult } from '../../nbody/forces.js';
import { withDevice } from '../device.js';
import { type InputFlags, addInputOptions } from '../input.js';
import { type CommonFlags, counting, defineCommand } from '../options.js';
import { type PhysicsFlags, addPhysicsOptions, describeForces, loadBodiesFor, physicsOptions } from '../physics.js';
import { note, report } from '../report.js';

type Flags = InputFlags & PhysicsFlags & CommonFlags & { out?: string; jerk?: boolean; check?: number };

async function write(path: string, { n, id }: Bodies, { acceleration, jerk, potential }: ForceResult): Promise<void> {
  const [{ csvChunks }, { writeAtomically }] = await Promise.all([
    import('../../io/csv.js'),
    import('../../io/files.js'),
  ]);
  const header = ['id', 'ax', 'ay', 'az', ...(jerk ? ['jx', 'jy', 'jz'] : []), 'pot'];
  const vector = (values: Float64Array | undefined, body: number): Iterable<number> =>
    values?.subarray(3 * body, 3 * body + 3) ?? [];
  await writeAtomically(
    path,
    csvChunks(header, n, (body) => [id[body], ...vector(acceleration, body), ...vector(jerk, body), potential[body]]),
  );
}

async function check(
  device: Device,
  flags: Flags,
  bodies: Bodies,
  result: ForceResult,
  count: number,
): Promise<ForceErrors> {
  const { forceErrors } = await import('../../nbody/force-errors.js');
  const compare = (on: Device): Promise<ForceErrors> =>
    forceErrors(on, bodies, result.settings, result.acceleration, count);
  return device.capabilities.float64 ? compare(device) : withDevice({ ...flags, device: 'cpu' }, compare);
}

export function register(program: Command): void {
  const example = 'virial forces cluster.csv --softening 0.01 --out forces.csv --check 100';
  const command = defineCommand(program, 'forces', "Compute each body's acceleration and potential", example)
    .option('--out <file.csv>', 'id,ax,ay,az,pot for each body')
    .option('--jerk', 'add jx,jy,jz')
    .option('--check <K>', 'compare K bodies with a float64 direct sum', counting);
  addInputOptions(addPhysicsOptions(command)).action(async (inputs: string[], flags: Flags) => {
    if (flags.out === undefined && flags.check === undefined)
      throw new VirialError('give --out FILE.csv, --check K, or both');
    const [{ forces }, { checkWritable }] = await Promise.all([
      import('../../nbody/forces.js'),
      import('../../io/files.js'),
    ]);
    if (flags.out !== undefined) await checkWritable(flags.out, inputs);
    await withDevice(flags, async (device) => {
      const bodies = await loadBodiesFor(device, inputs, flags);
      const result = await forces(device, bodies, { ...physicsOptions(flags), jerk: flags.jerk });
      note(describeForces(device, bodies, result.settings));
      const errors = flags.check === undefined ? undefined : await check(device, flags, bodies, result, flags.check);
      if (flags.out !== undefined) await write(flags.out, bodies, result);
      const lines = [
        ...(flags.out === undefined ? [] : [`wrote ${flags.out}`]),
        ...(errors
          ? [
              `error of ${errors.count} bodies: median ${errors.median.toExponential(2)}, 99th percentile ${errors.percentile99.toExponential(2)}`,
            ]
          : []),
      ];
      report(
        flags,
        { n: bodies.n, device: device.backend, ranks: 1, ...result.settings, check: errors },
        lines.join('\n'),
      );
    });
  });
}
