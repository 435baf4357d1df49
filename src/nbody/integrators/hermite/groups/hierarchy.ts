/**
 * A stable multiple as nested orbits. One of those may last a billion inner orbits, which no steps could follow.
 *
 * The widest orbit moves as a pair does. Each of the others is Kepler's, and turns in the quadrupole tide of the orbit
 * around it, averaged over both: the cycles of Lidov (1962) and Kozai (1962). The two share their angular momentum.
 * The innermost orbit's size takes up the wobble of the energy that couples them.
 */
import type { Bool, F64, U32, ValueOf } from '../../../../kernel/index.js';
import {
  breakLoop,
  cross,
  cube,
  dot,
  f32,
  f64,
  length,
  local,
  loop,
  record,
  rsqrt,
  select,
  u32,
  variable,
  vec3d,
  when,
} from '../../../../kernel/index.js';
import { leastSpin } from './limits.js';
import { enlarged, orbitAfter, periodOf, turnedByTide } from './pair.js';
import type { Stars, Vector } from './stars.js';
import { conicOf, outerSquare, unit } from './stars.js';

/** A step of the cycles, in units of n / (m / r³). A cycle takes some hundred. */
const cycleStep = 0.05;
/** Cycles that would need more in one block step are slowed down, and lose their phase. */
const mostCycleSteps = 256;
/** If a whole outer orbit makes less of a cycle than this, in the same units, it matters little where it is broken off. */
const slightCycle = 0.1;

/** The motion of the `upper` half about the `lower`. Each half goes by the first of its stars. */
const orbitType = record({ position: vec3d, velocity: vec3d, lowerMass: f64, upperMass: f64, lower: f64, upper: f64 });
type Orbit = ValueOf<typeof orbitType>;

const massOf = (orbit: Orbit): F64 => orbit.lowerMass.add(orbit.upperMass);
const reducedMassOf = (orbit: Orbit): F64 => orbit.lowerMass.mul(orbit.upperMass).div(massOf(orbit));
const spinOf = (orbit: Orbit): Vector => cross(orbit.position, orbit.velocity).mul(reducedMassOf(orbit));
const inverseAxisOf = (orbit: Orbit): F64 => conicOf(orbit, massOf(orbit)).inverseAxis;
const circularSpinOf = (orbit: Orbit): F64 => reducedMassOf(orbit).mul(massOf(orbit).div(inverseAxisOf(orbit)).sqrt());

/** The outer pericentre over the least at which the two orbits are stable (Mardling & Aarseth 2001), or 0. */
function stabilityOf(inner: Orbit, outer: Orbit): F64 {
  const { pericenter, inverseAxis } = conicOf(outer, massOf(outer));
  const roundness = pericenter.mul(inverseAxis).max(1e-30);
  const strain = massOf(outer).div(massOf(inner)).mul(f64(2).sub(roundness)).mul(rsqrt(roundness));
  const least = f64(f32(strain).log().mul(0.4).exp()).mul(2.8);
  const isSteady = inverseAxis.gt(0).and(length(spinOf(outer)).gt(circularSpinOf(inner).mul(leastSpin)));
  return select(isSteady, pericenter.mul(inverseAxisOf(inner)).div(least), 0);
}

/** The mean m / r³ of the outer orbit's other half. The mean of 1 / r³ is 1 / b³, with b the semi-minor axis. */
function meanTideOn(inner: Orbit, outer: Orbit): F64 {
  const swept = cross(outer.position, outer.velocity);
  const minorSquared = dot(swept, swept).div(massOf(outer).mul(inverseAxisOf(outer)));
  return massOf(outer).sub(massOf(inner)).mul(minorSquared.rsqrtCubed());
}

/** n / (m / r³) */
const cycleTimeOf = (inner: Orbit, outer: Orbit): F64 =>
  massOf(inner)
    .mul(cube(inverseAxisOf(inner)))
    .sqrt()
    .div(meanTideOn(inner, outer));

