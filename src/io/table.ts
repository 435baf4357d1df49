/**
 * Text tables of numbers as people save them. The separator, the decimal mark and the first row of data are found
 * from the start of the file; what the lines above that row mean is for the caller to say. From that row on, every
 * line is a row of the same width, a comment or blank: nothing else is skipped.
 */
import { VirialError } from '../errors.js';
import {
  type DecimalMark,
  type Separator,
  commentMark,
  isNonFinite,
  looksNumeric,
  parseNumber,
  quoted,
  splitCells,
} from './cells.js';
import { scanPlainRow } from './plain-row.js';
import type { ByteSource } from './source.js';

export interface TableLine {
  /** Counted from 1. */
  readonly line: number;
  /** Less its comment mark. */
  readonly text: string;
  readonly cells: string[];
  readonly isComment: boolean;
}

/** A row of data. It is valid only while it is being visited. */
export interface Row {
  readonly line: number;
  /** Whether every cell is a number in the plainest spelling. */
  readonly isPlain: boolean;
  cells(): string[];
  /** The finite number in a column, or an error that names the line and calls the column `label`. */
  number(column: number, label: string): number;
}

/** Where a table's rows are, so that any range of them can be parsed alone. It holds none of their numbers. */
export interface RowIndex {
  readonly count: number;
  /** Whether every row is seen to start with the same small integer. */
  readonly sharesFirstCell: boolean;
  lineOf(row: number): number;
  /** Like `Table.scanRows`, for rows `start` up to but not including `end`. */
  scan(start: number, end: number, visit: (row: Row) => void, fewest: number, most: number): Promise<void>;
}

export interface Table {
  readonly separator: Separator;
  readonly decimalMark: DecimalMark;
  /** Titles, comments and the header: the lines above the data that are not blank. */
  readonly preamble: readonly TableLine[];
  /** The first rows of data: at least one. */
  readonly sample: readonly TableLine[];
  /** The number of cells in the first row. */
  readonly width: number;
  /** Visits every row. Each must have from `fewest` to `most` cells, which by default means `width`. */
  scanRows(visit: (row: Row) => void, fewest?: number, most?: number): Promise<void>;
  /** The same rows as text, which is slower. */
  forEachRow(visit: (cells: string[], line: number) => void, fewest?: number, most?: number): Promise<void>;
  /** Counts the rows, in a pass that parses none of them. */
  indexRows(): Promise<RowIndex>;
  /** The finite number in a cell, or an error that names the line and calls the column `label`. */
  number(cell: string, line: number, label: string): number;
}

const longestLine = 1 << 24;
/** The layout is judged from about this many cells after the comments. */
const sampleCells = 8000;

/**
 * Reads whole lines at a time, so that no character and no CRLF is cut in two. A line must start at byte `from`.
 * In the text of a batch, every line ends with a line feed.
 */
async function* placedBatches(source: ByteSource, from: number): AsyncGenerator<{ offset: number; text: string }> {
  const decoder = new TextDecoder();
  const [lineFeed, carriageReturn] = [10, 13];
  for (let offset = from, span = 1 << 18; offset < source.size;) {
    const bytes = await source.read(offset, Math.min(span, source.size - offset));
    const isLast = offset + bytes.length === source.size;
    const end = isLast ? bytes.length : bytes.lastIndexOf(lineFeed) + 1 || bytes.lastIndexOf(carriageReturn, -2) + 1;
    if (end === 0) {
      if (span >= longestLine) throw new VirialError(`${source.name} has a line of more than 16 MiB, so is no table`);
      span *= 2;
      continue;
    }
    const decoded = decoder.decode(bytes.subarray(0, end));
    const text = decoded.includes('\r') ? decoded.replace(/\r\n?/g, '\n') : decoded;
    const tail = text.lastIndexOf('\n') + 1;
    // DOS programs end a file with Ctrl-Z.
    yield { offset, text: isLast ? text.slice(0, tail) + text.slice(tail).replace('\x1a', '') + '\n' : text };
    offset += end;
  }
}

/** Every line of a text, many at a time. */
export async function* lineBatches(source: ByteSource): AsyncGenerator<string[]> {
  for await (const { text } of placedBatches(source, 0)) yield text.slice(0, -1).split('\n');
}

/** The start of a batch of lines: its byte, and how many lines and rows come before it. */
interface Place {
  readonly offset: number;
  readonly lines: number;
  readonly rows: number;
}

function startsLikeNumber(text: string): boolean {
  const [space, minus, zero, nine] = [32, 45, 48, 57];
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    if (code !== space) return code === minus || (code >= zero && code <= nine);
  }
  return false;
}

