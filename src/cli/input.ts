/** Where a command's bodies come from: files or a built-in model, with their units settled. */
import type { Command } from 'commander';
import { VirialError } from '../errors.js';
import type { Bodies } from '../nbody/bodies.js';
import type { ReadOptions } from '../nbody/formats/read.js';
import { type Units, unitNames, unitsNamed } from '../nbody/units.js';
import { type ModelFlags, addModelOptions, givenModelOptions, modelFromFlags } from './model.js';
import { finite, positive } from './options.js';
import { note } from './report.js';

export interface FileFlags {
  G?: number;
  units?: string;
  columns?: string;
  epoch?: number;
}

export interface InputFlags extends FileFlags, ModelFlags {
  model?: string;
}

/** The options that say how to understand a file. */
export function addFileOptions(command: Command): Command {
  return command
    .option('--G <value>', 'the gravitational constant (default: 1, unless the file states its units)', positive)
    .option('--units <name>', `the units that the numbers are in: ${unitNames.join(', ')}`)
    .option('--columns <names>', "a table's columns, such as x,y,z,vx,vy,vz,mass; - skips one")
    .option('--epoch <JD>', 'the Julian date to take from JPL Horizons tables (default: the first)', finite);
}

export function addInputOptions(command: Command): Command {
  command
    .argument('[inputs...]', 'files of bodies, which are joined')
    .option('--model <name>', 'a built-in model, in place of files');
  return addModelOptions(addFileOptions(command));
}

/** What the flags ask of the readers. Notes go to stderr. */
export function readOptions({ G, units, columns, epoch }: FileFlags): ReadOptions {
  if (units !== undefined && G !== undefined) throw new VirialError('give --units or --G, not both');
  return { units: G === undefined ? units : { name: 'custom', G }, columns, epoch, onNote: note };
}

/** The bodies that the command line names. Where nothing states their units, G is 1. */
export async function loadInput(
  inputs: readonly string[],
  flags: InputFlags,
): Promise<Bodies & { format: string; units: Units }> {
  let bodies: Bodies & { format: string };
  if (flags.model !== undefined) {
    if (inputs.length > 0)
      throw new VirialError(`give a file or --model, not both ${inputs[0]} and --model ${flags.model}`);
    const stray = (['columns', 'epoch'] as const).find((key) => flags[key] !== undefined);
    if (stray) throw new VirialError(`--${stray} applies to files, not to --model`);
    bodies = { ...(await modelFromFlags(flags.model, flags)), format: 'model' };
  } else {
    if (inputs.length === 0) throw new VirialError('there are no bodies: name a file, or give --model plummer');
    const [stray] = givenModelOptions(flags);
    if (stray) throw new VirialError(`${stray} applies to --model, not to files`);
    const { readBodies } = await import('../nbody/formats/files.js');
    bodies = await readBodies(inputs, readOptions(flags));
  }
  return { ...bodies, units: bodies.units ?? unitsNamed('nbody') };
}
