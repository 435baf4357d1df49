/**
 * A 64-bit key that keeps neighbours together at every scale. Space is cut into nested cubic shells about the origin, each
 * twice the size of the last; the key is the shell's number and then the place along a Hilbert curve through its cube.
 * Cells are thus 2^-18 of the distance from the origin, and no outlier can coarsen them. The curve is Skilling's (2004).
 */
import type { F32, U32, Uint64, Vec3 } from '../../kernel/index.js';
import { select, u32, u64 } from '../../kernel/index.js';

const levels = 19;
/** The float32 exponent of the innermost of the 128 shells, which reaches to 2^-62. */
const innermost = 64;

/** The Hilbert index of a cell, with its bits dealt out to three words in turn. */
function hilbertWords(cell: readonly U32[]): U32[] {
  const words = [...cell];
  for (let bit = 1 << (levels - 1); bit > 1; bit >>= 1) {
    for (let axis = 0; axis < 3; axis++) {
      const reflect = words[axis].and(bit).ne(0);
      const exchanged = select(reflect, u32(0), words[0].xor(words[axis]).and(bit - 1));
      words[0] = words[0].xor(select(reflect, u32(bit - 1), exchanged));
      if (axis > 0) words[axis] = words[axis].xor(exchanged);
    }
  }
  for (const axis of [1, 2]) words[axis] = words[axis].xor(words[axis - 1]);
  const parityAbove = [1, 2, 4, 8, 16].reduce((parity, by) => parity.xor(parity.shr(by)), words[2].shr(1));
  return words.map((word) => word.xor(parityAbove));
}

/** Ten bits, each moved to three times its place. */
function spread(bits: U32): U32 {
  const masks = { 16: 0x030000ff, 8: 0x0300f00f, 4: 0x030c30c3, 2: 0x09249249 };
  return ([16, 8, 4, 2] as const).reduce((word, by) => word.or(word.shl(by)).and(masks[by]), bits.and(0x3ff));
}

/** Coordinates must be below 2^64. */
export function curveKey(position: Vec3<F32>): Uint64 {
  const farthest = position.components.map((x) => x.abs()).reduce((a, b) => a.max(b));
  const exponent = farthest.bitcast('u32').shr(23).max(innermost);
  // The shell's cube reaches to 2^(exponent - 126), which this power of two takes to half the grid.
  const scale = u32(127 + 126 + levels - 1)
    .sub(exponent)
    .shl(23)
    .bitcast('f32');
  const cell = position.components.map((x) => u32(x.mul(scale).add(2 ** (levels - 1))).min(2 ** levels - 1));
  const words = hilbertWords(cell);
  const interleaved = (from: number): Uint64 =>
    u64(words.map((word) => spread(word.shr(from))).reduce((all, next) => all.shl(1).or(next)));
  const shell = u64(exponent.sub(innermost)).shl(3 * levels);
  return shell.or(interleaved(10).shl(30)).or(interleaved(0));
}
