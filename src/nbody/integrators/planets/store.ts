/**
 * Where one thread keeps the bodies of a small system. The same formulas run over either kind of store: registers,
 * whose loops are unrolled while tracing, and memory, whose loops run on the device and so suit any number of bodies.
 */
import type { F64, OutputArray, U32, Variable, Vec3 } from '../../../kernel/index.js';
import { f64, loop, u32, variable, vec3d, zeroLike } from '../../../kernel/index.js';

export type Vector = Vec3<F64>;

/** A body of the system, known while tracing or only on the device. */
export type Index = U32 | number;

/** One value for each body. */
export interface Row<V> {
  at(body: Index): V;
  set(body: Index, value: V): void;
}

export interface Store {
  /** The float64 lanes that the bodies may be spread over, where they are known while tracing. */
  readonly lanes?: number;
  vectors(): Row<Vector>;
  numbers(): Row<F64>;
  each(from: Index, to: Index, visit: (body: Index) => void): void;
}

export const traced = (body: Index): U32 => (typeof body === 'number' ? u32(body) : body);

/** Registers suit so many bodies. */
export const mostInRegisters = 10;

export function registers(count: number, lanes = 1): Store {
  const row = <V extends object>(zero: V): Row<V> => {
    const cells: Variable<V>[] = Array.from({ length: count }, () => variable(zeroLike(zero)));
    return {
      at: (body) => cells[body as number].get(),
      set: (body, value) => cells[body as number].set(value),
    };
  };
  return {
    lanes,
    vectors: () => row(vec3d(0)),
    numbers: () => row(f64(0)),
    each(from, to, visit) {
      for (let body = from as number; body < (to as number); body++) visit(body);
    },
  };
}

/** The rows that a store in memory has room for. Each takes a vector for each body. */
export const rowsInMemory = 24;

export interface Memory extends Store {
  /** Several rows, of which the device chooses one. */
  table(count: number): (row: Index) => Row<Vector>;
}

/** Each of `workers` threads has its own part of `array`: interleaved on a GPU, so that their loads coalesce. */
export function memory(
  array: OutputArray<Vector>,
  count: number,
  worker: U32,
  workers: U32,
  interleaved: boolean,
): Memory {
  const first = worker.mul(count * rowsInMemory);
  let taken = 0;
  const rowAt = (row: Index): Row<Vector> => {
    const cell = (body: Index): U32 => {
      const within = traced(body).mul(rowsInMemory).add(row);
      return interleaved ? within.mul(workers).add(worker) : within.add(first);
    };
    return { at: (body) => array.at(cell(body)), set: (body, value) => array.set(cell(body), value) };
  };
  const table: Memory['table'] = (rows) => {
    const start = taken;
    taken += rows;
    if (taken > rowsInMemory) throw new Error('a small system has more rows than its memory');
    return (row) => rowAt(typeof row === 'number' ? start + row : row.add(start));
  };
  return {
    table,
    vectors: () => table(1)(0),
    numbers() {
      const row = table(1)(0);
      return { at: (body) => row.at(body).x, set: (body, value) => row.set(body, vec3d(value, 0, 0)) };
    },
    each: (from, to, visit) => loop(from, to, visit),
  };
}
