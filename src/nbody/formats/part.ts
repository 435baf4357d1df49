/**
 * What each format's reader gives: one file, checked against its own header, that can copy any range of its bodies
 * into arrays that the caller owns. Checking values, numbering bodies and joining files happen once, in read.ts.
 */
import { VirialError } from '../../errors.js';
import type { Bodies, BodyFacts, Cosmology } from '../bodies/bodies.js';

/** Room for a range of bodies, filled with zeros. Unsigned ids are stored by their bits. */
export interface Columns extends Omit<Bodies, keyof BodyFacts | 'n'> {
  readonly id: BigInt64Array;
  readonly name?: string[];
  /** Present if the reader is to tell the systems of an ensemble apart. */
  readonly system?: Float64Array;
}

/** The columns that bodies may lack, in the order that tables have them. */
const allExtras = ['type', 'softening', 'radius', 'origin', 'name'] as const;
export type Extra = (typeof allExtras)[number];

/** Those that are present in bodies, or true in a set of flags. */
export function extrasIn(holder: Partial<Record<Extra, unknown>>): Extra[] {
  return allExtras.filter((extra) => holder[extra]);
}

export interface Part extends Partial<BodyFacts> {
  readonly name: string;
  readonly format: string;
  readonly n: number;
  /** Whether they are signed need only be right for the bodies that have been read. */
  readonly ids: 'none' | 'signed' | 'unsigned';
  readonly extras: readonly Extra[];
  /** Whether a column says which system of an ensemble each body belongs to. */
  readonly hasSystems?: boolean;
  /** What the user should know about how the file was understood. */
  readonly notes: readonly string[];
  /** For a snapshot in several files: how many, and the bodies in all of them if the header says. */
  readonly snapshot?: { readonly files: number; readonly total?: number };
  /** Fills `target` with as many bodies as it holds, from body `start` of the file. */
  read(start: number, target: Columns): Promise<void> | void;
  /** Where a body's value is in the file, such as "byte 268". */
  locate(body: number, quantity: Quantity): string;
}

export type Quantity = 'mass' | 'position' | 'velocity' | 'softening' | 'radius';

/** A position array may hold 2^32 numbers. */
const mostBodies = Math.floor(2 ** 32 / 3);

export function allocate(n: number, { name, extras }: Pick<Part, 'name' | 'extras'>): Columns {
  const tooMany = new VirialError(`${name}: ${n} bodies do not fit in this process's memory`);
  if (n > mostBodies) throw tooMany;
  try {
    return {
      id: new BigInt64Array(n),
      mass: new Float64Array(n),
      position: new Float64Array(3 * n),
      velocity: new Float64Array(3 * n),
      ...(extras.includes('type') && { type: new Uint8Array(n) }),
      ...(extras.includes('softening') && { softening: new Float64Array(n) }),
      ...(extras.includes('radius') && { radius: new Float64Array(n) }),
      ...(extras.includes('origin') && { origin: new Uint8Array(n) }),
      ...(extras.includes('name') && { name: new Array<string>(n).fill('') }),
    };
  } catch (error) {
    throw error instanceof RangeError ? tooMany : error;
  }
}

type Sliced<Whole> = Pick<Whole, keyof Whole & keyof Columns>;

/** Some of the bodies. All but their names share the memory of the whole. */
export function sliceOf<Whole extends Columns | Bodies>(whole: Whole, start: number, end: number): Sliced<Whole> {
  return {
    id: whole.id.subarray(start, end),
    mass: whole.mass.subarray(start, end),
    position: whole.position.subarray(3 * start, 3 * end),
    velocity: whole.velocity.subarray(3 * start, 3 * end),
    type: whole.type?.subarray(start, end),
    softening: whole.softening?.subarray(start, end),
    radius: whole.radius?.subarray(start, end),
    origin: whole.origin?.subarray(start, end),
    name: whole.name?.slice(start, end),
  } as Sliced<Whole>;
}

interface Overlap {
  /** Which of the groups, and the first body within it. */
  readonly group: number;
  readonly first: number;
  /** The first body within the range. */
  readonly at: number;
  readonly count: number;
}

/** Cuts a range of bodies where it crosses groups of the given sizes, and into pieces of at most `longest`. */
export function* overlaps(
  sizes: readonly number[],
  start: number,
  count: number,
  longest = Infinity,
): Generator<Overlap> {
  let groupStart = 0;
  for (const [group, size] of sizes.entries()) {
    const end = Math.min(start + count, groupStart + size);
    for (let body = Math.max(start, groupStart); body < end; body += longest) {
      yield { group, first: body - groupStart, at: body - start, count: Math.min(longest, end - body) };
    }
    groupStart += size;
  }
}

export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

/** Bodies that binary readers and writers handle at a time: a few megabytes. */
export const batchSize = 1 << 16;

/** What a snapshot's header says about physics that a run leaves out. */
export function physicsNotes(header: { gas: number; cosmology?: Cosmology; periodic: boolean }): string[] {
  const notes: string[] = [];
  if (header.gas > 0) notes.push('gas is taken as collisionless; its internal energy and density are left out');
  if (header.periodic && !header.cosmology) {
    notes.push('the box is taken as isolated, with no periodic images, unless --box gives its side');
  }
  return notes;
}
