/**
 * Keeps a cluster's own gravity from moving it as a whole.
 *
 * Two stars with different steps do not give each other quite opposite kicks. The stray momentum is a millionth of what
 * the stars have about their centre, and at rest it does not matter. On an orbit it changes the energy by the orbital
 * speed times itself, which soon is much of what binds the cluster. So each body adds up the impulses that it has from the
 * others, and whenever all are at one time, their sum is taken back. So is the way that it has carried the cluster meanwhile.
 */
import type { F64, U32 } from '../../../../kernel/index.js';
import { f64, input, kernel, length, select, tuple, u32, vec3d, when } from '../../../../kernel/index.js';
import { Reduction } from '../../../../parallel/reduce.js';
import { plus, zeros } from '../../../gravity/points.js';
import { gridOver, vectorAt } from '../../../gravity/solver.js';
import type { HermiteBodies, State } from '../body.js';
import { evaluatedCount } from '../scheme.js';
import type { Weighed } from './impulses.js';
import { massAt } from './impulses.js';

/**
 * The cluster's own pull is about 1. Bodies that are pulled at least this hard all get the same kick, which leaves their
 * motion about each other as it is. Those in the tails, which move otherwise, get next to none.
 */
const fullPull = 1 / 16;

/** A function that queues the taking back, if impulses are noted, at this part of the largest step. A second call does nothing. */
export function strayMomentumKeeper(bodies: HermiteBodies): ((phase: number) => void) | undefined {
  if (!bodies.groups?.impulses) return undefined;
  const { device, scope, n } = bodies.forces.system;
  const type = tuple(f64, 7);
  const weightOf = (state: State, body: U32): F64 => {
    const pull = vec3d(state.rates.at(body).slice(-evaluatedCount(bodies.order))[0]);
    return select(bodies.takesSteps(state, body), length(pull).min(fullPull), 0);
  };
  const monoid = { type, identity: () => zeros(f64, 7), combine: (a: F64[], b: F64[]) => plus(a, b) as F64[] };
  const net = new Reduction(device, 'sumImpulses', bodies.parameters, monoid, (state, body) => {
    const args = state as unknown as Weighed;
    return [
      ...args.impulse.at(body).components,
      ...args.shift.at(body).slice(0, 3),
      massAt(args, body).mul(weightOf(state, body)),
    ];
  });
  scope.own(net);

  const takeBack = kernel(
    'takeBackImpulses',
    { ...bodies.parameters, net: input(type), phase: f64 },
    (state, { id }) => {
      when(id.lt(state.n), () => {
        const { impulse, shift } = state as unknown as Weighed;
        const sums = state.net.at(u32(0));
        const share = weightOf(state, id).div(sums[6].max(1e-200));
        const [kick, moved] = [0, 1].map((k) => vec3d(vectorAt(sums, k)).mul(share));
        const carried = moved.add(kick.mul(state.phase.mul(f64(state.dt)))).mul(shift.at(id)[3]);
        state.position.set(id, state.position.at(id).sub(carried));
        state.velocity.set(id, state.velocity.at(id).sub(kick));
        impulse.set(id, vec3d(0));
        shift.set(id, [0, 0, 0, 1].map(f64));
      });
    },
  );
  return (phase) => {
    net.launch(n, bodies.state);
    device.launch(takeBack, gridOver(n), { ...bodies.state, net: net.result, phase });
  };
}
