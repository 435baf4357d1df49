/**
 * Escapers: bodies that the system does not hold, and that lie beyond ten half-mass radii of those that it does.
 *
 * A body is held if its energy is not positive in the frame of the centre of mass, or in that of the core. Once a cluster's
 * tails outweigh it, the radius and the centre of mass of all bodies are the tails' own, and say nothing of it.
 */
import type { DeviceBuffer } from '../../device/buffer.js';
import type { Bool, Vec3, Wide } from '../../kernel/index.js';
import { dot, input, kernel, length, output, select, u32, when } from '../../kernel/index.js';
import { gridOver } from '../gravity/solver.js';
import type { System } from '../state/system.js';
import type { Middle } from './density.js';
import type { RadiusFinder } from './lagrangian.js';
import { memberCount, memberMass } from './members.js';
import { summer } from './sums.js';

/** In half-mass radii. */
const escapeRadius = 10;

/** `halfMassRadius` is that of all members. All is in internal units. */
export type EscaperCounter = (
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
  const { device, wide, vector, position, velocity, properties, n } = system;
  const given = { velocity: input(vector), potential: input(type), drift: vector, coreDrift: vector };
  const markHeld = kernel('markHeld', { ...given, isHeld: output(u32), n: u32 }, (args, { id }) => {
    const isHeldIn = (drift: Vec3<Wide>): Bool => {
      const motion = args.velocity.at(id).sub(drift);
      return dot(motion, motion)
        .mul(0.5)
        .add(wide(args.potential.at(id)[0]))
        .gt(0)
        .not();
    };
    when(id.lt(args.n), () => args.isHeld.set(id, u32(isHeldIn(args.drift).or(isHeldIn(args.coreDrift)))));
  });
  const weighed = { properties: input(properties.type), isHeld: input(u32) };
  const weighHeld = summer(system, 'weighHeld', weighed, 1, (args, place) => [
    select(args.isHeld.at(place).ne(0), memberMass(system, args.properties, place), wide(0)),
  ]);
  const counted = { position: input(vector), isHeld: input(u32), center: vector, boundary: wide };
  const countBeyond = summer(system, 'countEscapers', counted, 1, (args, place) => {
    const isBeyond = length(args.position.at(place).sub(args.center)).gt(args.boundary);
    return [select(isBeyond.and(args.isHeld.at(place).eq(0)), wide(1), wide(0))];
  });

  return ({ center, drift, coreDrift }, halfMassRadius, potential) =>
    system.scope.within(async (scope) => {
      const isHeld = scope.buffer(u32, n);
      device.launch(markHeld, gridOver(n), { velocity, potential, drift, coreDrift, isHeld, n });
      const radiusOfHeld = async (): Promise<number> => {
        const [mass] = await weighHeld(memberCount(system), { properties, isHeld });
        return mass > 0 ? (await findRadii(center, [0.5], { isChosen: isHeld, mass }))[0] : 0;
      };
      // Test particles alone hold nothing.
      const boundary = escapeRadius * (system.massive > 0 ? await radiusOfHeld() : halfMassRadius);
      return (await countBeyond(n, { position, isHeld, center, boundary }))[0];
    });
}
