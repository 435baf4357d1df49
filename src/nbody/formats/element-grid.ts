/**
 * The cells of a table that lies sideways, put in one order: a row's label, perhaps its unit, and then the planets' values.
 * Labels that come last are moved to the front. Columns that are empty, or hold remarks, are taken out.
 */
import { VirialError } from '../../errors.js';
import { type Separator, looksNumeric, quoted, splitCells } from '../../io/cells.js';
import { dimensionOf, parseElementHeading, sizeOfUnit } from './element-headings.js';
import { isBlank, isContent, withoutUncertainties } from './element-rows.js';

export interface GridLine {
  readonly line: number;
  readonly cells: readonly string[];
}

export interface Grid {
  readonly lines: readonly GridLine[];
  /** The cells above the columns that were taken out. */
  readonly leftOut: readonly string[];
  /** How many planets the header names, if it is surely the header. */
  readonly named?: number;
  /** Throws if a cell is not what its column holds. */
  check?(name: string): void;
}

export const isValue = (cell: string): boolean =>
  looksNumeric(cell.replace(/^[<>≤≥~]/, '')) || /^[-−+]?\.?\d/.test(cell);
export const headsLabels = (cell: string): boolean => /^(?:parameter|quantity|property|planet|unit)s?$/i.test(cell);
const headsUnits = (cell: string): boolean => /^units?$/i.test(cell);
export const headsRemarks = (cell: string): boolean => /^(?:ref(?:erence)?|source|note|remark|comment)s?\b/i.test(cell);
const headsAside = (cell: string): boolean =>
  headsRemarks(cell) || /^(?:err(?:ors?)?|uncertaint(?:y|ies)|sigma|σ|±|priors?)$/i.test(cell);
const isFilled = (cell = ''): boolean => !isBlank(cell);
export const unbracketed = (cell: string): string => cell.replace(/^[[(]|[\])]$/g, '');

/** The star's rows may come first, under a header of their own. */
const isOfPlanets = (label: string): boolean => parseElementHeading(label).column?.startsWith('primary') === false;

function isUnitOf(label = '', cell = ''): boolean {
  const { column } = parseElementHeading(label);
  return !!column && sizeOfUnit(dimensionOf(column), unbracketed(cell)) > 0;
}

const namesIn = (header: readonly string[]): number | undefined =>
  header.some(headsLabels)
    ? header.filter((cell) => isFilled(cell) && !headsLabels(cell) && !headsAside(cell)).length || undefined
    : undefined;

/** The fullest line of words above this one. */
function headerAbove(lines: readonly GridLine[], first: number): GridLine | undefined {
  const filled = ({ cells }: GridLine): number => cells.filter(isFilled).length;
  const above = lines.filter(({ line, cells }) => line < first && !cells.some(looksNumeric));
  return above.sort((a, b) => filled(a) - filled(b)).at(-1);
}

/** Where a separator marks the columns, they are judged whole. */
function delimitedGrid(lines: readonly GridLine[]): Grid {
  const withValues = lines.filter(({ cells }) => cells.some(isValue));
  const columns = Array.from({ length: Math.max(1, ...lines.map(({ cells }) => cells.length)) }, (_, k) => k);
  const isKnown = (cell = ''): boolean => !isValue(cell) && !!parseElementHeading(cell).column;
  const counts = columns.map((k) => withValues.filter(({ cells }) => isKnown(cells[k])).length);
  const label = counts.indexOf(Math.max(...counts));
  // Under a subheading, labels may be set in by a column.
  const labelIn = (cells: readonly string[]): number => (isFilled(cells[label]) ? label : cells.findIndex(isKnown));
  const labelOf = (cells: readonly string[]): string => cells[labelIn(cells)] ?? '';
  const rows = withValues.filter(({ cells }) => isKnown(labelOf(cells)));
  if (rows.length === 0) return { lines, leftOut: [] };
  const header = headerAbove(lines, rows.find(({ cells }) => isOfPlanets(labelOf(cells)))?.line ?? 0)?.cells ?? [];

  const hasValues = (k: number): boolean => rows.some(({ cells }) => isValue(cells[k] ?? ''));
  // A comma in a last column of remarks makes more columns.
  const headingOf = (k: number): string => header[Math.min(k, header.length - 1)] ?? '';
  const planets = columns.filter((k) => k !== label && hasValues(k) && !headsAside(headingOf(k)));
  const joinsLabel = (k: number): boolean =>
    headsUnits(header[k] ?? '') ||
    rows.some(({ cells }) => k === labelIn(cells) || isUnitOf(labelOf(cells), cells[k])) ||
    (!header[k] && k < planets[0]);
  const words = columns.filter((k) => k !== label && !hasValues(k) && joinsLabel(k));
  const kept = [label, ...words, ...planets];
  const dropped = columns.filter((k) => !kept.includes(k) && rows.some(({ cells }) => isFilled(cells[k])));
  return {
    lines: lines.map(({ line, cells }) => {
      const ordered = kept.map((k) => cells[k] ?? '');
      const width = cells.length > Math.max(...planets) ? kept.length : ordered.findLastIndex(Boolean) + 1;
      return { line, cells: ordered.slice(0, width) };
    }),
    leftOut: dropped.map((k) => header[k] || `column ${k + 1}`),
    named: namesIn(header),
    check(name) {
      // A word in the first planet's place would pass for more of the label.
      for (const { line, cells } of header[planets[0]] ? rows : []) {
        const cell = cells[planets[0]];
        if (!isFilled(cell) || isValue(cell) || cell === labelOf(cells) || isUnitOf(labelOf(cells), cell)) continue;
        throw new VirialError(`${name}, line ${line}: ${quoted(cell)} is no number`);
      }
      for (const k of dropped.filter((k) => headsRemarks(headingOf(k)))) {
        const stray = rows.find(({ cells }) => /^[-−]?\d{1,3}\.\d+$/.test(cells[k] ?? ''));
        if (!stray) continue;
        throw new VirialError(
          `${name}, line ${stray.line}: ${stray.cells[k]} stands under ${quoted(headingOf(k))}; give every row the header's columns`,
        );
      }
    },
  };
}

