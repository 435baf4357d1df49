/** The walk on the CPU. The targets lie in packs, and meet each near source as soon as it is found. Far cells gather in packs. */
import type { Real, Thread, U32, Variable } from '../../../kernel/index.js';
import { i32, local, loop, loopWhile, select, sumOfLanes, u32, variable, vec4u, when } from '../../../kernel/index.js';
import type { Term } from '../interaction.js';
import { accumulate } from '../interaction.js';
import type { Law } from '../laws.js';
import { newton } from '../laws.js';
import type { Point } from '../points.js';
import { meet } from '../points.js';
import { cellTerms } from './cells.js';
import type { Group } from './groups.js';
import { GroupLengths } from './lengths.js';
import { childCount, firstChild } from './octree.js';
import { newtonPointTerms, splineCellTerms, splinePointTerms, withInverseSupport } from './spline.js';
import type { Walk, WalkArguments } from './walk.js';
import { ballOf, farFieldOf, judgeNode, pushRoots } from './walk.js';

/** Takes a group's far cells one by one. `finish` then gives a function for their field at a pack of targets. */
function farCellsOf(
  walk: Walk,
  args: WalkArguments,
  group: Group,
  lengths: GroupLengths | undefined,
): { add(node: U32): void; finish(): (targets: Point) => Real[] } {
  const { points, real } = walk.physics;
  const { lanes } = points;
  const farField = farFieldOf(walk);
  const [ball, softening] = [points.splat(ballOf(walk, group, lengths)), points.splat(args.softening)];
  const cells = local(points.type, points.lengthFor(lanes), 'farCells');
  const moments = local(real, 6 * lanes, 'farMoments');
  const series = local(real, farField.powers.length * lanes, 'series');
  const seriesNow = (): Real[] => farField.powers.map((_, k) => points.packAt(series, 0, k));
  farField.powers.forEach((_, k) => series.setPack(0, points.splat(real(0)), k * lanes));
  const waiting = variable(u32(0), 'waiting');

  const addPack = (): void => {
    const second = Array.from({ length: 6 }, (_, k) => points.packAt(moments, 0, k));
    farField
      .plus(seriesNow(), ball, points.loadPack(cells, u32(0)), second, softening)
      .forEach((sum, k) => series.setPack(0, sum, k * lanes));
    waiting.set(0);
  };
  const put = (lane: U32, cell: Point, second: Real[]): void => {
    points.store(cells, lane, cell);
    second.slice(0, 6).forEach((moment, k) => moments.set(lane.add(k * lanes), moment));
  };
  return {
    add(node) {
      put(waiting, points.load(args.points, node.add(args.n)), args.moments.at(node));
      waiting.increase(1);
      when(waiting.eq(lanes), addPack);
    },
    finish() {
      when(waiting.gt(0), () => {
        const massless = { ...points.load(cells, u32(0)), mass: real(0) };
        loop(waiting, lanes, (lane) => put(lane, massless, Array<Real>(6).fill(real(0))));
        addPack();
      });
      const whole = points.splat(seriesNow().map(sumOfLanes));
      return (targets) => farField.at(whole, ball, targets, softening);
    },
  };
}

