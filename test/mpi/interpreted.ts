// Run by mpi.test.ts under a launcher: the GPU kernels that only runs over ranks use, in the interpreter.
import assert from 'node:assert/strict';
import { direct, forces, hermite4, leapfrog, openDevice, tree, treepm } from '../../src/entries/index-node.js';
import { withRanks } from '../../src/entries/mpi.js';
import { directField } from '../../src/nbody/gravity/direct/direct.js';
import { clumped } from '../nbody/box/samples.js';
import { bodiesOf, cloudRows, directSum, errors } from '../nbody/cases/reference.js';
import { distance, evolved } from '../nbody/cases/stepping.js';
import { openRecorded } from '../recorded.js';
import { ownPart, shareOf as shareOfBodies } from './shares.js';

await withRanks(async (ranks) => {
  const device = openRecorded({ processors: 1 });
  const shareOf = (rows) => ranks.share(rows.length, (start, end) => bodiesOf(rows.slice(start, end)));
  const ownOf = (vectors) =>
    shareOf(Array.from({ length: vectors.length / 3 }, (_, k) => [0, ...vectors.slice(3 * k, 3 * k + 3)]));
  const softening = 0.05;

  // The first is large enough for the symmetric ring.
  for (const [n, gravity, allowed] of [
    [1030, direct, 1e-13],
    [150, tree, 5e-4],
  ] as const) {
    const rows = cloudRows(n);
    const found = await ranks.forces(device, await shareOf(rows), {
      gravity: gravity({ softening }),
      precision: 'double',
    });
    const expected = await ownOf(directSum(bodiesOf(rows), softening).acceleration);
    assert.ok(errors(found.acceleration, expected.position).median < allowed, gravity.name);
  }

  const rows = cloudRows(66);
  const gravity = direct({ softening });
  const cpu = await openDevice('cpu', { threads: 1 });
  for (const options of [
    { gravity, integrator: hermite4() },
    { gravity: { ...gravity, schedule: directField }, integrator: leapfrog({ dt: 0.01 }) },
    { gravity: tree({ softening, theta: 0.05 }), integrator: leapfrog({ eta: 0.04 }) },
    // Bodies migrate between these two steps.
    { gravity: tree({ softening, theta: 0.05 }), integrator: leapfrog({ dt: 0.005 }) },
  ]) {
    const simulation = await ranks.simulation(device, await shareOf(rows), options);
    await simulation.advance(0.01);
    const expected = await ownOf((await evolved(cpu, bodiesOf(rows), options, 0.01)).position);
    assert.ok(distance(await simulation.bodies(), expected).worst < 1e-8, options.integrator.name);
  }

  const inBox = clumped(24, 1);
  const periodic = { box: 1, gravity: treepm({ mesh: 16, softening: 0.01 }) };
  const found = await ranks.forces(device, await shareOfBodies(ranks, inBox), periodic);
  const expected = ownPart(ranks, (await forces(cpu, inBox, periodic)).acceleration, 3);
  assert.ok(errors(found.acceleration, expected).worst < 1e-4, 'treepm');
  cpu.close();
});
