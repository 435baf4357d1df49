/**
 * The octree's shape, from sorted keys: each node is a run of bodies, split at the first octant in which its keys differ.
 *
 * A pass splits the nodes that the pass before it made, so children always come in a later generation than their
 * parent. Siblings lie together; where they lie varies from run to run, but no result depends on that.
 */
import type { DeviceBuffer } from '../../../device/buffer.js';
import { isLargeGpu } from '../../../device/device.js';
import type { Bool, Traced, U32, Uint64, ValueOf } from '../../../kernel/index.js';
import {
  barrier,
  input,
  kernel,
  loop,
  output,
  record,
  select,
  shared,
  u32,
  u64,
  uniform,
  variable,
  when,
} from '../../../kernel/index.js';
import { clear } from '../../../parallel/clear.js';
import { timesOver } from '../../../parallel/group-sum.js';
import type { System } from '../../state/system.js';
import { Keys } from './keys.js';
import { fewNodes, leafSizeFor, regionSizeFor, steepParent, stragglerGroup, usualTie } from './tuning.js';

/** `children` is the first child times 8, plus their number less 1; 0 in a leaf. */
export const nodeType = record({ start: u32, count: u32, children: u32, parent: u32 });
export type Node = ValueOf<typeof nodeType>;

export const firstChild = (children: U32): U32 => children.shr(3);
export const childCount = (children: U32): U32 => children.and(7).add(1);

/**
 * Cells of the ledger: nodes whose keys ran out; spare groups; the most leading bits that the keys of a node of more than
 * `usualTie` bodies share; and then each generation's first node and size.
 */
const stuckCell = 0;
const spareCell = 1;
const sharedBitsCell = 2;
const firstGeneration = 4;
const mostGenerations = 1024;

const rootParameters = { nodes: output(nodeType), ledger: output(u32), unsorted: input(u32), n: u32 };

/** Keys that are not in order get no root, and so no nodes. */
const plantRoot = kernel('plantRoot', rootParameters, (args) => {
  args.nodes.set(0, { start: u32(0), count: args.n, children: u32(0), parent: u32(0) });
  args.ledger.set(spareCell, 1);
  args.ledger.set(firstGeneration + 1, u32(args.unsorted.at(0).eq(0)));
});

const splitParameters = {
  keys: input(u64),
  nodes: output(nodeType),
  ledger: output(u32),
  generation: u32,
  revisit: u32,
  evenly: u32,
  capacity: u32,
  leafSize: u32,
  regionSize: u32,
  /** The nodes that the grid takes at a time. */
  stride: u32,
};
type SplitArguments = Traced<typeof splitParameters>;

/** The nodes that a pass looks at. Its children go after `end`, and are counted in the ledger's cell `tally`. */
function passOf(args: SplitArguments, id: U32): { begin: U32; end: U32; tally: U32 } {
  const entry = args.generation.mul(2).add(firstGeneration);
  const first = args.ledger.at(entry);
  const end = first.add(args.ledger.at(entry.add(1)));
  when(id.eq(0), () => args.ledger.set(entry.add(2), end));
  const begin = select(end.gt(args.capacity), end, select(args.revisit.ne(0), u32(0), first));
  return { begin, end, tally: entry.add(3) };
}

const isDue = (args: SplitArguments, node: Node): Bool => node.count.gt(args.leafSize).and(node.children.eq(0));

/** The leading bits that all of a node's keys share. */
function sharedBitsOf({ keys }: SplitArguments, { start, count }: Node): U32 {
  const last = keys.at(start.add(count).sub(1));
  return keys.at(start).xor(last).leadingZeros();
}

/** Tells whether the node's bodies before a place all lie before an octant of its first differing digit. */
function octantTest({ keys }: SplitArguments, node: Node, sharedBits: U32): (place: U32, octant: U32 | number) => Bool {
  const stop = node.start.add(node.count);
  const shift = u32(63).sub(sharedBits.min(63)).div(3).mul(3);
  return (place, octant) => keys.at(place.min(stop).sub(1)).shr(shift).low.and(7).lt(octant).and(place.le(stop));
}

