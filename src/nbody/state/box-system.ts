/** A snapshot of a periodic box on a device, for measures that need only its masses and positions. */
import type { Device } from '../../device/device.js';
import { VirialError } from '../../errors.js';
import { alone, sumOverRanks } from '../../ranks/communicator.js';
import type { Bodies } from '../bodies/bodies.js';
import type { Frame } from './frame.js';
import type { System } from './system.js';
import { systemOf } from './system.js';
import { BodyTable } from './table.js';

/** A mass, a position and a velocity. */
export const boxBytesPerBody = 56;

/** Runs `work` on the bodies, whose total mass is 1 there, and then frees all of its scope. Over ranks each gives its share. */
export async function withBoxSystem<T>(
  device: Device,
  bodies: Bodies,
  box: number,
  work: (system: System) => Promise<T>,
  communicator = alone,
): Promise<T> {
  const { mass, position } = bodies;
  const [totalMass] = sumOverRanks(communicator, [mass.reduce((sum, m) => sum + m, 0)]);
  if (!(totalMass > 0)) throw new VirialError('these bodies have no mass');
  const frame: Frame = {
    ...{ center: [0, 0, 0], drift: [0, 0, 0], epoch: 0 },
    ...{ length: box, time: 1, G: box ** 3 / totalMass, dynamicalTime: 1 },
  };
  const system = systemOf(new BodyTable(device, bodies), frame, undefined, communicator);
  try {
    system.table.uploadAll(system.position, position, { scale: box });
    return await work(system);
  } finally {
    system.scope.free();
  }
}
