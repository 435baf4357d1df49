/** The walk: each group of targets descends the tree once, and all of them meet every cell and body that it finds. */
import type { Kernel, Real, Thread, Traced, U32 } from '../../kernel/index.js';
import {
  barrier,
  i32,
  input,
  kernel,
  local,
  loop,
  loopWhile,
  output,
  select,
  shared,
  splat,
  tuple,
  u32,
  uniform,
  variable,
  vec2u,
  when,
} from '../../kernel/index.js';
import { groupSum } from '../../parallel/group-sum.js';
import type { Quantity } from '../gravity/interaction.js';
import { accumulate } from '../gravity/interaction.js';
import type { Physics, Point } from '../gravity/points.js';
import { meet, zeros } from '../gravity/points.js';
import type { Forces } from '../gravity/solver.js';
import { cellTerms, momentsType, testType } from './cells.js';
import { groupType, judge } from './groups.js';
import { childCount, firstChild } from './octree.js';
import type { WalkShape } from './tuning.js';
import { leafSize } from './tuning.js';

export interface Walk extends WalkShape {
  readonly forces: Forces;
  readonly physics: Physics;
  readonly quantities: readonly Quantity[];
  /** The most generations that a tree may have. The stack is sized from it, and so cannot overflow. */
  readonly depth: number;
}

// eslint-disable-next-line @typescript-eslint/explicit-function-return-type
const parametersOf = ({ forces, physics }: Walk) => ({
  groups: input(groupType),
  tests: input(testType),
  points: input(physics.points.type),
  moments: input(momentsType(physics, forces.system.ownSoftening)),
  /** The bodies that are targets, by their place along the curve; and for each such place, the body's in the system. */
  targets: input(u32),
  order: input(u32),
  values: output(tuple(physics.sum, physics.interaction.width)),
  /** For each group, the cells and the points that it met. */
  work: output(vec2u),
  n: u32,
  offset: u32,
  /** The roots of other ranks' trees, which lie side by side. */
  firstRoot: u32,
  roots: u32,
  softening: physics.softeningType,
});
type Args = Traced<ReturnType<typeof parametersOf>>;

/** Puts the roots on the stack as families, the tree's own as a family of one. Gives how many. */
function pushRoots({ firstRoot, roots }: Args, push: (place: U32, family: U32) => void): U32 {
  const families = roots.add(7).div(8);
  push(families, u32(0));
  loop(0, families, (k) =>
    push(
      k,
      firstRoot
        .add(k.mul(8))
        .mul(8)
        .add(roots.sub(k.mul(8)).min(8))
        .sub(1),
    ),
  );
  return families.add(1);
}

/**
 * Each turn takes a few families of siblings off the group's stack, and a thread judges each child. One packed prefix
 * sum then places the families to push, the cells to meet and the points to meet. A turn pushes at most one entry a
 * thread, all deeper than the shallowest that it took, which bounds the stack by threads × depth.
 */
function walkOnGpu(walk: Walk, args: Args, thread: Thread): void {
  const { forces, physics, quantities, threads, perThread, unroll } = walk;
  const { points, interaction, real, sum, selfVanishes } = physics;
  const stack = shared(u32, threads * walk.depth, 'stack');
  const found = shared(u32, threads * leafSize, 'found');
  const staged = shared(points.type, threads, 'staged');
  const stagedMoments = shared(momentsType(physics, forces.system.ownSoftening), threads, 'stagedMoments');

  const index = thread.group.add(args.offset);
  const group = args.groups.at(index);
  when(group.count.gt(0), () => {
    const mine = Array.from({ length: perThread }, (_, k) => {
      const slot = thread.local.add(k * threads);
      const self = args.targets.at(group.first.add(slot.min(group.count.sub(1))));
      return {
        slot,
        self,
        point: points.load(args.points, self),
        sums: variable(zeros(real, interaction.width), 'sum'),
      };
    });
    const work = variable(vec2u(0), 'work');
    const top = variable(
      pushRoots(args, (place, family) => when(thread.local.eq(0), () => stack.set(place, family))),
      'top',
    );
    barrier();

    const turn = (): void => {
      const taken = top.min(threads / 8);
      top.set(top.sub(taken));
      const [which, child] = [thread.local.shr(3), thread.local.and(7)];
      const family = stack.at(top.add(which.min(taken.sub(1))));
      const valid = which.lt(taken).and(child.lt(childCount(family)));
      const node = firstChild(family).add(select(valid, child, 0));
      const test = args.tests.at(node);
      const verdict = judge(group, test);
      const [asPoint, asCell, open] = [verdict.asPoint, verdict.asCell, verdict.open].map((holds) => holds.and(valid));
      const pushes = open.and(test.bodies.eq(0));
      const pointCount = select(open, test.bodies, u32(asPoint));
      const { before, total } = groupSum(u32(pushes).or(u32(asCell).shl(8)).or(pointCount.shl(16)), thread);
      const totals = uniform(total);
      const [cells, sources] = [totals.shr(8).and(255), totals.shr(16)];

      when(pushes, () => stack.set(top.add(before.and(255)), test.link));
      top.increase(totals.and(255));
      when(asCell, () => {
        points.store(staged, before.shr(8).and(255), points.load(args.points, node.add(args.n)));
        stagedMoments.set(before.shr(8).and(255), args.moments.at(node));
      });
      const firstPoint = select(open, test.link, node.add(args.n));
      loop(0, pointCount, (k) => found.set(before.shr(16).add(k), firstPoint.add(k)), { unroll: 1 });
      barrier();

      const meetCell = (k: U32): void => {
        const [cell, moments] = [points.load(staged, k), stagedMoments.at(k)];
        for (const { point, sums } of mine)
          accumulate(sums, cellTerms(forces, quantities, point, cell, moments, args.softening), cell.mass, 'target');
      };
      loop(0, cells, meetCell, { unroll: Math.ceil(unroll / 2) });

      const meetBatch = (start: U32): void => {
        const size = sources.sub(start).min(threads);
        const next = points.load(args.points, found.at(start.add(thread.local.min(size.sub(1)))));
        barrier();
        // The batch is filled out with points that do nothing, so that its loop can go several at a time.
        points.store(staged, thread.local, select(next.mass.gt(0).and(thread.local.lt(size)), next, points.padding()));
        barrier();
        const meetSeveral = (first: U32): void => {
          for (let k = 0; k < unroll; k++) {
            const source = points.load(staged, first.add(k));
            const place = selfVanishes ? undefined : found.at(start.add(first.add(k).min(size.sub(1))));
            for (const { self, point, sums } of mine) {
              const { terms, sourceMass } = meet(physics, point, source, args.softening, place?.ne(self));
              accumulate(sums, terms, sourceMass, 'target');
            }
          }
        };
        loop(0, size, meetSeveral, { step: unroll, unroll: 1 });
      };
      loop(0, sources, meetBatch, { step: threads });
      work.increase(vec2u(cells, sources));
      barrier();
    };
    loopWhile(() => top.gt(0), turn);

    // Mesa's software drivers cut a thread's loops short after 65,535 turns. That must not pass for a result.
    const spoil = (value: Real): Real => select(top.eq(0), value, real(top.or(0x7fc00000).bitcast('f32')));
    for (const { slot, self, sums } of mine)
      when(slot.lt(group.count), () => args.values.set(args.order.at(self), sums.map(spoil).map(sum)));
    when(thread.local.eq(0), () => args.work.set(index, work));
  });
}

