/** An unsigned 64-bit integer as two words, low first, so that its memory matches a BigUint64Array. */
import type { Bool, Scalar, U32 } from './scalar.js';
import { Composite, constant, lift } from './scalar.js';
import { select } from './values.js';

export class Uint64 extends Composite {
  constructor(
    readonly low: U32,
    readonly high: U32,
  ) {
    super();
  }

  static from(value: Uint64 | U32 | bigint | number): Uint64 {
    if (value instanceof Uint64) return value;
    if (typeof value === 'object') return new Uint64(value, constant('u32', 0));
    const whole = BigInt(value);
    return new Uint64(constant('u32', Number(whole & 0xffffffffn)), constant('u32', Number(whole >> 32n)));
  }

  parts(): Scalar[] {
    return [this.low, this.high];
  }
  withParts([low, high]: Scalar[]): Uint64 {
    return new Uint64(low as U32, high as U32);
  }

  add(other: Uint64): Uint64 {
    const low = this.low.add(other.low);
    return new Uint64(low, this.high.add(other.high).add(low.lt(this.low).to('u32')));
  }
  sub(other: Uint64): Uint64 {
    return new Uint64(this.low.sub(other.low), this.high.sub(other.high).sub(this.low.lt(other.low).to('u32')));
  }
  and(other: Uint64): Uint64 {
    return new Uint64(this.low.and(other.low), this.high.and(other.high));
  }
  or(other: Uint64): Uint64 {
    return new Uint64(this.low.or(other.low), this.high.or(other.high));
  }
  xor(other: Uint64): Uint64 {
    return new Uint64(this.low.xor(other.low), this.high.xor(other.high));
  }

  /** Shifts take a count from 0 to 63. The bits that cross between the words move in two steps, as 32 is no valid count. */
  shl(count: U32 | number): Uint64 {
    const by = lift('u32', count);
    const within = by.and(31);
    const low = this.low.shl(within);
    const high = this.high.shl(within).or(this.low.shr(1).shr(within.xor(31)));
    return select(by.lt(32), new Uint64(low, high), new Uint64(constant('u32', 0), low));
  }
  shr(count: U32 | number): Uint64 {
    const by = lift('u32', count);
    const within = by.and(31);
    const high = this.high.shr(within);
    const low = this.low.shr(within).or(this.high.shl(1).shl(within.xor(31)));
    return select(by.lt(32), new Uint64(low, high), new Uint64(high, constant('u32', 0)));
  }

  eq(other: Uint64): Bool {
    return this.low.eq(other.low).and(this.high.eq(other.high));
  }
  lt(other: Uint64): Bool {
    return this.high.lt(other.high).or(this.high.eq(other.high).and(this.low.lt(other.low)));
  }

  leadingZeros(): U32 {
    return select(this.high.eq(0), this.low.leadingZeros().add(32), this.high.leadingZeros());
  }
  trailingZeros(): U32 {
    const ofWord = (word: U32): U32 => word.not().and(word.sub(1)).countOnes();
    return select(this.low.eq(0), ofWord(this.high).add(32), ofWord(this.low));
  }
}
