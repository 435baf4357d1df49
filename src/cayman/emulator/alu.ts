/**
 * Executes ALU groups for one wavefront, and holds what lasts only for a clause: PV, the index register, the predicate
 * and the LDS queues. A group reads all of its sources before it writes any result.
 */
import { type Fields, doubleBits, doubleOf } from '../isa/fields.js';
import {
  type AluInstruction,
  type Group,
  type Source,
  channelNames,
  inlineConstants,
  selectors,
} from '../isa/groups.js';
import { queuesFilled, setsPredicate } from '../isa/opcodes.js';
import { isConstant, isQueue, isRegister, pops, queueOf } from '../isa/rules.js';
import { load, modified, onDoubles, onWords, store } from './arithmetic.js';
import type { LocalMemory } from './memory.js';
import { type Column, Fault, type Wavefront, newColumn } from './wavefront.js';

const columns = (count: number): Column[] => Array.from({ length: count }, newColumn);
const zeros = newColumn();
const signBit = 0x80000000;

/** Cuts a float64 to `bits` significant bits. */
function coarsened(value: number, bits: number): number {
  if (bits === 53 || !Number.isFinite(value)) return value;
  const [low, high] = doubleBits(value);
  const step = 2 ** (53 - bits);
  return doubleOf(low - (low % step), high - (high % Math.max(1, step / 2 ** 32)));
}

export class Alu {
  /** What each slot of the last group computed: PV. */
  results = columns(4);
  private pending = columns(4);
  private computed = 0;
  private readonly scratch = columns(12);
  private index?: Int32Array;
  private predicate?: Uint8Array;
  private queues: Column[][] = [[], []];
  private failures: [how: number, mask: bigint][] = [];
  private windows: Fields = {};

  constructor(
    private readonly wave: Wavefront,
    private readonly lds: LocalMemory,
  ) {}

  startClause(windows: Fields): void {
    this.windows = windows;
    this.computed = 0;
    this.index = this.predicate = undefined;
  }

  /** The mask changes only now, for the control-flow instructions that follow. */
  endClause(): void {
    if (this.queues.some((queue) => queue.length > 0)) throw new Fault('the clause leaves a value in an LDS queue');
    for (const [how, mask] of this.failures.splice(0)) {
      this.wave.retire((['pop', 'broken', 'continued', 'killed'] as const)[how], mask);
    }
  }

  /** `operations` are the group's instructions, gathered by the result that they compute. */
  execute({ instructions, literals }: Group, operations: readonly AluInstruction[][]): void {
    const inputs: Column[][] = [];
    const enabled: number[][] = [];
    for (const instruction of instructions) {
      const { slot, sources } = instruction;
      const threads = (enabled[slot] = this.threadsOf(instruction));
      inputs[slot] = sources.map((source, place) =>
        this.read(source, literals, this.scratch[3 * slot + place], threads),
      );
    }
    for (const { sources } of instructions) {
      for (const source of sources) if (pops(source)) this.queues[queueOf(source)].shift();
    }

    let computed = 0;
    for (const parts of operations) {
      const [{ opcode, slot }] = parts;
      if (opcode.form === 'lds') {
        const values = this.lds.execute(parts[0], inputs[slot], enabled[slot]);
        for (let queue = 0; queue < queuesFilled(opcode); queue++) this.queues[queue].push(values[queue]);
      } else if (opcode.name === 'MOVA_INT') this.pending[slot].set(inputs[slot][0]);
      else if (opcode.result) {
        if (opcode.name in onDoubles) this.computeDouble(parts, inputs, enabled[slot]);
        else this.compute(parts, inputs, enabled[slot]);
        for (const part of parts) computed |= 1 << part.slot;
      }
    }

    [this.results, this.pending, this.computed] = [this.pending, this.results, computed];
    for (const instruction of instructions) this.commit(instruction, enabled[instruction.slot]);
    for (const { opcode, slot } of instructions) {
      if (opcode.name !== 'MOVA_INT') continue;
      this.index ??= new Int32Array(zeros);
      for (const lane of enabled[slot]) this.index[lane] = this.results[slot][lane];
    }
  }

  private threadsOf({ predicate: wanted }: AluInstruction): number[] {
    if (wanted === 0) return this.wave.threads;
    const { predicate } = this;
    if (!predicate) throw new Fault('no earlier instruction of this clause sets the predicate');
    return this.wave.threads.filter((lane) => predicate[lane] === (wanted & 1));
  }

  private indexed(register: number, channel: number, lane: number): Column {
    if (!this.index) throw new Fault('no earlier MOVA_INT in this clause loads ar');
    const number = register + this.index[lane];
    if (number < 0 || number > 127) throw new Fault(`r${register}[ar] is r${number}, which is out of bounds`, lane);
    return this.wave.register(number, channel);
  }

