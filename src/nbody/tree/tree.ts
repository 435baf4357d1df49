/**
 * Tree gravity (Barnes & Hut 1986), built anew for each evaluation and walked by groups (Barnes 1990), all on the device.
 * The host reads only a short ledger of the nodes, from which it sizes their buffers and the walk's stack.
 */
import type { DeviceBuffer } from '../../device/buffer.js';
import type { Kernel, U32, Vec2 } from '../../kernel/index.js';
import { input, kernel, output, tuple, u32, vec2u, vec4f, when } from '../../kernel/index.js';
import { Scan } from '../../parallel/scan.js';
import { subsetSummer } from '../gravity/direct.js';
import type { Quantity } from '../gravity/interaction.js';
import type { Physics } from '../gravity/points.js';
import type { Field, Forces, Subset } from '../gravity/solver.js';
import { gridOver, physicsFor } from '../gravity/solver.js';
import type { System } from '../system.js';
import { cellKernel, momentsType, testType } from './cells.js';
import { cutRegions, groupType, measureKernel } from './groups.js';
import { Octree } from './octree.js';
import { cellCost, fewTargets, walkShapeFor } from './tuning.js';
import { walkKernel } from './walk.js';

const countUp = kernel('countUp', { numbers: output(u32), n: u32 }, ({ numbers, n }, { id }) =>
  when(id.lt(n), () => numbers.set(id, id)),
);

const markTargets = kernel(
  'markTargets',
  { order: input(u32), levels: input(u32), ranks: output(u32), from: u32, n: u32 },
  (args, { id }) => {
    when(id.le(args.n), () =>
      args.ranks.set(id, u32(id.lt(args.n).and(args.levels.at(args.order.at(id.min(args.n.sub(1)))).ge(args.from)))),
    );
  },
);

const listTargets = kernel('listTargets', { ranks: input(u32), targets: output(u32), n: u32 }, (args, { id }) => {
  when(id.lt(args.n), () =>
    when(args.ranks.at(id.add(1)).gt(args.ranks.at(id)), () => args.targets.set(args.ranks.at(id), id)),
  );
});

const clearGroups = kernel(
  'clearGroups',
  { groups: output(groupType), work: output(vec2u), counter: output(u32), n: u32 },
  (args, { id }) => {
    when(id.eq(0), () => args.counter.set(0, 0));
    when(id.lt(args.n), () => {
      args.groups.set(id, { ...args.groups.at(id), count: u32(0) });
      args.work.set(id, vec2u(0));
    });
  },
);

/** Where `first` and then `count` are in a group. */
const firstWord = 8;

/** A tree's cells, and its bodies among the points. */
export interface Cells {
  readonly tests: DeviceBuffer;
  readonly points: DeviceBuffer;
  readonly moments: DeviceBuffer;
  readonly nodeCount: number;
  readonly generations: number;
}

/** The same with other trees after it, whose `roots` come first. */
export type Grafts = Omit<Cells, 'nodeCount'> & { readonly roots: number };

/** The trees of other ranks. */
export interface Forest {
  /** For `measureKernel`. */
  anchors(cells: Cells): Promise<{ anchors: DeviceBuffer; anchorCount: number; massOfAll: number }>;
  /** Adds what these groups need of them. */
  graft(cells: Cells, groups: DeviceBuffer): Promise<Grafts>;
}

/** The fields of one system share their octree. */
const octrees = new WeakMap<System, Octree>();

export class TreeField implements Field {
  readonly values: Field['values'];
  /** Called after each phase has been queued, for a benchmark to wait and look at the clock. */
  onPhase?: (name: string) => Promise<void>;
  readonly forest?: Forest;
  /** The groups of the last walk, and the cells and the points that each met. */
  private last?: { groups: DeviceBuffer; work: DeviceBuffer<Vec2<U32>> };
  private readonly physics: Physics;
  private readonly octree: Octree;
  private readonly everyone: DeviceBuffer<U32>;
  private readonly kernels: Record<'gather' | 'cells' | 'measure', Kernel>;
  private readonly walks = new Map<number, Kernel>();
  private scan?: Scan;
  private sumFew?: (subset: Subset) => void;

  constructor(
    private readonly forces: Forces,
    private readonly quantities: readonly Quantity[],
    private readonly theta: number,
    forestOf?: (physics: Physics) => Forest,
  ) {
    const { system } = forces;
    const { device, traits, position, n } = system;
    const physics = (this.physics = physicsFor(forces, quantities));
    const { points } = physics;
    this.forest = forestOf?.(physics);
    this.values = system.adopt(device.buffer(tuple(physics.sum, physics.interaction.width), n));
    this.octree = octrees.get(system) ?? new Octree(system);
    octrees.set(system, this.octree);
    this.everyone = system.buffer('everyone', u32, n + 1);
    device.launch(countUp, gridOver(n + 1), { numbers: this.everyone, n: n + 1 });

    const state = { traits: input(traits.type), position: input(position.type), order: input(u32) };
    const gather = kernel('gatherPoints', { ...state, points: output(points.type), n: u32 }, (args, { id }) => {
      when(id.lt(args.n), () => {
        const body = args.order.at(id);
        points.store(args.points, id, points.narrow(args.traits.at(body), [args.position.at(body)]));
      });
    });
    this.kernels = { gather, cells: cellKernel(forces, physics), measure: measureKernel(physics, system.ownSoftening) };
  }