export class Hierarchy {
  /** From the inside out. */
  private readonly orbits;
  private readonly count = variable(u32(0), 'orbits');
  /** The innermost orbit's energy and that of the coupling. */
  private readonly shared = variable(f64(0), 'shared');

  constructor(private readonly stars: Stars) {
    this.orbits = local(orbitType, stars.capacity - 1, 'orbits');
  }

  /** Joins the two that turn fastest about each other, and so on until one is left. */
  private find(): void {
    const { stars, orbits, count } = this;
    const halves = local(record({ position: vec3d, velocity: vec3d, mass: f64 }), stars.capacity, 'halves');
    stars.each((star) => halves.set(star, { ...stars.motionOf(star), mass: stars.mass.at(star) }));
    count.set(stars.count.sub(1));
    loop(0, count, (index) => {
      const closest = variable({ rate: f64(-1), lower: u32(0), upper: u32(1) }, 'closest');
      stars.eachPair((upper, lower) => {
        const [a, b] = [halves.at(lower), halves.at(upper)];
        const separation = b.position.sub(a.position);
        const rate = a.mass.add(b.mass).mul(dot(separation, separation).rsqrtCubed());
        when(a.mass.min(b.mass).gt(0).and(rate.gt(closest.rate)), () => closest.set({ rate, lower, upper }));
      });
      const { lower, upper } = closest;
      const [a, b] = [halves.at(lower), halves.at(upper)];
      const [position, velocity] = [b.position.sub(a.position), b.velocity.sub(a.velocity)];
      orbits.set(index, {
        position,
        velocity,
        lowerMass: a.mass,
        upperMass: b.mass,
        lower: f64(lower),
        upper: f64(upper),
      });
      const mass = a.mass.add(b.mass);
      const share = b.mass.div(mass);
      halves.set(lower, {
        position: a.position.add(position.mul(share)),
        velocity: a.velocity.add(velocity.mul(share)),
        mass,
      });
      halves.set(upper, { ...b, mass: f64(0) });
    });
  }

  /** Visits each orbit but the widest, with the one of which it is a half. */
  private eachInner(visit: (inner: U32, outer: U32) => void): void {
    const { orbits, count } = this;
    loop(0, count.sub(1), (inner) => {
      const half = orbits.at(inner).lower;
      const outer = variable(inner.add(1), 'outer');
      loop(inner.add(1), count, (later) => {
        outer.set(later);
        when(orbits.at(later).lower.eq(half).or(orbits.at(later).upper.eq(half)), breakLoop);
      });
      visit(inner, outer.get());
    });
  }

  /**
   * Whether every orbit has this stability, and the innermost a mean motion whose square is above `leastRate`. The stars
   * must have been together for whole turns of each outer orbit that matters, or its average would not be what they feel.
   */
  holds({ leastStability, leastRate, age }: Record<'leastStability' | 'leastRate' | 'age', F64>): Bool {
    this.find();
    const first = this.orbits.at(0);
    const holds = variable(
      massOf(first)
        .mul(cube(inverseAxisOf(first)))
        .gt(leastRate),
      'holds',
    );
    this.eachInner((...places) => {
      const [inner, outer] = places.map((place) => this.orbits.at(place));
      const period = periodOf(inverseAxisOf(outer), massOf(outer));
      const isAveraged = age.gt(period.mul(2)).or(period.lt(cycleTimeOf(inner, outer).mul(slightCycle)));
      holds.set(holds.and(isAveraged).and(stabilityOf(inner, outer).gt(leastStability)));
    });
    return holds.get();
  }

  /** The innermost orbit's energy, and what the orbits' own leave out of the stars' potential energy. */
  private sharedEnergy(): F64 {
    const { stars, orbits } = this;
    const energy = variable(this.innermostEnergy(), 'energy');
    loop(0, this.count, (index) => {
      const { position, lowerMass, upperMass } = orbits.at(index);
      energy.increase(lowerMass.mul(upperMass).div(length(position)));
    });
    stars.eachPair((first, second) => {
      const masses = stars.mass.at(first).mul(stars.mass.at(second));
      energy.set(energy.sub(masses.div(length(stars.relative(first, second).position))));
    });
    return energy.get();
  }

