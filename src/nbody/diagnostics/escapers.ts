/**
 * Escapers: bodies that the system does not hold, and that lie beyond ten half-mass radii of those that it does.
 *
 * A body is held if its energy is not positive in the frame of the centre of mass, or in that of the core. Once a cluster's
 * tails outweigh it, the radius and the centre of mass of all bodies are the tails' own, and say nothing of it.
 * A binary goes by its centre of mass, since its stars hold each other wherever they are.
 *
 * When a cluster has dissolved, the held bodies are a few strays all along its tails, and ten of their radii take in
 * everything. So where the others within the boundary outweigh the held, it shrinks by the square of the masses' ratio.
 * The ratio itself would leave half a stream inside, if a tenth of it were held.
 */
import type { DeviceBuffer } from '../../device/buffer.js';
import type { Bool, Vec3, Wide } from '../../kernel/index.js';
import { dot, input, kernel, length, output, select, u32, variable, when } from '../../kernel/index.js';
import { gridOver } from '../gravity/solver.js';
import type { System } from '../state/system.js';
import { areBound } from './binaries.js';
import type { Middle } from './density.js';
import type { RadiusFinder } from './lagrangian.js';
import { memberMass } from './members.js';
import type { Neighborhood } from './neighbors.js';
import { neighborhood } from './neighbors.js';
import { summer } from './sums.js';

/** In half-mass radii. */
const escapeRadius = 10;

/** `halfMassRadius` is that of all members. All is in internal units. */
export type EscaperCounter = (
  neighborhoods: DeviceBuffer<Neighborhood>,
  middle: Middle,
  halfMassRadius: number,
  potential: DeviceBuffer<Wide[]>,
) => Promise<number>;

/** For potentials of one type. */
export function escaperCounter(
  system: System,
  { type }: DeviceBuffer<Wide[]>,
  findRadii: RadiusFinder,
): EscaperCounter {
  const { device, wide, vector, position, velocity, properties, massive, n } = system;
  const bodies = { position: input(vector), properties: input(properties.type) };
  const state = { ...bodies, velocity: input(vector), potential: input(type), neighborhoods: input(neighborhood) };
  const given = { drift: vector, coreDrift: vector, halfMass: wide, massive: u32, n: u32 };
  const markHeld = kernel('markHeld', { ...state, ...given, isHeld: output(u32) }, (args, { id }) => {
    when(id.lt(args.n), () => {
      const mass = variable(args.properties.at(id)[0], 'mass');
      const velocity = variable(args.velocity.at(id), 'velocity');
      const potential = variable(wide(args.potential.at(id)[0]), 'potential');
      when(id.lt(args.massive), () => {
        const partner = args.neighborhoods.at(id).nearest;
        when(
          args.neighborhoods
            .at(partner)
            .nearest.eq(id)
            .and(areBound(args, id, partner)),
          () => {
            const [partnerMass] = args.properties.at(partner);
            const distance = length(args.position.at(partner).sub(args.position.at(id)));
            mass.increase(partnerMass);
            velocity.increase(args.velocity.at(partner).sub(velocity).mul(partnerMass.div(mass)));
            potential.increase(partnerMass.div(distance));
          },
        );
      });
      const isHeldIn = (drift: Vec3<Wide>): Bool => {
        const motion = velocity.sub(drift);
        return dot(motion, motion).mul(0.5).add(potential).gt(0).not();
      };
      // What has most of the mass is the system, however it recoils.
      args.isHeld.set(id, u32(isHeldIn(args.drift).or(isHeldIn(args.coreDrift)).or(mass.gt(args.halfMass))));
    });
  });
  const weighed = { properties: input(properties.type), isHeld: input(u32) };
  const weighHeld = summer(system, 'weighHeld', weighed, 1, (args, place) => [
    select(args.isHeld.at(place).ne(0), memberMass(system, args.properties, place), wide(0)),
  ]);
  const counted = { ...bodies, isHeld: input(u32), center: vector, boundary: wide };
  const sumUnheld = summer(system, 'countEscapers', counted, 2, (args, place) => {
    const isBeyond = length(args.position.at(place).sub(args.center)).gt(args.boundary);
    const isUnheld = args.isHeld.at(place).eq(0);
    const countBeyond = select(isUnheld.and(isBeyond), wide(1), wide(0));
    const massWithin = select(isUnheld.and(isBeyond.not()), args.properties.at(place)[0], wide(0));
    return [countBeyond, massWithin];
  });

  return (neighborhoods, { center, drift, coreDrift, mass }, halfMassRadius, potential) =>
    system.scope.within(async (scope) => {
      const isHeld = scope.buffer(u32, n);
      const buffers = { position, properties, velocity, potential, neighborhoods, isHeld };
      device.launch(markHeld, gridOver(n), { ...buffers, drift, coreDrift, halfMass: mass / 2, massive, n });
      const unheldAt = (boundary: number): Promise<Float64Array> => sumUnheld(n, { ...buffers, center, boundary });
      // Test particles alone hold nothing.
      if (massive === 0) return (await unheldAt(escapeRadius * halfMassRadius))[0];

      const [heldMass] = await weighHeld(massive, { properties, isHeld });
      const [radius] = heldMass > 0 ? await findRadii(center, [0.5], { isChosen: isHeld, mass: heldMass }) : [0];
      const boundary = escapeRadius * radius;
      const [count, massWithin] = await unheldAt(boundary);
      return massWithin > heldMass ? (await unheldAt(boundary * (heldMass / massWithin) ** 2))[0] : count;
    });
}
