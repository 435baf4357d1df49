/** Programs for the tests: the examples, and a frame that runs a few lines and returns a register. */
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { type Launch, assemble, emulate } from '../../src/cayman/index.js';

export const examplePath = (file: string) => fileURLToPath(new URL(`../../examples/cayman/${file}`, import.meta.url));
export const example = (name: string) => assemble(readFileSync(examplePath(`${name}.asm`), 'utf8'));

/** Runs `body`, and returns the four channels of r2 for each thread of one group. */
export function finalR2(body: string, threads = 1, launch: Launch = {}) {
  const code = assemble(`
    MULADD_UINT24 r100.x, r0.x, 16, cb0[2].y
    LSHR_INT r100.x, pv.x, 2
    ${body}
    STORE_DWORD r2, r100.x
    CF_END`);
  const buffers = { out: new Int32Array(4 * threads) };
  const { buffer } = emulate(code, { groupSize: [threads], buffers, arguments: ['out'], ...launch }).buffers.out;
  return {
    ints: [...new Int32Array(buffer)],
    floats: [...new Float32Array(buffer)],
    doubles: [...new Float64Array(buffer)],
  };
}
