/** The impulse that each body has had from the others since all were last at one time. `stray-momentum.ts` says why. */
import type { Arguments, F64, Traced, U32, Wide } from '../../../../kernel/index.js';
import { f64, input, output, select, tuple, vec3d } from '../../../../kernel/index.js';
import type { System } from '../../../state/system.js';
import type { Series } from '../scheme.js';
import { changesOver } from '../scheme.js';

export type Weighed = Traced<Impulses['parameters']> & { readonly standIn: { at(body: U32): F64 } };

/** Of a group as a whole. Its hidden stars have none. */
export function massAt(state: Pick<Weighed, 'standIn' | 'properties'>, body: U32): F64 {
  const standIn = state.standIn.at(body);
  return select(standIn.eq(0), f64(state.properties.at(body)[0]), standIn.max(0));
}

/** The shift that the impulses would have made at the start of the largest step, and 1 once it is counted from there. */
const shiftType = tuple(f64, 4);

export class Impulses {
  readonly parameters;
  readonly arguments: Arguments<Impulses['parameters']>;

  constructor({ table, properties }: System) {
    this.parameters = { impulse: output(vec3d), shift: output(shiftType), properties: input(properties.type) };
    this.arguments = { impulse: table.column('impulse', vec3d), shift: table.column('shift', shiftType), properties };
  }

  /**
   * In a kernel that has `parameters`: notes what the other bodies have done to one in a step, from their pull and its
   * rates at both ends. The step ends `elapsed` into the largest one.
   */
  add(state: object, body: U32, [atStart, atEnd]: Series[], duration: Wide, elapsed: Wide): void {
    const args = state as Weighed;
    const mass = massAt(args, body);
    const changes = changesOver([vec3d(0), vec3d(0), ...atStart], atEnd, duration);
    const [drift, kick] = changes.map((change) => vec3d(change).mul(mass));
    const shift = [...drift.sub(kick.mul(f64(elapsed))).components, f64(0)];
    args.impulse.set(body, args.impulse.at(body).add(kick));
    args.shift.set(
      body,
      args.shift.at(body).map((sum, k) => sum.add(shift[k])),
    );
  }
}
