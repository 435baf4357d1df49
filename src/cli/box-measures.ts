/** What `power` and `halos` share: a snapshot of a box goes in, and a table and a chart come out. */
import type { Command } from 'commander';
import type { Device } from '../device/device.js';
import { VirialError } from '../errors.js';
import type { Bodies } from '../nbody/bodies/bodies.js';
import type { Ranks } from '../session/ranks.js';
import { measuringSeconds, onRanks, withDevice } from './device.js';
import { type FileFlags, addFileOptions, loadInput } from './input.js';
import { type CommonFlags, positive } from './options.js';
import { note } from './report.js';

/** What a cell of a mesh takes one core in WebAssembly. */
const secondsPerCell = 3e-8;

export interface MeasureFlags extends CommonFlags, FileFlags {
  box?: number;
  out?: string;
  plot?: string;
}

export function addMeasureOptions(command: Command, table: string, chart: string): Command {
  return addFileOptions(command)
    .argument('<inputs...>', 'files of bodies, which are joined')
    .option('--out <file.csv>', table)
    .option('--plot <file>', `a chart of ${chart}: .png or .svg`)
    .option('--box <L>', 'the side of the periodic cube (default: that of a cosmological file)', positive);
}

type TableWriter = (header: readonly string[], rows: number, row: (index: number) => number[]) => Promise<void>;

/** The bodies are this rank's share, and `n` counts all. Only rank 0 has a `plot`, and only its `writeTable` writes. */
interface Measuring {
  readonly ranks: Ranks;
  readonly device: Device;
  readonly bodies: Bodies;
  readonly n: number;
  readonly plot?: string;
  readonly writeTable: TableWriter;
}

/** Checks the outputs before the bodies are read. */
export async function measureBox(
  inputs: readonly string[],
  { box, ...flags }: MeasureFlags & { mesh?: number },
  measure: (measuring: Measuring) => Promise<void>,
): Promise<void> {
  const { out, plot } = flags;
  if (out === undefined && plot === undefined) throw new VirialError('give --out FILE.csv, --plot FILE.png, or both');
  if (out === plot) throw new VirialError(`--out and --plot both name ${out}`);
  const { checkWritable, writeAtomically } = await import('../io/files.js');
  const { csvChunks } = await import('../io/csv.js');
  const { requireBox } = await import('../nbody/space/universe.js');
  if (plot !== undefined) (await import('../viewer/plot/files.js')).checkPicture(plot);
  const paths = [out, plot].filter((path) => path !== undefined);
  const { sumOverRanks } = await import('../ranks/communicator.js');

  await onRanks(async (ranks) => {
    const writes = ranks.rank === 0;
    if (writes) for (const path of paths) await checkWritable(path, inputs);
    const bodies = await loadInput(inputs, flags, ranks);
    requireBox(bodies, box, 'this measure');
    const [n] = sumOverRanks(ranks.communicator, [bodies.n]);
    const writeTable: TableWriter = async (header, rows, row) => {
      if (writes && out !== undefined) await writeAtomically(out, csvChunks(header, rows, row));
    };
    const measuring = { ranks, bodies, n, plot: writes ? plot : undefined, writeTable };
    const cpuSeconds = measuringSeconds(n) + secondsPerCell * (flags.mesh ?? 0) ** 3;
    await withDevice({ ...flags, cpuSeconds }, (device) => measure({ ...measuring, device }), ranks);
  });
  note(`wrote ${paths.join(' and ')}`);
}
