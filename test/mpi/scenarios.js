// Each rank compares its share with a run of all the bodies by itself.
import assert from 'node:assert/strict';
import { Simulation, direct, emptyBodies, forces, hermite6, leapfrog, plummer, tree } from 'virial';
import { slice, worst } from './shares.js';

/** Unequal masses, shuffled ids above 2^53, and a tight pair made of the first body and the last. */
function cluster(n, massless = 0) {
  const bodies = plummer({ n, seed: 4 });
  bodies.id.forEach((_, k) => (bodies.id[k] = 2n ** 60n + BigInt((k * 7919) % 10_007)));
  bodies.mass.forEach((m, k) => (bodies.mass[k] = massless && k % massless === 1 ? 0 : m * (0.5 + (k % 3) / 2)));
  // The curve's first cut is through the origin, so the pair lies across a domain's boundary too.
  bodies.position.set([-0.002, 0.001, 0.001], 0);
  bodies.position.set([0.002, -0.001, -0.001], 3 * n - 3);
  return bodies;
}

const pair = { ...emptyBodies(2), mass: Float64Array.of(1, 0.5), position: Float64Array.of(0, 0, 0, 1, 0, 0) };
pair.velocity[4] = 1;
/** Some settings come from sums over the bodies, whose order depends on the ranks. */
const rounded = (settings) =>
  JSON.stringify(settings, (_, value) => (typeof value === 'number' ? value.toPrecision(12) : value));
const softening = 0.01;

export default async function (ranks, device) {
  const shareOf = (bodies) => ranks.share(bodies.n, (start, end) => slice(bodies, start, end));

  const runs = {
    'the symmetric ring': [
      cluster(701),
      { gravity: direct({ softening }), integrator: leapfrog({ dt: 0.002 }) },
      1e-13,
    ],
    'the one-sided ring, with test particles': [
      cluster(101, 4),
      { gravity: direct({ softening }), integrator: leapfrog() },
      1e-13,
    ],
    Hermite: [cluster(90, 7), { gravity: direct({ softening: 0.05 }), integrator: hermite6() }, 1e-13],
    'regularised binaries': [plummer({ n: 90, binaries: 0.3, binaryA: [1e-4, 1e-3] }), {}, 1e-7],
    'the tree': [
      cluster(3001, 5),
      { gravity: tree({ softening, theta: 0.4 }), integrator: leapfrog({ dt: 0.002 }) },
      2e-5,
    ],
    'more ranks than bodies': [pair, { gravity: direct({ softening }), integrator: leapfrog({ dt: 0.002 }) }, 1e-15],
    'empty domains': [pair, { gravity: tree({ softening }), integrator: leapfrog() }, 1e-15],
  };
  for (const [name, [bodies, given, allowed]] of Object.entries(runs)) {
    const options = { ...given, precision: 'double' };
    const simulations = [
      await ranks.simulation(device, await shareOf(bodies), options),
      await Simulation.create(device, bodies, options),
    ];
    for (const simulation of simulations) await simulation.advance(0.005);
    const [spread, whole] = simulations;
    const [found, expected] = [await spread.bodies(), await shareOf(await whole.bodies())];
    assert.deepEqual([found.id, found.mass, spread.steps], [expected.id, expected.mass, whole.steps], name);
    assert.ok(
      Math.max(worst(found.position, expected.position), worst(found.velocity, expected.velocity)) <= allowed,
      name,
    );
    assert.ok(Math.abs((await spread.energy()).total / (await whole.energy()).total - 1) <= 5 * allowed, name);
    for (const simulation of simulations) simulation.free();
  }

  // Bodies come, change and go, and time turns round. One has a name, and one is a black hole that is not softened.
  for (const options of [{ regime: 'collisional' }, { gravity: direct() }, { gravity: tree({ theta: 0.05 }) }]) {
    const bodies = { ...cluster(70, 7), regime: 'collisionless' };
    bodies.mass[40] = 2;
    const newcomer = { ...slice(pair, 1, 2), mass: Float64Array.of(0.01), name: ['Newcomer'] };
    const spread = await ranks.simulation(device, await shareOf(bodies), { ...options, precision: 'double' });
    const whole = await Simulation.create(device, bodies, { ...options, precision: 'double' });
    for (const simulation of [spread, whole]) {
      await simulation.advance(0.002);
      await simulation.remove([bodies.id[0], bodies.id[50]]);
      await simulation.add(newcomer);
      await simulation.update({ id: [bodies.id[1]], mass: [0.02], velocity: [1, 2, 3] });
      await simulation.advance(-0.001);
    }
    const [found, all] = [await spread.bodies(), await whole.bodies()];
    const start = all.id.indexOf(found.id[0]);
    const expected = slice(all, start, start + found.n);
    assert.deepEqual([spread.n, rounded(spread.settings)], [69, rounded(whole.settings)]);
    assert.deepEqual(
      [found.id, found.mass, found.name],
      [expected.id, expected.mass, all.name.slice(start, start + found.n)],
    );
    assert.ok(worst(found.position, expected.position) < 1e-9);
    assert.ok(Math.abs((await spread.energyError()) - (await whole.energyError())) < 1e-7);
    for (const simulation of [spread, whole]) simulation.free();
  }

  // Fast bodies of both kinds cross the domains, and migrate after every largest step with their types and lengths.
  const swarm = { ...cluster(600, 3), type: new Uint8Array(600).map((_, k) => 1 + (k % 2)) };
  swarm.velocity.forEach((v, k) => (swarm.velocity[k] = 4 * v + (k % 3 === 0 && swarm.mass[k / 3] === 0 ? 9 : 0)));
  const gravity = tree({ softening: { 1: 0.05, 2: 0.1 }, theta: 0.05 });
  const migrating = { gravity, integrator: leapfrog({ eta: 0.2 }), precision: 'double' };
  const spread = await ranks.simulation(device, await shareOf(swarm), migrating);
  const whole = await Simulation.create(device, swarm, migrating);
  const heldAtFirst = new Set(spread.system.table.bodies.id);
  for (const simulation of [spread, whole]) await simulation.advance(1.1);
  const arrivals = spread.system.table.bodies.id.filter((id) => !heldAtFirst.has(id)).length;
  assert.ok(ranks.size === 1 || arrivals > 5, `only ${arrivals} bodies have come`);
  const found = await spread.bodies();
  const expected = await shareOf(await whole.bodies());
  assert.deepEqual([found.id, found.mass, found.type], [expected.id, expected.mass, expected.type]);
  assert.ok(worst(found.position, expected.position) < 1e-8, 'migration');
  for (const simulation of [spread, whole]) simulation.free();
  assert.equal(device.allocatedBytes, 0);

  // The tree's forces against the direct sum, so that a cell missing from a rank's copy cannot pass.
  const bodies = cluster(3001, 5);
  const { acceleration } = await forces(device, bodies, { gravity: direct({ softening }), precision: 'double' });
  const exact = (await shareOf({ ...bodies, position: acceleration })).position;
  const walked = await ranks.forces(device, await shareOf(bodies), {
    gravity: tree({ softening }),
    precision: 'double',
  });
  const errors = Float64Array.from({ length: exact.length / 3 }, (_, k) => {
    const right = exact.subarray(3 * k, 3 * k + 3);
    return Math.hypot(...right.map((a, axis) => walked.acceleration[3 * k + axis] - a)) / Math.hypot(...right);
  }).sort();
  assert.ok(errors[errors.length >> 1] < 5e-4 && errors.at(-1) < 2e-2, `the tree's errors reach ${errors.at(-1)}`);
}