/** `bounds` are where octants 1 to 7 begin. Equal keys have no octants, and are shared out evenly or left for now. */
function makeChildren(
  args: SplitArguments,
  pass: ReturnType<typeof passOf>,
  index: U32,
  node: Node,
  sharedBits: U32,
  bounds: U32[],
): void {
  const differ = sharedBits.lt(64);
  const inner = bounds.map((bound, k) => select(differ, bound, node.start.add(node.count.div(8).mul(k + 1))));
  const edges = [node.start, ...inner, node.start.add(node.count)];
  const counts = edges.slice(1).map((edge, k) => edge.sub(edges[k]));
  const children = counts.map((count) => count.min(1)).reduce((a, b) => a.add(b));
  const make = (): void => {
    const first = pass.end.add(args.ledger.atomic('add', pass.tally, children));
    when(first.add(children).le(args.capacity), () => {
      const next = variable(first, 'next');
      counts.forEach((count, k) => {
        when(count.gt(0), () => {
          args.nodes.set(next, { start: edges[k], count, children: u32(0), parent: index });
          next.increase(1);
        });
      });
      args.nodes.set(index, { ...node, children: first.mul(8).add(children).sub(1) });
    });
    const isSteep = node.count.gt(steepParent);
    const stragglers = counts.map((count) =>
      select(isSteep.and(count.le(args.regionSize)), count.div(stragglerGroup), 0),
    );
    const spares = stragglers.reduce((a, b) => a.add(b), children);
    when(node.count.gt(args.regionSize), () => args.ledger.atomic('add', spareCell, spares));
  };
  when(node.count.gt(usualTie), () => args.ledger.atomic('max', sharedBitsCell, sharedBits));
  when(differ.or(args.evenly.ne(0)), make, () => args.ledger.atomic('add', stuckCell, 1));
}

/** A thread takes a node, and makes seven binary searches in step, so that their loads overlap. */
const splitNodes = kernel('splitNodes', splitParameters, (args, { id }) => {
  const pass = passOf(args, id);
  const splitNode = (index: U32, node: Node): void => {
    const sharedBits = sharedBitsOf(args, node);
    const isBefore = octantTest(args, node, sharedBits);
    const bounds = variable(
      timesOver(7, () => node.start),
      'bound',
    );
    loop(node.count.leadingZeros(), 32, (turn) => {
      const leap = u32(2 ** 31).shr(turn);
      bounds.set(bounds.map((bound, k) => select(isBefore(bound.add(leap), k + 1), bound.add(leap), bound)));
    });
    makeChildren(args, pass, index, node, sharedBits, bounds);
  };
  const visit = (index: U32): void => {
    const node = args.nodes.at(index);
    when(isDue(args, node), () => splitNode(index, node));
  };
  loop(pass.begin.add(id), pass.end, visit, { step: args.stride });
});

/**
 * Eight threads take a node, and each finds one octant by a search that goes eight ways. A pass over few nodes lasts as
 * long as its chain of loads, and this makes that a third as long.
 */
const splitFewNodes = kernel('splitNodes', splitParameters, (args, { id, local, group, groupSize }) => {
  const pass = passOf(args, id);
  const bounds = shared(u32, groupSize, 'bounds');
  const octant = local.and(7);
  const visit = (first: U32): void => {
    const index = first.add(local.shr(3));
    const node = variable({ start: u32(0), count: u32(0), children: u32(0), parent: u32(0) }, 'node');
    const sharedBits = variable(u32(0), 'sharedBits');
    when(index.lt(pass.end), () => node.set(args.nodes.at(index)));
    when(isDue(args, node), () => {
      sharedBits.set(sharedBitsOf(args, node));
      const isBefore = octantTest(args, node, sharedBits);
      const bound = variable(node.start, 'bound');
      const digits = u32(34).sub(node.count.leadingZeros()).div(3);
      loop(0, digits, (turn) => {
        const leap = u32(1).shl(digits.sub(turn).sub(1).mul(3));
        const passed = timesOver(7, (k) => u32(isBefore(bound.add(leap.mul(k + 1).min(node.count.add(1))), octant)));
        bound.increase(leap.mul(passed.reduce((a, b) => a.add(b))));
      });
      bounds.set(local, bound);
    });
    barrier();
    when(isDue(args, node).and(octant.eq(0)), () => {
      makeChildren(
        args,
        pass,
        index,
        node,
        sharedBits,
        timesOver(7, (k) => bounds.at(local.add(k + 1))),
      );
    });
    barrier();
  };
  const [begin, end] = uniform([pass.begin, pass.end]);
  loop(begin.add(group.mul(groupSize / 8)), end, visit, { step: args.stride });
});

