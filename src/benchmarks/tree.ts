/** The tree on a Plummer sphere with softening 0.01: whole steps against error, with the share of each phase. */
import type { Device } from '../device/device.js';
import { isCpu, isLargeGpu } from '../device/device.js';
import type { Bodies } from '../nbody/bodies/bodies.js';
import { forceErrors } from '../nbody/run/force-errors.js';
import { survey } from '../nbody/state/survey.js';
import { plummer } from '../nbody/models/plummer.js';
import { drawOnThreads } from '../nbody/models/threads.js';
import { direct, tree } from '../nbody/run/options.js';
import { prepare, setupFor } from '../nbody/run/prepare.js';
import { TreeField } from '../nbody/gravity/tree/tree.js';
import { defaultTheta } from '../nbody/gravity/tree/tuning.js';
import type { Measurement } from './measurement.js';
import { requireWithin } from './measurement.js';
import { medianError, timeSteps } from './steps.js';

const softening = 0.01;
const precision = 'single';
/** The angle at which the errors are no more than Bonsai's at its 0.5. */
const fineTheta = 0.52;

/** Each phase's percentage of one evaluation, with a wait after each. */
async function phaseShares(device: Device, bodies: Bodies, theta: number): Promise<Record<string, number>> {
  const settings = {
    gravity: 'tree',
    softening,
    softeningKind: 'plummer',
    precision,
    external: [],
    forces: [],
  } as const;
  const { forces } = await prepare(device, { bodies, columns: {} }, setupFor(survey(bodies), 0, settings));
  try {
    const field = new TreeField(forces, ['acceleration'], theta);
    await field.evaluate();
    await device.finish();
    const times = [performance.now()];
    const names: string[] = [];
    field.onPhase = async (name) => {
      await device.finish();
      names.push(name);
      times.push(performance.now());
    };
    await field.evaluate();
    const whole = times[names.length] - times[0];
    return Object.fromEntries(
      names.map((name, k) => [`${name} %`, Math.round((100 * (times[k + 1] - times[k])) / whole)]),
    );
  } finally {
    forces.system.scope.free();
  }
}

async function measure(device: Device, bodies: Bodies, theta: number, remark = ''): Promise<Measurement> {
  const name = `N = ${bodies.n.toLocaleString('en')}, theta ${theta}${remark}`;
  const { seconds, acceleration, settings, bytesPerBody } = await timeSteps(device, bodies, {
    gravity: tree({ softening, theta }),
    precision,
  });
  requireWithin(name, medianError(bodies, softening, acceleration), 3e-3 * theta ** 3);
  // A percentile takes more bodies than the host has time for.
  const errors = await forceErrors(device, bodies, settings, acceleration, isCpu(device) ? 2048 : 8192);
  const figures = { 'median error': errors.median, '99th percentile': errors.percentile99, 'bytes/body': bytesPerBody };
  return { name, seconds, figures: { ...figures, ...(await phaseShares(device, bodies, theta)) } };
}

export async function* benchTree(device: Device, size?: number): AsyncGenerator<Measurement> {
  const large = isLargeGpu(device);
  const bodies = plummer({ n: size ?? (large ? 1_048_576 : 100_000), seed: 1 });
  for (const theta of size ? [fineTheta] : [0.3, fineTheta, defaultTheta, 0.8])
    yield await measure(device, bodies, theta);
  if (size) return;
  const position = bodies.position.slice().fill(1e12, 0, 3);
  yield await measure(device, { ...bodies, position }, fineTheta, ', one at 1e12');
  if (!large) return;
  const many = await drawOnThreads('plummer', { n: 10 * bodies.n, seed: 1 });
  for (const theta of [fineTheta, defaultTheta]) yield await measure(device, many, theta);
}

/** Steps by both solvers about the size at which `auto` changes from one to the other. */
export async function* benchCrossover(device: Device, size?: number): AsyncGenerator<Measurement> {
  const usual = isCpu(device) ? [4096, 8192, 16_384, 32_768] : [32_768, 65_536, 98_304, 131_072];
  for (const n of size ? [size] : usual) {
    const bodies = plummer({ n, seed: 1 });
    for (const gravity of [direct({ softening }), tree({ softening })]) {
      const name = `N = ${n.toLocaleString('en')}, ${gravity.solver}`;
      const { seconds, acceleration } = await timeSteps(device, bodies, { gravity, precision });
      const median = medianError(bodies, softening, acceleration);
      requireWithin(name, median, 5e-4);
      yield { name, seconds, figures: { 'median error': median } };
    }
  }
}
