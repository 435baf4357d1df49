/** Takes a simulation to its end time for `run` and `resume`: progress, outputs, signals and the summary. */
import { SingleBar } from 'cli-progress';
import { RunError } from '../errors.js';
import type { Plan } from '../nbody/checkpoint.js';
import { gatherValues } from '../nbody/communicator.js';
import { energyError } from '../nbody/conserved.js';
import type { Simulation } from '../nbody/simulation.js';
import { describeForces, short } from './physics.js';
import { note, report, speaks, table } from './report.js';
import type { OutputFlags } from './run-options.js';
import { RunOutputs } from './run-outputs.js';
import { watched } from './viewing.js';

const signals = ['SIGINT', 'SIGTERM'] as const;
const barLength = 10_000;

function announce({ forces, settings, size, communicator }: Simulation, until: number): void {
  const { integrator, dt, eta } = settings;
  const steps = eta === undefined ? `dt ${short(dt)}` : `eta ${eta}, steps up to ${short(dt)}`;
  note(describeForces(forces.system.device, { ...forces.system.bodies, n: size.n }, settings, communicator.size));
  note(`${integrator}, ${steps}, until t = ${short(until, 12)}`);
}

/** Evolves with outputs. Gives the seconds that it took, or throws once a signal has been dealt with. */
async function evolve(
  simulation: Simulation,
  run: Pick<Simulation, 'evolve'>,
  outputs: RunOutputs,
  plan: Plan & { until: number },
  flags: OutputFlags,
): Promise<number> {
  const start = simulation.time;
  const bar = new SingleBar({
    format: '{bar} {percentage}%  t = {time}  {eta_formatted} left',
    clearOnComplete: true,
    etaBuffer: 50,
  });
  let pause = new AbortController();
  let interruption: string | undefined;
  const interrupt = (signal: string): void => {
    interruption = signal;
    pause.abort();
  };
  let checkpointAt = performance.now() + 1000 * flags.checkpointEvery;
  const onProgress = (time: number): void => {
    bar.update((barLength * (time - start)) / (plan.until - start), { time: short(time, 4) });
    if (flags.checkpoint !== undefined && performance.now() >= checkpointAt) pause.abort();
  };

  for (const signal of signals) process.once(signal, interrupt);
  if (speaks) bar.start(barLength, 0, { time: short(start, 4) });
  const startedAt = performance.now();
  let lastStepAt = startedAt;
  try {
    while (simulation.time < plan.until) {
      interruption = gatherValues(simulation.communicator, interruption ?? null).find((signal) => signal) ?? undefined;
      if (interruption) break;
      pause = new AbortController();
      for await (const time of run.evolve({ ...plan, signal: pause.signal, onProgress })) {
        lastStepAt = performance.now();
        await outputs.record();
        onProgress(time);
      }
      await outputs.checkpoint();
      checkpointAt = performance.now() + 1000 * flags.checkpointEvery;
    }
    if (start === simulation.time) await outputs.checkpoint();
  } finally {
    bar.stop();
    await outputs.settle();
    for (const signal of signals) process.off(signal, interrupt);
  }
  if (simulation.time < plan.until) {
    const next =
      flags.checkpoint === undefined
        ? 'with --checkpoint a run can be resumed'
        : `virial resume ${flags.checkpoint} goes on`;
    throw new RunError(`stopped by ${interruption} at t = ${short(simulation.time, 12)}; ${next}`);
  }
  return (lastStepAt - startedAt) / 1000;
}

/** `stored` is the plan of a resumed run, or the end time for a new one whose flags give none. */
export async function drive(
  simulation: Simulation,
  flags: OutputFlags & { technique?: string },
  stored: Plan & { until: number },
  resumed: boolean,
): Promise<void> {
  const { settings, initialEnergy, time: start, communicator } = simulation;
  const { n, massive, bodySteps: earlierBodySteps } = simulation.size;
  const { device } = simulation.forces.system;
  const until = flags.until ?? (flags.steps === undefined ? stored.until : start + flags.steps * settings.dt);
  simulation.requireAhead(until);
  const usualEvery =
    flags.log !== undefined && flags.snapshots === undefined && until > start ? (until - start) / 100 : undefined;
  const plan = { until, every: flags.every ?? stored.every ?? usualEvery };
  const outputs = new RunOutputs(simulation, flags, plan);
  announce(simulation, until);
  await outputs.begin(resumed);
  const seconds = await watched(simulation, flags, (run) => evolve(simulation, run, outputs, plan, flags));
  await outputs.end();
  const final = await simulation.energy();
  await outputs.settle();

  const { time, steps } = simulation;
  const { bodySteps } = simulation.size;
  const relativeError = energyError(initialEnergy, final);
  const bodyStepsPerSecond = seconds > 0 ? (bodySteps - earlierBodySteps) / seconds : 0;
  const perRank = gatherValues(communicator, {
    deviceBytes: device.allocatedBytes,
    hostBytes: 1024 * process.resourceUsage().maxRSS,
  });
  const result = {
    n,
    time,
    steps,
    device: device.backend,
    deviceName: device.name,
    ranks: communicator.size,
    ...settings,
    energy: { initial: initialEnergy.total, final: final.total, relativeError },
    seconds: { total: performance.now() / 1000, evolve: seconds },
    bodyStepsPerSecond,
    deviceBytes: Math.max(...perRank.map((rank) => rank.deviceBytes)),
    hostBytes: Math.max(...perRank.map((rank) => rank.hostBytes)),
    technique: flags.technique,
  };
  const pairs = settings.gravity === 'direct' ? `, ${(bodyStepsPerSecond * massive).toExponential(2)} pairs/s` : '';
  const rows = [
    ['time', `${short(time, 12)}, after ${steps.toLocaleString('en')} ${settings.eta ? 'block ' : ''}steps`],
    ['energy', `${short(initialEnergy.total, 10)} to ${short(final.total, 10)}`],
    ['energy error', relativeError.toExponential(2)],
    ['speed', `${short(seconds, 3)} s, ${bodyStepsPerSecond.toExponential(2)} body steps/s${pairs}`],
    ...(['out', 'snapshots', 'log', 'checkpoint', 'plot'] as const).flatMap((key) =>
      flags[key] === undefined ? [] : [[key, flags[key]]],
    ),
  ];
  report(flags, result, table(rows));
}
