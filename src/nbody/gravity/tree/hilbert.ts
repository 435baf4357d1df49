/** Morton's curve, and Hilbert's after Skilling (2004). Three bits of a key name an octant at each level. */
import type { U32 } from '../../../kernel/index.js';
import { Uint64, select, u32 } from '../../../kernel/index.js';

/** The place on the curve of a cell in a grid of 2^levels a side, with up to 21 levels. */
export function hilbertKey(cell: readonly U32[], levels: number): Uint64 {
  const axes = [...cell];
  for (let bit = 2 ** (levels - 1); bit > 1; bit /= 2) {
    axes.forEach((_, k) => {
      const reflect = axes[k].and(bit).ne(0);
      const exchanged = k === 0 ? undefined : select(reflect, u32(0), axes[0].xor(axes[k]).and(bit - 1));
      axes[0] = axes[0].xor(select(reflect, u32(bit - 1), exchanged ?? 0));
      if (exchanged) axes[k] = axes[k].xor(exchanged);
    });
  }
  axes[1] = axes[1].xor(axes[0]);
  axes[2] = axes[2].xor(axes[1]);
  const parity = [1, 2, 4, 8, 16].reduce((bits, by) => bits.xor(bits.shr(by)), axes[2].shr(1));
  return mortonKey(axes.map((axis) => axis.xor(parity)));
}

/** The bits of three numbers of up to 21 bits, interleaved. */
export function mortonKey([x, y, z]: readonly U32[]): Uint64 {
  const spread = (bits: U32): U32 =>
    [
      [16, 0x030000ff],
      [8, 0x0300f00f],
      [4, 0x030c30c3],
      [2, 0x09249249],
    ].reduce((word, [by, mask]) => word.or(word.shl(by)).and(mask), bits.and(0x3ff));
  const tenLevels = (from: number): U32 =>
    spread(x.shr(from))
      .shl(2)
      .or(spread(y.shr(from)).shl(1))
      .or(spread(z.shr(from)));
  const [low, middle, high] = [0, 10, 20].map(tenLevels);
  return new Uint64(low.or(middle.shl(30)), middle.shr(2).or(high.shl(28)));
}