async function firstLines(source: ByteSource): Promise<string[]> {
  const lines: string[] = [];
  let cells = 0;
  let rows = 0;
  for await (const batch of lineBatches(source)) {
    for (const line of batch) {
      lines.push(line);
      if (!commentMark.test(line)) {
        cells += line.split(/[\s,;|]+/).length;
        rows++;
      }
      if ((cells > sampleCells && rows > 16) || lines.length > 1e5) return lines;
    }
  }
  return lines;
}

const numbersIn = (cells: readonly string[]): number => cells.filter(looksNumeric).length;

function findSeparator(lines: readonly string[]): Separator {
  // Titles have few numbers however they are split, so the lines with the most decide.
  const counts = lines.map((line) => line.match(/\d[\d.]*(?:[ed][+-]?\d+)?/gi)?.length ?? 0);
  const most = counts.reduce((a, b) => Math.max(a, b), 0);
  const rows = lines.filter((_, i) => counts[i] > most / 3).slice(-50);
  const holdsSeveral = (cell: string): boolean => /\s/.test(cell) && cell.split(/\s+/).every(looksNumeric);
  const separates = (separator: Separator): boolean => {
    const split = rows.map((row) => splitCells(row, separator));
    const clean = split.filter((cells) => numbersIn(cells) >= 2 && (separator === ';' || !cells.some(holdsSeveral)));
    // Tabs that only line columns up come in runs of any length.
    const gaps = new Set(clean.map((cells) => cells.map((cell) => Number(cell === '')).join('')));
    const valueCounts = new Set(clean.map((cells) => cells.filter(Boolean).length));
    const aligns = separator === '\t' && gaps.size > 1 && valueCounts.size === 1;
    return clean.length >= Math.max(1, rows.length / 2) && !aligns;
  };
  return ([';', '\t', '|', ','] as const).find(separates) ?? ' ';
}

function findDecimalMark(name: string, rows: readonly TableLine[], separator: Separator): DecimalMark {
  const only = (mark: DecimalMark, other: DecimalMark): { cell: string; line: number }[] =>
    rows.flatMap(({ cells, line }) =>
      cells
        .filter((cell) => !Number.isNaN(parseNumber(cell, mark)) && Number.isNaN(parseNumber(cell, other)))
        .map((cell) => ({ cell, line })),
    );
  const commas = only(',', '.');
  if (commas.length <= only('.', ',').length) return '.';
  if (separator !== ';' && commas.every(({ cell }) => /^[+-]?[1-9]\d{0,2},\d{3}$/.test(cell))) {
    const [{ cell, line }] = commas;
    throw new VirialError(
      `${name}, line ${line}: the comma in ${quoted(cell)} may mark decimals or thousands; save the table with decimal points`,
    );
  }
  return ',';
}

function whyNoNumber(cell: string, mark: DecimalMark): string {
  if (cell === '') return 'is empty';
  if (isNonFinite(cell) || Math.abs(parseNumber(cell, mark)) === Infinity)
    return `is ${quoted(cell)}, which is not finite`;
  if (!looksNumeric(cell)) return `is ${quoted(cell)}, which is not a number`;
  return `is ${quoted(cell)}, but other cells have decimal ${mark === '.' ? 'points' : 'commas'}; use one mark, and none for thousands`;
}

