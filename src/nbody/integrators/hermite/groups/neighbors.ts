/**
 * A group's nearest neighbours during one of its steps, and what its shape does to them.
 *
 * The block steps take a group for a point. Its stars feel their neighbours' tide, and that does work on them. The neighbours
 * must pay for it, or every passage would leave an error. So stars that are followed pull on each neighbour along its path,
 * and it on them. An averaged pair pulls as a ring. What that adds to the pull of a point is given to the
 * neighbour after the step, and the group recoils.
 *
 * Only a near neighbour is heeded so. The added potential fades out with distance, and the pull is its gradient. A pull
 * that was cut off would have no potential, and a companion that crossed the edge would gain the same energy at every turn.
 */
import type { Bool, F64, U32, ValueOf } from '../../../../kernel/index.js';
import {
  cube,
  dot,
  f64,
  length,
  local,
  loop,
  record,
  rsqrt,
  select,
  square,
  u32,
  variable,
  vec3d,
  when,
} from '../../../../kernel/index.js';
import { zeros } from '../../../gravity/points.js';
import type { HermiteBodies } from '../body.js';
import { massAt } from './impulses.js';
import { fullyHeeded, mostPartners } from './limits.js';
import { react } from './reaction.js';
import type { Excess, Ring } from './ring.js';
import { fieldOfRing } from './ring.js';
import type { GroupState, Stars, Vector } from './stars.js';
import { tidalPull, tideOfPoint } from './stars.js';
import { heeds } from './store.js';

/** About the group's centre, at the end of the step. `reachCubed` is the cube of the distance within which it is heeded. */
const pathType = record({
  position: vec3d,
  velocity: vec3d,
  acceleration: vec3d,
  jerk: vec3d,
  mass: f64,
  reachCubed: f64,
});
type Path = ValueOf<typeof pathType>;
/** What the step changes in the relative motion, for each unit of the two bodies' mass. */
const deflectionType = record({ position: vec3d, velocity: vec3d });

/** Gauss's two points lie so far either side of the middle of a step. */
const gaussOffset = Math.sqrt(1 / 12);

function wayOver({ velocity, acceleration, jerk }: Path, dt: F64): Vector {
  const meanAcceleration = acceleration.add(jerk.mul(dt.mul(1 / 3)));
  return velocity.add(meanAcceleration.mul(dt.mul(0.5))).mul(dt);
}

function faded({ pull, depth }: Excess, offset: Vector, { reachCubed }: Path): Vector {
  const inverse = rsqrt(dot(offset, offset));
  const overHeeded = reachCubed.mul(cube(inverse));
  const rise = overHeeded.sub(1).mul(1 / (fullyHeeded - 1));
  const part = rise.max(0).min(1);
  const share = square(part).mul(f64(3).sub(part.mul(2)));
  // The derivative of that share by the logarithm of the distance.
  const slope = part.mul(f64(1).sub(part)).mul(overHeeded.mul(-18 / (fullyHeeded - 1)));
  return pull.mul(share).add(offset.mul(depth.mul(slope).mul(square(inverse))));
}

export class Neighbors {
  private readonly count = variable(u32(0), 'neighbors');
  private readonly places = local(u32, mostPartners, 'neighbor');
  private readonly paths = local(pathType, mostPartners, 'path');
  private readonly deflections = local(deflectionType, mostPartners, 'deflection');

  /** The group has just ended a step of this duration. */
  constructor(
    private readonly bodies: HermiteBodies,
    private readonly state: GroupState,
    private readonly group: U32,
    private readonly duration: F64,
  ) {}

