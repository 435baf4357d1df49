import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { openSource } from '../../src/io/files.js';
import { encodeNpy, readNpy } from '../../src/io/npy.js';
import { blobSource, bytesSource } from '../../src/io/source.js';
import { dataPath, hasData } from '../support.js';

function npy(dict: string, data: number[]) {
  const header = Buffer.from(`\x93NUMPY\x01\x00${String.fromCharCode(dict.length)}\x00${dict}`, 'latin1');
  return bytesSource(Buffer.concat([header, Buffer.from(data)]), 'a.npy');
}

test.runIf(hasData)("numpy's spellings of one matrix all give that matrix", async () => {
  const row = (i: number) => [0, 1, 2, 3, 4].map((j) => ((-1) ** (i + j) * (10 * i + j + 1)) / 8);
  const names = readdirSync(dataPath('matrix/npy'));
  expect(names.length).toBeGreaterThan(5);
  for (const name of names) {
    const { shape, data } = await readNpy(await openSource(dataPath(`matrix/npy/${name}`)));
    const values = [...data].map((value) => Number(value) / (name.startsWith('i8') ? 8 : 1));
    expect([shape, values], name).toEqual(name.includes('vector') ? [[5], row(1)] : [[3, 5], [0, 1, 2].flatMap(row)]);
  }
});

test('a big-endian array in Fortran order comes back in C order', async () => {
  const source = npy(
    "{'descr': '>u2', 'fortran_order': True, 'shape': (2L, 3L), }",
    [0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 1, 0],
  );
  expect(await readNpy(source)).toEqual({ shape: [2, 3], data: Uint16Array.of(1, 2, 3, 4, 5, 256) });
});

test.each([Float32Array, Float64Array, Int32Array, Uint32Array])(
  'an array that is written reads back',
  async (Type) => {
    const data = Type.of(9, 1, 2, 3, 4).subarray(1);
    const chunks = encodeNpy([4], data);
    expect(chunks[0].length % 64).toBe(0);
    expect(await readNpy(blobSource(new Blob(chunks as BlobPart[]), 'a'))).toEqual({ shape: [4], data });
  },
);

test.each([
  ["{'descr': '|O', 'fortran_order': False, 'shape': (1,), }", 'NumPy type "|O"'],
  ["{'descr': '<c16', 'fortran_order': False, 'shape': (1,), }", 'NumPy type "<c16"'],
  ["{'descr': '<f8', 'fortran_order': False, 'shape': (999999999, 99999), }", 'is cut off'],
  ["{'descr': '<f4', 'fortran_order': False, 'shape': (1,), }", 'the file goes on'],
  ["{'descr': '<f8', 'shape': (1,", 'header is damaged'],
])('the header %s is refused', async (dict, message) => {
  await expect(readNpy(npy(dict, [0, 0, 0, 0, 0, 0, 0, 0]))).rejects.toThrow(message);
});
