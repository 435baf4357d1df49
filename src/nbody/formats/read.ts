/**
 * Reads bodies from any mix of formats, in Node or a browser. Whatever the format, the bodies that come out have
 * finite values, no negative mass or softening, and ids; several inputs are joined in the order given.
 */
import { VirialError } from '../../errors.js';
import type { ByteSource } from '../../io/source.js';
import type { Bodies, BodyRanges, Ids } from '../bodies.js';
import { type Units, unitsNamed } from '../units.js';
import { type Host, type Input, type InputOptions, openInputs } from './inputs.js';
import { type Columns, type Part, type Quantity, allocate, batchSize, overlaps, sliceOf, sum } from './part.js';

export interface ReadOptions extends InputOptions {
  /** The units that the numbers are in, or their name, in place of any that the files state. Nothing is converted. */
  readonly units?: Units | string;
  /** Hears what was assumed or left out, one line at a time. */
  readonly onNote?: (message: string) => void;
}

export interface BodyReader extends BodyRanges {
  /** Such as `gadget1` or `csv`; with `+` between them where the inputs differ. */
  readonly format: string;
  /** The names of the files that hold the bodies, with every file of a snapshot in several. */
  readonly files: readonly string[];
  /** Bodies `start` up to but not including `end`: by default all of them. */
  read(start?: number, end?: number): Promise<Bodies>;
}

function firstInvalid(values: Float64Array, mayBeNegative: boolean): number {
  // The upper half of a float64 has its sign and exponent, and integer tests run several times faster.
  const words = new Int32Array(values.buffer, values.byteOffset, 2 * values.length);
  const exponent = 0x7ff00000;
  const sign = mayBeNegative ? 0 : 1 << 31;
  for (let start = 0; start < values.length; start += batchSize) {
    const batch = words.subarray(2 * start, 2 * (start + batchSize));
    if (!hasSuspect(batch, exponent, sign)) continue;
    const index = values
      .subarray(start, start + batchSize)
      .findIndex((value) => !Number.isFinite(value) || (!mayBeNegative && value < 0));
    if (index >= 0) return start + index;
  }
  return -1;
}

function hasSuspect(words: Int32Array, exponent: number, sign: number): boolean {
  let flags = 0;
  // Only an exponent of all ones carries into the top bit.
  for (let i = 1; i < words.length; i += 2) flags |= ((words[i] & exponent) + 0x100000) | (words[i] & sign);
  return flags < 0;
}

function checkValues(part: Part, first: number, columns: Columns): void {
  for (const quantity of ['mass', 'position', 'velocity', 'softening'] satisfies Quantity[]) {
    const values = columns[quantity];
    const isVector = quantity === 'position' || quantity === 'velocity';
    const index = values ? firstInvalid(values, isVector) : -1;
    if (index < 0) continue;
    const place = part.locate(first + (isVector ? Math.floor(index / 3) : index), quantity);
    const fault = Number.isFinite(values![index]) ? 'negative' : 'not finite';
    throw new VirialError(`${part.name}, ${place}: the ${quantity} is ${fault} (${values![index]})`);
  }
}

/** One value for all, such as NBabel's -1, is a placeholder. */
async function hasOwnIds(input: Input): Promise<boolean> {
  if (input.some(({ ids }) => ids === 'none')) return false;
  let firstId: bigint | undefined;
  for (const part of input) {
    for (let start = 0, count; start < part.n; start += count) {
      count = Math.min(part.n - start, start === 0 ? 2 : batchSize);
      const columns = allocate(count, part);
      await part.read(start, columns);
      firstId ??= columns.id[0];
      if (columns.id.some((id) => id !== firstId)) return true;
    }
  }
  return input.length === 1 && input[0].n === 1 && !(firstId === -1n && input[0].ids === 'signed');
}

function anyTopBit(ids: BigInt64Array): boolean {
  const words = new Int32Array(ids.buffer, ids.byteOffset, 2 * ids.length);
  for (let i = 1; i < words.length; i += 2) if (words[i] < 0) return true;
  return false;
}

/** Keeps the ids of ranges that are read in order from the first body, and looks for repeats once it has all `n`. */
function watchForRepeats(n: number, note: (message: string) => void): (start: number, ids: BigInt64Array) => void {
  const ranges: BigInt64Array[] = [];
  let seen = 0;
  return (start, ids) => {
    if (start > seen || start + ids.length <= seen) return;
    ranges.push(ids.slice(seen - start));
    seen = start + ids.length;
    if (seen < n) return;
    const all = new BigInt64Array(n);
    let at = 0;
    for (const range of ranges.splice(0)) {
      all.set(range, at);
      at += range.length;
    }
    if (all.sort().some((id, i) => id === all[i + 1]))
      note('the inputs keep their own ids, so some ids occur more than once');
  };
}

