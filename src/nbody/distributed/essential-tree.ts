/**
 * Locally essential trees (Salmon 1991): each rank sends each other the part of its tree that the other's walk can reach.
 * The receiver grafts those after its own cells: first their roots, side by side; then each tree's other cells; and among
 * the points, last of all, their bodies.
 */
import { withSpare } from '../../device/scope.js';
import type { HostArray, Kernel } from '../../kernel/index.js';
import { decode, input, kernel, output, select, u32, vec4f, when } from '../../kernel/index.js';
import { clear } from '../../parallel/clear.js';
import { viewLike, bytesOf, gatherArrays, gatherValues } from '../../ranks/communicator.js';
import type { Physics } from '../gravity/points.js';
import { Points } from '../gravity/points.js';
import { gridOver } from '../gravity/solver.js';
import type { Cells } from '../gravity/tree/cells.js';
import type { System } from '../state/system.js';
import { halfTrace, momentsType, testType } from '../gravity/tree/cells.js';
import type { Anchors, Groups } from '../gravity/tree/grouping.js';
import { boxType } from '../gravity/tree/opening.js';
import type { Forest, Grafts } from '../gravity/tree/tree.js';
import { boxGroups, piecesOfWide, splitWide } from './boxes.js';
import type { Cutting } from './cutting.js';
import { Cutter } from './cutting.js';

const parametersOf = ({ ownSoftening }: System, physics: Physics, plain: Points) => ({
  arrivedTests: input(testType),
  arrivedPoints: input(plain.type),
  arrivedMoments: input(momentsType(physics, ownSoftening)),
  tests: output(testType),
  points: output(physics.points.type),
  moments: output(momentsType(physics, ownSoftening)),
  n: u32,
  root: u32,
  cellShift: u32,
  firstBody: u32,
  cellCount: u32,
  count: u32,
});
type GraftKernel = Kernel<ReturnType<typeof parametersOf>>;

/** Cell k of a cutting goes to `root` if it is the first, and else to `cellShift` + k; body k to `firstBody` + k. */
function graftKernel(system: System, physics: Physics, plain: Points): GraftKernel {
  const { points } = physics;
  return kernel('graft', parametersOf(system, physics, plain), (args, { id }) => {
    when(id.lt(args.count), () => {
      const isCell = id.lt(args.cellCount);
      const node = select(id.eq(0), args.root, id.add(args.cellShift));
      const point = select(isCell, node.add(args.n), id.sub(args.cellCount).add(args.firstBody));
      points.store(args.points, point, plain.load(args.arrivedPoints, id));
      when(isCell, () => {
        const cell = args.arrivedTests.at(id);
        const shift = select(cell.bodies.gt(0), args.firstBody, args.cellShift.mul(8));
        args.tests.set(node, { ...cell, link: cell.link.add(shift) });
        args.moments.set(node, args.arrivedMoments.at(id));
      });
    });
  });
}

export class EssentialTrees implements Forest {
  /** Points as they travel: whole, where on the CPU they would lie interleaved. */
  private readonly plain: Points;
  private readonly cutter: Cutter;
  private readonly grafting: GraftKernel;

  constructor(
    private readonly system: System,
    private readonly physics: Physics,
  ) {
    this.plain = new Points(physics, { depth: 1, ownSoftening: system.ownSoftening, lanes: 1 });
    this.cutter = new Cutter(system, physics, this.plain);
    this.grafting = graftKernel(system, physics, this.plain);
  }

  /** Each rank's root, and the root that they would have together. */
  async anchors(cells: Cells): Promise<Anchors> {
    const { system } = this;
    const own = await this.cutter.cut(cells);
    const [x, y, z, mass] = decode(this.plain.type, own.points);
    const roots = gatherArrays(system.communicator, Float64Array.of(x, y, z, mass, 2 * own.moments[halfTrace]));
    const totalMass = roots.reduce((sum, root) => sum + root[3], 0);
    const mean = (of: (root: Float64Array) => number): number =>
      roots.reduce((sum, root) => sum + of(root) * root[3], 0) / (totalMass || 1);
    const center = [0, 1, 2].map((axis) => mean((root) => root[axis]));
    const blur = mean((root) => root[4] + center.reduce((sum, c, axis) => sum + (root[axis] - c) ** 2, 0));
    const all = [...roots, [...center, totalMass, blur]].flatMap((root) => [...root, 0, 0, 0]);
    const anchors = system.scope.scratch.buffer('anchors', vec4f, all.length / 4);
    anchors.write(Float32Array.from(all));
    return { anchors, anchorCount: roots.length + 1, massOfAll: totalMass };
  }

