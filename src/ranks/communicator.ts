/** The processes of a run. Every rank makes the same calls in the same order, and each call waits for the others. */
import type { Device } from '../device/device.js';
import { bytesOf } from '../io/source.js';
import type { Courier } from './courier.js';

/** Bytes on the host, or at an address on a GPU. */
export type Payload = Uint8Array | { readonly address: bigint; readonly length: number };

/** To or from another rank. Those between two ranks arrive in the order in which they were listed. */
export interface Message {
  readonly rank: number;
  readonly payload: Payload;
}

export interface Communicator {
  readonly rank: number;
  readonly size: number;
  /** What each rank gave, in the order of the ranks. */
  gather(bytes: Uint8Array): Uint8Array[];
  /** Sends each rank its element, if there is one, and gives what each rank sent here, each in a buffer of its own. */
  exchange(outgoing: readonly (Uint8Array | undefined)[]): Uint8Array[];
  /** Gives each rank an equal run of the numbers, and gets the run that each has for this one. */
  transpose(numbers: Float64Array): Float64Array;
  /** Sends messages whose lengths both sides know, all at once and with no copy. */
  transfer(sent: readonly Message[], received: readonly Message[]): void;
  /** Whether `transfer` takes addresses on a device of this back end. */
  takesAddresses(backend: string): boolean;
  /** What carries a device's buffers between the ranks. It comes from here so that a program without ranks holds none of it. */
  courierFor(device: Device): Courier;
}

export const alone: Communicator = {
  rank: 0,
  size: 1,
  gather: (bytes) => [bytes],
  exchange: ([bytes = new Uint8Array()]) => [bytes],
  transpose: (numbers) => numbers,
  transfer: () => {},
  takesAddresses: () => false,
  courierFor() {
    throw new Error('one rank has nothing to send');
  },
};

/** Bytes that have a buffer to themselves, as an array of the same kind as `model`. */
export const viewLike = <A extends ArrayBufferView>(model: A, bytes: Uint8Array): A =>
  new (model.constructor as new (buffer: ArrayBufferLike) => A)(bytes.buffer);

export function gatherArrays<A extends ArrayBufferView>(communicator: Communicator, array: A): A[] {
  return communicator.size === 1
    ? [array]
    : communicator.gather(bytesOf(array)).map((bytes) => viewLike(array, bytes.slice()));
}

export function concatenate(pieces: Uint8Array[]): Uint8Array {
  const starts = startsOf(pieces.map(({ length }) => length));
  const joined = new Uint8Array(starts[pieces.length]);
  pieces.forEach((piece, k) => joined.set(piece, starts[k]));
  return joined;
}

/** Where each of some runs starts when they lie end to end, and last where all end. */
export function startsOf(lengths: Iterable<number>): number[] {
  const starts = [0];
  for (const length of lengths) starts.push(starts[starts.length - 1] + length);
  return starts;
}

export const totalOf = (lengths: Iterable<number>): number => startsOf(lengths).pop() as number;

/** All ranks' arrays, end to end. */
export const joinArrays = <A extends ArrayBufferView>(communicator: Communicator, array: A): A =>
  viewLike(array, concatenate(communicator.gather(bytesOf(array))));

/** JSON has no way to write these. */
type Spelt = { spelt: 'bigint' | 'number'; as: string };

function spell(_: string, value: unknown): unknown {
  const isPlain = typeof value !== 'bigint' && (typeof value !== 'number' || Number.isFinite(value));
  return isPlain ? value : { spelt: typeof value, as: String(value) };
}

function unspell(_: string, value: Partial<Spelt> | null): unknown {
  if (!value?.spelt) return value;
  return value.spelt === 'bigint' ? BigInt(value.as as string) : Number(value.as);
}

/** Each rank's value, which must be plain JSON but for any kind of number. */
export function gatherValues<T>(communicator: Communicator, value: T): T[] {
  if (communicator.size === 1) return [value];
  const texts = communicator.gather(new TextEncoder().encode(JSON.stringify(value, spell)));
  return texts.map((bytes) => JSON.parse(new TextDecoder().decode(bytes), unspell) as T);
}

/** Element by element and in the order of the ranks, so that all get the same bits. */
export function sumOverRanks(communicator: Communicator, numbers: ArrayLike<number>): Float64Array {
  return gatherArrays(communicator, Float64Array.from(numbers)).reduce((sums, next) =>
    sums.map((sum, k) => sum + next[k]),
  );
}

/** The same for a long array. Each rank adds up its share, and so never holds more than a few copies of it. */
export function sumLongOverRanks(communicator: Communicator, numbers: Float64Array): Float64Array {
  const { size } = communicator;
  if (size === 1) return numbers;
  const shares = Array.from({ length: size }, (_, rank) => shareOf({ rank, size }, numbers.length));
  const arrived = communicator.exchange(shares.map(({ start, end }) => bytesOf(numbers.slice(start, end))));
  const parts = arrived.map(({ buffer }) => new Float64Array(buffer));
  return joinArrays(
    communicator,
    parts.reduce((sums, next) => sums.map((sum, k) => sum + next[k])),
  );
}

export const maxOverRanks = (communicator: Communicator, value: number): number =>
  Math.max(...joinArrays(communicator, Float64Array.of(value)));

/** Waits for all ranks, and throws if one has failed. */
export const barrier = (communicator: Communicator): void => void communicator.gather(new Uint8Array());

/** Sends bytes to the rank `distance` further round the ring, and gives those from as far behind. */
export function passOn(communicator: Communicator, bytes: Uint8Array, distance: number): Uint8Array {
  const { rank, size } = communicator;
  const outgoing = Array.from({ length: size }, (_, to) =>
    to === (rank + distance + size) % size ? bytes : undefined,
  );
  return communicator.exchange(outgoing)[(rank - distance + size) % size];
}

/** The part of `n` things in a row that is a rank's own. */
export function shareOf(
  { rank, size }: Pick<Communicator, 'rank' | 'size'>,
  n: number,
): { start: number; end: number } {
  return { start: Math.floor((rank * n) / size), end: Math.floor(((rank + 1) * n) / size) };
}

/** Runs `work` on rank 0, which may put questions to all ranks. The others answer until it is done. */
export async function onFirstRank<Question extends object>(
  communicator: Communicator,
  answer: (question: Question) => Uint8Array,
  work: (ask: (question: Question) => Uint8Array[]) => Promise<void>,
): Promise<void> {
  if (communicator.rank === 0) {
    await work((question) => (gatherValues(communicator, question), communicator.exchange([answer(question)])));
    gatherValues(communicator, null);
  } else {
    for (let question; (question = gatherValues<Question | null>(communicator, null)[0]);)
      communicator.exchange([answer(question)]);
  }
}
