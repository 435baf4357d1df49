/**
 * The density centre and the core radius of Casertano & Hut (1985). The density at a body is the mass of its five nearest
 * neighbours over the volume out to the sixth; the centre is the density-weighted mean position, and the core radius the
 * density-weighted mean distance from it. All is in internal units.
 */
import type { DeviceBuffer } from '../../device/buffer.js';
import type { F32, Traced, U32, Wide } from '../../kernel/index.js';
import { f32, input, length, select, vec2u } from '../../kernel/index.js';
import { Reduction } from '../../parallel/reduce.js';
import type { Triple } from '../state/frame.js';
import type { System } from '../state/system.js';
import { memberCount, memberMass } from './members.js';
import type { Neighborhood } from './neighbors.js';
import { neighborCount, neighborhood } from './neighbors.js';
import { summer } from './sums.js';

type Neighborhoods = DeviceBuffer<Neighborhood>;
type Stage<Given extends unknown[], Result> = (neighborhoods: Neighborhoods, ...given: Given) => Promise<Result>;

/** The least squared reach of any member, and how many searches were cut short. */
export function surveyor(system: System): Stage<[], { leastReach: number; inexact: number }> {
  type Survey = ReturnType<typeof vec2u>;
  const monoid = {
    type: vec2u,
    identity: () => vec2u(0xffffffff, 0),
    combine: (a: Survey, b: Survey) => vec2u(a.x.min(b.x), a.y.add(b.y)),
  };
  const parameters = { neighborhoods: input(neighborhood) };
  const reduction = new Reduction(system.device, 'surveyNeighbors', parameters, monoid, (args, place) => {
    const { reachSquared, inexact } = args.neighborhoods.at(place);
    return vec2u(reachSquared.bitcast('u32'), inexact);
  });
  system.scope.own(reduction);
  return async (neighborhoods) => {
    reduction.launch(memberCount(system), { neighborhoods });
    const words = await reduction.result.read();
    return { leastReach: new Float32Array(words.buffer)[0], inexact: words[1] };
  };
}

/**
 * A density in units that cannot overflow: volumes are counted in the least of them. Where seven bodies coincide the
 * density is infinite, and such bodies alone have weight.
 */
function densityOf({ reachSquared, innerMass }: Neighborhood, leastReach: F32): F32 {
  const ratio = select(reachSquared.gt(leastReach), leastReach.div(reachSquared), 1);
  return innerMass.mul(ratio).mul(ratio.sqrt());
}

export interface Middle {
  readonly center: Triple;
  /** The velocity of the centre of mass, and the density-weighted mean velocity. */
  readonly drift: Triple;
  readonly coreDrift: Triple;
  readonly mass: number;
  readonly totalWeight: number;
  readonly leastReach: number;
}

/** The two sums that weigh bodies by density: one for the centre, and one about it. */
export function weighers(system: System): {
  middle: Stage<[leastReach: number], Middle>;
  coreRadius: Stage<[middle: Middle], number>;
} {
  const { wide, vector, position, velocity, properties } = system;
  const members = memberCount(system);
  const bodies = {
    position: input(vector),
    velocity: input(vector),
    properties: input(properties.type),
    neighborhoods: input(neighborhood),
    leastReach: f32,
  };
  const weightOf = (args: Traced<typeof bodies>, place: U32): Wide =>
    members > neighborCount
      ? wide(densityOf(args.neighborhoods.at(place), args.leastReach))
      : memberMass(system, args.properties, place);

  const sumMiddle = summer(system, 'sumCenter', bodies, 11, (args, place) => {
    const weight = weightOf(args, place);
    const mass = memberMass(system, args.properties, place);
    const v = args.velocity.at(place);
    const weighted = [args.position.at(place), v].flatMap((vector) => vector.mul(weight).components);
    return [weight, mass, ...weighted, ...v.mul(mass).components];
  });
  const sumSpread = summer(system, 'sumSpread', { ...bodies, center: vector }, 1, (args, place) => [
    weightOf(args, place).mul(length(args.position.at(place).sub(args.center))),
  ]);

  const state = { position, velocity, properties };
  return {
    async middle(neighborhoods, leastReach) {
      const sums = await sumMiddle(members, { ...state, neighborhoods, leastReach });
      const [totalWeight, mass] = sums;
      const mean = (at: number, total: number): Triple => [0, 1, 2].map((k) => sums[at + k] / total) as Triple;
      return {
        center: mean(2, totalWeight),
        coreDrift: mean(5, totalWeight),
        drift: mean(8, mass),
        mass,
        totalWeight,
        leastReach,
      };
    },
    async coreRadius(neighborhoods, { center, leastReach, totalWeight }) {
      const [moment] = await sumSpread(members, { ...state, neighborhoods, center, leastReach });
      return moment / totalWeight;
    },
  };
}
