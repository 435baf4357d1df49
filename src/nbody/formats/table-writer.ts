/**
 * Writes bodies a row each, in their own order and with every digit: as CSV, as text with comments, or as .npy records.
 *
 * CSV and .npy have no place for a comment that other readers would pass over. So the time is a column, and each further
 * fact is the heading of a column of ones, such as `units=cluster`. Every cell but a name stays a number, and names come
 * last. A heading also survives a spreadsheet, which would round the size of a unit in a cell.
 */
import { quotedText, rowChunks } from '../../io/csv.js';
import { type NpyType, encodeNpyHeader, sizeOfType } from '../../io/npy.js';
import type { Bodies, BodyRanges } from '../bodies/bodies.js';
import { extrasIn } from './part.js';
import { type Piece, eachRange } from './ranges.js';
import { encodeUnits } from './stated-units.js';
import { IdSurvey, NameSurvey } from './survey.js';
import { tagsOf } from './tags.js';

type Note = (message: string) => void;
/** Columns that have the same value in every row, by their headings. */
type Constants = Readonly<Record<string, number>>;

function factColumns(bodies: BodyRanges): Constants {
  const tags = tagsOf(bodies);
  if (tags.length === 0 && bodies.time === 0) return {};
  return { time: bodies.time, ...Object.fromEntries(tags.map((tag) => [tag, 1])) };
}

function headingsOf(range: Bodies, constants: Constants): string[] {
  const numbers = extrasIn(range).filter((extra) => extra !== 'name');
  const names = range.name ? ['name'] : [];
  return ['id', 'mass', 'x', 'y', 'z', 'vx', 'vy', 'vz', ...numbers, ...Object.keys(constants), ...names];
}

function rowsOf(range: Bodies, constantCells: string): (i: number) => (number | bigint | string)[] {
  const { id, mass, position: r, velocity: v, type, softening, radius, origin, name } = range;
  return (i) => {
    const row: (number | bigint | string)[] = [id[i], mass[i]];
    row.push(r[3 * i], r[3 * i + 1], r[3 * i + 2], v[3 * i], v[3 * i + 1], v[3 * i + 2]);
    if (type) row.push(type[i]);
    if (softening) row.push(softening[i]);
    if (radius) row.push(radius[i]);
    if (origin) row.push(origin[i]);
    if (constantCells) row.push(constantCells);
    if (name) row.push(quotedText(name[i]));
    return row;
  };
}

/** A row takes one line, and readers trim its cells. */
const asOneLine = (name: string): string => name.replace(/[\p{Cc}\u2028\u2029]/gu, ' ').trim();

/** A line of headings after `lead`, then the rows. */
async function* tableChunks(
  bodies: BodyRanges,
  separator: string,
  lead: string,
  constants: Constants,
  note: Note,
): AsyncGenerator<string> {
  const constantCells = Object.values(constants).join(separator);
  let namesChanged = false;
  for await (const [range, start] of eachRange(bodies)) {
    if (start === 0) yield lead + headingsOf(range, constants).join(separator) + '\n';
    const name = range.name?.map(asOneLine);
    namesChanged ||= name?.some((text, i) => text !== range.name![i]) ?? false;
    yield* rowChunks(range.n, rowsOf({ ...range, name }, constantCells), separator);
  }
  if (namesChanged) note('line breaks and tabs in names become spaces, and spaces around them are dropped');
}

export function bodyTableChunks(bodies: BodyRanges, separator: string, note: Note): AsyncGenerator<string> {
  return tableChunks(bodies, separator, '', factColumns(bodies), note);
}

/** A table of several systems' bodies, each with its system's number in front and with its system's own time. */
export function systemTable(
  bodies: Bodies,
  system: Float64Array,
  timeOf: (system: number) => number,
): { header: string; row: (body: number) => (number | bigint | string)[] } {
  const tags = tagsOf(bodies);
  const ones = tags.map(() => 1);
  const rowOf = rowsOf({ ...bodies, name: undefined }, '');
  const nameOf = (i: number): string[] => (bodies.name ? [quotedText(asOneLine(bodies.name[i]))] : []);
  return {
    header:
      ['system', ...headingsOf(bodies, Object.fromEntries(['time', ...tags].map((tag) => [tag, 1])))].join() + '\n',
    row: (i) => [system[i], ...rowOf(i), timeOf(system[i]), ...ones, ...nameOf(i)],
  };
}

