/**
 * The exact clock of block steps. Time is a count of largest steps and a 64-bit binary fraction of one.
 *
 * A body of level k has the step 2^-k, and begins it at a multiple of that. So it needs no time of its own: how far it
 * is into its step is the clock's fraction shifted left by k. The next block time is one step of the deepest level on.
 */
import type { Bool, F32, InputArray, NumberType, OutputArray, U32, Vec3, Wide } from '../../../kernel/index.js';
import { Uint64, select, u32 } from '../../../kernel/index.js';

/** The deepest level that a run goes on with. */
export const deepestLevel = 60;

export interface Time {
  readonly whole: U32;
  readonly fraction: Uint64;
}

/**
 * The cells of the clock's buffer. Kernels read one bank and write the other, so that no thread sees a time change
 * under it. Between batches of steps bank 0 is the present one. The two fault cells come first, for `noteFault`.
 */
export const cells = {
  ...{ blockSteps: 2, bodySteps: 3, banks: 4, bankSize: 4, deepest: 3, length: 17 },
  /** Bodies that wait for the work on groups, and a copy for its later stages. No step is taken while there are any. */
  watched: 12,
  listed: 13,
  /** Whether there have been any since the host last looked. */
  hasWatched: 14,
  /** Stars that their groups' leaders stand for. */
  hidden: 15,
  /** Collisions that are foreseen. No step is taken until the host has seen them. */
  contacts: 16,
};

export const timeOf = ({ x, y, z }: Vec3<U32>): Time => ({ whole: x, fraction: new Uint64(y, z) });

export const bankStart = (bank: U32): U32 => bank.mul(cells.bankSize).add(cells.banks);

export function readTime(clock: InputArray<U32>, bank: U32): Time {
  const [whole, low, high] = [0, 1, 2].map((k) => clock.at(bankStart(bank).add(k)));
  return { whole, fraction: new Uint64(low, high) };
}

export function writeTime(clock: OutputArray<U32>, bank: U32, { whole, fraction }: Time): void {
  [whole, fraction.low, fraction.high].forEach((word, k) => clock.set(bankStart(bank).add(k), word));
}

/** A time in largest steps as the clock's three words, rounded down. */
export function wordsOf(time: number): [number, number, number] {
  const whole = Math.floor(time);
  const high = (time - whole) * 2 ** 32;
  return [whole, Math.floor((high % 1) * 2 ** 32), Math.floor(high)];
}

export const fractionOf = (low: number, high: number): number => (high + low / 2 ** 32) / 2 ** 32;

const isZero = ({ low, high }: Uint64): Bool => low.or(high).eq(0);

export function after({ whole, fraction }: Time, level: U32): Time {
  const step = select(level.eq(0), Uint64.from(0), Uint64.from(1).shl(u32(64).sub(level).and(63)));
  const next = fraction.add(step);
  return { whole: whole.add(u32(isZero(next))), fraction: next };
}

export const isLater = (a: Time, b: Time): Bool =>
  a.whole.gt(b.whole).or(a.whole.eq(b.whole).and(b.fraction.lt(a.fraction)));

/** The shallowest level whose steps end at this time. */
export const shallowestAt = ({ fraction }: Time): U32 => u32(64).sub(fraction.trailingZeros());

/** How far into its step a body of this level is, from 0 up to but not including 1. */
export function phaseAt({ fraction }: Time, level: U32, wide: NumberType<Wide>): Wide {
  const { low, high } = fraction.shl(level);
  return wide(high)
    .add(wide(low).mul(2 ** -32))
    .mul(2 ** -32);
}

/** 2^-level */
export const stepOf = (level: U32): F32 => u32(127).sub(level).shl(23).bitcast('f32');
