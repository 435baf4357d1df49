/** What a command prints: its result on stdout, everything else on stderr. */

/** Prints `result` as JSON under `--json`, and otherwise the text. */
export function report(flags: { json?: boolean }, result: object, text: string): void {
  console.log(flags.json ? JSON.stringify(result) : text);
}

export function note(message: string): void {
  console.error(message);
}

export function warn(message: string): void {
  console.error(`warning: ${message}`);
}

/** Rows as text with aligned columns. */
export function table(rows: readonly (readonly string[])[]): string {
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const line = (row: readonly string[]): string => row.map((cell, column) => cell.padEnd(width(column))).join('  ');
  return rows.map((row) => line(row).trimEnd()).join('\n');
}
