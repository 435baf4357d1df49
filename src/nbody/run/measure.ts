/** Measures of bodies that are not being run: their bound part, their binaries and their profiles. */
import type { Device } from '../../device/device.js';
import { VirialError } from '../../errors.js';
import { tuple } from '../../kernel/index.js';
import { checkKeys } from '../../keys.js';
import { alone } from '../../ranks/communicator.js';
import type { Bodies } from '../bodies/bodies.js';
import { emptyBodies } from '../bodies/bodies.js';
import type { BoundPart, Core } from '../diagnostics/bound.js';
import { Unbinding } from '../diagnostics/bound.js';
import type { Profile } from '../diagnostics/profile.js';
import { binProfile } from '../diagnostics/profile.js';
import type { Binary, StructureReport } from '../diagnostics/structure.js';
import { Structure } from '../diagnostics/structure.js';
import type { Forces } from '../gravity/solver.js';
import { forces as forcesOf } from './forces.js';
import type { Gravity } from './options.js';
import { checkGravityKeys } from './options.js';
import { prepare, setupFor, surveyed } from './prepare.js';
import { regimeOf, settleForces } from './settings.js';
import { usualSoftening } from './softening.js';

function requireIsolated({ cosmology }: Bodies): void {
  if (cosmology) throw new VirialError('this measures an isolated system, not a cosmological box; see power and halos');
}

/** Puts the bodies on the device for as long as `work` takes, softened as a run of them would be. */
async function onDevice<T>(
  device: Device,
  bodies: Bodies,
  gravity: Gravity | undefined,
  work: (forces: Forces) => Promise<T>,
): Promise<T> {
  checkGravityKeys(gravity);
  requireIsolated(bodies);
  const found = surveyed(bodies, alone);
  const softening = regimeOf(bodies, found, alone, {}).regime === 'collisionless' ? usualSoftening(found) : 0;
  const settings = settleForces(device, found, { gravity }, { softening, mayApproximate: true });
  const { forces } = await prepare(device, { bodies, columns: {} }, setupFor(found, bodies.time, settings));
  return work(forces).finally(() => forces.system.scope.free());
}

/** The potentials matter only to the count of escapers. */
const coreOf = ({ system }: Forces): Promise<StructureReport> =>
  new Structure(system).measure(system.frame.epoch, system.scope.buffer(tuple(system.wide, 1), system.n));

export interface BoundBodies extends BoundPart, Core {
  /** 1 for each bound body and 0 for the rest. */
  readonly isBound: Uint8Array;
}

/** The bodies that are bound to each other, with the density centre, in their own units. */
export function boundBodies(device: Device, bodies: Bodies, options: { gravity?: Gravity } = {}): Promise<BoundBodies> {
  checkKeys('boundBodies()', options, { gravity: true });
  return onDevice(device, bodies, options.gravity, async (forces) => {
    const { center, coreRadius, binaries } = await coreOf(forces);
    const field = forces.gravity(forces, ['potential']);
    await field.evaluate();
    const unbinding = new Unbinding(forces);
    const part = await unbinding.measure(bodies.time, field.values, { center, coreRadius, binaries });
    const isBound = await unbinding.membership();
    return { ...part, center, coreRadius, isBound };
  });
}

export const densityCenter = async (device: Device, bodies: Bodies): Promise<Core['center']> =>
  (await onDevice(device, bodies, undefined, coreOf)).center;

/** The bound pairs of stars that are each other's nearest, the hardest first. */
export async function findBinaries(device: Device, bodies: Bodies): Promise<Binary[]> {
  const { binaries } = await onDevice(device, bodies, undefined, coreOf);
  return binaries.sort((a, b) => b.bindingEnergy - a.bindingEnergy);
}

export interface ProfileOptions {
  /** The types to measure. Default: all. */
  readonly types?: readonly number[];
  /** Takes only the bodies of this origin, for the centre too. */
  readonly origin?: number;
  /** Rings about the z axis, in place of shells. */
  readonly cylindrical?: boolean;
  /** Default: from 8 to 40, by the number of bodies. */
  readonly bins?: number;
  /** Default: the density centre, of all types. */
  readonly center?: readonly number[];
}

