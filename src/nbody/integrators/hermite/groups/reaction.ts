/**
 * What a group's shape does to its neighbours.
 *
 * The block steps take a group for a point. Its stars feel their neighbours' tide, and that does work on them. The neighbours
 * must pay for it, or every passage would leave an error. So after each step they get the impulse of the group's mean
 * quadrupole along their paths, and the group recoils.
 *
 * Only a near neighbour is heeded so. The quadrupole's potential fades out with distance, and the pull is its gradient. A pull
 * that was cut off would have no potential, and a companion that crossed the edge would gain the same energy at every turn.
 */
import type { F64, Real, U32 } from '../../../../kernel/index.js';
import { cube, dot, f64, length, loop, rsqrt, square, variable, vec3d } from '../../../../kernel/index.js';
import { accumulate, interactionOf } from '../../../gravity/interaction.js';
import { newton } from '../../../gravity/laws.js';
import { zeros } from '../../../gravity/points.js';
import { vectorAt } from '../../../gravity/solver.js';
import type { HermiteBodies } from '../body.js';
import { evaluatedCount } from '../scheme.js';
import { massAt } from './impulses.js';
import type { GroupState, Vector } from './stars.js';
import { motionAt, setMotionAt, tidalPull } from './stars.js';

/** A group's step: its length, and the integral over it of Σ m r r / M about the centre, as xx, yy, zz, xy, xz and yz. */
export interface Shape {
  readonly duration: F64;
  readonly moments: readonly F64[];
}

/** Gauss's two points lie so far either side of the middle of a step. */
const gaussOffset = Math.sqrt(1 / 12);

/** The potential is whole from so many times the least tide that is heeded. */
const fullyHeeded = 4;

/** The share of the potential at so many times the least tide that is heeded, and its derivative by the log of the distance. */
function fadeAt(overHeeded: F64): { share: F64; slope: F64 } {
  const rise = overHeeded.sub(1).div(fullyHeeded - 1);
  const part = rise.max(0).min(1);
  const byRise = part.mul(f64(1).sub(part)).mul(6);
  return {
    share: square(part).mul(f64(3).sub(part.mul(2))),
    slope: byRise.mul(overHeeded).mul(-3 / (fullyHeeded - 1)),
  };
}

/** The pull of a unit mass with these second moments, less that of a point. It ends at the cube root of `reachCubed`. */
function quadrupolePull(moments: readonly F64[], offset: Vector, reachCubed: F64): Vector {
  const inverse = rsqrt(dot(offset, offset));
  const direction = offset.mul(inverse);
  const stretched = tidalPull(moments, direction);
  const trace = moments[0].add(moments[1]).add(moments[2]);
  const along = dot(direction, stretched);
  // The potential is -depth / r³.
  const depth = along.mul(1.5).sub(trace.mul(0.5));
  const { share, slope } = fadeAt(reachCubed.mul(cube(inverse)));
  const radial = trace.mul(1.5).sub(along.mul(7.5)).mul(share).add(depth.mul(slope));
  return stretched
    .mul(share.mul(3))
    .add(direction.mul(radial))
    .mul(square(square(inverse)));
}

/** What a step changes in the relative position and velocity, for each unit of the two bodies' mass. */
function deflection({ duration, moments }: Shape, motion: Vector[], reachCubed: F64): Vector[] {
  const [position, velocity, acceleration] = motion;
  const changes = variable([vec3d(0), vec3d(0)], 'deflection');
  loop(0, 2, (point) => {
    const ago = duration.mul(
      f64(point)
        .mul(2 * gaussOffset)
        .add(0.5 - gaussOffset),
    );
    const back = acceleration.mul(ago.mul(0.5)).sub(velocity).mul(ago);
    // A neighbour in a quick orbit of its own has no such path.
    const trusted = length(position).div(length(back).max(1e-200)).mul(0.5).min(1);
    const kick = quadrupolePull(moments, position.add(back.mul(trusted)), reachCubed).mul(0.5);
    changes.set([changes[0].add(kick.mul(ago)), changes[1].add(kick)]);
  });
  return changes;
}

/** How a unit mass's pull and its rates change with its relative motion. */
function changeOfPull(rateCount: number, motion: Vector[], changes: Vector[]): Vector[] {
  const interaction = interactionOf(newton, (['acceleration', 'jerk', 'snap'] as const).slice(0, rateCount));
  const sums = variable<Real[]>(zeros(f64, interaction.width), 'changeOfPull');
  loop(0, 2, (after) => {
    const moved = motion.map((vector, k) => (changes[k] ? vector.add(changes[k].mul(f64(after))) : vector));
    const terms = interaction.terms({ motion: moved, softening: { length: f64(0), squared: f64(0) } });
    accumulate(sums, terms, f64(after).mul(2).sub(1), 'target');
  });
  return Array.from({ length: rateCount }, (_, k) => vec3d(vectorAt(sums, k)));
}

/** Both must just have ended a step. Their rates change too, or their next steps would take the kick for a rough force. */
export function react(bodies: HermiteBodies, state: GroupState, group: U32, shape: Shape, neighbor: U32): void {
  const [own, other] = [group, neighbor].map((body) => bodies.seriesOf(state, body).slice(0, 3));
  const motion = other.map((vector, k) => vec3d(vector).sub(vec3d(own[k])));
  const [groupMass, neighborMass] = [group, neighbor].map((body) => massAt(state, body));
  const mass = groupMass.add(neighborMass);
  const changes = deflection(shape, motion, mass.div(f64(state.heeded.at(group))));
  const relative = changes.map((change) => change.mul(mass));
  const ofPull = changeOfPull(evaluatedCount(bodies.order), motion, relative);

  const kick = (body: U32, byMass: F64): void => {
    const { position, velocity } = motionAt(state, body);
    setMotionAt(state, body, {
      position: position.sub(changes[0].mul(byMass)),
      velocity: velocity.sub(changes[1].mul(byMass)),
    });
    bodies.addToPairRates(
      state,
      body,
      ofPull.map((rate) => rate.mul(byMass)),
    );
  };
  kick(group, neighborMass);
  kick(neighbor, groupMass.neg());
}
