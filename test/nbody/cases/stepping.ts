import { assert } from 'chai';
import { direct, hermite4, hermite6, leapfrog, rk2 } from '../../../src/nbody/run/options.js';
import { Simulation } from '../../../src/nbody/run/simulation.js';
import { withLimits } from '../../conformance/execution.js';
import { bodiesOf, cloudRows, directSum, errors, failureOf, widestOf } from './reference.js';

/** Masses 3/4 and 1/4 with a = 1, at time t from pericentre, by Kepler's equation. They drift along z. */
export function keplerPair(eccentricity: number, t: number, drift = 0) {
  let anomaly = t;
  for (let k = 0; k < 60; k++)
    anomaly -= (anomaly - eccentricity * Math.sin(anomaly) - t) / (1 - eccentricity * Math.cos(anomaly));
  const [minor, rate] = [Math.sqrt(1 - eccentricity ** 2), 1 / (1 - eccentricity * Math.cos(anomaly))];
  const [x, y] = [Math.cos(anomaly) - eccentricity, minor * Math.sin(anomaly)];
  const [u, v] = [-Math.sin(anomaly) * rate, minor * Math.cos(anomaly) * rate];
  const body = (mass, share) => [mass, share * x, share * y, drift * t, share * u, share * v, drift];
  return bodiesOf([body(0.75, -0.25), body(0.25, 0.75)], { time: t });
}

export async function evolved(device, bodies, options, until: number) {
  const simulation = await Simulation.create(device, bodies, options);
  await simulation.advance(until);
  const [end, energy] = [await simulation.bodies(), await simulation.energy()];
  simulation.free();
  return { ...end, steps: simulation.steps, energyError: Math.abs(energy.total / simulation.initialEnergy.total - 1) };
}

export const distance = (a, b) => errors(a.position, b.position, { relative: false });

