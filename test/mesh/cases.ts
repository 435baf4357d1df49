/** What must hold for every method on every device that runs it. */
import { expect } from 'chai';
import type { Device } from '../../src/device/device.js';
import { vec3f } from '../../src/kernel/index.js';
import { CurvatureEstimator, estimateCurvature } from '../../src/mesh/index.js';
import type { Method } from '../../src/mesh/methods/method.js';
import { shuffled } from '../../src/mesh/torus.js';
import { errorOf, inFloat32, irregular, meshOf, revolved, sheet, spindle, verticesOf } from './shapes.js';

export function casesFor(name: string, method: Method) {
  const options = { derivative: true, method };
  const cases = {
    async 'a shuffled, irregular mesh has the float64 tensors'(device: Device) {
      const mesh = shuffled(irregular);
      expect(errorOf(mesh, await estimateCurvature(device, mesh, options))).to.be.below(1e-5);
    },

    async 'boundaries, and valences beyond a patch, have them too'(device: Device) {
      const horn = inFloat32(sheet(9, 4, false, (s, t) => revolved(s, 1 + t * t, 2 * t), 0.2));
      for (const mesh of [horn, spindle(30), spindle(31), spindle(100)])
        expect(errorOf(mesh, await estimateCurvature(device, mesh, options))).to.be.below(1e-4);
    },

    'new positions give their own curvature, and the old ones the old bits': {
      slow: true,
      async run(device: Device) {
        const before = device.allocatedBytes;
        const estimator = new CurvatureEstimator(device, irregular, options);
        const first = await estimator.results.read();
        const positions = Float32Array.from(irregular.positions, (x, k) => (k % 3 === 2 ? 2 * x : x + 0.05 * x * x));
        const moved = device.buffer(vec3f, positions);
        estimator.update(moved);
        expect(errorOf({ ...irregular, positions }, await estimator.read())).to.be.below(1e-5);
        estimator.update(irregular.positions);
        expect(await estimator.results.read()).to.deep.equal(first);
        [moved, estimator].forEach((resource) => resource.free());
        expect(device.allocatedBytes).to.equal(before);
      },
    },

    async 'defects are counted, all stays finite, and the sound part is untouched'(device: Device) {
      const sound = spindle(8);
      const points = [
        [1e30, 0, 0],
        [3, 0, 0],
        [3.1, 0.1, 0],
        [3.3, 0.3, 0],
        [3, 0, 0],
      ];
      const book = [
        [0, 0, 3],
        [1, 0, 3],
        [0, 1, 3],
        [0, -1, 3],
        [0, 0, 4],
      ];
      const folded = [
        [0, 0, 5],
        [1, 0, 5],
        [0, 1, 5],
      ];
      const flat = [
        [11, 12, 13],
        [0, 0, 1],
        [11, 14, 12],
      ];
      const faces = [
        [15, 16, 17],
        [16, 15, 18],
        [15, 16, 19],
        [20, 21, 22],
        [22, 21, 20],
      ];
      const mesh = meshOf(
        [[...sound.positions], ...points, ...book, ...folded],
        [[...sound.triangles], ...flat, ...faces],
      );
      const found = await estimateCurvature(device, mesh, options);
      expect(found.defects).to.deep.equal({
        zeroAreaFaces: 3,
        unusedVertices: 5,
        boundaryEdges: 10,
        nonManifoldEdges: 1,
        misorientedEdges: 0,
      });
      expect(errorOf(sound, found, verticesOf(sound))).to.be.below(1e-5);
      expect([...found.areas.subarray(10, 15), ...found.normals.subarray(30, 45)]).to.deep.equal(Array(20).fill(0));
      expect([...found.k1, ...found.d2, ...found.derivatives!].every(Number.isFinite)).to.equal(true);
    },
  };
  return Object.fromEntries(Object.entries(cases).map(([claim, run]) => [`${name}: ${claim}`, run]));
}