function jointUnits(parts: readonly Part[], note: (message: string) => void): Units | undefined {
  const stated = parts.find(({ units }) => units);
  if (!stated?.units) return undefined;
  const { units } = stated;
  const differs = (a = NaN, b = NaN): boolean => Math.abs(a / b - 1) > 1e-3;
  for (const { name, units: other } of parts) {
    if (!other) note(`${name}: taken to be in the units of ${stated.name} (${units.name})`);
    else if (
      differs(units.G, other.G) ||
      differs(units.si?.length, other.si?.length) ||
      differs(units.si?.mass, other.si?.mass)
    ) {
      throw new VirialError(
        `the units differ: ${stated.name} has ${units.name}, but ${name} has ${other.name}; if that is not so, give --units or --G`,
      );
    }
  }
  return units;
}

function noteDifferences(inputs: readonly Input[], time: number, note: (message: string) => void): void {
  const parts = inputs.map(([first]) => first);
  for (const input of inputs) {
    const [{ name, time: own = time, hasTypes, hasSoftening }] = input;
    for (const message of new Set(input.flatMap(({ notes }) => notes))) note(`${name}: ${message}`);
    if (own !== time) note(`${name}: its time, ${own}, is replaced by ${time} from an earlier input`);
    if (!hasTypes && parts.some((part) => part.hasTypes)) note(`${name}: it has no types, so its bodies get type 1`);
    if (!hasSoftening && parts.some((part) => part.hasSoftening))
      note(`${name}: it has no softening lengths, so its bodies get 0`);
  }
}

/** Opens files of bodies, and checks their structure. Values are read, and checked, only as far as `read` asks. */
export async function openBodies(
  sources: ByteSource | readonly ByteSource[],
  options: ReadOptions = {},
  host?: Host,
): Promise<BodyReader> {
  const note = options.onNote ?? ((): void => undefined);
  const given = typeof options.units === 'string' ? unitsNamed(options.units) : options.units;
  const inputs = await openInputs([sources].flat(), options, host);
  if (inputs.length === 0) throw new VirialError('there is no input to read');
  const parts = inputs.flat();
  const leading = inputs.map(([first]) => first);
  const n = sum(parts.map((part) => part.n));
  const time = parts.find((part) => part.time !== undefined)?.time ?? 0;
  const units = given ?? jointUnits(leading, note);
  noteDifferences(inputs, time, note);
  for (const { name, format, units: own } of leading) {
    if (given && own && !format.startsWith('gadget') && Math.abs(own.G / given.G - 1) > 1e-3) {
      note(`${name}: its own G = ${own.G} (${own.name}) is replaced by ${given.G}; no value is converted`);
    }
  }

  const numbered = new Set<Part>();
  for (const input of inputs) if (!(await hasOwnIds(input))) for (const part of input) numbered.add(part);
  const has = {
    name: parts[0].name,
    hasTypes: parts.some((part) => part.hasTypes),
    hasSoftening: parts.some((part) => part.hasSoftening),
  };

  const topBitIn = new Set<Part['ids']>();
  const watchIds = inputs.length > 1 ? watchForRepeats(n, note) : undefined;

  const read = async (start = 0, end = n): Promise<Bodies> => {
    if (!Number.isInteger(start) || !Number.isInteger(end) || start < 0 || end < start || end > n) {
      throw new RangeError(`bodies ${start} to ${end} are not a range of the ${n} that there are`);
    }
    const all = allocate(end - start, has);
    for (const { group, first, at, count } of overlaps(
      parts.map((part) => part.n),
      start,
      end - start,
    )) {
      const part = parts[group];
      const columns = sliceOf(all, at, count);
      if (!part.hasTypes) columns.type?.fill(1);
      await part.read(first, columns);
      checkValues(part, first, columns);
      if (numbered.has(part)) for (let i = 0; i < count; i++) columns.id[i] = BigInt(start + at + i);
      else if (anyTopBit(columns.id)) topBitIn.add(part.ids);
    }
    if (topBitIn.size > 1)
      throw new VirialError('the inputs have both negative ids and ids of 2^63 or more, which no 64-bit type holds');
    const id: Ids = topBitIn.has('unsigned') && anyTopBit(all.id) ? new BigUint64Array(all.id.buffer) : all.id;
    watchIds?.(start, all.id);
    return { ...all, id, n: end - start, time, ...(units && { units }) };
  };
  return {
    format: [...new Set(parts.map(({ format }) => format))].join('+'),
    files: [...new Set([[sources].flat(), parts].flat().map(({ name }) => name))],
    n,
    time,
    units,
    read,
  };
}
