import { assert } from 'chai';
import { forces } from '../../../src/nbody/run/forces.js';
import { plummer } from '../../../src/nbody/models/plummer.js';
import { direct, leapfrog, tree } from '../../../src/nbody/run/options.js';
import { Simulation } from '../../../src/nbody/run/simulation.js';
import { withLimits } from '../../conformance/execution.js';
import { isSmallGpu, random } from '../../conformance/harness.js';
import { bodiesOf, cloudRows, directSum, errors, failureOf, widestOf } from './reference.js';
import { distance, evolved } from './stepping.js';

const walk = (device, bodies, gravity, precision = 'single') =>
  forces(device, bodies, { gravity: tree(gravity), precision });

/** The interpreter and software GPUs get fewer bodies, for time's sake. */
function sizeFor({ backend, capabilities }) {
  if (backend === 'interpreter') return 250;
  return isSmallGpu(capabilities) ? 1500 : 3000;
}

function assertClose(result, expected, what: string, median = 5e-4) {
  const found = errors(result.acceleration, expected.acceleration);
  assert.isBelow(found.median, median, what);
  assert.isBelow(found.percentile99, 20 * median, what);
  assert.isBelow(errors(result.potential, expected.potential, { width: 1 }).percentile99, 4 * median, what);
}

export const treeCases = {
  'the error falls steadily with theta, down to the rounding of the direct sum': {
    slow: true,
    async run(device) {
      const bodies = plummer({ n: 2500, seed: 2 });
      const expected = directSum(bodies, 0.01);
      const medians = [];
      for (const theta of [0.9, 0.6, 0.45, 0.3, 0.01]) {
        const { acceleration } = await walk(device, bodies, { theta, softening: 0.01 });
        medians.push(errors(acceleration, expected.acceleration).median);
      }
      medians.slice(1).forEach((median, k) => assert.isBelow(median, medians[k] / 1.5));
      assert.isAbove(medians[1], 1e-5);
      assert.isBelow(medians[1], 5e-4);
      assert.isBelow(medians[4], 2e-6);
    },
  },

  async 'awkward systems are ordinary inputs, and give the same bits twice'(device) {
    const n = sizeFor(device);
    const next = random(5);
    const cloud = cloudRows(n);
    const systems = {
      'a thin disc': cloud.map(([m, x, y, z]) => [m, x, y, 1e-6 * z]),
      'a line': cloud.map(([m, x]) => [m, x ** 3]),
      'a mass ratio of a million': cloud.map(([m, ...rest], k) => [k % 100 ? m : 1e6 * m, ...rest]),
      'a far outlier': cloud.map((row, k) => (k ? row : [row[0], 1e12, 3e11, 0])),
      'clumps of coincident bodies': cloud.map((row, k) => (k % 3 ? row : [row[0], ...cloud[1 + (k % 2)].slice(1)])),
      'massless bodies between': cloud.map((row) => (next() < 0.7 ? [0, ...row.slice(1)] : row)),
      'a far origin': cloud.map(([m, x, y, z]) => [m, x + 1e4, y, z]),
    };
    for (const [name, rows] of Object.entries(systems)) {
      const bodies = bodiesOf(rows);
      const result = await walk(device, bodies, { softening: 0.01 });
      assertClose(result, directSum(bodies, 0.01), name);
      if (name.includes('coincident')) assert.deepEqual(await walk(device, bodies, { softening: 0.01 }), result);
    }
  },

  'a tree that follows another is that of a fresh start, even if the bodies have suddenly clumped': {
    slow: true,
    needs: (capabilities) => !isSmallGpu(capabilities),
    async run(device) {
      const options = { gravity: tree({ softening: 0.01 }), integrator: leapfrog({ dt: 1e-4 }), precision: 'single' };
      const bodies = plummer({ n: 1500, seed: 4 });
      const simulation = await Simulation.create(device, bodies, options);
      for (const shrunk of [1, 1e-5]) {
        await simulation.update({
          id: bodies.id,
          position: bodies.position.map((x, k) => (k < 2700 ? shrunk * x : x)),
        });
        const fresh = await Simulation.restore(device, await simulation.save());
        const until = simulation.time + 1e-4;
        await simulation.advance(until);
        await fresh.advance(until);
        const now = await simulation.bodies();
        assert.deepEqual(await fresh.bodies(), now);
        const exact = directSum(now, 0.01).potential.reduce((sum, value, k) => sum + (value * now.mass[k]) / 2, 0);
        assert.closeTo((await simulation.energy()).potential / exact, 1, 1e-4);
        fresh.free();
      }
      simulation.free();
    },
  },

  'a large GPU, which gives a node eight threads, builds the same tree': {
    needs: ({ simd, subgroupWidth }) => !simd && subgroupWidth === 32,
    async run(device) {
      // One region, whose size also depends on the device.
      const cloud = cloudRows(device.backend === 'interpreter' ? 130 : 2000);
      const bodies = bodiesOf(cloud.map((row, k) => (k % 5 ? row : [row[0], ...cloud[1].slice(1)])));
      const on = (processors) => walk(withLimits(device, { processors }), bodies, { softening: 0.01 });
      assert.deepEqual((await on(32)).acceleration, (await on(2)).acceleration);
    },
  },

  async 'clumps within clumps, down to a part in 10^12, are told apart'(device) {
    const n = sizeFor(device);
    const rows = cloudRows(n).map(([m, x, y, z], k) => [m, ...[x, y, z].map((c) => c * 1e-4 ** (k % 4))]);
    // The outermost shell holds the median, and so sets the internal units.
    const bodies = bodiesOf([...rows, ...cloudRows(n, 2)]);
    if (!device.capabilities.float64)
      bodies.position.forEach((x, k) => Math.abs(x) < 1e-7 && (bodies.position[k] *= 1e4));
    assertClose(await walk(device, bodies, {}, widestOf(device)), directSum(bodies), 'nested');
  },

  async 'cells expand each softened law, with the larger length of a pair'(device) {
    const n = device.backend === 'interpreter' ? 250 : 1200;
    const type = Uint8Array.from({ length: n }, (_, k) => 1 + (k % 2));
    const bodies = bodiesOf(cloudRows(n), { type });
    for (const softeningKind of ['plummer', 'spline', 'additive']) {
      // The softening is as large as the cells, so that Newton's expansion would be far off.
      const lengths = [...type].map((kind) => (kind === 1 ? 0.1 : 0.3));
      const softening = softeningKind === 'additive' ? 0.3 : { 1: 0.1, 2: 0.3 };
      const result = await walk(device, bodies, { softening, softeningKind }, 'mixed');
      assertClose(
        result,
        directSum(bodies, softeningKind === 'additive' ? 0.3 : lengths, softeningKind),
        softeningKind,
      );
    }
  },

  'a run’s spline is right within its support and beyond, with one length, a few or many': {
    // Software GPUs take too long to compile it.
    needs: ({ simd, subgroupWidth }) => simd || subgroupWidth === 4 || subgroupWidth >= 32,
    async run(device) {
      const n = device.backend === 'interpreter' ? 150 : 1500;
      const type = Uint8Array.from({ length: n }, (_, k) => 1 + (k % 2));
      // A compact half with short lengths, in a wide half with long ones.
      const rows = cloudRows(n).map(([m, ...place], k) => [m, ...place.slice(0, 3).map((x) => (k % 2 ? x / 3 : x))]);
      const few = [...type].map((kind) => (kind === 1 ? 0.1 : 0.03));
      const many = few.map((length, k) => length * (1 + (k % 11) / 10));
      const bodies = bodiesOf(rows, { type, softening: Float64Array.from(many) });
      const choices = [
        [{ 1: 0.1, 2: 0.03 }, few],
        [0.05, 0.05],
        ['own', many],
      ];
      for (const [softening, lengths] of choices.slice(0, device.capabilities.simd ? 3 : 1)) {
        const exact = directSum(bodies, lengths, 'spline').acceleration;
        for (const [theta, median] of [[0.6, 5e-4], ...(device.backend === 'cpu' ? [[0.01, 2e-6]] : [])]) {
          // From rest, one short step leaves the acceleration in the velocity.
          const gravity = tree({ softening, softeningKind: 'spline', theta });
          const { velocity } = await evolved(
            device,
            bodies,
            { gravity, precision: 'single', integrator: leapfrog({ dt: 1e-5 }) },
            1e-5,
          );
          const found = errors(
            velocity.map((v) => v / 1e-5),
            exact,
          );
          assert.isBelow(found.median, median);
          assert.isBelow(found.percentile99, 20 * median);
        }
      }
    },
  },

  async 'the smallest systems work, and coincident bodies without softening are named'(device) {
    assert.deepEqual([...(await walk(device, bodiesOf([[1, 2]]), {})).acceleration], [0, 0, 0]);
    const { potential } = await walk(
      device,
      bodiesOf([
        [1, 0],
        [1, 1],
        [1, 10],
      ]),
      {},
    );
    [-1.1, -1.111111, -0.211111].forEach((expected, k) => assert.closeTo(potential[k], expected, 1e-6));
    assert.match(
      await failureOf(
        walk(
          device,
          bodiesOf([
            [1, 0],
            [1, 0],
            [1, 1],
          ]),
          {},
        ),
      ),
      /bodies 0 and 1 are at the same place/,
    );
  },

  'steps for each body follow the same path by the tree as by direct summation': {
    slow: true,
    async run(device) {
      const bodies = plummer({ n: 2500, seed: 3 });
      const options = { integrator: leapfrog({ eta: 0.3 }), external: ['plummer:mass=1,a=1'] };
      const byTree = await evolved(
        device,
        bodies,
        { ...options, gravity: tree({ softening: 0.005, theta: 0.4 }) },
        0.04,
      );
      const directly = await evolved(device, bodies, { ...options, gravity: direct({ softening: 0.005 }) }, 0.04);
      assert.isAbove(byTree.steps, 3);
      assert.isBelow(distance(byTree, directly).median, 2e-7);
      assert.isBelow(distance(byTree, directly).percentile99, 5e-6);
    },
  },
};
