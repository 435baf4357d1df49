/** What leapfrog and Runge-Kutta share: steps at whose ends all bodies are at one time, from accelerations alone. */
import type { DeviceBuffer } from '../../device/buffer.js';
import type { InputArray, U32, Vec3, Wide } from '../../kernel/index.js';
import { allFinite, input, kernel, output, u32, when } from '../../kernel/index.js';
import type { Field, Forces, Solver } from '../gravity/solver.js';
import { gridOver, vectorAt } from '../gravity/solver.js';
import type { Progress, Stepper } from './stepper.js';
import { BodyFault, noFault, noteFault } from './stepper.js';

export abstract class WholeSteps implements Stepper {
  readonly columns: Record<string, DeviceBuffer>;
  progress: Progress = { whole: 0, fraction: 0, steps: 0, bodySteps: 0 };
  /** Holds the bodies' own gravity at their present positions, between steps. */
  readonly field: Field;
  protected readonly faults: DeviceBuffer<U32>;

  constructor(
    protected readonly forces: Forces,
    solver: Solver,
    private readonly dt: number,
  ) {
    this.field = solver(forces, ['acceleration']);
    this.columns = { acceleration: this.field.values };
    this.faults = forces.system.buffer('faults', u32, 2);
    this.faults.write(Uint32Array.of(noFault, noFault));
  }

  /** Queues one step. `tag` numbers it for `noteFault`. */
  protected abstract step(dt: number, tag: number): Promise<void>;

  /** In a kernel: a body's whole acceleration. */
  protected accelerationOf(gravity: InputArray<Wide[]>, position: Vec3<Wide>, body: U32): Vec3<Wide> {
    const own = vectorAt(gravity.at(body), 0).map(this.forces.system.wide);
    return this.forces.external ? own.add(this.forces.external.derivatives([position])[0]) : own;
  }

  protected count(bodies: number): void {
    this.progress = { ...this.progress, steps: this.progress.steps + 1, bodySteps: this.progress.bodySteps + bodies };
  }

  /** Waits for the queued steps. Step `tag` ended at `timeOf(tag)`. */
  private async check(timeOf: (tag: number) => number): Promise<void> {
    const [tag, place] = await this.faults.read();
    if (tag !== noFault) throw new BodyFault('not finite', place, timeOf(tag));
  }

  async start(): Promise<void> {
    const { device, position, n } = this.forces.system;
    const { field, faults } = this;
    const parameters = {
      gravity: input(field.values.type),
      position: input(position.type),
      faults: output(u32),
      n: u32,
    };
    const inspect = kernel('inspect', parameters, (args, { id }) => {
      when(id.lt(args.n), () => {
        noteFault(
          args.faults,
          allFinite(this.accelerationOf(args.gravity, args.position.at(id), id)).not(),
          u32(0),
          id,
        );
      });
    });
    await field.evaluate();
    device.launch(inspect, gridOver(n), { gravity: field.values, position, faults, n });
    await this.check(() => 0);
  }

  async advance(limit: number, most: number): Promise<boolean> {
    const { whole } = this.progress;
    const count = Math.min(most, Math.floor(limit) - whole);
    for (let tag = 0; tag < count; tag++) await this.step(this.dt, tag);
    await this.check((tag) => whole + tag + 1);
    this.progress = { ...this.progress, whole: whole + count };
    return whole + count === Math.floor(limit);
  }

  async finish(limit: number): Promise<void> {
    await this.step((limit - this.progress.whole) * this.dt, 0);
    await this.check(() => limit);
  }
}
