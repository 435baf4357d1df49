/**
 * Reviews a watched body and its partners, and puts the parts that their stars now make in their place.
 *
 * No forces are summed anew. What the rest of the system did to the old bodies it does to the new, and their pulls on
 * each other are replaced.
 */
import type { Bool, F64, U32, Variable } from '../../../../kernel/index.js';
import {
  bool,
  cube,
  f64,
  local,
  loop,
  loopWhile,
  select,
  square,
  tuple,
  u32,
  variable,
  vec3d,
  when,
} from '../../../../kernel/index.js';
import type { Orbiter } from '../../planets/kepler.js';
import type { HermiteBodies } from '../body.js';
import { cells, deepestLevel } from '../clock.js';
import { firstStepMargin } from '../first-steps.js';
import { evaluatedCount } from '../scheme.js';
import { tideAtPartner } from './claims.js';
import { fullyHeeded, mostGrowth, mostPartners, mostReviewed } from './limits.js';
import { partition } from './partition.js';
import { Parts } from './parts.js';
import type { GroupState } from './stars.js';
import { Stars, motionAt, narrowed, setMotionAt } from './stars.js';
import type { GroupStore } from './store.js';
import { reviewedWith } from './store.js';

/** In one step a multiple's fastest star may cross it so many times, which keeps a launch short. */
const mostCrossings = { usual: 1024, underWatchdog: 64 };

export interface Reviewed {
  readonly body: U32;
  readonly partnerCount: U32;
  /** The largest (m + M) / d³ of all other bodies, at the watched one. */
  readonly tide: F64;
}

/** Gives a body a step that is no longer than it has, nor too long. */
export function deepen(
  bodies: HermiteBodies,
  state: GroupState,
  level: Variable<U32>,
  isTooLong: (dt: F64) => Bool,
): void {
  loopWhile(
    () => isTooLong(f64(bodies.stepAt(state, level)).abs()).and(level.le(deepestLevel)),
    () => level.increase(1),
  );
}

export class Review {
  private readonly stars: Stars;
  private readonly origin: Orbiter;
  /** For each star: the first star of the body that it comes from, and that body's turn in the review. */
  private readonly earlier = local(u32, mostReviewed, 'earlier');
  private readonly turnOf = local(u32, mostReviewed, 'turnOf');
  private readonly outerTides = local(f64, mostPartners + 1, 'outerTides');
  /** By turn, what all else does to a body: its rates, and then with force terms those of the pairs alone. */
  private readonly outer;
  private readonly rateCount: number;

  constructor(
    private readonly bodies: HermiteBodies,
    private readonly store: GroupStore,
    private readonly state: GroupState,
    private readonly reviewed: Reviewed,
  ) {
    this.stars = new Stars(state, mostReviewed);
    this.origin = motionAt(state, reviewed.body);
    this.rateCount = evaluatedCount(bodies.order);
    this.outer = local(tuple(vec3d, (bodies.forces.terms.isEmpty ? 1 : 2) * this.rateCount), mostPartners + 1, 'outer');
  }

  /** Lays out what is part of both the whole rates and the pairs'. */
  private asOuter<V>(rates: V[]): V[] {
    return this.bodies.forces.terms.isEmpty ? rates : [...rates, ...rates];
  }

  /** Gives the deepest level of the bodies. */
  private load(): U32 {
    const { stars, state, origin, reviewed } = this;
    const deepest = variable(u32(0), 'deepest');
    loop(0, reviewed.partnerCount.add(1), (turn) => {
      const first = stars.count.get();
      const leader = reviewedWith(state, reviewed.body, turn);
      const { position, velocity } = motionAt(state, leader);
      stars.load(leader);
      stars.centerOn({ position: position.sub(origin.position), velocity: velocity.sub(origin.velocity) }, first);
      loop(first, stars.count, (star) => {
        this.earlier.set(star, first);
        this.turnOf.set(star, turn);
      });
      this.outerTides.set(
        turn,
        select(turn.eq(0), reviewed.tide, tideAtPartner(state, reviewed, leader).max(reviewed.tide)),
      );
      deepest.set(deepest.max(state.levels.at(leader)));
    });
    return deepest.get();
  }

  private keepOuterRates(): void {
    const { state, stars, earlier, rateCount } = this;
    const parts = new Parts(stars, earlier);
    parts.each((first) => {
      const row = state.rates.at(stars.place.at(first));
      const whole = [...row.slice(0, rateCount), ...row.slice(-rateCount)];
      const outer = this.asOuter(parts.pullOn(first, rateCount).rates).map((rate, k) => vec3d(whole[k]).sub(rate));
      this.outer.set(this.turnOf.at(first), outer);
    });
  }

