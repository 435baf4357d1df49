/** The settings of a run or an instant in a periodic box. */
import type { Device } from '../../device/device.js';
import { VirialError } from '../../errors.js';
import type { Communicator } from '../../ranks/communicator.js';
import { maxOverRanks } from '../../ranks/communicator.js';
import type { Bodies } from '../bodies/bodies.js';
import { settleEvents } from '../events/events.js';
import { leastMesh, meshBytesPerCell, requireMesh, usualMesh } from '../gravity/mesh/density.js';
import { cutoffCells } from '../gravity/mesh/split.js';
import { defaultTheta } from '../gravity/tree/tuning.js';
import { methodNamed, requireSpace } from '../integrators/methods.js';
import { settleSharedStep } from '../integrators/shared-step.js';
import type { Space } from '../space/space.js';
import { boxOf, universeOf } from '../space/universe.js';
import type { Survey } from '../state/survey.js';
import { requireOneOf, requirePositive, requirePrecision } from './checks.js';
import type { PhysicsOptions, SimulationOptions, SofteningLengths } from './options.js';
import type { ForceSettings, Settings } from './settings.js';
import { checkPhysics, hasTerms } from './settings.js';
import { leastSoftening, lengthsOf } from './softening.js';

/** The usual softening length is the mean spacing over this. */
const spacingsPerSoftening = 40;

/** The cutoff is at least so many softening lengths. The mesh's force is not softened, and is then right to 1% for any pair. */
const leastCutoff = { plummer: 12, spline: 4 };

/** The force of a mesh alone is not quite the gradient of its potential, so a sound run keeps its energy only roughly. */
const meshTolerance = 0.25;

/** On the device, besides the mesh. */
const bytesPerBody = { pm: 72, treepm: 230 };

/** The side of the bodies' box, or nothing if they are in open space. Refuses what can only be in the other. */
export function boxFor(bodies: Bodies, options: PhysicsOptions): number | undefined {
  const box = boxOf(bodies, options.box);
  const { solver, mesh } = options.gravity ?? {};
  if (box === undefined && (bodies.cosmology || mesh !== undefined || solver === 'pm' || solver === 'treepm')) {
    const who = bodies.cosmology ? 'these bodies are comoving but have no cubic box' : 'a mesh needs a periodic box';
    throw new VirialError(`${who}; give its side with --box`);
  }
  return box;
}

function checkBoxPhysics(options: PhysicsOptions): void {
  checkPhysics(options);
  const { solver, schedule, theta, softeningKind } = options.gravity ?? {};
  if (schedule || solver === 'direct' || solver === 'tree') {
    throw new VirialError(`${schedule ? 'a technique' : `${solver} gravity`} knows no periodic box; use treepm or pm`);
  }
  if (hasTerms(options)) throw new VirialError('a periodic box takes no external potential and no further force');
  if (solver === 'pm' && theta !== undefined)
    throw new VirialError('theta belongs to the tree; leave it out, or use treepm');
  if (softeningKind === 'additive' || typeof softeningKind === 'function') {
    throw new VirialError("a mesh gives Newton's law from afar, so the softening kind in a box is plummer or spline");
  }
}

/** A part of the mean spacing, unless a mesh that was asked for is too fine for that. */
function usualLength({ principal }: Survey, box: number, mesh = leastMesh): number {
  const bySpacing = box / Math.cbrt(principal) / spacingsPerSoftening;
  const byMesh = (0.9 * cutoffCells * box) / (leastCutoff.plummer * mesh);
  return Number(Math.min(bySpacing, byMesh).toPrecision(2));
}

function greatestLength(bodies: Bodies, softening: SofteningLengths, communicator: Communicator): number {
  const own = lengthsOf(bodies, softening)?.reduce((a, b) => Math.max(a, b), 0) ?? (softening as number);
  return maxOverRanks(communicator, own);
}

/** The mesh of TreePM: the one given, or the usual one, made coarser if the softening needs that. */
function meshBeside(
  box: number,
  greatest: number,
  kind: keyof typeof leastCutoff,
  usual: number,
  given?: number,
): number {
  const finest = 2 * Math.floor((cutoffCells * box) / (leastCutoff[kind] * greatest) / 2);
  if (Math.max(given ?? 0, leastMesh) <= finest) return given ?? Math.min(usual, finest);
  const cure = finest >= leastMesh ? `a mesh of ${finest} or less` : 'a shorter one';
  throw new VirialError(`a softening length of ${greatest} reaches beyond the tree's part of the force; give ${cure}`);
}

