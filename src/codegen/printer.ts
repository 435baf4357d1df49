/** Prints a program in any dialect. A result that is read once, in its own block, is printed in place. */
import type { Block, Instruction, Memory, Program, Register, ScalarType } from '../kernel/ir.js';
import { accessWidth, isPack, laneType, readersOf } from '../kernel/ir.js';
import type { Dialect } from './dialect.js';
import { nameOf } from './dialect.js';

/** Longer expressions get a line and a name of their own. */
const inlineLimit = 48;
const components = ['x', 'y', 'z', 'w'];

function shortestFloat32(value: number): number {
  for (let digits = 1; ; digits++) {
    const candidate = Number(value.toPrecision(digits));
    if (Math.fround(candidate) === value && Math.abs(candidate) <= 3.4028234663852886e38) return candidate;
  }
}

function literal(dialect: Dialect, type: ScalarType, value: number): string {
  if (isPack(type) && dialect.packLiteral) return dialect.packLiteral(type, literal(dialect, laneType(type), value));
  if (type === 'bool') return value ? 'true' : 'false';
  const special = type === 'f64' && dialect.wideLiteral?.(value);
  if (special) return special;
  if (type === 'i32' && value === -(2 ** 31)) return `(-2147483647${dialect.suffixes.i32 ?? ''} - 1)`;
  const digits = String(Math.abs(type === 'f32' ? shortestFloat32(value) : value));
  const point = (type === 'f32' || type === 'f64') && !/[.e]/.test(digits) ? '.0' : '';
  const text = `${digits}${point}${dialect.suffixes[type] ?? ''}`;
  return value < 0 || Object.is(value, -0) ? `(-${text})` : text;
}