export async function openTable(source: ByteSource): Promise<Table> {
  const { name } = source;
  const texts = await firstLines(source);
  const separator = findSeparator(texts.filter((text) => !commentMark.test(text)));
  const lines = texts
    .map((raw, i): TableLine => {
      const text = raw.replace(commentMark, '');
      return { line: i + 1, text, cells: splitCells(text, separator), isComment: text !== raw };
    })
    .filter(({ cells }) => cells.length > 0);

  const content = lines.filter(({ isComment }) => !isComment);
  const counts = content.map(({ cells }) => numbersIn(cells));
  const most = counts.reduce((a, b) => Math.max(a, b), 0);
  const fullest = content[counts.lastIndexOf(most)];
  const first = content.find(
    ({ cells }, i) =>
      counts[i] > most / 2 &&
      (counts[i] > cells.length / 2 || cells.length === fullest.cells.length || counts[i] === most),
  );
  if (!first) throw new VirialError(`${name} ${lines.length > 0 ? 'has no rows of numbers' : 'is empty'}`);

  const preamble = lines.filter(({ line }) => line < first.line);
  const sample = content.filter(({ line }) => line >= first.line);
  const decimalMark = findDecimalMark(name, sample, separator);
  const width = first.cells.length;
  // Files joined end to end repeat their header.
  const header = preamble.findLast(({ isComment, cells }) => !isComment && numbersIn(cells) === 0)?.text;

  const isRow = (text: string, line: number): boolean =>
    line >= first.line &&
    text !== header &&
    (startsLikeNumber(text) || (!commentMark.test(text) && splitCells(text, separator).length > 0));

  /** Visits rows `start` up to `end`, reading from `place`. Returns the row that it stopped before. */
  const scan = async (
    place: Place,
    start: number,
    end: number,
    visit: (row: Row) => void,
    fewest: number,
    most: number,
  ): Promise<number> => {
    const values = new Float64Array(most);
    const separatorCode = separator.charCodeAt(0);
    let next = place.rows;
    let text = '';
    let cells: string[] | undefined;
    const row = {
      line: place.lines,
      isPlain: false,
      cells: (): string[] => (cells ??= splitCells(text, separator)),
      number: (column: number, label: string): number =>
        row.isPlain ? values[column] : table.number(row.cells()[column], row.line, label),
    };
    const visitLines = (batch: string): void => {
      for (let from = 0, to; from < batch.length && next < end; from = to + 1) {
        to = batch.indexOf('\n', from);
        text = batch.slice(from, to);
        if (!isRow(text, ++row.line) || next++ < start) continue;
        cells = undefined;
        const plainCount = decimalMark === '.' ? scanPlainRow(batch, separatorCode, values, from, to) : -1;
        row.isPlain = plainCount >= 0;
        const count = row.isPlain ? plainCount : row.cells().length;
        if (count < fewest || count > most) {
          const found = `${count} ${count === 1 ? 'value' : 'values'}`;
          const cause =
            numbersIn(row.cells()) === 0
              ? `${quoted(text.trim())} is not a row of numbers; remove it or start it with #`
              : `the row has ${found}, but the table has ${count < fewest ? Math.max(width, fewest) : most} columns`;
          throw new VirialError(`${name}, line ${row.line}: ${cause}`);
        }
        visit(row);
      }
    };
    for await (const batch of placedBatches(source, place.offset)) {
      visitLines(batch.text);
      if (next === end) break;
    }
    return next;
  };

  const indexRows = async (): Promise<RowIndex> => {
    const places: Place[] = [];
    // Each stretch of rows on consecutive lines: its first row, and the line of that row.
    const stretchRows: number[] = [];
    const stretchLines: number[] = [];
    const lead = new RegExp(`^ *-?\\d{1,9}[${separator}]`).exec(first.text)?.[0] ?? '';
    let [line, count, lastRowLine, sharesFirstCell] = [0, 0, -1, lead !== ''];
    const countRows = (batch: string): void => {
      for (let from = 0, to; from < batch.length; from = to + 1) {
        to = batch.indexOf('\n', from);
        const text = batch.slice(from, to);
        if (!isRow(text, ++line)) continue;
        if (line !== lastRowLine + 1) {
          stretchRows.push(count);
          stretchLines.push(line);
        }
        sharesFirstCell &&= text.startsWith(lead);
        lastRowLine = line;
        count++;
      }
    };
    for await (const batch of placedBatches(source, 0)) {
      places.push({ offset: batch.offset, lines: line, rows: count });
      countRows(batch.text);
    }
    return {
      count,
      sharesFirstCell,
      lineOf(row) {
        const stretch = stretchRows.findLastIndex((firstRow) => firstRow <= row);
        return stretchLines[stretch] + row - stretchRows[stretch];
      },
      async scan(start, end, visit, fewest, most) {
        const place = places.findLast(({ rows }) => rows <= start)!;
        if ((await scan(place, start, end, visit, fewest, most)) < end)
          throw new VirialError(`${name} changed while it was being read`);
      },
    };
  };

  const table: Table = {
    separator,
    decimalMark,
    preamble,
    sample: sample.filter(({ text }) => text !== header),
    width,
    number(cell, line, label) {
      const value = parseNumber(cell, decimalMark);
      if (Number.isFinite(value)) return value;
      throw new VirialError(`${name}, line ${line}: ${label} ${whyNoNumber(cell, decimalMark)}`);
    },
    forEachRow: (visit, fewest, most) => table.scanRows((row) => visit(row.cells(), row.line), fewest, most),
    async scanRows(visit, fewest = width, most = width) {
      await scan({ offset: 0, lines: 0, rows: 0 }, 0, Infinity, visit, fewest, most);
    },
    indexRows,
  };
  return table;
}
