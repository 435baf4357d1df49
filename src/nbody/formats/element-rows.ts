/**
 * The header and the rows of a table of orbital elements, as text. Such a table is typed from a paper, with blank cells
 * and uncertainties, so its layout is judged from its header and not from its numbers.
 */
import { VirialError } from '../../errors.js';
import { type DecimalMark, type Separator, commentMark, looksNumeric, splitCells } from '../../io/cells.js';
import { lineBatches } from '../../io/lines.js';
import type { ByteSource } from '../../io/source.js';
import { type TableLine, findDecimalMark, firstLines } from '../../io/table-layout.js';
import { parseHeading } from './columns.js';
import { type Heading, namesOrbits, parseElementHeading, parseElementHeadings } from './element-headings.js';
import { wordsOf } from './text-header.js';

export interface ElementRows {
  readonly headings: readonly Heading[];
  readonly decimalMark: DecimalMark;
  /** Whether each body is a column of the file, so that what `visit` is told is not its line but its number. */
  readonly countsColumns?: boolean;
  forEach(visit: (cells: readonly string[], line: number) => void): Promise<void>;
}

interface Header {
  /** 0 where the names come from `--columns` and the file has no header. */
  readonly line: number;
  readonly separator: Separator;
  readonly names: readonly string[];
}