  /** The targets by their places along the curve, and for each place the number of targets before it. */
  private targetsOf(subset: Subset | undefined): { targets: DeviceBuffer<U32>; ranks: DeviceBuffer<U32> } {
    if (!subset) return { targets: this.everyone, ranks: this.everyone };
    const { system } = this.forces;
    const { device, n } = system;
    const [targets, ranks] = [system.buffer('tree targets', u32, n), system.buffer('target ranks', u32, n + 1)];
    device.launch(markTargets, gridOver(n + 1), {
      order: this.octree.keys.order,
      levels: subset.levels,
      ranks,
      from: subset.from,
      n,
    });
    (this.scan ??= system.adopt(new Scan(device, n + 1))).exclusive(ranks, n + 1);
    device.launch(listTargets, gridOver(n), { ranks, targets, n });
    return { targets, ranks };
  }

  async evaluate(subset?: Subset): Promise<void> {
    const { forces, physics, octree, kernels, values, theta, quantities, forest } = this;
    const { system } = forces;
    const { device, traits, position, n } = system;
    const few = fewTargets(device.capabilities);
    if (subset && subset.count <= few && !forest)
      return (this.sumFew ??= subsetSummer(system, physics, Math.min(few, n), values))(subset);
    const launch = (which: Kernel, count: number, args: object): void =>
      device.launch(which, gridOver(count), args as never);

    octree.keys.sort();
    await this.onPhase?.('keys and sort');
    await octree.build();
    await this.onPhase?.('nodes');

    const { nodes, generations, keys } = octree;
    const points = system.buffer('tree points', physics.points.type, physics.points.lengthFor(n + nodes.length));
    const moments = system.buffer('moments', momentsType(physics, system.ownSoftening), nodes.length);
    const tests = system.buffer('tests', testType, nodes.length);
    const tree = { nodes, points, moments, tests, order: keys.order, n };
    launch(kernels.gather, n, { ...tree, traits, position });
    for (let generation = generations.length - 2; generation >= 0; generation--) {
      const [first, end] = generations.slice(generation);
      launch(kernels.cells, end - first, { ...tree, first, end });
    }
    await this.onPhase?.('moments');

    const shape = walkShapeFor(device.capabilities);
    const groupSize = shape.threads * shape.perThread;
    const mostGroups = Math.floor((subset?.count ?? n) / groupSize) + octree.spareGroups;
    const room = 2 ** Math.ceil(Math.log2(mostGroups));
    const [groups, work] = [system.buffer('groups', groupType, room), system.buffer('work', vec2u, room)];
    const grouping = {
      ...tree,
      ...this.targetsOf(subset),
      groups,
      work,
      counter: system.buffer('group count', u32, 1),
    };
    const nodeCount = generations[generations.length - 1];
    launch(clearGroups, groups.length, { ...grouping, n: groups.length });
    launch(cutRegions, nodeCount, { ...grouping, nodeCount, groupSize });
    const cells = { tests, points, moments, nodeCount, generations: generations.length };
    const anchors = (await forest?.anchors(cells)) ?? {
      anchors: system.buffer('anchors', vec4f, 1),
      anchorCount: 0,
      massOfAll: 0,
    };
    launch(kernels.measure, mostGroups, { ...grouping, ...anchors, theta, softening: forces.softening });
    await this.onPhase?.('groups');
    const trees = (await forest?.graft(cells, groups)) ?? { ...cells, roots: 0 };
    if (forest) await this.onPhase?.('exchange');

    const depth = 16 * Math.ceil((trees.generations + Math.ceil(trees.roots / 64)) / 16);
    const walk = this.walks.get(depth) ?? walkKernel({ ...shape, forces, physics, quantities, depth });
    this.walks.set(depth, walk);
    const { watchdog, processors } = device.capabilities;
    const perLaunch = watchdog ? 512 * processors : mostGroups;
    for (let offset = 0; offset < mostGroups; offset += perLaunch) {
      const grid = { groups: Math.min(perLaunch, mostGroups - offset), threads: shape.threads };
      device.launch(walk, grid, {
        ...grouping,
        ...trees,
        firstRoot: nodeCount,
        values,
        offset,
        softening: physics.softening,
      } as never);
    }
    this.last = { groups, work };
    await this.onPhase?.('walk');
  }

  /** What the last walk, which must have been for all, cost each body in points met; in the input's order. */
  async workOfEach(): Promise<Float32Array> {
    const { system } = this.forces;
    const [order, groups, work] = await Promise.all(
      [this.octree.keys.order, this.last?.groups, this.last?.work].map(async (buffer) => (await buffer?.read()) ?? []),
    );
    const costs = new Float32Array(system.n);
    for (let group = 0; 2 * group < work.length; group++) {
      const [first, count] = groups.slice(groupType.width * group + firstWord, groupType.width * group + firstWord + 2);
      const cost = cellCost * work[2 * group] + work[2 * group + 1];
      for (let place = first; place < first + count; place++) costs[system.inputIndex(order[place])] = cost;
    }
    return costs;
  }
}