  private async boxesOf(groups: Groups): Promise<HostArray> {
    const { system } = this;
    const { device } = system;
    for (let [first, end] = [0, await groups.count()]; first < end; [first, end] = [end, await groups.count()]) {
      if (first > 0) groups.measure(first);
      groups.makeRoom(end + piecesOfWide * (end - first));
      device.launch(splitWide, gridOver(end - first), { ...groups.buffers, first, end });
    }
    const count = groups.most;
    const [boxes, counter] = [
      system.scope.scratch.buffer('boxes', boxType, withSpare(count)),
      system.scope.scratch.buffer('box count', u32, 1),
    ];
    clear(device, counter);
    device.launch(boxGroups, gridOver(count), { ...groups.buffers, boxes, counter, count });
    return boxes.read(0, (await counter.read())[0]);
  }

  /** What each of the other ranks has cut for these groups. */
  private async exchange(cells: Cells, groups: Groups): Promise<Cutting[]> {
    const { communicator } = this.system;
    const outgoing: (Cutting | undefined)[] = [];
    for (const [rank, boxes] of gatherArrays(communicator, await this.boxesOf(groups)).entries())
      outgoing.push(rank === communicator.rank ? undefined : await this.cutter.cut(cells, boxes));
    const model = outgoing.find((cutting) => cutting) as Cutting;
    const [tests, points, moments] = (['tests', 'points', 'moments'] as const).map((part) =>
      communicator
        .exchange(outgoing.map((cutting) => cutting && bytesOf(cutting[part])))
        .filter((_, rank) => rank !== communicator.rank)
        .map((bytes) => viewLike(model[part], bytes)),
    );
    return tests.map((_, k) => ({ tests: tests[k], points: points[k], moments: moments[k] }));
  }

  async walk(cells: Cells, groups: Groups, walk: (trees: Grafts) => void): Promise<void> {
    walk(await this.graft(cells, groups));
  }

  private async graft(cells: Cells, groups: Groups): Promise<Grafts> {
    const { system, physics, plain } = this;
    const { device, communicator, n } = system;
    const cuttings = (await this.exchange(cells, groups)).map((cutting) => ({
      ...cutting,
      cellCount: cutting.tests.length / testType.width,
      count: cutting.points.length / plain.type.width,
    }));
    const allCells = cuttings.reduce((sum, { cellCount }) => sum + cellCount, cells.nodeCount);
    const allPoints = cuttings.reduce((sum, { count }) => sum + count, n + cells.nodeCount);
    const tree = {
      tests: system.scope.scratch.enlarge(cells.tests, allCells),
      moments: system.scope.scratch.enlarge(cells.moments, allCells),
      points: system.scope.scratch.enlarge(cells.points, physics.points.lengthFor(allPoints)),
    };

    let [nextCell, firstBody] = [cells.nodeCount + cuttings.length, n + allCells];
    for (const [k, { cellCount, count, ...cutting }] of cuttings.entries()) {
      const { tests, points, moments } = this.cutter.staging(tree, cellCount, count);
      tests.write(cutting.tests);
      points.write(cutting.points);
      moments.write(cutting.moments);
      const arrived = { arrivedTests: tests, arrivedPoints: points, arrivedMoments: moments };
      const places = { root: cells.nodeCount + k, cellShift: nextCell - 1, firstBody, cellCount, count };
      device.launch(this.grafting, gridOver(count), { ...arrived, ...tree, ...places, n });
      nextCell += cellCount - 1;
      firstBody += count - cellCount;
    }
    return { ...tree, roots: cuttings.length, generations: Math.max(...gatherValues(communicator, cells.generations)) };
  }
}