const mostBins = 1000;

/** The bodies whose `key` is among these. */
function having(bodies: Bodies, key: 'type' | 'origin', wanted: readonly number[] | undefined): Bodies {
  if (!wanted) return bodies;
  const values = bodies[key];
  const chosen = new Uint32Array(bodies.n)
    .map((_, body) => body)
    .filter((body) => values && wanted.includes(values[body]));
  if (chosen.length === 0) {
    const present = values ? `${key}s ${[...new Set(values)].sort((a, b) => a - b).join(', ')}` : `no ${key}s`;
    throw new VirialError(`no body has ${key} ${wanted.join(' or ')}; these bodies have ${present}`);
  }
  const some = {
    ...emptyBodies(chosen.length),
    units: bodies.units,
    type: bodies.type && Uint8Array.from(chosen, (body) => bodies.type![body]),
  };
  chosen.forEach((body, k) => {
    some.mass[k] = bodies.mass[body];
    for (let axis = 0; axis < 3; axis++) {
      some.position[3 * k + axis] = bodies.position[3 * body + axis];
      some.velocity[3 * k + axis] = bodies.velocity[3 * body + axis];
    }
  });
  return some;
}

const pointsInRing = 128;

/** A disc pulls otherwise than a sphere of its mass, so its circular speed comes from test particles in its plane. */
async function speedsInPlane(
  device: Device,
  bodies: Bodies,
  center: readonly number[],
  radii: number[],
): Promise<number[]> {
  const probed = { ...emptyBodies(bodies.n + radii.length * pointsInRing), units: bodies.units };
  probed.mass.set(bodies.mass);
  probed.position.set(bodies.position);
  const spokes = Array.from({ length: pointsInRing }, (_, k) => (2 * Math.PI * k) / pointsInRing).map((angle) => [
    Math.cos(angle),
    Math.sin(angle),
    0,
  ]);
  const placeOf = (ring: number, spoke: number): number => 3 * (bodies.n + ring * pointsInRing + spoke);
  radii.forEach((radius, ring) =>
    spokes.forEach((spoke, k) =>
      probed.position.set(
        spoke.map((x, axis) => center[axis] + radius * x),
        placeOf(ring, k),
      ),
    ),
  );
  const softening = (usualSoftening({ ...surveyed(bodies, alone), leastOwnSoftening: 0 }) as number) / 2;
  const { acceleration } = await forcesOf(device, probed, {
    gravity: { solver: 'auto', softening, softeningKind: 'spline' },
  });
  return radii.map((radius, ring) => {
    const inward = spokes.reduce(
      (sum, [x, y], k) => sum - x * acceleration[placeOf(ring, k)] - y * acceleration[placeOf(ring, k) + 1],
      0,
    );
    return Math.sqrt((radius * Math.max(0, inward)) / pointsInRing);
  });
}

/** Density, enclosed mass, circular speed, rotation and dispersion against radius, of the chosen bodies alone. */
export async function profile(
  device: Device,
  bodies: Bodies,
  options: ProfileOptions = {},
): Promise<Profile & { center: readonly number[] }> {
  checkKeys('profile()', options, { types: true, origin: true, cylindrical: true, bins: true, center: true });
  requireIsolated(bodies);
  const { types, origin, cylindrical = false } = options;
  const system = having(bodies, 'origin', origin === undefined ? undefined : [origin]);
  const chosen = having(system, 'type', types);
  const { bins = Math.max(8, Math.min(40, Math.round(Math.sqrt(chosen.n) / 5))) } = options;
  if (!(Number.isInteger(bins) && bins >= 1 && bins <= mostBins)) {
    throw new VirialError(`a profile has from 1 to ${mostBins} bins, not ${bins}`);
  }
  const center = options.center ?? (await densityCenter(device, system));
  if (center.length !== 3 || !center.every(Number.isFinite)) throw new VirialError('a centre is three numbers');
  const binned = binProfile(chosen, { center, cylindrical, bins });
  const circularSpeed = cylindrical ? await speedsInPlane(device, chosen, center, binned.radius) : binned.circularSpeed;
  return { ...binned, circularSpeed, center };
}
