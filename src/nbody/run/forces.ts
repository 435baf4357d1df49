/** The forces on bodies at one instant. */
import type { Device } from '../../device/device.js';
import { VirialError } from '../../errors.js';
import { allFinite, input, kernel, output, tuple, u32, when } from '../../kernel/index.js';
import { checkKeys } from '../../keys.js';
import type { Communicator } from '../../ranks/communicator.js';
import { alone } from '../../ranks/communicator.js';
import type { Bodies } from '../bodies/bodies.js';
import type { Field, Forces } from '../gravity/solver.js';
import { gridOver, vectorAt } from '../gravity/solver.js';
import { BodyFault, noFault, noteFault } from '../integrators/stepper.js';
import { speedUnit } from '../state/frame.js';
import type { SavedColumn } from '../state/table.js';
import { boxFor, settleBoxForces } from './box.js';
import { explain } from './faults.js';
import { planetWorkIn } from './method-choice.js';
import type { PhysicsOptions } from './options.js';
import { checkGravityKeys, misplacedKeys, physicsKeys } from './options.js';
import { prepare, setupFor, surveyed } from './prepare.js';
import type { ForceSettings } from './settings.js';
import { settleForces } from './settings.js';

export interface ForceOptions extends PhysicsOptions {
  readonly jerk?: boolean;
}

/** In the bodies' order and units. Vectors are x, y and z of each body in turn. */
export interface ForceResult {
  readonly acceleration: Float64Array;
  readonly jerk?: Float64Array;
  /** Per unit mass, with no term for the body itself. */
  readonly potential: Float64Array;
  readonly settings: ForceSettings;
}

/** The sums of `field`, so many vectors and a potential, with those of the terms added. Throws if any is not finite. */
async function withTerms(forces: Forces, field: Field, vectors: number): Promise<Field['values']> {
  const { system, terms } = forces;
  const { device, scope, position, velocity, wide, n } = system;
  const totals = scope.buffer(tuple(wide, 3 * vectors + 1), n);
  const faults = scope.own(device.buffer(u32, Uint32Array.of(noFault, noFault)));
  const state = { position: input(position.type), velocity: input(velocity.type), own: input(field.values.type) };
  const parameters = { ...state, totals: output(totals.type), faults: output(u32), n: u32, ...terms.parameters };
  const add = kernel('totalForces', parameters, (args, { id }) => {
    when(id.lt(args.n), () => {
      let sums = args.own.at(id).map((sum) => wide(sum));
      if (!terms.isEmpty) {
        const moment = terms.momentOf(args, id);
        const path = [args.position.at(id), args.velocity.at(id)];
        // The jerk of a force that depends on the velocity takes the whole acceleration.
        path.push(vectorAt(sums, 0).add(terms.rates(path, moment, 1)[0]));
        const rates = terms.rates(path, moment, vectors).flatMap((rate) => rate.components);
        const ofTerms = [...rates, terms.potential(path[0], moment)];
        sums = sums.map((sum, k) => sum.add(ofTerms[k]));
      }
      args.totals.set(id, sums);
      noteFault(args.faults, allFinite(sums).not(), u32(0), id);
    });
  });
  device.launch(add, gridOver(n), { position, velocity, own: field.values, totals, faults, n, ...terms.arguments(0) });
  const [, place] = await faults.read();
  if (place !== noFault) throw await explain(forces, new BodyFault('not finite', place));
  return totals;
}

/** In the user's units, for the bodies that this rank holds. */
async function sumAll(forces: Forces, jerk: boolean): Promise<Record<string, SavedColumn>> {
  const { table, frame } = forces.system;
  const field = forces.gravity(forces, jerk ? ['acceleration', 'jerk', 'potential'] : ['acceleration', 'potential']);
  await field.evaluate();
  await forces.terms.cover(frame.epoch);
  const totals = await withTerms(forces, field, jerk ? 2 : 1);
  const column = async (from: number, count: number, scale: number): Promise<SavedColumn> => {
    return { twoFloats: false, rowBytes: 8 * count, data: await table.download(totals, count, { scale }, from) };
  };
  const speed = speedUnit(frame);
  return {
    acceleration: await column(0, 3, speed / frame.time),
    ...(jerk && { jerk: await column(3, 3, speed / frame.time ** 2) }),
    potential: await column(jerk ? 6 : 3, 1, speed ** 2),
  };
}

/** `forces` for each rank's share of the bodies. */
export async function forcesOfShares(
  communicator: Communicator,
  device: Device,
  share: Bodies,
  options: ForceOptions,
): Promise<ForceResult> {
  checkKeys('forces()', options, { ...physicsKeys, jerk: true }, misplacedKeys);
  checkGravityKeys(options.gravity);
  const { jerk = false, gravity } = options;
  if (jerk && (gravity?.solver === 'tree' || gravity?.theta !== undefined)) {
    throw new VirialError('the tree gives no jerk; use direct gravity');
  }
  const planetWork = planetWorkIn(options);
  if (planetWork) throw new VirialError(`${planetWork} acts only in a run`);
  const found = surveyed(share, communicator);
  const demands = {
    softening: 0,
    jerkFor: jerk ? 'this sum' : undefined,
    mayApproximate: true,
    widest: 'if direct',
  } as const;
  const box = boxFor(share, options);
  if (box && jerk) throw new VirialError('a periodic box gives no jerk');
  const settings = box
    ? settleBoxForces(device, share, found, options, {
        space: { kind: 'periodic', box },
        softened: false,
        communicator,
      })
    : settleForces(device, found, options, demands);
  const setup = setupFor(found, share.time, settings);
  const { forces, decomposition } = await prepare(device, { bodies: share, columns: {} }, setup, communicator);
  try {
    const { columns } = decomposition.collect({
      bodies: forces.system.table.bodies,
      columns: await sumAll(forces, jerk),
    });
    const numbers = (name: string): Float64Array => columns[name]?.data as Float64Array;
    return { acceleration: numbers('acceleration'), jerk: numbers('jerk'), potential: numbers('potential'), settings };
  } finally {
    forces.system.scope.free();
  }
}

/** Each body's acceleration and potential, and with `jerk` its jerk. There is no softening unless the options give it. */
export function forces(device: Device, bodies: Bodies, options: ForceOptions = {}): Promise<ForceResult> {
  return forcesOfShares(alone, device, bodies, options);
}
