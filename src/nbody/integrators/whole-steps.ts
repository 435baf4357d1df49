/**
 * The base of methods that need only accelerations, and at the end of whose steps all bodies are at one time.
 * Such a method has only `step` to write. Inside it, times are internal and `dt` has the sign of the direction.
 */
import type { DeviceBuffer } from '../../device/buffer.js';
import type {
  Arguments,
  BufferParameter,
  NumberType,
  Parameters,
  Traced,
  U32,
  Vec3,
  Wide,
} from '../../kernel/index.js';
import { allFinite, input, kernel, output, select, u32, when } from '../../kernel/index.js';
import type { Field, Forces } from '../gravity/solver.js';
import { gridOver, vectorAt } from '../gravity/solver.js';
import { internalTime } from '../state/frame.js';
import { stepsTo, timeAfter } from './step-grid.js';
import type { Direction, Progress, Stepper, StepperContext } from './stepper.js';
import { BodyFault, noFault, noProgress, noteFault } from './stepper.js';

/** One step, or a stage of one. */
export interface Step {
  /** The time of the bodies' positions. */
  readonly time: number;
  readonly dt: number;
  /** Numbers the steps since all were last known to be sound, for a fault to name. */
  readonly tag: number;
  /** Whether another step comes just before it, and just after, with nobody looking at the bodies in between. */
  readonly follows?: boolean;
  readonly isFollowed?: boolean;
}

/** What every kernel of a step has. */
type Common = {
  gravity: BufferParameter<Wide[], false>;
  position: BufferParameter<Vec3<Wide>, true>;
  velocity: BufferParameter<Vec3<Wide>, true>;
  faults: BufferParameter<U32, true>;
  dt: NumberType<Wide>;
  tag: typeof u32;
  n: typeof u32;
};

/** One body, as a kernel of a step sees it. */
export interface SteppedBody {
  readonly place: U32;
  readonly position: Vec3<Wide>;
  readonly velocity: Vec3<Wide>;
  readonly dt: Wide;
  /** All that acts on it where it is, if it had this velocity. */
  acceleration(velocity?: Vec3<Wide>): Vec3<Wide>;
  /** Its velocity after a kick of this duration, to second order even if a force depends on the velocity. */
  kicked(duration: Wide): Vec3<Wide>;
  /** Sets its state. One that is not finite ends the run instead, and leaves the body where the message can find it. */
  set(state: { position?: Vec3<Wide>; velocity: Vec3<Wide> }): void;
}

/** So many steps are queued at most, since a tag has 32 bits. */
const longestBatch = 2 ** 24;
/** The host waits for all of a batch but this share, which keeps the device busy until the next batch is queued. */
const queuedShare = 1 / 4;

export abstract class WholeSteps implements Stepper {
  progress: Progress = noProgress;
  protected readonly forces: Forces;
  /** Holds the bodies' own gravity at their present positions, between steps. */
  protected readonly field: Field;
  private readonly dt: number;
  /** Steps since the host last waited for all. */
  private unsettled = 0;
  private readonly faults: DeviceBuffer<U32>;
  private readonly inspect: (step: Step, more: object) => void;

  constructor({ forces, dt }: Pick<StepperContext, 'forces' | 'dt'>) {
    const { system } = forces;
    this.forces = forces;
    this.dt = dt;
    this.field = forces.gravity(forces, ['acceleration']);
    system.table.include('acceleration', this.field.values);
    this.faults = system.scope.buffer(u32, 2);
    this.faults.write(Uint32Array.of(noFault, noFault));
    this.inspect = this.forEachBody('inspect', {}, (body, args) => {
      noteFault(args.faults, allFinite(body.acceleration()).not(), args.tag, body.place);
    });
  }

  /** Queues one step, and leaves `field` evaluated at its end. */
  protected abstract step(step: Step): Promise<void>;

  /** Makes a kernel of what a stage does to one body, with further parameters of its own. Gives its launcher. */
  protected forEachBody<P extends Parameters>(
    name: string,
    more: P,
    stage: (body: SteppedBody, args: Traced<Common> & Traced<P>) => void,
  ): (step: Step, more: Arguments<P>) => void {
    const { system, terms } = this.forces;
    const { device, position, velocity, vector, wide, n } = system;
    const buffers = { gravity: this.field.values, position, velocity, faults: this.faults };
    const state = { position: output(vector), velocity: output(vector), faults: output(u32) };
    const common: Common = { gravity: input(buffers.gravity.type), ...state, dt: wide, tag: u32, n: u32 };
    const parameters: Parameters = { ...common, ...terms.parameters, ...more };
    const made = kernel(name, parameters, (given, { id }) => {
      const args = given as Traced<Common> & Traced<P>;
      when(id.lt(args.n), () => stage(this.bodyAt(args, id), args));
    });
    return ({ time, dt, tag }, own) =>
      device.launch<Parameters>(made, gridOver(n), {
        ...buffers,
        dt,
        tag,
        n,
        ...terms.arguments(time),
        ...own,
      });
  }

