/** `virial matmul`: the product of two matrices in files. */
import type { Command } from 'commander';
import type { Precision } from '../../linalg/index.js';
import { withDevice } from '../device.js';
import { about, algebraSeconds, choosePrecision, precisionOption } from '../matrices.js';
import { type CommonFlags, defineCommand } from '../options.js';
import { report } from '../report.js';

interface Flags extends CommonFlags {
  out: string;
  transposeA?: boolean;
  transposeB?: boolean;
  precision?: Precision;
}

async function multiply(pathA: string, pathB: string, flags: Flags): Promise<void> {
  const { loadMatrix, matrixWriter } = await import('../../linalg/formats/files.js');
  const { DeviceMatrix, matmul } = await import('../../linalg/index.js');
  const write = await matrixWriter(flags.out, [pathA, pathB]);
  const [hostA, hostB] = [await loadMatrix(pathA), await loadMatrix(pathB)];
  const columnsOfB = flags.transposeB ? hostB.rows : hostB.columns;
  const cpuSeconds = algebraSeconds([hostA, hostB], hostA.rows * hostA.columns * columnsOfB);
  await withDevice({ ...flags, cpuSeconds }, async (device) => {
    const precision = choosePrecision(flags.precision, [hostA, hostB], device);
    const a = await about(pathA, () => DeviceMatrix.from(device, hostA, precision));
    const b = await about(pathB, () => DeviceMatrix.from(device, hostB, precision));
    // As in NumPy, a vector on the left is a row, and a product with a vector is a vector.
    const product = await matmul(a, b, {
      transposeA: flags.transposeA || hostA.isVector,
      transposeB: flags.transposeB,
    }).read();
    await write({ ...product, isVector: hostA.isVector || (hostB.isVector && !flags.transposeB) });
    const { rows, columns } = product;
    const text = `wrote ${flags.out}: ${rows} x ${columns}, in ${precision} precision on ${device.name} (${device.backend})`;
    report(flags, { rows, columns, precision, device: device.backend }, text);
  });
}

export function register(program: Command): void {
  defineCommand(program, 'matmul', 'Multiply two matrices', 'virial matmul A.npy B.npy --transpose-a --out C.npy')
    .argument('<A>', 'a matrix: .npy, Matrix Market or CSV')
    .argument('<B>', 'another')
    .requiredOption('--out <file>', 'the product: .npy, .csv, .txt or .mtx')
    .option('--transpose-a', 'multiply by the transpose of A')
    .option('--transpose-b', 'multiply by the transpose of B')
    .addOption(precisionOption())
    .action(multiply);
}
