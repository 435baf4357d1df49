/** Checks the options, and makes every choice that they leave open. A checkpoint keeps the outcome. */
import type { Device } from '../../device/device.js';
import { VirialError } from '../../errors.js';
import type { Communicator } from '../../ranks/communicator.js';
import type { Bodies } from '../bodies/bodies.js';
import { regimes } from '../bodies/bodies.js';
import { settleEvents } from '../events/events.js';
import type { SolverChoice } from '../gravity/solvers.js';
import { defaultTheta, treeIsFaster } from '../gravity/tree/tuning.js';
import type { StepChoice } from '../integrators/method.js';
import type { EventRules, Regularization } from '../integrators/stepper.js';
import { requireSpace } from '../integrators/methods.js';
import type { Space } from '../space/space.js';
import { fewBodies, fitsFloat32 } from '../state/frame.js';
import type { Precision } from '../state/precision.js';
import type { Survey } from '../state/survey.js';
import { requireOneOf, requirePositive, requirePrecision } from './checks.js';
import { asksForTree, methodFor, smoothingIn, withoutEscapes } from './method-choice.js';
import type { Gravity, PhysicsOptions, SimulationOptions, SofteningLengths } from './options.js';
import { softeningKinds, solverNames } from './options.js';
import type { Finding } from './regime.js';
import { findRegime } from './regime.js';
import { settleRegularization } from './regularization.js';
import { leastSoftening, usualSoftening } from './softening.js';

export interface ForceSettings extends SolverChoice {
  readonly softening: SofteningLengths;
  readonly softeningKind: NonNullable<Gravity['softeningKind']>;
  /** No pair is softened in which a body has at least this mass. */
  readonly unsoftenedFrom?: number;
  readonly precision: Precision;
  /** Absent if it is open. */
  readonly space?: Space;
  readonly external: NonNullable<PhysicsOptions['external']>;
  readonly forces: NonNullable<PhysicsOptions['forces']>;
}

export interface Settings extends ForceSettings, Finding, StepChoice {
  readonly integrator: string;
  readonly events?: EventRules;
  /** Present if tight groups are regularised. */
  readonly regularization?: Regularization;
}

export const hasTerms = ({ external = [], forces = [] }: Pick<PhysicsOptions, 'external' | 'forces'>): boolean =>
  external.length + forces.length > 0;

/** What the caller needs of the forces, and would take where the options are silent. */
export interface Demands {
  readonly softening: SofteningLengths;
  /** Who needs the jerk, if anyone. */
  readonly jerkFor?: string;
  /** Whether `auto` may take the tree. */
  readonly mayApproximate: boolean;
  /** When to take the widest precision that the device has. */
  readonly widest?: 'always' | 'if direct';
}

export function checkPhysics({ gravity, external, forces }: PhysicsOptions): void {
  for (const [key, list] of Object.entries({ external, forces })) {
    const isTerm = (term: unknown): boolean => typeof term === 'string' || typeof term === 'function';
    if (list === undefined || (Array.isArray(list) && list.every(isTerm))) continue;
    throw new VirialError(`${key} takes a list of texts and functions`);
  }
  if (!gravity) return;
  const { solver, theta, softeningKind, schedule } = gravity;
  requireOneOf('gravity', solver, solverNames);
  if (typeof softeningKind !== 'function') requireOneOf('softening kind', softeningKind, softeningKinds);
  if (theta !== undefined && !(theta >= 0 && theta <= 1)) {
    throw new VirialError(`theta must be from 0 to 1, not ${theta}`);
  }
  if (theta !== undefined && solver === 'direct') {
    throw new VirialError('theta belongs to the tree; leave it out, or choose the tree');
  }
  if (schedule && asksForTree(gravity)) throw new VirialError('a technique sums directly; leave out the tree');
}

function settleSolver(device: Device, survey: Survey, gravity: Gravity | undefined, demands: Demands): SolverChoice {
  const { jerkFor, mayApproximate } = demands;
  const schedule = gravity?.schedule;
  if (jerkFor && (schedule || asksForTree(gravity))) {
    const cure = schedule ? 'use leapfrog or rk2' : 'use direct gravity, or leapfrog with the tree';
    throw new VirialError(`${schedule ? 'a technique' : 'the tree'} gives no jerk, which ${jerkFor} needs; ${cure}`);
  }
  if (schedule) return { gravity: 'direct', schedule };
  const isOpen = gravity?.solver !== 'direct' && mayApproximate && !jerkFor;
  if (asksForTree(gravity) || (isOpen && treeIsFaster(device.capabilities, survey.massive))) {
    return { gravity: 'tree', theta: gravity?.theta ?? defaultTheta };
  }
  return { gravity: 'direct' };
}

/**
 * Beside a close companion's pull, a float32 sum loses that of the other stars, and the orbit drifts by 2e-7 a turn. In a
 * cluster of up to so many stars one such orbit holds much of the energy, and float64 costs next to nothing.
 */