export class Octree {
  readonly keys: Keys;
  nodes: DeviceBuffer<Node>;
  /** The first node of each generation, and last the number of nodes. */
  generations: number[] = [];
  /** No fewer than the groups that the regions make beyond what their bodies would fill. */
  spareGroups = 1;
  private readonly ledger: DeviceBuffer<U32>;
  /** From the last tree's ledger. It spares the sort some passes, and changes no result. */
  private sharedBits = 64;

  constructor(private readonly system: System) {
    this.keys = new Keys(system, leafSizeFor(system));
    // A smooth distribution needs about one node for every six bodies.
    this.nodes = system.scope.scratch.buffer('nodes', nodeType, Math.ceil(system.n / 5) + 16);
    this.ledger = system.scope.buffer(u32, firstGeneration + 2 * mostGenerations);
  }

  /** Queues a pass. The last tree says about how many nodes it has, which bears only on its speed. */
  private split(pass: { keys: DeviceBuffer<Uint64>; generation: number; revisit: number; evenly: number }): void {
    const { system, nodes, ledger, generations } = this;
    const { device } = system;
    const { simd, processors } = device.capabilities;
    const sizes = { leafSize: leafSizeFor(system), regionSize: regionSizeFor(device.capabilities) };
    const args = { ...pass, nodes, ledger, capacity: nodes.length, ...sizes };
    const [first, end = first] = generations.slice(pass.generation);
    const expected = first === undefined || pass.revisit ? nodes.length : end - first;
    const threads = simd ? 16 : 64;
    // No thread may have very many turns, should the tree be quite unlike the last.
    const fewest = Math.ceil(nodes.length / 2 ** 14);
    const groupsFor = (perGroup: number): number =>
      Math.max(fewest, Math.min(Math.ceil((1.25 * expected) / perGroup) + 1, (simd ? 8 : 32) * processors));
    const areFew = isLargeGpu(device) && expected <= fewNodes * processors;
    const perGroup = areFew ? threads / 8 : threads;
    const groups = groupsFor(perGroup);
    device.launch(areFew ? splitFewNodes : splitNodes, { groups, threads }, { ...args, stride: groups * perGroup });
  }

  /** Splits the nodes until all are leaves, unless something stands in the way. */
  private async splitAll(keys: DeviceBuffer<Uint64>): Promise<'done' | 'unsorted' | 'no room'> {
    const { system, nodes, ledger } = this;
    clear(system.device, ledger);
    const { unsorted } = this.keys;
    system.device.launch(plantRoot, { groups: 1, threads: 1 }, { nodes, ledger, unsorted, n: system.n });

    // The last tree's depth is a good guess at this one's, so one look at the ledger is usually enough.
    let passes = Math.max(this.generations.length, 8);
    for (let generation = 0, revisit = 0, evenly = 0; ; passes = 4) {
      for (const last = generation + passes; generation < last; generation++, revisit = 0) {
        this.split({ keys, generation, revisit, evenly });
      }
      const entries = await ledger.read(0, firstGeneration + 2 * generation + 2);
      const [begin, size] = entries.subarray(-2);
      if (begin === 0) return 'unsorted';
      if (begin + size > nodes.length) return 'no room';
      if (size > 0) continue;
      if (entries[stuckCell] === 0) {
        this.generations = [...new Set(entries.filter((_, cell) => cell >= firstGeneration && cell % 2 === 0))];
        this.spareGroups = entries[spareCell];
        this.sharedBits = entries[sharedBitsCell];
        return 'done';
      }
      // Bodies that coincide are shared out evenly, so that no leaf is ever large.
      evenly = (await this.keys.refine(keys)) ? 0 : 1;
      revisit = 1;
      ledger.write(Uint32Array.of(0), stuckCell);
    }
  }

  /** Sorts the bodies and makes the nodes. The keys overwrite `room`, and are done with when this ends. */
  async build(room: DeviceBuffer, onSorted?: () => Promise<void> | undefined): Promise<void> {
    const { scope, n } = this.system;
    const keys = room.lentAs(u64, 2 * n) ?? scope.scratch.buffer('tree keys', u64, 2 * n);
    for (;;) {
      this.keys.sort(keys, this.sharedBits);
      await onSorted?.();
      const outcome = await this.splitAll(keys);
      if (outcome === 'done') return;
      if (outcome === 'unsorted') this.sharedBits = 64;
      else this.nodes = scope.scratch.buffer('nodes', nodeType, Math.ceil(1.5 * this.nodes.length));
    }
  }
}
