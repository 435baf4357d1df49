/** Primordial binaries: semi-major axes even in their logarithm (Öpik 1924), and thermal eccentricities (Jeans 1919). */
import { VirialError } from '../../errors.js';
import { relativeState } from '../bodies/elements.js';
import type { Random } from './random.js';
import type { DrawnBody } from './sample.js';

export interface BinaryOptions {
  /** The fraction of the stars that are in pairs. Stars 0 and 1 are the first pair, 2 and 3 the next, and so on. */
  binaries?: number;
  /** The least and the greatest semi-major axis. Default: from 0.01 to 1 times 2 / n half-mass radii, so all are hard. */
  binaryA?: readonly [number, number];
}

export interface Pairing {
  /** The stars before this one are in pairs. */
  readonly end: number;
  /** Moves a star from the centre of mass of its pair onto its orbit. Both stars must give the same random numbers. */
  place(random: Random, body: DrawnBody, masses: readonly [number, number], isSecond: boolean): void;
}

export function pairingOf(options: BinaryOptions & { n: number }, halfMassRadius: number, G: number): Pairing {
  const { n, binaries: fraction = 0 } = options;
  if (!(fraction >= 0 && fraction <= 1)) {
    throw new VirialError(`the fraction of stars in binaries must be from 0 to 1, not ${fraction}`);
  }
  if (options.binaryA && options.binaries === undefined) {
    throw new VirialError('a range of semi-major axes needs binaries; add their fraction, as in --binaries 0.1');
  }
  const widest = (2 * halfMassRadius) / n;
  const range = options.binaryA ?? [widest / 100, widest];
  const [least, greatest] = range;
  if (range.length !== 2 || !(least > 0 && greatest >= least && greatest < Infinity)) {
    throw new VirialError(`the semi-major axes are a least and a greatest, both above 0, not ${String(range)}`);
  }
  return {
    end: 2 * Math.min(Math.round((fraction * n) / 2), Math.floor(n / 2)),
    place(random, body, [first, second], isSecond) {
      const angle = (): number => 2 * Math.PI * random.uniform();
      const { position, velocity } = relativeState(G * (first + second), {
        semiMajorAxis: least * (greatest / least) ** random.uniform(),
        eccentricity: Math.sqrt(random.uniform()),
        inclination: Math.acos(2 * random.uniform() - 1),
        ascendingNode: angle(),
        argumentOfPericenter: angle(),
        meanAnomaly: angle(),
      });
      const share = (isSecond ? first : -second) / (first + second);
      for (let axis = 0; axis < 3; axis++) {
        body.position[axis] += share * position[axis];
        body.velocity[axis] += share * velocity[axis];
      }
    },
  };
}
