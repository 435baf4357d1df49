/**
 * Prints a program without barriers or subgroup operations as WebAssembly text.
 *
 * The module exports `run(arguments, arrays, first, last)`, which runs the threads of groups `first` up to `last` one
 * after another. At address `arguments` lie 8-byte slots: the address of each buffer, then each scalar. At `arrays`
 * there is room for the shared and private arrays.
 */
import type { Block, Instruction, Memory, Operation, Program, Register, ScalarType } from '../kernel/ir.js';
import { arrayBytes, byteSize, instructionsOf, isPack } from '../kernel/ir.js';
import { nameOf } from './dialect.js';
import type { Compute } from './fusion.js';
import { fusions } from './fusion.js';

export interface WasmFeatures {
  readonly sharedMemory: boolean;
  /** Relaxed SIMD's multiply-add. */
  readonly fusedMultiplyAdd: boolean;
}

const isInteger = (type: ScalarType): boolean => type === 'i32' || type === 'u32' || type === 'bool';
const valueType = (type: ScalarType): string =>
  isInteger(type) ? 'i32' : type === 'f32' || type === 'f64' ? type : 'v128';
const prefixOf = (type: ScalarType): string => (isPack(type) ? type : valueType(type));

/** Where each of the arrays starts, and last where they end. */
export function arrayOffsets({ arrays }: Program): number[] {
  const offsets = [0];
  for (const array of arrays) offsets.push(offsets[offsets.length - 1] + 16 * Math.ceil(arrayBytes(array) / 16));
  return offsets;
}

function constant(type: ScalarType, value: number): string {
  const text = Object.is(value, -0) ? '-0' : String(value);
  if (!isPack(type)) return `(${valueType(type)}.const ${text})`;
  return `(v128.const ${type} ${`${text} `.repeat(type === 'f32x4' ? 4 : 2)})`;
}

const get = (register: Register): string =>
  register.constant === undefined ? `(local.get $${nameOf(register)})` : constant(register.type, register.constant);
const set = (register: Register, value: string): string => `(local.set $${nameOf(register)} ${value})`;

function convert(from: ScalarType, to: ScalarType, value: string): string {
  const sign = from === 'u32' || to === 'u32' ? 'u' : 's';
  if (isInteger(from)) return isInteger(to) ? value : `(${to}.convert_i32_${sign} ${value})`;
  if (isInteger(to)) return `(i32.trunc_sat_${from}_${sign} ${value})`;
  return `(${to}.${to === 'f64' ? 'promote' : 'demote'}_${from} ${value})`;
}

// prettier-ignore
const renamed: Partial<Record<Operation, string>> = {
  exactAdd: 'add', exactSub: 'sub', exactMul: 'mul', countOnes: 'popcnt', leadingZeros: 'clz',
};
const signed: Operation[] = ['div', 'rem', 'shr', 'lt', 'le', 'gt', 'ge'];
const imported: Operation[] = ['exp', 'log', 'sin', 'cos'];

function expression({ op, results: [result], operands }: Compute): string {
  const [a, b, c] = operands.map(get);
  const type = operands[0]?.type ?? result.type;
  const prefix = prefixOf(type);
  const sign = isInteger(type) ? (type === 'i32' ? '_s' : '_u') : '';
  if (imported.includes(op)) {
    const call = `(call $${op} ${type === 'f64' ? a : convert(type, 'f64', a)})`;
    return type === 'f64' ? call : convert('f64', type, call);
  }
  switch (op) {
    case 'copy':
      return a;
    case 'localIndex':
      return '(local.get $local)';
    case 'groupIndex':
      return '(local.get $group)';
    case 'convert':
      return convert(type, result.type, a);
    case 'bitcast':
      return `(${valueType(result.type)}.reinterpret_${valueType(type)} ${a})`;
    case 'rsqrt':
      return `(${prefix}.div ${constant(type, 1)} (${prefix}.sqrt ${a}))`;
    case 'rsqrtCubed': {
      // In a loop over packs it is quicker if the root and the division do not wait for each other.
      const inverse = `(${prefix}.div ${constant(type, 1)} ${a})`;
      if (isPack(type)) return `(${prefix}.mul (${prefix}.mul (${prefix}.sqrt ${a}) ${inverse}) ${inverse})`;
      return `(${prefix}.div ${constant(type, 1)} (${prefix}.mul ${a} (${prefix}.sqrt ${a})))`;
    }
    case 'select':
      return type === 'mask' ? `(v128.bitselect ${b} ${c} ${a})` : `(select ${b} ${c} ${a})`;
    case 'not':
      return type === 'mask' ? `(v128.not ${a})` : `(i32.xor ${a} (i32.const ${type === 'bool' ? 1 : -1}))`;
    case 'min':
    case 'max':
      if (isPack(type)) return `(${prefix}.p${op} ${a} ${b})`;
      return sign
        ? `(select ${a} ${b} (i32.${op === 'min' ? 'lt' : 'gt'}${sign} ${a} ${b}))`
        : `(${prefix}.${op} ${a} ${b})`;
    case 'neg':
      return sign ? `(i32.sub (i32.const 0) ${a})` : `(${prefix}.neg ${a})`;
    case 'abs':
      return sign ? `(select (i32.sub (i32.const 0) ${a}) ${a} (i32.lt_s ${a} (i32.const 0)))` : `(${prefix}.abs ${a})`;
    case 'splat':
      return `(${result.type}.splat ${a})`;
    case 'lane':
      return `(${type}.extract_lane ${operands[1].constant} ${a})`;
    case 'pack':
      return operands
        .slice(1)
        .reduce(
          (pack, lane, k) => `(${result.type}.replace_lane ${k + 1} ${pack} ${get(lane)})`,
          `(${result.type}.splat ${a})`,
        );
    default:
      return `(${prefix}.${renamed[op] ?? op}${signed.includes(op) ? sign : ''} ${a} ${b ?? ''})`;
  }
}

