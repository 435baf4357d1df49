/**
 * The symmetric schedule: each pair of massive bodies once, with Newton's third law for the other half.
 *
 * The bodies are cut into B blocks. Tile t meets target block t mod B with the block t div B further round the
 * cycle, so the B (B + 1) / 2 first tiles cover every pair. A group takes one tile and adds its two results to slots of
 * a scratch ring, one ring for targets and one for sources. No two tiles of a launch share a slot, so the sums need no
 * atomics, have a fixed order and suit any scale. `total` then adds up a body's slots and clears them.
 *
 * The same B² tiles also meet two sets of points, the first half of a buffer as sources and the second as targets.
 */
import type { DeviceBuffer } from '../../../device/buffer.js';
import type { Capabilities, Kernel, OutputArray, U32, Wide } from '../../../kernel/index.js';
import { input, kernel, loop, output, u32, variable } from '../../../kernel/index.js';
import { byteSize } from '../../../kernel/ir.js';
import type { System } from '../../state/system.js';
import type { Physics } from '../points.js';
import { zeros } from '../points.js';
import type { Tile, TileShape } from './symmetric-tile.js';
import { tileOnCpu, tileOnGpu } from './symmetric-tile.js';

export interface Tuning extends TileShape {
  /** Tiles in one launch. */
  readonly groups: number;
  readonly residentGroups?: number;
}

/**
 * Scratch may take this much a body, by the bytes of a sum, or the fixed amount if that is more.
 * More scratch means fewer, fuller launches.
 */
const scratchPerBody: Record<number, number> = { 4: 96, 8: 48 };
const leastScratch = 8 * 2 ** 20;

/** The tiles that a launch can have when each ring has `slots` slots. The source ring skips one at each wrap. */
const groupsWithin = (slots: number, blocks: number): number => slots - Math.ceil(slots / (blocks + 1));

/** Blocks and launches set the order of the sums, so they must not depend on the number of threads. */
function tuningOnCpu({ packRegisters }: Capabilities, n: number): Tuning {
  // Longer blocks spread what each target costs by itself, and shorter ones give more threads a tile.
  const perThread = n >= 8192 ? 512 : n > 2048 ? 256 : 128;
  // A target takes some eight registers. V8 has too few left for a second.
  const unroll = packRegisters ? packRegisters / 8 : 1;
  return { threads: 1, perThread, groups: n > 65_536 ? 1024 : 256, unroll };
}

/** The shape of the work for `n` bodies, or nothing where the one-sided schedule is the better one. */
export function tuningFor(capabilities: Capabilities, physics: Physics, n: number): Tuning | undefined {
  const { simd, subgroupWidth, processors } = capabilities;
  const tilesOf = (size: number): number => (Math.ceil(n / size) * (Math.ceil(n / size) + 1)) / 2;
  if (simd) return n < 16 ? undefined : tuningOnCpu(capabilities, n);
  if (subgroupWidth === 0) return undefined;

  // Eight targets a thread spread the cost of a turn's shuffles; wider numbers leave registers for four.
  const most = physics.precision === 'single' && physics.interaction.depth === 1 ? 8 : 4;
  const widest = Math.min(128, 4 * subgroupWidth);
  const narrower = Math.max(widest / 2, subgroupWidth);
  const shapes = [
    [widest, most],
    [narrower, most],
    [widest, most / 2],
    [narrower, most / 2],
  ];
  const numberBytes = physics.sum.width * byteSize(physics.sum.scalar);
  const scratchBytes = Math.max(scratchPerBody[numberBytes] * n, physics.interaction.odd ? leastScratch : 0);
  for (const [threads, perThread] of shapes) {
    const size = threads * perThread;
    const blocks = Math.ceil(n / size);
    const rounds = Math.max(1, Math.floor(scratchBytes / (2 * 3 * numberBytes * n)));
    // Twelve subgroups on a multiprocessor hide latency, and leave the compiler the registers that it wants.
    const residentGroups = Math.ceil((12 * 32) / Math.max(threads, 32));
    const perProcessor = Math.min(residentGroups, Math.floor(groupsWithin(rounds * blocks, blocks) / processors));
    const fills = perProcessor * threads >= 8 * Math.min(subgroupWidth, 32) && tilesOf(size) >= 4 * processors;
    if (fills) return { threads, perThread, groups: perProcessor * processors, residentGroups, unroll: 32 / most };
  }
  return undefined;
}

const parametersOf = ({ points, sum, softeningType }: Physics) => ({
  points: input(points.type),
  scratch: output(sum),
  n: u32,
  blocks: u32,
  slots: u32,
  firstOffset: u32,
  firstBlock: u32,
  firstSlot: u32,
  softening: softeningType,
});

