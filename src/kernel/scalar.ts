/** The traced scalar. Calling a method records an instruction; every other value type is built from these. */
import type { Operation, PackType, Register, ScalarType, StorageType } from './ir.js';
import { isMask, isPack, laneCount, laneType, maskFor, maskTypes, packTypes } from './ir.js';
import { fail, recorder } from './recorder.js';

/** A value made of scalars, which variables, buffers and `select` take apart and put together again. */
export abstract class Composite {
  abstract parts(): Scalar[];
  abstract withParts(parts: Scalar[]): Composite;

  valueOf(): never {
    return fail('a traced value met a JavaScript operator; use its methods instead, such as a.add(b) or a.lt(b)');
  }

  /** JavaScript calls this for the index in `a[i]`, and would then go on with a property of that name. */
  toString(): never {
    return fail('a traced value was used as a JavaScript index or text; for an array write a.at(i) and a.set(i, x)');
  }
}

/** The arithmetic that scalars and two-float numbers share, so that a formula can be written once for both. */
export interface Numeric<Self> extends Composite {
  add(other: Self | number): Self;
  sub(other: Self | number): Self;
  mul(other: Self | number): Self;
  div(other: Self | number): Self;
  neg(): Self;
  abs(): Self;
  sqrt(): Self;
  rsqrt(): Self;
}

/** A number as wide as the device has: float64, or two floats. */
export interface Wide extends Numeric<Wide> {
  exactAdd(other: Wide | number): Wide;
  exactSub(other: Wide | number): Wide;
  lt(other: Wide | number): Bool;
  gt(other: Wide | number): Bool;
  to<T extends StorageType>(type: T): Scalar<T>;
}

export type F32 = Scalar<'f32'>;
export type F64 = Scalar<'f64'>;
export type I32 = Scalar<'i32'>;
export type U32 = Scalar<'u32'>;
export type Bool = Scalar<'bool'>;
/** A float of either size, or a pack of them. */
export type Real = Scalar<'f32' | 'f64' | PackType>;

type Operand<T extends ScalarType> = Scalar<T> | number;

const floats: ScalarType[] = ['f32', 'f64'];
const integers: ScalarType[] = ['i32', 'u32'];
const reals: ScalarType[] = [...floats, ...packTypes];
const numbers: ScalarType[] = [...reals, ...integers];
const bits: ScalarType[] = [...integers, 'bool', ...maskTypes];

export function compute<T extends ScalarType>(op: Operation, type: T, operands: Scalar[]): Scalar<T> {
  const result = recorder().register(type);
  const registers = operands.map((operand) => operand.register);
  const standIn: unknown = recorder().emit({ kind: 'compute', op, results: [result], operands: registers });
  return (standIn ?? new Scalar(result)) as Scalar<T>;
}

export function constant<T extends ScalarType>(type: T, value: number): Scalar<T> {
  const rounded = type.startsWith('f32') ? Math.fround(value) : value;
  const fits = type === 'u32' ? value >>> 0 === value : type === 'i32' ? (value | 0) === value : isFinite(rounded);
  if (!fits) fail(`the constant ${value} does not fit in ${type}`);
  recorder().require(type);
  return new Scalar({ id: -1, type, constant: rounded });
}

/** `value` as a scalar of exactly this type: numbers become constants, and nothing is converted. */
export function lift<T extends ScalarType>(type: T, value: Operand<T>): Scalar<T> {
  if (typeof value === 'number') return constant(type, value);
  if (!(value instanceof Scalar)) fail(`expected a ${type}, but got something that is no traced scalar`);
  if (value.type !== type) fail(`expected ${type} but got ${value.type}; convert it first, as in ${type}(x)`);
  return value;
}

export class Scalar<T extends ScalarType = ScalarType> extends Composite {
  readonly type: T;

  constructor(readonly register: Register) {
    super();
    this.type = register.type as T;
  }

  parts(): Scalar[] {
    return [this];
  }
  withParts([part]: Scalar[]): Scalar {
    return new Scalar(part.register);
  }

  private apply(op: Operation, allowed: ScalarType[], ...others: Operand<T>[]): Scalar<T> {
    if (!allowed.includes(this.type)) fail(`${op} is not defined for ${this.type}`);
    return compute(op, this.type, [this, ...others.map((other) => lift(this.type, other))]);
  }

  /** For the functions that SIMD has no instruction for. */
  private laneByLane(op: Operation): Scalar<T> {
    const type: ScalarType = this.type;
    if (!isPack(type)) return this.apply(op, floats);
    const lane = (k: number): Scalar => compute('lane', laneType(type), [this, constant('u32', k)]);
    const results = Array.from({ length: laneCount(this.type) }, (_, k) => lane(k).apply(op, floats));
    return compute('pack', this.type, results);
  }

