/**
 * The instruction list that tracing a kernel leaves behind, and that every back end consumes.
 * Instructions are scalar and in program order. A register is written once, unless it is `mutable`.
 */

/** What memory holds. */
export type StorageType = 'f32' | 'f64' | 'i32' | 'u32';
/** One SIMD register of floats, on devices with the `simd` capability. Beyond 128 bits it needs `packBytes`. */
export type PackType = 'f32x4' | 'f32x8' | 'f32x16' | 'f64x2' | 'f64x4' | 'f64x8';
/** What comparing packs of 128, 256 or 512 bits gives. */
export type MaskType = 'mask' | 'mask256' | 'mask512';
export type TruthType = 'bool' | MaskType;
export type ScalarType = StorageType | PackType | TruthType;

/** What a device can do. Kernels and schedules branch on these, never on a back end's name. */
export interface Capabilities {
  readonly float64: boolean;
  /** Threads in a subgroup (a warp or wavefront), or 0 where there are no subgroup operations. */
  readonly subgroupWidth: number;
  /** Subgroups have 32 lanes and a float64 matrix instruction: `subgroup.multiplyMatrices`. */
  readonly float64Matrix?: boolean;
  /** Only `uniform` shows the compiler that threads agree; a subgroup's vote does not, even in a group of one subgroup. */
  readonly provesUniformity?: boolean;
  /** Threads are whole cores with SIMD registers: packs are available, and barriers are slow. */
  readonly simd: boolean;
  /** The size of the widest pack, where that is more than 16 bytes. */
  readonly packBytes?: number;
  /** The SIMD registers of a core, where a kernel can count on all of them. */
  readonly packRegisters?: number;
  /** Multiprocessors, or CPU threads. An estimate where the driver does not tell. */
  readonly processors: number;
  /** The system may reset the device if a launch runs long, so schedules keep a thread under 30,000 turns of its loops. */
  readonly watchdog: boolean;
  /** A thread that runs very long may be cut short, or cost the context, so a kernel with no bound on that must stay away. */
  readonly shortThreadsOnly?: boolean;
  readonly maxThreads: number;
  readonly maxGroups: number;
  readonly sharedBytes: number;
  /** The most that a `constantInput` can hold, where there is constant memory. */
  readonly constantBytes?: number;
  /** The largest single allocation. A larger buffer is held in several pages. */
  readonly pageBytes: number;
  /** The most pages that one kernel can take as arguments. */
  readonly maxPages: number;
  /** All of the device's memory, or Infinity where the driver does not tell. */
  readonly memoryBytes: number;
}

export interface Register {
  readonly id: number;
  readonly type: ScalarType;
  readonly name?: string;
  readonly constant?: number;
  readonly mutable?: boolean;
  /** The block in which it may be used. Constants have none. */
  readonly scope?: Block;
}

export interface Memory {
  readonly id: number;
  readonly name: string;
  readonly space: 'global' | 'shared' | 'private';
  readonly scalar: StorageType;
  /** Scalars in an element. */
  readonly width: number;
  readonly writable: boolean;
  /** Elements, for shared, private and constant memory. */
  readonly length?: number;
  /** A buffer that is read as constant memory. */
  readonly constant?: boolean;
  /** Set once an atomic operation touches it. */
  atomic: boolean;
}

// prettier-ignore
export type Operation =
  | 'add' | 'sub' | 'mul' | 'div' | 'rem' | 'neg' | 'abs' | 'min' | 'max'
  | 'exactAdd' | 'exactSub' | 'exactMul'
  | 'sqrt' | 'rsqrt' | 'rsqrtCubed' | 'floor' | 'exp' | 'log' | 'sin' | 'cos'
  | 'lt' | 'le' | 'gt' | 'ge' | 'eq' | 'ne' | 'select'
  | 'and' | 'or' | 'xor' | 'not' | 'shl' | 'shr' | 'countOnes' | 'leadingZeros'
  | 'convert' | 'bitcast' | 'copy' | 'localIndex' | 'groupIndex' | 'pack' | 'splat' | 'lane'
  | 'lowHalf' | 'highHalf'
  /** a b + c, rounded once. No kernel asks for it: a printer makes it from a product and a sum. */
  | 'multiplyAdd';

export type SubgroupOperation = 'shuffle' | 'ballotLow' | 'ballotHigh' | 'multiplyMatrices';
export type AtomicOperation = 'add' | 'min' | 'max' | 'and' | 'or' | 'exchange';

interface Step {
  readonly results: readonly Register[];
  readonly operands: readonly Register[];
}

