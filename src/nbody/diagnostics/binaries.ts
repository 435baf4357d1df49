/**
 * Bound binaries: two massive bodies, each the other's nearest, whose unsoftened two-body energy is negative.
 * The device picks the pairs and hands over their relative motion, from which the host takes the Kepler elements.
 */
import type { DeviceBuffer } from '../../device/buffer.js';
import { gridFor } from '../../device/device.js';
import type { Bool, InputArray, U32, Vec3, Wide } from '../../kernel/index.js';
import { decode, dot, input, kernel, length, output, tuple, u32, when } from '../../kernel/index.js';
import { Compaction } from '../../parallel/compact.js';
import { massUnit, speedUnit } from '../state/frame.js';
import type { System } from '../state/system.js';
import { memberMassOnHost } from './members.js';
import type { Neighborhood } from './neighbors.js';
import { neighborhood } from './neighbors.js';

export interface Binary {
  /** In the input's order. */
  readonly ids: readonly [bigint, bigint];
  /** In the user's unit of length. */
  readonly semiMajorAxis: number;
  readonly eccentricity: number;
  /** G m₁ m₂ / 2a, and the period, in the user's units. */
  readonly bindingEnergy: number;
  readonly period: number;
}

export const bindingEnergyOf = (binaries: readonly Binary[]): number =>
  binaries.reduce((sum, { bindingEnergy }) => sum + bindingEnergy, 0);

/** From the separation and the relative velocity, with G = 1. */
function elementsOf([x, y, z, vx, vy, vz]: Float64Array, mass: number): { axis: number; eccentricity: number } {
  const distance = Math.hypot(x, y, z);
  const potentialRatio = (distance * (vx * vx + vy * vy + vz * vz)) / mass;
  const axis = distance / (2 - potentialRatio);
  // e cos E and e sin E, at the eccentric anomaly E. Unlike sqrt(1 - h² / m a), they keep their digits as e nears 0.
  return { axis, eccentricity: Math.hypot(potentialRatio - 1, (x * vx + y * vy + z * vz) / Math.sqrt(mass * axis)) };
}

type Motions = Record<'position' | 'velocity', InputArray<Vec3<Wide>>>;

const relativeMotion = (args: Motions, place: U32, partner: U32): Vec3<Wide>[] =>
  [args.position, args.velocity].map((array) => array.at(partner).sub(array.at(place)));

/** Whether two members, taken alone, are apart and bound. */
export function areBound(args: Motions & { properties: InputArray<Wide[]> }, place: U32, partner: U32): Bool {
  const [separation, relativeVelocity] = relativeMotion(args, place, partner);
  const distance = length(separation);
  const mass = args.properties.at(place)[0].add(args.properties.at(partner)[0]);
  return dot(relativeVelocity, relativeVelocity).mul(distance).lt(mass.mul(2)).and(distance.gt(0));
}

/** Gives a function that lists the binaries, in the order of their first bodies. */
export function binaryFinder(system: System): (neighborhoods: DeviceBuffer<Neighborhood>) => Promise<Binary[]> {
  const { device, vector, position, velocity, properties, massive, frame } = system;
  const motion = tuple(vector, 2);
  const bodies = { position: input(vector), velocity: input(vector), neighborhoods: input(neighborhood), count: u32 };

  const flagBinaries = kernel(
    'flagBinaries',
    { ...bodies, properties: input(properties.type), flags: output(u32) },
    (args, { id }) => {
      when(id.lt(args.count), () => {
        const partner = args.neighborhoods.at(id).nearest;
        when(id.lt(partner).and(args.neighborhoods.at(partner).nearest.eq(id)), () => {
          args.flags.set(id, u32(areBound(args, id, partner)));
        });
      });
    },
  );

  const listed = { firsts: input(u32), seconds: output(u32), motions: output(motion) };
  const listBinaries = kernel('listBinaries', { ...bodies, ...listed }, (args, { id }) => {
    when(id.lt(args.count), () => {
      const place = args.firsts.at(id);
      const partner = args.neighborhoods.at(place).nearest;
      args.seconds.set(id, partner);
      args.motions.set(id, relativeMotion(args, place, partner));
    });
  });

  return async (neighborhoods) =>
    system.scope.within(async (scope) => {
      const state = { position, velocity, neighborhoods };
      const flags = scope.buffer(u32, massive);
      device.launch(flagBinaries, gridFor(massive), { ...state, properties, flags, count: massive });
      const chosen = scope.own(new Compaction(device, massive));
      chosen.select(flags, massive);
      const [count] = await chosen.count.read();
      if (count === 0) return [];
      const [seconds, motions] = [scope.buffer(u32, count), scope.buffer(motion, count)];
      device.launch(listBinaries, gridFor(count), { ...state, firsts: chosen.indices, seconds, motions, count });
      const [places, partners, stored] = await Promise.all([
        chosen.indices.read(0, count),
        seconds.read(),
        motions.read(),
      ]);
      const numbers = decode(motion, stored);
      const binaries = Array.from(places, (place, k): Binary => {
        const firstMass = memberMassOnHost(system, place);
        const secondMass = memberMassOnHost(system, partners[k]);
        const mass = firstMass + secondMass;
        const { axis, eccentricity } = elementsOf(numbers.subarray(6 * k, 6 * k + 6), mass);
        return {
          ids: [system.table.idAt(place), system.table.idAt(partners[k])],
          semiMajorAxis: axis * frame.length,
          eccentricity,
          bindingEnergy: ((firstMass * secondMass) / (2 * axis)) * massUnit(frame) * speedUnit(frame) ** 2,
          period: 2 * Math.PI * Math.sqrt(axis ** 3 / mass) * frame.time,
        };
      });
      // A pair on a parabola may round to bound on the device and to unbound here.
      return binaries.filter(({ semiMajorAxis }) => semiMajorAxis > 0 && semiMajorAxis < Infinity);
    });
}
