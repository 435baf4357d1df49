/** The stars under review, divided into the bodies that they make, and what those do to each other as points. */
import type { F64, InputArray, U32, ValueOf } from '../../../../kernel/index.js';
import { dot, f64, local, record, select, variable, vec3d, when } from '../../../../kernel/index.js';
import { zeros } from '../../../gravity/points.js';
import type { Stars, Vector } from './stars.js';
import { PullOfPoints, tideOfPoint } from './stars.js';

const part = record({
  position: vec3d,
  velocity: vec3d,
  /** By the other parts. */
  acceleration: vec3d,
  mass: f64,
  /** Its number of stars, and its leader's place and index. */
  count: f64,
  place: f64,
  leader: f64,
});

export class Parts {
  private readonly parts;

  constructor(
    private readonly stars: Stars,
    /** For each star, the first star of its part. A part goes by that star. */
    readonly division: InputArray<U32>,
  ) {
    this.parts = local(part, stars.capacity, 'parts');
    this.measure();
  }

  at(first: U32): ValueOf<typeof part> {
    return this.parts.at(first);
  }

  each(visit: (first: U32) => void): void {
    this.stars.each((star) => when(this.division.at(star).eq(star), () => visit(star)));
  }

  private measure(): void {
    const { stars, division, parts } = this;
    stars.each((star) => {
      const first = division.at(star);
      const mass = stars.mass.at(star);
      const own = {
        ...{ position: stars.position.at(star), velocity: stars.velocity.at(star), acceleration: vec3d(0), mass },
        ...{ count: f64(1), place: f64(stars.place.at(star)), leader: f64(star) },
      };
      const add = (): void => {
        const sum = parts.at(first);
        const share = mass.div(sum.mass.add(mass));
        parts.set(first, {
          ...select(own.place.lt(sum.place), own, sum),
          position: sum.position.add(own.position.sub(sum.position).mul(share)),
          velocity: sum.velocity.add(own.velocity.sub(sum.velocity).mul(share)),
          mass: sum.mass.add(mass),
          count: sum.count.add(1),
        });
      };
      when(first.eq(star), () => parts.set(star, own), add);
    });
    this.each((first) => {
      const own = parts.at(first);
      const acceleration = variable(vec3d(0), 'acceleration');
      this.each((second) => {
        const separation = parts.at(second).position.sub(own.position);
        const pull = separation.mul(dot(separation, separation).rsqrtCubed().mul(parts.at(second).mass));
        when(second.ne(first), () => acceleration.increase(pull));
      });
      parts.set(first, { ...own, acceleration });
    });
  }

  /** A part's acceleration by the others and its rates; and how fast that can change. */
  pullOn(first: U32, rateCount: number): { rates: Vector[]; frequencySquared: F64 } {
    const { parts } = this;
    const own = parts.at(first);
    const pull = new PullOfPoints(rateCount);
    const frequencySquared = variable(f64(0), 'frequencySquared');
    this.each((second) => {
      when(second.ne(first), () => {
        const other = parts.at(second);
        const motion = (['position', 'velocity', 'acceleration'] as const).map((name) => other[name].sub(own[name]));
        pull.add(motion, other.mass);
        const distanceSquared = dot(motion[0], motion[0]);
        frequencySquared.increase(distanceSquared.rsqrtCubed().mul(own.mass.add(other.mass)));
        frequencySquared.increase(dot(motion[1], motion[1]).div(distanceSquared));
      });
    });
    return { rates: pull.rates, frequencySquared };
  }

  /** The other parts' tide at a part, and their largest (m + M) / d³. */
  tideAt(first: U32): { tide: F64[]; strongest: F64 } {
    const own = this.parts.at(first);
    const found = variable({ tide: zeros(f64, 6), strongest: f64(0) }, 'ofOthers');
    this.each((second) => {
      when(second.ne(first), () => {
        const other = this.parts.at(second);
        const separation = other.position.sub(own.position);
        const closeness = dot(separation, separation).rsqrtCubed();
        found.set({
          tide: tideOfPoint(separation, other.mass).map((part, k) => found.tide[k].add(part)),
          strongest: found.strongest.max(closeness.mul(own.mass.add(other.mass))),
        });
      });
    });
    return found;
  }
}
