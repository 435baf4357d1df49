// Test particles and ensembles over ranks must have the very bits of one rank.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { Ensemble, Simulation, clones, hybrid, plummer, scanned, solarSystem, wisdomHolman } from 'virial';
import { readEnsembleCheckpoint, writeEnsembleCheckpoint } from 'virial';
import { ownPart, shareOf, slice } from './shares.js';

export default async function (ranks, device, folder) {
  // Some asteroids escape, and so leave the run.
  const planets = solarSystem({ asteroids: 40 });
  for (const body of [12, 30, 48]) planets.velocity[3 * body + 2] += 30 + body;
  const stars = { ...plummer({ n: 21 }), mass: new Float64Array(21) };
  for (const [bodies, options, until] of [
    [planets, { integrator: wisdomHolman(), events: { escape: 50, encounter: 0.9 } }, 1.5],
    [stars, { external: ['plummer:mass=1,a=1'] }, 3],
  ]) {
    const spread = await ranks.simulation(device, await shareOf(ranks, bodies), options);
    const whole = await Simulation.create(device, bodies, options);
    assert.ok(spread.system.n <= spread.massive + Math.ceil(bodies.n / ranks.size), 'test particles are divided');
    for (const simulation of [spread, whole]) await simulation.advance(until);
    const found = await spread.bodies();
    const all = await whole.bodies();
    const start = all.id.indexOf(found.id[0]);
    assert.deepEqual(found, slice(all, start, start + found.n));
    assert.equal(whole.n, options.events ? 46 : 21);
    for (const key of ['n', 'steps', 'bodySteps', 'events']) assert.deepEqual(spread[key], whole[key], key);
    assert.deepEqual(await spread.energyError(), await whole.energyError());
    assert.deepEqual(await spread.structure(), await whole.structure());
    for (const simulation of [spread, whole]) simulation.free();
  }

  // A planet and three test particles on several ranks are far out and leaving, and are counted once each.
  const leaving = solarSystem({ asteroids: 40 });
  for (const body of [8, 12, 30, 48]) {
    leaving.position[3 * body + 2] = 1000 + body;
    leaving.velocity[3 * body + 2] = 30;
  }
  const scattering = await ranks.simulation(device, await shareOf(ranks, leaving), { integrator: wisdomHolman() });
  assert.equal((await scattering.structure()).escapers, 4);
  assert.equal((await scattering.boundPart()).count, leaving.n - 4);
  scattering.free();

  // Six systems of three bodies and one of two, of which some end early. With eight ranks one has none.
  const three = { ...slice(solarSystem(), 0, 3), name: undefined };
  const systems = { ...slice(clones(three, { count: 7, jitter: 0.1 }), 0, 20) };
  systems.system = systems.system.slice(0, 20);
  const options = { integrator: hybrid(), megno: true, events: { escape: 0.8 } };
  const whole = await Ensemble.create(device, systems, options);
  const spread = await ranks.ensemble(device, systems, options);
  for (const ensemble of [spread, whole]) await ensemble.advance(0.3);
  const path = join(folder, 'ensemble.checkpoint');
  await writeEnsembleCheckpoint(path, spread);
  const resumed = await readEnsembleCheckpoint(device, path, {}, ranks.communicator);
  for (const ensemble of [resumed, whole]) await ensemble.advance(0.7);
  const expected = await whole.results();
  assert.equal(new Set(expected.summaries.map(({ outcome }) => outcome)).size, 2);
  assert.deepEqual(await resumed.results(), expected);

  // A rank makes its run of a grid alone, and the grid's values stay with their systems, of which it may have none.
  const scans = ['a', 'e'].map((element, k) => ({ id: 2, element, from: 0.5, to: 0.6, count: 1 + k }));
  const [all, own] = [scanned(three, scans), scanned(three, scans, ranks.communicator)];
  assert.deepEqual(
    own.position,
    all.position.filter((_, k) => own.system.includes(Math.floor(k / 9))),
  );
  assert.deepEqual(own.parameters['2:e'], ownPart(ranks, [0.5, 0.6]));
  const { bodies } = await (await ranks.ensemble(device, all, options)).results();
  assert.deepEqual(bodies.parameters, all.parameters);

  // A checkpoint that keeps the state by kind of system is dealt too.
  const earlier = 'test/session/fixtures/ensemble.checkpoint';
  const { hand, rows } = await (await readEnsembleCheckpoint(device, earlier, {}, ranks.communicator)).save();
  const { orbits } = (await (await readEnsembleCheckpoint(device, earlier)).save()).rows;
  assert.ok(hand.total === 15 && hand.systems.n <= 3 * Math.ceil(5 / ranks.size));
  assert.deepEqual(
    rows.orbits,
    orbits.filter((_, k) => hand.index.includes(Math.floor((15 * k) / orbits.length))),
  );
}
