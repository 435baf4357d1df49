/** The groups of a walk as the host sees them: which bodies are targets, the launches that group them, and what they cost. */
import type { DeviceBuffer } from '../../../device/buffer.js';
import { withSpare } from '../../../device/scope.js';
import type { F32, U32, Vec4 } from '../../../kernel/index.js';
import { f32, input, kernel, loop, output, u32, vec4f, vec4u, when } from '../../../kernel/index.js';
import { Scan } from '../../../parallel/scan.js';
import type { Physics } from '../points.js';
import type { Forces, Subset } from '../solver.js';
import { gridOver } from '../solver.js';
import type { Cells } from './cells.js';
import type { Group, MeasureKernel } from './groups.js';
import { cutRegions, groupType, measureKernel, measuringLanes } from './groups.js';
import { targetList } from './keys.js';
import type { Octree } from './octree.js';
import type { SliceKernel } from './slices.js';
import { regionType, sliceKernel, slicingThreads } from './slices.js';
import { cellCost, groupSize, judgingCost } from './tuning.js';

/** With one number to a thread, starting the groups would take longer than the stores. */
const countedPerThread = 8;

const countUp = kernel('countUp', { numbers: output(u32), n: u32 }, ({ numbers, n }, { group, local, groupSize }) => {
  const begin = group.mul(countedPerThread * groupSize).add(local);
  loop(begin, begin.add(countedPerThread * groupSize).min(n), (index) => numbers.set(index, index), {
    step: groupSize,
  });
});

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

const sumCosts = kernel(
  'sumCosts',
  { groups: input(groupType), work: input(vec4u), costs: output(u32), stretch: u32, count: u32 },
  (args, { id }) => {
    when(id.lt(args.count), () => {
      const { first, count } = args.groups.at(id);
      const [judged, far, cells, points] = args.work.at(id).components.map(f32);
      const cost = judged
        .add(far)
        .mul(judgingCost)
        .add(cells.mul(cellCost).add(points).mul(f32(count)));
      when(count.gt(0), () =>
        args.costs.atomic('add', first.div(args.stretch), u32(cost.div(f32(args.stretch)).add(0.5))),
      );
    });
  },
);

const emptyParameters = { groups: output(groupType), counter: output(u32), regionCount: output(u32), count: u32 };

const emptyGroups = kernel('emptyGroups', emptyParameters, (args, { id }) => {
  when(id.lt(args.count), () => args.groups.set(id, { ...args.groups.at(id), count: u32(0) }));
  when(id.eq(0), () => {
    args.counter.set(0, 0);
    args.regionCount.set(0, 0);
  });
});

/** Masses beyond the tree, for `measureKernel`. */
export interface Anchors {
  readonly anchors: DeviceBuffer<Vec4<F32>>;
  readonly anchorCount: number;
  readonly massOfAll: number;
}

export class Groups {
  /** `counter` holds their number. That is no more than `most`, and those in between are empty. */
  buffers!: { groups: DeviceBuffer<Group>; counter: DeviceBuffer<U32>; targets: DeviceBuffer<U32> };
  most = 0;
  private readonly capacity: number;
  private readonly slicing: SliceKernel;
  private readonly measuring: MeasureKernel;
  private surroundings!: Cells & Anchors;
  private scan?: Scan;

  constructor(
    private readonly forces: Forces,
    physics: Physics,
    private readonly octree: Octree,
    private readonly theta: number,
  ) {
    const { system } = forces;
    this.capacity = system.n + 1;
    this.slicing = sliceKernel(physics, system.communicator.size > 1);
    this.measuring = measureKernel(forces, physics);
  }

  /** The targets by their places along the curve, and for each place the number of targets before it. */
  private targetsOf(subset: Subset | undefined): { targets: DeviceBuffer<U32>; ranks: DeviceBuffer<U32> } {
    const { system } = this.forces;
    const { device, n } = system;
    const targets = targetList(system);
    if (!subset) {
      device.launch(countUp, gridOver(Math.ceil((n + 1) / countedPerThread)), { numbers: targets, n: n + 1 });
      return { targets, ranks: targets };
    }
    const ranks = system.scope.scratch.buffer('target ranks', u32, n + 1);
    device.launch(markTargets, gridOver(n + 1), {
      order: this.octree.keys.order,
      levels: subset.levels,
      ranks,
      from: subset.from,
      n,
    });
    (this.scan ??= system.scope.own(new Scan(device, this.capacity))).exclusive(ranks, n + 1);
    device.launch(listTargets, gridOver(n), { ranks, targets, n });
    return { targets, ranks };
  }

  /** Queues the making of the groups for some targets, or for all. */
  cut(cells: Cells, subset: Subset | undefined, anchors: Anchors | undefined): void {
    const { system } = this.forces;
    const { device, n } = system;
    const { scratch } = system.scope;
    const { nodes, nodeCount, points } = cells;
    const { spareGroups } = this.octree;
    const count = Math.floor((subset?.count ?? n) / groupSize) + spareGroups;
    const groups = scratch.buffer('groups', groupType, withSpare(count));
    const counter = scratch.buffer('group count', u32, 1);
    // Each region has a spare group.
    const regions = scratch.buffer('regions', regionType, withSpare(spareGroups));
    const regionCount = scratch.buffer('region count', u32, 1);
    const { targets, ranks } = this.targetsOf(subset);
    this.most = count;
    this.buffers = { groups, counter, targets };
    const args = { ...this.buffers, regions, regionCount };
    device.launch(emptyGroups, gridOver(count), { ...args, count });
    device.launch(cutRegions, gridOver(nodeCount), { ...args, nodes, ranks, nodeCount });
    device.launch(this.slicing, { groups: spareGroups, threads: slicingThreads(device) }, { ...args, points });
    const none = (): Anchors => ({
      anchors: system.scope.scratch.buffer('anchors', vec4f, 1),
      anchorCount: 0,
      massOfAll: 0,
    });
    this.surroundings = { ...cells, ...(anchors ?? none()) };
    this.measure(0);
  }

  /** Queues the finding of boxes and allowances, for the groups from `first` on. */
  measure(first: number): void {
    const { system, softening } = this.forces;
    const args = { ...this.surroundings, ...this.buffers, first, n: system.n, theta: this.theta, softening };
    system.device.launch(
      this.measuring,
      gridOver((this.most - first) * measuringLanes(system.device.capabilities)),
      args,
    );
  }

  /** For a kernel that adds groups. */
  makeRoom(count: number): void {
    this.buffers.groups = this.forces.system.scope.scratch.enlarge(this.buffers.groups, count);
  }

  /** Where the walk leaves what each group met. */
  get work(): DeviceBuffer<Vec4<U32>> {
    return this.forces.system.scope.scratch.buffer('work', vec4u, withSpare(this.most));
  }

  /** For each place along the curve, the body's in the system. */
  get order(): DeviceBuffer<U32> {
    return this.octree.keys.order;
  }

  /** Adds to `costs` what the last walk cost the mean target in each run of `stretch` of them, in points met. */
  sumCosts(costs: DeviceBuffer<U32>, stretch: number): void {
    this.forces.system.device.launch(sumCosts, gridOver(this.most), {
      ...this.buffers,
      work: this.work,
      costs,
      stretch,
      count: this.most,
    });
  }
}
