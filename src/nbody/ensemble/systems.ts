/** The bodies of many independent systems, and the ways of making them from one. */
import { VirialError } from '../../errors.js';
import { checkKeys } from '../../keys.js';
import type { Communicator } from '../../ranks/communicator.js';
import { alone, shareOf } from '../../ranks/communicator.js';
import type { Bodies } from '../bodies/bodies.js';
import { attributeArrays, factsOf } from '../bodies/bodies.js';
import type { Orbit } from '../bodies/elements.js';
import { elementsFromState, stateFromOrbit } from '../bodies/elements.js';
import { Random } from '../models/random.js';
import { checkBodies } from '../run/checks.js';
import type { Triple } from '../state/frame.js';

export interface Systems extends Bodies {
  /** For each body, the number of the system that it belongs to. Ids need differ only within a system. */
  readonly system: Float64Array;
  /** What sets each system apart, such as the elements of a scan: by name, and then in the order of the systems. */
  readonly parameters?: Readonly<Record<string, readonly number[]>>;
}

const mostBodies = 2 ** 25;

/** The bodies at these indices, in arrays of their own. */
export function bodiesAt(bodies: Bodies, indices: Uint32Array): Bodies {
  const n = indices.length;
  const arrays = attributeArrays.flatMap((key) => {
    const from = bodies[key];
    if (!from) return [];
    const to: unknown[] = new (from.constructor as ArrayConstructor)(n);
    indices.forEach((index, k) => (to[k] = from[index]));
    return [[key, to]];
  });
  const vectors = (from: Float64Array): Float64Array =>
    new Float64Array(3 * n).map((_, k) => from[3 * indices[Math.floor(k / 3)] + (k % 3)]);
  return {
    ...factsOf(bodies),
    ...Object.fromEntries(arrays),
    n,
    position: vectors(bodies.position),
    velocity: vectors(bodies.velocity),
  } as Bodies;
}

/** This rank's run of `count` copies, and the number of the first of them. */
function copiesOf(bodies: Bodies, count: number, communicator: Communicator): { systems: Systems; first: number } {
  checkBodies(bodies);
  if (!Number.isInteger(count) || count < 1)
    throw new VirialError(`the number of systems must be a whole number from 1, not ${count}`);
  if (count * bodies.n > mostBodies) {
    throw new VirialError(
      `${count} systems of ${bodies.n} bodies are more than the ${mostBodies.toLocaleString('en')} bodies that an ensemble takes`,
    );
  }
  const { start, end } = shareOf(communicator, count);
  const indices = new Uint32Array((end - start) * bodies.n).map((_, k) => k % bodies.n);
  const system = new Float64Array(indices.length).map((_, k) => start + Math.floor(k / bodies.n));
  return { systems: { ...bodiesAt(bodies, indices), system }, first: start };
}

const primaryOf = ({ mass }: Bodies): number => mass.reduce((best, m, body) => (m > mass[best] ? body : best), 0);

const relativeTo = (vectors: Float64Array, body: number, primary: number): Triple =>
  [0, 1, 2].map((axis) => vectors[3 * body + axis] - vectors[3 * primary + axis]) as Triple;

/**
 * `count` systems, the first of which is these bodies. In the others each coordinate of a body is shifted at random,
 * by a normal deviate times `jitter` times its distance from the heaviest body, and each of its velocity likewise.
 * With a communicator, each rank makes only its run of them.
 */
export function clones(
  bodies: Bodies,
  options: { count: number; jitter?: number; seed?: number },
  communicator: Communicator = alone,
): Systems {
  checkKeys('clones()', options, { count: true, jitter: true, seed: true });
  const { count, jitter = 1e-8, seed = 1 } = options;
  if (!(jitter >= 0 && jitter < Infinity)) throw new VirialError(`the jitter must be 0 or more, not ${jitter}`);
  const { systems, first } = copiesOf(bodies, count, communicator);
  const primary = primaryOf(bodies);
  const random = new Random(seed);
  const keys = ['position', 'velocity'] as const;
  const sizes = keys.map((key) =>
    Array.from(bodies.mass, (_, body) => jitter * Math.hypot(...relativeTo(bodies[key], body, primary))),
  );
  for (let index = first === 0 ? bodies.n : 0; index < systems.n; index++) {
    random.seek(first * bodies.n + index);
    keys.forEach((key, k) => {
      for (let axis = 0; axis < 3; axis++)
        systems[key][3 * index + axis] += sizes[k][index % bodies.n] * random.normal();
    });
  }
  return systems;
}

const degrees = Math.PI / 180;

/** What setting each element does to an orbit. Angles are in degrees. */
const setters: Readonly<Record<string, (value: number, orbit: Orbit, mu: number) => Orbit>> = {
  a: (semiMajorAxis, orbit) => ({ ...orbit, semiMajorAxis, pericenter: undefined }),
  period: (period, orbit, mu) => setters.a(Math.cbrt(mu * (period / (2 * Math.PI)) ** 2), orbit, mu),
  pericenter: (pericenter, orbit) => ({ ...orbit, pericenter, semiMajorAxis: undefined }),
  e: (eccentricity, orbit) => ({ ...orbit, eccentricity }),
  inclination: (angle, orbit) => ({ ...orbit, inclination: angle * degrees }),
  node: (angle, orbit) => ({ ...orbit, ascendingNode: angle * degrees }),
  argument: (angle, orbit) => ({ ...orbit, argumentOfPericenter: angle * degrees }),
  meanAnomaly: (angle, orbit) => ({ ...orbit, meanAnomaly: angle * degrees, trueAnomaly: undefined }),
  trueAnomaly: (angle, orbit) => ({ ...orbit, trueAnomaly: angle * degrees, meanAnomaly: undefined }),
  mass: (_, orbit) => orbit,
};

