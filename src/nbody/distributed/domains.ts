/** Domains for the tree: pieces of one Hilbert curve, cut so that each holds the same work. */
import type { Device } from '../../device/device.js';
import { withSpare } from '../../device/scope.js';
import type { Bool, F32, Uint64, Vec3, Wide } from '../../kernel/index.js';
import { bool, f32, input, kernel, output, select, u32, u64, vec3f, when } from '../../kernel/index.js';
import { clear } from '../../parallel/clear.js';
import { Compaction } from '../../parallel/compact.js';
import { gatherRows } from '../../parallel/rows.js';
import { lastNotBeyond } from '../../parallel/search.js';
import type { Communicator } from '../../ranks/communicator.js';
import { joinArrays } from '../../ranks/communicator.js';
import type { ListedTree } from '../gravity/listed-trees.js';
import { gridOver } from '../gravity/solver.js';
import { hilbertKey } from '../gravity/tree/hilbert.js';
import type { Frame } from '../state/frame.js';
import type { System } from '../state/system.js';
import type { Division } from './delivery.js';
import { intervalOf } from './delivery.js';

/** As many as leave a key exact in float64. */
const levels = 17;
/** In open space the curve fills a cube of this side, with most bodies near the middle. Those outside count as on its faces. */
const openSide = 128;
/** Bodies that the first cuts are chosen from. A domain's count is then right to about sqrt(ranks / this). */
const sampleSize = 2 ** 17;
/** Bodies whose keys are found at once. */
const chunk = 2 ** 17;

/** A rank's work is measured in so many stretches of its own curve. They are compact, so few of them straddle a cut. */
const stretchesFor = (ranks: number): number => Math.max(128, Math.min(2048, Math.ceil(2 ** 14 / ranks)));

export function domainKey(position: Vec3<F32>, isPeriodic: Bool): Uint64 {
  const cell = position.components.map((x) => {
    const part = select(isPeriodic, x.add(0.5).sub(x.add(0.5).floor()), x.div(openSide).add(0.5));
    const scaled = part.mul(2 ** levels);
    return u32(scaled.max(0).min(2 ** levels - 1));
  });
  return hilbertKey(cell, levels);
}

const keyAt = (words: ArrayLike<number>, k: number): number => words[2 * k] + 2 ** 32 * words[2 * k + 1];

/** The keys at which a rank's domain starts and ends, each as its two words. */
export function boundsOf(starts: readonly number[], rank: number): Record<'firstKey' | 'endKey', [number, number]> {
  const wordsOf = (key = 8 ** levels): [number, number] => [key % 2 ** 32, Math.floor(key / 2 ** 32)];
  return { firstKey: wordsOf(starts[rank]), endKey: wordsOf(starts[rank + 1]) };
}

type Place = Pick<Frame, 'center' | 'length' | 'space'>;

async function keysOf(
  device: Device,
  positions: Float64Array,
  { center, length, space }: Place,
): Promise<Float64Array> {
  const domainKeys = kernel('domainKeys', { position: input(vec3f), keys: output(u64), n: u32 }, (args, { id }) => {
    when(id.lt(args.n), () => args.keys.set(id, domainKey(args.position.at(id), bool(space !== undefined))));
  });
  const all = new Float64Array(positions.length / 3);
  const inside = new Float32Array(3 * Math.min(chunk, all.length));
  const position = device.buffer(vec3f, inside.length / 3);
  const keys = device.buffer(u64, inside.length / 3);
  for (let first = 0; first < all.length; first += chunk) {
    const n = Math.min(chunk, all.length - first);
    for (let k = 0; k < 3 * n; k++) inside[k] = (positions[3 * first + k] - center[k % 3]) / length;
    position.write(inside);
    device.launch(domainKeys, gridOver(n), { position, keys, n });
    const words = await keys.read(0, n);
    for (let k = 0; k < n; k++) all[first + k] = keyAt(words, k);
  }
  for (const buffer of [position, keys]) buffer.free();
  return all;
}

/** The first key of each rank's domain, from every rank's sample of keys with the weights that they stand for. */
function cutCurve(communicator: Communicator, ownKeys: Float64Array, ownWeights: Float64Array): number[] {
  const sample = joinArrays(communicator, ownKeys);
  const weights = joinArrays(communicator, ownWeights);
  const sorted = sample.toSorted();
  const weightAt = new Float64Array(sample.length);
  let total = 0;
  for (let k = 0; k < sample.length; k++) {
    weightAt[intervalOf(sorted, sample[k])] += weights[k];
    total += weights[k];
  }
  const starts = [0];
  for (let k = 0, before = 0; k < sample.length; before += weightAt[k++]) {
    while (starts.length < communicator.size && before >= (starts.length * total) / communicator.size)
      starts.push(sorted[k]);
  }
  return starts;
}

