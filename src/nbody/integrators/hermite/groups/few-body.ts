/**
 * A perturbed group, by the leapfrog of the logarithmic Hamiltonian (Mikkola & Tanikawa 1999; Preto & Tremaine 1999).
 *
 * Its steps are in a variable s. A kick lasts ds / U and a drift ds / (T + B), where U is the negated potential energy,
 * T the kinetic energy and B the binding energy. A pair then keeps to its conic at any step, even a head-on one.
 * Nine such steps make one of order 6 (Kahan & Li 1997). The method is symplectic while ds and the slow-down stay the same.
 */
import type { Bool, F64, U32, Variable } from '../../../../kernel/index.js';
import {
  bool,
  breakLoop,
  dot,
  f32,
  f64,
  local,
  loop,
  rsqrt,
  select,
  square,
  u32,
  variable,
  vec3d,
  when,
} from '../../../../kernel/index.js';
import type { Limits } from './limits.js';
import type { Neighbors } from './neighbors.js';
import { SlowDown } from './slow-down.js';
import type { Stars } from './stars.js';
import { conicOf, strengthOf, tidalPull } from './stars.js';
import type { Stride } from './store.js';

const outerWeights = [0.3921614440073141, 0.3325991367893594, -0.7062461725576393, 0.0822135962935508];
const weights = [...outerWeights, 1 - 2 * outerWeights.reduce((a, b) => a + b), ...outerWeights.toReversed()];

/**
 * A step across a pericentre that it does not resolve has an error of the order of (ds × the others' share of U)².
 * So it is resolved until that share is below this times the step in anomaly.
 */
const pureShare = 0.1;
/**
 * In a nearly radial orbit a stage of such a step may land beside the other star, which magnifies that error without bound.
 * So all of it is resolved if the others' share at r = a is over this times 1 - e, and until it is lost in rounding.
 */
const grazing = 0.3;
const leastShare = 1e-12;
/**
 * Each change of ds leaves an error, and in a lasting multiple those that come with every orbit add up. So after a
 * group's first steps, ds grows only once it could have done so for `patience` radians, which is more than an orbit.
 */
const hastySteps = 256;
const patience = 20;
const leastOfLongest = 1 / 16;
/** For the hardest pairs the step is shortened by no more than this. */
const mostShortening = 3;
/** A stretch with neighbours has at least so many steps. */
const leastMeetings = 4;
/** A round of so many steps must get through its share of the time. Only three stars that fall into one point do not. */
const stepsInRound = 2 ** 22;
const mostRounds = 256;
/** The end is reached to this part of the whole time, and a contact to this part of its distance. */
const closeEnough = 2 ** -36;

/** A time to go through, over which the tide of the other bodies changes evenly. */
export interface Stretch {
  readonly duration: F64;
  readonly tideAtStart: readonly F64[];
  readonly tideAtEnd: readonly F64[];
  /** What the steps keep from one stretch to the next. */
  readonly stride: Variable<Stride>;
  /** Where given, these are met between the steps, for what the even tide misses of them. */
  readonly neighbors?: Neighbors;
}

/** Is told of two stars that touch, which ends the steps. */
export type OnContact = (first: U32, second: U32, elapsed: F64) => void;

export class FewBody {
  private readonly slowDown: SlowDown;
  private readonly flow;
  private readonly pull;
  private readonly elapsed = variable(f64(0), 'elapsed');
  private readonly kinetic = variable(f64(0), 'kinetic');
  private readonly binding = variable(f64(0), 'binding');
  /** Positions count from this star of the strongest pair, so that its separation keeps all its digits. */
  private readonly anchor = variable(u32(0), 'anchor');

  constructor(
    private readonly stars: Stars,
    private readonly stretch: Stretch,
    private readonly limits: Limits,
    hasCollisions: boolean,
  ) {
    this.slowDown = new SlowDown(stars, limits.negligible, hasCollisions);
    this.flow = local(vec3d, stars.capacity, 'flow');
    this.pull = local(vec3d, stars.capacity, 'pull');
  }

  private updateFlows(onEach?: (star: U32) => void): void {
    const { stars, flow, kinetic } = this;
    kinetic.set(0);
    stars.each((star) => {
      flow.set(star, this.slowDown.flowOf(star));
      kinetic.increase(dot(stars.velocity.at(star), flow.at(star)).mul(stars.mass.at(star).mul(0.5)));
      onEach?.(star);
    });
  }

  private drift(ds: F64): void {
    const { stars, flow } = this;
    const dt = ds.div(this.kinetic.add(this.binding));
    const ofAnchor = stars.pick(flow, this.anchor);
    stars.each((star) => stars.position.set(star, stars.position.at(star).add(flow.at(star).sub(ofAnchor).mul(dt))));
    this.elapsed.increase(dt);
  }

