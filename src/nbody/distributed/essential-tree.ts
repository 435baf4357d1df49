/**
 * Locally essential trees (Salmon 1991): each rank sends each other the part of its tree that the other's walk can reach.
 *
 * A GPU walks its own tree meanwhile: some of the groups while the ranks trade their boxes, and the rest while the parts
 * travel. A second walk then takes the other ranks' trees. The CPU can do nothing meanwhile, and walks all trees at once.
 */
import type { DeviceBuffer } from '../../device/buffer.js';
import { isCpu } from '../../device/device.js';
import { withSpare } from '../../device/scope.js';
import type { Kernel, U32, Vec4 } from '../../kernel/index.js';
import { f32, input, kernel, output, tuple, u32, vec4f, vec4u, when } from '../../kernel/index.js';
import { bytesOf, gatherArrays, totalOf } from '../../ranks/communicator.js';
import type { Courier } from '../../ranks/courier.js';
import type { ListedForest } from '../gravity/listed-trees.js';
import type { Physics } from '../gravity/points.js';
import { Points } from '../gravity/points.js';
import type { Field, Forces } from '../gravity/solver.js';
import type { Cells } from '../gravity/tree/cells.js';
import { halfTrace, momentsType, testType } from '../gravity/tree/cells.js';
import type { Anchors, Groups } from '../gravity/tree/grouping.js';
import type { Forest } from '../gravity/tree/tree.js';
import type { System } from '../state/system.js';
import { BoxHierarchy, Outline } from './box-hierarchy.js';
import type { Limits } from './boxes.js';
import { boxesOf } from './boxes.js';
import type { Parts } from './cutting.js';
import { Cutter } from './cutting.js';
import { Grafter } from './grafting.js';

/** The share of the groups that walk while the boxes are traded. */
const earlyShare = 0.35;

/** A root as `Anchors` has it: its centre and mass, then its mean squared radius. */
const rootWidth = 8;
const massOfRoot = 3;
const spreadOfRoot = 4;
/** Travels in one of the spare numbers. */
const generationsOfRoot = 5;

const parametersOf = ({ ownSoftening }: System, physics: Physics) => ({
  points: input(physics.points.type),
  moments: input(momentsType(physics, ownSoftening)),
  root: output(tuple(f32, rootWidth)),
  n: u32,
});

/** A walk passes over a root that seems to have no mass. */
const hideRoot = kernel('hideRoot', { tests: output(testType) }, ({ tests }) => {
  tests.set(0, { ...tests.at(0), radius: f32(-1) });
});

const addWork = kernel('addWork', { work: output(vec4u), more: input(vec4u), count: u32 }, (args, { id }) => {
  when(id.lt(args.count), () => args.work.set(id, args.work.at(id).add(args.more.at(id))));
});

export class EssentialTrees implements ListedForest {
  readonly values?: Field['values'];
  private readonly system: System;
  private readonly hierarchy = new BoxHierarchy();
  private readonly cutter: Cutter;
  private readonly grafter: Grafter;
  private readonly readRoot: Kernel<ReturnType<typeof parametersOf>>;
  /** The most that any rank's tree has. */
  private generations = 0;

  constructor(
    { system, screening }: Forces,
    physics: Physics,
    private readonly courier: Courier,
    private readonly limits: () => Limits,
  ) {
    // Points travel whole, where on the CPU they would lie interleaved.
    const plain = new Points(physics, { depth: 1, ownSoftening: system.ownSoftening, lanes: 1 });
    this.system = system;
    this.cutter = new Cutter(system, physics, plain, screening?.cutoff);
    this.grafter = new Grafter(system, physics, plain);
    if (!isCpu(system.device))
      this.values = system.scope.buffer(tuple(physics.sum, physics.interaction.width), system.n);
    this.readRoot = kernel('readRoot', parametersOf(system, physics), (args) => {
      const { motion, mass } = physics.points.load(args.points, args.n);
      const spread = args.moments.at(0)[halfTrace].mul(2);
      args.root.set(0, [...[...motion[0].components, mass, spread].map(f32), f32(0), f32(0), f32(0)]);
    });
  }

