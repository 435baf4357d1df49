/**
 * Reads bodies from any mix of formats, in Node or a browser. Whatever the format, the bodies that come out have
 * finite values, no negative mass or softening, and ids; several inputs are joined in the order given.
 */
import { VirialError } from '../../errors.js';
import type { ByteSource } from '../../io/source.js';
import { type KeysOf, checkKeys } from '../../keys.js';
import { type Bodies, type BodyFacts, type BodyRanges, type Ids, factsOf } from '../bodies/bodies.js';
import { type Units, unitsNamed } from '../bodies/units.js';
import { checkValues } from './check-values.js';
import { anyTopBit, hasOwnIds, watchForRepeats } from './ids.js';
import { type Host, type Input, type InputOptions, openInputs } from './inputs.js';
import { type Columns, type Part, allocate, overlaps, sliceOf, sum } from './part.js';

export interface ReadOptions extends InputOptions {
  /** The units that the numbers are in, or their name, in place of any that the files state. Only orbital elements with units of their own are converted. */
  readonly units?: Units | string;
  /** Hears what was assumed or left out, one line at a time. */
  readonly onNote?: (message: string) => void;
}

/** For an ensemble: the bodies also get the numbers in a table's column `system`. */
export interface SystemsWanted {
  readonly withSystems?: boolean;
}

export const readKeys: KeysOf<ReadOptions> = {
  columns: true,
  epoch: true,
  primaryMass: true,
  jacobi: true,
  units: true,
  onNote: true,
};

export interface BodyReader extends BodyRanges {
  /** Such as `gadget1` or `csv`; with `+` between them where the inputs differ. */
  readonly format: string;
  /** The names of the files that hold the bodies, with every file of a snapshot in several. */
  readonly files: readonly string[];
  readonly unitsAssumed: boolean;
  /** Bodies `start` up to but not including `end`: by default all of them. */
  read(start?: number, end?: number): Promise<Bodies>;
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

/** What the bodies of an input get for a column that only other inputs have. */
const standIns = {
  type: 'no types, so its bodies get type 1',
  softening: 'no softening lengths, so its bodies get 0',
  radius: 'no radii, so its bodies get 0',
  origin: 'no origins, so its bodies get 0',
};

function noteDifferences(inputs: readonly Input[], time: number, note: (message: string) => void): void {
  const present = new Set(inputs.flatMap(([first]) => first.extras));
  for (const input of inputs) {
    const [{ name, time: own = time, extras }] = input;
    for (const message of new Set(input.flatMap(({ notes }) => notes))) note(`${name}: ${message}`);
    if (own !== time) note(`${name}: its time, ${own}, is replaced by ${time} from an earlier input`);
    for (const extra of present) {
      if (extra !== 'name' && !extras.includes(extra)) note(`${name}: it has ${standIns[extra]}`);
    }
  }
}

function givenUnits({ units }: ReadOptions): Units | undefined {
  if (typeof units === 'string') return unitsNamed(units);
  checkKeys('units', units, { name: true, G: true, si: true, labels: true });
  return units;
}

/** What holds for all the inputs together. `parts` has the first file of each. */
function jointFacts(parts: readonly Part[], given: Units | undefined, note: (message: string) => void): BodyFacts {
  for (const { name, units: own, unitsAssumed } of parts) {
    if (given && own && !unitsAssumed && Math.abs(own.G / given.G - 1) > 1e-3) {
      note(`${name}: its own G = ${own.G} (${own.name}) is replaced by ${given.G}; no value is converted`);
    }
  }
  const [{ regime }] = parts;
  return factsOf({
    time: parts.find((part) => part.time !== undefined)?.time ?? 0,
    units: given ?? jointUnits(parts, note),
    unitsAssumed: !given && parts.some((part) => !part.units || part.unitsAssumed),
    regime: parts.every((part) => part.regime === regime) ? regime : undefined,
    cosmology: parts.find((part) => part.cosmology)?.cosmology,
  });
}

/** Opens files of bodies, and checks their structure. Values are read, and checked, only as far as `read` asks. */
export async function openBodies(
  sources: ByteSource | readonly ByteSource[],
  options: ReadOptions = {},
  host?: Host,
  { withSystems }: SystemsWanted = {},
): Promise<BodyReader> {
  checkKeys('openBodies', options, readKeys);
  const note = options.onNote ?? ((): void => undefined);
  const given = givenUnits(options);
  const inputs = await openInputs([sources].flat(), { ...options, units: given }, host);
  if (inputs.length === 0) throw new VirialError('there is no input to read');
  const parts = inputs.flat();
  const sizes = parts.map((part) => part.n);
  const n = sum(sizes);
  const leading = inputs.map(([first]) => first);
  const facts = jointFacts(leading, given, note);
  noteDifferences(inputs, facts.time, note);
  for (const { name, hasSystems, format } of leading) {
    if (hasSystems && !withSystems) note(`${name}: columns left out: system`);
    if (hasSystems || !withSystems) continue;
    throw new VirialError(
      ['csv', 'text'].includes(format)
        ? `${name} has no column "system"; add one, or give --clones K or --scan to vary the one system`
        : `${name} is no table with a column "system"; give --clones K or --scan to vary its one system`,
    );
  }

  const numbered = new Set<Part>();
  for (const input of inputs) if (!(await hasOwnIds(input))) for (const part of input) numbered.add(part);
  const has = { name: parts[0].name, extras: parts.flatMap((part) => part.extras) };

  const topBitIn = new Set<Part['ids']>();
  const watchIds = inputs.length > 1 ? watchForRepeats(n, note) : undefined;

  const read = async (start = 0, end = n): Promise<Bodies> => {
    if (!Number.isInteger(start) || !Number.isInteger(end) || start < 0 || end < start || end > n) {
      throw new RangeError(`bodies ${start} to ${end} are not a range of the ${n} that there are`);
    }
    const all: Columns = {
      ...allocate(end - start, has),
      ...(withSystems && { system: new Float64Array(end - start) }),
    };
    for (const { group, first, at, count } of overlaps(sizes, start, end - start)) {
      const part = parts[group];
      const columns = { ...sliceOf(all, at, at + count), system: all.system?.subarray(at, at + count) };
      if (!part.extras.includes('type')) columns.type?.fill(1);
      await part.read(first, columns);
      columns.name?.forEach((name, i) => (all.name![at + i] = name));
      checkValues(part, first, columns);
      if (numbered.has(part)) for (let i = 0; i < count; i++) columns.id[i] = BigInt(start + at + i);
      else if (anyTopBit(columns.id)) topBitIn.add(part.ids);
    }
    if (topBitIn.size > 1)
      throw new VirialError('the inputs have both negative ids and ids of 2^63 or more, which no 64-bit type holds');
    const id: Ids = topBitIn.has('unsigned') && anyTopBit(all.id) ? new BigUint64Array(all.id.buffer) : all.id;
    watchIds?.(start, all.id);
    return { ...all, id, n: end - start, ...facts };
  };
  return {
    format: [...new Set(parts.map(({ format }) => format))].join('+'),
    files: [...new Set([[sources].flat(), parts].flat().map(({ name }) => name))],
    n,
    ...facts,
    unitsAssumed: facts.unitsAssumed ?? false,
    read,
  };
}
