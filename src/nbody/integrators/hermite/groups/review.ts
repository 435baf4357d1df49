/**
 * Reviews a watched body and its partner, and puts the parts that their stars now make in their place.
 *
 * No forces are summed anew. What the rest of the system did to the old bodies it does to the new, and their pulls on
 * each other are replaced.
 */
import type { Bool, F64, U32, Variable } from '../../../../kernel/index.js';
import {
  bool,
  cube,
  dot,
  f32,
  f64,
  local,
  loop,
  loopWhile,
  record,
  select,
  square,
  u32,
  variable,
  vec3d,
  when,
  zeroLike,
} from '../../../../kernel/index.js';
import { interactionOf } from '../../../gravity/interaction.js';
import { newton } from '../../../gravity/laws.js';
import { zeros } from '../../../gravity/points.js';
import type { Orbiter } from '../../planets/kepler.js';
import type { HermiteBodies } from '../body.js';
import { cells, deepestLevel } from '../clock.js';
import { firstStepMargin } from '../first-steps.js';
import { evaluatedCount } from '../scheme.js';
import { mostInGroup } from './limits.js';
import type { Parts } from './partition.js';
import { partition } from './partition.js';
import type { GroupState, Vector } from './stars.js';
import { Stars, motionAt, setMotionAt } from './stars.js';
import type { GroupStore } from './store.js';

/** In one step the perturbation of a group may grow by this factor, and a star may cross a multiple so many times. */
const mostGrowth = 8;
const mostCrossings = 1024;

const part = record({
  position: vec3d,
  velocity: vec3d,
  /** By the other parts. */
  acceleration: vec3d,
  mass: f64,
  /** The mass that it has from the partner, its number of stars, and its leader's place and index. */
  fromPartner: f64,
  count: f64,
  place: f64,
  leader: f64,
});

/** The bodies under review. Without a partner, `partner` is the body again. */
export interface Reviewed {
  readonly body: U32;
  readonly partner: U32;
  /** The largest (m + M) / d³ of all other bodies. */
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
  private readonly hasPartner: Bool;
  private readonly origin: Orbiter;
  /** The partner's motion as seen from the body, the index of its first star, and the masses of the two. */
  private readonly offset: Orbiter;
  private readonly partnerStart = variable(u32(0), 'partnerStart');
  private readonly masses = variable([f64(0), f64(0)], 'masses');
  private readonly parts;

  constructor(
    private readonly bodies: HermiteBodies,
    private readonly store: GroupStore,
    private readonly state: GroupState,
    private readonly reviewed: Reviewed,
  ) {
    const { body, partner } = reviewed;
    this.stars = new Stars(state, 2 * mostInGroup);
    this.parts = local(part, 2 * mostInGroup, 'parts');
    this.hasPartner = partner.ne(body);
    this.origin = motionAt(state, body);
    const { position, velocity } = motionAt(state, partner);
    this.offset = { position: position.sub(this.origin.position), velocity: velocity.sub(this.origin.velocity) };
  }

  private load(): void {
    const { stars, reviewed, masses, partnerStart } = this;
    loop(0, u32(this.hasPartner).add(1), (turn) => {
      const first = stars.count.get();
      const isPartner = turn.eq(1);
      stars.load(select(isPartner, reviewed.partner, reviewed.body));
      const mass = stars.centerOn(select(isPartner, this.offset, zeroLike(this.offset)), first);
      masses.set(select(isPartner, [masses[0], mass], [mass, f64(0)]));
      partnerStart.set(select(isPartner, first, stars.count));
    });
  }

  private eachPart({ firstOf }: Parts, visit: (first: U32) => void): void {
    this.stars.each((star) => when(firstOf.at(star).eq(star), () => visit(star)));
  }

  private measure(found: Parts): void {
    const { stars, parts } = this;
    stars.each((star) => {
      const first = found.firstOf.at(star);
      const mass = stars.mass.at(star);
      const own = {
        ...{ position: stars.position.at(star), velocity: stars.velocity.at(star), acceleration: vec3d(0), mass },
        ...{ count: f64(1), place: f64(stars.place.at(star)), leader: f64(star) },
        fromPartner: select(star.ge(this.partnerStart), mass, 0),
      };
      const add = (): void => {
        const sum = parts.at(first);
        const share = mass.div(sum.mass.add(mass));
        parts.set(first, {
          ...select(own.place.lt(sum.place), own, sum),
          position: sum.position.add(own.position.sub(sum.position).mul(share)),
          velocity: sum.velocity.add(own.velocity.sub(sum.velocity).mul(share)),
          mass: sum.mass.add(mass),
          fromPartner: sum.fromPartner.add(own.fromPartner),
          count: sum.count.add(1),
        });
      };
      when(first.eq(star), () => parts.set(star, own), add);
    });
    this.eachPart(found, (first) => {
      const own = parts.at(first);
      const acceleration = variable(vec3d(0), 'acceleration');
      this.eachPart(found, (second) => {
        const separation = parts.at(second).position.sub(own.position);
        const pull = separation.mul(dot(separation, separation).rsqrtCubed().mul(parts.at(second).mass));
        when(second.ne(first), () => acceleration.increase(pull));
      });
      parts.set(first, { ...own, acceleration });
    });
  }