function fusedExpression(sum: Compute, product: Compute): string {
  const { type } = sum.results[0];
  const productFirst = sum.operands[0] === product.results[0];
  const other = get(sum.operands[productFirst ? 1 : 0]);
  const factors = product.operands.map(get).join(' ');
  if (sum.op === 'add') return `(${type}.relaxed_madd ${factors} ${other})`;
  const difference = `(${type}.relaxed_nmadd ${factors} ${other})`;
  return productFirst ? `(${type}.neg ${difference})` : difference;
}

export function printWasm(program: Program, features: WasmFeatures): string {
  const fused = features.fusedMultiplyAdd ? fusions(program.body, isPack) : new Map<Instruction, Compute>();
  const absorbed = new Set<Instruction>(fused.values());
  let labels = 0;

  const address = ({ width, scalar, ...memory }: Memory, index: Register): string =>
    `(i32.add (local.get $${nameOf(memory)}) (i32.mul ${get(index)} (i32.const ${width * byteSize(scalar)})))`;
  const countedLoop = (label: string, counter: string, end: string, step: string, body: string): string =>
    `(block ${label} (br_if ${label} (i32.ge_u (local.get ${counter}) ${end})) (loop ${label}.turn\n${body}\n` +
    `(br_if ${label}.turn (i32.lt_u (local.tee ${counter} (i32.add (local.get ${counter}) ${step})) ${end}))))`;

  function atomic({ op, memory, operands, results: [old] }: Instruction & { kind: 'atomic' }): string {
    const [at, value] = [address(memory, operands[0]), get(operands[1])];
    if (op !== 'min' && op !== 'max')
      return set(old, `(i32.atomic.rmw.${op === 'exchange' ? 'xchg' : op} ${at} ${value})`);
    const improves = `(i32.${op === 'min' ? 'lt' : 'gt'}_${memory.scalar === 'i32' ? 's' : 'u'} ${value} ${get(old)})`;
    const lost = `(i32.ne ${get(old)} (i32.atomic.rmw.cmpxchg ${at} ${get(old)} ${value}))`;
    return `(loop $retry ${set(old, `(i32.atomic.load ${at})`)} (if ${improves} (then (br_if $retry ${lost}))))`;
  }

  function statement(instruction: Instruction, exit: string): string {
    const { results, operands } = instruction;
    switch (instruction.kind) {
      case 'compute': {
        const product = fused.get(instruction);
        return set(results[0], product ? fusedExpression(instruction, product) : expression(instruction));
      }
      case 'assign':
        return set(instruction.target, get(operands[0]));
      case 'load':
      case 'store': {
        const { kind, memory, offset } = instruction;
        const access = (register: Register, k: number): string =>
          `${valueType(register.type)}.${kind} offset=${(offset + k) * byteSize(memory.scalar)} ${address(memory, operands[0])}`;
        const loads = results.map((result, k) => set(result, `(${access(result, k)})`));
        return [...loads, ...operands.slice(1).map((value, k) => `(${access(value, k)} ${get(value)})`)].join('\n');
      }
      case 'atomic':
        return atomic(instruction);
      case 'if':
        return `(if ${get(operands[0])} (then\n${block(instruction.body, exit)})\n(else\n${block(instruction.otherwise, exit)}))`;
      case 'loop': {
        const label = `$loop${labels++}`;
        const body = block(instruction.body, label);
        if (results.length === 0) return `(block ${label} (loop ${label}.turn\n${body}\n(br ${label}.turn)))`;
        const [start, end, step] = operands.map(get);
        return `${set(results[0], start)}\n${countedLoop(label, `$${nameOf(results[0])}`, end, step, body)}`;
      }
      case 'break':
        return `(br ${exit})`;
      default:
        throw new Error(`WebAssembly has no ${instruction.kind}`);
    }
  }

  function block(instructions: Block, exit: string): string {
    return instructions
      .flatMap((instruction) => (absorbed.has(instruction) ? [] : [statement(instruction, exit)]))
      .join('\n');
  }

  const { buffers, scalars, arrays } = program;
  const registers = [...scalars, ...instructionsOf(program.body).flatMap(({ results }) => results)];
  const slot = (type: string, k: number): string => `(${type}.load offset=${8 * k} (local.get $arguments))`;
  const offsets = arrayOffsets(program);
  const one = '(i32.const 1)';
  const threads = countedLoop('$threads', '$local', `(i32.const ${program.threads})`, one, block(program.body, ''));
  return [
    `(module (import "host" "memory" (memory 1 65536${features.sharedMemory ? ' shared' : ''}))`,
    ...imported.map((name) => `(import "Math" "${name}" (func $${name} (param f64) (result f64)))`),
    '(func (export "run") (param $arguments i32) (param $arrays i32) (param $group i32) (param $last i32) (local $local i32)',
    [...buffers, ...arrays].map((memory) => `(local $${nameOf(memory)} i32)`).join(' '),
    registers.map((register) => `(local $${nameOf(register)} ${valueType(register.type)})`).join(' '),
    ...buffers.map((memory, k) => `(local.set $${nameOf(memory)} ${slot('i32', k)})`),
    ...scalars.map((register, k) => set(register, slot(valueType(register.type), buffers.length + k))),
    ...arrays.map(
      (memory, k) => `(local.set $${nameOf(memory)} (i32.add (local.get $arrays) (i32.const ${offsets[k]})))`,
    ),
    `${countedLoop('$groups', '$group', '(local.get $last)', one, `(local.set $local (i32.const 0))\n${threads}`)}))\n`,
  ].join('\n');
}
