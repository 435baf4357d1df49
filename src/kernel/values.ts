/** What holds for every traced value: scalars, vectors, and plain arrays and objects of them. */
import { isMask } from './ir.js';
import { fail, identifier, recorder } from './recorder.js';
import type { Bool, Numeric, Real } from './scalar.js';
import { Composite, Scalar, compute, constant, lift } from './scalar.js';

/** The scalars of a value, in order. Absent fields of an object are passed over. */
export function flatten(value: unknown): Scalar[] {
  if (value instanceof Composite) return value.parts();
  if (value === undefined) return [];
  if (typeof value !== 'object' || value === null) {
    fail(`expected a traced value but got a ${typeof value}; give it a type, as in f32(0)`);
  }
  return Object.values(value).flatMap(flatten);
}

/** The scalars of `value`, in the order of the fields of `model`. */
export function flattenLike(model: unknown, value: unknown): Scalar[] {
  if (model === undefined) return [];
  if (model instanceof Composite) {
    const expected = model.parts();
    const parts = typeof value === 'number' && model instanceof Scalar ? [value] : flatten(value);
    if (parts.length !== expected.length) fail(`expected a value of ${expected.length} scalars, not ${parts.length}`);
    return parts.map((part, k) => lift(expected[k].type, part));
  }
  if (typeof value !== 'object' || value === null) fail('expected an array or an object of traced values');
  return Object.entries(model as object).flatMap(([key, field]) => flattenLike(field, Reflect.get(value, key)));
}

/** A value of the same shape, with `change` applied to each scalar. */
export function mapScalars<V>(value: V, change: (part: Scalar, index: number) => Scalar): V {
  const parts = flatten(value).map(change);
  const rebuild = (model: unknown): unknown => {
    if (model instanceof Composite) return model.withParts(parts.splice(0, model.parts().length));
    if (model === undefined) return undefined;
    if (Array.isArray(model)) return model.map(rebuild);
    return Object.fromEntries(Object.entries(model as object).map(([key, field]) => [key, rebuild(field)]));
  };
  return rebuild(value) as V;
}

type OrNumber<V> = V extends Scalar ? V | number : V;

/** A variable stands for its value at the moment of each use. `get` keeps the present one. */
export type Variable<V> = V & {
  get(): V;
  set(value: V | OrNumber<V>): void;
  increase(amount: V extends { add(other: infer A): unknown } ? A : never): void;
};

/** A value that can change, and so outlive a branch or a turn of a loop. `name` shows in the printed source. */
export function variable<V extends object>(initial: V | Variable<V>, name = 'v'): Variable<V> {
  const current = mapScalars<V>(initial, (part) => {
    const register = recorder().register(part.type, { name: identifier(name), mutable: true });
    recorder().emit({ kind: 'compute', op: 'copy', results: [register], operands: [part.register] });
    return new Scalar(register);
  });
  const targets = flatten(current);
  const copy = (part: Scalar): Scalar => compute('copy', part.type, [part]);
  const set = (value: unknown): void => {
    // Copies come first, so that setting (x, y) to (y, x) swaps them.
    const parts = flattenLike(current, value).map((part) => (part.register.mutable ? copy(part) : part));
    parts.forEach((part, k) => {
      recorder().emit({ kind: 'assign', target: targets[k].register, results: [], operands: [part.register] });
    });
  };
  return Object.defineProperties(current, {
    get: { value: () => mapScalars(current, copy) },
    set: { value: set },
    increase: { value: (amount: unknown) => set((current as Numeric<unknown>).add(amount)) },
  }) as Variable<V>;
}

/** `chosen` where the condition holds and `otherwise` elsewhere. Both are always evaluated. */
export function select<V extends object>(condition: Bool, chosen: V, otherwise: NoInfer<V | OrNumber<V>>): V {
  const truth: Scalar = condition;
  if (!(truth instanceof Scalar) || !(truth.type === 'bool' || isMask(truth.type)))
    fail('select needs a traced condition');
  const others = flattenLike(chosen, otherwise);
  return mapScalars(chosen, (part, k) => compute('select', part.type, [condition, part, others[k]]));
}

/** Zero, in the shape and the types of `model`. */
export const zeroLike = <V>(model: V): V => mapScalars(model, (part) => constant(part.type, 0));

export const sqrt = <S extends Numeric<S>>(x: Numeric<S> & S): S => x.sqrt();
export const rsqrt = <S extends Numeric<S>>(x: Numeric<S> & S): S => x.rsqrt();
export const square = <S extends Numeric<S>>(x: Numeric<S> & S): S => x.mul(x);
export const cube = <S extends Numeric<S>>(x: Numeric<S> & S): S => x.mul(x).mul(x);

/** Whether no scalar of a value is infinite or NaN. It goes by the bits, as shader compilers assume that neither occurs. */
export function allFinite(value: object): Bool {
  const narrowed = (part: Real): Real => (part.type === 'f64' ? part.exactMul(2 ** -900).to('f32') : part);
  const finite = (part: Real): Bool => narrowed(part).bitcast('u32').and(0x7f800000).ne(0x7f800000);
  return (flatten(value) as Real[]).map(finite).reduce((all, next) => all.and(next));
}
