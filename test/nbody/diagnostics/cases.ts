import { assert } from 'chai';
import { encode, f32, tuple, u32, vec3 } from '../../../src/kernel/index.js';
import type { Bodies } from '../../../src/nbody/bodies/bodies.js';
import { emptyBodies } from '../../../src/nbody/bodies/bodies.js';
import { curveKey } from '../../../src/nbody/diagnostics/curve.js';
import { Structure, lagrangianFractions } from '../../../src/nbody/diagnostics/structure.js';
import { chooseFrame, measureBulk } from '../../../src/nbody/state/frame.js';
import { plummer } from '../../../src/nbody/models/plummer.js';
import { loadMotion, systemOf } from '../../../src/nbody/state/system.js';
import { BodyTable } from '../../../src/nbody/state/table.js';
import { evaluate, random } from '../../conformance/harness.js';
import { potentials, referenceStructure } from './reference.js';

/** Measures twice, and demands the same bits and no memory kept. `potential` is in the user's units. */
async function measure(
  device,
  bodies: Bodies,
  { G = 1, time = 0, potential = new Float64Array(bodies.n), narrow = false } = {},
) {
  const before = device.allocatedBytes;
  const frame = chooseFrame(measureBulk(bodies, G), G, 0, false);
  const system = systemOf(new BodyTable(device, bodies), frame);
  loadMotion(system, { ...bodies, time: 0 });
  const type = tuple(narrow ? f32 : system.wide, 1);
  const internal = potential.map(
    (_, place) => potential[system.table.indexAt(place)] * (frame.time / frame.length) ** 2,
  );
  const buffer = system.scope.own(device.buffer(type, encode(type, internal)));
  const structure = new Structure(system);
  const report = await structure.measure(time, buffer);
  const held = device.allocatedBytes;
  assert.deepEqual(await structure.measure(time, buffer), report);
  assert.equal(device.allocatedBytes, held);
  system.scope.free();
  assert.equal(device.allocatedBytes, before);
  return report;
}

/** Densities are float32, so what depends on the centre has about six digits. */
async function compare(device, bodies: Bodies, { G = 1, narrow = false } = {}) {
  const report = await measure(device, bodies, { G, narrow, potential: potentials(bodies, G) });
  const expected = referenceStructure(bodies, G);
  const tolerance = 2e-6 * expected.coreRadius;
  expected.center.forEach((x, axis) => assert.closeTo(report.center[axis], x, tolerance, 'centre'));
  assert.closeTo(report.coreRadius, expected.coreRadius, tolerance, 'core radius');
  expected.lagrangianRadii.forEach((r, k) =>
    assert.closeTo(report.lagrangianRadii[k], r, tolerance + 2e-7 * r, `radius ${k}`),
  );
  assert.deepEqual(
    report.binaries.map(({ ids }) => ids),
    expected.binaries.map(({ ids }) => ids),
  );
  expected.binaries.forEach(({ semiMajorAxis, eccentricity }, k) => {
    assert.closeTo(report.binaries[k].semiMajorAxis / semiMajorAxis, 1, 1e-5);
    assert.closeTo(report.binaries[k].eccentricity, eccentricity, 1e-5);
  });
  assert.equal(report.escapers, expected.escapers);
  assert.equal(report.inexactNeighbors, 0);
  return report;
}

function place(bodies: Bodies, body: number, position: number[], velocity = [0, 0, 0]) {
  bodies.position.set(position, 3 * body);
  bodies.velocity.set(velocity, 3 * body);
}

/** Unequal masses, every seventh massless, falling ids, and in the first places bodies with a fate of their own. */
function motleyCluster(n: number): Bodies {
  const bodies = plummer({ n, seed: 3 });
  const next = random(n);
  bodies.mass.forEach((m, body) => (bodies.mass[body] = body % 7 === 0 ? 0 : m * (0.2 + 1.6 * next())));
  bodies.id.forEach((_, body) => (bodies.id[body] = 2n ** 60n - 3n * BigInt(body)));
  place(bodies, 0, [0, 40, 0], [0, 2, 0]); // A test particle that escapes.
  place(bodies, 1, [30, 0, 0], [1, 0, 0]); // A star that escapes.
  place(bodies, 2, [-30, 0, 0], [0, 0.1, 0]); // Far, but bound.
  place(bodies, 3, [0, 0, 2], [0, 0, 3]); // Unbound, but near.
  // At the apocentre of an orbit with a = 2e-8 and e = 0.5, which float32 positions cannot resolve.
  const speed = Math.sqrt((bodies.mass[4] + bodies.mass[5]) / 2e-8 / 3);
  const share = bodies.mass[4] / (bodies.mass[4] + bodies.mass[5]);
  place(bodies, 4, [0.7, 0.3, 0.1], [0, -speed * (1 - share), 0]);
  place(bodies, 5, [0.7 + 3e-8, 0.3, 0.1], [0, speed * share, 0]);
  place(bodies, 6, [0.7 - 4e-8, 0.3, 0.1]); // Bound to body 4, but not its nearest.
  return bodies;
}

