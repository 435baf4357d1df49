/** One thread's loop over a range of sources: a pack at a time on the CPU, one at a time on a GPU. */
import type { Bool, InputArray, Real, U32, Vec2, Wide } from '../../../kernel/index.js';
import { i32, loop, packOf, select, sumOfLanes, variable, when } from '../../../kernel/index.js';
import { accumulate } from '../interaction.js';
import type { Physics } from '../points.js';
import { meet, zeros } from '../points.js';

/** Visits the packs that hold points `from` up to `to`. A pack that is partly outside comes with a mask of its valid lanes. */
export function forPacks(
  { points, real }: Physics,
  from: U32,
  to: U32,
  visit: (pack: U32, valid?: Bool) => void,
): void {
  const { lanes } = points;
  const firstWhole = from.add(lanes - 1).div(lanes);
  const endWhole = to.div(lanes);
  const visitPartly = (pack: U32): void => {
    const places = packOf(Array.from({ length: lanes }, (_, lane) => real(lane)));
    const placeOf = (index: U32): Real => points.splat(real(i32(index).sub(i32(pack.mul(lanes)))));
    visit(pack, places.ge(placeOf(from)).and(places.lt(placeOf(to))));
  };
  when(from.lt(to), () => {
    when(from.rem(lanes).ne(0), () => visitPartly(from.div(lanes)));
    loop(firstWhole, endWhole, (pack) => visit(pack));
    when(to.rem(lanes).ne(0).and(endWhole.ge(firstWhole)), () => visitPartly(endWhole));
  });
}

/** Sources whose terms are summed narrow before the sum is widened. */
const narrowRun = 512;

/** The sums for point `self` over the sources `from` up to `to`, itself left out. */
export function sumOverSources(
  physics: Physics,
  array: InputArray<unknown>,
  softening: Vec2<Real>,
  self: U32,
  from: U32,
  to: U32,
): Wide[] {
  const { points, interaction, real, sum } = physics;
  const totals = variable(zeros(sum, interaction.width), 'total');
  const target = points.load(array, self);

  if (points.lanes === 1) {
    loop(from, to, (index) => {
      const part = variable(zeros(real, interaction.width), 'part');
      const { terms, sourceMass } = meet(physics, target, points.load(array, index), softening, index.ne(self));
      accumulate(part, terms, sourceMass, 'target');
      totals.set(totals.map((total, k) => total.add(sum(part[k]))));
    });
    return totals;
  }

  const [targets, softenings] = [points.splat(target), points.splat(softening)];
  const sumRun = (start: U32): void => {
    const end = start.add(narrowRun).min(to);
    const parts = variable(points.splat(zeros(real, interaction.width)), 'part');
    // First the sources before the target, then those after it.
    loop(0, 2, (side) => {
      const [first, last] = select(side.eq(0), [start, self.min(end)], [self.add(1).max(start), end]);
      forPacks(physics, first, last, (pack, valid) => {
        const { terms, sourceMass } = meet(physics, targets, points.loadPack(array, pack), softenings, valid);
        accumulate(parts, terms, sourceMass, 'target');
      });
    });
    totals.set(totals.map((total, k) => total.add(sum(sumOfLanes(parts[k])))));
  };
  loop(from, to, sumRun, { step: narrowRun });
  return totals;
}
