/** An ensemble with its files, checkpoints and signals. */
import { VirialError } from '../errors.js';
import { writeEnsembleCheckpoint } from '../nbody/ensemble/checkpoint.js';
import type { Ensemble, OwnResults } from '../nbody/ensemble/ensemble.js';
import { writeEndings, writeSummary, writeSystems } from '../nbody/ensemble/tables.js';
import type { AdvanceOptions } from '../nbody/run/course.js';
import type { Communicator } from '../ranks/communicator.js';
import { Claims } from './claims.js';
import { spareCheckpoints } from './earlier.js';
import type { OutputOptions, RunOptions } from './options.js';
import { checkPlaces } from './places.js';
import { interruptible } from './signals.js';
import { inStretches } from './stretches.js';

export interface EnsembleOutputs extends Pick<
  OutputOptions,
  'out' | 'events' | 'checkpoint' | 'checkpointEvery' | 'overwrite' | 'inputs'
> {
  readonly summary?: string;
}

type Course = Pick<RunOptions, 'until' | 'onProgress' | 'howToResume'>;

/** Checks and claims the outputs for as long as `work` takes. `run` is the number of an ensemble that is being resumed. */
export async function withOutputs<T>(
  { rank }: Communicator,
  outputs: EnsembleOutputs,
  run: number | undefined,
  work: () => Promise<T>,
): Promise<T> {
  const { out, summary, events } = outputs;
  if (out !== undefined && !/\.csv$/i.test(out))
    throw new VirialError(`an ensemble's bodies are written as CSV, so end ${out} in .csv`);
  // One rank looks after the files.
  if (rank > 0) return work();
  const claims = new Claims();
  try {
    await claims.take(await checkPlaces(outputs, summary === undefined ? [] : [summary]));
    await spareCheckpoints(outputs, [out, summary, events], run);
    return await work();
  } finally {
    claims.release();
  }
}

function evolve(ensemble: Ensemble, outputs: EnsembleOutputs, course: Course, interrupted: AbortSignal): Promise<void> {
  const { checkpoint } = outputs;
  const { until } = course;
  const evolving = {
    kind: 'an ensemble',
    communicator: ensemble.communicator,
    advance: (options: AdvanceOptions) => ensemble.advance(until, options),
    hasEnded: () => ensemble.time === until,
    checkpoint: async () =>
      checkpoint === undefined ? undefined : writeEnsembleCheckpoint(checkpoint, ensemble, until),
    now: () => ({ time: ensemble.time }),
  };
  return inStretches(evolving, { ...outputs, ...course }, interrupted);
}

async function writeResults({ summary, events, out }: EnsembleOutputs, results: OwnResults): Promise<void> {
  if (summary !== undefined) await writeSummary(summary, results);
  if (events !== undefined) await writeEndings(events, results);
  if (out !== undefined) await writeSystems(out, results);
}

/** Takes the ensemble to `until` and writes its outputs. It gives this rank's results. `seconds` leaves the writing out. */
export function runEnsemble(
  ensemble: Ensemble,
  outputs: EnsembleOutputs,
  course: Course,
): Promise<OwnResults & { seconds: number }> {
  if (outputs.events !== undefined && !ensemble.settings.events)
    throw new VirialError('--events needs --collisions, --escape or --encounter');
  return interruptible(async (interrupted) => {
    const startedAt = performance.now();
    await evolve(ensemble, outputs, course, interrupted);
    const seconds = (performance.now() - startedAt) / 1000;
    const results = await ensemble.ownResults();
    await writeResults(outputs, results);
    return { ...results, seconds };
  });
}