  private innermostEnergy(): F64 {
    const first = this.orbits.at(0);
    return first.lowerMass.mul(first.upperMass).mul(inverseAxisOf(first)).mul(-0.5);
  }

  /** Gives the inner orbit after `duration`, and the outer one tilted. */
  private cycle(inner: Orbit, outer: Orbit, duration: F64): Orbit[] {
    const mass = massOf(inner);
    const total = spinOf(inner).add(spinOf(outer));
    const circular = circularSpinOf(inner);
    const strength = meanTideOn(inner, outer);
    const tideOn = (momentum: Vector): F64[] =>
      outerSquare(unit(total.sub(momentum.mul(circular)))).map((part, k) =>
        part
          .mul(-1.5)
          .add(k < 3 ? 0.5 : 0)
          .mul(strength),
      );

    const longest = cycleTimeOf(inner, outer).mul(cycleStep);
    const steps = duration.abs().div(longest).floor().add(1).min(mostCycleSteps);
    const dt = duration.div(steps).min(longest).max(longest.neg());
    const moved = { ...inner, ...orbitAfter(turnedByTide(inner, mass, tideOn, dt, u32(steps)), mass, duration) };

    const [from, to] = [spinOf(outer), total.sub(spinOf(moved))].map(unit);
    const middle = from.add(to).div(dot(from, to).add(1));
    const tilted = (vector: Vector): Vector => vector.sub(middle.mul(dot(to, vector)));
    return [moved, { ...outer, position: tilted(outer.position), velocity: tilted(outer.velocity) }];
  }

  /** Moves the inner orbits on, and leaves the two halves of the widest in place of the stars. */
  reduce(duration: F64): void {
    const { stars, orbits } = this;
    this.find();
    this.shared.set(this.sharedEnergy());
    this.eachInner((inner, outer) => {
      const [moved, tilted] = this.cycle(orbits.at(inner), orbits.at(outer), duration);
      orbits.set(inner, moved);
      orbits.set(outer, tilted);
    });
    const widest = orbits.at(this.count.sub(1));
    stars.count.set(2);
    stars.mass.set(0, widest.lowerMass);
    stars.mass.set(1, widest.upperMass);
    stars.set(0, { position: vec3d(0), velocity: vec3d(0) });
    stars.set(1, widest);
  }

  private placeStars(): void {
    const { stars } = this;
    stars.set(0, { position: vec3d(0), velocity: vec3d(0) });
    loop(0, this.count, (fromLast) => {
      const orbit = this.orbits.at(this.count.sub(fromLast).sub(1));
      const center = stars.motionOf(u32(orbit.lower));
      for (const [star, mass, arm] of [
        [orbit.lower, orbit.lowerMass, orbit.upperMass.neg()],
        [orbit.upper, orbit.upperMass, orbit.lowerMass],
      ]) {
        const share = arm.div(massOf(orbit));
        stars.mass.set(u32(star), mass);
        stars.set(u32(star), {
          position: center.position.add(orbit.position.mul(share)),
          velocity: center.velocity.add(orbit.velocity.mul(share)),
        });
      }
    });
  }

  /** Puts the stars back, once the two halves have moved. */
  expand(): void {
    const { stars, orbits } = this;
    const last = this.count.sub(1);
    orbits.set(last, { ...orbits.at(last), ...stars.relative(1, 0) });
    stars.count.set(this.count.add(1));
    // Each round gains a factor of the coupling over the inner energy, which stability keeps below a tenth.
    loop(0, 12, () => {
      this.placeStars();
      const energy = this.innermostEnergy();
      const excess = this.sharedEnergy().sub(this.shared).div(energy);
      when(excess.abs().lt(1e-12), breakLoop);
      orbits.set(0, { ...orbits.at(0), ...enlarged(orbits.at(0), f64(1).div(f64(1).sub(excess))) });
    });
  }
}
