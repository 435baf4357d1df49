/**
 * Turns a program into a JavaScript generator for one thread, which yields wherever it must wait for others.
 * Arithmetic is IEEE's with no fused operations. A pack is an array of its lanes.
 */
import type { AtomicOperation, Block, Instruction, Operation, Program, Register, SubgroupOperation } from '../ir.js';
import { isMask, isPack, laneCount, maskSize } from '../ir.js';
import type { WatchedMemory } from './watched-memory.js';
import { Fault } from './watched-memory.js';

/** Where a thread waits, and what it brings. */
export type Meeting = [site: number, op: 'barrier' | SubgroupOperation, ...operands: number[]];
export type ThreadRun = Generator<Meeting, void, number | number[]>;
export type ThreadStart = (
  group: number,
  local: number,
  scalars: readonly number[],
  memories: WatchedMemory[],
) => ThreadRun;

const word = new DataView(new ArrayBuffer(4));

const runtime = {
  bitsOf: (x: number): number => (word.setFloat32(0, x), word.getUint32(0)),
  floatOf: (bits: number): number => (word.setUint32(0, bits), word.getFloat32(0)),
  ones: (x: number): number => x.toString(2).replaceAll('0', '').length,
  divisor(x: number): number {
    if (x === 0) throw new Fault('an integer is divided by zero');
    return x;
  },
  shift(count: number): number {
    if (count < 0 || count > 31) throw new Fault(`a shift by ${count} is undefined`);
    return count;
  },
};

// prettier-ignore
const formulas: Partial<Record<Operation | `${Operation}.integer` | `${Operation}.truth`, string>> = {
  add: '$0 + $1', sub: '$0 - $1', mul: '$0 * $1', div: '$0 / $1', neg: '-$0',
  exactAdd: '$0 + $1', exactSub: '$0 - $1', exactMul: '$0 * $1',
  'mul.integer': 'Math.imul($0, $1)', 'div.integer': '$0 / divisor($1)', rem: '$0 % divisor($1)',
  abs: 'Math.abs($0)', min: 'Math.min($0, $1)', max: 'Math.max($0, $1)', floor: 'Math.floor($0)',
  sqrt: 'Math.sqrt($0)', rsqrt: '1 / Math.sqrt($0)', rsqrtCubed: '$0 ** -1.5',
  exp: 'Math.exp($0)', log: 'Math.log($0)', sin: 'Math.sin($0)', cos: 'Math.cos($0)',
  lt: '+($0 < $1)', le: '+($0 <= $1)', gt: '+($0 > $1)', ge: '+($0 >= $1)', eq: '+($0 === $1)', ne: '+($0 !== $1)',
  select: '$0 ? $1 : $2', and: '$0 & $1', or: '$0 | $1', xor: '$0 ^ $1', not: '~$0', 'not.truth': '1 - $0',
  shl: '$0 << shift($1)', countOnes: 'ones($0)', leadingZeros: 'Math.clz32($0)',
  convert: '$0', copy: '$0', splat: '$0', bitcast: 'floatOf($0)', 'bitcast.integer': 'bitsOf($0)',
  localIndex: 'local', groupIndex: 'group',
};

// prettier-ignore
const atomicFormulas: Record<AtomicOperation, string> = {
  add: 'old + $0', min: 'Math.min(old, $0)', max: 'Math.max(old, $0)', and: 'old & $0', or: 'old | $0', exchange: '$0',
};

function rounded({ type }: Register, value: string): string {
  if (type.startsWith('f32')) return `Math.fround(${value})`;
  if (type === 'u32') return `(${value}) >>> 0`;
  return type === 'i32' ? `(${value}) | 0` : value;
}

function name({ id, constant }: Register): string {
  return constant === undefined ? `r${id}` : `(${Object.is(constant, -0) ? '-0' : constant})`;
}

const hasLanes = ({ type }: Register): boolean => isPack(type) || isMask(type);
const laneOf = (register: Register, k: number): string =>
  hasLanes(register) && register.constant === undefined ? `${name(register)}[${k}]` : name(register);
const lanes = (count: number, each: (k: number) => string): string[] =>
  Array.from({ length: count }, (_, k) => each(k));

