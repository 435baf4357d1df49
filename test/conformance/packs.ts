import { assert } from 'chai';
import { f32, f64, input, kernel, lanesOf, loop, output, packOf, select, u32 } from '../../src/kernel/index.js';
import { encode, splatAcross, sumOfLanes, widestLanes } from '../../src/kernel/index.js';
import { random } from './harness.js';

const count = 1024;

/** Each is traced on packs a, b and a pack of 3s, and plain on numbers. The last entry is its error in units of the last place. */
const formulas = {
  sum: [(a, b) => a.exactAdd(b), (a, b) => a + b, 0.5],
  product: [(a, b) => a.exactMul(b.neg()), (a, b) => -a * b, 0.5],
  quotient: [(a, b) => b.div(a), (a, b) => b / a, 0.5],
  productAndSum: [(a, b, three) => a.mul(three).add(b.abs()), (a, b) => 3 * a + Math.abs(b), 1],
  productLessTerm: [(a, b) => a.mul(a).sub(b.abs().neg()), (a, b) => a * a + Math.abs(b), 1],
  termLessProduct: [(a, b) => a.neg().sub(b.mul(b)), (a, b) => -a - b * b, 1],
  least: [(a, b) => a.min(b), Math.min, 0],
  greatest: [(a, b) => a.max(b), Math.max, 0],
  floor: [(_, b) => b.floor(), (_, b) => Math.floor(b), 0],
  root: [(a) => a.sqrt(), Math.sqrt, 0.5],
  inverseRoot: [(a) => a.rsqrt(), (a) => 1 / Math.sqrt(a), 2],
  inverseRootCubed: [(a) => a.rsqrtCubed(), (a) => 1 / (a * Math.sqrt(a)), 3],
  choice: [
    (a, b) => select(a.lt(b).or(b.le(0)).xor(a.ge(1).not()), a, b),
    (a, b) => ((a < b || b <= 0) !== a < 1 ? a : b),
    0,
  ],
  reversedTwice: [(a) => packOf(lanesOf(packOf(lanesOf(a).toReversed())).toReversed()), (a) => a, 0],
};

async function checkPacks(device, type, lanes: number) {
  const entries = Object.entries(formulas);
  const parameters = { a: input(type), b: input(type), results: output(type), sums: output(type), three: type };
  const work = kernel('work', parameters, (args) => {
    const apply = (at) => {
      const given = [args.a.packAt(at, 1, lanes), args.b.packAt(at, 0, lanes), splatAcross(lanes, args.three)];
      entries.forEach(([, [traced]], k) => args.results.setPack(at, traced(...given), k * count));
      args.sums.set(at.div(lanes), sumOfLanes(given[1].floor().min(1024).max(-1024)));
    };
    loop(0, u32(count), apply, { step: lanes });
  });
  const next = random(lanes);
  const [, ...a] = encode(
    type,
    Array.from({ length: count + 1 }, () => 2 ** (80 * next() - 40)),
  );
  const b = encode(
    type,
    Array.from({ length: count }, () => (next() - 0.5) * 2 ** (20 * next() - 5)),
  );
  const args = {
    a: device.buffer(type, encode(type, [0, ...a])),
    b: device.buffer(type, b),
    results: device.buffer(type, entries.length * count),
    sums: device.buffer(type, count / lanes),
    three: 3,
  };
  device.launch(work, { groups: 1, threads: 1 }, args);

  const results = await args.results.read();
  const lastPlace = type === f32 ? 2 ** -23 : 2 ** -52;
  entries.forEach(([name, [, plain, places]], k) => {
    for (let at = 0; at < count; at++) {
      const expected = plain(a[at], b[at]);
      const tolerance = places * lastPlace * Math.abs(expected);
      assert.closeTo(results[k * count + at], expected, tolerance, `${name} in ${lanes} lanes of ${type.label}`);
    }
  });
  const sums = new Array(count / lanes).fill(0);
  b.forEach((value, at) => (sums[Math.floor(at / lanes)] += Math.max(-1024, Math.min(1024, Math.floor(value)))));
  assert.deepEqual([...(await args.sums.read())], sums);
}

export const packs = {
  'packs of every width are right to the last places, at any address': {
    needs: ({ simd }) => simd,
    async run(device) {
      for (const type of [f32, f64]) {
        const fewest = type === f32 ? 4 : 2;
        for (let lanes = widestLanes(device.capabilities, type.scalar); lanes >= fewest; lanes /= 2) {
          await checkPacks(device, type, lanes);
        }
      }
    },
  },
};
