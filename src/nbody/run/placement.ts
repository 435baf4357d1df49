/** What a job asks of a device, for choosing one. It goes by the bodies alone, so a resumed run gets the same. */
import type { Device, DeviceKind } from '../../device/device.js';
import { kindOf } from '../../device/device.js';
import { openInterpreter } from '../../device/interpreter.js';
import type { Communicator } from '../../ranks/communicator.js';
import { sumOverRanks } from '../../ranks/communicator.js';
import type { Attributes, Bodies } from '../bodies/bodies.js';
import { countMassive } from '../bodies/bodies.js';
import { methodNamed } from '../integrators/methods.js';
import type { Survey } from '../state/survey.js';
import { planetWorkIn } from './method-choice.js';
import type { SimulationOptions } from './options.js';
import { surveyed } from './prepare.js';
import type { Settings } from './settings.js';
import { regimeOf, settle } from './settings.js';
import { countTightPairs } from './tight-pairs.js';

/**
 * Up to so many pairs, the CPU is quicker than a GPU. In a run, a step of them takes no longer than the launches and the
 * waits of a card. A cluster's steps have few bodies each, and wait for the single threads that move its groups.
 * For one instant, they take less than the second in which a card starts up.
 */
const mostPairs = { run: 2 ** 16, cluster: 2 ** 18, instant: 2 ** 28 };
/** A body's own step costs about as much as so many pairs. */
const pairsPerBody = 16;

export function isSmallJob(share: Attributes, communicator: Communicator, job: keyof typeof mostPairs): boolean {
  const [n] = sumOverRanks(communicator, [share.n]);
  if (n * pairsPerBody > mostPairs[job]) return false;
  const [massive] = sumOverRanks(communicator, [countMassive(share.mass)]);
  return n * massive <= mostPairs[job];
}

/** A GPU's thread is some twenty times slower than a core, so it takes about so many bodies to gain by one. */
const fewestInEnsemble = 1024;

export const isSmallEnsemble = ({ n }: Pick<Bodies, 'n'>, { size }: Communicator): boolean =>
  n < fewestInEnsemble * size;

/** The method that is named, that events or forces on orbits call for, or that a few bodies get. The last two take a survey. */
export function methodAskedFor(
  share: Bodies,
  communicator: Communicator,
  options: SimulationOptions,
): string | undefined {
  const name = options.integrator?.name;
  if (name !== undefined || share.cosmology || options.box) return name;
  if (!planetWorkIn(options) && !isSmallJob(share, communicator, 'cluster')) return undefined;
  return foreseen(share, communicator, options).settings.integrator;
}

/** What a run would settle on if it had the CPU. */
export function foreseen(
  share: Bodies,
  communicator: Communicator,
  options: SimulationOptions,
): { survey: Survey; settings: Settings } {
  const survey = surveyed(share, communicator);
  const anyCpu = openInterpreter({ simd: true, subgroupWidth: 0 });
  return { survey, settings: settle(anyCpu, survey, regimeOf(share, survey, communicator, options), options) };
}

/** The methods for planets give all massive bodies to one thread, so only test particles can fill a GPU. */
export function isSerialJob(share: Attributes, communicator: Communicator, method: string | undefined): boolean {
  if (method === undefined || !methodNamed(method).forPlanets) return false;
  const [tracers] = sumOverRanks(communicator, [share.n - countMassive(share.mass)]);
  return tracers * pairsPerBody <= mostPairs.run;
}

/** Whether a run is quicker on the CPU than on any GPU. Its method may take a survey, and is not asked of a small job. */
export function isRunForCpu(
  share: Attributes,
  communicator: Communicator,
  methodOf: () => string | undefined,
): boolean {
  if (isSmallJob(share, communicator, 'run')) return true;
  const method = methodOf();
  if (method !== undefined && methodNamed(method).regularizes) return isSmallJob(share, communicator, 'cluster');
  return isSerialJob(share, communicator, method);
}

/** Planets and hard binaries do, unless the user has asked for less. */
export function needsFloat64(share: Bodies, communicator: Communicator, options: SimulationOptions): boolean {
  if (options.precision) return options.precision === 'double';
  if (share.cosmology || options.box) return false;
  const name = methodAskedFor(share, communicator, options);
  if (options.events?.collisions || (name !== undefined && methodNamed(name).needs.pointMasses)) return true;
  const survey = surveyed(share, communicator);
  const { regime } = regimeOf(share, survey, communicator, options);
  if (regime === 'planetary' || options.regularize) return true;
  if (regime !== 'collisional' || options.regularize === false || options.gravity?.softening) return false;
  const [, hardPairs] = sumOverRanks(communicator, countTightPairs(share, survey));
  return hardPairs > 0;
}

/** What to tell a user for whom `auto` could not take the kind of device that wrote a checkpoint. */
export function changeOfDevice(writtenOn: DeviceKind | undefined, device: Device): string | undefined {
  const now = kindOf(device);
  if (!writtenOn || (writtenOn.backend === now.backend && writtenOn.processor === now.processor)) return undefined;
  const change =
    writtenOn.backend === now.backend
      ? 'on another kind of processor'
      : `on ${writtenOn.backend} and is resumed on ${now.backend}`;
  return `the checkpoint was written ${change}, so the last digits will not be those of an unbroken run`;
}
