import { assert } from 'chai';
import { openInterpreter } from '../../src/device/interpreter.js';
import {
  Uint64,
  allFinite,
  bool,
  breakLoop,
  cross,
  dot,
  f32,
  f64,
  i32,
  length,
  loop,
  select,
} from '../../src/kernel/index.js';
import { twoFloat, twoProduct, twoSum, u32, variable, vec3, when } from '../../src/kernel/index.js';
import { check, evaluate, random } from './harness.js';

const edges = [0, 1, 2, 31, 255, 65_537, 0x7fffffff, 0x80000000, 0xdeadbeef, 0xffffffff];
const wordPairs = edges.flatMap((a) => edges.map((b) => [a, b]));
const pairsOf = (seed: number, make: (unit: number) => number) => {
  const next = random(seed);
  return Array.from({ length: 200 }, () => [make(next() + next() * 2 ** -32), make(next() + next() * 2 ** -32)]);
};

const comparisons = {
  lt: [(a, b) => a.lt(b), (a, b) => a < b],
  le: [(a, b) => a.le(b), (a, b) => a <= b],
  gt: [(a, b) => a.gt(b), (a, b) => a > b],
  ge: [(a, b) => a.ge(b), (a, b) => a >= b],
  eq: [(a, b) => a.eq(b), (a, b) => a === b],
  ne: [(a, b) => a.ne(b), (a, b) => a !== b],
  min: [(a, b) => a.min(b), Math.min],
  max: [(a, b) => a.max(b), Math.max],
  select: [(a, b) => select(a.gt(2), a, b), (a, b) => (a > 2 ? a : b)],
};

const field = {
  add: [(a, b) => a.add(b), (a, b) => a + b],
  sub: [(a, b) => a.sub(b), (a, b) => a - b],
  mul: [(a, b) => a.mul(b), (a, b) => a * b],
  div: [(a, b) => a.div(b), (a, b) => a / b],
  neg: [(a) => a.neg(), (a) => -a],
  abs: [(a) => a.abs(), Math.abs],
  sqrt: [(a) => a.abs().sqrt(), (a) => Math.sqrt(Math.abs(a))],
  rsqrt: [(a) => a.abs().rsqrt(), (a) => 1 / Math.sqrt(Math.abs(a))],
  constant: [(a) => a.mul(-0.1), (a) => a * -0.1],
};

const transcendental = {
  exp: [(a) => a.exp(), Math.exp],
  log: [(a) => a.abs().log(), (a) => Math.log(Math.abs(a))],
  sin: [(a) => a.sin(), Math.sin],
  cos: [(a) => a.cos(), Math.cos],
};

/** A random integer kernel with branches and loops. Integers, because floats may be fused differently on each device. */
function randomFormula(seed: number) {
  return (a, b) => {
    const next = random(seed);
    const pick = (items) => items[Math.floor(next() * items.length)];
    const cells = [variable(a), variable(b), variable(u32(seed))];
    const value = (depth: number) => {
      if (depth === 0) return next() < 0.8 ? pick(cells) : u32(Math.floor(next() * 2 ** 32));
      const [x, y] = [value(depth - 1), value(depth - 1)];
      const op = pick(['add', 'sub', 'mul', 'and', 'or', 'xor', 'min', 'max', 'shl', 'shr', 'div', 'rem', 'select']);
      if (op === 'select') return select(x.lt(y), x.not(), y.countOnes());
      return x[op](op === 'shl' || op === 'shr' ? y.and(31) : op === 'div' || op === 'rem' ? y.or(1) : y);
    };
    const statements = (depth: number, inLoop: boolean) => {
      for (let k = 0; k < 3; k++) {
        const kind = depth > 0 ? next() : 1;
        if (kind < 0.25)
          when(
            value(1).and(1).eq(0),
            () => statements(depth - 1, inLoop),
            () => statements(depth - 1, inLoop),
          );
        else if (kind < 0.5)
          loop(0, value(1).and(3), (turn) => (pick(cells).increase(turn), statements(depth - 1, true)));
        else if (kind < 0.6 && inLoop) when(value(1).and(3).eq(0), breakLoop);
        else
          pick(cells).increase(
            value(2)
              .mul(0x9e3779b9)
              .xor(a.add(b.mul(31))),
          );
      }
    };
    statements(2, false);
    return cells[0].xor(cells[1]).xor(cells[2]);
  };
}

