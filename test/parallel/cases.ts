import { assert } from 'chai';
import { f32, input, kernel, loop, output, record, u32, u64, variable } from '../../src/kernel/index.js';
import { Compaction } from '../../src/parallel/compact.js';
import { loopsRanOut } from '../../src/parallel/loop-limit.js';
import { Reduction } from '../../src/parallel/reduce.js';
import { Scan } from '../../src/parallel/scan.js';
import { SortInHalves } from '../../src/parallel/sort-in-halves.js';
import { RadixSort } from '../../src/parallel/sort.js';
import { random } from '../conformance/harness.js';

/** Elements past the count, which must be left alone. */
const margin = 3;

function words(length: number, seed: number, shape = (word: number) => word) {
  const next = random(seed);
  return Uint32Array.from({ length }, () => shape(next() * 2 ** 32));
}

function assertSame(actual: ArrayLike<number>, expected: ArrayLike<number>, what: string) {
  assert.equal(actual.length, expected.length, `${what}: length`);
  for (let k = 0; k < expected.length; k++) {
    if (actual[k] !== expected[k]) assert.fail(`${what}: element ${k} is ${actual[k]}, not ${expected[k]}`);
  }
}

async function checkScans(device, counts: number[]) {
  const scan = new Scan(device, Math.max(...counts));
  for (const count of counts) {
    const data = words(count + margin, count);
    const values = device.buffer(u32, data);
    scan.exclusive(values, count);
    let sum = 0;
    for (let k = 0; k < count; k++) [data[k], sum] = [sum, (sum + data[k]) >>> 0];
    assertSame(await values.read(), data, `a scan of ${count}`);
    assertSame(await scan.total.read(), [sum], `the total of ${count}`);
    values.free();
  }
  scan.free();
}

async function checkCompactions(device, runs: [count: number, share: number][]) {
  const compaction = new Compaction(device, Math.max(...runs.map(([count]) => count)));
  for (const [count, share] of runs) {
    const data = words(count + margin, count, (word) => (word < share * 2 ** 32 ? word || 1 : 0));
    const flags = device.buffer(u32, data);
    compaction.select(flags, count);
    const expected = [...data.subarray(0, count).keys()].filter((index) => data[index] !== 0);
    assertSame(await compaction.count.read(), [expected.length], `the count of ${count}`);
    assertSame(await compaction.indices.read(0, expected.length), expected, `a compaction of ${count}`);
    flags.free();
  }
  compaction.free();
}

interface SortRun {
  count: number;
  fromBit?: number;
  toBit?: number;
  shape?: (word: number) => number;
}

/** The expected order is that of JavaScript's own sort, which is stable. */
async function checkSorts(device, type, runs: SortRun[]) {
  const sorter = new RadixSort(device, type, Math.max(...runs.map(({ count }) => count)));
  for (const { count, shape, ...bits } of runs) {
    const data = words((count + margin) * type.width, count, shape);
    const labels = words(count + margin, count + 1);
    const [keys, values] = [device.buffer(type, data), device.buffer(u32, labels)];
    sorter.sort(keys, values, count, bits);
    const whole = type === u64 ? [...new BigUint64Array(data.buffer)] : [...data].map(BigInt);
    const compared = whole.map((key) => BigInt.asUintN(bits.toBit ?? 64, key) >> BigInt(bits.fromBit ?? 0));
    const order = [...labels.keys()];
    const sorted = order
      .splice(0, count)
      .sort((a, b) => (compared[a] < compared[b] ? -1 : +(compared[a] > compared[b])));
    const sources = sorted.concat(order);
    const what = `${count} keys, ${JSON.stringify(bits)}`;
    const expectedKeys = data.map((_, k) => data[sources[Math.floor(k / type.width)] * type.width + (k % type.width)]);
    const expectedValues = labels.map((_, k) => labels[sources[k]]);
    assertSame(await keys.read(), expectedKeys, what);
    assertSame(await values.read(), expectedValues, `the values of ${what}`);
    for (const buffer of [keys, values]) buffer.free();
  }
  sorter.free();
}