/** The statements of a block, indented by one level. */
export function printStatements(body: Block, dialect: Dialect): string {
  const readers = readersOf(body);
  const inlined = new Map<Register, string>();
  const inexact = new Set<Register>();
  const printed: string[] = [];

  const bare = (register: Register): string =>
    register.constant === undefined
      ? (inlined.get(register) ?? nameOf(register))
      : literal(dialect, register.type, register.constant);
  const operand = (register: Register): string => {
    const text = bare(register);
    return !inlined.has(register) || /^[\w.]+(\([^()]*\))?$/.test(text) ? text : `(${text})`;
  };
  const declare = (register: Register, value: string, exact = false): string =>
    `${dialect.declare(dialect.type(register.type), nameOf(register), { mutable: register.mutable ?? false, exact })} = ${value};`;

  /** Several results as the components of one vector. */
  function declareAll(results: readonly Register[], value: string): string {
    const [first] = results;
    results.forEach((part, k) => inlined.set(part, `${nameOf(first)}.${components[k]}`));
    const type = dialect.type(first.type, results.length);
    return `${dialect.declare(type, nameOf(first), { mutable: false, exact: false })} = ${value};`;
  }

  function cell(memory: Memory, index: Register, offset: number, type: ScalarType = memory.scalar): string {
    if (dialect.cell) return dialect.cell(memory, operand(index), offset, type);
    const unit = accessWidth(memory);
    if (memory.width === unit) return `${nameOf(memory)}[${bare(index)}]`;
    const start = (memory.space === 'global' && dialect.widenIndex?.(operand(index))) || operand(index);
    return `${nameOf(memory)}[${start} * ${memory.width / unit}u${offset ? ` + ${offset / unit}u` : ''}]`;
  }

  function spell({ op, results: [result], operands }: Instruction & { kind: 'compute' | 'subgroup' }): string {
    const template =
      dialect.spell?.(op, result.type, operands) ?? dialect.spellings[`${op}.${result.type}`] ?? dialect.spellings[op];
    if (template === undefined) throw new Error(`no spelling for ${op} of ${result.type}`);
    const fill = (register: Register): string =>
      op.startsWith('exact') && dialect.guard && inexact.has(register)
        ? dialect.guard(bare(register))
        : operand(register);
    if (template === '$0') return bare(operands[0]);
    return template.replace(/\$(\d+|T)/g, (_, key: string) =>
      key === 'T' ? dialect.type(result.type) : fill(operands[+key]),
    );
  }

  function printBlock(block: Block, indent: string): void {
    const line = (text: string): void => void printed.push(indent + text);
    const here = new Set(block);
    block.forEach((instruction, position) => {
      const { results, operands } = instruction;
      const [result] = results;
      switch (instruction.kind) {
        case 'compute': {
          const exact = instruction.op.startsWith('exact');
          const value = spell(instruction);
          if (!exact) inexact.add(result);
          const [reader, ...more] = readers.get(result) ?? [];
          const once = !result.mutable && more.length === 0 && here.has(reader) && reader.kind !== 'loop';
          // What reads a variable must be evaluated before the variable next changes.
          const stable =
            !operands.some(({ mutable }) => mutable) || (reader === block[position + 1] && reader.kind !== 'compute');
          const known = operands.length > 0 && operands.every(({ constant }) => constant !== undefined);
          if (once && stable && !exact && !known && value.length <= inlineLimit) inlined.set(result, value);
          else line(declare(result, value, exact));
          return;
        }
        case 'subgroup':
          return line(
            results.length > 1 ? declareAll(results, spell(instruction)) : declare(result, spell(instruction)),
          );
        case 'assign':
          return line(`${nameOf(instruction.target)} = ${bare(operands[0])};`);
        case 'load': {
          const from = cell(instruction.memory, operands[0], instruction.offset, result.type);
          if (results.length === 1) {
            return line(declare(result, (instruction.memory.atomic && dialect.atomicCells?.load(from)) || from));
          }
          return line(declareAll(results, from));
        }
        case 'store': {
          const to = cell(instruction.memory, operands[0], instruction.offset, operands[1].type);
          const values = operands.slice(1).map(bare);
          const value = values.length > 1 ? dialect.vector(instruction.memory.scalar, values) : values[0];
          return line(`${(instruction.memory.atomic && dialect.atomicCells?.store(to, value)) || `${to} = ${value}`};`);
        }
        case 'uniformLoad': {
          const from = cell(instruction.memory, operands[0], 0);
          const { uniformLoad } = dialect;
          if (uniformLoad) return [uniformLoad.before, declare(result, uniformLoad.load(from))].forEach(line);
          return [dialect.barrier, declare(result, from), dialect.barrier].forEach(line);
        }
        case 'atomic': {
          const { op, memory } = instruction;
          const call = dialect.atomic(op, cell(memory, operands[0], 0), bare(operands[1]), memory);
          return line(readers.has(result) ? declare(result, call) : `${call};`);
        }
        case 'if':
          line(`if (${bare(operands[0])}) {`);
          printBlock(instruction.body, `${indent}  `);
          if (instruction.otherwise.length > 0) line('} else {');
          printBlock(instruction.otherwise, `${indent}  `);
          return line('}');
        case 'loop':
          if (instruction.unroll && dialect.unroll) line(dialect.unroll(instruction.unroll));
          if (result) {
            const [start, end, step] = operands.map(operand);
            const counter = nameOf(result);
            line(`for (${declare({ ...result, mutable: true }, start)} ${counter} < ${end}; ${counter} += ${step}) {`);
          } else line(`${dialect.endlessLoop} {`);
          printBlock(instruction.body, `${indent}  `);
          return line('}');
        case 'break':
          return line('break;');
        case 'barrier':
          return line(dialect.barrier);
      }
    });
  }

  printBlock(body, '  ');
  return printed.join('\n');
}

/** The dialect's functions that `text` calls, directly or not. Each is listed after those that it calls. */
export function functionsFor(text: string, dialect: Dialect): string {
  const needed: string[] = [];
  for (const [name, source] of Object.entries(dialect.functions).reverse()) {
    if ([text, ...needed].some((caller) => caller.includes(`${name}(`))) needed.unshift(source);
  }
  return needed.join('\n');
}

export function printProgram(program: Program, dialect: Dialect): string {
  const statements = printStatements(program.body, dialect);
  return `${dialect.frame(program, functionsFor(statements, dialect), statements)}\n`;
}
