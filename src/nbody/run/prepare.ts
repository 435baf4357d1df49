/** The one way from bodies and options to forces on a device: for a run, an instant, a checkpoint and ranks alike. */
import type { Device } from '../../device/device.js';
import { VirialError } from '../../errors.js';
import type { Communicator } from '../../ranks/communicator.js';
import { alone, gatherValues, maxOverRanks } from '../../ranks/communicator.js';
import type { Bodies, Regime } from '../bodies/bodies.js';
import { attributesOf } from '../bodies/bodies.js';
import type { Units } from '../bodies/units.js';
import type { Decomposition } from '../distributed/decomposition.js';
import { oneRank } from '../distributed/decomposition.js';
import { inUnitsOf, laws } from '../gravity/laws.js';
import { withPointMasses } from '../gravity/point-masses.js';
import type { Forces } from '../gravity/solver.js';
import { termNamed } from '../gravity/terms/family.js';
import { namedForces } from '../gravity/terms/forces.js';
import { namesOrbitForce, orbitForces } from '../gravity/terms/orbit-forces.js';
import { potentials } from '../gravity/terms/potentials.js';
import { TermSum } from '../gravity/terms/sum.js';
import type { ForceTerm } from '../gravity/terms/term.js';
import { methodNamed } from '../integrators/methods.js';
import type { Frame } from '../state/frame.js';
import { boxFrame, chooseFrame } from '../state/frame.js';
import { arithmeticOf } from '../state/precision.js';
import type { Survey } from '../state/survey.js';
import { survey } from '../state/survey.js';
import type { System } from '../state/system.js';
import { loadMotion, systemOf } from '../state/system.js';
import type { Holding } from '../state/table.js';
import { BodyTable } from '../state/table.js';
import { checkBodies, requirePrecision, requireRoom } from './checks.js';
import type { ForceSettings } from './settings.js';
import { hasTerms } from './settings.js';
import { lengthsOf } from './softening.js';

/** The settings of an instant, and those of a run that bear on its forces. */
type AnySettings = ForceSettings & { readonly regime?: Regime; readonly integrator?: string; readonly eta?: number };

/** All that is decided once, at the start. */
export interface Setup<S extends AnySettings = AnySettings> {
  readonly settings: S;
  readonly frame: Frame;
}

/** Checks and surveys the bodies, of which each rank gives its share. */
export function surveyed(share: Bodies, communicator: Communicator): Survey {
  const total = gatherValues(communicator, share.n).reduce((sum, n) => sum + n);
  checkBodies(share, total);
  return survey(share, communicator);
}

export function setupFor<S extends AnySettings>(found: Survey, time: number, settings: S): Setup<S> {
  if (settings.space) return { settings, frame: boxFrame(found, found.G, time, settings.space) };
  return { settings, frame: chooseFrame(found, found.G, time, hasTerms(settings)) };
}

function termsOf({ external, forces }: ForceSettings, units?: Units): ForceTerm[] {
  return [
    ...external.map((term) =>
      typeof term === 'string' ? termNamed(term, 'external potential', potentials, units) : { potential: term },
    ),
    ...forces.map((term) =>
      typeof term === 'string'
        ? termNamed(term, 'force', { ...namedForces, ...orbitForces }, units)
        : { acceleration: term },
    ),
  ];
}

/** A body that a force names may go later, but must be there at the start. */
export function requireNamedBodies({ forces }: ForceSettings, share: Bodies, communicator: Communicator): void {
  for (const force of forces.filter(namesOrbitForce) as string[]) {
    const [, id] = /[:,]\s*id\s*=\s*(-?\d+)\s*(?:,|$)/i.exec(force) ?? [];
    if (id === undefined || gatherValues(communicator, share.id.includes(BigInt(id))).includes(true)) continue;
    throw new VirialError(`force "${force}": there is no body with the id ${id}`);
  }
}

function termSumOn(system: System, terms: readonly ForceTerm[]): TermSum {
  const ofOneBody = terms.filter((term) => !term.onOrbit);
  return new TermSum(system, ofOneBody);
}

/** The same forces, on the bodies that a rank holds after a migration. */
export function forcesAfterMove(forces: Forces, system: System, { settings }: Setup): Forces {
  return { ...forces, system, terms: termSumOn(system, termsOf(settings, system.table.bodies.units)) };
}

/** The forces on the bodies of a table, which then belongs to their system's scope. */
export function forcesOn(table: BodyTable, { settings, frame }: Setup, decomposition: Decomposition): Forces {
  const { softening, softeningKind, precision, unsoftenedFrom } = settings;
  try {
    const terms = termsOf(settings, table.bodies.units);
    const lengths = lengthsOf(table.bodies, softening);
    const system = systemOf(table, frame, lengths, decomposition.partners);
    const ownLeast = lengths?.reduce((a, b) => Math.min(a, b)) ?? (softening as number);
    const least = -maxOverRanks(decomposition.partners, -ownLeast);
    const wideRates = terms.length > 0 || settings.regime === 'planetary';
    const { gravity } = decomposition;
    return {
      system,
      arithmetic: { ...arithmeticOf(precision, table.device), wideRates },
      law:
        typeof softeningKind === 'function'
          ? inUnitsOf(frame.length, softeningKind)
          : laws[softening === 0 ? 'plummer' : softeningKind],
      softening: least / frame.length,
      gravity: unsoftenedFrom === undefined ? gravity : withPointMasses(gravity, unsoftenedFrom),
      terms: termSumOn(system, terms),
      orbitForces: terms.flatMap((term) => term.onOrbit?.(frame, table.bodies.units) ?? []),
    };
  } catch (error) {
    table.free();
    throw error;
  }
}

/** Puts what a rank holds on its device. Nothing there shares an array with `held`. */
export function install(device: Device, held: Holding, setup: Setup, decomposition: Decomposition): Forces {
  const { bodies, columns } = held;
  requireRoom(device, bodies.n);
  const table = new BodyTable(device, attributesOf(bodies));
  table.restore(columns);
  const forces = forcesOn(table, setup, decomposition);
  if (bodies.position) loadMotion(forces.system, bodies as Bodies);
  return forces;
}

async function decompositionFor(
  device: Device,
  { settings, frame }: Setup,
  communicator: Communicator,
): Promise<Decomposition> {
  if (communicator.size === 1) return oneRank(settings);
  const { overRanks } = await import('../distributed/over-ranks.js');
  const needs = settings.integrator === undefined ? {} : methodNamed(settings.integrator).needs;
  return overRanks(communicator, { ...settings, device, frame, needs, blockSteps: settings.eta !== undefined });
}

export interface Prepared {
  readonly forces: Forces;
  readonly decomposition: Decomposition;
}

/** Divides the ranks' shares among them, and puts each rank's part on its device. */
export async function prepare(device: Device, share: Holding, setup: Setup, communicator = alone): Promise<Prepared> {
  requirePrecision(device, setup.settings.precision);
  const decomposition = await decompositionFor(device, setup, communicator);
  const held = await decomposition.distribute(share);
  return { forces: install(device, held, setup, decomposition), decomposition };
}
