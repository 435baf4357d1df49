/** What kernels are built on: a table of bodies in internal units, as wide as the device allows, and a scope for their buffers. */
import type { DeviceBuffer } from '../../device/buffer.js';
import type { Device } from '../../device/device.js';
import { Scope } from '../../device/scope.js';
import type { NumberType, Vec3, VectorType, Wide } from '../../kernel/index.js';
import { tuple, vec3Of, wideType } from '../../kernel/index.js';
import type { Communicator } from '../../ranks/communicator.js';
import { alone } from '../../ranks/communicator.js';
import type { Bodies, Motion } from '../bodies/bodies.js';
import { attributesOf } from '../bodies/bodies.js';
import { placedIn } from '../space/space.js';
import type { Frame } from './frame.js';
import { massUnit, originAt, speedUnit } from './frame.js';
import { Lasting } from './lasting.js';
import type { BodyTable } from './table.js';

export interface System {
  readonly device: Device;
  readonly table: BodyTable;
  /** Owns the table, and whatever else lives as long as the system. */
  readonly scope: Scope;
  /** Belongs to the scope too, until the system hands it on. */
  readonly lasting: Lasting;
  readonly frame: Frame;
  /** The ranks whose systems together are all the bodies. */
  readonly communicator: Communicator;
  readonly n: number;
  readonly massive: number;
  /** Whether all the massive bodies weigh the same. */
  readonly equalMasses: boolean;
  readonly wide: NumberType<Wide>;
  readonly vector: VectorType<Vec3<Wide>>;
  /** Each body's mass and, if bodies differ in it, its softening length. The host has both, so it is no column. */
  readonly properties: DeviceBuffer<Wide[]>;
  readonly ownSoftening: boolean;
  /** The lengths that then occur, rising and in internal units, if there are no more than eight. */
  readonly fewLengths?: readonly number[];
  readonly position: DeviceBuffer<Vec3<Wide>>;
  readonly velocity: DeviceBuffer<Vec3<Wide>>;
}

function allMassiveWeigh(common: number, mass: Float64Array): boolean {
  for (let k = 0; k < mass.length; k++) if (mass[k] !== common && mass[k] !== 0) return false;
  return true;
}

function fewDistinct(values: Float64Array): number[] | undefined {
  const found = new Set<number>();
  for (let k = 0; k < values.length && found.size <= 8; k++) {
    if (values[k] !== values[k - 1]) found.add(values[k]);
  }
  return found.size <= 8 ? [...found].sort((a, b) => a - b) : undefined;
}

/** `lengths` are the bodies' softening lengths, if they differ. If this fails, the table is freed. */
export function systemOf(table: BodyTable, frame: Frame, lengths?: Float64Array, communicator = alone): System {
  const { device, n, massive } = table;
  const { mass } = table.bodies;
  const wide = wideType(device.capabilities);
  const vector = vec3Of(wide);
  const scope = new Scope(device);
  scope.own(table);
  try {
    const properties = scope.buffer(tuple(wide, lengths ? 2 : 1), n);
    const unit = massUnit(frame);
    if (lengths) table.upload(properties, (index, k) => (k === 1 ? lengths[index] / frame.length : mass[index] / unit));
    else table.uploadAll(properties, mass, { scale: unit });
    const firstMass = mass[table.indexAt(0)];
    return {
      ...{ device, table, scope, frame, communicator, n, massive, wide, vector, properties },
      lasting: scope.own(new Lasting(device, communicator)),
      equalMasses: allMassiveWeigh(firstMass, mass),
      ownSoftening: lengths !== undefined,
      fewLengths: lengths && fewDistinct(lengths)?.map((length) => length / frame.length),
      position: table.column('position', vector),
      velocity: table.column('velocity', vector),
    };
  } catch (error) {
    scope.free();
    throw error;
  }
}

/** The system of the bodies that a rank holds after a migration, which has yet to fill its columns and properties. */
export function systemAfterMove(before: System, table: BodyTable): System {
  const { device, lasting, vector } = before;
  const { n, massive } = table;
  const scope = new Scope(device);
  scope.own(table);
  before.scope.release(lasting);
  scope.own(lasting);
  return {
    ...{ ...before, table, scope, n, massive, equalMasses: false },
    properties: scope.buffer(before.properties.type, n),
    position: table.column('position', vector),
    velocity: table.column('velocity', vector),
  };
}

/** Functions that give one number of a body's position and velocity in internal units, from the user's at `time`. */
export function internalMotion(
  frame: Frame,
  time: number,
): Record<keyof Motion, (value: number, axis: number) => number> {
  const origin = originAt(frame, time);
  const speed = speedUnit(frame);
  return {
    position: (x, axis) => (x - origin[axis]) / frame.length,
    velocity: (v, axis) => (v - frame.drift[axis]) / speed,
  };
}

/** Sets all positions and velocities from the user's. */
export function loadMotion(system: System, bodies: Motion & Pick<Bodies, 'time'>): void {
  const { table, frame } = system;
  table.uploadAll(system.position, bodies.position, { scale: frame.length, offset: originAt(frame, bodies.time) });
  table.uploadAll(system.velocity, bodies.velocity, { scale: speedUnit(frame), offset: frame.drift });
}

/** The bodies in the user's units and in arrays of their own, given that the state is that of `time`. */
export async function readSystem(system: System, time: number): Promise<Bodies> {
  const { table, frame } = system;
  const position = await table.download(system.position, 3, { scale: frame.length, offset: originAt(frame, time) });
  const velocity = await table.download(system.velocity, 3, { scale: speedUnit(frame), offset: frame.drift });
  return placedIn(frame.space, { ...attributesOf(table.bodies), position, velocity, time });
}
