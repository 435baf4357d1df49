/** `virial forces`: each body's acceleration and potential. */
import type { Command } from 'commander';
import type { Device } from '../../device/device.js';
import { VirialError } from '../../errors.js';
import type { Bodies } from '../../nbody/bodies/bodies.js';
import type { Ranks } from '../../session/ranks.js';
import type { ForceErrors } from '../../nbody/run/force-errors.js';
import type { ForceResult } from '../../nbody/run/forces.js';
import { onRanks, withDevice } from '../device.js';
import { type InputFlags, addInputOptions } from '../input.js';
import { withBodiesOnDevice } from '../job.js';
import { type CommonFlags, counting, defineCommand } from '../options.js';
import { type PhysicsFlags, addPhysicsOptions, describeForces, physicsOptions } from '../physics.js';
import { note, report } from '../report.js';

type Flags = InputFlags & PhysicsFlags & CommonFlags & { out?: string; jerk?: boolean; check?: number };

/** Rank 0 writes every rank's rows, some thousands at a time. */
async function write(
  path: string,
  { communicator }: Ranks,
  { n, id }: Bodies,
  { acceleration, jerk, potential }: ForceResult,
): Promise<void> {
  const [{ rowChunks }, { writeAtomically }] = await Promise.all([
    import('../../io/csv.js'),
    import('../../io/files.js'),
  ]);
  const { onFirstRank } = await import('../../ranks/communicator.js');
  const vector = (values: Float64Array | undefined, body: number): Iterable<number> =>
    values?.subarray(3 * body, 3 * body + 3) ?? [];
  const chunks = rowChunks(
    n,
    (body) => [id[body], ...vector(acceleration, body), ...vector(jerk, body), potential[body]],
    ',',
  );
  const answer = ({ rank }: { rank: number }): Uint8Array =>
    Buffer.from((rank === communicator.rank && (chunks.next().value as string)) || '');
  function* text(ask: (question: { rank: number }) => Uint8Array[]): Generator<string | Uint8Array> {
    yield `id,ax,ay,az,${jerk ? 'jx,jy,jz,' : ''}pot\n`;
    for (let rank = 0; rank < communicator.size; rank++)
      for (let chunk; (chunk = ask({ rank })[rank]).length > 0;) yield chunk;
  }
  await onFirstRank(communicator, answer, (ask) => writeAtomically(path, text(ask)));
}

async function check(
  ranks: Ranks,
  device: Device,
  flags: Flags,
  bodies: Bodies,
  result: ForceResult,
  count: number,
): Promise<ForceErrors> {
  const { forceErrors } = await import('../../nbody/run/force-errors.js');
  const compare = (on: Device): Promise<ForceErrors> =>
    forceErrors(on, bodies, result.settings, result.acceleration, count, ranks.communicator);
  return device.capabilities.float64 ? compare(device) : withDevice({ ...flags, device: 'cpu' }, compare, ranks);
}

async function sum(ranks: Ranks, device: Device, bodies: Bodies, flags: Flags): Promise<void> {
  const { sumOverRanks } = await import('../../ranks/communicator.js');
  const result = await ranks.forces(device, bodies, { ...physicsOptions(flags), jerk: flags.jerk });
  const [n] = sumOverRanks(ranks.communicator, [bodies.n]);
  note(describeForces(device, { ...bodies, n }, result.settings, ranks.size));
  const errors = flags.check === undefined ? undefined : await check(ranks, device, flags, bodies, result, flags.check);
  if (flags.out !== undefined) await write(flags.out, ranks, bodies, result);
  const lines = flags.out === undefined ? [] : [`wrote ${flags.out}`];
  if (errors) {
    const [median, percentile] = [errors.median, errors.percentile99].map((error) => error.toExponential(2));
    lines.push(`error of ${errors.count} bodies: median ${median}, 99th percentile ${percentile}`);
  }
  report(flags, { n, device: device.backend, ranks: ranks.size, ...result.settings, check: errors }, lines.join('\n'));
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
    const { checkWritable } = await import('../../io/files.js');
    await onRanks(async (ranks) => {
      if (flags.out !== undefined && ranks.rank === 0) await checkWritable(flags.out, inputs);
      await withBodiesOnDevice(ranks, inputs, flags, undefined, (device, take) => sum(ranks, device, take(), flags));
    });
  });
}
