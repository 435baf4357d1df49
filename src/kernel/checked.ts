/**
 * A user's kernel, which is refused if JavaScript's `if`, `?:`, `&&` or `while` tests a traced value.
 *
 * Every object is true to JavaScript, and is not told of the test. But the test leaves behind a truth value or an integer
 * that no instruction reads. A kernel with such values is traced again with `true` in their place, and then with `false`.
 * If `true` changes nothing and `false` does, JavaScript went by them. A value that was merely left unused changes nothing.
 */
import type { Instruction, Register } from './ir.js';
import type { Kernel, KernelOptions, Parameters, Thread, Traced } from './kernel.js';
import { kernel, trace } from './kernel.js';
import { fail, recorder } from './recorder.js';

/** A trace of so many instructions may be in a `while` that never ends. */
const longTrace = 50_000;

/** A number for each formula, so that a value is known again in another trace. */
type Formulas = Map<string, number>;

/** What one trace does, whatever it computes and drops on the way. */
class Transcript {
  length = 0;
  readonly effects: number[] = [];
  private readonly values = new Map<Register, number>();
  /** The type of each value that a stand-in could replace. Floats are left out, as most kernels drop some. */
  private readonly testable = new Map<number, string>();
  private readonly read = new Set<number | undefined>();

  constructor(private readonly formulas: Formulas) {}

  /** Gives the number of the instruction's formula. */
  add(instruction: Instruction): number {
    const { formulas, values, effects } = this;
    const { kind, operands, results } = instruction;
    const isPure = (kind === 'compute' || kind === 'load') && !results[0].mutable;
    const used = kind === 'assign' ? [instruction.target, ...operands] : operands;
    const formula = JSON.stringify([
      isPure ? results[0].type : [kind, effects.length],
      'op' in instruction && instruction.op,
      'memory' in instruction && [instruction.memory.name, instruction.offset],
      used.map((register) => values.get(register) ?? [register.constant ?? register.name ?? register.id]),
    ]);
    const number = formulas.get(formula) ?? formulas.size;
    formulas.set(formula, number);
    for (const register of used) this.read.add(values.get(register));
    for (const register of results) values.set(register, number);
    if (!isPure) effects.push(number);
    else if (!results[0].type.startsWith('f')) this.testable.set(number, results[0].type);
    this.length++;
    return number;
  }

  /** The values that nothing reads, in a set for each type. */
  unread(): Set<number>[] {
    const byType = new Map<string, Set<number>>();
    for (const [number, type] of this.testable) {
      if (!this.read.has(number)) byType.set(type, (byType.get(type) ?? new Set<number>()).add(number));
    }
    return [...byType.values()];
  }
}

function testsTracedValue(plain: Kernel, { capabilities, groupSize }: Thread): boolean {
  const formulas: Formulas = new Map();
  const attempt = (replaced?: Set<number>, truth?: boolean): { transcript: Transcript; outcome: string } => {
    const transcript = new Transcript(formulas);
    const body: Kernel['body'] = (args, thread) => {
      recorder().watcher = (instruction) => {
        if (transcript.length === longTrace) fail('it is too long to try');
        const number = transcript.add(instruction);
        return replaced?.has(number) ? truth : undefined;
      };
      plain.body(args, thread);
    };
    try {
      trace({ ...plain, body }, capabilities, groupSize);
      return { transcript, outcome: transcript.effects.join() };
    } catch {
      return { transcript, outcome: transcript.length === longTrace ? 'endless' : 'failed' };
    }
  };
  const { transcript, outcome } = attempt();
  return transcript
    .unread()
    .some((values) => attempt(values, true).outcome === outcome && attempt(values, false).outcome !== outcome);
}

/** A kernel: its name, its typed parameters, and a function that records what each thread does. */
export function checkedKernel<P extends Parameters>(
  name: string,
  parameters: P,
  body: (args: Traced<P>, thread: Thread) => void,
  options: KernelOptions = {},
): Kernel<P> {
  const plain = kernel(name, parameters, body, options);
  const watched = (args: Traced<P>, thread: Thread): unknown => {
    const transcript = new Transcript(new Map());
    const check = (): void => {
      if (transcript.unread().length === 0 || !testsTracedValue(plain, thread)) return;
      fail(
        "JavaScript's if, ?:, && or while tests a traced value, and takes every one for true; " +
          'use when(condition, () => ...), select(condition, a, b), a.and(b) or loopWhile',
      );
    };
    recorder().watcher = (instruction) => {
      transcript.add(instruction);
      if (transcript.length === longTrace) check();
      return undefined;
    };
    const returned: unknown = body(args, thread);
    if (transcript.length < longTrace) check();
    return returned;
  };
  return { ...plain, body: watched };
}
