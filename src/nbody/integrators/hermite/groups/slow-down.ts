/**
 * Slow-down (Mikkola & Aarseth 1996; Wang, Nitadori & Makino 2020). A pair that the rest of its group hardly perturbs
 * has its own Hamiltonian divided by κ. One of its orbits then stands for κ, with the same change of its elements.
 */
import type { Bool, F64, U32 } from '../../../../kernel/index.js';
import { cube, dot, f64, local, select, u32, variable, when } from '../../../../kernel/index.js';
import type { Stars, Vector } from './stars.js';
import { conicOf } from './stars.js';

export class SlowDown {
  /** For each star: the other of its slowed pair or itself; 1 / κ; and what it takes on of the other's velocity. */
  private readonly mate;
  private readonly pace;
  private readonly lag;

  constructor(
    private readonly stars: Stars,
    /** The perturbation that a slowed pair is brought to. */
    private readonly perturbation: number,
    private readonly hasCollisions: boolean,
  ) {
    this.mate = local(u32, stars.capacity, 'mate');
    this.pace = local(f64, stars.capacity, 'pace');
    this.lag = local(f64, stars.capacity, 'lag');
    this.reset();
  }

  private reset(): void {
    this.stars.each((star) => {
      this.mate.set(star, star);
      this.pace.set(star, 1);
      this.lag.set(star, 0);
    });
  }

  /** The factor on the force between two stars. */
  paceOf(first: U32, second: U32): F64 {
    return select(this.mate.at(first).eq(second), this.pace.at(first), 1);
  }

  /** The rate at which a star's position changes. */
  flowOf(star: U32): Vector {
    const { velocity } = this.stars;
    const own = velocity.at(star);
    return own.add(this.stars.pick(velocity, this.mate.at(star)).sub(own).mul(this.lag.at(star)));
  }

  /**
   * Chooses the pairs anew, in an outer tide of this strength. Gives the change of the Hamiltonian.
   *
   * Near a pericentre the steps' error may exceed a pair's energy. It goes away again, unless κ changes meanwhile.
   */
  choose(outerTide: F64, isFirstStep: Bool): F64 {
    const { stars } = this;
    const change = variable(f64(0), 'change');
    stars.eachPair((first, second) => {
      const firstMass = stars.mass.at(first);
      const secondMass = stars.mass.at(second);
      const mass = firstMass.add(secondMass);
      const { distance, inverseAxis, pericenter } = conicOf(stars.relative(first, second), mass);
      const isSafe = this.hasCollisions ? pericenter.gt(stars.reach(first, second).mul(2)) : inverseAxis.gt(0);
      const pace = variable(f64(1), 'pace');
      when(inverseAxis.gt(0).and(isSafe), () => {
        const tide = variable(outerTide, 'tide');
        stars.each((other) => {
          const { position } = stars.relative(other, first);
          const closeness = dot(position, position).rsqrtCubed();
          when(other.ne(first).and(other.ne(second)), () =>
            tide.increase(closeness.mul(stars.mass.at(other).add(mass))),
          );
        });
        pace.set(
          tide
            .div(
              cube(inverseAxis)
                .mul(mass)
                .mul(this.perturbation / 8),
            )
            .min(1),
        );
      });
      const earlier = this.paceOf(first, second);
      const isPassing = distance.mul(inverseAxis.abs()).lt(0.5);
      when(pace.ne(earlier).and(isFirstStep.or(isPassing.not())), () => {
        change.increase(earlier.sub(pace).mul(firstMass).mul(secondMass).mul(inverseAxis).mul(0.5));
        this.pair(first, second, pace, secondMass.div(mass));
        this.pair(second, first, pace, firstMass.div(mass));
      });
    });
    return change.get();
  }

  private pair(star: U32, mate: U32, pace: F64, mateShare: F64): void {
    this.mate.set(star, mate);
    this.pace.set(star, pace);
    this.lag.set(star, f64(1).sub(pace).mul(mateShare));
  }
}
