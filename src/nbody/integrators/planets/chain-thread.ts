/**
 * The step of one whole system in one thread, for a run and for an ensemble alike.
 *
 * It is a step of the map unless two bodies are close; then the corrector gives the real state, and IAS15 takes the step.
 * The state stays real until all is quiet again. Since the switch goes through the corrector, it costs no accuracy.
 */
import type { Bool, F64, InputArray, OutputArray, Thread, U32, Variable } from '../../../kernel/index.js';
import {
  allFinite,
  bool,
  f64,
  input,
  output,
  record,
  select,
  u32,
  variable,
  vec3d,
  when,
  widestLanes,
} from '../../../kernel/index.js';
import { isCpu } from '../../../device/device.js';
import { isAnyClose } from './closeness.js';
import { convert } from './corrector.js';
import type { Watcher } from './crossings.js';
import { watchStep } from './crossings.js';
import type { Outcome } from './ias15.js';
import { Ias15 } from './ias15.js';
import type { KickRecord } from './map.js';
import { drift, kick, lookAtMap } from './map.js';
import type { Model } from './model.js';
import { mayBeExact, needsVelocities } from './model.js';
import { SmallSystem } from './small-system.js';
import type { Memory, Vector } from './store.js';
import { memory, mostInRegisters, registers, traced } from './store.js';

/**
 * A body's state between steps. `form` says what `q` and `p` are. For a test particle `link` is the last body of the
 * chain that it goes round. For the k-th body of a chain's system it is the place of the k-th body of the chain.
 */
export const orbitType = record({ q: vec3d, p: vec3d, form: f64, link: f64 });
export type Orbit = { q: Vector; p: Vector; form: F64; link: F64 };
export const forms = { mapped: 0, real: 1, gone: 2 };

/** What every kernel of these methods takes. `sizes` holds each body's mass and radius. */
export const commonParameters = {
  orbits: output(orbitType),
  sizes: input(vec3d),
  position: output(vec3d),
  velocity: output(vec3d),
  constants: input(f64),
  scratch: output(vec3d),
  workers: u32,
  /** The time of step 0, the step with its sign, and the first step and the number of steps of this launch. */
  origin: f64,
  dt: f64,
  firstStep: f64,
  steps: u32,
};

export interface CommonArguments {
  readonly orbits: OutputArray<Orbit>;
  readonly sizes: InputArray<Vector>;
  readonly position: OutputArray<Vector>;
  readonly velocity: OutputArray<Vector>;
  readonly constants: InputArray<F64>;
  readonly scratch: OutputArray<Vector>;
  readonly workers: U32;
  readonly origin: F64;
  readonly dt: F64;
  readonly firstStep: F64;
  readonly steps: U32;
}

export const timeOfStep = ({ origin, dt, firstStep }: CommonArguments, step: U32): F64 =>
  origin.add(firstStep.add(f64(step)).mul(dt));

export const scratchOf = (args: CommonArguments, thread: Thread, size: number): Memory =>
  memory(args.scratch, size, thread.id, args.workers, !isCpu(thread));

/** A *lean* kernel has only the map's steps, and so needs fewer registers. It takes bodies whose state is the map's. */
export const canBeLean = (model: Model): boolean => !mayBeExact(model);

export interface StepPlan {
  readonly time: F64;
  readonly isExact: Bool;
  readonly wasReal: Bool;
  /** For an exact step, which may be a part of one. */
  readonly span: F64;
  readonly watcher?: Watcher;
  readonly record?: KickRecord;
  /** Hears of a step of the map, once its inertial rows are filled. */
  readonly onKick?: () => void;
}

export class ChainThread {
  /** Where the state is kept, and where exact steps and the corrector work. For many bodies they are one. */
  readonly system: SmallSystem;
  private readonly slow?: { system: SmallSystem<Memory>; ias15: Ias15 };
  readonly isReal: Variable<Bool>;
  /** What the exact steps came to. `steps` counts those of the map too. */
  readonly outcome: Variable<Outcome>;

