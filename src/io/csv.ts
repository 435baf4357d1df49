/** Writes tables of numbers as text, with the fewest digits that read back as the same float64. */

/** Long enough to make writes cheap, short enough to let other work run between them. */
const rowsPerChunk = 4096;

function spell(value: number | bigint): string {
  return Object.is(value, -0) ? '-0' : String(value);
}

/** A name as a CSV cell. The apostrophe keeps a spreadsheet from taking it for a formula. */
function textCell(text: string): string {
  const inert = /^[=+\-@\t\r]/.test(text) ? `'${text}` : text;
  return /[",\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

/** Rows of numbers with no header. */
export function* rowChunks(
  rowCount: number,
  row: (index: number) => readonly (number | bigint)[],
  separator: string,
): Generator<string> {
  for (let start = 0; start < rowCount; start += rowsPerChunk) {
    let text = '';
    for (let i = start; i < Math.min(rowCount, start + rowsPerChunk); i++) {
      text += row(i).map(spell).join(separator) + '\n';
    }
    yield text;
  }
}

/** A CSV file: the header line, then `row(0)` to `row(rowCount - 1)`. */
export function* csvChunks(
  header: readonly string[],
  rowCount: number,
  row: (index: number) => readonly (number | bigint)[],
): Generator<string> {
  yield header.map(textCell).join(',') + '\n';
  yield* rowChunks(rowCount, row, ',');
}