  /** The acceleration toward a unit mass with this relative motion, and its rates. */
  private pullRates(motion: Vector[]): Vector[] {
    const quantities = (['acceleration', 'jerk', 'snap'] as const).slice(0, evaluatedCount(this.bodies.order));
    const terms = interactionOf(newton, quantities).terms({ motion, softening: { length: f64(0), squared: f64(0) } });
    return terms.map(({ strength, direction }) => vec3d(direction ?? 0).mul(f64(strength)));
  }

  /** What all else does to the body and to the partner: their rates, and then those of the pairs alone. */
  private outerRates(): Vector[][] {
    const { bodies, state, reviewed, masses } = this;
    const count = evaluatedCount(bodies.order);
    const separation = select(this.hasPartner, this.offset.position, vec3d(1));
    const closing = separation.mul(dot(separation, separation).rsqrtCubed().mul(masses[0].add(masses[1]))).neg();
    const perMass = this.pullRates([separation, this.offset.velocity, closing]);
    return [reviewed.body, reviewed.partner].map((place, turn) => {
      const row = state.rates.at(place).map((rate) => vec3d(rate));
      const mass = turn === 0 ? masses[1] : masses[0].neg();
      const rates = [...row.slice(0, count), ...row.slice(-count)];
      return rates.map((rate, k) => rate.sub(perMass[k % count].mul(mass)));
    });
  }

  /** Makes a part a body of the block steps, with a first step for the pull of the other parts. */
  private install(found: Parts, first: U32, outer: Vector[][], level: Variable<U32>): void {
    const { bodies, state, stars, parts } = this;
    const own = parts.at(first);
    const place = u32(own.place);
    const count = evaluatedCount(bodies.order);
    const inner = variable(zeroLike(outer[0].slice(0, count)), 'inner');
    const frequencySquared = variable(f64(0), 'frequencySquared');
    this.eachPart(found, (second) => {
      when(second.ne(first), () => {
        const other = parts.at(second);
        const motion = (['position', 'velocity', 'acceleration'] as const).map((name) => other[name].sub(own[name]));
        inner.set(this.pullRates(motion).map((rate, k) => inner[k].add(rate.mul(other.mass))));
        const distanceSquared = dot(motion[0], motion[0]);
        frequencySquared.increase(distanceSquared.rsqrtCubed().mul(own.mass.add(other.mass)));
        frequencySquared.increase(dot(motion[1], motion[1]).div(distanceSquared));
      });
    });
    const share = own.fromPartner.div(own.mass);
    const rates = outer[0].map((rate, k) =>
      rate
        .mul(f64(1).sub(share))
        .add(outer[1][k].mul(share))
        .add(inner[k % count]),
    );
    bodies.setRates(state, place, rates.slice(0, count), rates.slice(count));
    const position = this.origin.position.add(own.position);
    setMotionAt(state, place, { position, velocity: this.origin.velocity.add(own.velocity) });
    state.standIn.set(place, select(own.count.gt(1), own.mass, 0));
    state.tide.set(place, zeros(f32, 6));
    deepen(bodies, state, level, (dt) =>
      square(dt.mul(firstStepMargin / bodies.eta))
        .mul(frequencySquared)
        .gt(1),
    );

    const last = variable(place, 'last');
    stars.each((star) => {
      const hidden = stars.place.at(star);
      when(found.firstOf.at(star).eq(first).and(hidden.ne(place)), () => {
        setMotionAt(state, hidden, stars.relative(star, u32(own.leader)));
        state.standIn.set(hidden, -1);
        state.levels.set(hidden, 0);
        state.next.set(last, hidden.add(1));
        last.set(hidden);
      });
    });
    state.next.set(last, 0);
  }

  /** `setLevel` is given every body that results. */
  run(setLevel: (place: U32, level: U32) => void): void {
    const { bodies, state, stars, store, reviewed, partnerStart } = this;
    this.load();
    const earlierOf = (star: U32): U32 => select(star.ge(partnerStart), partnerStart, 0);
    const found = partition(store, stars, earlierOf, reviewed.tide);
    const hasChanged = variable(bool(false), 'hasChanged');
    stars.each((star) => hasChanged.set(hasChanged.or(found.firstOf.at(star).ne(earlierOf(star)))));
    this.measure(found);

    const outer = this.outerRates();
    // The next block time has been counted on from these levels, so some body must be due then.
    const deepest = state.levels.at(reviewed.body).max(state.levels.at(reviewed.partner));
    const lost = variable(u32(this.hasPartner).add(1), 'lost');
    this.eachPart(found, (first) => {
      const { mass, count, place } = this.parts.at(first);
      const level = variable(select(hasChanged, deepest, state.levels.at(u32(place))), 'level');
      when(hasChanged, () => this.install(found, first, outer, level));

      const { size, growthSquared } = found.extents.at(first);
      const allowed = mass
        .mul(store.limits.usual)
        .max(reviewed.tide.mul(cube(size)))
        .mul(mostGrowth);
      deepen(bodies, state, level, (dt) => {
        const growth = growthSquared.sqrt().mul(dt);
        const isTooWide = reviewed.tide.mul(cube(size.add(growth))).gt(allowed);
        return isTooWide.or(count.gt(2).and(growth.gt(size.mul(mostCrossings))));
      });
      setLevel(u32(place), level);
      lost.set(lost.sub(1));
    });
    when(lost.ne(0), () => state.clock.atomic('add', cells.hidden, lost));
  }
}
