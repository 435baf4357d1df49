/** Times the Cayman tools on a generated program of 10,000 lines. After a build: `node bench/cayman.js`. */
import { Buffer } from 'node:buffer';
import { performance } from 'node:perf_hooks';
import { assemble, disassemble, emulate } from '../dist/cayman/index.js';

const blocks = 2500;

/** Four lines, with a vector line, a macro, a literal and a joined group. Each block adds 3 to r2.x. */
const block = (index) => `
  MULADD_IEEE r${10 + (index % 90)}, r3, r4.wzyx, ${index}.5
  RECIPSQRT_IEEE r5.y, pv.z | ADD r5.w, r3.x, cb0[1].y
  increase r2.x, 3
  MUL r6.xy, r5.yw, (2, 0.25) | SUB_INT r6.z, r2.x, ${index}`;

const source = `.macro increase counter, step
  ADD_INT counter, counter, step
.endm${Array.from({ length: blocks }, (_, index) => block(index)).join('')}
  LSHR_INT r7.x, cb0[2].y, 2
  STORE_DWORD r2.x, r7.x
  CF_END`;

function timed(what, action) {
  const start = performance.now();
  const result = action();
  console.log(`${what}: ${((performance.now() - start) / 1000).toFixed(3)} s`);
  return result;
}

const code = timed(`assemble ${source.split('\n').length} lines, first call`, () => assemble(source));
timed('assemble again', () => assemble(source));
const text = timed(`disassemble ${code.length} bytes`, () => disassemble(code));
const launch = { groups: [10], buffers: { out: new Uint32Array(1) }, arguments: ['out'] };
const { buffers } = timed('emulate 10 wavefronts', () => emulate(code, launch));

if (buffers.out[0] !== 3 * blocks) throw new Error(`the program counted to ${buffers.out[0]}`);
if (!Buffer.from(assemble(text)).equals(code)) throw new Error('the disassembly gives other bytes');
