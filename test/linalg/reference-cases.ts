/** Results of LAPACK and of extended precision, and the error of two-float division and roots. */
import { assert } from 'chai';
import { twoFloat } from '../../src/kernel/index.js';
import { loadMatrix } from '../../src/linalg/formats/files.js';
import type { Matrix } from '../../src/linalg/index.js';
import { DeviceMatrix, cholesky, matmul } from '../../src/linalg/index.js';
import { evaluate, random } from '../conformance/harness.js';
import type { Case } from '../devices.js';
import { dataPath, hasData } from '../support.js';
import { absolute, assertClose, failureOf, inEachPrecision, product, roundoff, transposed } from './matrices.js';

const load = (path: string) => loadMatrix(dataPath(`matrix/${path}`));

function distance(actual: Matrix, expected: Matrix): number {
  const norm = (values: Iterable<number>) => Math.sqrt([...values].reduce((sum, value) => sum + value * value, 0));
  return norm(expected.data.map((value, k) => value - actual.data[k])) / norm(expected.data);
}

const fromFiles: Record<string, Case> = {
  ...inEachPrecision(
    'AᵀB agrees with extended precision',
    async (device, precision) => {
      const [a, b, c] = await Promise.all(['A', 'B', 'C'].map((name) => load(`atb/${name}.npy`)));
      const [left, right] = [a, b].map((matrix) => DeviceMatrix.from(device, matrix, precision));
      const scale = product(absolute(transposed(a)), absolute(b));
      assertClose(await matmul(left, right, { transposeA: true }).read(), c, scale, 5 * roundoff[precision]);
    },
    true,
  ),

  ...inEachPrecision(
    'the CMB covariance agrees with LAPACK or gets a warning',
    async (device, precision) => {
      const [k, l, b, x] = await Promise.all(['K', 'L', 'b', 'x'].map((name) => load(`cholesky/cmb_${name}.npy`)));
      const factoring = cholesky(DeviceMatrix.from(device, k, precision));
      if (precision === 'single') {
        assert.match(
          await factoring.then(
            ({ warning }) => warning,
            ({ message }) => message,
          ),
          /too ill-conditioned for single precision/,
        );
        return;
      }
      const factor = await factoring;
      const looser = roundoff[precision] / roundoff.double;
      assert.isUndefined(factor.warning);
      assert.closeTo(Math.log10(factor.condition! / 6e7), -0.25, 0.25);
      assert.closeTo(factor.logDeterminant, -402.8243447377575, 1e-7 * looser);
      assert.isBelow(distance(await factor.lower.read(), l), 1e-9 * looser);
      assert.isBelow(distance(await factor.solve(DeviceMatrix.from(device, b, precision)).read(), x), 1e-7 * looser);
      assert.closeTo((await factor.likelihood(b.data)).chiSquared, 227.14857619086533, 1e-6 * looser);
    },
    true,
  ),

  ...inEachPrecision(
    'stiffness matrices have their determinants, and an indefinite one fails at pivot 37',
    async (device, precision) => {
      const factorOf = async (path: string) => cholesky(DeviceMatrix.from(device, await load(path), precision));
      for (const [name, expected] of Object.entries({ bcsstk01: 818.9775299443, LFAT5: 73.5327761433 })) {
        const { logDeterminant, warning } = await factorOf(`mtx/${name}.mtx`);
        assert.closeTo(logDeterminant, expected, precision === 'single' ? 1e-3 : 1e-9);
        assert.isUndefined(warning);
      }
      assert.include(await failureOf(() => factorOf('cholesky/not_pd.npy')), 'pivot 37 (from 0) is -0.02');
    },
    true,
  ),
};

export const referenceCases: Record<string, Case> = {
  ...(hasData && fromFiles),

  'two-float quotients and roots are within 4 units in the last of 48 places': async (device) => {
    const next = random(12);
    const draw = () =>
      (1 + Math.floor(next() * 2 ** 23) / 2 ** 23 + Math.floor(next() * 2 ** 24) / 2 ** 47) *
      2 ** Math.floor(40 * next() - 20);
    const rows = [
      [1, 3],
      [4, 1 - 2 ** -47],
      [2 - 2 ** -46, 1 + 2 ** -47],
      ...Array.from({ length: 4000 }, () => [draw(), -draw()]),
    ];
    const results = await evaluate(device, twoFloat, twoFloat, rows, [(a, b) => a.div(b), (a) => a.sqrt()]);
    const ulps = (actual: number, exact: number) =>
      Math.abs(actual - exact) / 2 ** (Math.floor(Math.log2(Math.abs(exact))) - 47);
    const worst = [0, 1].map((k) =>
      Math.max(...rows.map(([a, b], r) => ulps(results[r][k], k ? Math.sqrt(a) : a / b))),
    );
    assert.isAtMost(worst[0], 4, 'division');
    assert.isAtMost(worst[1], 4, 'square root');
  },
};
