/** The first pass of a writer of snapshots: all that a header and the notes need to know before any body is written. */
import { VirialError } from '../../errors.js';
import type { BodyRanges, Ids } from '../bodies/bodies.js';
import { type Extra, extrasIn } from './part.js';
import { eachRange } from './ranges.js';
import type { TaggedFacts } from './tags.js';

/** What kind of integers the ids are, over all the ranges that have been added. */
export class IdSurvey {
  anyNegative = false;
  fit32Bits = true;
  countFromZero = true;
  private anyBeyondSigned = false;
  private anyUnsignedArray = false;

  get unsigned(): boolean {
    return this.anyUnsignedArray && !this.anyNegative;
  }

  /** `start` is the index of the first of these bodies. */
  add(ids: Ids, start: number): void {
    const words = new Uint32Array(ids.buffer, ids.byteOffset, 2 * ids.length);
    let highBits = 0;
    let counting = this.countFromZero;
    for (let i = 0; i < ids.length; i++) {
      highBits |= words[2 * i + 1];
      counting &&= words[2 * i] + 2 ** 32 * words[2 * i + 1] === start + i;
    }
    this.countFromZero = counting;
    this.fit32Bits &&= highBits === 0;
    if (ids instanceof BigUint64Array) {
      this.anyUnsignedArray = true;
      this.anyBeyondSigned ||= highBits < 0;
    } else this.anyNegative ||= highBits < 0;
    this.requireOneType();
  }

  /** Takes in what another rank has found. */
  include(other: IdSurvey): void {
    this.countFromZero = false;
    this.fit32Bits &&= other.fit32Bits;
    this.anyNegative ||= other.anyNegative;
    this.anyBeyondSigned ||= other.anyBeyondSigned;
    this.anyUnsignedArray ||= other.anyUnsignedArray;
    this.requireOneType();
  }

  private requireOneType(): void {
    if (this.anyNegative && this.anyBeyondSigned)
      throw new VirialError('there are both negative ids and ids of 2^63 or more, which no 64-bit type holds');
  }
}

/** The room that the longest name needs in a field of fixed width, which is never none. */
export class NameSurvey {
  any = false;
  mostCharacters = 1;
  /** In UTF-8. */
  mostBytes = 1;

  add(names: readonly string[]): void {
    const encoder = new TextEncoder();
    this.any = true;
    for (const name of names) {
      this.mostCharacters = Math.max(this.mostCharacters, name.length);
      this.mostBytes = Math.max(this.mostBytes, encoder.encode(name).length);
    }
  }

  include(other: NameSurvey): void {
    this.any ||= other.any;
    this.mostCharacters = Math.max(this.mostCharacters, other.mostCharacters);
    this.mostBytes = Math.max(this.mostBytes, other.mostBytes);
  }
}

const underflows = (value: number): boolean => value > 0 && value < 2 ** -126 && Math.fround(value) !== value;

/** The extremes of one quantity, and what float32 would make of it. */
class Extent {
  /** In magnitude. */
  largest = 0;
  anyNegative = false;
  fitsFloat32 = true;

  add(values: Float64Array): void {
    let { largest, anyNegative, fitsFloat32 } = this;
    for (let i = 0; i < values.length; i++) {
      const value = values[i];
      largest = Math.max(largest, Math.abs(value));
      anyNegative ||= value < 0;
      fitsFloat32 &&= Math.fround(value) === value;
    }
    Object.assign(this, { largest, anyNegative, fitsFloat32 });
  }

  include(other: Extent): void {
    this.largest = Math.max(this.largest, other.largest);
    this.anyNegative ||= other.anyNegative;
    this.fitsFloat32 &&= other.fitsFloat32;
  }
}

/** The masses of one group. */
export interface Masses {
  /** The mass of every body, or 0 where they differ. */
  common: number;
  largest: number;
  fitsFloat32: boolean;
  /** The first that is too small for float32. */
  tiny?: { readonly body: number; readonly mass: number };
}

export interface Survey {
  readonly bodies: BodyRanges;
  /** The group of each of the 256 types. */
  readonly groupOfType: Uint8Array;
  /** The bodies in each group, up to the last group that has any: in all, and in each range of `eachRange`. */
  readonly totals: readonly number[];
  readonly countsByRange: readonly (readonly number[])[];
  /** Whether the bodies come in order of group. */
  readonly inOrder: boolean;
  readonly types: readonly number[];
  readonly extras: readonly Extra[];
  readonly names: NameSurvey;
  readonly ids: IdSurvey;
  /** These two are filled in only if `measure` is set. Masses are by group. */
  readonly masses: readonly Masses[];
  readonly extents: Readonly<Record<'position' | 'velocity' | 'softening' | 'radius', Extent>>;
}

