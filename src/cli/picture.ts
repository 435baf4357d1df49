/** The options and the input that `plot` and `render` share. */
import { type Command, InvalidArgumentError } from 'commander';
import type { Series } from '../viewer/plot/series.js';
import type { PictureOptions } from '../viewer/plot/snapshot.js';
import { type FileFlags, readOptions } from './input.js';
import { finite, positive, whole } from './options.js';
import { note } from './report.js';

export type ViewFlags = Omit<PictureOptions, 'size'>;

export function bodyId(text: string): bigint {
  if (!/^\s*-?\d+\s*$/.test(text)) throw new InvalidArgumentError('An id is a whole number.');
  return BigInt(text);
}

function point(text: string): number[] {
  const coordinates = text.split(',');
  if (coordinates.length !== 2) throw new InvalidArgumentError('Give two numbers, such as 0,0.');
  return coordinates.map(finite);
}

export function addViewOptions(command: Command): Command {
  return command
    .option('--plane <axes>', 'the horizontal and the vertical axis: xy, xz, yz, ... (default: xy)')
    .option('--width <length>', "the width of the field, in the bodies' units (default: to fit)", positive)
    .option('--center <X,Y>', 'the middle of the field (default: to fit)', point)
    .option('--types <list>', 'the types to show, such as 1,2 (default: all but the halo)', (text) =>
      text.split(',').map(whole),
    )
    .addOption(command.createOption('--color <by>', 'default: type, if there are several').choices(['type', 'density']))
    .option('--title <text>', 'a heading');
}

export async function loadSeries(folder: string, flags: FileFlags): Promise<Series> {
  const { readBodies } = await import('../nbody/formats/files.js');
  const { openSeries } = await import('../viewer/plot/series.js');
  // What is worth saying of one snapshot holds for the rest.
  let first = true;
  return openSeries(folder, async (path) => {
    const bodies = await readBodies(path, { ...readOptions(flags), onNote: first ? note : undefined });
    first = false;
    return bodies;
  });
}