export const steppingCases = {
  async 'one leapfrog step is a kick, a drift and a kick, for unequal and for equal masses'(device) {
    const n = 16 * Math.max(device.capabilities.subgroupWidth, 8) + 30;
    for (const rows of [cloudRows(n), cloudRows(n).map((row) => [1 / n, ...row.slice(1)])]) {
      const [start, dt] = [bodiesOf(rows), 0.25];
      const kick = (velocity, bodies) => directSum(bodies, 0.1).acceleration.map((a, k) => velocity[k] + (a * dt) / 2);
      const half = kick(start.velocity, start);
      const position = start.position.map((x, k) => x + half[k] * dt);
      const options = { gravity: direct({ softening: 0.1 }), integrator: leapfrog({ dt }), precision: 'single' };
      const end = await evolved(withLimits(device, { processors: 1 }), start, options, dt);
      assert.isBelow(distance(end, { position }).worst, 1e-7);
      assert.isBelow(errors(end.velocity, kick(half, { ...start, position }), { relative: false }).worst, 5e-7);
    }
  },

  async 'leapfrog and Heun errors fall fourfold when the step halves, and a plane orbit stays in its plane'(device) {
    for (const integrator of [leapfrog, rk2]) {
      const misses = [];
      for (const dt of [0.02, 0.01]) {
        const end = await evolved(device, keplerPair(0.3, 1), { integrator: integrator({ dt }) }, 1.605);
        assert.deepEqual([end.time, end.position[2], end.velocity[5]], [1.605, 0, 0]);
        misses.push(distance(end, keplerPair(0.3, 1.605)).worst);
      }
      assert.closeTo(misses[0] / misses[1], 4, 0.2);
    }
  },

  'Hermite errors fall as the fourth and the sixth power of the step': {
    needs: ({ float64 }) => float64,
    async run(device) {
      for (const [integrator, order] of [
        [hermite4, 4],
        [hermite6, 6],
      ] as const) {
        const misses = [];
        // So large an eta leaves every step at dt.
        for (const dt of [1 / 8, 1 / 16]) {
          const end = await evolved(device, keplerPair(0.3, 1), { integrator: integrator({ dt, eta: 100 }) }, 5);
          misses.push(distance(end, keplerPair(0.3, 5)).worst);
        }
        assert.closeTo(Math.log2(misses[0] / misses[1]), order, 0.3);
      }
    },
  },

  async 'block steps follow an eccentric, drifting orbit to a time off their grid'(device) {
    const end = await evolved(device, keplerPair(0.9, 3, 2), { integrator: hermite6({ eta: 0.15 }) }, 7.1);
    assert.isBelow(distance(end, keplerPair(0.9, 7.1, 2)).worst, device.capabilities.float64 ? 1e-8 : 1e-5);
  },

  async 'steps outlast the moments when a body of the figure-eight feels no force, even with float32 forces'(device) {
    const [x, y, u, v] = [0.97000436, -0.24308753, 0.466203685, 0.43236573];
    const start = bodiesOf([
      [1, x, y, 0, u, v],
      [1, -x, -y, 0, u, v],
      [1, 0, 0, 0, -2 * u, -2 * v],
    ]);
    const end = await evolved(device, start, { integrator: hermite6({ eta: 0.05 }), precision: 'mixed' }, 6.32591398);
    assert.isBelow(distance(end, start).worst, 1e-5);
    assert.isBelow(end.steps, 5000);
  },

  async 'Hermite on many bodies agrees with short leapfrog steps, with test particles in an external field'(device) {
    const bodies = bodiesOf(cloudRows(70).map((row, k) => (k % 7 ? row : [0, ...row.slice(1)])));
    const physics = {
      gravity: direct({ softening: 0.1, softeningKind: 'spline' }),
      external: ['hernquist:mass=1,a=1'],
    };
    const until = 0.055;
    const reference = await evolved(device, bodies, { ...physics, integrator: leapfrog({ dt: 0.001 }) }, until);
    for (const integrator of [hermite4({ eta: 0.15 }), hermite6()]) {
      const end = await evolved(device, bodies, { ...physics, integrator }, until);
      assert.isBelow(distance(end, reference).worst, 2e-7);
      assert.isBelow(end.energyError, 3e-7);
    }
  },

  async 'leapfrog with a step for each body resolves a tight pair at the cost of a few bodies'(device) {
    const speed = Math.sqrt((0.2 * 0.02 ** 2) / Math.hypot(0.02, 0.01) ** 3) / 2;
    const pair = [-1, 1].map((side) => [0.1, 3 + 0.01 * side, 0, 0, 0, speed * side]);
    const bodies = bodiesOf([...cloudRows(70).map((row) => [row[0] / 10, ...row.slice(1)]), ...pair]);
    const simulation = await Simulation.create(device, bodies, {
      gravity: direct({ softening: 0.01 }),
      integrator: leapfrog(),
    });
    await simulation.advance(0.05);
    const { position } = await simulation.bodies();
    const angle = (0.05 * speed) / 0.01;
    assert.closeTo(position[213] - position[210], 0.02 * Math.cos(angle), 2e-4);
    assert.closeTo(position[214] - position[211], 0.02 * Math.sin(angle), 2e-4);
    assert.isBelow(simulation.bodySteps, (simulation.steps * 72) / 4);
    simulation.free();
  },

  async 'neither outputs nor a restart change a single bit'(device) {
    const gravity = direct({ softening: 0.05 });
    for (const integrator of [leapfrog({ dt: 0.01 }), hermite6()]) {
      const bodies = bodiesOf(cloudRows(66));
      const unbroken = await evolved(device, bodies, { gravity, integrator }, 0.045);
      const first = await Simulation.create(device, bodies, { gravity, integrator });
      const times = [];
      for await (const time of first.evolve({ until: 0.03, every: 0.013 }))
        times.push((await first.bodies(), await first.energy(), time));
      assert.deepEqual(times, [0.013, 0.026, 0.03]);
      const second = await Simulation.restore(device, await first.save());
      await second.advance(0.045);
      const { position, velocity } = await second.bodies();
      assert.deepEqual([position, velocity, second.steps], [unbroken.position, unbroken.velocity, unbroken.steps]);
      for (const simulation of [first, second]) simulation.free();
    }
  },

  async 'energy and momenta are those of the user’s own frame and units'(device) {
    const rows = cloudRows(66).map(([m, x, y, z, u, v, w]) => [
      50 * m,
      7 * x + 300,
      7 * y,
      7 * z - 40,
      u + 9,
      v,
      w - 20,
    ]);
    const options = {
      gravity: direct({ softening: 0.35 }),
      integrator: leapfrog({ dt: 0.01 }),
      precision: widestOf(device),
    };
    const simulation = await Simulation.create(device, bodiesOf(rows, { units: { name: 'custom', G: 3 } }), options);
    await simulation.advance(0.02);
    const [energy, end] = [await simulation.energy(), await simulation.bodies()];
    simulation.free();
    const { potential } = directSum(end, 0.35);
    const sums = new Float64Array(8);
    end.mass.forEach((m, body) => {
      const [[x, y, z], [u, v, w]] = [end.position, end.velocity].map((vectors) => [
        ...vectors.subarray(3 * body, 3 * body + 3),
      ]);
      const terms = [
        (u * u + v * v + w * w) / 2,
        (3 * potential[body]) / 2,
        u,
        v,
        w,
        y * w - z * v,
        z * u - x * w,
        x * v - y * u,
      ];
      terms.forEach((term, k) => (sums[k] += m * term));
    });
    const measured = [energy.kinetic, energy.potential, ...energy.momentum, ...energy.angularMomentum];
    assert.isBelow(errors(measured, sums, { width: 1 }).worst, device.capabilities.float64 ? 1e-12 : 1e-7);
  },

  'without groups a head-on collision stops the run and names both bodies': {
    needs: ({ float64 }) => float64,
    async run(device) {
      const bodies = bodiesOf(
        [
          [1, -1],
          [1, 1],
        ],
        { id: BigInt64Array.of(11n, 22n) },
      );
      // They meet at t = π / √2.
      const message = await failureOf(evolved(device, bodies, { integrator: hermite6(), regularize: false }, 3));
      assert.match(message, /^RunError: at t = 2\.2214\d+, bodies 11 and 22, .* below the clock's resolution/);
    },
  },

  async 'a state that stops being finite ends the run with the body and the time'(device) {
    // Two test particles, the second of which reaches the point mass in exactly two steps.
    const bodies = bodiesOf(
      [
        [0, 4, 4, 0, 0, 0, 1],
        [0, -1, 0, 0, 1],
      ],
      { id: BigInt64Array.of(5n, 6n) },
    );
    const options = { integrator: leapfrog({ dt: 0.5 }), external: ['point:mass=1e-30'] };
    assert.match(
      await failureOf(evolved(device, bodies, options, 3)),
      /^RunError: at t = 1, the state of body 6 is no longer finite/,
    );
  },
};
