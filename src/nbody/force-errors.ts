/** How far some accelerations are from a float64 direct sum. */
import type { Device } from '../device/device.js';
import { VirialError } from '../errors.js';
import type { Bodies } from './bodies.js';
import { chooseFrame, measureBulk } from './frame.js';
import { directAt } from './gravity/direct.js';
import type { ForceSettings } from './settings.js';
import { setUp, withoutMotion } from './setup.js';

export interface ForceErrors {
  readonly count: number;
  /** Of |a - a_direct| / |a_direct|. */
  readonly median: number;
  readonly percentile99: number;
  readonly worst: number;
}

/** Compares `count` bodies, spread evenly through the input, in float64, or in mixed precision if the device has none. */
export async function forceErrors(
  device: Device,
  bodies: Bodies,
  settings: ForceSettings,
  acceleration: Float64Array,
  count: number,
): Promise<ForceErrors> {
  if (settings.external.length > 0)
    throw new VirialError("the check is of the bodies' own gravity; leave out the external potential");
  const G = bodies.units?.G ?? 1;
  const frame = chooseFrame(measureBulk(bodies, G), G, bodies.time, false);
  const forces = setUp(device, withoutMotion(bodies), frame, {
    ...settings,
    precision: device.capabilities.float64 ? 'double' : 'mixed',
  });
  const { system } = forces;
  try {
    system.load(bodies);
    const size = Math.min(count, bodies.n);
    const places = Array.from({ length: size }, (_, k) => Math.floor((k * bodies.n) / size));
    const field = directAt(forces, ['acceleration'], places);
    await field.evaluate();
    const exact = await system.download(field.values, 3, { scale: frame.length / frame.time ** 2 });
    const errors = Float64Array.from(places, (place) => {
      const first = 3 * system.inputIndex(place);
      const wanted = exact.subarray(first, first + 3);
      const miss = Math.hypot(...wanted.map((a, axis) => acceleration[first + axis] - a));
      return miss === 0 ? 0 : miss / Math.hypot(...wanted);
    }).sort();
    const at = (fraction: number): number => errors[Math.round(fraction * (size - 1))];
    return { count: size, median: at(0.5), percentile99: at(0.99), worst: at(1) };
  } finally {
    system.free();
  }
}