const allOnes = () => 0xffffffff;
const fewKinds = (word: number) => word & 0x80010003;

export const parallel = {
  'a scan gives the sums before each element, modulo 2^32, at sizes around a tile': (device) =>
    checkScans(device, [1, 2, 255, 1024, 0, 2049, 4500]),

  'a scan holds when each group has several tiles': {
    slow: true,
    run: (device) => checkScans(device, [2 ** 15 + 1, 2_200_003]),
  },

  'a compaction lists the flagged indices in order, be they none, some or all': (device) =>
    checkCompactions(device, [
      [1, 1],
      [0, 1],
      [300, 0],
      [2049, 1],
      [4500, 0.3],
    ]),

  'a compaction holds across many groups': { slow: true, run: (device) => checkCompactions(device, [[300_001, 0.1]]) },

  'a sort of 32-bit keys is stable': (device) =>
    checkSorts(device, u32, [{ count: 0 }, { count: 1 }, { count: 300, shape: fewKinds }, { count: 2, toBit: 3 }]),

  'a sort looks only at the bits asked for, across the words of a 64-bit key': (device) =>
    checkSorts(device, u64, [
      { count: 2100, fromBit: 27, toBit: 40 },
      { count: 70, fromBit: 59 },
      { count: 70, fromBit: 9, toBit: 9 },
    ]),

  'a sort by leading bits and comparison gives the stable order, or says that a tie was too long': async (device) => {
    const count = 600;
    const sorter = new SortInHalves(device, count);
    const sorted = async (high: (word: number) => number, tiedBits: number) => {
      const low = words(count, 4, (word) => word % 5);
      const given = BigUint64Array.from(words(count, 3), (word, k) => (BigInt(high(word)) << 32n) + BigInt(low[k]));
      const plan = sorter.plan(63, tiedBits);
      const keys = device.buffer(u64, 2 * count);
      const values = [device.buffer(u32, count), device.buffer(u32, count)];
      keys.write(new Uint32Array(given.buffer), plan.startsIn * count);
      values[plan.startsIn].write(Uint32Array.from(given.keys()));
      sorter.sort(keys, values, count, plan);
      const expected = [...given.keys()].sort((a, b) => Number(given[a] - given[b]));
      return { expected, found: await values[0].read(), failed: (await sorter.failed.read())[0] };
    };
    for (const tiedBits of [62, 54]) {
      const { found, expected, failed } = await sorted((word) => (word >>> 1) & 0x7c000003, tiedBits);
      assert.equal(failed, 0);
      assertSame(found, expected, `ties of ${tiedBits} bits`);
    }
    assert.notEqual((await sorted((word) => word & 3, 62)).failed, 0);
    sorter.free();
  },

  'so does one of more keys than a tile holds': async (device) => {
    const count = 4200;
    const sorter = new SortInHalves(device, count);
    const given = BigUint64Array.from(words(count, 5), (word) => BigInt(word >>> 24));
    const plan = sorter.plan(8, 0);
    const keys = device.buffer(u64, 2 * count);
    const values = [device.buffer(u32, count), device.buffer(u32, count)];
    keys.write(new Uint32Array(given.buffer), plan.startsIn * count);
    values[plan.startsIn].write(Uint32Array.from(given.keys()));
    sorter.sort(keys, values, count, plan);
    const expected = [...given.keys()].sort((a, b) => Number(given[a] - given[b]));
    assertSame(await values[0].read(), expected, 'the order');
    sorter.free();
  },

  'keys of all ones are not mistaken for the filling of the last tile': (device) =>
    checkSorts(device, u64, [{ count: 77, toBit: 8, shape: allOnes }]),

  'large sorts agree with the host, for an odd and an even number of passes': {
    slow: true,
    async run(device) {
      await checkSorts(device, u64, [
        { count: 70_001 },
        { count: 40_000, fromBit: 23, toBit: 63 },
        { count: 32_768, shape: fewKinds },
      ]);
      await checkSorts(device, u32, [{ count: 50_001 }]);
    },
  },

  'a sort holds when a digit has more counts than a group scans at once': {
    slow: true,
    async run(device) {
      const count = 2_200_003;
      const data = words(count, 5, (word) => word >>> 24);
      const [keys, values] = [device.buffer(u32, data), device.buffer(u32, count)];
      const sorter = new RadixSort(device, u32, count);
      sorter.sort(keys, values, count, { toBit: 8 });
      assertSame(await keys.read(), data.sort(), 'the keys');
      for (const resource of [keys, values, sorter]) resource.free();
    },
  },

  'a reduction combines every index once, and none gives the identity': async (device) => {
    const monoid = {
      type: record({ sum: u32, least: f32 }),
      identity: () => ({ sum: u32(0), least: f32(2 ** 32) }),
      combine: (a, b) => ({ sum: a.sum.add(b.sum), least: a.least.min(b.least) }),
    };
    const reduction = new Reduction(device, 'sumAndLeast', { values: input(u32) }, monoid, ({ values }, index) => ({
      sum: values.at(index),
      least: f32(values.at(index)),
    }));
    const data = words(3000, 9, (word) => word >>> 8);
    const values = device.buffer(u32, data);
    for (const count of [1, 0, 512, 513, 3000]) {
      reduction.launch(count, { values });
      const result = await reduction.result.read();
      const part = [...data.subarray(0, count)];
      assert.equal(result[0], part.reduce((sum, value) => sum + value, 0) % 2 ** 32, `the sum of ${count}`);
      assert.equal(new Float32Array(result.buffer)[1], Math.min(2 ** 32, ...part), `the least of ${count}`);
    }
    for (const resource of [values, reduction]) resource.free();
  },

  'a loop is whole or known to be cut short, even in its last turn': {
    slow: true,
    async run(device) {
      const counting = kernel('counting', { turns: output(u32), cut: output(u32) }, (args, { id }) => {
        const [asked, taken] = [args.turns.at(id), variable(u32(0), 'taken')];
        loop(0, asked, () => taken.increase(1), { unroll: 1 });
        args.cut.set(id, u32(loopsRanOut(asked)));
        args.turns.set(id, taken);
      });
      const asked = Uint32Array.of(0, 65_000, 65_533, 65_534, 65_535, 65_536, 65_537, 100_000);
      const [turns, cut] = [device.buffer(u32, asked), device.buffer(u32, asked.length)];
      device.launch(counting, { groups: asked.length, threads: 1 }, { turns, cut });
      const [taken, flags] = [await turns.read(), await cut.read()];
      asked.forEach((count, k) => assert.isTrue(taken[k] === count || flags[k] === 1, `${taken[k]} of ${count} turns`));
      assertSame(flags.subarray(0, 2), [0, 0], 'short loops');
      if (taken.at(-1) === asked.at(-1)) assert.notInclude([...flags], 1, 'a driver with no limit');
      for (const buffer of [turns, cut]) buffer.free();
    },
  },

  'counts and bits out of range are refused, and free gives back all scratch memory': async (device) => {
    const [keys, values] = [device.buffer(u32, 10), device.buffer(u32, 6)];
    const before = device.allocatedBytes;
    const [scan, compaction, sorter] = [new Scan(device, 8), new Compaction(device, 8), new RadixSort(device, u32, 8)];
    assert.throws(() => scan.exclusive(keys, 9), /from 0 to 8/);
    assert.throws(() => compaction.select(keys, 1.5), /whole number/);
    assert.throws(() => sorter.sort(keys, values, 7), /from 0 to 6/);
    assert.throws(() => sorter.sort(keys, values, 6, { toBit: 33 }), /not a range of a 32-bit key/);
    assert.throws(() => new RadixSort(device, f32 as never, 8), /u32 or u64, not f32/);
    assert.throws(() => new Scan(device, -1), /capacity/);
    for (const resource of [scan, compaction, sorter]) resource.free();
    assert.equal(device.allocatedBytes, before);
    for (const buffer of [keys, values]) buffer.free();
    await device.finish();
  },
};