/** The targets lie in packs, and meet each source as soon as it is found. */
function walkOnCpu(walk: Walk, args: Args, thread: Thread): void {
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
    loop(0, packs.mul(lanes), (slot) => {
      points.store(targets, slot, points.load(args.points, selfAt(slot)));
      places.set(slot, real(i32(selfAt(slot)).sub(origin)));
    });
    loop(0, size * width, (cell) => sums.setPack(cell, splat(real(0))), { step: lanes });

    const softening = splat(args.softening);
    const eachPack = (add: (target: Point, pack: U32, into: Parameters<typeof accumulate>[0]) => void): void =>
      loop(0, packs, (pack) => {
        const cell = pack.mul(lanes * width);
        const into = variable(
          Array.from({ length: width }, (_, k) => sums.packAt(cell, k * lanes)),
          'sum',
        );
        add(points.loadPack(targets, pack), pack, into);
        into.forEach((value, k) => sums.setPack(cell, value, k * lanes));
      });
    const meetPoint = (place: U32): void => {
      const point = points.load(args.points, place);
      when(point.mass.gt(0), () => {
        const [source, sourcePlace] = [splat(point), splat(real(i32(place).sub(origin)))];
        eachPack((target, pack, into) => {
          const valid = selfVanishes ? undefined : places.packAt(pack.mul(lanes)).ne(sourcePlace);
          const { terms, sourceMass } = meet(physics, target, source, softening, valid);
          accumulate(into, terms, sourceMass, 'target');
        });
      });
    };

    const work = variable(vec2u(0), 'work');
    const top = variable(
      pushRoots(args, (place, family) => stack.set(place, family)),
      'top',
    );
    const visit = (node: U32): void => {
      const test = args.tests.at(node);
      const { asPoint, asCell, open } = judge(group, test);
      when(asCell, () => {
        const [cell, moments] = [splat(points.load(args.points, node.add(args.n))), splat(args.moments.at(node))];
        eachPack((target, _, into) =>
          accumulate(into, cellTerms(forces, quantities, target, cell, moments, softening), cell.mass, 'target'),
        );
      });
      when(open.and(test.bodies.eq(0)), () => (stack.set(top, test.link), top.increase(1)));
      const [first, count] = select(open, [test.link, test.bodies], [node.add(args.n), u32(asPoint)]);
      loop(first, first.add(count), meetPoint);
      work.increase(vec2u(asCell, count));
    };
    loopWhile(
      () => top.gt(0),
      () => {
        top.set(top.sub(1));
        const family = stack.at(top);
        loop(firstChild(family), firstChild(family).add(childCount(family)), visit);
      },
    );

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

/** One group of the grid takes one group of targets, from `offset` on. */
export function walkKernel(walk: Walk): Kernel {
  const body = (args: Args, thread: Thread): void =>
    (thread.capabilities.simd ? walkOnCpu : walkOnGpu)(walk, args, thread);
  return kernel('walkTree', parametersOf(walk), body, { residentGroups: walk.residentGroups });
}
