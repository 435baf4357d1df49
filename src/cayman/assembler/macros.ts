/**
 * Directives, macros, repeats and conditions: turns lines of tokens into labels and statements.
 * A macro's arguments replace its parameters token by token. Names that a body defines are renamed in each expansion.
 */
import { selectors } from '../isa/groups.js';
import { type Names, asVector, define, evaluate, evaluateInteger, isReserved } from './expressions.js';
import { type Statement, type Token, fail, maxLineTokens, parseStatement, spelling, split } from './tokens.js';

export interface Receiver {
  isInstruction(name: string): boolean;
  label(name: Token): void;
  /** `joins` is set if the statement follows a `|`, and so belongs to the group before it. */
  statement(statement: Statement, joins: boolean): void;
}

type Lines = readonly (readonly Token[])[];

const maxDepth = 200;
/** Enough for the longest program, and little enough to refuse a runaway macro at once. */
const maxExpandedTokens = 3_000_000;

const closers = new Map([
  ['.macro', '.endm'],
  ['.rep', '.endr'],
  ['.if', '.endif'],
]);
const closing = new Set(closers.values());

/** Takes the lines of the block that `opener` starts: its body, and what follows its `.else`. */
function takeBlock(opener: Token, lines: Iterator<readonly Token[], unknown>): [body: Lines, otherwise: Lines] {
  const parts: (readonly Token[])[][] = [[]];
  let depth = 0;
  for (let next = lines.next(); !next.done; next = lines.next()) {
    const [first, extra] = next.value;
    if (extra && (closing.has(first.text) || first.text === '.else')) fail(extra, `nothing may follow ${first.text}`);
    if (closers.has(first.text)) depth++;
    else if (closing.has(first.text) && depth-- === 0) {
      if (first.text === closers.get(opener.text)) return [parts[0], parts[1] ?? []];
      break;
    }
    if (first.text !== '.else' || depth > 0) parts[parts.length - 1].push(next.value);
    else if (opener.text !== '.if' || parts.push([]) > 2) fail(first, 'this .else belongs to no .if');
  }
  return fail(opener, `${opener.text} has no matching ${closers.get(opener.text)}`);
}

/** The labels, registers and constants that these lines define. */
function localNames(body: Lines): Set<string> {
  const names = new Set<string>();
  for (const line of body) {
    line.forEach((token, index) => {
      const declared = ['.reg', '.const'].includes(line[index - 1]?.text);
      if (!isReserved(token.text) && (declared || line[index + 1]?.text === ':')) names.add(token.text);
    });
  }
  return names;
}

export class Expander {
  private readonly macros = new Map<string, { parameters: string[]; body: Lines }>();
  private expansions = 0;
  private spent = 0;
  private joins = false;

  constructor(
    private readonly names: Names,
    private readonly receiver: Receiver,
  ) {}

  run(source: Iterable<readonly Token[]>, depth = 0): void {
    const lines: Iterator<readonly Token[], unknown> = source[Symbol.iterator]();
    for (let next = lines.next(); !next.done; next = lines.next()) {
      const first = next.value[0];
      if (!closers.has(first.text)) {
        this.line(next.value, depth);
        continue;
      }
      if (depth >= 4 * maxDepth) fail(first, 'blocks are nested too deeply; does a macro recurse without end?');
      const rest = next.value.slice(1);
      if (rest.length === 0) fail(first, `${first.text} needs ${first.text === '.macro' ? 'a name' : 'a number'}`);
      const [body, otherwise] = takeBlock(first, lines);
      if (first.text === '.macro') this.defineMacro(rest, body);
      else if (first.text === '.rep') this.repeat(first, rest, body, depth);
      else this.run(this.holds(rest) ? body : otherwise, depth + 1);
    }
  }

  private holds(condition: Token[]): boolean {
    const value = evaluate(condition, this.names);
    return value.kind === 'vector' ? fail(condition[0], '.if takes a number') : value.value !== 0;
  }

  private parameter([name, extra]: Token[]): string {
    if (name.kind !== 'word' || extra) fail(extra ?? name, 'expected names, separated by commas');
    return isReserved(name.text) ? fail(name, `${spelling(name)} is a reserved name`) : name.text;
  }

  private defineMacro([name, ...rest]: Token[], body: Lines): void {
    const key = this.parameter([name]);
    if (this.macros.has(key)) fail(name, `the macro ${spelling(name)} is already defined`);
    if (this.receiver.isInstruction(key)) fail(name, `${spelling(name)} is an instruction`);
    const parameters = split(rest, ',').map((tokens) => this.parameter(tokens));
    if (new Set(parameters).size < parameters.length) fail(name, 'two parameters have the same name');
    this.macros.set(key, { parameters, body });
  }