export const arithmetic = {
  'unsigned integers wrap, shift and count bits': (device) =>
    check(device, u32, u32, wordPairs, {
      ...comparisons,
      add: [(a, b) => a.add(b), (a, b) => (a + b) >>> 0],
      sub: [(a, b) => a.sub(b), (a, b) => (a - b) >>> 0],
      mul: [(a, b) => a.mul(b), (a, b) => Math.imul(a, b) >>> 0],
      div: [(a, b) => a.div(b.max(1)), (a, b) => Math.floor(a / Math.max(b, 1))],
      rem: [(a, b) => a.rem(b.max(1)), (a, b) => a % Math.max(b, 1)],
      and: [(a, b) => a.and(b), (a, b) => (a & b) >>> 0],
      or: [(a, b) => a.or(b), (a, b) => (a | b) >>> 0],
      xor: [(a, b) => a.xor(b), (a, b) => (a ^ b) >>> 0],
      not: [(a) => a.not(), (a) => ~a >>> 0],
      shl: [(a, b) => a.shl(b.and(31)), (a, b) => (a << b) >>> 0],
      shr: [(a, b) => a.shr(b.and(31)), (a, b) => a >>> b],
      countOnes: [(a) => a.countOnes(), (a) => [...a.toString(2)].filter((bit) => bit === '1').length],
      leadingZeros: [(a) => a.leadingZeros(), Math.clz32],
      logic: [
        (a, b) =>
          a
            .lt(9)
            .and(b.lt(9).not())
            .or(a.eq(b).xor(bool(true))),
        (a, b) => (a < 9 && b >= 9) || a !== b,
      ],
    }),

  'signed integers keep their sign'(device) {
    const values = [-30_000, -7, -1, 0, 3, 8, 29_999];
    return check(
      device,
      i32,
      i32,
      values.flatMap((a) => values.map((b) => [a, b])),
      {
        ...comparisons,
        add: field.add,
        sub: field.sub,
        mul: field.mul,
        neg: field.neg,
        abs: field.abs,
        div: [(a, b) => a.div(b.or(1)), (a, b) => Math.trunc(a / (b | 1))],
        rem: [(a, b) => a.rem(b.or(1)), (a, b) => a % (b | 1)],
        shl: [(a) => a.shl(3), (a) => a * 8],
        shr: [(a) => a.shr(2), (a) => a >> 2],
        least: [(a) => a.min(-(2 ** 31)), () => -(2 ** 31)],
      },
    );
  },

  async 'float32 arithmetic is right to a few units in the last place'(device) {
    const rows = [...pairsOf(1, (unit) => Math.fround(6 * unit - 3)), [2.5, 2.5]];
    const floor = [(a) => a.floor(), Math.floor];
    await check(device, f32, f32, rows, { ...field, ...comparisons, floor }, (x) => Math.abs(x) * 3 * 2 ** -23);
    // WGSL promises only 2^-11 for the sine and the cosine.
    await check(device, f32, f32, rows, { sin: transcendental.sin, cos: transcendental.cos }, () => 2 ** -11);
    await check(
      device,
      f32,
      f32,
      rows,
      { exp: transcendental.exp, log: transcendental.log },
      (x) => (1 + Math.abs(x)) * 2 ** -20,
    );
  },

  'float64 arithmetic is right to a few units in the last place': {
    needs: ({ float64 }) => float64,
    async run(device) {
      const rows = [...pairsOf(2, (unit) => 40 * unit - 20), [2.5, 2.5]];
      const floor = [(a) => a.floor(), Math.floor];
      await check(device, f64, f64, rows, { ...field, ...comparisons, floor }, (x) => Math.abs(x) * 3 * 2 ** -52);
      const cubed = [(a) => a.abs().rsqrtCubed(), (a) => Math.abs(a) ** -1.5];
      await check(device, f64, f64, rows, { cubed }, (x) => x * 8 * 2 ** -52);
      await check(device, f64, f64, rows, transcendental, (x) => (1 + Math.abs(x)) * 2 ** -50);
      await check(device, f64, f64, [[1e200], [1e-200]], { rsqrt: field.rsqrt }, (x) => x * 3 * 2 ** -52);
      await check(device, f64, twoFloat, rows, { split: [(a) => a, (a) => a] }, (x) => Math.abs(x) * 2 ** -47);
    },
  },

  async 'conversions truncate, and bitcasts keep the bits'(device) {
    const bits = (x) => new Uint32Array(Float32Array.of(x).buffer)[0];
    await check(device, f32, i32, [[-2.75], [0], [0.5], [1e9]], { toSigned: [(a) => a, Math.trunc] });
    await check(device, f32, u32, [[0.75], [3e9]], {
      toUnsigned: [(a) => a, Math.trunc],
      bits: [(a) => a.bitcast('u32'), bits],
    });
    await check(device, u32, f32, [[7], [2 ** 31 + 256]], { fromUnsigned: [(a) => a, (a) => a] });
    await check(device, i32, f32, [[-7]], { fromSigned: [(a) => a, (a) => a] });
    await check(device, i32, f32, [[bits(-1.5) | 0]], { bits: [(a) => a.bitcast('f32'), () => -1.5] });
    await check(device, u32, twoFloat, [[0xfffffffd]], { wide: [(a) => a, (a) => a] });
    await check(device, f32, u32, [[1], [Infinity], [NaN]], { finite: [allFinite, Number.isFinite] });
  },

  async 'no compiler cancels the compensation of a sum or a product'(device) {
    const lows = [(a, b) => twoSum(a, b).low, (a) => twoSum(a, f32(2 ** -30)).low, (a, b, c) => twoProduct(c, c).low];
    const afterProduct = (a, b, c) => twoSum(c.mul(c), a.neg()).high;
    const [results] = await evaluate(device, f32, f32, [[1, 2 ** -30, 1 + 2 ** -13]], [...lows, afterProduct]);
    assert.deepEqual(results, [2 ** -30, 2 ** -30, 2 ** -26, 2 ** -12]);
  },

  'two-float arithmetic is right to 2^-45'(device) {
    const representable = (x) => Math.fround(x) + Math.fround(x - Math.fround(x));
    const rows = [...pairsOf(3, (unit) => representable(200 * unit - 100)), [1 + 2 ** -40, 1], [1, 1 + 2 ** -40]];
    return check(
      device,
      twoFloat,
      twoFloat,
      rows,
      { ...field, lt: comparisons.lt, gt: comparisons.gt },
      (x) => Math.abs(x) * 2 ** -45,
    );
  },

  async '64-bit integers carry between their words'(device) {
    const rows = wordPairs.map(([a, b], k) => [a, b, edges[k % 7], edges[(k * 3) % 10], k % 64]);
    const cases = {
      add: [(x, y) => x.add(y), (x, y) => x + y],
      sub: [(x, y) => x.sub(y), (x, y) => x - y],
      logic: [(x, y) => x.and(y).xor(x.or(y)), (x, y) => x ^ y],
      shl: [(x, y, by) => x.shl(by), (x, y, by) => x << by],
      shr: [(x, y, by) => x.shr(by), (x, y, by) => x >> by],
      lt: [(x, y) => Uint64.from(u32(x.lt(y))), (x, y) => BigInt(x < y)],
      leading: [(x) => Uint64.from(x.leadingZeros()), (x) => BigInt(x ? 64 - x.toString(2).length : 64)],
      trailing: [(x) => Uint64.from(x.trailingZeros()), (x) => BigInt(x ? /0*$/.exec(x.toString(2))[0].length : 64)],
    };
    const join = (low, high) => (BigInt(high) << 32n) | BigInt(low);
    const words = Object.entries(cases).flatMap(([name, [traced, plain]]) =>
      ['low', 'high'].map((word, k) => [
        `${name}.${word}`,
        [
          (a, b, c, d, by) => traced(new Uint64(a, b), new Uint64(c, d), by)[word],
          (a, b, c, d, by) => BigInt.asUintN(32, plain(join(a, b), join(c, d), BigInt(by)) >> BigInt(32 * k)),
        ],
      ]),
    );
    await check(device, u32, u32, rows, Object.fromEntries(words));
  },

  async 'vectors have their products and length'(device) {
    const formulas = [
      (a, b, c) => dot(vec3(a, b, c), vec3(c, a, b), a),
      (a, b, c) =>
        length(vec3(a, b, c))
          .add(0.5)
          .floor(),
      ...['x', 'y', 'z'].map((axis) => (a, b, c) => cross(vec3(a, b, c), vec3(c, a, b))[axis]),
    ];
    assert.deepEqual(await evaluate(device, f32, f32, [[2, 3, 6]], formulas), [[38, 7, -3, 30, -14]]);
  },

  async 'seeded random kernels agree with the interpreter'(device) {
    for (let batch = 0; batch < 3; batch++) {
      const formulas = [1, 2, 3, 4].map((k) => randomFormula(4 * batch + k));
      const expected = await evaluate(openInterpreter(), u32, u32, wordPairs, formulas);
      assert.isAbove(new Set(expected.flat()).size, 100);
      assert.deepEqual(await evaluate(device, u32, u32, wordPairs, formulas), expected);
    }
  },
};