const smallCluster = 512;

/** The fastest arithmetic that does not spoil the result. */
function usualPrecision(
  widest: Precision,
  survey: Survey,
  settings: Omit<ForceSettings, 'precision'>,
  demands: Demands,
): Precision {
  const isWanted = demands.widest === 'always' || (demands.widest === 'if direct' && settings.gravity === 'direct');
  if (isWanted || survey.principal <= fewBodies) return widest;
  const softening = leastSoftening(survey, settings.softening);
  if (demands.jerkFor && softening === 0 && survey.principal <= smallCluster) return widest;
  // Float32 positions are enough while they resolve the softening length to three digits, and the system stays put.
  const isResolved = softening >= survey.radius * 2 ** -14 && !hasTerms(settings);
  return isResolved && !demands.jerkFor ? 'single' : 'mixed';
}

/** Why these bodies need float64, if they do. */
function beyondFloat32(survey: Survey, softeningKind: ForceSettings['softeningKind']): string | undefined {
  // A law of the user's own works in the bodies' units, where 1 / r³ must keep within float32 too.
  if (typeof softeningKind === 'function' && (survey.radius < 2 ** -30 || survey.extent > 2 ** 40)) {
    return 'in these units a force law of your own is beyond float32; use lengths nearer to 1, or double precision';
  }
  if (fitsFloat32(survey)) return undefined;
  const ratio = (survey.extent / survey.radius).toPrecision(2);
  return `a body is ${ratio} times as far out as most, which is beyond float32; use double precision`;
}

export function settleForces(device: Device, survey: Survey, options: PhysicsOptions, demands: Demands): ForceSettings {
  checkPhysics(options);
  const { gravity, external = [], forces = [] } = options;
  const softening = structuredClone(gravity?.softening ?? demands.softening);
  leastSoftening(survey, softening);
  const settings = {
    ...settleSolver(device, survey, gravity, demands),
    softening,
    softeningKind: gravity?.softeningKind ?? 'plummer',
    external: [...external],
    forces: [...forces],
  };
  const widest = device.capabilities.float64 ? 'double' : 'mixed';
  const obstacle = beyondFloat32(survey, settings.softeningKind);
  const precision = options.precision ?? (obstacle ? widest : usualPrecision(widest, survey, settings, demands));
  requirePrecision(device, precision);
  if (obstacle && precision !== 'double') throw new VirialError(obstacle);
  return { ...settings, precision };
}

export function regimeOf(
  share: Bodies,
  survey: Survey,
  communicator: Communicator,
  options: SimulationOptions,
): Finding {
  requireOneOf('regime', options.regime, regimes);
  if (options.regime) return { regime: options.regime, regimeEvidence: 'as asked' };
  const name = options.integrator?.name;
  const smoothing = smoothingIn(survey.massive > fewBodies ? withoutEscapes(options) : options);
  return findRegime(share, survey, communicator, { smoothing, following: smoothing ? undefined : name });
}

export function settle(device: Device, survey: Survey, finding: Finding, options: SimulationOptions): Settings {
  const { dt, eta } = options.integrator ?? {};
  requirePositive('the step dt', dt);
  requirePositive('eta', eta);
  const { regime } = finding;
  const method = methodFor(device, survey, regime, options);
  const events = settleEvents(options.events, survey.hasRadii);
  requireSpace(method, 'open');

  // A dominant body is never softened by default. A method that sums its own pairs can then soften none.
  const { dominant, heaviest } = survey;
  const usual = regime === 'collisionless' && !method.needs.pointMasses ? usualSoftening(survey) : 0;
  const sparesSome = dominant > 0 && typeof usual === 'number' && usual > 0;
  const forces = settleForces(device, survey, options, {
    softening: sparesSome && method.needs.jerk ? 0 : usual,
    jerkFor: method.needs.jerk ? method.name : undefined,
    mayApproximate: regime === 'collisionless' && !method.needs.pointMasses,
    widest: regime === 'planetary' || method.needs.pointMasses ? 'always' : undefined,
  });
  const isSparing =
    sparesSome && forces.softening === usual && typeof forces.softeningKind === 'string' && !method.needs.jerk;

  const run = { regime, method, isSoftened: forces.softening !== 0 };
  const regularization = settleRegularization(device, survey, run, options);
  const steps = method.settle({ dt, eta, regime, survey, softening: leastSoftening(survey, forces.softening) });
  return {
    ...finding,
    ...forces,
    ...(isSparing && { unsoftenedFrom: heaviest.mass[dominant - 1] / 2 }),
    ...(events && { events }),
    ...(regularization && { regularization }),
    integrator: method.name,
    ...steps,
    coarse: steps.coarse || (forces.theta ?? 0) > defaultTheta,
  };
}