const separators = [';', '\t', '|', ',', ' '] as const;
const isRule = (text: string): boolean => /^[\s\-=_*+|:,;"]*$/.test(text);
export const isContent = (text: string): boolean => !commentMark.test(text) && !isRule(text);
export const isBlank = (cell: string): boolean => /^(?:[-–—…]*|\.\.\.|nan|n\/?a|\\nodata)$/i.test(cell);

/** 1.51 ± 0.02, 1.51(2) and 1.51 +0.02 -0.01 are all 1.51. */
export function withoutUncertainties(text: string): string {
  const number = /\d+(?:[.,]\d+(?=\s*[-−;\t|]|$)|\.\d+)?(?:e[+-]?\d+)?/.source;
  if (!/[±(]|\+[/-]|\\pm|[\d\s{]\+\d/.test(text)) return text;
  return text
    .replace(new RegExp(`(?<=\\d) *(?:±|\\+/?-|\\\\pm) *${number}`, 'gi'), '')
    .replace(new RegExp(`(?<=\\d)(?:\\^\\{| ?)\\+${number}(?:\\}_\\{|[ /]?)[-−]${number}\\}?`, 'gi'), '')
    .replace(/(?<=\.\d+)\(\d+\)/g, '');
}

function cellsOf(text: string, { separator, names }: Pick<Header, 'separator' | 'names'>): string[] {
  if (separator !== ' ') {
    const cells = splitCells(text, separator);
    return cells.map((cell) => (/^[-−+]?[\d.]/.test(cell) ? withoutUncertainties(cell) : cell));
  }
  const words = splitCells(text, ' ');
  if (words.length === names.length && words.every((word) => !/[±(]|\+[/-]/.test(word))) return words;
  const bare = withoutUncertainties(text);
  // Columns that are lined up may hold names with single spaces.
  const aligned = splitCells(bare.trim().replace(/\s{2,}|\t/g, '\t'), '\t');
  const isAligned = aligned.length > 1 && aligned.every((cell) => cell.split(' ').filter(looksNumeric).length < 2);
  return isAligned ? aligned : splitCells(bare, ' ');
}

function headerIn(raw: string, line: number): Header | undefined {
  const text = raw.replace(commentMark, '');
  const candidates = [
    ...separators.slice(0, -1).map((separator) => ({ separator, names: splitCells(text, separator) })),
    { separator: ' ' as const, names: text.trim().split(/\s{2,}/) },
    { separator: ' ' as const, names: wordsOf(text) },
  ];
  const known = ({ names }: { names: string[] }): number =>
    names.filter((name) => parseElementHeading(name).column).length;
  const best = candidates.reduce((a, b) => (known(b) > known(a) ? b : a));
  const isSentence = best.separator === ' ' && known(best) <= best.names.length / 2;
  return namesOrbits(best.names) && !isSentence && !best.names.some(looksNumeric) ? { ...best, line } : undefined;
}

const hasNumber = (text: string): boolean => text.split(/[\s,;|"±]+/).some(looksNumeric);

/** Whether a line has all these headings of a table of positions. */
export function namesAll(text: string, wanted: readonly string[]): boolean {
  const roles = wordsOf(text.replace(commentMark, '')).map((word) => parseHeading(word).role);
  return wanted.every((name) => roles.some((role) => role === name));
}

function findHeader(lines: readonly string[]): Header | undefined {
  let found: Header | undefined;
  for (const [k, text] of lines.slice(0, 1000).entries()) {
    if (namesAll(text, ['x', 'y'])) return undefined;
    if (found && isContent(text) && hasNumber(text)) {
      // A comment above a table of positions may mention a and e.
      const isRemark = commentMark.test(lines[found.line - 1]) && cellsOf(text, found).length > found.names.length;
      return isRemark ? undefined : found;
    }
    if (!hasNumber(text) || /[[(]/.test(text)) found = headerIn(text, k + 1) ?? found;
  }
  return found;
}

function headerOfOption(lines: readonly string[], option: string | readonly string[]): Header | undefined {
  const names = typeof option === 'string' ? option.trim().split(/\s*,\s*/) : option;
  if (!namesOrbits(names)) return undefined;
  const unknown = names.find((name) => !parseElementHeading(name).column && !['-', '_', 'skip'].includes(name));
  if (unknown !== undefined) throw new VirialError(`--columns: "${unknown}" is no orbital element; - skips a column`);
  const last = lines.findLast(isContent) ?? '';
  const separator = separators.find((candidate) => splitCells(last, candidate).length > 1) ?? ' ';
  const line = lines.findIndex((text) => isContent(text) && hasNumber(text));
  return { line: Math.max(line, 0), separator, names: names.map((name) => (/^(?:_|skip)$/.test(name) ? '-' : name)) };
}

/** The units in the row below the header, if it holds units. */
function unitsBelow(text: string, header: Header, place: string): string[] | undefined {
  if (hasNumber(text) || isRule(text)) return undefined;
  const cells = cellsOf(text.replace(commentMark, ''), header);
  if (!cells.some((cell) => /^(?:[[(].*[\])]|au|d|days?|yr|years?|deg|rad|km|m_?(?:sun|earth|jup))$/i.test(cell))) {
    return undefined;
  }
  if (header.separator === ' ' && cells.length !== header.names.length) {
    throw new VirialError(
      `${place}: there are ${cells.length} units for ${header.names.length} columns; put - for none`,
    );
  }
  return cells.map((cell) => (isBlank(cell) ? '' : cell.replace(/^[[(]|[\])]$/g, '')));
}

/** Undefined unless the header, or `columns`, names orbital elements. */
export async function openElementRows(
  source: ByteSource,
  columns?: string | readonly string[],
): Promise<ElementRows | undefined> {
  const { name } = source;
  const lines = await firstLines(source);
  const header = columns === undefined ? findHeader(lines) : headerOfOption(lines, columns);
  if (!header) return undefined;
  const { names, separator } = header;
  const units = unitsBelow(lines[header.line] ?? '', header, `${name}, line ${header.line + 1}`);
  const place = columns === undefined ? `${name}, line ${header.line}` : '--columns';
  const given = names.map((_, k) => units?.[k] || undefined);
  const headings = parseElementHeadings(place, names, given);
  const above = header.line + (units ? 1 : 0);
  const isRow = (text: string, line: number): boolean =>
    line > above && isContent(text) && text !== lines[header.line - 1];
  const sample = lines.flatMap((text, k): TableLine[] =>
    isRow(text, k + 1) ? [{ line: k + 1, text, cells: cellsOf(text, header), isComment: false }] : [],
  );
  const firstSize = headings.findIndex(({ column }) => ['a', 'period', 'pericenter'].includes(column!));

  const forEach: ElementRows['forEach'] = async (visit) => {
    let line = 0;
    for await (const batch of lineBatches(source)) {
      for (const text of batch) {
        if (!isRow(text, ++line)) continue;
        const cells = cellsOf(text, header);
        // Between spaces a missing value shifts all that follow. Only the primary's row may stop short.
        const isShort = separator === ' ' && cells.length < names.length && cells.length > firstSize;
        if (isShort || cells.length > names.length) {
          const cure = isShort ? '; put - in a blank cell' : '';
          throw new VirialError(
            `${name}, line ${line}: the row has ${cells.length} values, but the table has ${names.length} columns${cure}`,
          );
        }
        visit(cells, line);
      }
    }
  };
  return { headings, decimalMark: findDecimalMark(name, sample, separator), forEach };
}
