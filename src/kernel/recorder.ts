/** Collects the instructions of the kernel that is being traced, and guards against misuse while it does. */
import { VirialError } from '../errors.js';
import type { Block, Capabilities, Instruction, Memory, Register, ScalarType } from './ir.js';
import { innerBlocks, isPack, packSize } from './ir.js';

export class Recorder {
  readonly body: Block = [];
  readonly arrays: Memory[] = [];
  /** Loops around the instruction that comes next. */
  loopDepth = 0;
  /** Sees each instruction, and may give a truth to stand in for its result: see checked.ts. */
  watcher?: (instruction: Instruction) => boolean | undefined;
  private readonly open: Block[] = [this.body];
  private count = 0;

  constructor(
    readonly name: string,
    readonly capabilities: Capabilities,
    readonly threads: number,
  ) {}

  nextId(): number {
    return this.count++;
  }

  /** A new register that lives in the innermost open block. */
  register(type: ScalarType, details: Pick<Register, 'name' | 'mutable'> = {}): Register {
    this.require(type);
    return { id: this.nextId(), type, scope: this.open.at(-1), ...details };
  }

  require(type: ScalarType): void {
    if (type === 'f64' && !this.capabilities.float64) fail('this device has no float64; use f32 or twoFloat');
    if (!isPack(type)) return;
    const { simd, packBytes = 16 } = this.capabilities;
    if (!simd) fail('packs need the simd capability; use plain f32 or f64 here');
    if (packSize(type) > packBytes) fail(`this device has no ${type}; widestLanes() says how wide a pack may be`);
  }

  emit(instruction: Instruction): boolean | undefined {
    const used = instruction.kind === 'assign' ? [instruction.target, ...instruction.operands] : instruction.operands;
    if (used.some(({ scope }) => scope && !this.open.includes(scope))) {
      fail('a value is used outside the block that made it; declare a variable() before the block and set it inside');
    }
    this.open[this.open.length - 1].push(instruction);
    return this.watcher?.(instruction);
  }

  /** Records what `build` does as a block of its own. */
  block(build: () => void): Block {
    const block: Block = [];
    this.open.push(block);
    build();
    this.open.pop();
    return block;
  }
}

let active: Recorder | undefined;

export function recorder(): Recorder {
  if (!active) throw new VirialError('traced values exist only inside a kernel; move this into the kernel’s function');
  return active;
}

export function fail(problem: string): never {
  throw new VirialError(active ? `kernel ${active.name}: ${problem}` : problem);
}

/** Runs `build` with `target` listening, then drops the computations and loads whose results nothing reads. */
export function record(target: Recorder, build: () => unknown): void {
  const outer = active;
  active = target;
  try {
    if (build() instanceof Promise) fail('its function must not be async');
  } finally {
    active = outer;
  }
  prune(target.body, new Set());
}

function prune(block: Block, needed: Set<Register>): void {
  const kept: Block = [];
  for (const instruction of block.toReversed()) {
    const pure = instruction.kind === 'compute' || instruction.kind === 'load';
    if (pure && !instruction.results.some((result) => needed.has(result))) continue;
    for (const inner of innerBlocks(instruction)) prune(inner, needed);
    for (const operand of instruction.operands) needed.add(operand);
    if (instruction.kind === 'assign') needed.add(instruction.target);
    kept.push(instruction);
  }
  block.length = 0;
  for (const instruction of kept.reverse()) block.push(instruction);
}

/** A name with nothing left in it that could mean something in a kernel's source. */
export function identifier(name: string): string {
  const plain = name.replace(/[^A-Za-z0-9]/g, '').slice(0, 60);
  return /^[A-Za-z]/.test(plain) ? plain : `v${plain}`;
}
