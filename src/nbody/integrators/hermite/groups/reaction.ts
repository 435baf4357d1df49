/** Deflects a group and its neighbour between their block steps, with no change of their momentum. */
import type { F64, U32 } from '../../../../kernel/index.js';
import { f64, loop, vec3d } from '../../../../kernel/index.js';
import type { Orbiter } from '../../planets/kepler.js';
import type { HermiteBodies } from '../body.js';
import { evaluatedCount } from '../scheme.js';
import { massAt } from './impulses.js';
import type { GroupState } from './stars.js';
import { PullOfPoints, motionAt, setMotionAt } from './stars.js';

/**
 * `deflection` is the change of the neighbour's relative motion, for each unit of the two bodies' mass. Both must just
 * have ended a step. Their rates change too, or their next steps would take the kick for a rough force.
 */
export function react(bodies: HermiteBodies, state: GroupState, group: U32, neighbor: U32, deflection: Orbiter): void {
  const [own, other] = [group, neighbor].map((body) => bodies.seriesOf(state, body).slice(0, 3));
  const [position, velocity, acceleration] = other.map((vector, k) => vec3d(vector).sub(vec3d(own[k])));
  const [groupMass, neighborMass] = [group, neighbor].map((body) => massAt(state, body));

  // The pull of a unit mass after the deflection, less that before.
  const change = new PullOfPoints(evaluatedCount(bodies.order));
  loop(0, 2, (after) => {
    const weight = groupMass.add(neighborMass).mul(f64(after));
    const moved = [position.add(deflection.position.mul(weight)), velocity.add(deflection.velocity.mul(weight))];
    change.add([...moved, acceleration], f64(after).mul(2).sub(1));
  });

  const kick = (body: U32, byMass: F64): void => {
    const motion = motionAt(state, body);
    setMotionAt(state, body, {
      position: motion.position.sub(deflection.position.mul(byMass)),
      velocity: motion.velocity.sub(deflection.velocity.mul(byMass)),
    });
    bodies.addToPairRates(
      state,
      body,
      change.rates.map((rate) => rate.mul(byMass)),
    );
  };
  kick(group, neighborMass);
  kick(neighbor, groupMass.neg());
}
