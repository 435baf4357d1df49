/** What the printer needs to know of a language, and the spellings that the C family shares. */
import type {
  AtomicOperation,
  Memory,
  Operation,
  PackType,
  Program,
  Register,
  ScalarType,
  SubgroupOperation,
} from '../kernel/ir.js';

type Spelled = Operation | SubgroupOperation;

/** Templates with `$0`, `$1`, ... for the operands and `$T` for the result's type. `op.type` goes before plain `op`. */
export type Spellings = Partial<Record<Spelled | `${Spelled}.${ScalarType}`, string>>;

export interface Dialect {
  /** The name of a scalar type, or of a vector of two or four. */
  type(scalar: ScalarType, width?: number): string;
  vector(scalar: ScalarType, components: string[]): string;
  /** What follows the digits of a literal. */
  readonly suffixes: Partial<Record<ScalarType, string>>;
  /** A float64 that is not to be printed as its digits. */
  readonly wideLiteral?: (value: number) => string | undefined;
  readonly spellings: Spellings;
  declare(type: string, name: string, qualities: { mutable: boolean; exact: boolean }): string;
  /** A literal with the same number in every lane. */
  packLiteral?(type: PackType, lane: string): string;
  /** For a language that reaches one scalar or pack at a time: the one at this offset in element `index`. */
  cell?(memory: Memory, index: string, offset: number, type: ScalarType): string;
  /** Spells an operation that depends on more than its result's type. */
  spell?(op: Spelled, result: ScalarType, operands: readonly Register[]): string | undefined;
  /** An index into a buffer, as the type in which addresses should be computed. */
  widenIndex?(index: string): string;
  /** Wraps an operand of an exact operation that came from inexact arithmetic. */
  guard?(operand: string): string;
  atomic(op: AtomicOperation, cell: string, value: string, memory: Memory): string;
  /** For a language in which atomic cells cannot be read or written plainly. */
  readonly atomicCells?: { load(cell: string): string; store(cell: string, value: string): string };
  /** For a language with a load of its own between two barriers, which may need a fence `before` it. */
  readonly uniformLoad?: { readonly before: string; load(cell: string): string };
  readonly barrier: string;
  readonly endlessLoop: string;
  unroll?(turns: number): string;
  /** Functions by name, each printed only when something calls it. */
  readonly functions: Readonly<Record<string, string>>;
  /** The whole source, around the functions and the indented statements. */
  frame(program: Program, functions: string, statements: string): string;
}

/** Names end in a number, so that none can be a keyword or another's twin. */
export const nameOf = ({ id, name }: Pick<Register, 'id' | 'name'>): string => (name ? `${name}_${id}` : `t${id}`);
export const entryName = ({ name }: Pick<Program, 'name'>): string => `${name}_kernel`;

/** Joins the parts of a source that are not empty. */
export const lines = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join('\n');

// prettier-ignore
export const cSpellings: Spellings = {
  add: '$0 + $1', sub: '$0 - $1', mul: '$0 * $1', div: '$0 / $1', rem: '$0 % $1', neg: '-$0',
  exactAdd: '$0 + $1', exactSub: '$0 - $1', exactMul: '$0 * $1',
  abs: 'abs($0)', min: 'min($0, $1)', max: 'max($0, $1)', sqrt: 'sqrt($0)', floor: 'floor($0)',
  exp: 'exp($0)', log: 'log($0)', sin: 'sin($0)', cos: 'cos($0)',
  lt: '$0 < $1', le: '$0 <= $1', gt: '$0 > $1', ge: '$0 >= $1', eq: '$0 == $1', ne: '$0 != $1', select: '$0 ? $1 : $2',
  and: '$0 & $1', or: '$0 | $1', xor: '$0 ^ $1', not: '~$0', shl: '$0 << $1', shr: '$0 >> $1',
  'and.bool': '$0 && $1', 'or.bool': '$0 || $1', 'xor.bool': '$0 != $1', 'not.bool': '!$0',
  convert: '($T)$0', copy: '$0',
};

export const cDeclare: Dialect['declare'] = (type, name, { mutable }) => `${mutable ? '' : 'const '}${type} ${name}`;

const cTypes: Partial<Record<ScalarType, string>> = {
  f32: 'float',
  f64: 'double',
  i32: 'int',
  u32: 'uint',
  bool: 'bool',
};
export const cType: Dialect['type'] = (scalar, width = 1) => `${cTypes[scalar]}${width > 1 ? width : ''}`;

/** `atomicAdd` and its like, as CUDA, WGSL and GLSL spell them. */
export const camelAtomic = (op: string): string => `atomic${op[0].toUpperCase()}${op.slice(1)}`;
