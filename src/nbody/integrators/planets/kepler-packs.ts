/**
 * The Kepler drifts of several bodies at once, one in each lane of a pack. That serves steps which are short beside every
 * orbit: there Stumpff's series need no halving, and Kepler's equation no bracket. Other steps go body by body.
 */
import type { F64, Real } from '../../../kernel/index.js';
import { breakLoop, f64, flatten, lanesOf, local, loop, mapScalars, packOf, record } from '../../../kernel/index.js';
import { select, splatAcross, square, sumOfLanes, variable, vec3d, when, zeroLike } from '../../../kernel/index.js';
import type { Orbiter } from './kepler.js';
import { converged, firstGuess, keplerDrift, orbitOf, seriesReach, signOf } from './kepler.js';
import { stateAfter, stumpffSeries, trialAt } from './kepler.js';

/** An orbiter, and the G M of its centre. */
export interface Drifter extends Orbiter {
  readonly mu: F64;
}

/** Drifts are taken in packs of this many lanes. With two it gains nothing, and few systems would fill eight. */
export const driftLanes = 4;
const trialsInPacks = 3;

function oneByOne(drifters: readonly Drifter[], dt: F64): Orbiter[] {
  const states = local(record({ position: vec3d, velocity: vec3d, mu: f64 }), drifters.length, 'drifters');
  drifters.forEach((drifter, k) => states.set(k, drifter));
  loop(0, drifters.length, (k) => {
    const drifter = states.at(k);
    states.set(k, { ...keplerDrift(drifter, drifter.mu, dt), mu: drifter.mu });
  });
  return drifters.map((_, k) => {
    const { position, velocity } = states.at(k);
    return { position, velocity };
  });
}

/** The states after `dt` of up to `driftLanes` bodies. */
export function keplerDrifts(drifters: readonly Drifter[], dt: F64): Orbiter[] {
  // Spare lanes repeat the first body.
  const numbers = Array.from({ length: driftLanes }, (_, lane) => flatten(drifters[lane] ?? drifters[0]) as Real[]);
  const packed = mapScalars(drifters[0], (_, k) => packOf(numbers.map((own) => own[k])));
  const orbit = orbitOf(packed, packed.mu, splatAcross(driftLanes, signOf(dt)), splatAcross(driftLanes, dt.abs()));
  const zero = zeroLike(packed.mu);
  const s = variable(firstGuess(orbit), 's');
  const g = variable([zero, zero, zero], 'g');
  const unsolved = variable(f64(0), 'unsolved');

  loop(0, trialsInPacks, () => {
    const trial = trialAt(orbit, s, (z) => ({ c2: stumpffSeries(2, z), c3: stumpffSeries(3, z) }));
    const isSolved = trial.remainder.lt(converged).and(orbit.beta.mul(square(s)).abs().le(seriesReach));
    g.set(trial.corrected());
    unsolved.set(f64(sumOfLanes(select(isSolved, zero, 1))));
    when(unsolved.eq(0), breakLoop);
    s.increase(trial.change);
  });

  const after = stateAfter(orbit, g);
  const lanes = (flatten(after) as Real[]).map(lanesOf);
  const states = variable(
    drifters.map((_, lane) => mapScalars(after, (_, k) => lanes[k][lane])),
    'state',
  );
  when(unsolved.gt(0), () => states.set(oneByOne(drifters, dt)));
  return states.get();
}