  private bodyAt(args: Traced<Common>, place: U32): SteppedBody {
    const { system, terms } = this.forces;
    const position = args.position.at(place);
    const velocity = args.velocity.at(place);
    const acceleration = (trial = velocity): Vec3<Wide> => {
      const own = vectorAt(args.gravity.at(place), 0).map(system.wide);
      return terms.isEmpty ? own : own.add(terms.rates([position, trial], terms.momentOf(args, place), 1)[0]);
    };
    return {
      ...{ place, position, velocity, dt: args.dt, acceleration },
      kicked(duration) {
        const midway = terms.dependsOnVelocity ? velocity.add(acceleration().mul(duration.mul(0.5))) : velocity;
        return velocity.add(acceleration(midway).mul(duration));
      },
      set(state) {
        const finite = allFinite(state);
        args.velocity.set(place, state.velocity);
        if (state.position) args.position.set(place, select(finite, state.position, position));
        noteFault(args.faults, finite.not(), args.tag, place);
      },
    };
  }

  /** Counts a step, in which so many bodies had their force evaluated. */
  protected count(bodies: number): void {
    const { steps, bodySteps } = this.progress;
    this.progress = { ...this.progress, steps: steps + 1, bodySteps: bodySteps + bodies };
  }

  private get whole(): number {
    return this.progress.ticks.whole;
  }

  private timeAfter(steps: number): number {
    return timeAfter(this.progress, this.dt, steps);
  }

  get time(): number {
    return this.timeAfter(this.whole);
  }

  isAt(time: number): boolean {
    return stepsTo(this.progress, this.dt, time) === this.whole;
  }

  /** The step that begins after `whole` of them, and is this part of a full one. */
  private stepAfter(whole: number, part: number, tag: number): Step {
    const { frame } = this.forces.system;
    const dt = (this.progress.direction * this.dt) / frame.time;
    return { time: internalTime(frame, this.progress.origin) + whole * dt, dt: part * dt, tag };
  }

  /** Waits for the queued steps. */
  private async check(timeOf: (tag: number) => number | undefined): Promise<void> {
    const [tag, place] = await this.faults.read();
    if (tag !== noFault) throw new BodyFault('not finite', place, timeOf(tag));
  }

  async start(origin: number, direction: Direction): Promise<void> {
    this.progress = { ...this.progress, origin, direction, ticks: { whole: 0 } };
    await this.field.evaluate();
    this.inspect(this.stepAfter(0, 1, 0), {});
    await this.check(() => undefined);
  }

  /** Waits for the steps queued so far, of which the first to be tagged began after `whole` others. */
  private checkSince(whole: number): Promise<void> {
    return this.check((tag) => this.timeAfter(whole + tag + 1));
  }

  async settle(): Promise<void> {
    await this.checkSince(this.whole - this.unsettled);
    this.unsettled = 0;
  }

  async advance(time: number, most: number): Promise<boolean> {
    const { whole, unsettled } = this;
    const left = Math.floor(stepsTo(this.progress, this.dt, time)) - whole;
    const count = Math.min(most, longestBatch, left);
    const queue = async (from: number, to: number): Promise<void> => {
      for (let k = from; k < to; k++) {
        await this.step({ ...this.stepAfter(whole + k, 1, unsettled + k), follows: k > 0, isFollowed: k < count - 1 });
      }
    };
    // Ranks may exchange their bodies after any batch.
    const goesOn = count < left && unsettled < longestBatch && this.forces.system.communicator.size === 1;
    const awaited = goesOn ? count - Math.floor(queuedShare * count) : count;
    await queue(0, awaited);
    await Promise.all([this.checkSince(whole - unsettled), queue(awaited, count)]);
    this.unsettled = awaited < count ? unsettled + count : 0;
    this.progress = { ...this.progress, ticks: { whole: whole + count } };
    return count === left;
  }

  async finish(time: number): Promise<void> {
    const part = stepsTo(this.progress, this.dt, time) - this.whole;
    await this.step(this.stepAfter(this.whole, part, 0));
    await this.check(() => time);
  }
}
