/** The stars of a group or two in a thread's own memory, and the two-body relations among them. */
import type { F32, F64, InputArray, Real, Traced, U32, Vec3, Vec4 } from '../../../../kernel/index.js';
import {
  cross,
  dot,
  f32,
  f64,
  local,
  loop,
  loopWhile,
  rsqrt,
  select,
  u32,
  variable,
  vec3,
  vec3d,
  when,
} from '../../../../kernel/index.js';
import { accumulate, interactionOf } from '../../../gravity/interaction.js';
import { newton } from '../../../gravity/laws.js';
import { zeros } from '../../../gravity/points.js';
import { vectorAt } from '../../../gravity/solver.js';
import type { Orbiter } from '../../planets/kepler.js';
import type { HermiteBodies, State } from '../body.js';
import type { GroupArguments } from './store.js';

export type Vector = Vec3<F64>;
export type GroupState = State & GroupArguments & Traced<HermiteBodies['sources']['parameters']>;

/** A test particle's mass here, so that a centre of mass is always defined. */
const leastMass = 1e-100;

/** The acceleration at an offset in a tide, which is xx, yy, zz, xy, xz and yz. */
export function tidalPull([xx, yy, zz, xy, xz, yz]: readonly F64[], offset: Vector): Vector {
  return vec3(dot(vec3(xx, xy, xz), offset), dot(vec3(xy, yy, yz), offset), dot(vec3(xz, yz, zz), offset));
}

export const unit = <V extends Vector | Vec4<F64>>(vector: V): V => vector.mul(rsqrt(dot(vector, vector))) as V;

/** The tensor v v, laid out as a tide is. */
export const outerSquare = ({ x, y, z }: Vector): F64[] => [x.mul(x), y.mul(y), z.mul(z), x.mul(y), x.mul(z), y.mul(z)];

export function tideOfPoint(separation: Vector, mass: F64): F64[] {
  const distanceSquared = dot(separation, separation);
  const strength = distanceSquared.rsqrtCubed().mul(mass);
  const stretch = strength.mul(3).div(distanceSquared);
  return outerSquare(separation).map((part, k) => (k < 3 ? part.mul(stretch).sub(strength) : part.mul(stretch)));
}

/** A sum of the pulls of points, with their rates. */
export class PullOfPoints {
  private readonly interaction;
  private readonly sums;

  constructor(private readonly rateCount: number) {
    this.interaction = interactionOf(newton, (['acceleration', 'jerk', 'snap'] as const).slice(0, rateCount));
    this.sums = variable<Real[]>(zeros(f64, this.interaction.width), 'pullOfPoints');
  }

  /** `motion` is the point's relative position, velocity and acceleration. */
  add(motion: Vector[], mass: F64): void {
    const terms = this.interaction.terms({ motion, softening: { length: f64(0), squared: f64(0) } });
    accumulate(this.sums, terms, mass, 'target');
  }

  get rates(): Vector[] {
    return Array.from({ length: this.rateCount }, (_, k) => vec3d(vectorAt(this.sums, k)));
  }
}

export const strengthOf = (tide: readonly F64[]): F64 => tide.map((part) => part.abs()).reduce((a, b) => a.max(b));

export const narrowed = (value: F64): F32 => f32(value.min(1e37).max(-1e37));

export interface Conic {
  readonly distance: F64;
  readonly speedSquared: F64;
  /** 1 / a, which is above 0 if the orbit is bound. */
  readonly inverseAxis: F64;
  readonly pericenter: F64;
}

export function conicOf({ position, velocity }: Orbiter, mass: F64): Conic {
  const distanceSquared = dot(position, position);
  const inverseDistance = rsqrt(distanceSquared);
  const speedSquared = dot(velocity, velocity);
  const inverseAxis = inverseDistance.mul(2).sub(speedSquared.div(mass));
  const spin = cross(position, velocity);
  const latus = dot(spin, spin).div(mass);
  const eccentricity = f64(1).sub(latus.mul(inverseAxis)).max(0).sqrt();
  return {
    distance: distanceSquared.mul(inverseDistance),
    speedSquared,
    inverseAxis,
    pericenter: latus.div(eccentricity.add(1)),
  };
}

export class Stars {
  readonly count = variable(u32(0), 'stars');
  readonly place;
  readonly mass;
  readonly position;
  readonly velocity;

  constructor(
    readonly state: GroupState,
    readonly capacity: number,
  ) {
    this.place = local(u32, capacity, 'place');
    this.mass = local(f64, capacity, 'mass');
    this.position = local(vec3d, capacity, 'position');
    this.velocity = local(vec3d, capacity, 'velocity');
  }

