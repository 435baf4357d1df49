/**
 * C with the vector types of gcc and clang, for a program without barriers or subgroup operations.
 *
 * The source defines `int run(slots, first, last)`, which runs the threads of groups `first` up to `last` one after
 * another, and tells whether one divided an integer by zero. The slots have 8 bytes each: the address of each buffer,
 * then each scalar. It must be compiled with `cFlags`, so that every sum is rounded as it is written.
 */
import type { Block, Instruction, Memory, Program, ScalarType } from '../../kernel/ir.js';
import { isMask, isPack, laneCount } from '../../kernel/ir.js';
import type { Dialect } from '../dialect.js';
import { cDeclare, cSpellings, cType, lines, nameOf } from '../dialect.js';
import type { Compute } from '../fusion.js';
import { fusions, multiplyAdd } from '../fusion.js';
import { printProgram } from '../printer.js';
import { cFunctions, vectorTypes } from './c-functions.js';

export const cFlags = ['-std=gnu11', '-fno-fast-math', '-ffp-contract=off', '-fno-math-errno', '-fwrapv', '-w'];

export interface CFeatures {
  readonly fusedMultiplyAdd: boolean;
}

const typeName = (type: ScalarType): string => (isPack(type) || isMask(type) ? type : cType(type));
const isFloat = (type: ScalarType): boolean => type.startsWith('f');

const comparisons = ['lt', 'le', 'gt', 'ge', 'eq', 'ne'];
const builtIn = ['sqrt', 'floor', 'exp', 'log', 'sin', 'cos'];
const packCalls = ['splat', 'select', 'abs', 'floor', 'min', 'max', 'sqrt', 'rsqrt', 'rsqrtCubed'];

const spell: Dialect['spell'] = (op, type, operands) => {
  const from = operands[0]?.type;
  const all = operands.map((_, k) => `$${k}`).join(', ');
  if (isMask(type)) return comparisons.includes(op) ? `($T)(${cSpellings[op]})` : undefined;
  if (isPack(type)) {
    if (op === 'pack') return `($T){${all}}`;
    if (op === 'lowHalf' || op === 'highHalf') {
      const first = op === 'lowHalf' ? 0 : laneCount(type);
      return `($T){${Array.from({ length: laneCount(type) }, (_, k) => `$0[${first + k}]`).join(', ')}}`;
    }
    if (op === 'multiplyAdd') return `fma_${type}(${all})`;
    if (op === 'select' && from === 'bool') return undefined;
    return packCalls.includes(op) ? `${op}_${type}(${all})` : undefined;
  }
  if (op === 'min' || op === 'max') return `${op}_${type}(${all})`;
  if (isFloat(type)) {
    const suffix = type === 'f32' ? 'f' : '';
    if (builtIn.includes(op)) return `__builtin_${op}${suffix}($0)`;
    if (op === 'abs') return `__builtin_fabs${suffix}($0)`;
    if (op === 'multiplyAdd') return `__builtin_fma${suffix}(${all})`;
    if (op === 'rsqrt') return `1 / __builtin_sqrt${suffix}($0)`;
    return undefined;
  }
  if (op === 'select' && type !== 'bool') return `select_${type}(${all})`;
  if (op === 'convert' && isFloat(from)) return `${type}_of_${from}($0)`;
  const isSafeDivisor = (operands[1]?.constant ?? 0) > 0;
  return (op === 'div' || op === 'rem') && !isSafeDivisor ? `${op}_${type}(${all})` : undefined;
};

