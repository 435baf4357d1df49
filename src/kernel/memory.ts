/** Arrays as a kernel sees them: buffer arguments, memory shared by a group, and memory private to a thread. */
import { when } from './control.js';
import type { AtomicOperation, Memory, PackType, StorageType } from './ir.js';
import { accessWidth, isPack, laneCount } from './ir.js';
import { packTypeOf } from './packs.js';
import { fail, identifier, recorder } from './recorder.js';
import type { Real, U32 } from './scalar.js';
import { Scalar, compute, constant, lift } from './scalar.js';
import type { Type } from './types.js';
import { flatten, mapScalars, variable } from './values.js';

type Index = U32 | number;

export interface InputArray<V> {
  at(index: Index): V;
  /**
   * From floats or tuples of them, the pack that starts `offset` floats into element `index`. The offset is free.
   * It has 16 bytes unless `lanes` says otherwise.
   */
  packAt(index: Index, offset?: number, lanes?: number): Real;
}

export interface OutputArray<V> extends InputArray<V> {
  set(index: Index, value: V | (V extends Scalar ? number : never)): void;
  setPack(index: Index, pack: Real, offset?: number): void;
  /** Changes an integer in one indivisible step, and gives the value that it had. */
  atomic(op: AtomicOperation, index: Index, value: V extends Scalar<'i32' | 'u32'> ? V | number : never): V;
}

/** An array that may be spread over several pages of `pageLength` elements each. */
export class TracedArray<V> implements OutputArray<V> {
  constructor(
    private readonly type: Type<V>,
    private readonly pages: readonly Memory[],
    private readonly pageLength = 0,
  ) {}

  /** Runs `access` on the page that holds `index`, and gives back its results. */
  private onPage(index: Index, types: StorageType[], access: (memory: Memory, at: U32) => Scalar[]): Scalar[] {
    const at = lift('u32', index);
    if (this.pages.length === 1) return access(this.pages[0], at);
    const results = variable<Scalar[]>(types.map((type) => constant(type, 0)));
    const page = at.div(this.pageLength);
    const within = at.rem(this.pageLength);
    this.pages.forEach((memory, k) => when(page.eq(k), () => results.set(access(memory, within))));
    return results.get();
  }

  private requireWritable(): void {
    const [{ writable, name }] = this.pages;
    if (!writable) fail(`${name} is an input; declare it with output() to write to it`);
  }

  at(index: Index): V {
    const { scalar, width } = this.type;
    let standIn: unknown;
    const parts = this.onPage(index, Array<StorageType>(width).fill(scalar), (memory, at) => {
      const registers = Array.from({ length: width }, () => recorder().register(scalar, { name: memory.name }));
      const each = accessWidth(memory);
      for (let offset = 0; offset < width; offset += each) {
        const results = registers.slice(offset, offset + each);
        standIn = recorder().emit({ kind: 'load', memory, offset, results, operands: [at.register] });
      }
      return registers.map((register) => new Scalar(register));
    });
    return (standIn as V | undefined) ?? this.type.assemble(parts);
  }

  set(index: Index, value: unknown): void {
    this.requireWritable();
    const values = this.type.disassemble(value as V).map((part) => part.register);
    this.onPage(index, [], (memory, at) => {
      const each = accessWidth(memory);
      for (let offset = 0; offset < values.length; offset += each) {
        const operands = [at.register, ...values.slice(offset, offset + each)];
        recorder().emit({ kind: 'store', memory, offset, results: [], operands });
      }
      return [];
    });
  }

  atomic(op: AtomicOperation, index: Index, value: Scalar | number): V {
    this.requireWritable();
    const { label, scalar } = this.type;
    if (label !== 'u32' && label !== 'i32') fail(`atomics work on arrays of u32 or i32, not ${label}`);
    const operand = lift(scalar, value as Scalar<StorageType>).register;
    const old = this.onPage(index, [scalar], (memory, at) => {
      const result = recorder().register(scalar);
      memory.atomic = true;
      recorder().emit({ kind: 'atomic', op, memory, offset: 0, results: [result], operands: [at.register, operand] });
      return [new Scalar(result)];
    });
    return this.type.assemble(old);
  }

  private packType(lanes?: number): PackType {
    const { label, scalar } = this.type;
    if (!/^f(32|64)(\[\d+\])?$/.test(label)) fail(`packs come from arrays of f32 or f64, not ${label}`);
    return packTypeOf(scalar, lanes);
  }

  packAt(index: Index, offset = 0, lanes?: number): Real {
    const result = recorder().register(this.packType(lanes));
    const operands = [lift('u32', index).register];
    recorder().emit({ kind: 'load', memory: this.pages[0], offset, results: [result], operands });
    return new Scalar(result);
  }

  setPack(index: Index, pack: Real, offset = 0): void {
    this.requireWritable();
    const type = this.packType(isPack(pack.type) ? laneCount(pack.type) : undefined);
    const operands = [lift('u32', index).register, lift<Real['type']>(type, pack).register];
    recorder().emit({ kind: 'store', memory: this.pages[0], offset, results: [], operands });
  }
}

function declare(space: Memory['space'], type: Pick<Type, 'scalar' | 'width'>, length: number, name: string): Memory {
  if (!Number.isInteger(length) || length < 1) fail(`a ${space} array needs a length of 1 or more, not ${length}`);
  const { scalar, width } = type;
  recorder().require(scalar);
  const id = recorder().nextId();
  const memory = { id, name: identifier(name), space, scalar, width, length, writable: true, atomic: false };
  recorder().arrays.push(memory);
  return memory;
}

/** An array that all threads of a group share. It starts undefined. */
export function shared<V>(type: Type<V>, length: number, name = 'shared'): OutputArray<V> {
  return new TracedArray(type, [declare('shared', type, length, name)]);
}

/** An array of the thread's own, for when an index is known only on the device. It starts undefined. */
export function local<V>(type: Type<V>, length: number, name = 'local'): Omit<OutputArray<V>, 'atomic'> {
  return new TracedArray(type, [declare('private', type, length, name)]);
}

/**
 * The first thread's `value`, for the whole group; also a barrier. A branch or a loop around a barrier may depend
 * only on arguments, the group's index, inputs and values from here, because WebGPU must prove that all threads agree.
 */
export function uniform<V extends object>(value: V): V {
  if (recorder().threads === 1) return mapScalars(value, (part) => compute('copy', part.type, [part]));
  const first = constant('u32', 0).register;
  const stored = flatten(value).map((part) => (part.type === 'bool' ? part.to('u32') : part));
  const cells = stored.map((part) => declare('shared', { scalar: part.type as StorageType, width: 1 }, 1, 'uniform'));
  when(compute('localIndex', 'u32', []).eq(0), () => {
    cells.forEach((memory, k) => {
      recorder().emit({ kind: 'store', memory, offset: 0, results: [], operands: [first, stored[k].register] });
    });
  });
  return mapScalars(value, (part, k) => {
    const result = recorder().register(stored[k].type);
    recorder().emit({ kind: 'uniformLoad', memory: cells[k], offset: 0, results: [result], operands: [first] });
    return part.type === 'bool' ? new Scalar(result).ne(0) : new Scalar(result);
  });
}