  private kick(ds: F64, tideRate: readonly F64[]): void {
    const { stars, flow, pull } = this;
    const potential = variable(f64(0), 'potential');
    stars.each((star) => pull.set(star, vec3d(0)));
    stars.eachPair((first, second) => {
      const separation = stars.position.at(second).sub(stars.position.at(first));
      const inverseDistance = rsqrt(dot(separation, separation));
      const paced = inverseDistance.mul(this.slowDown.paceOf(first, second));
      const perMass = separation.mul(paced.mul(square(inverseDistance)));
      potential.increase(paced.mul(stars.mass.at(first)).mul(stars.mass.at(second)));
      pull.set(first, pull.at(first).add(perMass.mul(stars.mass.at(second))));
      pull.set(second, pull.at(second).sub(perMass.mul(stars.mass.at(first))));
    });

    const dt = ds.div(potential);
    const tide = this.stretch.tideAtStart.map((start, k) => start.add(tideRate[k].mul(this.elapsed)));
    // The tide's power, before the kick and after it.
    const power = variable(f64(0), 'power');
    const addPower = (star: U32): void => power.increase(dot(pull.at(star), flow.at(star)).mul(stars.mass.at(star)));
    stars.each((star) => {
      const tidal = tidalPull(tide, stars.position.at(star));
      stars.velocity.set(star, stars.velocity.at(star).add(pull.at(star).add(tidal).mul(dt)));
      pull.set(star, tidal);
      addPower(star);
    });
    this.updateFlows(addPower);
    this.binding.increase(power.mul(dt).mul(-0.5));
  }

  /** Chooses the anchor, and gives U. */
  private reanchor(): F64 {
    const { stars, anchor } = this;
    const potential = variable(f64(0), 'potential');
    const strongest = variable(f64(0), 'strongest');
    stars.eachPair((first, second) => {
      const { position } = stars.relative(first, second);
      const own = rsqrt(dot(position, position)).mul(stars.mass.at(first)).mul(stars.mass.at(second));
      potential.increase(own.mul(this.slowDown.paceOf(first, second)));
      anchor.set(select(own.gt(strongest), second, anchor));
      strongest.set(strongest.max(own));
    });
    const origin = stars.pick(stars.position, anchor);
    stars.each((star) => stars.position.set(star, stars.position.at(star).sub(origin)));
    return potential.get();
  }

  /**
   * The longest step in time, and its radians. A pair that makes all of U needs only even steps of its eccentric anomaly. So far as it
   * does not, it needs steps as short as its passage.
   */
  private longestStep(potential: F64): { time: F64; radians: F64 } {
    const { stars } = this;
    const fastest = variable(f64(0), 'fastest');
    const hardest = variable(f64(0), 'hardest');
    const perDuration = f64(1).div(this.stretch.duration.abs());
    stars.eachPair((first, second) => {
      const mass = stars.mass.at(first).add(stars.mass.at(second));
      const { distance, speedSquared, inverseAxis, pericenter } = conicOf(stars.relative(first, second), mass);
      const pace = this.slowDown.paceOf(first, second);
      const masses = stars.mass.at(first).mul(stars.mass.at(second));
      hardest.set(hardest.max(masses.mul(inverseAxis).mul(0.5)));
      const ofOthers = f64(1).sub(pace.mul(masses).div(distance.mul(potential)));
      const isGrazing = ofOthers.gt(distance.mul(pericenter).mul(square(inverseAxis)).mul(grazing).max(leastShare));
      const impurity = select(isGrazing, f64(1), ofOthers.div(pureShare * this.limits.anomalyStep));
      const passage = speedSquared.add(mass.div(distance)).mul(impurity.max(0).min(1));
      // Near a parabola the anomaly is no measure, and the distance fallen in the whole time stands in for the axis.
      const least = f64(
        f32(perDuration.mul(mass))
          .max(1e-30)
          .log()
          .mul(2 / 3)
          .exp(),
      );
      const speedScale = inverseAxis
        .abs()
        .mul(mass)
        .max(passage)
        .max(least.mul(1 / 16));
      fastest.set(fastest.max(speedScale.mul(square(pace.div(distance)))));
    });
    const radians = this.shorteningFor(hardest).mul(this.limits.anomalyStep);
    return { time: rsqrt(fastest).mul(radians), radians };
  }

  /** One binary may hold many times the energy that binds its cluster. Its error goes with that, and the step to the sixth. */
  private shorteningFor(bindingEnergy: F64): F64 {
    const excess = bindingEnergy.div(this.stars.state.energy.mul(this.limits.hardShare));
    const bounded = f32(excess.min(mostShortening ** 6).max(1));
    return f64(bounded.log().div(-6).exp());
  }

