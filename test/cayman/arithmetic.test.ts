/** One thread's results for each instruction. Expected values are worked out from the definitions. */
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fma32, fma64 } from '../../src/cayman/emulator/fused.js';
import { aluOpcodes } from '../../src/cayman/isa/opcodes.js';
import { finalR2 } from './programs.js';

const [infinity, nan] = ['0x7f800000', '0x7fc00000'];
const largest = (2 - 2 ** -23) * 2 ** 127;

// prettier-ignore
const floats: [string, string, number][] = [
  ['ADD', '1.5, -abs(-4)', -2.5], ['ADD', '0x1, 0', 0], ['MUL', `0, ${infinity}`, 0], ['MUL', '3, 5', 15],
  ['MUL_IEEE', `0, ${infinity}`, NaN], ['MUL_IEEE', '1e-20, 1e-20', 0], ['MAX', '2, 3', 3], ['MIN', '2, 3', 2],
  ['MAX_DX10', `2, ${nan}`, 2], ['MAX_DX10', '2, 3', 3], ['MIN_DX10', `${nan}, 2`, 2], ['MIN_DX10', '3, 2', 2],
  ['FRACT', '-1.25', 0.75], ['TRUNC', '-1.75', -1], ['CEIL', '1.25', 2], ['FLOOR', '-1.25', -2], ['RNDNE', '2.5', 2],
  ['RNDNE', '-3.5', -4], ['RNDNE', '3.5', 4], ['MOV', '0x1', 2 ** -149], ['MOV', '-0.0', -0],
  ['INT_TO_FLT', '-7', -7], ['UINT_TO_FLT', '0x80000000', 2 ** 31], ['EXP_IEEE', '5', 32], ['LOG_IEEE', '0.125', -3],
  ['RECIP_IEEE', '0', Infinity], ['RECIP_IEEE', '8', 0.125], ['RECIP_CLAMPED', '-0.0', -largest],
  ['RECIPSQRT_IEEE', '16', 0.25], ['RECIPSQRT_CLAMPED', '0', largest], ['SQRT_IEEE', '9', 3], ['SIN', '-0.25', -1],
  ['COS', '0.5', -1], ['DOT4', `(1, 2, 3, 0), (1, 1, 2, ${infinity})`, 9], ['DOT4_IEEE', '(1, 2, 3, 4), 2', 20],
  ['DOT4_IEEE', `0, ${infinity}`, NaN], ['FMA', '4097, 4097, -16785408', 1], ['MULADD_IEEE', '4097, 4097, -16785408', 0],
  ['MULADD', `${nan}, 0, 7`, 7], ['CNDE', '-0.0, 2.0, 3.0', 2], ['CNDGT', '0, 2.0, 3.0', 3], ['CNDGE', '0, 2.0, 3.0', 2],
  ['ADD', '1, 2 {mul2}', 6], ['ADD', '1, 2 {mul4}', 12], ['ADD', '1, 2 {div2}', 1.5], ['ADD', '1, 2 {div2, clamp}', 1],
  ['MOV', `${nan} {clamp}`, 0], ['SETNE', `${nan}, ${nan}`, 1], ['FLT64_TO_FLT32', '0.1', Math.fround(0.1)],
];

// prettier-ignore
const ints: [string, string, number][] = [
  ['FLT_TO_INT', '-2.75', -2], ['FLT_TO_INT', '1e20', 2 ** 31 - 1], ['FLT_TO_UINT', '3e9', 3e9 - 2 ** 32],
  ['ASHR_INT', '-16, 2', -4], ['LSHR_INT', '-16, 28', 15], ['LSHL_INT', '3, 33', 6], ['AND_INT', '12, 10', 8],
  ['OR_INT', '12, 10', 14], ['XOR_INT', '12, 10', 6], ['NOT_INT', '5', -6], ['ADD_INT', '0x7fffffff, 1', -(2 ** 31)],
  ['SUB_INT', '3, 5', -2], ['MAX_INT', '-1, 2', 2], ['MIN_INT', '-1, 2', -1], ['MAX_UINT', '-1, 2', -1],
  ['MIN_UINT', '-1, 2', 2], ['MUL_INT24', '0x1ffffff, 5', -5], ['MUL_UINT24', '0x1ffffff, 2', 0x1fffffe],
  ['MULADD_INT24', '0xfffffe, 5, 3', -7], ['MULADD_UINT24', '0x1000002, 5, 3', 13], ['MULLO_INT', '0x7fffffff, 0x7fffffff', 1],
  ['MULLO_UINT', '-3, 5', -15], ['MULHI_INT', '-3, 5', -1], ['MULHI_UINT', '-3, 5', 4], ['BFE_UINT', '0xabcd, 4, 8', 0xbc],
  ['BFE_UINT', '-1, 28, 8', 15], ['BFE_UINT', '-1, 3, 0', 0], ['BFE_INT', '0xabcd, 4, 8', 0xbc - 256],
  ['BFI_INT', '0xf0, 0x123, 0x456', 0x426], ['CNDE_INT', '0x80000000, 2, 3', 3], ['CNDGT_INT', '1, 2, 3', 2],
  ['CNDGE_INT', '-1, 2, 3', 3],
];

