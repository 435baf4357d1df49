/** What a user may ask of a simulation. Everything is optional, and in the bodies' own units. */
import type { KeysOf } from '../../keys.js';
import { checkKeys } from '../../keys.js';
import type { Regime } from '../bodies/bodies.js';
import type { Law, SofteningKind } from '../gravity/laws.js';
import type { Solver } from '../gravity/solver.js';
import type { AccelerationFunction, PotentialFunction } from '../gravity/terms/term.js';
import type { EventRules } from '../integrators/stepper.js';
import type { Precision } from '../state/precision.js';

export const solverNames = ['auto', 'direct', 'tree', 'treepm', 'pm'] as const;
export const softeningKinds = ['plummer', 'spline', 'additive'] as const satisfies SofteningKind[];

/** One length for all; each body's own, from `bodies.softening`; or a length for each type. A pair takes the larger. */
export type SofteningLengths = number | 'own' | Readonly<Record<number, number>>;

export interface GravityOptions {
  readonly softening?: SofteningLengths;
  /** Plummer's by default. A function is a force law of your own. */
  readonly softeningKind?: SofteningKind | Law;
}

export interface Gravity extends GravityOptions {
  readonly solver: (typeof solverNames)[number];
  readonly theta?: number;
  /** Cells along a side, in a periodic box. */
  readonly mesh?: number;
  /** Another way of summing the accelerations directly, such as one of the lab's techniques. */
  readonly schedule?: Solver;
}

export interface StepOptions {
  readonly dt?: number;
  readonly eta?: number;
}

export interface Integrator extends StepOptions {
  /** That of one of `methods`. */
  readonly name?: string;
}

export interface PhysicsOptions {
  readonly gravity?: Gravity;
  readonly precision?: Precision;
  /** The side of a periodic cube with a corner at the origin. Cosmological bodies have their own. */
  readonly box?: number;
  /** Potentials: texts such as `'nfw:mass=10,a=20'`, or functions of position and time. */
  readonly external?: readonly (string | PotentialFunction)[];
  /** Further forces: texts such as `'drag:time=10'`, or functions of a body's state. */
  readonly forces?: readonly (string | AccelerationFunction)[];
}

export interface SimulationOptions extends PhysicsOptions {
  /** What the bodies are. By default that is found from them. */
  readonly regime?: Regime;
  readonly integrator?: Integrator;
  /** Collisions, escapes and encounters. */
  readonly events?: EventRules;
  /** Whether Hermite takes binaries and close encounters as groups. By default it does for stars, where it can. */
  readonly regularize?: boolean;
}

const softeningKeys: KeysOf<GravityOptions> = { softening: true, softeningKind: true };
const stepKeys: KeysOf<StepOptions> = { dt: true, eta: true };
export const physicsKeys: KeysOf<PhysicsOptions> = {
  gravity: true,
  precision: true,
  box: true,
  external: true,
  forces: true,
};

/** How to write the keys that belong one level down. */
export const misplacedKeys = {
  collisions: 'events: { collisions }',
  softening: 'gravity: direct({ softening }) or gravity: tree({ softening })',
  softeningKind: 'gravity: direct({ softeningKind }) or gravity: tree({ softeningKind })',
  theta: 'gravity: tree({ theta })',
  mesh: 'gravity: treepm({ mesh }) or gravity: pm({ mesh })',
  dt: 'integrator: leapfrog({ dt }), or the same with another integrator',
  eta: 'integrator: hermite6({ eta }), or the same with another integrator',
  G: "it in the bodies' units: { ...bodies, units: { name: 'custom', G } }",
};

export function checkGravityKeys(gravity: Gravity | undefined): void {
  checkKeys('gravity', gravity, { ...softeningKeys, solver: true, theta: true, mesh: true, schedule: true });
}

export function checkSimulationKeys(options: SimulationOptions): void {
  const ownKeys = { regime: true, integrator: true, events: true, regularize: true } as const;
  checkKeys('a simulation', options, { ...physicsKeys, ...ownKeys }, misplacedKeys);
  checkGravityKeys(options.gravity);
  checkKeys('integrator', options.integrator, { ...stepKeys, name: true });
}

/** Every pair, summed exactly. */
export function direct(options: GravityOptions = {}): Gravity {
  checkKeys('direct()', options, softeningKeys, { theta: 'tree({ theta })' });
  return { ...options, solver: 'direct' };
}

/** A Barnes-Hut tree. A smaller opening angle `theta` is slower and more accurate; 0 is the direct sum. */
export function tree(options: GravityOptions & { theta?: number } = {}): Gravity {
  checkKeys('tree()', options, { ...softeningKeys, theta: true });
  return { ...options, solver: 'tree' };
}

/** For a periodic box: a mesh of `mesh` cells a side for the long range, and the tree for the short. */
export function treepm(options: GravityOptions & { theta?: number; mesh?: number } = {}): Gravity {
  checkKeys('treepm()', options, { ...softeningKeys, theta: true, mesh: true });
  return { ...options, solver: 'treepm' };
}

/** For a periodic box: the mesh alone, which resolves nothing below two or three cells. */
export function pm(options: { mesh?: number } = {}): Gravity {
  checkKeys('pm()', options, { mesh: true }, { softening: 'treepm({ softening })' });
  return { ...options, solver: 'pm' };
}

/** The function that chooses the method of this name. */
export function integratorNamed(name: string): (options?: StepOptions) => Integrator {
  return (options = {}) => {
    checkKeys(`${name}()`, options, stepKeys);
    return { ...options, name };
  };
}

/** Kick-drift-kick. With `dt` all bodies share that step; without, each takes about `eta sqrt(softening / |a|)`. */
export const leapfrog = integratorNamed('leapfrog');

/** Heun's method, with one step `dt` for all. */
export const rk2 = integratorNamed('rk2');

/** Fourth-order Hermite with block steps, the largest of which is `dt`. `eta` is 0.1 by default, or 0.02 for planets. */
export const hermite4 = integratorNamed('hermite4');

/** Sixth-order Hermite with block steps, the largest of which is `dt`. `eta` is 0.4 by default, or 0.04 for planets. */
export const hermite6 = integratorNamed('hermite6');

/** Leapfrog in an expanding box. `dt` is the longest step in ln a, 1/32 by default; `eta` is 0.22. */
export const comoving = integratorNamed('comoving');

/** Wisdom and Holman's map with a symplectic corrector, for planets that stay apart. `dt` is its step. */
export const wisdomHolman = integratorNamed('wisdom-holman');

/** Gauss-Radau steps of order 15, right to rounding. They are its own, and meet every `dt`. */
export const ias15 = integratorNamed('ias15');

/** `wisdomHolman`, but that `ias15` takes the steps in which bodies are close. */
export const hybrid = integratorNamed('hybrid');
