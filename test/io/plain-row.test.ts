import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scanPlainRow } from '../../src/io/plain-row.js';

function scan(line: string, separator: string) {
  const values = new Float64Array(4);
  const count = scanPlainRow(line, separator.charCodeAt(0), values);
  return count < 0 ? undefined : [...values.subarray(0, count)];
}

test('the fast path gives the same bits as Number', () => {
  const spelling = fc.stringMatching(/^[+-]?(\d{1,18}\.?|\d{0,9}\.\d{1,12})([eE][+-]?[0-3]?\d)?$/);
  const edges = fc.constantFrom(
    '9007199254740991',
    '9007199254740993',
    '9007199254740993e-1',
    '1e22',
    '1e23',
    '-0',
    '5e-324',
  );
  const check = (cells: string[], separator: string) => {
    expect(scan(cells.join(separator), separator)).toEqual(cells.map(Number));
  };
  const cells = fc.array(fc.oneof(spelling, spelling, edges), { maxLength: 4 });
  fc.assert(fc.property(cells, fc.constantFrom(' ', ',', '\t'), check), { seed: 1, numRuns: 3000 });
});

test.each(['1,,2', ',1', '1 2', '1-2', '1e', '.', '-', '1.2.3', '0x1', '1e999', '1D0', '1\0', '1,2,3,4,5'])(
  '%j is not a plain row',
  (line) => {
    expect(scan(line, ',')).toBeUndefined();
  },
);
