/** A table of orbital elements as most papers print it: a row for each parameter, and a column for each planet. */
import { VirialError } from '../../errors.js';
import { type Separator, looksNumeric, quoted } from '../../io/cells.js';
import type { ByteSource } from '../../io/source.js';
import { findDecimalMark, firstLines } from '../../io/table-layout.js';
import { type Grid, type GridLine, gridOf, headsLabels, headsRemarks, isValue, unbracketed } from './element-grid.js';
import { namesOrbits, parseElementHeading, parseElementHeadings } from './element-headings.js';
import type { ElementRows } from './element-rows.js';
import { isBlank, namesAll } from './element-rows.js';

/** A longer file is no such table. */
const mostLines = 200;

interface Row {
  readonly line: number;
  /** The cells before the first value: a parameter and perhaps its unit, or the planets' names. */
  readonly words: readonly string[];
  readonly values: readonly string[];
}

function rowIn({ line, cells }: GridLine): Row {
  const first = cells.findIndex(isValue);
  const words = first < 0 ? cells : cells.slice(0, first);
  return { line, words, values: first < 0 ? [] : cells.slice(first) };
}

/** Blank cells before the first value belong to planets, so far as they are needed to fill the row. */
function valuesOf({ words, values }: Row, planets: number): string[] {
  const blanks = words.length - 1 - words.findLastIndex((word) => !isBlank(word));
  return [...Array.from({ length: Math.max(0, Math.min(blanks, planets - values.length)) }, () => ''), ...values];
}

/** The cells beside a parameter's own are its unit, unless it has one. Between spaces they may be more of its name. */
function labelOf({ words }: Row, separator: Separator): string {
  const [first = '', ...others] = words.filter((word) => !isBlank(word));
  const joined = [first, ...others].join(' ');
  const { column, unit } = parseElementHeading(first);
  if (separator === ' ' || !column || parseElementHeading(joined).column) return joined;
  return unit ? first : `${first} (${others.map(unbracketed).join(' ')})`;
}

/** The last line with no values before the first parameter of the planets names them, unless it is a subheading. */
function planetNames(candidates: readonly (readonly string[])[], planets: number): readonly string[] | undefined {
  return candidates
    .filter(({ length }) => length >= planets)
    .map((cells) => cells.slice(-planets))
    .find((cells) => cells.every((cell) => !isBlank(cell) && !looksNumeric(cell)));
}

/** The lines above this one, the nearest first. Between spaces a name may have several words, if the columns are lined up. */
function linesAbove(texts: readonly string[], grid: Grid, first: number, separator: Separator): (readonly string[])[] {
  const above = grid.lines.filter(({ line }) => line < first).reverse();
  if (separator !== ' ') return above.map(({ cells }) => cells);
  return above.flatMap(({ line }) =>
    [/\s{2,}/, /\s+/].map((gap) => {
      const cells = texts[line - 1].trim().split(gap);
      return cells.slice(0, cells.findLastIndex((cell) => !headsRemarks(cell) && !headsLabels(cell)) + 1);
    }),
  );
}

/** Undefined unless most rows begin with the name of an element, and those give an orbit. */
export async function openSidewaysRows(source: ByteSource): Promise<ElementRows | undefined> {
  const { name } = source;
  const lines = await firstLines(source);
  // In a table of positions, bodies may be named A, e or P.
  const hasPositions = (text: string): boolean => namesAll(text, ['x', 'y', 'z']) || namesAll(text, ['x', 'y', 'vx']);
  if (lines.length > mostLines || lines.some(hasPositions)) return undefined;
  const readings = ([';', '\t', '|', ',', ' '] as const).map((separator) => {
    const grid = gridOf(lines, separator);
    const rows = grid.lines
      .map(rowIn)
      .filter(({ values }) => values.length > 0)
      .map((row) => ({ ...row, label: labelOf(row, separator) }));
    return { separator, grid, rows, known: rows.filter(({ label }) => parseElementHeading(label).column) };
  });
  const best = readings.reduce((a, b) => (b.known.length > a.known.length ? b : a));
  const { separator, grid, rows: withValues, known } = best;
  if (!namesOrbits(withValues.map(({ label }) => label)) || 3 * known.length < withValues.length) return undefined;
  grid.check?.(name);

  const isOfStar = ({ label }: { label: string }): boolean =>
    parseElementHeading(label).column?.startsWith('primary') ?? false;
  const ofPlanets = known.filter((row) => !isOfStar(row));
  for (const { line, values } of separator === ' ' ? ofPlanets : []) {
    const word = values.find((cell) => !isValue(cell) && !isBlank(cell));
    if (word) throw new VirialError(`${name}, line ${line}: ${quoted(word)} is no number; a unit belongs in the label`);
  }
  const planets = Math.max(...ofPlanets.map(({ values }) => values.findLastIndex((cell) => cell !== '') + 1));
  const found = planetNames(linesAbove(lines, grid, ofPlanets[0].line, separator), planets);
  if (planets > (grid.named ?? planets) && (!found || found.some(headsLabels))) {
    throw new VirialError(
      `${name} has ${planets} columns of numbers, but its header names ${grid.named} planets; head the others Ref or Error`,
    );
  }
  const rows = withValues.filter((row) => row.line >= known[0].line || row.values.every(looksNumeric));
  const [, ...headings] = parseElementHeadings(name, ['name', ...rows.map(({ label }) => label)], []);
  const table = rows.map((row, k) => {
    const values = valuesOf(row, planets);
    if (!headings[k].column || isOfStar(row) || values.length >= planets) return values;
    throw new VirialError(
      `${name}, line ${row.line}: the row has ${values.length} values, but there are ${planets} planets; put - in a blank cell`,
    );
  });
  const names = found ?? Array.from({ length: planets }, () => '');
  const sample = rows.map(({ line }, k) => ({ line, text: lines[line - 1], cells: table[k], isComment: false }));
  return {
    headings: [{ text: 'name', column: 'name' }, ...headings, ...grid.leftOut.map((text) => ({ text }))],
    decimalMark: findDecimalMark(name, sample, separator),
    forEach(visit) {
      names.forEach((label, planet) => visit([label, ...table.map((row) => row[planet] ?? '')], planet + 1));
      return Promise.resolve();
    },
    countsColumns: true,
  };
}
