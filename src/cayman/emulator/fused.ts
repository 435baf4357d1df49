/** a * b + c with a single rounding, which JavaScript lacks, in float32 and float64. */
import { doubleBits, doubleOf } from '../isa/fields.js';

/**
 * The product of two float32 numbers is exact in float64. Rounding the sum to odd (Boldo & Melquiond 2008) keeps the
 * second rounding, to float32, from going the wrong way.
 */
export function fma32(a: number, b: number, c: number): number {
  const product = a * b;
  const sum = product + c;
  const part = sum - product;
  const error = product - (sum - part) + (c - part);
  const [low, high] = doubleBits(sum);
  if (error === 0 || !Number.isFinite(sum) || low & 1) return Math.fround(sum);
  const outward = error > 0 === sum > 0;
  return Math.fround(outward ? doubleOf(low + 1, high) : doubleOf(low - 1, low === 0 ? high - 1 : high));
}

/** A finite number as mantissa * 2^exponent. */
function decompose(value: number): [mantissa: bigint, exponent: number] {
  const [low, high] = doubleBits(value);
  const biased = (high >>> 20) & 0x7ff;
  const mantissa = BigInt(((high & 0xfffff) + (biased ? 2 ** 20 : 0)) * 2 ** 32 + low);
  return [value < 0 ? -mantissa : mantissa, Math.max(biased, 1) - 1075];
}

/** Sums exactly in integers, then rounds to nearest, ties to even. */
export function fma64(a: number, b: number, c: number): number {
  if (!Number.isFinite(a) || !Number.isFinite(b) || a === 0 || b === 0) return a * b + c;
  if (!Number.isFinite(c)) return c;
  const [[ma, ea], [mb, eb], [mc, ec]] = [a, b, c].map(decompose);
  const exponent = Math.min(ea + eb, ec);
  const sum = ((ma * mb) << BigInt(ea + eb - exponent)) + (mc << BigInt(ec - exponent));
  if (sum === 0n) return 0;
  const magnitude = sum < 0n ? -sum : sum;
  const dropped = Math.max(0, magnitude.toString(2).length - 53, -1074 - exponent);
  let kept = magnitude >> BigInt(dropped);
  const twiceRest = (magnitude - (kept << BigInt(dropped))) << 1n;
  const unit = 1n << BigInt(dropped);
  if (twiceRest > unit || (twiceRest === unit && kept & 1n)) kept++;
  return (sum < 0n ? -1 : 1) * Number(kept) * 2 ** (exponent + dropped);
}