function frame(program: Program, functions: string, statements: string): string {
  const { buffers, scalars, arrays } = program;
  const pointerType = ({ writable, scalar }: Memory): string => `${writable ? '' : 'const '}${cType(scalar)} *`;
  const parameters = [
    ...buffers.map((memory) => `${pointerType(memory)}restrict ${nameOf(memory)}`),
    ...scalars.map((register) => `const ${cType(register.type)} ${nameOf(register)}`),
  ];
  const values = [...buffers.map(() => 'buffer'), ...scalars.map(({ type }) => type)];
  const array = (memory: Memory): string =>
    `  ${cType(memory.scalar)} ${nameOf(memory)}[${(memory.length ?? 1) * memory.width}] __attribute__((aligned(64)));`;
  const text = functions + statements;
  return lines(
    `// ${program.name}`,
    'typedef unsigned int uint;\ntypedef _Bool bool;\ntypedef __SIZE_TYPE__ size_t;\nenum { false, true };',
    'typedef union { void *buffer; float f32; double f64; int i32; uint u32; } Slot;',
    ...Object.entries(vectorTypes).map(([name, definition]) => text.includes(name) && definition),
    'static int dividedByZero;',
    functions,
    `static void ${program.name}_groups(uint group, const uint last,\n    ${parameters.join(',\n    ')}) {`,
    ...arrays.map(array),
    `  for (; group < last; group++) for (uint local = 0; local < ${program.threads}; local++) {`,
    statements.replace(/^/gm, '  '),
    '  }\n}',
    'int run(const Slot *slots, uint first, uint last) {',
    `  ${program.name}_groups(first, last, ${values.map((field, k) => `slots[${k}].${field}`).join(', ')});`,
    '  return dividedByZero && __atomic_exchange_n(&dividedByZero, 0, __ATOMIC_RELAXED);\n}',
  );
}

const c: Dialect = {
  type: typeName,
  vector: (_, [only]) => only,
  suffixes: { f32: 'f', u32: 'u' },
  packLiteral: (type, lane) => `splat_${type}(${lane})`,
  spell,
  // prettier-ignore
  spellings: {
    ...cSpellings,
    'abs.i32': '$0 < 0 ? -$0 : $0', 'rsqrtCubed.f64': '1 / ($0 * __builtin_sqrt($0))', lane: '$0[$1]',
    'and.bool': '$0 & $1', 'or.bool': '$0 | $1', shl: '$0 << ($1 & 31)', shr: '$0 >> ($1 & 31)',
    countOnes: '(uint)__builtin_popcount($0)', leadingZeros: 'leading_zeros($0)',
    bitcast: '($T)bits_of($0)', 'bitcast.f32': 'float_of($0)', localIndex: 'local', groupIndex: 'group',
  },
  declare: cDeclare,
  cell(memory, index, offset, type) {
    const start = memory.width > 1 || offset > 0 ? `(size_t)${index}` : index;
    const scalar = `${nameOf(memory)}[${start}${memory.width > 1 ? ` * ${memory.width}` : ''}${offset ? ` + ${offset}` : ''}]`;
    return isPack(type) ? `*(${type} *)&${scalar}` : scalar;
  },
  atomic(op, cell, value, { scalar }) {
    if (op === 'min' || op === 'max') return `${op}_atomic_${scalar}(&${cell}, ${value})`;
    return `__atomic_${op === 'exchange' ? 'exchange_n' : `fetch_${op}`}(&${cell}, ${value}, __ATOMIC_ACQ_REL)`;
  },
  atomicCells: {
    load: (cell) => `__atomic_load_n(&${cell}, __ATOMIC_RELAXED)`,
    store: (cell, value) => `__atomic_store_n(&${cell}, ${value}, __ATOMIC_RELAXED)`,
  },
  barrier: '#error the CPU interprets a kernel that has barriers',
  endlessLoop: 'for (;;)',
  functions: cFunctions,
  frame,
};

/** The same block with its products fused, and with one scalar or pack in each load and store. */
function lowered(body: Block, fused: Map<Instruction, Compute>): Block {
  const absorbed = new Set<Instruction>(fused.values());
  const lower = (step: Instruction): Instruction[] => {
    const [index, ...values] = step.operands;
    switch (step.kind) {
      case 'compute': {
        const product = fused.get(step);
        if (product) return multiplyAdd(step, product);
        return absorbed.has(step) ? [] : [step];
      }
      case 'load':
        return step.results.map((result, k) => ({ ...step, offset: step.offset + k, results: [result] }));
      case 'store':
        return values.map((value, k) => ({ ...step, offset: step.offset + k, operands: [index, value] }));
      case 'if':
        return [{ ...step, body: step.body.flatMap(lower), otherwise: step.otherwise.flatMap(lower) }];
      case 'loop':
        return [{ ...step, body: step.body.flatMap(lower) }];
      default:
        return [step];
    }
  };
  return body.flatMap(lower);
}

export function printC(program: Program, { fusedMultiplyAdd }: CFeatures): string {
  const fused = fusions(program.body, (type) => fusedMultiplyAdd && isFloat(type));
  return printProgram({ ...program, body: lowered(program.body, fused) }, c);
}
