/**
 * The bodies' velocities and potentials, with each binary's stars given those of their centre of mass.
 *
 * Such stars hold each other in any frame. Left as they are, a binary that has been thrown out would count as bound, and
 * its momentum would carry the frame of the rest away.
 */
import type { DeviceBuffer } from '../../device/buffer.js';
import type { Scope } from '../../device/scope.js';
import type { Kernel, Wide } from '../../kernel/index.js';
import { input, kernel, length, output, u32, when } from '../../kernel/index.js';
import type { Field } from '../gravity/solver.js';
import { gridOver } from '../gravity/solver.js';
import type { System } from '../state/system.js';
import type { Binary } from './binaries.js';

export interface Motions {
  readonly velocity: System['velocity'];
  readonly potential: Field['values'];
}

/** `sources` are the properties of the bodies whose potential it is. */
export type Pairer = (potential: Field['values'], sources: DeviceBuffer<Wide[]>) => Motions;

const parametersOf = ({ vector, properties }: System, { type }: Field['values']) => ({
  position: input(vector),
  properties: input(properties.type),
  sources: input(properties.type),
  velocity: output(vector),
  potential: output(type),
  places: input(u32),
  count: u32,
});
type PairingKernel = Kernel<ReturnType<typeof parametersOf>>;

function pairingKernel(system: System, given: Field['values']): PairingKernel {
  const { wide } = system;
  return kernel('pairStars', parametersOf(system, given), (args, { id }) => {
    when(id.lt(args.count), () => {
      const pair = [0, 1].map((k) => args.places.at(id.mul(2).add(k)));
      const [firstMass, secondMass] = pair.map((place) => args.properties.at(place)[0]);
      const share = secondMass.div(firstMass.add(secondMass));
      const distance = length(args.position.at(pair[1]).sub(args.position.at(pair[0])));
      const velocities = pair.map((place) => args.velocity.at(place));
      const ofOthers = pair.map((place, k) =>
        wide(args.potential.at(place)[0]).add(args.sources.at(pair[1 - k])[0].div(distance)),
      );
      const velocity = velocities[0].add(velocities[1].sub(velocities[0]).mul(share));
      const potential = ofOthers[0].add(ofOthers[1].sub(ofOthers[0]).mul(share));
      for (const place of pair) {
        args.velocity.set(place, velocity);
        args.potential.set(place, [potential]);
      }
    });
  });
}

export class Pairing {
  /** By the type of the potential. */
  private readonly kernels = new Map<string, PairingKernel>();

  constructor(private readonly system: System) {}

  /** What it gives belongs to `scope`, and holds until the next call. */
  pairerFor(binaries: readonly Binary[], scope: Scope): Pairer {
    const { system } = this;
    const { device, table, position, properties, massive, n } = system;
    const asTheyAre: Pairer = (potential) => ({ velocity: system.velocity, potential });
    if (binaries.length === 0) return asTheyAre;
    const placeOf = new Map(Array.from({ length: massive }, (_, place) => [table.idAt(place), place]));
    const { mass } = table.bodies;
    const halfMass = mass.reduce((a, b) => a + b) / 2;
    // A pair that has most of the mass is the system, and needs nothing else to hold it.
    const pairs = binaries
      .map(({ ids }) => ids.map((id) => placeOf.get(id) as number))
      .filter(([first, second]) => mass[table.indexAt(first)] + mass[table.indexAt(second)] <= halfMass);
    const count = pairs.length;
    if (count === 0) return asTheyAre;
    const places = scope.buffer(u32, 2 * count);
    places.write(Uint32Array.from(pairs.flat()));
    const velocity = scope.buffer(system.velocity.type, n);
    const potentials = new Map<string, Field['values']>();

    return (given, sources) => {
      const { label } = given.type;
      const potential = potentials.get(label) ?? scope.buffer(given.type, n);
      const pairStars = this.kernels.get(label) ?? pairingKernel(system, given);
      potentials.set(label, potential);
      this.kernels.set(label, pairStars);
      system.velocity.copyTo(velocity, { count: n });
      given.copyTo(potential, { count: n });
      device.launch(pairStars, gridOver(count), { position, properties, sources, velocity, potential, places, count });
      return { velocity, potential };
    };
  }
}
