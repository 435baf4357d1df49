/** The options that `plot` and `render` share. */
import type { Command } from 'commander';
import type { Device } from '../device/device.js';
import { VirialError } from '../errors.js';
import type { Bodies } from '../nbody/bodies/bodies.js';
import type { Pictured } from '../viewer/plot/light.js';
import type { PictureOptions } from '../viewer/plot/snapshot.js';
import { withDevice } from './device.js';
import { type CommonFlags, positive, whole } from './options.js';
import { measured, measuredVector } from './quantities.js';

export type ViewFlags = Omit<PictureOptions, 'size' | 'theme'> & { follow?: boolean };

export function addViewOptions(command: Command): Command {
  const color = command.createOption('--color <by>', 'default: type, if there are several');
  return command
    .option('--plane <axes>', 'the horizontal and the vertical axis: xy, xz, yz, ... (default: xy)')
    .option(
      '--width <length>',
      'the width of the field, as in 80 or 2kpc (default: to fit)',
      measured('length', positive),
    )
    .option('--center <X,Y>', 'the middle of the field (default: to fit)', measuredVector('length', 2))
    .option('--follow', 'count positions from the density centre, and keep that in the middle')
    .option('--types <list>', 'the types to show, such as 1,2 (default: all but the halo)', (text) =>
      text.split(',').map(whole),
    )
    .addOption(color.choices(['type', 'density', 'origin', 'bound']))
    .option('--title <text>', 'a heading');
}

async function measuredOn(device: Device, bodies: Bodies, { color, follow }: ViewFlags): Promise<Pictured> {
  const { boundBodies, densityCenter } = await import('../nbody/run/measure.js');
  const bound = color === 'bound' ? await boundBodies(device, bodies) : undefined;
  const center = follow && (bound?.center ?? (await densityCenter(device, bodies)));
  const position = center ? bodies.position.map((x, k) => x - center[k % 3]) : bodies.position;
  return { ...bodies, position, isBound: bound?.isBound };
}

/** Gives `work` the way from bodies to what the flags ask to see. A device is opened only if that takes a measurement. */
export function withPicturing<T>(
  flags: ViewFlags & CommonFlags,
  work: (pictured: (bodies: Bodies) => Promise<Pictured>) => Promise<T>,
): Promise<T> {
  if (flags.follow && flags.center) throw new VirialError('give --follow or --center, not both');
  if (flags.follow) flags.center = [0, 0];
  if (flags.color !== 'bound' && !flags.follow) return work((bodies) => Promise.resolve(bodies));
  // The frames are yet to be read, and each takes a tree of its own.
  return withDevice({ ...flags, cpuSeconds: flags.follow ? Infinity : 0 }, (device) =>
    work((bodies) => measuredOn(device, bodies, flags)),
  );
}