  /** Gives ds, which stays the same for as long as it can. */
  private nextStep(longest: F64, radians: F64): F64 {
    const { stride } = this.stretch;
    const isTooShort = stride.ds.lt(longest.mul(0.5));
    const tooShortFor = select(isTooShort, stride.tooShortFor.add(stride.ds.div(longest).mul(radians)), 0);
    const isHasty = stride.steps.lt(hastySteps).or(this.stars.count.eq(2));
    const changes = stride.ds.gt(longest).or(isTooShort.and(isHasty.or(tooShortFor.gt(patience))));
    const ds = select(changes, longest.mul(0.8), stride.ds.max(longest.mul(leastOfLongest)));
    stride.set({ ds, tooShortFor, steps: stride.steps.add(1) });
    return ds;
  }

  /** Shortens `dt` so that no two stars pass through each other, and gives whether two touch now. */
  private approachContacts(dt: Variable<F64>, onContact: OnContact): Bool {
    const { stars } = this;
    const hasTouched = variable(bool(false), 'hasTouched');
    const sense = select(this.stretch.duration.lt(0), f64(-1), 1);
    stars.eachPair((first, second) => {
      const orbit = stars.relative(first, second);
      const { distance, pericenter } = conicOf(orbit, stars.mass.at(first).add(stars.mass.at(second)));
      const reach = stars.reach(first, second);
      const approach = dot(orbit.position, orbit.velocity).div(distance).mul(sense).neg();
      when(approach.gt(0).and(pericenter.lt(reach)).and(hasTouched.not()), () => {
        const gap = distance.sub(reach);
        hasTouched.set(gap.lt(reach.mul(closeEnough)));
        when(hasTouched, () => onContact(first, second, this.elapsed));
        dt.set(dt.min(gap.div(approach).mul(0.5)));
      });
    });
    return hasTouched.get();
  }

  /** A function that lets the stars meet the neighbours for all the time up to `until` that they have not met them for. */
  private meetingWith(neighbors: Neighbors): (until: F64) => void {
    const { stars, elapsed, kinetic, binding } = this;
    const meet = neighbors.meeting(stars);
    const metUntil = variable(f64(0), 'metUntil');
    return (until) =>
      when(neighbors.areAny, () => {
        binding.increase(kinetic);
        meet(elapsed, until.sub(metUntil));
        metUntil.set(until);
        this.updateFlows();
        binding.increase(kinetic.neg());
      });
  }

  /** Takes the stars through the stretch, or to a contact if `onContact` is given. Gives whether it got there. */
  run(onContact?: OnContact): Bool {
    const { stars, stretch, elapsed, binding } = this;
    const tideRate = stretch.tideAtEnd.map((end, k) => end.sub(stretch.tideAtStart[k]).div(stretch.duration));
    const outerTide = strengthOf(stretch.tideAtStart).max(strengthOf(stretch.tideAtEnd));
    const weight = local(f64, weights.length + 2, 'weight');
    [0, ...weights, 0].forEach((value, stage) => weight.set(stage, value));
    const isDone = variable(bool(false), 'isDone');
    const { neighbors } = stretch;
    const meetUntil = neighbors && this.meetingWith(neighbors);
    const mostTime = stretch.duration.abs().mul(neighbors ? select(neighbors.areAny, f64(1 / leastMeetings), 1) : 1);

    const beforeRound = variable(f64(0), 'beforeRound');
    loop(0, mostRounds * stepsInRound, (step) => {
      const left = stretch.duration.sub(elapsed);
      isDone.set(left.abs().le(stretch.duration.abs().mul(closeEnough)));
      when(isDone, breakLoop);
      when(step.add(1).rem(stepsInRound).eq(0), () => {
        when(elapsed.sub(beforeRound).div(stretch.duration).mul(mostRounds).gt(1).not(), breakLoop);
        beforeRound.set(elapsed);
      });
      when(stars.count.gt(2), () => binding.set(binding.sub(this.slowDown.choose(outerTide, step.eq(0)))));
      const potential = this.reanchor();
      this.updateFlows();
      when(step.eq(0), () => binding.set(potential.sub(this.kinetic)));

      const { time, radians } = this.longestStep(potential);
      const longest = time.mul(potential);
      when(longest.gt(0).not(), breakLoop);
      const ds = this.nextStep(longest, radians);
      // The last few steps close in on the end by Newton's rule, from either side.
      const dt = variable<F64>(left.abs().min(mostTime), 'dt');
      if (onContact) {
        isDone.set(this.approachContacts(dt, onContact));
        when(isDone, breakLoop);
      }
      const size = ds.min(dt.mul(potential));
      const signed = select(left.lt(0), size.neg(), size);
      meetUntil?.(elapsed.add(signed.div(potential).mul(0.5)));
      loop(0, weights.length + 1, (stage) => {
        const next = weight.at(stage.add(1));
        this.drift(weight.at(stage).add(next).mul(0.5).mul(signed));
        when(stage.lt(weights.length), () => this.kick(next.mul(signed), tideRate));
      });
    });
    meetUntil?.(elapsed);
    return isDone.get();
  }
}
