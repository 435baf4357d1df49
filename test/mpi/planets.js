// Test particles and ensembles over ranks must have the very bits of one rank.
import assert from 'node:assert/strict';
import { Ensemble, Simulation, clones, hybrid, plummer, solarSystem, wisdomHolman } from 'virial';
import { shareOf, slice } from './shares.js';

export default async function (ranks, device) {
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

  // Six systems of three bodies and one of two, of which some end early. With eight ranks one has none.
  const three = { ...slice(solarSystem(), 0, 3), name: undefined };
  const systems = { ...slice(clones(three, { count: 7, jitter: 0.1 }), 0, 20) };
  systems.system = systems.system.slice(0, 20);
  const options = { integrator: hybrid(), megno: true, events: { escape: 0.8 } };
  const whole = await Ensemble.create(device, systems, options);
  const spread = await ranks.ensemble(device, systems, options);
  for (const ensemble of [spread, whole]) await ensemble.advance(0.3);
  const saved = await whole.save();
  assert.deepEqual((await spread.save()).states, saved.states);
  const resumed = await Ensemble.restore(device, saved, ranks.communicator);
  for (const ensemble of [resumed, whole]) await ensemble.advance(0.7);
  const expected = await whole.results();
  assert.equal(new Set(expected.summaries.map(({ outcome }) => outcome)).size, 2);
  assert.deepEqual(await resumed.results(), expected);
}