// prettier-ignore
const doubles: [string, string, number][] = [
  ['ADD_64', '0.1, 0.2', 0.30000000000000004], ['ADD_64', 'neg(0.1), abs(-0.3)', 0.19999999999999998],
  ['MIN_64', '0.1, -0.2', -0.2], ['MAX_64', '0.1, -0.2', 0.1], ['FRACT_64', '-1.125', 0.875],
  ['MUL_64', '1.1, 1.1', 1.2100000000000002], ['FMA_64', '134217729, 134217729, -18014398777917440 {spare=r9}', 1],
  ['RECIP_64', '10', 0.1], ['RECIPSQRT_64', '100', 0.1], ['SQRT_64', '2', Math.SQRT2],
  ['FLT32_TO_FLT64', '0.1', 0.10000000149011612],
];

test.each(floats)('%s %s is the float %d', (name, sources, value) => {
  expect(finalR2(`${name} r2.x, ${sources}`).floats[0]).toBe(value);
});

test.each(ints)('%s %s is the integer %d', (name, sources, value) => {
  expect(finalR2(`${name} r2.x, ${sources}`).ints[0]).toBe(value);
});

test.each(doubles)('%s %s is the float64 %d', (name, sources, value) => {
  expect(finalR2(`${name} r2.xy, ${sources}`).doubles[0]).toBe(value);
});

const comparisons = aluOpcodes.map(({ name }) => name).filter((name) => name.includes('SET'));

test.each(comparisons)('%s compares', (name) => {
  const [, condition, suffix] = /SET(E|GT|GE|NE)(.*)/.exec(name)!;
  const [low, high] = suffix === '_UINT' ? [2, -3] : [-3, 2];
  const truth = { E: [0, 1, 0], GT: [0, 0, 1], GE: [0, 1, 1], NE: [1, 0, 1] }[condition]!;
  const one = 0x3f800000;
  const [no, yes] = name.startsWith('PRED') ? [one, 0] : suffix ? [0, -1] : [0, one];
  const results = [`${low}, ${high}`, `${high}, ${high}`, `${high}, ${low}`].map(
    (pair) => finalR2(`${name} r2.z, ${pair}`).ints[2],
  );
  expect(results).toEqual(truth.map((holds) => (holds ? yes : no)));
});

test('the cases above cover every instruction with a result', () => {
  const covered = new Set([...comparisons, ...[...floats, ...ints, ...doubles].map(([name]) => name)]);
  expect(aluOpcodes.filter(({ name, result }) => result && !covered.has(name))).toEqual([]);
});

test('estimateBits cuts the float64 estimates short', () => {
  expect(finalR2('SQRT_64 r2.xy, 2', 1, { estimateBits: 8 }).doubles[0]).toBe(181 / 128);
  expect(finalR2('SQRT_64 r2.xy, 2', 1, { estimateBits: 30 }).doubles[0]).toBe(
    Math.floor(Math.SQRT2 * 2 ** 29) / 2 ** 29,
  );
});

test('a float32 FMA just beside a tie is not rounded twice', () => {
  // 4097^2 = 16785409 lies halfway between two float32 numbers.
  expect([2 ** -60, 0, -(2 ** -60)].map((c) => fma32(4097, 4097, c))).toEqual([16785410, 16785408, 16785408]);
  expect(fma32(-4097, 4097, -(2 ** -60))).toBe(-16785410);
});

test('a float64 FMA rounds as exact integers, plain products and plain sums do', () => {
  const whole = fc.maxSafeInteger();
  const exact = fc.property(whole, whole, whole, (a, b, c) => {
    expect(fma64(a, b, c * 2 ** 40) + 0).toBe(Number(BigInt(a) * BigInt(b) + (BigInt(c) << 40n)));
  });
  const plain = fc.property(fc.double(), fc.double(), (a, b) => {
    expect([fma64(a, b, -0), fma64(a, 1, b)]).toEqual([a * b, a + b]);
  });
  fc.assert(exact, { seed: 64, numRuns: 1000 });
  fc.assert(plain, { seed: 64, numRuns: 1000 });
});
