/**
 * What each ALU instruction computes for one thread.
 * Float32 arithmetic flushes denormal operands and results to zero; moves and selections copy bits untouched.
 */
import { floatBits, floatOf } from '../isa/fields.js';
import { fma32, fma64 } from './fused.js';

type Operation = (a: number, b: number, c: number) => number;

const flush = (bits: number): number => (bits & 0x7f800000 ? bits : bits & 0x80000000);
export const load = (bits: number): number => floatOf(flush(bits));
export const store = (value: number): number => flush(floatBits(value));
const rounded = (value: number): number => floatOf(store(value));

/** The product of MUL, MULADD and DOT4: zero times anything, even infinity or NaN, is zero. */
const legacyProduct = (a: number, b: number): number => (a === 0 || b === 0 ? 0 : a * b);
const larger = (a: number, b: number): number => (Number.isNaN(a) ? b : Number.isNaN(b) ? a : Math.max(a, b));
const smaller = (a: number, b: number): number => (Number.isNaN(a) ? b : Number.isNaN(b) ? a : Math.min(a, b));
const within = (value: number, low: number, high: number): number => Math.min(Math.max(value, low), high);
const finite = (value: number): number => within(value, -floatOf(0x7f7fffff), floatOf(0x7f7fffff));
const signed24 = (bits: number): number => (bits << 8) >> 8;
const highWord = (a: number, b: number): number => Number((BigInt(a) * BigInt(b)) >> 32n);

function nearestEven(value: number): number {
  const nearest = Math.round(value);
  return nearest - value === 0.5 && nearest % 2 !== 0 ? nearest - 1 : nearest;
}

function bitField(bits: number, start: number, width: number, signed: boolean): number {
  const kept = Math.min(width & 31, 32 - (start & 31));
  const top = (bits >>> start) << (32 - kept);
  return kept === 0 ? 0 : signed ? top >> (32 - kept) : top >>> (32 - kept);
}

const onFloats: Record<string, Operation> = {
  ADD: (a, b) => a + b,
  MUL: legacyProduct,
  MUL_IEEE: (a, b) => a * b,
  MAX: (a, b) => (a >= b ? a : b),
  MIN: (a, b) => (a < b ? a : b),
  MAX_DX10: larger,
  MIN_DX10: smaller,
  FRACT: (a) => a - Math.floor(a),
  TRUNC: Math.trunc,
  CEIL: Math.ceil,
  RNDNE: nearestEven,
  FLOOR: Math.floor,
  EXP_IEEE: (a) => 2 ** a,
  LOG_IEEE: Math.log2,
  RECIP_CLAMPED: (a) => finite(1 / a),
  RECIP_IEEE: (a) => 1 / a,
  RECIPSQRT_CLAMPED: (a) => finite(1 / Math.sqrt(a)),
  RECIPSQRT_IEEE: (a) => 1 / Math.sqrt(a),
  SQRT_IEEE: Math.sqrt,
  SIN: (a) => Math.sin(2 * Math.PI * (a % 1)),
  COS: (a) => Math.cos(2 * Math.PI * (a % 1)),
  FMA: fma32,
  MULADD: (a, b, c) => rounded(legacyProduct(a, b)) + c,
  MULADD_IEEE: (a, b, c) => rounded(a * b) + c,
  // One slot's term. The caller adds the four.
  DOT4: legacyProduct,
  DOT4_IEEE: (a, b) => a * b,
};