  /** Comparing packs gives a mask, which is good for `select` and logic but not for `when`. */
  private compare(op: Operation, other: Operand<T>): Bool {
    if (!numbers.includes(this.type)) fail(`${op} is not defined for ${this.type}`);
    return compute(op, isPack(this.type) ? maskFor(this.type) : 'bool', [this, lift(this.type, other)]) as Bool;
  }

  add(other: Operand<T>): Scalar<T> {
    return this.apply('add', numbers, other);
  }
  sub(other: Operand<T>): Scalar<T> {
    return this.apply('sub', numbers, other);
  }
  mul(other: Operand<T>): Scalar<T> {
    return this.apply('mul', numbers, other);
  }
  /** Integers round toward zero. */
  div(other: Operand<T>): Scalar<T> {
    return this.apply('div', numbers, other);
  }
  rem(other: Operand<T>): Scalar<T> {
    return this.apply('rem', integers, other);
  }
  min(other: Operand<T>): Scalar<T> {
    return this.apply('min', numbers, other);
  }
  max(other: Operand<T>): Scalar<T> {
    return this.apply('max', numbers, other);
  }
  neg(): Scalar<T> {
    return this.apply('neg', [...reals, 'i32']);
  }
  abs(): Scalar<T> {
    return this.apply('abs', [...reals, 'i32']);
  }

  /** A sum rounded once, which no compiler may fuse with or reorder among its neighbours. */
  exactAdd(other: Operand<T>): Scalar<T> {
    return this.apply('exactAdd', reals, other);
  }
  exactSub(other: Operand<T>): Scalar<T> {
    return this.apply('exactSub', reals, other);
  }
  exactMul(other: Operand<T>): Scalar<T> {
    return this.apply('exactMul', reals, other);
  }

  sqrt(): Scalar<T> {
    return this.apply('sqrt', reals);
  }
  /** 1 / sqrt(x) for a positive, normal x, to two units in the last place, by the device's fastest means. */
  rsqrt(): Scalar<T> {
    return this.apply('rsqrt', reals);
  }
  /** x^-1.5. In float64 and on the CPU that is quicker than the cube of `rsqrt`, if `rsqrt` is not needed too. */
  rsqrtCubed(): Scalar<T> {
    if (this.type !== 'f32') return this.apply('rsqrtCubed', reals);
    const inverse = this.rsqrt();
    return inverse.mul(inverse).mul(inverse);
  }
  floor(): Scalar<T> {
    return this.apply('floor', reals);
  }
  exp(): Scalar<T> {
    return this.laneByLane('exp');
  }
  log(): Scalar<T> {
    return this.laneByLane('log');
  }
  sin(): Scalar<T> {
    return this.laneByLane('sin');
  }
  cos(): Scalar<T> {
    return this.laneByLane('cos');
  }

  lt(other: Operand<T>): Bool {
    return this.compare('lt', other);
  }
  le(other: Operand<T>): Bool {
    return this.compare('le', other);
  }
  gt(other: Operand<T>): Bool {
    return this.compare('gt', other);
  }
  ge(other: Operand<T>): Bool {
    return this.compare('ge', other);
  }
  eq(other: Operand<T>): Bool {
    return this.compare('eq', other);
  }
  ne(other: Operand<T>): Bool {
    return this.compare('ne', other);
  }

  /** Bitwise on integers and logical on truth values. Both sides are always evaluated. */
  and(other: Operand<T>): Scalar<T> {
    return this.apply('and', bits, other);
  }
  or(other: Operand<T>): Scalar<T> {
    return this.apply('or', bits, other);
  }
  xor(other: Operand<T>): Scalar<T> {
    return this.apply('xor', bits, other);
  }
  not(): Scalar<T> {
    return this.apply('not', bits);
  }

  /** Shifts take a count from 0 to 31. */
  shl(count: Operand<T>): Scalar<T> {
    return this.apply('shl', integers, count);
  }
  shr(count: Operand<T>): Scalar<T> {
    return this.apply('shr', integers, count);
  }
  countOnes(): Scalar<T> {
    return this.apply('countOnes', ['u32']);
  }
  leadingZeros(): Scalar<T> {
    return this.apply('leadingZeros', ['u32']);
  }

  /** The same number in another type. Floats go to integers by truncation and must fit; truth values give 0 or 1. */
  to<U extends StorageType>(type: U): Scalar<U> {
    const from: ScalarType = this.type;
    if (from === type) return new Scalar(this.register);
    if (isPack(from) || isMask(from)) fail(`a ${from} cannot be converted to ${type}`);
    if (from === 'bool') return compute('select', type, [this, constant(type, 1), constant(type, 0)]);
    return compute('convert', type, [this]);
  }

  /** The same 32 bits in another type. */
  bitcast<U extends 'f32' | 'i32' | 'u32'>(type: U): Scalar<U> {
    const from: ScalarType = this.type;
    if (from === type) return new Scalar(this.register);
    if (!['f32', ...integers].includes(from)) fail(`bitcast is not defined for ${from}`);
    return compute(from === 'f32' || type === 'f32' ? 'bitcast' : 'convert', type, [this]);
  }
}
