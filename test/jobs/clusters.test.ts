/** How long does a cluster last in the Milky Way? */
import { afterAll, expect, test } from 'vitest';
import { openDevice } from '../../src/device/open.js';
import { place } from '../../src/nbody/bodies/placement.js';
import { lossTimes } from '../../src/nbody/diagnostics/lifetime.js';
import { plummer } from '../../src/nbody/models/plummer.js';
import { isRunForCpu, isSerialJob, methodAskedFor } from '../../src/nbody/run/placement.js';
import { Simulation } from '../../src/nbody/run/simulation.js';
import { alone } from '../../src/ranks/communicator.js';
import { curvesSvg } from '../../src/viewer/plot/curves.js';
import { openRecorded } from '../recorded.js';
import { slow } from '../support.js';

const device = await openDevice('cpu', { threads: 1 });
afterAll(() => device.close());

/** On a circle of radius 10,000 at a speed of 300, which is 400 times that of its stars. */
const external = ['plummer:mass=9e8,a=1'];
const onOrbit = (bodies) => place(bodies, { position: [1e4, 0, 0], velocity: [0, 300, 0] });

test('a fast orbit does not multiply the energy error of a cluster', slow, async () => {
  const cluster = plummer({ n: 100, seed: 3, imf: 'kroupa', maxMass: 10 });
  const errorsOf = async (bodies, options) => {
    const simulation = await Simulation.create(device, bodies, options);
    let worst = 0;
    for (let output = 1; output <= 10; output++) {
      await simulation.advance(0.3 * output);
      worst = Math.max(worst, await simulation.energyError());
    }
    simulation.free();
    return worst;
  };
  expect(await errorsOf(onOrbit(cluster), { external })).toBeLessThan(5 * (await errorsOf(cluster, {})));
});

test("a GPU's kernels take back the stray momentum as the CPU's do", slow, async () => {
  const options = { external, integrator: { name: 'hermite6', dt: 2 ** -12, eta: 0.4 }, precision: 'double' };
  const ends = [];
  for (const each of [device, openRecorded({ processors: 1 })]) {
    const simulation = await Simulation.create(each, onOrbit(plummer({ n: 65, seed: 1 })), options);
    await simulation.advance(2 ** -14);
    ends.push((await simulation.bodies()).velocity);
    simulation.free();
  }
  expect(Math.max(...ends[0].map((v, k) => Math.abs(v - ends[1][k])))).toBeLessThan(1e-11);
});

/** Stars 0 and 1 leave in opposite directions, and pass a distance of 30 at t = 2.5 or a little later. */
function withRunaways(regime) {
  const bodies = plummer({ n: 80, seed: 2 });
  bodies.position.set([5, 0, 0, -5, 0, 0]);
  bodies.velocity.set([10, 0, 0, -10, 0, 0]);
  return { ...bodies, regime };
}

test.each([
  [400, 'collisional', true],
  [600, 'collisional', false],
  [400, 'collisionless', false],
] as const)('that %i %s bodies belong on the CPU is %s', (n, regime, expected) => {
  const bodies = { ...plummer({ n, seed: 1 }), regime };
  expect(isRunForCpu(bodies, alone, () => methodAskedFor(bodies, alone, {}))).toBe(expected);
});

test.each([
  ['collisional', 'hermite6', 1e-4],
  ['collisionless', 'leapfrog', 1e-3],
])('a %s crowd keeps its method and loses its escapers, whatever the outputs', async (regime, method, allowed) => {
  const options = { events: { escape: 30 } };
  const bodies = withRunaways(regime);
  expect(isSerialJob(bodies, alone, methodAskedFor(bodies, alone, options))).toBe(false);
  const simulation = await Simulation.create(device, bodies, options);
  expect(simulation.settings.integrator).toBe(method);
  await simulation.advance(2.4);
  expect(simulation.n).toBe(80);
  const resumed = await Simulation.restore(device, await simulation.save());
  await simulation.advance(4);
  for (const time of [2.6, 2.97, 3.3, 4]) await resumed.advance(time);

  const { events, dynamicalTime } = simulation;
  expect(events.map(({ kind, id }) => [kind, id])).toEqual([
    ['escape', 0n],
    ['escape', 1n],
  ]);
  for (const { time, distance } of events) {
    expect(time).toBeLessThan(2.55 + dynamicalTime);
    expect(Math.abs(distance - (5 + 10 * time))).toBeLessThan(0.5);
  }
  expect(simulation.n).toBe(78);
  expect(await simulation.energyError()).toBeLessThan(allowed);
  expect(resumed.events).toEqual(events);
  expect(await resumed.bodies()).toEqual(await simulation.bodies());
  for (const each of [simulation, resumed]) each.free();
});

test('a swarm about a black hole takes longer steps than planets, and keeps its energy', async () => {
  const swarm = { ...plummer({ n: 100, seed: 1 }), regime: undefined };
  swarm.mass[0] = 200;
  swarm.position.fill(0, 0, 3);
  swarm.velocity = swarm.velocity.map((v, k) => (k < 3 ? 0 : 14 * v));
  const simulation = await Simulation.create(device, swarm);
  expect(simulation.settings).toMatchObject({ integrator: 'hermite6', eta: 0.1, precision: 'double', softening: 0 });
  await simulation.advance(simulation.dynamicalTime);
  expect(await simulation.energyError()).toBeLessThan(1e-8);
  simulation.free();
});

test("IAS15's steps meet within a cluster's dynamical time, however slow the orbits about its heaviest star", async () => {
  const simulation = await Simulation.create(device, plummer({ n: 70, seed: 4 }), { events: { encounter: 1e-3 } });
  expect(simulation.settings.integrator).toBe('ias15');
  expect(simulation.settings.dt).toBeLessThan(simulation.dynamicalTime);
  simulation.free();
});

test("Wisdom and Holman's map does not guess a step for a cluster", async () => {
  const options = { integrator: { name: 'wisdom-holman' } };
  await expect(Simulation.create(device, plummer({ n: 70 }), options)).rejects.toThrow(/a cluster has none/);
});

const time = [0, 10, 20, 30, 40, 50];
const boundCount = [100, 48, 60, 40, 30, 5];

test('stars count as lost only once they stay so', () => {
  expect(lossTimes(time, boundCount)).toEqual({ half: 25, nineTenths: 48 });
  expect(lossTimes(time.slice(0, 3), boundCount.slice(0, 3))).toEqual({ half: undefined, nineTenths: undefined });
});

test("a log's chart gives the lifetime, and each legend the colours of its own panel", () => {
  const ones = time.map(() => 1);
  const columns = { time, boundCount, boundMass: boundCount, r1: time, r5: ones, r10: ones, boundR10: ones };
  const log = new Map(Object.entries(columns));
  expect(curvesSvg(log, {})).toContain('half by t = 25, nine tenths by t = 48');
  const legendColors = (panels) =>
    [...curvesSvg(log, { panels }).matchAll(/<path [^>]*fill="((?:#|rgb)[^"]+)"[^>]*ecmeta_ssr_type="legend"/g)].map(
      ([, color]) => color,
    );
  const [first, , , last] = legendColors(['radii', 'bound-radii']);
  expect(first).toBeDefined();
  expect(last).toBe(first);
});
