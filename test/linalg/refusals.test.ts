import { expect, test } from 'vitest';
import { openInterpreter } from '../../src/device/interpreter.js';
import type { Precision } from '../../src/linalg/index.js';
import { DeviceMatrix, StripedMatrix, cholesky, matmul, solveTriangular } from '../../src/linalg/index.js';
import { failureOf, matrixOf } from './matrices.js';

const device = openInterpreter();
const zeros = (rows: number, columns: number, precision: Precision = 'single') =>
  new DeviceMatrix(device, rows, columns, precision);
const row = (precision: Precision, ...values: number[]) =>
  DeviceMatrix.from(
    device,
    matrixOf(1, values.length, (_, j) => values[j]),
    precision,
  );
const square = zeros(2, 2);

test.each<[string, () => unknown]>([
  ['NaN at row 0, column 1', () => row('double', 1, NaN)],
  ['-Infinity at row 0, column 0', () => row('double', -Infinity)],
  ['1.00e+40, outside the range of single', () => row('single', 1e40, 1)],
  ['1.00e-30, outside the range of two-float', () => row('two-float', 1e-30, 0)],
  ['the largest term of the product is 1.00e-50', () => matmul(row('single', 1e-25), row('single', 1e-25))],
  ['the largest term of the product is', () => matmul(row('double', 1e-200), row('double', 1e-200))],
  [
    'the smallest entry on the diagonal is 1.00e-30',
    () =>
      cholesky(
        DeviceMatrix.from(
          device,
          matrixOf(2, 2, (i, j) => [1, 0, 1e-30][i + j]),
          'two-float',
        ),
      ),
  ],
  ['not 0 x 3', () => zeros(0, 3)],
  ['takes 4 numbers, not 3', () => square.write(new Float32Array(3))],
  ['matrix in single precision needs 3.64 TiB', () => zeros(1e6, 1e6)],
  ['has no float64', () => new DeviceMatrix(openInterpreter({ float64: false }), 1, 1, 'double')],
  ['no precision "half"', () => zeros(1, 1, 'half' as Precision)],
  ['A is 2 x 3 and B is 2 x 2, but A must have as many columns as B has rows', () => matmul(zeros(2, 3), square)],
  ['the product is 2 x 2 and C is 3 x 2', () => matmul(square, square, { into: zeros(3, 2) })],
  ['C cannot also be A or B', () => matmul(square, square, { into: square })],
  ['beta scales', () => matmul(square, square, { beta: 1 })],
  ['alpha is NaN', () => matmul(square, square, { alpha: NaN })],
  ['one precision, not single and double', () => matmul(square, zeros(2, 2, 'double'))],
  ['different devices', () => matmul(square, new DeviceMatrix(openInterpreter(), 2, 2, 'single'))],
  ['needs stripes of rows', () => matmul(new StripedMatrix(square, 'columns'), square)],
  ['not square: it is 2 x 3', () => cholesky(zeros(2, 3))],
  ['needs 2 rows, but it is 3 x 1', () => solveTriangular(square, zeros(3, 1))],
  ['cannot be copied to a 3 x 1', () => square.copyTo(zeros(3, 1))],
])('bad input is refused: %s', async (message, work) => {
  expect(await failureOf(work)).toContain(message);
});
