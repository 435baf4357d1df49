/** Features drawn together at random. Each set is refused before the first step, or moves as a plain Runge-Kutta sum does. */
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { openDevice } from '../../src/device/open.js';
import { VirialError } from '../../src/errors.js';
import { methodNames } from '../../src/nbody/integrators/methods.js';
import { plummer } from '../../src/nbody/models/plummer.js';
import { Random } from '../../src/nbody/models/random.js';
import { readCheckpoint, writeCheckpoint } from '../../src/nbody/run/checkpoint/checkpoint.js';
import { Simulation } from '../../src/nbody/run/simulation.js';
import { scratch } from '../support.js';
import { bodiesOf, field, moved, orbiting, star, worstFrom } from './groups/systems.js';

const device = await openDevice('cpu', { threads: 1 });
afterAll(() => device.close());

const planet = (mass, semiMajorAxis) =>
  orbiting(star(1), star(mass), { semiMajorAxis, eccentricity: 0.1, meanAnomaly: 5 * semiMajorAxis })[1];
const planets = [...star(1), planet(1e-3, 0.6), planet(3e-4, 1.1)];
const systems = {
  planets: () => bodiesOf(planets),
  'planets and comets': () => bodiesOf(planets, [planet(0, 0.8), planet(0, 2)]),
  'test stars': () => bodiesOf(moved(field(4, 1, 0), [0.2, 0, 0], [0, 0.3, 0])),
  'a few stars': () => plummer({ n: 6, seed: 2 }),
  'a cluster': () => plummer({ n: 66, seed: 3 }),
  'a cluster with test stars': () => ({ ...plummer({ n: 70, seed: 4 }), mass: new Float64Array(70).fill(1 / 66, 4) }),
  'a galaxy': () => ({ ...plummer({ n: 66, seed: 5 }), regime: 'collisionless' }),
};

/** The first of each is the default, and is drawn half of the time. */
const choices = {
  name: [undefined, ...methodNames()],
  solver: ['auto', 'auto', 'direct', 'tree', 'treepm'],
  softening: [undefined, undefined, 0, 0.05],
  precision: [undefined, undefined, 'mixed', 'double'],
  external: [[], ['plummer:mass=2,a=1']],
  forces: [[], [], ['drag:time=2']],
  events: [undefined, undefined, { collisions: 'merge' }, { escape: 100 }],
  regularize: [undefined, undefined, true, false],
  until: [0.06, -0.06],
};

function draw(index) {
  const random = new Random(1);
  random.seek(index);
  const any = (list) => list[Math.floor(random.uniform() * list.length)];
  const drawn = Object.entries(choices).map(([key, list]) => [key, random.uniform() < 0.5 ? list[0] : any(list)]);
  return { system: any(Object.keys(systems)), ...Object.fromEntries(drawn) };
}

function rungeKutta({ n, mass, position, velocity }, until, { softening, external, forces }) {
  let strongest = 0;
  const rateOf = (state) => {
    strongest = 0;
    const rate = new Float64Array(6 * n);
    rate.set(state.subarray(3 * n));
    for (let i = 0; i < 3 * n; i += 3) {
      const pull = (x, y, z, GM, length) => {
        const strength = GM / Math.sqrt(x * x + y * y + z * z + length * length) ** 3;
        strongest = Math.max(strongest, strength);
        rate[3 * n + i] += strength * x;
        rate[3 * n + i + 1] += strength * y;
        rate[3 * n + i + 2] += strength * z;
      };
      for (let j = 0; j < 3 * n; j += 3) {
        if (j !== i)
          pull(state[j] - state[i], state[j + 1] - state[i + 1], state[j + 2] - state[i + 2], mass[j / 3], softening);
      }
      if (external.length > 0) pull(-state[i], -state[i + 1], -state[i + 2], 2, 1);
      if (forces.length > 0) for (let k = 3 * n + i; k < 3 * n + i + 3; k++) rate[k] -= state[k] / 2;
    }
    return rate;
  };
  let state = Float64Array.of(...position, ...velocity);
  let dt = 0;
  const ahead = (rate, part) => state.map((value, k) => value + part * dt * rate[k]);
  for (let left = until; left !== 0; left -= dt) {
    const first = rateOf(state);
    dt = Math.sign(left) * Math.min(Math.abs(left), 0.002, 0.01 / Math.sqrt(strongest));
    const second = rateOf(ahead(first, 0.5));
    const third = rateOf(ahead(second, 0.5));
    const fourth = rateOf(ahead(third, 1));
    state = ahead(
      first.map((value, k) => value + 2 * second[k] + 2 * third[k] + fourth[k]),
      1 / 6,
    );
  }
  return { n, position: state };
}

const count = Number(process.env.VIRIAL_TEST_COMBINATIONS ?? 40);
let runs = 0;

test.each(Array.from({ length: count }, (_, index) => draw(index)))('%j', async (drawn) => {
  const { system, name, solver, softening, until, ...rest } = drawn;
  const made = systems[system]();
  const start = { ...made, radius: new Float64Array(made.n).fill(1e-6) };
  const options = { ...rest, integrator: { name }, gravity: { solver, softening } };
  const whole = await Simulation.create(device, start, options).catch((error) => error);
  if (whole instanceof Error) return expect(whole).toBeInstanceOf(VirialError);
  runs++;

  await whole.advance(0.4 * until);
  const path = join(scratch(), 'run.ck');
  await writeCheckpoint(path, whole);
  const resumed = await readCheckpoint(device, path);
  for (const simulation of [whole, resumed]) await simulation.advance(until);
  const found = await whole.bodies();
  expect(await resumed.bodies()).toEqual(found);

  const { settings } = whole;
  const expected = rungeKutta(start, until, settings);
  const straight = { position: start.position.map((x, k) => x + until * start.velocity[k]) };
  const isSecondOrder = ['leapfrog', 'rk2', 'wisdom-holman'].includes(settings.integrator);
  const allowed = (isSecondOrder ? 0.03 : 3e-4) * worstFrom(0, expected, straight) + 1e-12;
  expect(worstFrom(0, found, expected)).toBeLessThan(allowed);
  for (const simulation of [whole, resumed]) simulation.free();
});

test('a good share of them run', () => expect(runs).toBeGreaterThan(count / 3));