/** `count` even values of one element of one body's orbit about the heaviest. */
export interface Scan {
  readonly id: bigint | number;
  /** a, period, pericenter, e, inclination, node, argument, meanAnomaly, trueAnomaly or mass. Angles are in degrees. */
  readonly element: string;
  readonly from: number;
  readonly to: number;
  readonly count: number;
}

function checked(bodies: Bodies, scan: Scan): Scan & { body: number } {
  checkKeys('a scan', scan, { id: true, element: true, from: true, to: true, count: true });
  const element = Object.keys(setters).find((name) => name.toLowerCase() === String(scan.element).toLowerCase());
  if (!element)
    throw new VirialError(
      `there is no element "${scan.element}" to scan; choose one of ${Object.keys(setters).join(', ')}`,
    );
  const body = bodies.id.indexOf(BigInt(scan.id));
  if (body < 0) throw new VirialError(`there is no body with the id ${scan.id}`);
  if (body === primaryOf(bodies)) throw new VirialError(`body ${scan.id} is the primary, which has no orbit to scan`);
  if (!Number.isFinite(scan.from + scan.to) || !Number.isInteger(scan.count) || scan.count < 1) {
    throw new VirialError('a scan goes from one number to another, in a whole number of values');
  }
  return { ...scan, element, body };
}

/**
 * A system for each point of a grid over one or two elements. The last scan's varies fastest.
 * With a communicator, each rank makes only its run of them.
 */
export function scanned(bodies: Bodies, scans: readonly Scan[], communicator: Communicator = alone): Systems {
  if (scans.length < 1 || scans.length > 2) throw new VirialError(`a grid takes one scan or two, not ${scans.length}`);
  const axes = scans.map((scan) => checked(bodies, scan));
  const names = axes.map(({ id, element }) => `${id}:${element}`);
  if (names[0] === names[1]) throw new VirialError(`${names[0]} is scanned twice`);
  const total = axes.reduce((product, axis) => product * axis.count, 1);
  const { systems, first } = copiesOf(bodies, total, communicator);
  const count = systems.n / bodies.n;
  const values = axes.map(({ from, to, count: points }, k) => {
    const stride = axes.at(k + 1)?.count ?? 1;
    const valueAt = (point: number): number =>
      points === 1 ? from : Number((from + ((to - from) * point) / (points - 1)).toPrecision(15));
    return Array.from({ length: count }, (_, system) => valueAt(Math.floor((first + system) / stride) % points));
  });

  const primary = primaryOf(bodies);
  const muOf = (mass: number): number => (bodies.units?.G ?? 1) * (bodies.mass[primary] + mass);
  for (const body of new Set(axes.map((axis) => axis.body))) {
    const found = elementsFromState(
      muOf(bodies.mass[body]),
      relativeTo(bodies.position, body, primary),
      relativeTo(bodies.velocity, body, primary),
    );
    const { semiMajorAxis, eccentricity, inclination, ascendingNode, argumentOfPericenter, meanAnomaly } = found;
    const usual: Orbit = { semiMajorAxis, eccentricity, inclination, ascendingNode, argumentOfPericenter, meanAnomaly };
    const own = [...axes.keys()].filter((k) => axes[k].body === body);
    const ofMass = own.find((k) => axes[k].element === 'mass');
    for (let system = 0; system < count; system++) {
      const at = system * bodies.n + body;
      if (ofMass !== undefined) systems.mass[at] = values[ofMass][system];
      const mu = muOf(systems.mass[at]);
      const orbit = own.reduce((changed, k) => setters[axes[k].element](values[k][system], changed, mu), usual);
      try {
        const state = stateFromOrbit(mu, orbit);
        for (const key of ['position', 'velocity'] as const) {
          systems[key].set(
            state[key].map((x, axis) => x + bodies[key][3 * primary + axis]),
            3 * at,
          );
        }
      } catch (error) {
        const point = own.map((k) => `${names[k]} = ${values[k][system]}`).join(' and ');
        throw error instanceof VirialError ? new VirialError(`at ${point}, ${error.message}`) : error;
      }
    }
  }
  return { ...systems, parameters: Object.fromEntries(names.map((name, k) => [name, values[k]])) };
}

export function requireSystems({ system, n }: Systems): void {
  if (system?.length !== n)
    throw new VirialError('an ensemble needs a system for each body; see clones() and scanned()');
  for (const number of system)
    if (!Number.isSafeInteger(number)) throw new VirialError(`a system's number is a whole number, not ${number}`);
}

/** The indices of each system's bodies, by the systems' numbers in the order in which they first occur. */
export function membersOf({ system }: Pick<Systems, 'system'>): Map<number, number[]> {
  const members = new Map<number, number[]>();
  system.forEach((number, index) => {
    const known = members.get(number);
    if (known) known.push(index);
    else members.set(number, [index]);
  });
  return members;
}
