/** What is in a run's outputs already: its own earlier work, which it goes on with, or someone else's. */
import { VirialError } from '../errors.js';
import { hasContent } from '../io/files.js';
import { runOfCheckpoint } from '../nbody/run/checkpoint/checkpoint.js';
import type { Simulation } from '../nbody/run/simulation.js';
import type { EventFile } from './event-file.js';
import { logBeginsWith } from './log.js';
import type { OutputOptions } from './options.js';
import type { Row, RunTable } from './run-table.js';
import type { Series } from './series.js';

export interface Records {
  readonly log?: RunTable;
  readonly series?: Series;
  readonly events?: EventFile;
}

/** The rows of the log and of the series' list that are this run's own. */
export type OwnRows = Partial<Record<'log' | 'series', readonly Row[]>>;

function refuseUnless(overwrite: boolean | undefined, problem: string): undefined {
  if (overwrite) return undefined;
  throw new VirialError(`${problem}; name another, or give --overwrite to replace it`);
}

/** Refuses to replace any checkpoint but that of `run` by its next, or anything else by a checkpoint. */
export async function spareCheckpoints(
  { checkpoint, overwrite }: OutputOptions,
  others: readonly (string | undefined)[],
  run?: number,
): Promise<void> {
  if (checkpoint !== undefined && (await hasContent(checkpoint))) {
    const found = await runOfCheckpoint(checkpoint);
    if (found === undefined) refuseUnless(overwrite, `${checkpoint} exists, and is no checkpoint`);
    else if (found !== run)
      refuseUnless(overwrite, `${checkpoint} is another run's checkpoint, which virial resume goes on with`);
  }
  for (const path of others) {
    if (path === undefined || !(await hasContent(path))) continue;
    if ((await runOfCheckpoint(path)) !== undefined) refuseUnless(overwrite, `${path} is a checkpoint`);
  }
}

/** Refuses to replace what is another run's, unless that is allowed. Without a simulation, all that is there is another's. */
export async function findOwnRows(
  { log, series, events }: Records,
  options: OutputOptions,
  simulation?: Simulation,
): Promise<OwnRows> {
  const refuse = (problem: string): undefined => refuseUnless(options.overwrite, problem);
  const ownRowsOf = async (
    table: RunTable,
    what: string,
    beginsWith: (simulation: Simulation, rows: readonly Row[]) => Promise<boolean> | boolean,
  ): Promise<readonly Row[] | undefined> => {
    const earlier = await table.read();
    if (!earlier) return undefined;
    const { run, rows } = earlier;
    if (!rows) return refuse(`${table.path} exists, and is no ${what}`);
    const isOwn = simulation && (run === undefined ? await beginsWith(simulation, rows) : run === simulation.runNumber);
    return isOwn ? rows : refuse(`${table.path} is another run's ${what}`);
  };

  await spareCheckpoints(options, [options.out], simulation?.runNumber);
  if (events && !(await events.isOwn(simulation))) refuse(`${events.path} exists, and does not hold this run's events`);

  const ofLog = log && (await ownRowsOf(log, 'log', logBeginsWith));
  if (!series) return { log: ofLog };
  const ofSeries = await ownRowsOf(series.list, 'series', (run, rows) => series.beginsWith(run, rows));
  if (!ofSeries && (await series.present()).length > 0) refuse(`${series.folder} holds another run's snapshots`);
  return { log: ofLog, series: ofSeries };
}
