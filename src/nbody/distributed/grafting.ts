/**
 * Puts the parts of other ranks' trees after a tree's own cells: first their roots, side by side; then each part's other
 * cells; and among the points, last of all, their bodies.
 */
import type { Kernel } from '../../kernel/index.js';
import { input, kernel, output, record, select, u32, when } from '../../kernel/index.js';
import { startsOf } from '../../ranks/communicator.js';
import type { Physics, Points } from '../gravity/points.js';
import { gridOver } from '../gravity/solver.js';
import type { Cells } from '../gravity/tree/cells.js';
import { momentsType, testType } from '../gravity/tree/cells.js';
import type { Grafts } from '../gravity/tree/tree.js';
import type { System } from '../state/system.js';
import { lastNotBeyond } from '../../parallel/search.js';
import type { Parts } from './cutting.js';

/** Where a part starts among those that arrived. Its cell k goes to `cellShift` + k, and its body k to `firstBody` + k. */
const placeType = record({ firstPoint: u32, firstCell: u32, cellCount: u32, cellShift: u32, firstBody: u32 });

const parametersOf = ({ ownSoftening }: System, physics: Physics, plain: Points) => ({
  places: input(placeType),
  arrivedTests: input(testType),
  arrivedPoints: input(plain.type),
  arrivedMoments: input(momentsType(physics, ownSoftening)),
  tests: output(testType),
  points: output(physics.points.type),
  moments: output(momentsType(physics, ownSoftening)),
  n: u32,
  firstRoot: u32,
  roots: u32,
  count: u32,
});

export class Grafter {
  private readonly kernel: Kernel<ReturnType<typeof parametersOf>>;

  constructor(
    private readonly system: System,
    private readonly physics: Physics,
    plain: Points,
  ) {
    this.kernel = kernel('graft', parametersOf(system, physics, plain), (args, { id }) => {
      when(id.lt(args.count), () => {
        const part = lastNotBeyond(args.roots, (k) => args.places.at(k).firstPoint.le(id));
        const { firstPoint, firstCell, cellCount, cellShift, firstBody } = args.places.at(part);
        const k = id.sub(firstPoint);
        const isCell = k.lt(cellCount);
        const node = select(k.eq(0), args.firstRoot.add(part), k.add(cellShift));
        const point = select(isCell, node.add(args.n), k.sub(cellCount).add(firstBody));
        physics.points.store(args.points, point, plain.load(args.arrivedPoints, id));
        when(isCell, () => {
          const cell = args.arrivedTests.at(firstCell.add(k));
          const shift = select(cell.bodies.gt(0), firstBody, cellShift.mul(8));
          args.tests.set(node, { ...cell, link: cell.link.add(shift) });
          args.moments.set(node, args.arrivedMoments.at(firstCell.add(k)));
        });
      });
    });
  }

  /** It may replace the buffers of `cells`. */
  graft(cells: Cells, parts: Parts): Omit<Grafts, 'generations'> {
    const { device, scope, n } = this.system;
    const cellCounts = parts.cellCounts.filter((count) => count > 0);
    const firstCells = startsOf(cellCounts);
    const firstPoints = startsOf(parts.pointCounts.filter((count) => count > 0));
    const roots = cellCounts.length;
    const count = firstPoints[roots];
    const allCells = cells.nodeCount + firstCells[roots];
    const tree = {
      tests: scope.scratch.enlarge(cells.tests, allCells),
      moments: scope.scratch.enlarge(cells.moments, allCells),
      points: scope.scratch.enlarge(cells.points, this.physics.points.lengthFor(n + cells.nodeCount + count)),
    };

    const rows = cellCounts.flatMap((cellCount, k) => {
      const cellShift = cells.nodeCount + roots + firstCells[k] - k - 1;
      return [firstPoints[k], firstCells[k], cellCount, cellShift, n + allCells + firstPoints[k] - firstCells[k]];
    });
    const places = scope.scratch.buffer('graft places', placeType, roots);
    device.aside(() => places.write(Uint32Array.from(rows)));
    const arrived = { arrivedTests: parts.tests, arrivedPoints: parts.points, arrivedMoments: parts.moments };
    const counts = { n, firstRoot: cells.nodeCount, roots, count };
    device.launch(this.kernel, gridOver(count), { ...arrived, ...tree, ...counts, places });
    return { ...tree, roots };
  }
}
