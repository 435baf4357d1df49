/** `virial cholesky`: the factor and the log-determinant of a matrix in a file, and a solution with it. */
import { resolve } from 'node:path';
import type { Command } from 'commander';
import { VirialError } from '../../errors.js';
import type { StoredMatrix } from '../../linalg/formats/read.js';
import type { Precision } from '../../linalg/index.js';
import { withDevice } from '../device.js';
import { about, algebraSeconds, choosePrecision, precisionOption } from '../matrices.js';
import { type CommonFlags, defineCommand } from '../options.js';
import { report, table, warn } from '../report.js';

interface Flags extends CommonFlags {
  out?: string;
  solve?: string;
  solution?: string;
  precision?: Precision;
}

/** The right-hand sides as columns. One row of n numbers can only mean one of them. */
function asColumns(path: string, b: StoredMatrix, n: number): StoredMatrix {
  if (b.rows === n) return b;
  if (b.rows === 1 && b.columns === n) return { ...b, rows: n, columns: 1 };
  throw new VirialError(`the shapes do not match: the matrix has ${n} rows, but ${path} is ${b.rows} x ${b.columns}`);
}

async function factor(path: string, flags: Flags): Promise<void> {
  const { out, solve, solution } = flags;
  if ((solve === undefined) !== (solution === undefined))
    throw new VirialError('--solve and --solution go together; give both');
  if (out && solution && resolve(out) === resolve(solution))
    throw new VirialError('--out and --solution name the same file');
  const { loadMatrix, matrixWriter } = await import('../../linalg/formats/files.js');
  const { DeviceMatrix, cholesky } = await import('../../linalg/index.js');
  const inputs = solve === undefined ? [path] : [path, solve];
  const writeFactor = out === undefined ? undefined : await matrixWriter(out, inputs);
  const writeSolution = solution === undefined ? undefined : await matrixWriter(solution, inputs);
  const hostK = await loadMatrix(path);
  const hostB = solve === undefined ? undefined : await loadMatrix(solve);
  const sides = hostB && asColumns(inputs[1], hostB, hostK.rows);

  const cpuSeconds = algebraSeconds([hostK], hostK.rows ** 2 * (hostK.rows / 6 + (sides?.columns ?? 0)));
  await withDevice({ ...flags, cpuSeconds }, async (device) => {
    const precision = choosePrecision(flags.precision, hostB ? [hostK, hostB] : [hostK], device);
    const b = sides && (await about(inputs[1], () => DeviceMatrix.from(device, sides, precision)));
    const factored = await about(path, () => cholesky(DeviceMatrix.from(device, hostK, precision)));
    const { logDeterminant, condition, warning } = factored;
    if (warning) warn(`${path}: ${warning}`);
    if (b && hostB) await writeSolution?.({ ...hostB, data: (await factored.solve(b).read()).data });
    await writeFactor?.(await factored.lower.read());
    const rows = [
      ['log-determinant', String(logDeterminant)],
      ['condition number', `about ${condition?.toPrecision(1)}, scaled to a unit diagonal`],
      ['size', `${hostK.rows} x ${hostK.rows}`],
      ['precision', precision],
      ['device', `${device.name} (${device.backend})`],
    ];
    const result = {
      logDeterminant,
      n: hostK.rows,
      condition,
      warning: warning ?? null,
      precision,
      device: device.backend,
    };
    report(flags, result, table(rows));
  });
}

export function register(program: Command): void {
  const example = 'virial cholesky K.npy --out L.npy --solve b.npy --solution x.npy';
  defineCommand(program, 'cholesky', 'Factor a symmetric positive definite matrix, and solve with it', example)
    .argument('<K>', 'a matrix: .npy, Matrix Market or CSV')
    .option('--out <file>', 'the lower factor L, with K = L Lᵀ: .npy, .csv, .txt or .mtx')
    .option('--solve <file>', 'a vector B, or a matrix with one in each column')
    .option('--solution <file>', 'X, with K X = B')
    .addOption(precisionOption())
    .action(factor);
}