function expression(op: Operation, result: Register, operands: readonly Register[]): string {
  const { type } = result;
  if (op === 'pack') return `[${operands.map(name).join(', ')}]`;
  if (op === 'lane') return laneOf(operands[0], operands[1].constant ?? 0);
  if (op === 'lowHalf' || op === 'highHalf') {
    const first = op === 'lowHalf' ? 0 : laneCount(type);
    return `[${lanes(laneCount(type), (k) => laneOf(operands[0], first + k)).join(', ')}]`;
  }
  const kind = type === 'u32' || type === 'i32' ? 'integer' : type === 'bool' || isMask(type) ? 'truth' : undefined;
  const shiftRight = type === 'u32' ? '$0 >>> shift($1)' : '$0 >> shift($1)';
  const formula = (kind && formulas[`${op}.${kind}`]) ?? formulas[op] ?? shiftRight;
  const inLane = (k: number): string =>
    rounded(
      result,
      formula.replace(/\$(\d)/g, (_, n: string) => laneOf(operands[+n], k)),
    );
  return hasLanes(result)
    ? `[${lanes(isMask(type) ? maskSize(type) / 4 : laneCount(type), inLane).join(', ')}]`
    : inLane(0);
}

export function threadOf(program: Program): ThreadStart {
  let sites = 0;
  const wait = (): string => `yield [${sites++}, 'barrier'];`;
  const block = (instructions: Block): string => `{\n${instructions.map(statement).join('\n')}\n}`;

  function statement(instruction: Instruction): string {
    const { results, operands } = instruction;
    const [result] = results.map(name);
    const [first, second, third] = operands.map(name);
    const [memory, at] =
      'memory' in instruction
        ? [`m${instruction.memory.id}`, `${first} * ${instruction.memory.width} + ${instruction.offset}`]
        : [];
    switch (instruction.kind) {
      case 'compute':
        return `let ${result} = ${expression(instruction.op, results[0], operands)};`;
      case 'assign':
        return `${name(instruction.target)} = ${expression('copy', instruction.target, operands)};`;
      case 'load': {
        const load = (k: number): string => `${memory}.load(${at} + ${k})`;
        if (hasLanes(results[0])) return `const ${result} = [${lanes(laneCount(results[0].type), load).join(', ')}];`;
        return results.map((register, k) => `const ${name(register)} = ${load(k)};`).join(' ');
      }
      case 'store': {
        const values = operands.slice(1).flatMap((value) => lanes(laneCount(value.type), (k) => laneOf(value, k)));
        return values.map((value, k) => `${memory}.store(${at} + ${k}, ${value});`).join(' ');
      }
      case 'uniformLoad':
        return `${wait()} const ${result} = ${memory}.load(${at}); ${wait()}`;
      case 'atomic':
        return `const ${result} = ${memory}.update(${at}, (old) => ${atomicFormulas[instruction.op].replace('$0', second)});`;
      case 'subgroup': {
        const answer = results.length > 1 ? `[${results.map(name).join(', ')}]` : result;
        return `const ${answer} = yield [${sites++}, '${instruction.op}', ${operands.map(name).join(', ')}];`;
      }
      case 'barrier':
        return wait();
      case 'if':
        return `if (${first}) ${block(instruction.body)} else ${block(instruction.otherwise)}`;
      case 'loop': {
        const count = result ? `let ${result} = ${first}; ${result} < ${second}; ${result} += ${third}` : ';;';
        return `for (${count}) ${block(instruction.body)}`;
      }
      case 'break':
        return 'break;';
    }
  }

  const memories = [...program.buffers, ...program.arrays].map(({ id }) => `m${id}`);
  const source = `return function* (group, local, [${program.scalars.map(name).join()}], [${memories.join()}]) ${block(program.body)}`;
  // The source holds only register numbers and numeric constants, never a user's text.
  // eslint-disable-next-line @typescript-eslint/no-implied-eval
  const bind = new Function(...Object.keys(runtime), source) as (...functions: unknown[]) => ThreadStart;
  return bind(...Object.values(runtime));
}
