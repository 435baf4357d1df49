/** Five kernels compiled by LLVM 14, with results computed from their formulas in NumPy. */
import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { assemble, disassemble, emulate, parseLaunch } from '../../src/cayman/index.js';
import { dataPath, hasData } from '../support.js';
import { example } from './programs.js';

const read = (file: string) => readFileSync(dataPath(`cayman/vectors/${file}`));

describe.runIf(hasData).each(['saxpy', 'nbody', 'atb', 'lds_reverse', 'mixed'])('%s', (name) => {
  test('disassembles to plain instructions that assemble to the same bytes', () => {
    const code = Uint8Array.from(read(`${name}.bin`));
    expect(disassemble(code)).not.toMatch(/\.raw|\.word/);
    expect(assemble(disassemble(code))).toEqual(code);
    expect(assemble(disassemble(code, { listing: true }))).toEqual(code);
  });

  test("gets LLVM's bank swizzles when they are left to the assembler", () => {
    const code = Uint8Array.from(read(`${name}.bin`));
    expect(assemble(disassemble(code).replace(/\{vec_\d+\}/g, ''))).toEqual(code);
  });

  test('runs to its expected result', () => {
    const { launch, expected } = parseLaunch(read(`${name}.run.json`).toString());
    const { buffer, values, tolerance } = expected!;
    const actual = emulate(read(`${name}.bin`), launch).buffers[buffer];
    expect(actual).toHaveLength(values.length);
    expect(Math.max(...values.map((value, index) => Math.abs(actual[index] - value)))).toBeLessThanOrEqual(tolerance);
  });
});

test.runIf(hasData)("the saxpy example assembles to LLVM's bytes", () => {
  expect(example('saxpy')).toEqual(Uint8Array.from(read('saxpy.bin')));
});
