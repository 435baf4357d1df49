/** A body's motion under the outside forces alone, by the classical Runge-Kutta step of fourth order. */
import type { U32, Vec3, Wide } from '../../../kernel/index.js';
import { loop, select, variable, zeroLike } from '../../../kernel/index.js';
import type { LoneField } from '../../gravity/terms/extrapolation.js';

/** The mean velocity over a step, and the velocity at its end. `first` is the acceleration at its start. */
export function orbitStep(
  field: LoneField,
  start: { position: Vec3<Wide>; velocity: Vec3<Wide> },
  first: Vec3<Wide>,
  step: Wide,
): { mean: Vec3<Wide>; last: Vec3<Wide> } {
  const { wide } = field;
  // Of the latest stage, and their weighted sums. Velocities count from the first.
  const gain = variable(zeroLike(first), 'gain');
  const acceleration = variable(first, 'acceleration');
  const gains = variable(zeroLike(first), 'gains');
  const accelerations = variable(first, 'accelerations');
  const takeStage = (stage: U32): void => {
    const isLast = stage.eq(3);
    const elapsed = select(isLast, step, step.mul(0.5));
    const position = start.position.add(start.velocity.add(gain).mul(elapsed));
    gain.set(acceleration.mul(elapsed));
    acceleration.set(field.acceleration({ position, velocity: start.velocity.add(gain) }, elapsed));
    const weight = select(isLast, wide(1), wide(2));
    gains.increase(gain.mul(weight));
    accelerations.increase(acceleration.mul(weight));
  };
  loop(1, 4, takeStage, { unroll: 1 });
  return { mean: start.velocity.add(gains.mul(1 / 6)), last: start.velocity.add(accelerations.mul(step.mul(1 / 6))) };
}
