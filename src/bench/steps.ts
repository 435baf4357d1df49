/** Times whole leapfrog steps of the code that `run` uses, after checking its forces. */
import type { Device } from '../device/device.js';
import type { Bodies } from '../nbody/bodies.js';
import type { ForceErrors } from '../nbody/force-errors.js';
import { forceErrors } from '../nbody/force-errors.js';
import { plummer } from '../nbody/models/plummer.js';
import type { SimulationOptions } from '../nbody/options.js';
import { leapfrog } from '../nbody/options.js';
import type { ForceSettings } from '../nbody/settings.js';
import { Simulation } from '../nbody/simulation.js';
import { quantile } from './measurement.js';

const dt = 2 ** -12;

/** A Plummer sphere whose masses run from half to one and a half times the mean. */
export function unequalPlummer(n: number): Bodies {
  const bodies = plummer({ n, seed: 1 });
  return { ...bodies, mass: bodies.mass.map((mass, body) => mass * (0.5 + ((body * 0.6180339887498949) % 1))) };
}

/** Errors of some accelerations against float64, on the CPU if the device has none. */
export async function errorsOf(
  device: Device,
  bodies: Bodies,
  settings: ForceSettings,
  acceleration: Float64Array,
): Promise<ForceErrors> {
  const count = device.capabilities.float64 && !device.capabilities.simd ? 4096 : 512;
  if (device.capabilities.float64) return forceErrors(device, bodies, settings, acceleration, count);
  const cpu = await (await import('../device/open.js')).openDevice('cpu');
  return forceErrors(cpu, bodies, settings, acceleration, count).finally(() => cpu.close());
}

export interface StepTiming {
  readonly seconds: number;
  readonly errors: ForceErrors;
  readonly bytesPerBody: number;
}

export async function timeSteps(device: Device, bodies: Bodies, options: SimulationOptions): Promise<StepTiming> {
  const before = device.allocatedBytes;
  const simulation = await Simulation.create(device, bodies, { ...options, integrator: leapfrog({ dt }) });
  try {
    const acceleration = await simulation.ownAcceleration();
    const timeOf = async (steps: number): Promise<number> => {
      const start = performance.now();
      await simulation.advance(simulation.time + steps * dt);
      return (performance.now() - start) / 1000 / steps;
    };
    await timeOf(1);
    const steps = Math.ceil(0.2 / (await timeOf(1)));
    const times = [await timeOf(steps), await timeOf(steps), await timeOf(steps)];
    const bytesPerBody = (device.allocatedBytes - before) / bodies.n;
    simulation.free();
    return {
      seconds: quantile(times, 0.5),
      bytesPerBody,
      errors: await errorsOf(device, bodies, simulation.settings, acceleration),
    };
  } finally {
    simulation.free();
  }
}
