/**
 * How a GPU's threads meet a batch of sources. Each thread fetches one. A far cell it adds to a series of its own; near
 * cells and points are staged in shared memory, where every thread's targets meet them all. A batch is first parted into
 * the sources that need the whole law and those that can take a quicker form of it.
 */
import type { Bool, OutputArray, Real, Thread, U32, Variable } from '../../../kernel/index.js';
import { barrier, bool, f32, loop, select, shared, variable, when } from '../../../kernel/index.js';
import type { Term } from '../interaction.js';
import { accumulate } from '../interaction.js';
import type { Law } from '../laws.js';
import { laws, newton } from '../laws.js';
import type { Point } from '../points.js';
import { meet, pairOf, zeros } from '../points.js';
import { partition, sumOverGroup } from './batches.js';
import { cellTerms, momentsType } from './cells.js';
import type { Ball } from './far-field.js';
import { FarField } from './far-field.js';
import type { Group } from './groups.js';
import type { GroupLengths } from './lengths.js';
import { isModerate, tracelessCellTerms, tracelessMoments } from './quadrupole.js';
import { newtonPointTerms, splineCellTerms, splinePointTerms, withInverseSupport } from './spline.js';
import type { Walk, WalkArguments } from './walk.js';
import { ballOf, farFieldOf } from './walk.js';

/** One of a thread's targets: its slot in the group, and its place along the curve. */
export interface Target {
  readonly slot: U32;
  readonly self: U32;
  readonly point: Point;
  readonly splinePoint: Point;
  readonly sums: Variable<Real[]>;
}

/** Gives the entry at a place in a batch, and beyond its end the last. */
type Entries = (place: U32) => U32;

/** Newton's law, unless the pair may lie within the support. Most batches of far cells have no such pair. */
function newtonUnless(isWithin: Bool, law: Law): Law {
  return (separation, softening) => {
    const valuesBy = (some: Law): Real[] => {
      const { potential, strength, ratios } = some(separation, softening);
      return [potential, strength, ...ratios];
    };
    const values = variable(valuesBy(newton), 'radial');
    when(isWithin, () => values.set(valuesBy(law)));
    const [potential, strength, second, third, fourth] = values;
    return { potential, strength, ratios: [second, third, fourth] };
  };
}

export class Meetings {
  readonly targets: Target[];
  private readonly staged: OutputArray<unknown>;
  private readonly stagedMoments: OutputArray<Real[]>;
  private readonly stagedWidth: number;
  private readonly ball: Ball;
  private readonly series: Variable<Real[]>;
  /** The group's lengths, if some sources may lie beyond the law's support. */
  private readonly edged?: GroupLengths;

  constructor(
    private readonly walk: Walk,
    private readonly args: WalkArguments,
    private readonly thread: Thread,
    private readonly group: Group,
    lengths: GroupLengths | undefined,
  ) {
    const { forces, physics, threads, perThread } = walk;
    const { points, real, interaction } = physics;
    this.targets = Array.from({ length: perThread }, (_, k) => {
      const slot = thread.local.add(k * threads);
      const self = args.targets.at(group.first.add(slot.min(group.count.sub(1))));
      const point = points.load(args.points, self);
      const sums = variable(zeros(real, interaction.width), 'sum');
      return { slot, self, point, splinePoint: withInverseSupport(point), sums };
    });
    this.staged = shared(points.type, threads, 'staged');
    this.edged = lengths?.hasEdge ? lengths : undefined;
    // A spline's cell is staged with one length, and so without those of its moments.
    const moments = momentsType(physics, forces.system.ownSoftening && !this.edged);
    this.stagedWidth = moments.width;
    this.stagedMoments = shared(moments, threads, 'stagedMoments');
    this.ball = ballOf(walk, group, lengths);
    this.series = variable(zeros(real, farFieldOf(walk).powers.length), 'series');
  }

  private meetBy(mass: Real, termsAt: (target: Target) => Term[]): void {
    for (const target of this.targets) accumulate(target.sums, termsAt(target), mass, 'target');
  }

  farCells(size: U32, nodeAt: Entries): void {
    const { walk, args, thread, edged, series } = this;
    const { law } = walk.forces;
    const node = nodeAt(thread.local);
    const cell = walk.physics.points.load(args.points, node.add(args.n));
    const moments = args.moments.at(node);
    const own = { ...cell, mass: select(thread.local.lt(size), cell.mass, 0) };
    const field = new FarField(edged ? newtonUnless(edged.isBeyond(cell).not(), law) : law, walk.quantities);
    series.set(field.plus(series, this.ball, own, moments, args.softening));
  }