/** Comment lines hold the facts, so `numpy.loadtxt` reads the file as it is. `provenance` is one line of JSON. */
export function bodyTextChunks(bodies: BodyRanges, provenance: string, note: Note): AsyncGenerator<string> {
  const comments = [`provenance = ${provenance}`, `time = ${bodies.time}`];
  if (bodies.units) comments.push(`units = ${encodeUnits(bodies.units)}`);
  const tags = tagsOf({ ...bodies, units: undefined });
  if (tags.length > 0) comments.push(`virial: ${tags.join(' ')}`);
  const lead = comments.map((comment) => `# ${comment}\n`).join('');
  return tableChunks(bodies, ' ', `${lead}# `, {}, note);
}

/** The records of bodies `start` up to `end` of a range, with a field for each of `headingsOf`. */
function npyRecords(range: Bodies, start: number, end: number, size: number, constants: Constants): Uint8Array {
  const { id, mass, position, velocity, type, softening, radius, origin, name } = range;
  const view = new DataView(new ArrayBuffer((end - start) * size));
  const { time, ...ones } = constants;
  const oneCount = Object.keys(ones).length;
  let at = 0;
  const putReal = (value: number): void => {
    view.setFloat64(at, value, true);
    at += 8;
  };
  for (let i = start; i < end; i++) {
    at = (i - start) * size;
    view.setBigUint64(at, id[i], true);
    at += 8;
    putReal(mass[i]);
    for (let k = 0; k < 3; k++) putReal(position[3 * i + k]);
    for (let k = 0; k < 3; k++) putReal(velocity[3 * i + k]);
    if (type) {
      view.setUint8(at, type[i]);
      at += 8;
    }
    if (softening) putReal(softening[i]);
    if (radius) putReal(radius[i]);
    if (origin) view.setUint8(at++, origin[i]);
    if (time !== undefined) putReal(time);
    for (let k = 0; k < oneCount; k++) view.setUint8(at++, 1);
    for (const character of name?.[i] ?? '') {
      view.setUint32(at, character.codePointAt(0)!, true);
      at += 4;
    }
  }
  return new Uint8Array(view.buffer);
}

/** The field of names is as wide as the longest, which takes a pass over the bodies to find. */
async function* withNamesSurveyed(bodies: BodyRanges, names: NameSurvey): AsyncGenerator<[Bodies, number]> {
  for await (const [range, start] of eachRange(bodies)) {
    if (range.name) names.add(range.name);
    else yield [range, start];
  }
  if (names.any) yield* eachRange(bodies);
}

const mostPieceBytes = 1 << 25;

/** The header comes last, when it is known whether the ids are signed; that does not change its length. */
export async function* bodyNpyPieces(bodies: BodyRanges): AsyncGenerator<Piece> {
  const constants = factColumns(bodies);
  const ids = new IdSurvey();
  const names = new NameSurvey();
  const typeOf = (heading: string): NpyType => {
    if (heading === 'id') return ids.unsigned ? 'u8' : 'i8';
    if (heading === 'name') return `U${names.mostCharacters}`;
    if (heading === 'type') return 'i8';
    return heading === 'origin' || heading.includes('=') ? 'u1' : 'f8';
  };
  let headings: string[] = [];
  const header = (): Uint8Array =>
    encodeNpyHeader(
      [bodies.n],
      headings.map((heading) => [heading, typeOf(heading)]),
    );
  for await (const [range, start] of withNamesSurveyed(bodies, names)) {
    headings = headingsOf(range, constants);
    ids.add(range.id, start);
    const size = headings.reduce((total, heading) => total + sizeOfType(typeOf(heading)), 0);
    const step = Math.ceil(mostPieceBytes / size);
    for (let first = 0; first < range.n; first += step) {
      const bytes = npyRecords(range, first, Math.min(range.n, first + step), size, constants);
      yield { offset: header().length + size * (start + first), bytes };
    }
  }
  yield { offset: 0, bytes: header() };
}
