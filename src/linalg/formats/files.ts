/** Matrices in files on disk. An output's extension gives its format. Node only. */
import { extname } from 'node:path';
import { VirialError } from '../../errors.js';
import { rowChunks } from '../../io/csv.js';
import type { Chunks } from '../../io/files.js';
import { checkWritable, openSource, writeAtomically } from '../../io/files.js';
import { encodeNpy } from '../../io/npy.js';
import type { Matrix } from '../matrix.js';
import type { StoredMatrix } from './read.js';
import { readMatrixFrom } from './read.js';

function* textRows({ rows, columns, data }: Matrix, separator: string): Generator<string> {
  // A row at a time, since thousands of long rows would pass the longest string.
  for (let row = 0; row < rows; row++) {
    yield* rowChunks(1, () => [...data.subarray(row * columns, (row + 1) * columns)], separator);
  }
}

function* matrixMarket({ rows, columns, data }: Matrix): Generator<string> {
  yield `%%MatrixMarket matrix array real general\n${rows} ${columns}\n`;
  yield* rowChunks(data.length, (at) => [data[(at % rows) * columns + Math.floor(at / rows)]], ' ');
}

const writers: Record<string, (matrix: StoredMatrix) => Chunks> = {
  '.npy': ({ rows, columns, data, isVector }) => encodeNpy(isVector ? [data.length] : [rows, columns], data),
  '.csv': (matrix) => textRows(matrix, ','),
  '.txt': (matrix) => textRows(matrix, ' '),
  '.mtx': matrixMarket,
};

export const loadMatrix = async (path: string): Promise<StoredMatrix> => readMatrixFrom(await openSource(path));

/** Fails now if `path` cannot be written or is one of `inputs`. Gives the function that writes it. */
export async function matrixWriter(
  path: string,
  inputs: readonly string[],
): Promise<(matrix: StoredMatrix) => Promise<void>> {
  const encode = writers[extname(path).toLowerCase()];
  if (!encode) throw new VirialError(`cannot write ${path}: name it ${Object.keys(writers).join(' or ')}`);
  await checkWritable(path, inputs);
  return (matrix) => writeAtomically(path, encode(matrix));
}