  private constant({ selector, channel }: Source): number {
    const [window, offset] = [(selector - selectors.window) >> 5, selector & 31];
    const [bank, line, mode] = ['bank', 'line', 'mode'].map((field) => this.windows[field + window]);
    if (mode === 3) throw new Fault('a constant window that follows the loop index cannot be emulated');
    if (offset >= 16 * mode) throw new Fault(`kc${window}[${offset}] is outside the clause's constant window`);
    const words = this.wave.setup.constants[bank];
    const word = words?.[4 * (16 * line + offset) + channel];
    if (word !== undefined) return word;
    const name = `cb${bank}[${16 * line + offset}].${channelNames[channel]}`;
    throw new Fault(`${name} is out of bounds: the buffer has ${words?.length ?? 0} words; is an argument missing?`);
  }

  private read(source: Source, literals: number[], scratch: Column, threads: readonly number[]): Column {
    const { selector, channel, relative, negate, absolute } = source;
    let column = scratch;
    if (threads.length === 0) return scratch;
    if (relative) for (const lane of threads) scratch[lane] = this.indexed(selector, channel, lane)[lane];
    else if (isRegister(source)) column = this.wave.register(selector, channel);
    else if (isConstant(source)) scratch.fill(this.constant(source));
    else if (isQueue(source)) {
      column = this.queues[queueOf(source)][0];
      if (!column) throw new Fault('reads an LDS queue that is empty');
    } else if (selector === selectors.previous) {
      if (!(this.computed & (1 << channel))) throw new Fault(`the last group computed no pv.${channelNames[channel]}`);
      column = this.results[channel];
    } else scratch.fill(inlineConstants.get(selector) ?? literals[channel]);
    if (!negate && !absolute) return column;
    for (const lane of threads) scratch[lane] = (absolute ? column[lane] & ~signBit : column[lane]) ^ (negate << 31);
    return scratch;
  }

  private compute(parts: AluInstruction[], inputs: Column[][], threads: readonly number[]): void {
    const [{ opcode, slot }] = parts;
    const operation = onWords[opcode.name];
    const result = this.pending[slot];
    for (const part of opcode.shape === 'dot' ? parts : [parts[0]]) {
      const [a, b = zeros, c = zeros] = inputs[part.slot];
      if (part.slot === slot) for (const lane of threads) result[lane] = operation(a[lane], b[lane], c[lane]);
      else for (const lane of threads) result[lane] = store(load(result[lane]) + load(operation(a[lane], b[lane], 0)));
    }
    for (let copy = 1; copy < parts.length; copy++) this.pending[parts[copy].slot].set(result);
  }

  private computeDouble(parts: AluInstruction[], inputs: Column[][], threads: readonly number[]): void {
    const [{ opcode, slot }] = parts;
    const operation = onDoubles[opcode.name];
    const [high, low] = [inputs[slot], inputs[parts[parts.length - 1].slot]];
    for (const lane of threads) {
      const [a, b, c] = opcode.operands.map((type, place) => {
        return type === 'f' ? load(high[0][lane]) : doubleOf(low[place][lane], high[place][lane]);
      });
      const value =
        opcode.shape === 'root'
          ? coarsened(operation(doubleOf(high[1][lane], high[0][lane]), 0, 0), this.wave.setup.estimateBits)
          : operation(a, b, c);
      const words = opcode.result === 'd' ? doubleBits(value) : [value, value];
      for (const part of parts) this.pending[part.slot][lane] = words[part.slot & 1];
    }
  }

  private commit(instruction: AluInstruction, threads: readonly number[]): void {
    const { opcode, slot, register, relative, write, clamp, modifier, updateExec, updatePred } = instruction;
    const result = this.results[slot];
    if (updatePred) {
      this.predicate ??= new Uint8Array(zeros);
      for (const lane of threads) this.predicate[lane] = Number(result[lane] === 0);
    }
    if (updateExec) {
      const failed = threads.reduce((mask, lane) => (result[lane] === 0 ? mask : mask | (1n << BigInt(lane))), 0n);
      this.failures.push([modifier, failed]);
    }
    if ((clamp || modifier) && !setsPredicate(opcode)) {
      for (const lane of threads) result[lane] = modified(result[lane], modifier, clamp);
    }
    if (!write || !opcode.result) return;
    if (relative) for (const lane of threads) this.indexed(register, slot, lane)[lane] = result[lane];
    else {
      const column = this.wave.register(register, slot);
      for (const lane of threads) column[lane] = result[lane];
    }
  }
}
