/**
 * The octree's shape, from sorted keys: each node is a run of bodies, split at the first octant in which its keys differ.
 *
 * A pass splits the nodes that the pass before it made, so children always come in a later generation than their
 * parent. Siblings lie together; where they lie varies from run to run, but no result depends on that.
 */
import type { DeviceBuffer } from '../../../device/buffer.js';
import type { Bool, U32, Uint64, ValueOf } from '../../../kernel/index.js';
import { input, kernel, loop, output, record, select, u32, u64, variable, when } from '../../../kernel/index.js';
import { clear } from '../../../parallel/clear.js';
import type { System } from '../../state/system.js';
import { Keys } from './keys.js';
import { leafSize, regionSize, steepParent, stragglerGroup, usualTie } from './tuning.js';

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

const split = kernel(
  'splitNodes',
  {
    keys: input(u64),
    nodes: output(nodeType),
    ledger: output(u32),
    generation: u32,
    revisit: u32,
    evenly: u32,
    capacity: u32,
    stride: u32,
  },
  (args, { id }) => {
    const entry = args.generation.mul(2).add(firstGeneration);
    const begin = args.ledger.at(entry);
    const end = begin.add(args.ledger.at(entry.add(1)));
    when(id.eq(0), () => args.ledger.set(entry.add(2), end));

    const splitNode = (index: U32, node: Node): void => {
      const stop = node.start.add(node.count);
      const differing = args.keys
        .at(node.start)
        .xor(args.keys.at(stop.sub(1)))
        .leadingZeros();
      when(node.count.gt(usualTie), () => args.ledger.atomic('max', sharedBitsCell, differing));
      const shift = u32(63).sub(differing.min(63)).div(3).mul(3);
      const bounds = variable(
        Array.from({ length: 7 }, (_, k) => node.start.add(node.count.div(8).mul(k + 1))),
        'bound',
      );
      when(differing.lt(64), () => {
        // Seven binary searches in step, so that their loads overlap.
        bounds.set(bounds.map(() => node.start));
        const reached = (at: U32, octant: number): Bool => args.keys.at(at).shr(shift).low.and(7).ge(octant);
        loop(0, u32(32).sub(node.count.leadingZeros()), (turn) => {
          const leap = u32(2 ** 31).shr(node.count.leadingZeros().add(turn));
          bounds.set(
            bounds.map((bound, k) => {
              const probe = bound.add(leap);
              return select(probe.gt(stop).or(reached(probe.min(stop).sub(1), k + 1)), bound, probe);
            }),
          );
        });
      });
      const makeChildren = (): void => {
        const edges = [node.start, ...bounds, stop];
        const counts = edges.slice(1).map((edge, k) => edge.sub(edges[k]));
        const children = counts.map((count) => count.min(1)).reduce((a, b) => a.add(b));
        const first = end.add(args.ledger.atomic('add', entry.add(3), children));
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
        const spares = counts.map((count) =>
          select(node.count.gt(steepParent).and(count.le(regionSize)), count.div(stragglerGroup), 0),
        );
        when(node.count.gt(regionSize), () =>
          args.ledger.atomic(
            'add',
            spareCell,
            spares.reduce((a, b) => a.add(b), children),
          ),
        );
      };
      when(differing.lt(64).or(args.evenly.ne(0)), makeChildren, () => args.ledger.atomic('add', stuckCell, 1));
    };

    const visit = (index: U32): void => {
      const node = args.nodes.at(index);
      when(node.count.gt(leafSize).and(node.children.eq(0)), () => splitNode(index, node));
    };
    loop(select(args.revisit.ne(0), id, begin.add(id)), select(end.le(args.capacity), end, 0), visit, {
      step: args.stride,
    });
  },
);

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
    this.keys = new Keys(system, leafSize);
    // A smooth distribution needs about one node for every six bodies.
    this.nodes = system.scope.scratch.buffer('nodes', nodeType, Math.ceil(system.n / 5) + 16);
    this.ledger = system.scope.buffer(u32, firstGeneration + 2 * mostGenerations);
  }

  /** Splits the nodes until all are leaves, unless something stands in the way. */
  private async splitAll(keys: DeviceBuffer<Uint64>): Promise<'done' | 'unsorted' | 'no room'> {
    const { system, nodes, ledger } = this;
    const { simd, processors } = system.device.capabilities;
    const busy = Math.max((simd ? 8 : 24) * processors, Math.ceil(nodes.length / 2 ** 14));
    const grid = { groups: Math.min(Math.ceil(nodes.length / 64), busy), threads: simd ? 16 : 64 };
    clear(system.device, ledger);
    const { unsorted } = this.keys;
    system.device.launch(plantRoot, { groups: 1, threads: 1 }, { nodes, ledger, unsorted, n: system.n });

    // The last tree's depth is a good guess at this one's, so one look at the ledger is usually enough.
    let passes = Math.max(this.generations.length, 8);
    for (let generation = 0, revisit = 0, evenly = 0; ; passes = 4) {
      for (const last = generation + passes; generation < last; generation++, revisit = 0) {
        const args = { keys, nodes, ledger, generation, revisit, evenly, capacity: nodes.length };
        system.device.launch(split, grid, { ...args, stride: grid.groups * grid.threads });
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