  /** Makes a part a body of the block steps, with a first step for the pull of the other parts. */
  private install(parts: Parts, first: U32, level: Variable<U32>): void {
    const { bodies, state, stars, origin, rateCount } = this;
    const own = parts.at(first);
    const place = u32(own.place);
    const inner = parts.pullOn(first, rateCount);
    const rates = variable(this.asOuter(inner.rates), 'rates');
    const last = variable(place, 'last');
    stars.each((star) => {
      when(parts.division.at(star).eq(first), () => {
        const share = stars.mass.at(star).div(own.mass);
        rates.set(this.outer.at(this.turnOf.at(star)).map((rate, k) => rates[k].add(rate.mul(share))));
        const hidden = stars.place.at(star);
        when(hidden.ne(place), () => {
          setMotionAt(state, hidden, stars.relative(star, u32(own.leader)));
          state.standIn.set(hidden, -1);
          state.levels.set(hidden, 0);
          state.next.set(last, hidden.add(1));
          last.set(hidden);
        });
      });
    });
    state.next.set(last, 0);

    bodies.setRates(state, place, rates.slice(0, rateCount), rates.slice(rateCount));
    setMotionAt(state, place, {
      position: origin.position.add(own.position),
      velocity: origin.velocity.add(own.velocity),
    });
    state.standIn.set(place, select(own.count.gt(1), own.mass, 0));
    state.nesting.set(place, { age: f64(0), isNested: f64(0) });
    state.stride.set(place, { ds: f64(0), tooShortFor: f64(0), steps: f64(0) });
    deepen(bodies, state, level, (dt) =>
      square(dt.mul(firstStepMargin / bodies.eta))
        .mul(inner.frequencySquared)
        .gt(1),
    );
  }

  /** `setLevel` is given every body that results. */
  run(setLevel: (place: U32, level: U32) => void): void {
    const { bodies, state, stars, store, reviewed, earlier } = this;
    // The next block time has been counted on from this level, so some body must keep it.
    const deepest = this.load();
    const { firstOf, extents } = partition(store, stars, earlier, (star) => this.outerTides.at(this.turnOf.at(star)));
    const hasChanged = variable(bool(false), 'hasChanged');
    stars.each((star) => hasChanged.set(hasChanged.or(firstOf.at(star).ne(earlier.at(star)))));
    when(hasChanged, () => this.keepOuterRates());
    const parts = new Parts(stars, firstOf);

    const { watchdog } = bodies.forces.system.device.capabilities;
    const crossings = watchdog ? mostCrossings.underWatchdog : mostCrossings.usual;
    const lost = variable(reviewed.partnerCount.add(1), 'lost');
    // A group's partners must end a step whenever it does, to feel its shape.
    const commonLevel = variable(u32(0), 'commonLevel');
    parts.each((first) => {
      const { mass, count, place } = parts.at(first);
      const level = variable(select(hasChanged, deepest, state.levels.at(u32(place))), 'level');
      when(hasChanged, () => this.install(parts, first, level));

      const { outerTide, size, inertia, hardness, growthSquared } = extents.at(first);
      const { tide, strongest } = parts.tideAt(first);
      const { ofMultiple, answered, negligible, heededShare } = store.limits;
      const outgrows = (rate: F64, grown: F64, limit: number): Bool =>
        rate.mul(cube(grown)).gt(
          mass
            .mul(limit)
            .max(rate.mul(cube(size)))
            .mul(mostGrowth),
        );
      const isFollowed = count.gt(2).and(state.nesting.at(u32(place)).isNested.eq(0));
      deepen(bodies, state, level, (dt) => {
        const grown = size.add(growthSquared.sqrt().mul(dt));
        const isTooWide = outgrows(outerTide, grown, ofMultiple).or(outgrows(strongest, grown, answered));
        return isTooWide.or(isFollowed.and(hardness.sqrt().mul(dt).gt(size.mul(crossings))));
      });
      setLevel(u32(place), level);
      lost.set(lost.sub(1));

      when(count.gt(1), () => {
        const heeded = mass
          .mul(negligible)
          .div(cube(size))
          .max(state.energy.mul(heededShare).div(inertia))
          .div(fullyHeeded);
        state.heeded.set(u32(place), narrowed(heeded));
        when(hasChanged, () => state.tide.set(u32(place), tide.map(narrowed)));
        when(strongest.gt(heeded), () => commonLevel.set(commonLevel.max(level)));
      });
    });
    parts.each((first) => {
      const place = u32(parts.at(first).place);
      when(state.levels.at(place).lt(commonLevel), () => setLevel(place, commonLevel));
    });
    when(lost.ne(0), () => state.clock.atomic('add', cells.hidden, lost));
  }
}
