/**
 * The thresholds of regularisation.
 *
 * A group's *perturbation* γ is the tide across it over its own gravity, (m + M) s³ / (M d³) for a size s, a mass M and
 * a neighbour m at d. The block steps take a group for a point, so the energy is uncertain by its quadrupole in that tide.
 * It is far less so where the neighbour feels the group's shape in return.
 */
import type { Order } from '../scheme.js';

/** Stars in a group. A larger knot is left to the block steps, which is slower and as accurate. */
export const mostInGroup = 6;
/** A body is reviewed with up to so many neighbours, if together they stand for no more stars than this. */
export const mostPartners = 3;
export const mostReviewed = 8;

export interface Limits {
  /** Below this γ an orbit is Kepler's. A pair inside a larger group is slowed down until its γ is this. */
  readonly negligible: number;
  /** Above this γ a group takes in the body that perturbs it, if that lessens the neglected energy. */
  readonly joining: number;
  /**
   * Above these there is no group, unless the neglected energy is below `energyShare` of the whole system's. Block steps
   * follow one passage cheaply, a binary's many orbits dearly, and those of a multiple most dearly.
   */
  readonly ofPassage: number;
  readonly ofBinary: number;
  readonly ofMultiple: number;
  readonly energyShare: number;
  /** The γ that a binary or a multiple may have from neighbours that feel its shape in return. */
  readonly answered: number;
  /** They do so from `negligible` on, if the energy at stake is over this share. */
  readonly heededShare: number;
  /** The γ of an orbit about a harder one counts by their energies, but by no less than this. */
  readonly leastWeight: number;
  /** Above this γ there is none at all. */
  readonly most: number;
  /** The step inside a group, in radians of eccentric anomaly. */
  readonly anomalyStep: number;
  /** The step is shorter for a pair that holds more than this share of the whole system's energy, for no greater error. */
  readonly hardShare: number;
  /** An orbit is hard if its mean motion is so many times the least of a group. */
  readonly hardFactor: number;
  /** Block steps in a hard orbit are shorter by this factor, since their errors add up over its many turns. */
  readonly refinement: number;
}

/** Stars that are together already may exceed a limit by this factor, so that no group forms and breaks by turns. */
export const lenience = 4;

/** A neighbour begins to feel a group's shape at a tide so many times weaker than that at which it must. */
export const fullyHeeded = 4;

/** In one step the perturbation of a group may grow by this factor. */
export const mostGrowth = 8;

/** A pair that is not bound is a group only once it turns so many times faster than a bound one must. */
export const passingFactor = 64;

/** A stable multiple moves as nested orbits if its innermost is so many times quicker than a group's must be. */
export const nestedFactor = 16;
/** The criterion of stability errs on the safe side. A multiple that has lasted so many inner steps needs this part of it. */
export const provenSteps = 2 ** 20;
export const provenStability = 0.6;
/** An orbit with less of the angular momentum of a circle inside it turns too fast to be nested. */
export const leastSpin = 0.25;

/** The errors that these allow fall with eta about as Hermite's own do. */
export function limitsFor(order: Order, eta: number, n: number): Limits {
  const fineness = Math.min(1, eta / (order === 6 ? 0.4 : 0.1));
  // In a large cluster one binary holds so little of the energy that ten times its error does no harm.
  const isLarge = n > 4096;
  const ease = isLarge ? 10 : 1;
  return {
    negligible: 1e-6 * ease * fineness ** 3,
    joining: 1e-4 * fineness ** 4,
    ofPassage: 1e-4 * fineness ** 5,
    ofBinary: 1e-4 * ease * fineness ** 2,
    ofMultiple: 1e-4,
    energyShare: 2e-9 * fineness ** 3,
    answered: 4e-3 * fineness ** 2,
    heededShare: 1e-7 * fineness ** 3,
    leastWeight: Math.min(1, 0.25 / fineness ** 2),
    most: 3e-2,
    hardFactor: isLarge ? 8 : 1 / 8,
    refinement: Math.max(1, fineness * (order === 6 ? 2.5 : 4)),
    anomalyStep: 0.3 * fineness ** (2 / 3),
    hardShare: 0.025 / fineness ** 4,
  };
}