  constructor(
    readonly model: Model,
    private readonly args: CommonArguments,
    thread: Thread,
    isLean: boolean,
  ) {
    const { count, scheme } = model;
    const inMemory = new SmallSystem(model, scratchOf(args, thread, count));
    // Beside a lean kernel the full one only starts and finishes, and registers would make it slow to compile.
    const takesManySteps = isLean || (!canBeLean(model) && scheme !== 'ias15');
    const lanes = widestLanes(thread.capabilities, 'f64');
    this.system =
      count <= mostInRegisters && takesManySteps ? new SmallSystem(model, registers(count, lanes)) : inMemory;
    if (!isLean) this.slow = { system: inMemory, ias15: new Ias15(inMemory, args.constants) };
    this.isReal = variable(bool(false), 'isReal');
    this.outcome = variable({ elapsed: f64(0), steps: u32(0), isStuck: bool(false), quickest: u32(0) }, 'outcome');
  }

  /** The system whose bodies begin at place `first`. */
  load(first: U32): void {
    const { system, args } = this;
    system.each(0, system.count, (body) => {
      const place = args.orbits.at(first.add(body)).link;
      const { q, p } = args.orbits.at(first.add(u32(place)));
      const { x: mass, y: radius } = args.sizes.at(first.add(u32(place)));
      system.setConstants(body, { mass, radius, place });
      system.q.set(body, q);
      system.p.set(body, p);
    });
    system.derive();
    this.isReal.set(args.orbits.at(first).form.eq(forms.real));
    this.outcome.set({ elapsed: f64(0), steps: u32(0), isStuck: bool(false), quickest: u32(0) });
  }

  save(first: U32): void {
    const { system, args } = this;
    const form = select(this.isReal, f64(forms.real), forms.mapped);
    system.each(0, system.count, (body) => {
      const at = first.add(u32(system.bodyAt(body).place));
      args.orbits.set(at, { q: system.q.at(body), p: system.p.at(body), form, link: args.orbits.at(at).link });
    });
  }

  /** Fills the inertial rows. From the map's state that is only roughly so, and half a step ahead. */
  look(): void {
    const { system } = this;
    if (this.model.scheme === 'ias15') return system.lookAtRealState();
    when(
      this.isReal,
      () => system.lookAtRealState(),
      () => lookAtMap(system, true),
    );
  }

  /** Writes the inertial state to the table's own columns. Gives the place of a body that is not finite, or none. */
  show(first: U32, onFault: (place: U32) => void): void {
    const { system, args } = this;
    this.look();
    system.each(0, system.count, (index) => {
      const { position, velocity, place } = system.bodyAt(index);
      const at = first.add(u32(place));
      const write = (): void => {
        args.position.set(at, position);
        args.velocity.set(at, velocity);
      };
      when(allFinite([position, velocity]), write, () => onFault(at));
    });
  }

  /** Whether the next step must be an exact one. */
  isClose(): Bool {
    const { model } = this;
    if (model.scheme === 'ias15' || !mayBeExact(model)) return bool(model.scheme === 'ias15');
    this.look();
    return isAnyClose(model, this.system, this.args.dt);
  }

  /** The place of a body of the system in memory, which is where events are found. */
  placeOf(body: U32): F64 {
    return (this.slow?.system ?? this.system).bodyAt(traced(body)).place;
  }

  private slowPart({ time, isExact, wasReal, span, watcher }: StepPlan): void {
    const { system, ias15 } = this.slow as NonNullable<ChainThread['slow']>;
    const { constants, dt } = this.args;
    if (system !== this.system) system.copyFrom(this.system);
    if (this.model.scheme !== 'ias15') when(isExact.xor(wasReal), () => convert(system, constants, isExact, time, dt));
    when(isExact, () => {
      const outcome = ias15.integrate(time, span, watcher && ((step) => watchStep(system, step, watcher)));
      this.outcome.set({ ...outcome, steps: this.outcome.steps.add(outcome.steps) });
    });
    if (system !== this.system) system.copyTo(this.system);
    this.isReal.set(isExact);
  }

  private mapStep({ time, record: kickRecord, onKick }: StepPlan): void {
    const { system, model } = this;
    const { dt } = this.args;
    lookAtMap(system, needsVelocities(model) || kickRecord !== undefined, kickRecord);
    onKick?.();
    kick(system, dt, time.add(dt.mul(0.5)), kickRecord);
    drift(system, dt);
    this.outcome.set({ ...this.outcome, steps: this.outcome.steps.add(1) });
  }

  step(plan: StepPlan): void {
    if (!this.slow) return this.mapStep(plan);
    when(plan.isExact.or(plan.wasReal), () => this.slowPart(plan));
    if (this.model.scheme !== 'ias15') when(plan.isExact.not(), () => this.mapStep(plan));
  }
}