  /** Each rank's root, and the root that they would have together. */
  async anchors(cells: Cells): Promise<Anchors> {
    const { device, scope, communicator, n } = this.system;
    const root = scope.scratch.buffer('root', tuple(f32, rootWidth), 1);
    device.launch(this.readRoot, { groups: 1, threads: 1 }, { ...cells, root, n });
    const own = (await root.read()) as Float32Array;
    own[generationsOfRoot] = cells.generations;
    const roots = gatherArrays(communicator, own);
    this.generations = Math.max(...roots.map((each) => each[generationsOfRoot]));

    const totalMass = roots.reduce((sum, each) => sum + each[massOfRoot], 0);
    const mean = (of: (root: Float32Array) => number): number =>
      roots.reduce((sum, each) => sum + of(each) * each[massOfRoot], 0) / (totalMass || 1);
    const center = [0, 1, 2].map((axis) => mean((each) => each[axis]));
    const spread = mean((each) => center.reduce((sum, x, axis) => sum + (each[axis] - x) ** 2, each[spreadOfRoot]));
    const all = new Float32Array(rootWidth * (roots.length + 1));
    [...roots, [...center, totalMass, spread]].forEach((each, k) => all.set(each, rootWidth * k));
    const anchors = scope.scratch.buffer('anchors', vec4f, all.length / 4);
    anchors.write(all);
    return { anchors, anchorCount: roots.length + 1, massOfAll: totalMass };
  }

  /** Gives the boxes that each other rank has listed for this one. */
  private tradeBoxes(words: Uint32Array): Uint8Array[] {
    const { communicator } = this.system;
    const { hierarchy } = this;
    hierarchy.build(words);
    const lists = gatherArrays(communicator, hierarchy.outline()).map((outline, rank) =>
      rank === communicator.rank ? undefined : bytesOf(hierarchy.near(new Outline(outline))),
    );
    return communicator.exchange(lists);
  }

  private async tradeParts(outgoing: Parts, meanwhile: () => void): Promise<Parts> {
    const { cellCounts, pointCounts } = outgoing;
    const counts = Float64Array.from(cellCounts.flatMap((cells, rank) => [cells, pointCounts[rank]]));
    const told = this.system.communicator.transpose(counts);
    const coming = {
      cellCounts: cellCounts.map((_, rank) => told[2 * rank]),
      pointCounts: cellCounts.map((_, rank) => told[2 * rank + 1]),
    };
    const arrived = {
      ...coming,
      ...this.cutter.buffersFor('arrived', totalOf(coming.cellCounts), totalOf(coming.pointCounts)),
    };
    const ofCells = { sent: cellCounts, received: arrived.cellCounts };
    const shipments = [
      { from: outgoing.tests, to: arrived.tests, ...ofCells },
      { from: outgoing.moments, to: arrived.moments, ...ofCells },
      { from: outgoing.points, to: arrived.points, sent: pointCounts, received: arrived.pointCounts },
    ];
    await this.courier.ship(shipments, meanwhile);
    return arrived;
  }

  async walk(cells: Cells, groups: Groups, walk: Parameters<Forest['walk']>[2]): Promise<void> {
    const { values, generations } = this;
    const { device, scope } = this.system;
    const words = await boxesOf(scope, groups, this.limits());
    const count = groups.most;
    const walkOwn = (first: number, end: number): void =>
      values && walk({ ...cells, generations, roots: 0 }, { first, end });

    const early = Math.floor(earlyShare * count);
    walkOwn(0, early);
    const outgoing = await this.cutter.cut(cells, this.tradeBoxes(words));
    const arrived = await this.tradeParts(outgoing, () => walkOwn(early, count));
    const trees = { ...this.grafter.graft(cells, arrived), generations };
    if (!values) return walk(trees);

    const more: DeviceBuffer<Vec4<U32>> = scope.scratch.buffer('remote work', vec4u, withSpare(count));
    device.launch(hideRoot, { groups: 1, threads: 1 }, { tests: trees.tests });
    walk(trees, { values, work: more });
    device.launch(addWork, { groups: Math.ceil(count / 128), threads: 128 }, { work: groups.work, more, count });
  }
}