  /** Takes in a body that has just ended a step too, if the group heeds it. */
  add(body: U32): void {
    const { bodies, state, group, duration, count } = this;
    const [own, other] = [group, body].map((place) => bodies.seriesOf(state, place).slice(0, 4));
    const [position, velocity, acceleration, jerk] = other.map((vector, k) => vec3d(vector).sub(vec3d(own[k])));
    const mass = massAt(state, body);
    const total = mass.add(massAt(state, group));
    when(heeds(state, group, total.mul(dot(position, position).rsqrtCubed())), () => {
      // A neighbour in a quick orbit of its own has no such path. It is kept within half its distance.
      const isSmooth = length(jerk.mul(duration)).lt(length(acceleration).mul(2));
      const reachCubed = total.div(f64(state.heeded.at(group)));
      const path = { position, velocity, acceleration, jerk: select(isSmooth, jerk, vec3d(0)), mass, reachCubed };
      const way = length(wayOver(path, duration.neg()));
      const trusted = length(position).mul(0.5).div(way.max(1e-200)).min(1);
      this.paths.set(count, {
        ...path,
        velocity: velocity.mul(trusted),
        acceleration: acceleration.mul(trusted),
        jerk: path.jerk.mul(trusted),
      });
      this.places.set(count, body);
      this.deflections.set(count, { position: vec3d(0), velocity: vec3d(0) });
      count.increase(1);
    });
  }

  /** Visits each with its offset at a time into the step. `kick` notes that it is pulled so for `dt`. */
  private eachAt(elapsed: F64, visit: (offset: Vector, mass: F64, kick: (by: Excess, dt: F64) => void) => void): void {
    const left = this.duration.sub(elapsed);
    loop(0, this.count, (index) => {
      const path = this.paths.at(index);
      const offset = path.position.add(wayOver(path, left.neg()));
      visit(offset, path.mass, (excess, dt) => {
        const kick = faded(excess, offset, path).mul(dt);
        const { position, velocity } = this.deflections.at(index);
        this.deflections.set(index, { position: position.add(kick.mul(left)), velocity: velocity.add(kick) });
      });
    });
  }

  get areAny(): Bool {
    return this.count.gt(0);
  }

  private tideAt(elapsed: F64): F64[] {
    const tide = variable(zeros(f64, 6), 'ofNeighbors');
    this.eachAt(elapsed, (offset, mass) => tide.set(tideOfPoint(offset, mass).map((part, k) => tide[k].add(part))));
    return tide.get();
  }

  /**
   * A function that lets them and the stars pull on each other for `dt`, at a time into the step. The stars are taken to
   * feel their tide already, changing evenly from the start to the end.
   */
  meeting(stars: Stars): (elapsed: F64, dt: F64) => void {
    const [atStart, atEnd] = [f64(0), this.duration].map((elapsed) => this.tideAt(elapsed));
    const accelerate = (star: U32, kick: Vector): void => stars.velocity.set(star, stars.velocity.at(star).add(kick));
    return (elapsed, dt) => {
      const { mass: groupMass, position: center } = stars.center();
      const perMass = f64(1).div(groupMass);
      const part = elapsed.div(this.duration);
      const felt = atStart.map((start, k) => start.add(atEnd[k].sub(start).mul(part)).mul(dt.neg()));
      stars.each((star) => accelerate(star, tidalPull(felt, stars.position.at(star).sub(center))));
      this.eachAt(elapsed, (offset, mass, kick) => {
        const closeness = rsqrt(dot(offset, offset));
        const atCenter = offset.mul(cube(closeness));
        const excess = variable({ pull: vec3d(0), depth: f64(0) }, 'excess');
        stars.each((star) => {
          const separation = offset.sub(stars.position.at(star).sub(center));
          const inverseDistance = rsqrt(dot(separation, separation));
          const tidal = separation.mul(cube(inverseDistance)).sub(atCenter);
          const share = stars.mass.at(star).mul(perMass);
          accelerate(star, tidal.mul(mass.mul(dt)));
          excess.set({
            pull: excess.pull.sub(tidal.mul(share)),
            depth: excess.depth.add(inverseDistance.sub(closeness).mul(share)),
          });
        });
        kick(excess, dt);
      });
    };
  }

  /** Lets a pair pull on them for the whole step. `share` is its second star's part of the mass. */
  meetRing(ring: Ring, share: F64): void {
    loop(0, 2, (point) => {
      const part = select(point.eq(0), f64(0.5 - gaussOffset), 0.5 + gaussOffset);
      this.eachAt(this.duration.mul(part), (offset, _, kick) =>
        kick(fieldOfRing(ring, share, offset), this.duration.mul(0.5)),
      );
    });
  }

  /** Moves them and the group by what has been noted. */
  react(): void {
    loop(0, this.count, (index) => {
      react(this.bodies, this.state, this.group, this.places.at(index), this.deflections.at(index));
    });
  }
}
