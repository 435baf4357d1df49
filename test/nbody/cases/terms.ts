import { assert } from 'chai';
import { vec3 } from '../../../src/kernel/index.js';
import { forces } from '../../../src/nbody/run/forces.js';
import { direct, hermite4, hermite6, leapfrog, rk2 } from '../../../src/nbody/run/options.js';
import { Simulation } from '../../../src/nbody/run/simulation.js';
import { bodiesOf, cloudRows } from './reference.js';
import { distance, evolved, keplerPair } from './stepping.js';

async function errorAt(device, bodies, options, until: number) {
  const simulation = await Simulation.create(device, bodies, options);
  await simulation.advance(until);
  const result = { ...(await simulation.bodies()), error: await simulation.energyError(), steps: simulation.steps };
  simulation.free();
  return result;
}

/** x'' = -x - x' / 2 + cos 2t, and its steady solution. */
export const driven = ({ position, velocity, time }) =>
  position
    .add(velocity.mul(0.5))
    .neg()
    .add(vec3(time.mul(2).cos(), time.mul(0), time.mul(0)));
export const drivenAt = (t: number) =>
  bodiesOf([[0, -0.3 * Math.cos(2 * t) + 0.1 * Math.sin(2 * t), 0, 0, 0.6 * Math.sin(2 * t) + 0.2 * Math.cos(2 * t)]], {
    time: t,
  });

