/** The radix sort of random 64-bit keys with values, beside the host's own sort of the keys alone. */
import type { Device } from '../device/device.js';
import { medianOf, secondsOf, wake } from '../device/timing.js';
import { u32, u64 } from '../kernel/index.js';
import { RadixSort } from '../parallel/sort.js';
import type { Measurement } from './measurement.js';
import { requireWithin } from './measurement.js';

/** Keys with `bits` random low bits, from Marsaglia's xorshift. */
function randomKeys(count: number, bits: number): BigUint64Array {
  const words = new Uint32Array(2 * count);
  let state = 0x2545f491;
  for (let k = 0; k < words.length; k++) {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    words[k] = k % 2 ? state >>> (64 - bits) : state;
  }
  return new BigUint64Array(words.buffer);
}

/** Places where a key is not the host's, a value is not its key's index, or equal keys have changed their order. */
function countFaults(
  given: BigUint64Array,
  expected: BigUint64Array,
  keys: BigUint64Array,
  values: ArrayLike<number>,
): number {
  let faults = 0;
  for (let k = 0; k < keys.length; k++) {
    const stable = k === 0 || keys[k - 1] !== keys[k] || values[k - 1] < values[k];
    if (keys[k] !== expected[k] || given[values[k]] !== keys[k] || !stable) faults++;
  }
  return faults;
}

async function benchCase(device: Device, count: number, bits: number): Promise<Measurement[]> {
  const given = randomKeys(count, bits);
  const expected = given.slice();
  const hostSeconds = await secondsOf(() => expected.sort());

  const name = `radix sort, ${count} keys of ${bits} bits with values`;
  const unsorted = device.buffer(u64, new Uint32Array(given.buffer));
  const keys = device.buffer(u64, count);
  const indices = new Uint32Array(count).map((_, k) => k);
  const values = device.buffer(u32, indices);
  const sorter = new RadixSort(device, u64, count);
  const timeOnce = async (): Promise<number> => {
    unsorted.copyTo(keys);
    return device.time(() => sorter.sort(keys, values, count, { toBit: bits }));
  };
  try {
    await timeOnce();
    const sorted = new BigUint64Array((await keys.read()).buffer);
    requireWithin(name, countFaults(given, expected, sorted, await values.read()), 0);
    await wake(device, timeOnce);
    // Sorted keys scatter more cheaply, so every sample starts from the random ones.
    const seconds = await medianOf(7, timeOnce);
    return [
      { name, seconds, figures: { 'keys/s': count / seconds, speedup: hostSeconds / seconds } },
      {
        name: `BigUint64Array.sort on the host, ${count} keys of ${bits} bits alone`,
        seconds: hostSeconds,
        figures: { 'keys/s': count / hostSeconds },
      },
    ];
  } finally {
    for (const resource of [unsorted, keys, values, sorter]) resource.free();
  }
}

/** What a tree sorts at each step, and a sort that is bound by memory traffic, unless it would take minutes. */
export async function benchSort(device: Device, size?: number): Promise<Measurement[]> {
  if (size) return benchCase(device, size, 64);
  const small = await benchCase(device, 2 ** 20, 40);
  return small[0].seconds > 0.1 ? small : [...small, ...(await benchCase(device, 2 ** 24, 64))];
}
