/** Assembly text as lines of tokens, each of which remembers its place so that an error can point at it. */
import { VirialError } from '../../errors.js';

interface Line {
  file: string;
  number: number;
  text: string;
}

export interface Token {
  kind: 'number' | 'word' | 'dotted' | 'mark';
  /** In lower case. A name that is local to a macro ends in `@` and the number of the expansion. */
  text: string;
  line: Line;
  column: number;
  /** The macro call that produced this token. */
  call?: Token;
}

/** Bounds the depth of expressions, and the growth of arguments in a recursive macro. */
export const maxLineTokens = 1000;

/** The token as the user wrote it. */
export function spelling({ line, column, text }: Token): string {
  return line.text.slice(column, column + text.split('@')[0].length);
}

export function fail(at: Pick<Token, 'line' | 'column' | 'call'>, message: string): never {
  const { line, column } = at;
  const start = Math.max(0, column - 120);
  const shown = line.text.slice(start, column + 120).replace(/[^\t\P{C}]/gu, '?');
  const caret = `${shown.slice(0, column - start).replace(/[^\t]/g, ' ')}^`;
  const calls = new Set<string>();
  for (let { call } = at; call; call = call.call) {
    calls.add(`\n  in macro ${spelling(call)}, called at line ${call.line.number}`);
  }
  const place = `${line.file}:${line.number}:${column + 1}`;
  throw new VirialError(`${place}: ${message}\n  ${shown}\n  ${caret}${[...calls].join('')}`);
}

const patterns = {
  word: /[a-z_]\w*/iy,
  mark: /<<|>>|[<>=!]=|[-+*/%&<>=,:|(){}[\]]/y,
  space: /\s+/y,
  dotted: /\.[a-z]\w*/iy,
  number: /(?:0x[\da-f]+|(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?)(?![\w.])/iy,
};
const kinds = Object.entries(patterns) as [keyof typeof patterns, RegExp][];

function tokenizeLine(line: Line): Token[] {
  const comment = line.text.search(/[;#]|\/\//);
  const code = comment < 0 ? line.text : line.text.slice(0, comment);
  const tokens: Token[] = [];
  let column = 0;
  const matches = (entry: (typeof kinds)[number]): boolean => {
    entry[1].lastIndex = column;
    return entry[1].test(code);
  };
  while (column < code.length) {
    if (code[column] === ' ') {
      column++;
      continue;
    }
    const found = kinds.find(matches);
    if (!found) {
      const point = code.charCodeAt(column).toString(16).toUpperCase().padStart(4, '0');
      if (/[\d.]/.test(code[column])) fail({ line, column }, 'this is neither a number nor a name');
      fail({ line, column }, `unexpected character U+${point}; write ASCII outside comments, and save as UTF-8`);
    }
    const kind = found[0];
    const end = found[1].lastIndex;
    if (kind !== 'space')
      tokens.push({ kind, text: code.slice(column, end).toLowerCase(), line, column, call: undefined });
    if (tokens.length > maxLineTokens) fail({ line, column }, `a line can have at most ${maxLineTokens} tokens`);
    column = end;
  }
  return tokens;
}

/** The lines that hold more than space and comments. */
export function* tokenize(source: string, file: string): Generator<Token[]> {
  let number = 0;
  for (const text of source.split(/\r\n|\r|\n/)) {
    const tokens = tokenizeLine({ file, number: ++number, text });
    if (tokens.length > 0) yield tokens;
  }
}

/** Splits at each `separator` that is outside brackets. No part may be empty. */
export function split(tokens: readonly Token[], separator: string): Token[][] {
  if (tokens.length === 0) return [];
  const parts: Token[][] = [[]];
  let depth = 0;
  for (const token of tokens) {
    if (token.kind === 'mark') depth += Number('([{'.includes(token.text)) - Number(')]}'.includes(token.text));
    const part = parts[parts.length - 1];
    if (depth > 0 || token.text !== separator) part.push(token);
    else if (part.length === 0 || token === tokens.at(-1)) fail(token, `something is missing beside '${separator}'`);
    else parts.push([]);
  }
  return parts;
}

/** `NAME operand, operand {option, option=value}` */
export interface Statement {
  head: Token;
  operands: Token[][];
  options: { key: Token; value?: Token[] }[];
}

export function parseStatement(tokens: readonly Token[]): Statement {
  const [head] = tokens;
  const brace = tokens.findIndex(({ text }) => text === '{');
  if (brace < 0) return { head, operands: split(tokens.slice(1), ','), options: [] };
  if (tokens.at(-1)?.text !== '}') fail(tokens[brace], "options go last, between '{' and '}'");
  const options = split(tokens.slice(brace + 1, -1), ',').map(([key, ...rest], index, all) => {
    if (all.slice(0, index).some(([{ text }]) => text === key.text)) fail(key, `${spelling(key)} is given twice`);
    if (rest.length === 0) return { key };
    if (rest[0].text !== '=' || rest.length === 1) fail(rest[0], 'write options as {name, name=value}');
    return { key, value: rest.slice(1) };
  });
  return { head, operands: split(tokens.slice(1, brace), ','), options };
}

export function expectOperands({ head, operands }: Statement, count: number, what: string): void {
  if (operands.length === count) return;
  fail(operands[count]?.[0] ?? head, `${spelling(head)} takes ${what}, but has ${operands.length} operand(s) here`);
}