export class SymmetricSchedule {
  private readonly kernel: Kernel<ReturnType<typeof parametersOf>>;
  private readonly size: number;
  readonly blocks: number;
  private readonly tiles: number;
  /** Slots in each of the two rings: a whole number of times round the blocks. */
  private readonly slots: number;
  private readonly slotLength: number;

  constructor(
    private readonly system: System,
    private readonly physics: Physics,
    private readonly tuning: Tuning,
    /** For two sets: the points in each, a whole number of blocks. */
    private readonly half = 0,
  ) {
    const { interaction, sum, points } = physics;
    const size = (this.size = tuning.threads * tuning.perThread);
    const blocks = (this.blocks = Math.ceil((half || system.massive) / size));
    this.tiles = half ? blocks ** 2 : (blocks * (blocks + 1)) / 2;
    let slots = blocks;
    while (groupsWithin(slots, blocks) < Math.min(tuning.groups, this.tiles)) slots += blocks;
    this.slots = slots;
    // On the CPU a little padding keeps a body's slots out of one set of the cache.
    this.slotLength = size * interaction.width + (points.lanes > 1 ? 4 : 0);

    this.kernel = kernel(
      'symmetricPairs',
      parametersOf(physics),
      (args, thread) => {
        const place = args.firstBlock.add(thread.group);
        const [offset, target] = [args.firstOffset.add(place.div(args.blocks)), place.rem(args.blocks)];
        const slot = args.firstSlot.add(thread.group);
        const adder = (into: U32): Tile['addToTarget'] => {
          return (within, values) => {
            const cells = values.map((_, k) => this.cell(into, k, within));
            const sums = cells.map((cell, k) => args.scratch.at(cell).add(sum(values[k])));
            cells.forEach((cell, k) => args.scratch.set(cell, sums[k]));
          };
        };
        const tile: Tile = {
          points: args.points,
          softening: args.softening,
          n: args.n,
          firstTarget: (half ? target.add(args.blocks) : target).mul(size),
          firstSource: target.add(offset).rem(args.blocks).mul(size),
          equalMasses: system.equalMasses && interaction.odd && !half,
          addToTarget: adder(slot.rem(args.slots)),
          addToSource: adder(slot.add(offset).rem(args.slots).add(args.slots)),
        };
        (thread.capabilities.simd ? tileOnCpu : tileOnGpu)(physics, tuning, tile, thread);
      },
      { residentGroups: tuning.residentGroups },
    );
  }

  private cell(slot: U32, component: number, within: U32): U32 {
    return slot
      .mul(this.slotLength)
      .add(within)
      .add(component * this.size);
  }

  /**
   * For two sets, `offsets` is the range of them to take. Gives the scratch, which is zero between evaluations.
   * Its slot s holds each number of the sums for a block of bodies, one run after another.
   */
  launch(points: DeviceBuffer, offsets?: [number, number]): DeviceBuffer<Wide> {
    const { system, blocks, slots, tuning } = this;
    const scratch = system.scope.scratch.buffer('pair scratch', this.physics.sum, 2 * slots * this.slotLength);
    const [firstTile, tiles] = offsets?.map((offset) => offset * blocks) ?? [0, this.tiles];
    const fixed = {
      points,
      scratch,
      n: 2 * this.half || system.massive,
      blocks,
      slots,
      softening: this.physics.softening,
    };
    for (let first = firstTile; first < tiles; first += tuning.groups) {
      const grid = { groups: Math.min(tuning.groups, tiles - first), threads: tuning.threads };
      const start = { firstOffset: Math.floor(first / blocks), firstBlock: first % blocks, firstSlot: first % slots };
      system.device.launch(this.kernel, grid, { ...fixed, ...start });
    }
    return scratch;
  }

  /** In a later kernel: the sums of a massive body, or of a point of one of two sets. It must run once for each. */
  total(scratch: OutputArray<Wide>, body: U32, set?: 'targets' | 'sources'): Wide[] {
    const { sum, interaction } = this.physics;
    const totals = variable(zeros(sum, interaction.width), 'total');
    const within = body.rem(this.size);
    const eachCell = (visit: (cells: U32[]) => void): void => {
      const cellsOf = (slot: U32): U32[] => totals.map((_, k) => this.cell(slot, k, within));
      loop(
        body.div(this.size).add(set === 'sources' ? this.slots : 0),
        (set === 'targets' ? 1 : 2) * this.slots,
        (slot) => visit(cellsOf(slot)),
        { step: this.blocks, unroll: 8 },
      );
    };
    // Two loops, so that no load waits behind a store.
    eachCell((cells) => totals.set(totals.map((total, k) => total.add(scratch.at(cells[k])))));
    eachCell((cells) => cells.forEach((cell) => scratch.set(cell, sum(0))));
    return totals;
  }
}