export function walkOnCpu(walk: Walk, args: WalkArguments, thread: Thread): void {
  const { forces, physics, quantities, perThread: size } = walk;
  const { points, interaction, real, sum, selfVanishes } = physics;
  const { lanes } = points;
  const { width } = interaction;
  const stack = local(u32, 8 * walk.depth, 'stack');
  const targets = local(points.type, points.lengthFor(size), 'targets');
  const places = local(real, size, 'places');
  const sums = local(real, size * width, 'sums');

  const index = thread.group.add(args.offset);
  const group = args.groups.at(index);
  when(group.count.gt(0), () => {
    const selfAt = (slot: U32): U32 => args.targets.at(group.first.add(slot.min(group.count.sub(1))));
    // Places count from the first target's, so that float32 holds those that matter exactly.
    const origin = i32(selfAt(u32(0)));
    const packs = group.count.add(lanes - 1).div(lanes);
    const lengths = GroupLengths.of(walk, args, group);
    loop(0, packs.mul(lanes), (slot) => {
      const target = points.load(args.points, selfAt(slot));
      points.store(targets, slot, lengths?.hasEdge ? withInverseSupport(target) : target);
      places.set(slot, real(i32(selfAt(slot)).sub(origin)));
    });
    loop(0, size * width, (cell) => sums.setPack(cell, points.splat(real(0))), { step: lanes });
    const farCells = farCellsOf(walk, args, group, lengths);

    const softening = points.splat(args.softening);
    const eachPack = (add: (target: Point, pack: U32, into: Variable<Real[]>) => void): void =>
      loop(0, packs, (pack) => {
        const cell = pack.mul(lanes * width);
        const into = variable(
          Array.from({ length: width }, (_, k) => points.packAt(sums, cell, k)),
          'sum',
        );
        add(points.loadPack(targets, pack), pack, into);
        into.forEach((value, k) => sums.setPack(cell, value, k * lanes));
      });
    const meetBy = (mass: Real, termsAt: (target: Point) => Term[]): void =>
      eachPack((target, _, into) => accumulate(into, termsAt(target), mass, 'target'));
    const meetPoint = (place: U32): void => {
      const point = points.load(args.points, place);
      when(point.mass.gt(0), () => {
        if (lengths?.hasEdge) return meetSplinePoint(lengths, point);
        const [source, sourcePlace] = [points.splat(point), points.splat(real(i32(place).sub(origin)))];
        eachPack((target, pack, into) => {
          const valid = selfVanishes ? undefined : points.packAt(places, pack.mul(lanes)).ne(sourcePlace);
          const { terms, sourceMass } = meet(physics, target, source, softening, valid);
          accumulate(into, terms, sourceMass, 'target');
        });
      });
    };
    const meetSplinePoint = (among: GroupLengths, point: Point): void => {
      const source = points.splat(withInverseSupport(point));
      when(
        among.isBeyond(point),
        () => meetBy(source.mass, (target) => newtonPointTerms(target, source, softening)),
        () => meetBy(source.mass, (target) => splinePointTerms(target, source, softening)),
      );
    };
    const meetCell = (node: U32): void => {
      const point = points.load(args.points, node.add(args.n));
      const cell = points.splat(point);
      const shape = args.moments.at(node);
      const moments = points.splat(shape);
      const meetWith = (law: Law): void =>
        meetBy(cell.mass, (target) => cellTerms({ law }, quantities, target, cell, moments, softening));
      if (!lengths?.hasEdge) return meetWith(forces.law);
      const meetWithin = (): void => {
        const source = points.splat(lengths.asSplineCell(point, shape));
        meetBy(cell.mass, (target) => splineCellTerms(target, source, moments, softening));
      };
      when(lengths.isBeyond(point), () => meetWith(newton), meetWithin);
    };

    const work = variable(vec4u(0), 'work');
    const top = variable(
      pushRoots(args, (place, family) => stack.set(place, family)),
      'top',
    );
    const visit = (node: U32): void => {
      const { test, far, asPoint, asCell, open } = judgeNode(walk, args, group, node, lengths);
      when(far, () => farCells.add(node));
      when(asCell, () => meetCell(node));
      when(open.and(test.bodies.eq(0)), () => (stack.set(top, test.link), top.increase(1)));
      const [first, count] = select(open, [test.link, test.bodies], [node.add(args.n), u32(asPoint)]);
      loop(first, first.add(count), meetPoint);
      work.increase(vec4u(1, far, asCell, count));
    };
    loopWhile(
      () => top.gt(0),
      () => {
        top.set(top.sub(1));
        const family = stack.at(top);
        loop(firstChild(family), firstChild(family).add(childCount(family)), visit);
      },
    );

    const farAt = farCells.finish();
    eachPack((target, _, into) => into.set(farAt(target).map((far, k) => far.add(into[k]))));
    loop(0, group.count, (slot) => {
      const cell = slot
        .div(lanes)
        .mul(lanes * width)
        .add(slot.rem(lanes));
      args.values.set(
        args.order.at(selfAt(slot)),
        Array.from({ length: width }, (_, k) => sum(sums.at(cell.add(k * lanes)))),
      );
    });
    args.work.set(index, work);
  });
}