/** Gives each rank as many bodies, by their positions about `place`. */
export async function divideSpace(
  communicator: Communicator,
  device: Device,
  positions: Float64Array,
  place: Place,
): Promise<Division> {
  const keys = await keysOf(device, positions, place);
  const count = Math.min(keys.length, Math.ceil(sampleSize / communicator.size));
  const sample = new Float64Array(count).map((_, k) => keys[Math.floor((k * keys.length) / count)]);
  return { keys, starts: cutCurve(communicator, sample, new Float64Array(count).fill(keys.length / count)) };
}

/** The places of the bodies that are in another rank's domain, rising, and those ranks. */
export interface Leavers {
  readonly places: Uint32Array;
  readonly ranks: Uint32Array;
}

/** Cuts the domains anew from the work that the last walk measured, which must have been for all bodies. */
export class DomainCutter {
  private readonly sampleKeys;
  private readonly findRanks;
  private compaction?: Compaction;

  constructor({ frame, vector }: System, { sources }: ListedTree) {
    const keyOf = (position: Vec3<Wide>): Uint64 => domainKey(position.map(f32), bool(frame.space !== undefined));
    const ofTree = { position: input(sources.vector), order: input(u32), targets: input(u32) };
    const sampling = { ...ofTree, keys: output(u64), stretch: u32, n: u32 };
    this.sampleKeys = kernel('sampleKeys', sampling, (args, { id }) => {
      const first = id.mul(args.stretch);
      when(first.lt(args.n), () => {
        const middle = first.add(args.stretch.min(args.n.sub(first)).div(2));
        args.keys.set(id, keyOf(args.position.at(args.order.at(args.targets.at(middle)))));
      });
    });
    const finding = { position: input(vector), starts: input(u64), ranks: output(u32), count: u32, here: u32, n: u32 };
    // A body that leaves gets its new rank plus 1, and one that stays 0.
    this.findRanks = kernel('findNewRanks', finding, (args, { id }) => {
      when(id.lt(args.n), () => {
        const key = keyOf(args.position.at(id));
        const rank = lastNotBeyond(args.count, (k) => key.lt(args.starts.at(k)).not());
        args.ranks.set(id, rank.add(1).mul(u32(rank.ne(args.here))));
      });
    });
  }

  private async cut({ device, communicator, lasting, n }: System, { sources, tree }: ListedTree): Promise<number[]> {
    const { scratch } = lasting.scope;
    const stretch = Math.ceil(n / stretchesFor(communicator.size));
    const count = Math.ceil(n / stretch);
    const keys = scratch.buffer('sample keys', u64, withSpare(count));
    const costs = scratch.buffer('sample costs', u32, withSpare(count));
    clear(device, costs);
    tree.groups.sumCosts(costs, stretch);
    const ofTree = { position: sources.position, order: tree.groups.order, targets: tree.groups.buffers.targets };
    device.launch(this.sampleKeys, gridOver(count), { ...ofTree, keys, stretch, n });
    const words = await keys.read(0, count);
    const weights = Float64Array.from(await costs.read(0, count), (cost) => cost * stretch);
    return cutCurve(
      communicator,
      weights.map((_, k) => keyAt(words, k)),
      weights,
    );
  }

  async leavers(system: System, walked: ListedTree): Promise<Leavers & { cuts: number[] }> {
    const { device, communicator, lasting, position, n } = system;
    const { scope } = lasting;
    const cuts = await this.cut(system, walked);
    const starts = scope.scratch.buffer('domain starts', u64, communicator.size);
    starts.write(new Uint32Array(BigUint64Array.from(cuts, BigInt).buffer));
    const ranks = scope.scratch.buffer('new ranks', u32, walked.sources.capacity);
    device.launch(this.findRanks, gridOver(n), {
      position,
      starts,
      ranks,
      count: cuts.length,
      here: communicator.rank,
      n,
    });

    if (!this.compaction || this.compaction.capacity < n) {
      this.compaction?.free();
      this.compaction = scope.own(new Compaction(device, ranks.length));
    }
    const { indices: places } = this.compaction;
    this.compaction.select(ranks, n);
    // No rank is left empty. Any body may be on any rank, at some cost.
    const count = Math.min(n - 1, (await this.compaction.count.read())[0]);
    const theirs = scope.scratch.buffer('ranks of leavers', u32, withSpare(count));
    gatherRows(device, { from: ranks, to: theirs, places, n: count });
    const found = (await theirs.read(0, count)) as Uint32Array;
    for (let k = 0; k < count; k++) found[k]--;
    return { places: (await places.read(0, count)) as Uint32Array, ranks: found, cuts };
  }
}