  private repeat(at: Token, rest: Token[], body: Lines, depth: number): void {
    const [count, counter, extra] = split(rest, ',');
    if (extra) fail(extra[0], 'write .rep COUNT or .rep COUNT, NAME');
    const times = evaluateInteger(count, this.names, 'the count', 65_536);
    const name = counter && this.parameter(counter);
    for (let turn = 0; turn < times; turn++) {
      const bound = new Map<string, Token[]>();
      if (name) bound.set(name, [{ ...counter[0], kind: 'number', text: String(turn) }]);
      this.run(this.instantiate(body, bound, at), depth + 1);
    }
  }

  private instantiate(body: Lines, bound: Map<string, Token[]>, at: Token): Lines {
    const locals = localNames(body);
    const suffix = `@${++this.expansions}`;
    const call = at.text === '.rep' ? at.call : at;
    this.spent += 4;
    const lines = body.map((line) => {
      const result: Token[] = [];
      line.forEach(({ kind, text, line: place, column }, index) => {
        const optionName = line[index + 1]?.text === '=' && line[index - 1]?.kind === 'mark';
        const argument = optionName ? undefined : bound.get(text);
        const name = !optionName && locals.has(text) ? text + suffix : text;
        if (argument) result.push(...argument);
        else result.push({ kind, text: name, line: place, column, call });
      });
      if (result.length > maxLineTokens) {
        fail(at, `a line of this macro grows past ${maxLineTokens} tokens; does it recurse without end?`);
      }
      this.spent += result.length;
      return result;
    });
    if (this.spent > maxExpandedTokens) fail(at, `macros and repeats expand past ${maxExpandedTokens} tokens`);
    return lines;
  }

  private call({ head, operands, options }: Statement, parameters: string[], body: Lines, depth: number): void {
    let nesting = 0;
    for (let { call } = head; call; call = call.call) nesting++;
    if (nesting >= maxDepth || depth >= 4 * maxDepth) {
      fail(head, `the macro ${spelling(head)} recurses without end (the limit is ${maxDepth} calls deep)`);
    }
    if (options.length > 0) fail(options[0].key, 'a macro takes no options');
    if (operands.length !== parameters.length) {
      fail(head, `the macro ${spelling(head)} takes ${parameters.length} argument(s), not ${operands.length}`);
    }
    // Brackets keep `a + b` together when the body multiplies it.
    const enclosed = (tokens: Token[]): Token[] =>
      tokens.length === 1
        ? tokens
        : [{ ...tokens[0], kind: 'mark', text: '(' }, ...tokens, { ...tokens[0], kind: 'mark', text: ')' }];
    const bound = new Map(parameters.map((name, index) => [name, enclosed(operands[index])]));
    this.run(this.instantiate(body, bound, head), depth + 1);
  }

  private declare([directive, name, equals, ...rest]: readonly Token[]): void {
    if (equals?.text !== '=' || rest.length === 0) fail(directive, `write ${directive.text} NAME = VALUE`);
    const value = evaluate(rest, this.names);
    const register = asVector(value).components.some(({ selector }) => selector < selectors.window);
    if (register !== (directive.text === '.reg')) fail(rest[0], '.reg names registers, and .const everything else');
    define(this.names, name, value);
  }

  private line(tokens: readonly Token[], depth: number): void {
    for (; tokens[1]?.text === ':'; tokens = tokens.slice(2)) this.receiver.label(tokens[0]);
    if (tokens.length === 0) return;
    const [first] = tokens;
    if (first.text === '.reg' || first.text === '.const') return this.declare(tokens);
    if (closing.has(first.text) || first.text === '.else') fail(first, `${first.text} has no block to close`);
    if (closers.has(first.text)) fail(first, `${first.text} must start its line`);
    const continues = first.text === '|';
    if (continues && tokens.length === 1) fail(first, "expected an instruction after '|'");
    split(continues ? tokens.slice(1) : tokens, '|').forEach((part, index) => {
      this.joins ||= continues || index > 0;
      const statement = parseStatement(part);
      const macro = this.macros.get(statement.head.text);
      if (macro) return this.call(statement, macro.parameters, macro.body, depth);
      this.receiver.statement(statement, this.joins);
      this.joins = false;
    });
  }
}