/** Between spaces each row is judged alone: its values end at the first word. */
function spacedGrid(texts: readonly string[], lines: readonly GridLine[]): Grid {
  const rows = lines.map(({ line, cells }) => {
    const found = cells.findIndex(isValue);
    const first = found < 0 ? cells.length : found;
    const next = cells.findIndex((cell, k) => k > first && isFilled(cell) && !isValue(cell));
    const end = next < 0 ? cells.length : next;
    const before = cells.slice(0, first);
    const after = cells.slice(end);
    const isLabelLast = !before.some(isFilled);
    const label = (isLabelLast ? after : before).filter(isFilled).join(' ');
    return { line, before, values: cells.slice(first, end), after, isLabelLast, label };
  });
  const firstKnown = rows.find(({ label, values }) => values.length > 0 && isOfPlanets(label));
  const header = wordsOrColumns(texts[(headerAbove(lines, firstKnown?.line ?? 0)?.line ?? 0) - 1] ?? '');
  const leftOut = header.slice(-1).filter(headsRemarks);
  const named = namesIn(header);

  const cellsOf = ({ before, values, after, isLabelLast, label }: (typeof rows)[number]): string[] => {
    if (isLabelLast) return [...after, ...before, ...values];
    // "1.5 km" and "1.5 x 10" must not pass for 1.5 with a remark.
    const isRemark = /^(?:[[(]|\p{L}{2})/u.test(after[0] ?? '') && !isUnitOf(label, after[0]);
    if (after.length > 0 && !isRemark) return [...before, ...values, ...after];
    if (leftOut.length === 0 || named === undefined) return [...before, ...values];
    // A reference may be a number, so the planets are counted off, after any dash in the place of a unit.
    const end = before.findLastIndex(isFilled) + 1;
    const lacksUnit = end < before.length && header.some(headsUnits) && !parseElementHeading(label).unit;
    return [...before, ...values].slice(0, end + Number(lacksUnit) + named);
  };
  return { lines: rows.map((row) => ({ line: row.line, cells: cellsOf(row) })), leftOut, named };
}

/** Columns that are lined up may have headings with single spaces. */
function wordsOrColumns(text: string): string[] {
  const aligned = text.trim().split(/\s{2,}/);
  return aligned.length > 2 ? aligned : text.trim().split(/\s+/);
}

export function gridOf(texts: readonly string[], separator: Separator): Grid {
  const lines = texts.flatMap((text, k): GridLine[] => {
    // Between spaces, a unit in brackets is one cell.
    const cells =
      separator === ' '
        ? (withoutUncertainties(text).match(/[[(][^\])]*[\])]|[^\s[(]+/g) ?? [])
        : splitCells(text, separator).map(withoutUncertainties);
    return isContent(text) ? [{ line: k + 1, cells }] : [];
  });
  return separator === ' ' ? spacedGrid(texts, lines) : delimitedGrid(lines);
}