  each(visit: (star: U32) => void): void {
    loop(0, this.count, visit);
  }

  /** The second of a pair comes before the first. */
  eachPair(visit: (first: U32, second: U32) => void): void {
    loop(1, this.count, (first) => loop(0, first, (second) => visit(first, second)));
  }

  /** An element of one of the stars' arrays, at an index that is no loop's. */
  pick<V extends object>(array: InputArray<V>, star: U32): V {
    return array.at(star);
  }

  /** The motion of one star as seen from another. */
  relative(star: U32 | number, from: U32 | number): Orbiter {
    return {
      position: this.position.at(star).sub(this.position.at(from)),
      velocity: this.velocity.at(star).sub(this.velocity.at(from)),
    };
  }

  motionOf(star: U32): Orbiter {
    return { position: this.position.at(star), velocity: this.velocity.at(star) };
  }

  set(star: U32 | number, { position, velocity }: Orbiter): void {
    this.position.set(star, position);
    this.velocity.set(star, velocity);
  }

  /** The distance at which two stars touch. Only in a run with collisions. */
  reach(first: U32 | number, second: U32 | number): F64 {
    return this.state.radius.at(this.place.at(first)).add(this.state.radius.at(this.place.at(second)));
  }

  /** Appends the stars that a body stands for, with their motion relative to the leading one. */
  load(leader: U32): void {
    const { state, count } = this;
    const following = variable(leader.add(1), 'following');
    loopWhile(
      () => following.ne(0),
      () => {
        const place = following.sub(1);
        this.place.set(count, place);
        this.mass.set(count, f64(state.properties.at(place)[0]).max(leastMass));
        when(
          place.eq(leader),
          () => this.set(count, { position: vec3d(0), velocity: vec3d(0) }),
          () => this.set(count, motionAt(state, place)),
        );
        count.increase(1);
        following.set(state.next.at(place));
      },
    );
  }

  /** The mass of the stars from `first` on, and the motion of their centre. */
  center(first: U32 | number = 0): Orbiter & { mass: F64 } {
    const sum = variable({ mass: f64(0), position: vec3d(0), velocity: vec3d(0) }, 'center');
    const add = (star: U32): void => {
      const mass = this.mass.at(star);
      sum.set({
        mass: sum.mass.add(mass),
        position: sum.position.add(this.position.at(star).mul(mass)),
        velocity: sum.velocity.add(this.velocity.at(star).mul(mass)),
      });
    };
    if (first === 0) this.each(add);
    else loop(first, this.count, add);
    const perMass = f64(1).div(sum.mass);
    return { mass: sum.mass, position: sum.position.mul(perMass), velocity: sum.velocity.mul(perMass) };
  }

  /** Moves the stars from `first` on so that their centre of mass has this motion. */
  centerOn(wanted: Orbiter, first: U32 | number = 0): void {
    const { position, velocity } = this.center(first);
    const shift = wanted.position.sub(position);
    const boost = wanted.velocity.sub(velocity);
    loop(first, this.count, (star) => {
      this.set(star, { position: this.position.at(star).add(shift), velocity: this.velocity.at(star).add(boost) });
    });
  }
}

/** A copy of exactly `capacity` stars. Every index is then a constant, so a GPU keeps them in registers. */
export class UnrolledStars extends Stars {
  private readonly indices = Array.from({ length: this.capacity }, (_, star) => star);

  constructor(from: Stars, count: number) {
    super(from.state, count);
    this.count.set(count);
    this.each((star) => {
      this.place.set(star, from.place.at(star));
      this.mass.set(star, from.mass.at(star));
      this.set(star, from.motionOf(star));
    });
  }

  override each(visit: (star: U32) => void): void {
    for (const star of this.indices) visit(u32(star));
  }

  override eachPair(visit: (first: U32, second: U32) => void): void {
    for (const first of this.indices) for (let second = 0; second < first; second++) visit(u32(first), u32(second));
  }

  override pick<V extends object>(array: InputArray<V>, star: U32): V {
    return this.indices.slice(1).reduce((chosen, k) => select(star.eq(k), array.at(k), chosen), array.at(0));
  }
}

export const motionAt = (state: State, place: U32): Orbiter => ({
  position: vec3d(state.position.at(place)),
  velocity: vec3d(state.velocity.at(place)),
});

export function setMotionAt(state: State, place: U32, { position, velocity }: Orbiter): void {
  state.position.set(place, position);
  state.velocity.set(place, velocity);
}
