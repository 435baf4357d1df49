import { assert } from 'chai';
import fc from 'fast-check';
import type { Device } from '../../src/device/device.js';
import type { Precision } from '../../src/linalg/index.js';
import { DeviceMatrix, StripedMatrix, freeWorkspace, matmul } from '../../src/linalg/index.js';
import type { Case } from '../devices.js';
import { absolute, assertClose, failureOf, inEachPrecision, limited, matrixOf } from './matrices.js';
import { product, randomMatrix, roundoff, transposed } from './matrices.js';

async function checkProduct(
  device: Device,
  precision: Precision,
  [m, n, k]: number[],
  options = {},
  striped = [false, false],
) {
  const { transposeA, transposeB, alpha, beta } = {
    transposeA: false,
    transposeB: false,
    alpha: 1,
    beta: 0,
    ...options,
  };
  const [a, b, c] = [
    randomMatrix(m, k, 1, precision),
    randomMatrix(k, n, 2, precision),
    randomMatrix(m, n, 3, precision),
  ];
  const [left, right, into] = [transposeA ? transposed(a) : a, transposeB ? transposed(b) : b, c].map((matrix) =>
    DeviceMatrix.from(device, matrix, precision),
  );
  matmul(
    striped[0] ? new StripedMatrix(left, transposeA ? 'columns' : 'rows') : left,
    striped[1] ? new StripedMatrix(right, transposeB ? 'rows' : 'columns') : right,
    { ...options, into },
  );
  const expected = product(a, b);
  const scale = product(absolute(a), absolute(b));
  c.data.forEach((old, at) => {
    expected.data[at] = alpha * expected.data[at] + beta * old;
    scale.data[at] = Math.abs(alpha) * scale.data[at] + Math.abs(beta * old);
  });
  assertClose(await into.read(), expected, scale, 8 * roundoff[precision], JSON.stringify({ m, n, k, options }));
}

export const matmulCases: Record<string, Case> = {
  ...inEachPrecision('products of odd shapes are right to rounding', async (device, precision) => {
    const size = fc.integer({ min: 1, max: 40 });
    const options = fc.record({
      transposeA: fc.boolean(),
      transposeB: fc.boolean(),
      alpha: fc.constantFrom(1, -0.75, 0),
      beta: fc.constantFrom(0, 1, 2.5),
    });
    await checkProduct(device, precision, [1, 1, 1]);
    const property = fc.asyncProperty(
      fc.tuple(size, size, size),
      options,
      fc.tuple(fc.boolean(), fc.boolean()),
      (...drawn) => checkProduct(device, precision, ...drawn),
    );
    await fc.assert(property, { seed: 10, numRuns: device.backend === 'interpreter' ? 3 : 30, endOnFailure: true });
  }),

  ...inEachPrecision('a product spans several tiles', (device, precision) =>
    checkProduct(device, precision, [131, 133, 7], { transposeA: true, beta: 1 }),
  ),

  ...inEachPrecision(
    'a product spans several bands of tiles, and several passes',
    async (device, precision) => {
      await checkProduct(device, precision, [1700, 131, 5], { transposeB: true });
      await checkProduct(
        device,
        precision,
        [3, 5, precision === 'single' ? 70_001 : 4099],
        { transposeA: true, alpha: -1, beta: 2 },
        [true, false],
      );
    },
    true,
  ),

  'matrices larger than a buffer are held in panels': {
    slow: true,
    async run(device: Device) {
      const small = limited(device, { pageBytes: 160 * 1024 });
      assert.lengthOf(new DeviceMatrix(small, 301, 270, 'single').panels, 3);
      await checkProduct(small, 'single', [301, 270, 263], { beta: 1 });
      for (const transposeA of [false, true])
        await checkProduct(small, 'single', [301, 5, 263], { transposeA, beta: 2 });
      await checkProduct(small, 'single', [301, 270, 263], { transposeA: true, transposeB: true });
    },
  },

  'overflow is an error, and leaves no trace in the next product': async (device: Device) => {
    const [huge, two] = [1e30, 2].map((value) =>
      DeviceMatrix.from(
        device,
        matrixOf(1, 1, () => value),
        'single',
      ),
    );
    const into = matmul(huge, huge);
    assert.match(await failureOf(() => into.read()), /overflows single precision/);
    assert.deepEqual([...(await matmul(two, two, { into }).read()).data], [4]);
  },

  'a product keeps only its workspace, which can be freed': async (device: Device) => {
    freeWorkspace(device);
    const before = device.allocatedBytes;
    const a = new DeviceMatrix(device, 3, 3, 'single');
    for (const matrix of [matmul(a, a), a]) matrix.free();
    assert.isAbove(device.allocatedBytes, before);
    freeWorkspace(device);
    assert.equal(device.allocatedBytes, before);
  },
};
