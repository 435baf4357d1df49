/**
 * The walk on a GPU. Each turn takes a few families of siblings off the group's stack, and a thread judges each child. The
 * threads then count off, to place the families to push, and the far cells, near cells and points in a queue each. A queue
 * is served when it has an entry for every thread, and at the end.
 *
 * With ten million bodies on an H200 it uses four fifths of the issue slots. Its instructions are 40% for near points, 25%
 * for the descent, 18% for the far field and 15% for near cells.
 */
import type { Real, Thread, U32 } from '../../../kernel/index.js';
import {
  barrier,
  loop,
  loopWhile,
  select,
  shared,
  u32,
  uniform,
  variable,
  vec4u,
  when,
} from '../../../kernel/index.js';
import { groupSum } from '../../../parallel/group-sum.js';
import { loopsRanOut } from '../../../parallel/loop-limit.js';
import { plus } from '../points.js';
import { Queue, countFlags } from './batches.js';
import { takeFamilies } from './descent.js';
import { GroupLengths } from './lengths.js';
import { Meetings } from './meetings.js';
import type { Walk, WalkArguments } from './walk.js';
import { judgeNode, pushRoots } from './walk.js';

/** The queue takes in so many points for each thread at a time. The shared memory that it leaves is cache. */
const pointsEach = 6;

export function walkOnGpu(walk: Walk, args: WalkArguments, thread: Thread): void {
  const { physics, threads } = walk;
  const { local } = thread;
  const index = thread.group.add(args.offset);
  const group = args.groups.at(index);
  const hasBegun = walk.inParts ? group.first.lt(args.begun) : undefined;
  when(walk.inParts ? group.count.gt(0).and(group.first.lt(args.end)) : group.count.gt(0), () => {
    const lengths = GroupLengths.of(walk, args, group);
    const meetings = new Meetings(walk, args, thread, group, lengths);
    const stack = shared(u32, threads * walk.depth, 'stack');
    const farCells = new Queue(thread, 1);
    const nearCells = new Queue(thread, 1);
    const nearPoints = new Queue(thread, pointsEach);
    const work = variable(vec4u(0), 'work');
    const roots = pushRoots(args, (place, family) => when(local.eq(0), () => stack.set(place, family)));
    const top = variable(hasBegun ? roots.sub(u32(hasBegun)) : roots, 'top');
    barrier();

    const turn = (): void => {
      const { node, valid } = takeFamilies(stack, top, thread);
      const { test, ...taken } = judgeNode(walk, args, group, node, lengths);
      const isFar = taken.far.and(valid);
      const isNear = taken.asCell.and(valid);
      const isPushed = taken.open.and(valid).and(test.bodies.eq(0));
      const pointCount = select(valid, select(taken.open, test.bodies, u32(taken.asPoint)), 0);
      const firstPoint = select(taken.open, test.link, node.add(args.n));
      const [pushed, far, near, withPoints] = countFlags([isPushed, isFar, isNear, pointCount.gt(0)], thread);

      when(isPushed, () => stack.set(top.add(pushed.before), test.link));
      when(isFar, () => farCells.put(far.before, node));
      when(isNear, () => nearCells.put(near.before, node));
      top.increase(pushed.total);
      work.increase(vec4u(threads, far.total, near.total, 0));
      const leastServed = select(top.eq(0), u32(1), threads);
      barrier();

      // Two turns in three find no points.
      when(withPoints.total.gt(0).or(top.eq(0)), () => {
        const { before, total } = groupSum(pointCount, thread);
        const found = uniform(total);
        work.increase(vec4u(0, 0, 0, found));
        const takeIn = (start: U32): void => {
          const end = start.add(pointsEach * threads).min(found);
          const put = (k: U32): void => nearPoints.put(k.sub(start), firstPoint.sub(before).add(k));
          loop(before.max(start), before.add(pointCount).min(end), put, { unroll: 1 });
          barrier();
          nearPoints.serve(end.sub(start), leastServed, (size, at) => meetings.nearPoints(size, at));
          barrier();
        };
        // Even with none, so that the last turn empties the queue.
        loop(0, found.max(1), takeIn, { step: pointsEach * threads, unroll: 1 });
      });
      farCells.serve(far.total, leastServed, (size, at) => meetings.farCells(size, at));
      nearCells.serve(near.total, leastServed, (size, at) => meetings.nearCells(size, at));
    };
    loopWhile(() => top.gt(0), turn);

    const totals = meetings.totals();
    // A walk that was cut short gives NaN, made at run time since WGSL has no such constant.
    const cutShort = loopsRanOut(group.count);
    const spoil = (value: Real): Real => select(cutShort, physics.real(top.or(0x7fc00000).bitcast('f32')), value);
    meetings.targets.forEach(({ slot, self }, k) => {
      when(slot.lt(group.count), () => {
        const body = args.order.at(self);
        const sums = totals[k].map(spoil).map(physics.sum);
        const store = (): void => args.values.set(body, sums);
        if (hasBegun) when(hasBegun, () => args.values.set(body, plus(args.values.at(body), sums)), store);
        else store();
      });
    });
    if (hasBegun) when(hasBegun.and(local.eq(0)), () => work.increase(args.work.at(index)));
    when(local.eq(0), () => args.work.set(index, work));
  });
}