/** Reaches the scalars from `offset` on in element `operands[0]`. A store's values are its further operands. */
interface Access extends Step {
  readonly memory: Memory;
  readonly offset: number;
}

export type Instruction =
  | (Step & { readonly kind: 'compute'; readonly op: Operation })
  | (Step & { readonly kind: 'subgroup'; readonly op: SubgroupOperation })
  | (Step & { readonly kind: 'assign'; readonly target: Register })
  | (Access & { readonly kind: 'load' | 'store' })
  /** A load between two barriers, whose result the whole group may branch on. */
  | (Access & { readonly kind: 'uniformLoad' })
  | (Access & { readonly kind: 'atomic'; readonly op: AtomicOperation })
  | (Step & { readonly kind: 'if'; readonly body: Block; readonly otherwise: Block })
  /** With operands (start, end, step) it counts in `results[0]`; with none it runs until a `break`. */
  | (Step & { readonly kind: 'loop'; readonly body: Block; readonly unroll?: number })
  | (Step & { readonly kind: 'break' | 'barrier' });

export type Block = Instruction[];

/** A kernel traced for one device and one group size. */
export interface Program {
  readonly name: string;
  readonly threads: number;
  /** The subgroup width that it was traced for, or 0 if it has no subgroup operation. */
  readonly subgroupWidth: number;
  /** How many groups the compiler should leave room for on one multiprocessor. */
  readonly residentGroups?: number;
  /** The pages of the buffer arguments, in order. */
  readonly buffers: readonly Memory[];
  /** The components of the other arguments, in order, and last the index of the launch's first group. */
  readonly scalars: readonly Register[];
  /** Shared and private arrays. */
  readonly arrays: readonly Memory[];
  readonly body: Block;
}

export const byteSize = (type: StorageType): number => (type === 'f64' ? 8 : 4);

export const packTypes: readonly PackType[] = ['f32x4', 'f32x8', 'f32x16', 'f64x2', 'f64x4', 'f64x8'];
export const maskTypes: readonly MaskType[] = ['mask', 'mask256', 'mask512'];
export const isPack = (type: ScalarType): type is PackType => type[3] === 'x';
export const isMask = (type: ScalarType): type is MaskType => type.startsWith('mask');
export const laneCount = (type: ScalarType): number => (isPack(type) ? Number(type.slice(4)) : 1);
export const laneType = (type: PackType): 'f32' | 'f64' => (type.startsWith('f32') ? 'f32' : 'f64');
export const packSize = (type: PackType): number => laneCount(type) * byteSize(laneType(type));
export const maskFor = (type: PackType): MaskType => maskTypes[Math.log2(packSize(type) / 16)];
export const maskSize = (type: MaskType): number => 16 << maskTypes.indexOf(type);

/** The lanes in a device's widest pack of these floats, or 1 if it has no packs. */
export function widestLanes({ simd, packBytes = 16 }: Capabilities, scalar: StorageType): number {
  return simd ? packBytes / byteSize(scalar) : 1;
}

export const arrayBytes = (memory: Memory): number => (memory.length ?? 0) * memory.width * byteSize(memory.scalar);

/** Scalars moved by one access: as many as divide the element, up to 16 bytes. */
export function accessWidth(memory: Pick<Memory, 'width' | 'scalar'>): number {
  if (memory.width % 4 === 0 && memory.scalar !== 'f64') return 4;
  return memory.width % 2 === 0 ? 2 : 1;
}

export function innerBlocks(instruction: Instruction): Block[] {
  if (instruction.kind === 'if') return [instruction.body, instruction.otherwise];
  return instruction.kind === 'loop' ? [instruction.body] : [];
}

/** Every instruction of a block and of the blocks inside it, in program order. */
export function instructionsOf(block: Block): Instruction[] {
  return block.flatMap((instruction) => [instruction, ...innerBlocks(instruction).flatMap(instructionsOf)]);
}

/** For each register, the instructions that read it, once per operand. */
export function readersOf(block: Block): Map<Register, Instruction[]> {
  const readers = new Map<Register, Instruction[]>();
  for (const instruction of instructionsOf(block)) {
    for (const operand of instruction.operands) {
      if (!readers.get(operand)?.push(instruction)) readers.set(operand, [instruction]);
    }
  }
  return readers;
}

/** Whether the threads of a group ever wait for each other. */
export function isCooperative(program: Program): boolean {
  return instructionsOf(program.body).some(({ kind }) => ['barrier', 'uniformLoad', 'subgroup'].includes(kind));
}
