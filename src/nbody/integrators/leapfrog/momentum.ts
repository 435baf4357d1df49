/**
 * Keeps the bodies' own gravity from moving them as a whole.
 *
 * A tree's forces do not quite sum to zero, and nor do the kicks of bodies with different steps. At rest that hardly
 * matters. On an orbit the stray momentum changes the energy by the orbital speed times itself, which may be much of what
 * binds a cluster, and it changes the orbit. So it is taken back from each body in proportion to the pull that it had.
 */
import type { DeviceBuffer } from '../../../device/buffer.js';
import type { Wide } from '../../../kernel/index.js';
import {
  allFinite,
  decode,
  encode,
  f32,
  input,
  kernel,
  length,
  output,
  select,
  tuple,
  u32,
  when,
} from '../../../kernel/index.js';
import { Reduction } from '../../../parallel/reduce.js';
import { sumOverRanks } from '../../../ranks/communicator.js';
import { plus, zeros } from '../../gravity/points.js';
import type { Forces } from '../../gravity/solver.js';
import { gridOver, vectorAt } from '../../gravity/solver.js';
import { fewBodies } from '../../state/frame.js';

/** A few bodies are summed directly, and under one step for all keep their momentum as it is. */
export const mayStray = ({ system, terms }: Forces, haveOwnSteps: boolean): boolean =>
  !terms.isEmpty && (system.communicator.size > 1 || system.massive > (haveOwnSteps ? 1 : fewBodies));

/**
 * Gives a function that makes Σ m `pulls` zero. They are the bodies' own accelerations, which it then changes, or with
 * `isKicked` the kicks that those gave, and then it changes the velocities.
 */
export function momentumKeeper(
  { system, arithmetic: { sum } }: Forces,
  pulls: DeviceBuffer<Wide[]>,
  isKicked: boolean,
): () => Promise<void> {
  const { device, scope, communicator, properties, velocity, wide, massive } = system;
  const type = tuple(wide, 4);
  const sizeOf = (pull: Wide[]): Wide => wide(length(vectorAt(pull, 0).map(f32)));
  const monoid = { type, identity: () => zeros(wide, 4), combine: plus };
  const summed = { properties: input(properties.type), pulls: input(pulls.type) };
  const net = new Reduction(device, 'sumPulls', summed, monoid, (args, place) => {
    const [mass] = args.properties.at(place);
    const pull = args.pulls.at(place);
    return [...pull.map((part) => wide(part)), sizeOf(pull)].map((part) => part.mul(mass));
  });
  scope.own(net);

  const parameters = { net: input(type), pulls: output(pulls.type), velocity: output(velocity.type), n: u32 };
  const takeBack = kernel('takeBackMomentum', parameters, (args, { id }) => {
    when(id.lt(args.n), () => {
      const sums = args.net.at(0);
      const pull = args.pulls.at(id);
      const excess = vectorAt(sums, 0).mul(sizeOf(pull).div(select(sums[3].gt(0), sums[3], wide(1))));
      // A pull that is not finite must stay with its body, for the fault to name.
      when(allFinite(sums), () => {
        if (isKicked) args.velocity.set(id, args.velocity.at(id).sub(excess));
        else
          args.pulls.set(
            id,
            excess.components.map((part, axis) => pull[axis].sub(sum(part))),
          );
      });
    });
  });

  return async () => {
    net.launch(massive, { properties, pulls });
    if (communicator.size > 1) {
      net.result.write(encode(type, sumOverRanks(communicator, decode(type, await net.result.read()))));
    }
    device.launch(takeBack, gridOver(massive), { net: net.result, pulls, velocity, n: massive });
  };
}