/** `softened` says whether the bodies get a softening length where the options give none. */
export function settleBoxForces(
  device: Device,
  bodies: Bodies,
  survey: Survey,
  options: PhysicsOptions,
  { space, softened, communicator }: { space: Space; softened: boolean; communicator: Communicator },
): ForceSettings {
  checkBoxPhysics(options);
  if (survey.massive === 0) throw new VirialError('a periodic box needs bodies with mass');
  const {
    solver,
    theta = defaultTheta,
    mesh: givenMesh,
    softening: given,
    softeningKind = 'plummer',
  } = options.gravity ?? {};
  const { box } = space;
  const gravity = solver === 'pm' ? 'pm' : 'treepm';
  const otherBytes = bytesPerBody[gravity] * survey.n;
  if (givenMesh !== undefined) requireMesh(device, givenMesh, meshBytesPerCell, otherBytes, communicator.size);
  const usual = survey.leastOwnSoftening > 0 ? 'own' : usualLength(survey, box, givenMesh);
  const softening = gravity === 'pm' ? 0 : structuredClone(given ?? (softened ? usual : 0));
  const least = leastSoftening(survey, softening);
  const kind = softeningKind as keyof typeof leastCutoff;
  const mesh = meshBeside(
    box,
    greatestLength(bodies, softening, communicator),
    kind,
    usualMesh(survey.massive),
    givenMesh,
  );
  requireMesh(device, mesh, meshBytesPerCell, otherBytes, communicator.size);

  // Float32 positions are enough while they resolve the softening length to three digits.
  const precision = options.precision ?? (gravity === 'pm' || least >= box * 2 ** -15 ? 'single' : 'mixed');
  requirePrecision(device, precision);
  const ofTree = gravity === 'treepm' && { theta };
  return { gravity, ...ofTree, mesh, space, softening, softeningKind, precision, external: [], forces: [] };
}

export function settleInBox(
  device: Device,
  bodies: Bodies,
  survey: Survey,
  box: number,
  options: SimulationOptions,
  communicator: Communicator,
): Settings {
  const { name, dt, eta } = options.integrator ?? {};
  requirePositive('the step dt', dt);
  requirePositive('eta', eta);
  requireOneOf('regime in a periodic box called', options.regime, ['collisionless']);
  if (settleEvents(options.events, true))
    throw new VirialError('a periodic box has no collisions, escapes or encounters');
  const { cosmology } = bodies;
  const space: Space = cosmology
    ? { kind: 'comoving', box, universe: universeOf(bodies, cosmology, survey.totalMass / box ** 3) }
    : { kind: 'periodic', box };
  const method = methodNamed(name ?? (cosmology ? 'comoving' : 'leapfrog'));
  requireSpace(method, space.kind);

  const forces = settleBoxForces(device, bodies, survey, options, { space, softened: true, communicator });
  const softening = leastSoftening(survey, forces.softening);
  const isMeshAlone = forces.gravity === 'pm';
  if (isMeshAlone && eta !== undefined) throw new VirialError('a mesh alone has one step for all; leave out eta');
  if (!isMeshAlone && softening === 0 && (cosmology || dt === undefined)) {
    throw new VirialError('a run in a box chooses its steps by the softening length; give one above 0, or use pm');
  }
  const regime = 'collisionless';
  const request = { dt, eta, regime, survey, softening } as const;
  // A cell stands for the softening length of a mesh.
  const steps =
    isMeshAlone && !cosmology
      ? settleSharedStep(method.name, { ...request, softening: box / (forces.mesh as number) })
      : method.settle(request);
  return {
    regime,
    regimeEvidence: cosmology ? 'a cosmological box' : 'a periodic box',
    ...forces,
    integrator: method.name,
    ...steps,
    ...(isMeshAlone && { tolerance: meshTolerance }),
    coarse: steps.coarse || (forces.theta ?? 0) > defaultTheta,
  };
}

/** What in the options has had no effect, and what had to be assumed. */
export function boxWarnings({ cosmology }: Bodies, { gravity }: PhysicsOptions, { space }: Settings): string[] {
  const warnings: string[] = [];
  if (gravity?.solver === 'pm' && gravity.softening) {
    warnings.push('pm gravity is softened by its mesh alone, and leaves the softening length out; treepm would use it');
  }
  if (space?.kind === 'comoving' && !(cosmology?.omegaMatter && cosmology.omegaLambda !== undefined)) {
    const omega = space.universe.omegaMatter.toPrecision(4);
    warnings.push(`the bodies do not state their whole universe; it is taken to be flat, with Omega_m = ${omega}`);
  }
  return warnings;
}
