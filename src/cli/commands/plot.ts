/** `virial plot`: a picture of a snapshot, the orbits in a series, the curves of a log, orbital elements, or an ensemble's map. */
import { statSync } from 'node:fs';
import { basename } from 'node:path';
import type { Command } from 'commander';
import { VirialError } from '../../errors.js';
import type { Bodies } from '../../nbody/bodies/bodies.js';
import type { PictureOptions } from '../../viewer/plot/snapshot.js';
import type { ThemeOptions } from '../../viewer/plot/theme.js';
import { addInputOptions, type InputFlags, loadInput, loadSeries } from '../input.js';
import { givenModelOptions, unitsFromFlags } from '../model.js';
import { bodyIds, type CommonFlags, counting, defineCommand } from '../options.js';
import { addViewOptions, type ViewFlags, withPicturing } from '../picture.js';
import { report } from '../report.js';

interface Flags extends CommonFlags, InputFlags, ViewFlags, ThemeOptions {
  out: string;
  size?: number;
  ids?: bigint[];
  panels?: string[];
}

const tableNames = {
  log: 'a log',
  elements: 'elements',
  history: 'elements',
  summary: 'a summary',
  profile: 'a profile',
  spectrum: 'a power spectrum',
};

function refuse(flags: Flags, keys: readonly (keyof Flags)[], what: string): void {
  const [stray] = keys.filter((key) => flags[key] !== undefined);
  if (stray) throw new VirialError(`--${stray} does not apply to ${what}; leave it out`);
}

/** Returns what kind of picture it drew. */
async function draw(inputs: string[], flags: Flags): Promise<string> {
  const { checkWritable, openSource } = await import('../../io/files.js');
  const { checkPicture, plotBodies, plotOrbits, plotResults } = await import('../../viewer/plot/files.js');
  const { readResults } = await import('../../viewer/plot/results.js');
  const { unitsOfColumns } = await import('../../nbody/formats/unit-columns.js');
  checkPicture(flags.out, flags);
  await checkWritable(flags.out, inputs);
  const { plane, types, color, size, theme, ids, panels } = flags;
  const title = flags.title ?? flags.model ?? inputs.map((path) => basename(path)).join(' + ');
  // These two may carry units, which the bodies settle.
  const options = (): PictureOptions => ({
    plane,
    width: flags.width,
    center: flags.center,
    types,
    color,
    size,
    title,
    theme,
  });
  const lone = inputs.length === 1 && !flags.model && givenModelOptions(flags).length === 0;
  const status = lone ? statSync(inputs[0], { throwIfNoEntry: false }) : undefined;

  if (status?.isDirectory()) {
    refuse(flags, ['color', 'panels', 'follow'], 'orbits');
    const series = await loadSeries(inputs[0], flags);
    await series.read(0);
    async function* snapshots(): AsyncGenerator<Bodies> {
      for (const index of series.files.keys()) yield series.read(index);
    }
    await plotOrbits(flags.out, snapshots(), { ...options(), ids });
    return 'orbits';
  }
  const results = status?.isFile() && (await readResults(await openSource(inputs[0])));
  if (results) {
    const { kind, columns } = results;
    const what = tableNames[kind];
    refuse(flags, ['plane', 'width', 'center', 'types', 'color', 'size', 'follow'], what);
    if (kind !== 'history') refuse(flags, ['ids'], what);
    if (kind !== 'log') refuse(flags, ['panels'], what);
    const units = unitsFromFlags(flags) ?? unitsOfColumns(columns);
    await plotResults(flags.out, results, { title, theme, panels, ids, units });
    return kind === 'history' ? 'elements' : kind;
  }
  refuse(flags, ['ids', 'panels'], 'one snapshot');
  const bodies = await loadInput(inputs, flags);
  await withPicturing(flags, async (pictured) => plotBodies(flags.out, await pictured(bodies), options()));
  return 'snapshot';
}

export function register(program: Command): void {
  const command = defineCommand(
    program,
    'plot',
    "Draw bodies, the orbits in a folder of snapshots, a log, a profile, a power spectrum, orbital elements, or an ensemble's summary",
    'virial plot galaxy.hdf5 --plane xz --out galaxy.png',
  )
    .requiredOption('--out <file>', 'the .png or .svg file to write')
    .option('--size <pixels>', 'the side of the square of sky (default: 800)', counting)
    .option('--ids <list>', 'for a folder, or its elements: the bodies to follow (default: the ten heaviest)', bodyIds)
    .option(
      '--panels <list>',
      'for a log: energy, error, radii, virial, bound, bound-radii, momenta, counts, binaries (default: those that suit it)',
      (text) => text.split(','),
    );
  command.addOption(
    command.createOption('--theme <name>', 'light is for paper (default: dark)').choices(['dark', 'light']),
  );
  addInputOptions(addViewOptions(command)).action(async (inputs: string[], flags: Flags) => {
    const kind = await draw(inputs, flags);
    report(flags, { kind, out: flags.out }, `drew the ${kind} in ${flags.out}`);
  });
}