  nearCells(size: U32, nodeAt: Entries): void {
    const { walk, args, thread, edged, staged, stagedMoments } = this;
    const { forces, physics, quantities, unroll } = walk;
    const { points, real } = physics;
    const node = nodeAt(thread.local);
    const next = points.load(args.points, node.add(args.n));
    const shape = args.moments.at(node);
    const isPlummer =
      forces.law === laws.plummer && !forces.system.ownSoftening && quantities.join() === 'acceleration';
    const hasQuickForm = isPlummer || edged !== undefined;
    const squaredLength = edged ? undefined : args.softening.y;
    const inRange = isModerate(this.group.box, next, f32(squaredLength ?? 0));
    const isQuick = hasQuickForm ? inRange.and(edged?.isBeyond(next) ?? bool(true)) : bool(false);
    const isSlow = isQuick.not().and(thread.local.lt(size));
    const { place, count } = hasQuickForm ? partition(isSlow, thread) : { place: thread.local, count: size };
    const moments = select(isQuick, tracelessMoments(shape, squaredLength ?? real(0)), shape);
    barrier();
    points.store(staged, place, edged?.asSplineCell(next, shape) ?? next);
    stagedMoments.set(place, moments.slice(0, this.stagedWidth));
    barrier();

    const meetSlowly = (k: U32): void => {
      const cell = points.load(staged, k);
      const moments = stagedMoments.at(k);
      this.meetBy(cell.mass, ({ point, splinePoint }) =>
        edged
          ? splineCellTerms(splinePoint, cell, moments, args.softening)
          : cellTerms(forces, quantities, point, cell, moments, args.softening),
      );
    };
    const meetQuickly = (k: U32): void => {
      const cell = points.load(staged, k);
      const moments = stagedMoments.at(k);
      this.meetBy(cell.mass, ({ point }) =>
        tracelessCellTerms(pairOf(point, cell, args.softening).motion[0], moments, squaredLength),
      );
    };
    const together = Math.ceil(unroll / 2);
    loop(0, count, meetSlowly, { unroll: hasQuickForm ? 1 : together });
    if (hasQuickForm) loop(count, size, meetQuickly, { unroll: together });
  }

  /** The batch is filled out with points that do nothing, so that its loops can go several at a time. */
  nearPoints(size: U32, pointAt: Entries): void {
    const { walk, args, thread, edged, staged } = this;
    const { physics, unroll } = walk;
    const { points, selfVanishes } = physics;
    const next = points.load(args.points, pointAt(thread.local));
    const counts = next.mass.gt(0).and(thread.local.lt(size));
    const parts = edged && partition(edged.isBeyond(next).not().and(counts), thread);
    const own = select(counts, next, points.padding());
    barrier();
    points.store(staged, parts?.place ?? thread.local, edged ? withInverseSupport(own) : own);
    barrier();

    const eachSource = (from: U32 | number, to: U32, visit: (source: Point, place: U32) => void): void => {
      const visitSeveral = (first: U32): void => {
        for (let k = 0; k < unroll; k++) visit(points.load(staged, first.add(k)), first.add(k));
      };
      loop(from, to, visitSeveral, { step: unroll, unroll: 1 });
    };
    if (parts) {
      const by = (termsOf: typeof splinePointTerms) => (source: Point) =>
        this.meetBy(source.mass, ({ splinePoint }) => termsOf(splinePoint, source, args.softening));
      const within = parts.count
        .add(unroll - 1)
        .div(unroll)
        .mul(unroll);
      eachSource(0, within, by(splinePointTerms));
      return eachSource(within, size, by(newtonPointTerms));
    }
    eachSource(0, size, (source, k) => {
      const place = selfVanishes ? undefined : pointAt(k);
      for (const { self, point, sums } of this.targets) {
        const { terms, sourceMass } = meet(physics, point, source, args.softening, place?.ne(self));
        accumulate(sums, terms, sourceMass, 'target');
      }
    });
  }

  /** Each target's sums with the far field, once all sources are met. */
  totals(): Real[][] {
    const { walk, args, ball } = this;
    const whole = sumOverGroup(this.series, this.stagedMoments, this.stagedWidth, this.thread);
    const field = farFieldOf(walk);
    return this.targets.map(({ point, sums }) =>
      field.at(whole, ball, point, args.softening).map((far, k) => far.add(sums[k])),
    );
  }
}