async function checkMotley(device, n: number) {
  const bodies = motleyCluster(n);
  const { binaries, escapers } = await compare(device, bodies);
  const hard = binaries.find(({ ids }) => ids[0] === bodies.id[4] && ids[1] === bodies.id[5]);
  assert.closeTo(hard!.semiMajorAxis, 2e-8, 1e-13);
  assert.closeTo(hard!.eccentricity, 0.5, 1e-5);
  assert.equal(escapers, 2);
}

export const structure = {
  'the curve goes from cell to adjoining cell': async (device) => {
    const cells = Array.from({ length: 512 }, (_, k) => [k & 7, (k >> 3) & 7, k >> 6]);
    const points = cells.map((cell) => cell.map((k, axis) => [1.25, -0.75, 0.375][axis] + (k + 0.5) * 2 ** -17));
    const keys = await evaluate(device, f32, u32, points, [(x, y, z) => curveKey(vec3(x, y, z)).low]);
    const path = [...cells.keys()].sort((a, b) => keys[a][0] - keys[b][0]).map((k) => cells[k]);
    path.slice(1).forEach((cell, k) => assert.equal(Math.hypot(...cell.map((x, axis) => x - path[k][axis])), 1));
  },

  'a small mixed cluster has the structure that all pairs give': (device) => checkMotley(device, 90),

  'so has a larger one, with several runs of masses': { slow: true, run: (device) => checkMotley(device, 1400) },

  'the stars of a binary that has left are escapers, and a star that has lost its planet is none': {
    slow: true,
    async run(device) {
      const bodies = plummer({ n: 100, seed: 2 });
      // A circular orbit, at four times the cluster's escape speed.
      place(bodies, 0, [32, 0, 0], [1, 1, 0]);
      place(bodies, 1, [32.005, 0, 0], [1, -1, 0]);
      assert.equal((await compare(device, bodies)).escapers, 2);

      const system = emptyBodies(2);
      system.mass.set([1, 0.01]);
      place(system, 1, [1e4, 0, 0], [1, 0, 0]);
      assert.equal((await compare(device, system)).escapers, 1);
    },
  },

  'a dissolved cluster is nearly all escapers, and two galaxies that fall together are none': {
    slow: true,
    async run(device) {
      // A stream with a hundred times the energy that would unbind it. Ten strays along it keep its mean velocity.
      const stream = plummer({ n: 200, seed: 2 });
      stream.position.forEach((x, k) => (stream.position[k] = x * (k % 3 ? 20 : 200)));
      stream.velocity.forEach((v, k) => (stream.velocity[k] = k < 30 ? 0 : 2 * v));
      assert.isAbove((await compare(device, stream)).escapers, 170);

      // Each has a mass of 1/2, and they are on a parabola.
      const twins = plummer({ n: 200, seed: 2 });
      for (let body = 0; body < twins.n; body++) {
        const side = body % 2 ? 1 : -1;
        twins.position[3 * body] += 10 * side;
        for (let axis = 0; axis < 3; axis++) twins.velocity[3 * body + axis] *= Math.SQRT1_2;
        twins.velocity[3 * body] -= (side * Math.sqrt(2 / 20)) / 2;
      }
      assert.equal((await compare(device, twins)).escapers, 0);
    },
  },

  'a Plummer sphere has its analytic radii, though one body lies at 1e12': {
    slow: true,
    async run(device) {
      const bodies = plummer({ n: 70_000, seed: 1 });
      place(bodies, 0, [1e12, 0, 0], [1, 0, 0]);
      const report = await measure(device, bodies);
      const scale = (3 * Math.PI) / 16;
      // Limits are about four standard deviations of the sampling noise.
      assert.isBelow(Math.hypot(...report.center), 0.02);
      // ∫ρ² r³ dr / ∫ρ² r² dr = 32 a / 15π.
      assert.closeTo(report.coreRadius / ((32 * scale) / (15 * Math.PI)), 1, 0.03);
      lagrangianFractions.forEach((fraction, k) => {
        assert.closeTo((report.lagrangianRadii[k] / scale) * Math.sqrt(fraction ** (-2 / 3) - 1), 1, k ? 0.03 : 0.06);
      });
      assert.equal(report.inexactNeighbors, 0);
    },
  },

  'SI units, a far origin and a float32 potential change nothing': {
    slow: true,
    async run(device) {
      const [G, parsec, mass] = [6.6743e-11, 3.0856776e16, 2e33];
      const bodies = plummer({ n: 200, seed: 2 });
      place(bodies, 9, [0, 0, -20], [0, 0, -1]);
      bodies.mass.forEach((m, k) => (bodies.mass[k] = m * mass));
      bodies.position.forEach((x, k) => (bodies.position[k] = (x + 1e4) * parsec));
      bodies.velocity.forEach((v, k) => (bodies.velocity[k] = (v + 50) * Math.sqrt((G * mass) / parsec)));
      assert.equal((await compare(device, bodies, { G, narrow: true })).escapers, 1);
    },
  },

  'one body is its own centre, wherever the frame has drifted': async (device) => {
    const bodies = emptyBodies(1);
    bodies.mass[0] = 2;
    place(bodies, 0, [1, 2, 3], [0.5, 0, 0]);
    const lagrangianRadii = [0, 0, 0, 0, 0, 0, 0];
    const expected = {
      center: [3, 2, 3],
      coreRadius: 0,
      lagrangianRadii,
      binaries: [],
      escapers: 0,
      inexactNeighbors: 0,
    };
    assert.deepEqual(await measure(device, bodies, { time: 4 }), expected);
  },

  'two bodies are a binary about their centre of mass': {
    slow: true,
    async run(device) {
      const bodies = emptyBodies(2);
      bodies.mass.set([3, 1]);
      place(bodies, 1, [4, 0, 0], [0, 1, 0]);
      const { center, coreRadius, lagrangianRadii, binaries } = await measure(device, bodies);
      assert.deepEqual([center, coreRadius, lagrangianRadii], [[1, 0, 0], 1.5, [1, 1, 1, 1, 1, 1, 3]]);
      assert.deepEqual(binaries, [
        { ids: [0n, 1n], semiMajorAxis: 4, eccentricity: 0, bindingEnergy: 3 / 8, period: 8 * Math.PI },
      ]);
    },
  },

  'a heap of coincident bodies is the centre, and no binary': {
    slow: true,
    async run(device) {
      const bodies = plummer({ n: 80_000, seed: 4 });
      for (let body = 0; body < 79_900; body++) place(bodies, body, [0.25, 0.5, -1]);
      const { center, coreRadius, binaries, inexactNeighbors } = await measure(device, bodies);
      [0.25, 0.5, -1].forEach((x, axis) => assert.closeTo(center[axis], x, 1e-12));
      assert.closeTo(coreRadius, 0, 1e-12);
      assert.isEmpty(binaries.filter(({ ids }) => ids[0] < 79_900n));
      assert.equal(inexactNeighbors, 0);
    },
  },

  'test particles alone weigh the same, and may lie in a plane': {
    slow: true,
    async run(device) {
      const bodies = plummer({ n: 300, seed: 5 });
      bodies.mass.fill(0);
      for (let body = 0; body < bodies.n; body++) bodies.position[3 * body + 2] = 0;
      await compare(device, bodies);
    },
  },

  'a search that is cut short is reported': {
    slow: true,
    async run(device) {
      // Every box on the shell is nearer to the middle than any body is.
      const bodies = emptyBodies(100_001);
      bodies.mass.fill(1e-5);
      const next = random(6);
      for (let body = 1; body < bodies.n; body++) {
        const [z, angle] = [2 * next() - 1, 2 * Math.PI * next()];
        place(
          bodies,
          body,
          [Math.sqrt(1 - z * z) * Math.cos(angle), Math.sqrt(1 - z * z) * Math.sin(angle), z],
          [body, 0, 0],
        );
      }
      assert.equal((await measure(device, bodies)).inexactNeighbors, 1);
    },
  },
};