export const termCases = {
  'under steps for each body a cluster’s centre of mass keeps to its orbit': {
    needs: ({ simd, subgroupWidth }) => simd || subgroupWidth === 32,
    async run(device) {
      // A harmonic field has no tides but a squeeze, so the centre of mass moves as one body would: on a circle.
      const rows = cloudRows(12).map(([m, x, y, z]) => [m / 12, 0.3 * x + 100, 0.3 * y, 0.3 * z, 0, 100, 0]);
      const options = {
        gravity: direct({ softening: 0.03 }),
        integrator: leapfrog({ eta: 0.5 }),
        external: [({ x, y, z }) => x.mul(x).add(y.mul(y)).add(z.mul(z)).mul(0.5)],
        precision: 'double',
      };
      const start = bodiesOf(rows);
      const meanOf = (vectors, axis) =>
        start.mass.reduce((sum, m, k) => sum + m * vectors[3 * k + axis], 0) / start.mass.reduce((sum, m) => sum + m);
      const until = 0.25;
      const end = await evolved(device, start, options, until);
      for (const axis of [0, 1, 2]) {
        const speed = meanOf(start.velocity, axis) * Math.cos(until) - meanOf(start.position, axis) * Math.sin(until);
        assert.closeTo(meanOf(end.velocity, axis), speed, 2e-5);
      }
    },
  },

  async 'a black hole pulls by Newton’s law within the softening length of a galaxy'(device) {
    const [radius, time] = [0.01, 1e-4];
    const halo = cloudRows(70).map(([, x, y, z]) => [1e-3, x + Math.sign(x), y, z]);
    const rows = [[1], [1e-9, radius, 0, 0, 0, 10, 0], ...halo];
    const simulation = await Simulation.create(device, bodiesOf(rows, { regime: 'collisionless' }), {
      integrator: leapfrog({ dt: time / 2 }),
    });
    await simulation.advance(time);
    const { position } = await simulation.bodies();
    simulation.free();
    assert.isAbove(simulation.settings.softening, 3 * radius);
    assert.closeTo(position[3], radius * Math.cos(0.1), 1e-7);
  },

  'a body falls through the centre of a cusp, and the error figure sees it': {
    slow: true,
    async run(device) {
      const [body, external] = [bodiesOf([[0, 3]]), ['hernquist:mass=10,a=2']];
      const end = await errorAt(device, body, { external }, 10);
      assert.closeTo(end.position[0], -0.68009, 2e-6);
      assert.closeTo(end.velocity[0], 1.860762, 2e-6);
      assert.isBelow(end.error, 1e-6);
      const coarse = await errorAt(device, body, { external, integrator: leapfrog({ dt: 0.1 }) }, 10);
      const energy = coarse.velocity[0] ** 2 / 2 - 10 / (Math.abs(coarse.position[0]) + 2);
      assert.closeTo(coarse.error / Math.abs(energy / -2 - 1), 1, 1e-4);
    },
  },

  'the pulls of cusps are right at every radius': {
    slow: true,
    async run(device) {
      const radii = [1e-9, 1e-6, 1e-3, 0.1, 0.24, 0.26, 1.5, 1.7, 30];
      const bodies = bodiesOf([[0, 0], ...radii.map((r) => [0, r])]);
      // NFW's enclosed mass over x², by its series where the closed form cancels.
      const nfw = (x) =>
        x < 1e-3 ? 1 / 2 - (2 * x) / 3 + (3 * x * x) / 4 - (4 * x ** 3) / 5 : (Math.log1p(x) - x / (1 + x)) / x ** 2;
      const pulls = { 'nfw:mass=10,a=2': (r) => 2.5 * nfw(r / 2), 'hernquist:mass=10,a=2': (r) => 10 / (r + 2) ** 2 };
      for (const [potential, pull] of Object.entries(pulls)) {
        const { acceleration } = await forces(device, bodies, { external: [potential] });
        assert.equal(Math.abs(acceleration[0]), 0);
        radii.forEach((r, k) => assert.closeTo(acceleration[3 * k + 3] / -pull(r), 1, 1e-10, `${potential} at ${r}`));
      }
    },
  },

  'a small system far out on a fast orbit moves as it does at rest': {
    slow: true,
    async run(device) {
      // A uniform field has no tide. It is three hundred times the bodies' own, and they move a thousand times as fast.
      const rows = cloudRows(70);
      const options = { gravity: direct({ softening: 0 }), integrator: hermite6(), precision: 'mixed' };
      const atRest = await errorAt(device, bodiesOf(rows), options, 1);
      const flung = bodiesOf(rows.map(([m, x, y, z, u, v, w]) => [m, x + 5000, y, z, u, v + 700, w]));
      const end = await errorAt(device, flung, { ...options, external: [({ x }) => x.mul(300)] }, 1);
      const position = end.position.map((x, k) => x - [5000 - 150, 700, 0][k % 3]);
      assert.isBelow(distance({ position }, atRest).worst, 2e-5);
      assert.closeTo(end.steps / atRest.steps, 1, 0.1);
    },
  },

  async 'a force of one’s own may depend on the time and the velocity'(device) {
    for (const [integrator, allowed] of [
      [hermite6({ eta: 0.2 }), 2e-7],
      [leapfrog({ dt: 0.01 }), 1e-4],
    ] as const) {
      const end = await errorAt(device, drivenAt(1), { forces: [driven], integrator }, 2.005);
      assert.isBelow(distance(end, drivenAt(2.005)).worst, allowed);
      assert.isNaN(end.error);
    }
  },

  async 'every integrator goes backward along Kepler’s orbit, and then forward to where it began'(device) {
    for (const [integrator, allowed] of [
      [leapfrog({ dt: 0.01 }), 1e-4],
      [rk2({ dt: 0.01 }), 1e-4],
      [hermite4({ eta: 0.05 }), 2e-6],
      [hermite6({ eta: 0.2 }), 1e-6],
    ] as const) {
      const simulation = await Simulation.create(device, keplerPair(0.3, 2, 1), { integrator });
      for (const time of [1.305, 2]) {
        await simulation.advance(time);
        assert.isBelow(distance(await simulation.bodies(), keplerPair(0.3, time, 1)).worst, allowed, integrator.name);
      }
      simulation.free();
    }
  },

  async 'bodies that are added, changed and removed go on as a new run of them would'(device) {
    const before = device.allocatedBytes;
    const rows = cloudRows(12).map((row, k) => (k % 4 === 1 ? [0, ...row.slice(1)] : row));
    const options = { gravity: direct({ softening: 0.1 }), integrator: leapfrog({ dt: 0.01 }) };
    const simulation = await Simulation.create(device, bodiesOf(rows), options);
    await simulation.advance(0.015);
    const now = await simulation.bodies();
    await simulation.remove([0, 7n]);
    await simulation.add(bodiesOf([[0.3, 1, 2, 3, 0, 0.5, 0]], { id: BigInt64Array.of(99n) }));
    await simulation.update({ id: [5, 2], mass: [0.2, 0], velocity: [1, 0, 0, 0, 1, 0] });
    await simulation.advance(0.045);

    const expected = rows.map((_, k) => [
      now.mass[k],
      ...now.position.slice(3 * k, 3 * k + 3),
      ...now.velocity.slice(3 * k, 3 * k + 3),
    ]);
    expected[5] = [0.2, ...expected[5].slice(1, 4), 1, 0, 0];
    expected[2] = [0, ...expected[2].slice(1, 4), 0, 1, 0];
    const kept = [...expected.filter((_, k) => k !== 0 && k !== 7), [0.3, 1, 2, 3, 0, 0.5, 0]];
    const end = await simulation.bodies();
    assert.deepEqual([...end.id].map(Number), [1, 2, 3, 4, 5, 6, 8, 9, 10, 11, 99]);
    assert.isBelow(distance(end, await evolved(device, bodiesOf(kept, { time: 0.015 }), options, 0.045)).worst, 1e-8);
    assert.isBelow(await simulation.energyError(), 1e-3);
    simulation.free();
    assert.equal(device.allocatedBytes, before);
  },
};
