import { assert } from 'chai';
import { plummer } from '../../../src/nbody/models/plummer.js';
import { boundBodies } from '../../../src/nbody/run/measure.js';
import { direct, leapfrog, tree } from '../../../src/nbody/run/options.js';
import { Simulation } from '../../../src/nbody/run/simulation.js';
import { random } from '../../conformance/harness.js';
import { onEveryDeviceSlowly } from '../../devices.js';
import { bodiesOf, directSum } from '../cases/reference.js';

const softening = 0.02;
const rowsOf = ({ mass, position, velocity }) =>
  [...mass].map((m, k) => [m, ...position.subarray(3 * k, 3 * k + 3), ...velocity.subarray(3 * k, 3 * k + 3)]);
const massOf = (rows) => rows.reduce((sum, [m]) => sum + m, 0);
const meanOf = (rows, first) =>
  [0, 1, 2].map((axis) => rows.reduce((sum, row) => sum + row[0] * row[first + axis], 0) / massOf(rows));

/** Unbinds by plain loops, from the cluster's own velocity. */
function unbind(rows, drift) {
  const { potential } = directSum(bodiesOf(rows), softening);
  const kinetic = rows.map((row) => Math.hypot(...drift.map((v, axis) => row[4 + axis] - v)) ** 2 / 2);
  const kept = rows.filter((_, k) => kinetic[k] + potential[k] < 0);
  const mean = meanOf(kept, 4);
  if (kept.length < rows.length || mean.some((v, axis) => v !== drift[axis])) return unbind(kept, mean);
  const total = (values) => rows.reduce((sum, [m], k) => sum + m * values[k], 0);
  return { kept, virialRatio: total(kinetic) / (-total(potential) / 2) };
}

/** A moving cluster with a test particle, and one fast tail that outweighs it. */
function clusterWithTail(n) {
  const next = random(3);
  const cluster = rowsOf(plummer({ n, seed: 4 })).map(([m, x, y, z, vx, vy, vz]) => [m, x + 50, y, z, vx, vy + 20, vz]);
  const tail = cluster.map(([m]) => [2 * m, 55 + 60 * next(), 4 * next(), 4 * next(), 1 + next(), 24 + next(), 0]);
  return [[0, 50.1, 0, 0, 0, 20, 0], ...tail, ...cluster];
}

async function boundPartOf(device, rows, gravity) {
  const simulation = await Simulation.create(device, bodiesOf(rows), { gravity, integrator: leapfrog({ dt: 0.01 }) });
  try {
    return { ...(await simulation.boundPart()), center: (await simulation.structure()).center };
  } finally {
    simulation.free();
  }
}

onEveryDeviceSlowly({
  'the bound part is the cluster without its tail': {
    needs: ({ float64, subgroupWidth, simd }) => simd || subgroupWidth === 32 || (!float64 && subgroupWidth === 8),
    async run(device) {
      const rows = clusterWithTail(device.backend === 'interpreter' ? 40 : 300);
      const { kept, virialRatio } = unbind(rows, [0, 20, 0]);
      for (const solver of device.backend === 'cpu' ? [direct, tree] : [direct]) {
        const bound = await boundPartOf(device, rows, solver({ softening }));
        assert.equal(bound.count, kept.length);
        assert.closeTo(bound.mass, massOf(kept), 1e-9);
        assert.closeTo(bound.virialRatio, virialRatio, 1e-3);
        meanOf(kept, 4).forEach((v, axis) => assert.closeTo(bound.velocity[axis], v, 1e-6));
        const distances = kept
          .filter(([m]) => m > 0)
          .map((row) => Math.hypot(...bound.center.map((x, axis) => row[1 + axis] - x)))
          .sort((a, b) => a - b);
        [0.1, 0.5, 0.9].forEach((share, k) =>
          assert.closeTo(bound.radii[k] / distances[Math.ceil(share * distances.length - 1e-9) - 1], 1, 2e-5),
        );
      }
    },
  },

  'a tail that outweighs its cluster is all escapers, and of two equal clusters that fly apart one is found': {
    needs: ({ simd }) => simd,
    async run(device) {
      const n = device.backend === 'interpreter' ? 40 : 300;
      const cluster = rowsOf(plummer({ n, seed: 4 }));
      const next = random(3);
      const tail = cluster.map(([m]) => [
        2 * m,
        30 + 600 * next(),
        40 * next(),
        40 * next(),
        1 + next(),
        4 + next(),
        0,
      ]);
      const simulation = await Simulation.create(device, bodiesOf([...cluster, ...tail]), {
        gravity: direct({ softening }),
        integrator: leapfrog({ dt: 0.01 }),
      });
      assert.closeTo((await simulation.structure()).escapers, n, 1);
      simulation.free();

      const twins = [1, -1].flatMap((side) =>
        cluster.map(([m, x, y, z, vx, vy, vz]) => [m, x, y + 40 * side, z, vx, vy + 5 * side, vz]),
      );
      const { kept } = unbind(cluster, [0, 0, 0]);
      const bound = await boundPartOf(device, twins, direct({ softening }));
      assert.equal(bound.count, kept.length);
      assert.closeTo(Math.abs(bound.velocity[1]), 5, 0.1);
      assert.closeTo(bound.radii[1], 0.77, 0.3);
    },
  },

  'a binary or multiple that was thrown out is not bound, and one in the cluster or by itself is': {
    needs: ({ float64, subgroupWidth, simd }) => simd || subgroupWidth === 32 || (!float64 && subgroupWidth === 8),
    async run(device) {
      // All these stars are slow enough to be held in any frame near their own.
      const cluster = rowsOf(plummer({ n: 40, seed: 4 })).map(([m, x, y, z, ...v]) => [
        m,
        x,
        y,
        z,
        ...v.map((u) => u / 4),
      ]);
      const binaryAt = (x, speed) => [1, -1].map((side) => [0.1, x + 1e-3 * side, 0, 0, speed, 5 * side, 0]);
      const rows = [...cluster, ...binaryAt(0.1, 0), ...binaryAt(30, 5)];
      const bound = await boundBodies(device, bodiesOf(rows), { gravity: direct({ softening: 0 }) });
      assert.deepEqual([...bound.isBound], [...Array(42).fill(1), 0, 0]);
      const alone = await boundBodies(device, bodiesOf(binaryAt(0, 0)), { gravity: direct({ softening: 0 }) });
      assert.equal(alone.count, 2);
      // Their outer orbits hold a triple and a quadruple in the cluster's frame too.
      const multiplesAt = (x, speed) => [
        ...binaryAt(x, speed),
        [0.05, x, 0.01, 0, speed, 0, 0],
        ...[0.2, 0.21].flatMap((z) => binaryAt(x, speed).map((row) => row.with(3, z))),
      ];
      const many = bodiesOf([...cluster, ...multiplesAt(-0.1, 0), ...multiplesAt(30, 2)]);
      const { isBound } = await boundBodies(device, many, { gravity: direct({ softening: 0 }) });
      assert.deepEqual([...isBound], [...Array(47).fill(1), ...Array(7).fill(0)]);
    },
  },

  'bodies that all fly apart have no bound part': {
    needs: ({ simd }) => simd,
    slow: true,
    async run(device) {
      const rows = rowsOf(plummer({ n: 100 })).map(([m, x, y, z]) => [m, x, y, z, 50 * x, 50 * y, 50 * z]);
      const { mass, count, virialRatio } = await boundPartOf(device, rows, direct({ softening }));
      assert.deepEqual([mass, count, virialRatio], [0, 0, NaN]);
    },
  },
});
