/**
 * The bodies' velocities and potentials, with the stars of each binary or multiple given those of their centre of mass.
 *
 * Such stars hold each other in any frame. Left as they are, one that has been thrown out would count as bound, and
 * its momentum would carry the frame of the rest away.
 */
import type { DeviceBuffer } from '../../device/buffer.js';
import type { Scope } from '../../device/scope.js';
import type { Kernel, U32, Wide } from '../../kernel/index.js';
import { decode, input, kernel, length, loop, output, u32, variable, when } from '../../kernel/index.js';
import type { Field } from '../gravity/solver.js';
import { gridOver } from '../gravity/solver.js';
import type { System } from '../state/system.js';
import type { Binary } from './binaries.js';
import { memberMassOnHost } from './members.js';
import { findMultiples } from './multiples.js';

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
  starts: input(u32),
  count: u32,
});
type PairingKernel = Kernel<ReturnType<typeof parametersOf>>;

function pairingKernel(system: System, given: Field['values']): PairingKernel {
  const { wide, vector } = system;
  return kernel('pairStars', parametersOf(system, given), (args, { id }) => {
    when(id.lt(args.count), () => {
      const each = (visit: (place: U32) => void): void =>
        loop(args.starts.at(id), args.starts.at(id.add(1)), (k) => visit(args.places.at(k)));
      const sum = variable({ mass: wide(0), momentum: vector(0), energy: wide(0) }, 'sum');
      each((place) => {
        const ofOthers = variable(wide(args.potential.at(place)[0]), 'ofOthers');
        each((other) => {
          const distance = length(args.position.at(other).sub(args.position.at(place)));
          when(other.ne(place), () => ofOthers.increase(args.sources.at(other)[0].div(distance)));
        });
        const [mass] = args.properties.at(place);
        sum.set({
          mass: sum.mass.add(mass),
          momentum: sum.momentum.add(args.velocity.at(place).mul(mass)),
          energy: sum.energy.add(ofOthers.mul(mass)),
        });
      });
      each((place) => {
        args.velocity.set(place, sum.momentum.div(sum.mass));
        args.potential.set(place, [sum.energy.div(sum.mass)]);
      });
    });
  });
}

export class Pairing {
  /** By the type of the potential. */
  private readonly kernels = new Map<string, PairingKernel>();

  constructor(private readonly system: System) {}

  /** What it gives belongs to `scope`, and holds until the next call. */
  async pairerFor(binaries: readonly Binary[], scope: Scope): Promise<Pairer> {
    const { system } = this;
    const { device, table, position, properties, massive, n } = system;
    const asTheyAre: Pairer = (potential) => ({ velocity: system.velocity, potential });
    if (binaries.length === 0) return asTheyAre;
    const placeOf = new Map(Array.from({ length: massive }, (_, place) => [table.idAt(place), place]));
    const [x, v] = await Promise.all(
      [position, system.velocity].map(async (of) => decode(of.type, await of.read(0, massive))),
    );
    const stars = Array.from({ length: massive }, (_, place) => ({
      places: [place],
      mass: memberMassOnHost(system, place),
      motion: [x[3 * place], x[3 * place + 1], x[3 * place + 2], v[3 * place], v[3 * place + 1], v[3 * place + 2]],
    }));
    const multiples = findMultiples(
      stars,
      binaries.map(({ ids }) => ids.map((id) => placeOf.get(id) as number)),
    );
    const count = multiples.length;
    if (count === 0) return asTheyAre;
    let end = 0;
    const [places, starts] = [multiples.flat(), [0, ...multiples.map(({ length }) => (end += length))]].map((list) =>
      scope.own(device.buffer(u32, Uint32Array.from(list))),
    );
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
      device.launch(pairStars, gridOver(count), {
        position,
        properties,
        sources,
        velocity,
        potential,
        places,
        starts,
        count,
      });
      return { velocity, potential };
    };
  }
}