/** Operands are unsigned 32-bit words. A result is taken modulo 2^32. */
export const onWords: Record<string, Operation> = {
  MOV: (a) => a,
  FLT_TO_INT: (a) => within(load(a), -(2 ** 31), 2 ** 31 - 1) | 0,
  FLT_TO_UINT: (a) => within(load(a), 0, 2 ** 32 - 1) >>> 0,
  INT_TO_FLT: (a) => store(a | 0),
  UINT_TO_FLT: (a) => store(a),
  ASHR_INT: (a, b) => a >> b,
  LSHR_INT: (a, b) => a >>> b,
  LSHL_INT: (a, b) => a << b,
  AND_INT: (a, b) => a & b,
  OR_INT: (a, b) => a | b,
  XOR_INT: (a, b) => a ^ b,
  NOT_INT: (a) => ~a,
  ADD_INT: (a, b) => a + b,
  SUB_INT: (a, b) => a - b,
  MAX_INT: (a, b) => Math.max(a | 0, b | 0),
  MIN_INT: (a, b) => Math.min(a | 0, b | 0),
  MAX_UINT: (a, b) => Math.max(a, b),
  MIN_UINT: (a, b) => Math.min(a, b),
  MUL_INT24: (a, b) => Math.imul(signed24(a), signed24(b)),
  MUL_UINT24: (a, b) => Math.imul(a & 0xffffff, b & 0xffffff),
  MULADD_INT24: (a, b, c) => Math.imul(signed24(a), signed24(b)) + c,
  MULADD_UINT24: (a, b, c) => Math.imul(a & 0xffffff, b & 0xffffff) + c,
  MULLO_INT: Math.imul,
  MULLO_UINT: Math.imul,
  MULHI_INT: (a, b) => highWord(a | 0, b | 0),
  MULHI_UINT: highWord,
  BFE_UINT: (a, b, c) => bitField(a, b, c, false),
  BFE_INT: (a, b, c) => bitField(a, b, c, true),
  BFI_INT: (a, b, c) => (a & b) | (~a & c),
};

for (const [name, operation] of Object.entries(onFloats)) {
  onWords[name] = (a, b, c) => store(operation(load(a), load(b), load(c)));
}

/** Operands are float64 numbers. So is the result, unless the instruction's result type makes it a word. */
export const onDoubles: Record<string, Operation> = {
  ADD_64: (a, b) => a + b,
  MIN_64: smaller,
  MAX_64: larger,
  FRACT_64: (a) => a - Math.floor(a),
  MUL_64: (a, b) => a * b,
  FMA_64: fma64,
  RECIP_64: (a) => 1 / a,
  RECIPSQRT_64: (a) => 1 / Math.sqrt(a),
  SQRT_64: Math.sqrt,
  FLT64_TO_FLT32: store,
  FLT32_TO_FLT64: (a) => a,
};

const conditions: Record<string, (a: number, b: number) => boolean> = {
  E: (a, b) => a === b,
  GT: (a, b) => a > b,
  GE: (a, b) => a >= b,
  NE: (a, b) => a !== b,
};
const readers = { '': load, _INT: (bits: number) => bits | 0, _UINT: (bits: number) => bits };
const one = floatBits(1);

// PRED_SET* gives 0.0 for true and 1.0 for false.
for (const [condition, holds] of Object.entries(conditions)) {
  for (const [suffix, read] of Object.entries(readers)) {
    onWords[`SET${condition}${suffix || '_DX10'}`] = (a, b) => (holds(read(a), read(b)) ? -1 : 0);
    onWords[`PRED_SET${condition}${suffix}`] = (a, b) => (holds(read(a), read(b)) ? 0 : one);
    onWords[`CND${condition}${suffix}`] = (a, b, c) => (holds(read(a), 0) ? b : c);
  }
  onWords[`SET${condition}`] = (a, b) => (holds(load(a), load(b)) ? one : 0);
  onDoubles[`SET${condition}_64`] = (a, b) => (holds(a, b) ? -1 : 0);
  onDoubles[`PRED_SET${condition}_64`] = (a, b) => (holds(a, b) ? 0 : one);
}

/** Applies an output modifier, then the clamp to [0, 1], which takes NaN to 0. */
export function modified(bits: number, modifier: number, clamp: number): number {
  const scaled = load(bits) * [1, 2, 4, 0.5][modifier];
  return store(clamp ? within(scaled, 0, 1) || 0 : scaled);
}
