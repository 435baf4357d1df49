/** What `ensemble` and `resume` add to an ensemble: its device, the banner, the progress bar and the summary. */
import type { Device } from '../device/device.js';
import { VirialError } from '../errors.js';
import { readSavedEnsemble } from '../nbody/ensemble/checkpoint.js';
import type { Hand } from '../nbody/ensemble/dealing.js';
import type { OwnResults } from '../nbody/ensemble/ensemble.js';
import { Ensemble } from '../nbody/ensemble/ensemble.js';
import { eventKinds } from '../nbody/integrators/planets/crossings.js';
import { resumedSeconds } from '../nbody/run/cost.js';
import { isSmallEnsemble } from '../nbody/run/placement.js';
import { joinArrays, sumOverRanks } from '../ranks/communicator.js';
import type { Ranks } from '../session/ranks.js';
import { runEnsemble, withOutputs } from '../session/ensemble.js';
import { type Job, withDeviceFor } from './job.js';
import type { PhysicsFlags } from './physics.js';
import { describeForces, short, withUnit } from './physics.js';
import { progressBar } from './progress.js';
import { note, report, table, warn } from './report.js';
import { resumeCommand } from './resume-command.js';
import type { OutputFlags } from './run-options.js';

/** A system whose energy has changed by more is not to be trusted. */
const worstEnergyError = 1e-3;

export function withEnsembleDevice(
  ranks: Ranks,
  flags: OutputFlags,
  { total }: Hand,
  job: Pick<Job, 'cpuSeconds' | 'writtenOn'>,
  work: (device: Device) => Promise<void>,
): Promise<void> {
  return withDeviceFor(
    flags,
    { ...job, isSmall: isSmallEnsemble({ n: total }, ranks.communicator), needsFloat64: () => true },
    work,
    ranks,
  );
}

function summarize(
  ensemble: Ensemble,
  flags: OutputFlags,
  { summaries, seconds, communicator }: OwnResults & { seconds: number },
  start: number,
): void {
  const { device, settings, size, time, steps } = ensemble;
  const kinds = ['survived', ...eventKinds];
  const tally = sumOverRanks(
    communicator,
    kinds.map((kind) => summaries.filter(({ outcome }) => outcome === kind).length),
  );
  const outcomes = Object.fromEntries(kinds.map((kind, k) => [kind, tally[k]]));
  const ownErrors = Float64Array.from(summaries.map(({ energyError }) => energyError).filter(Number.isFinite));
  const errors = joinArrays(communicator, ownErrors).sort();
  const energyError = { median: errors.at(errors.length >> 1) ?? NaN, worst: errors.at(-1) ?? NaN };
  const ownSpans = summaries.reduce(
    (sum, summary) => sum + Math.max(0, Math.sign(time - start) * (summary.time - start)),
    0,
  );
  const [spans] = sumOverRanks(communicator, [ownSpans]);
  const systemStepsPerSecond = seconds > 0 ? spans / settings.dt / seconds : 0;
  const result = {
    ...{
      systems: size,
      time,
      steps,
      device: device.backend,
      deviceName: device.name,
      ranks: communicator.size,
      ...settings,
    },
    ...{ outcomes, energyError, seconds: { total: performance.now() / 1000, evolve: seconds }, systemStepsPerSecond },
  };
  const counts = Object.entries(outcomes).flatMap(([kind, count]) =>
    count ? [`${kind} ${count.toLocaleString('en')}`] : [],
  );
  const figures = `median ${energyError.median.toExponential(2)}, worst ${energyError.worst.toExponential(2)}`;
  const rows = [
    ['time', `${short(time, 12)}, after ${steps.toLocaleString('en')} steps`],
    ['outcomes', counts.join(', ')],
    ['energy error', errors.length > 0 ? figures : 'not known under these forces'],
    ['speed', `${short(seconds, 3)} s, ${systemStepsPerSecond.toExponential(2)} system steps/s`],
    ...(['out', 'summary', 'events', 'checkpoint'] as const).flatMap((key) =>
      flags[key] === undefined ? [] : [[key, flags[key]]],
    ),
  ];
  report(flags, result, table(rows));
  const spoilt = errors.filter((error) => error > worstEnergyError).length;
  if (spoilt > 0)
    warn(
      `the energy error of ${spoilt} of the systems is over ${worstEnergyError}; run those with a shorter --dt, or with ias15`,
    );
}

export async function driveEnsemble(
  ensemble: Ensemble,
  { total: n, systems: { units } }: Hand,
  flags: OutputFlags,
  until: number,
): Promise<void> {
  const { device, settings, size, time: start } = ensemble;
  note(
    `${size.toLocaleString('en')} systems, ${describeForces(device, { n, units }, settings, ensemble.communicator.size)}`,
  );
  note(
    `${settings.integrator}, dt ${short(settings.dt)}, until t = ${withUnit(short(until, 12), units?.labels?.time)}`,
  );
  const bar = progressBar(start, until);
  const howToResume = flags.checkpoint && `to go on: ${resumeCommand(flags.checkpoint, flags)}`;
  const outcome = await runEnsemble(ensemble, flags, { until, onProgress: bar.show, howToResume }).finally(bar.stop);
  summarize(ensemble, flags, outcome, start);
}

export async function resumeEnsemble(
  ranks: Ranks,
  path: string,
  flags: OutputFlags & Pick<PhysicsFlags, 'precision'>,
): Promise<void> {
  const stray = (['steps', 'format', 'split', 'snapshots', 'every', 'log', 'plot', 'view'] as const).find(
    (key) => flags[key] !== undefined,
  );
  if (stray) throw new VirialError(`${path} is an ensemble's checkpoint, and --${stray} does not apply to one`);
  const { until: stored, ...saved } = await readSavedEnsemble(path, { precision: flags.precision }, ranks.communicator);
  const until = flags.until ?? stored;
  if (until === undefined) throw new VirialError(`${path} holds no end time; give --until T`);
  const { writtenOn, hand } = saved;
  const job = { cpuSeconds: () => resumedSeconds(writtenOn, hand.total), writtenOn };
  await withOutputs(ranks.communicator, { ...flags, inputs: [path] }, saved.run, () =>
    withEnsembleDevice(ranks, flags, hand, job, async (device) =>
      driveEnsemble(await Ensemble.restore(device, saved), hand, flags, until),
    ),
  );
}