interface SurveyOptions {
  readonly groupOf: (type: number) => number;
  /** Groups that are counted even when they are empty. */
  readonly fewestGroups: number;
  /** Whether to look at the values too, and not only at types and ids. */
  readonly measure: boolean;
}

/** Where a format needs a type, bodies with none take the one that other codes hold plainly collisionless. */
export const defaultType = 1;

function addMasses(masses: Masses[], groupOf: (i: number) => number, values: Float64Array, start: number): void {
  for (let i = 0; i < values.length; i++) {
    const mass = values[i];
    const group = (masses[groupOf(i)] ??= { common: mass, largest: 0, fitsFloat32: true });
    if (mass !== group.common) group.common = 0;
    group.largest = Math.max(group.largest, Math.abs(mass));
    group.fitsFloat32 &&= Math.fround(mass) === mass;
    if (underflows(mass)) group.tiny ??= { body: start + i, mass };
  }
}

export async function surveyBodies(bodies: BodyRanges, options: SurveyOptions): Promise<Survey> {
  const groupOfType = Uint8Array.from({ length: 256 }, (_, type) => options.groupOf(type));
  const totals = new Array<number>(options.fewestGroups).fill(0);
  const countsByRange: number[][] = [];
  const types = new Set<number>();
  const ids = new IdSurvey();
  const masses: Masses[] = [];
  const extents = { position: new Extent(), velocity: new Extent(), softening: new Extent(), radius: new Extent() };
  const names = new NameSurvey();
  let extras: Extra[] = [];
  let inOrder = true;
  let lastGroup = 0;

  const countTypes = (type: Uint8Array): Uint32Array => {
    const counts = new Uint32Array(256);
    for (let i = 0; i < type.length; i++) {
      counts[type[i]]++;
      inOrder &&= groupOfType[type[i]] >= lastGroup;
      lastGroup = groupOfType[type[i]];
    }
    return counts;
  };
  for await (const [range, start] of eachRange(bodies)) {
    const type = range.type ?? new Uint8Array(range.n).fill(defaultType);
    const counts: number[] = [];
    const byType = range.type ? countTypes(type) : new Uint32Array(256).fill(range.n, defaultType, defaultType + 1);
    for (const [kind, count] of byType.entries()) {
      if (count === 0) continue;
      const group = groupOfType[kind];
      types.add(kind);
      while (totals.length <= group) totals.push(0);
      while (counts.length <= group) counts.push(0);
      totals[group] += count;
      counts[group] += count;
    }
    countsByRange.push(counts);
    ids.add(range.id, start);
    extras = extrasIn(range);
    if (range.name) names.add(range.name);
    if (!options.measure) continue;
    addMasses(masses, (i) => groupOfType[type[i]], range.mass, start);
    extents.position.add(range.position);
    extents.velocity.add(range.velocity);
    if (range.softening) extents.softening.add(range.softening);
    if (range.radius) extents.radius.add(range.radius);
  }
  return {
    bodies,
    groupOfType,
    totals,
    countsByRange,
    inOrder,
    types: [...types],
    extras,
    names,
    ids,
    masses,
    extents,
  };
}

/** The facts that a format with types must keep. */
export function taggedFactsOf({ bodies, extras }: Survey): TaggedFacts {
  const { units, unitsAssumed, regime, cosmology } = bodies;
  return { units, unitsAssumed, regime, cosmology, untyped: !extras.includes('type') };
}

/** Says that float32 rounds the values, and refuses those that it would lose altogether. `cure` gives float64. */
export function checkNarrowing(
  masses: readonly Masses[],
  extents: Partial<Survey['extents']>,
  cure: string,
  note: (message: string) => void,
): void {
  const mass = {
    largest: masses.reduce((most, { largest }) => Math.max(most, largest), 0),
    fitsFloat32: masses.every(({ fitsFloat32 }) => fitsFloat32),
  };
  const tinyMass = masses
    .flatMap(({ tiny }) => tiny ?? [])
    .sort((a, b) => a.body - b.body)
    .at(0)?.mass;
  const quantities = Object.entries({ mass, ...extents });
  for (const [quantity, { largest }] of quantities) {
    const outOfRange = Math.fround(largest) === Infinity || underflows(largest);
    const lost = outOfRange ? largest : quantity === 'mass' ? tinyMass : undefined;
    if (lost !== undefined)
      throw new VirialError(`a ${quantity} of ${lost} is beyond the range of float32; use ${cure}`);
  }
  if (!quantities.every(([, { fitsFloat32 }]) => fitsFloat32))
    note(`values are rounded to float32, about 7 digits; ${cure} keeps them all`);
}
