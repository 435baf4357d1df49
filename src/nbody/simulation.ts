/**
 * A run: bodies on a device, their forces and an integrator.
 *
 * The integrator only ever takes its own steps. To show the bodies at a time between them, its state is set aside on
 * the host, a short step is taken, and the state is put back before the run goes on. So no output changes the trajectory.
 */
import type { DeviceBuffer } from '../device/buffer.js';
import type { Device } from '../device/device.js';
import { VirialError } from '../errors.js';
import type { HostArray } from '../kernel/index.js';
import { decode, encode } from '../kernel/index.js';
import type { Bodies } from './bodies.js';
import type { Energy } from './conserved.js';
import { energyMeter } from './conserved.js';
import type { StructureReport } from './diagnostics/structure.js';
import { Structure } from './diagnostics/structure.js';
import type { Frame } from './frame.js';
import { chooseFrame, measureBulk } from './frame.js';
import type { Field, Forces, Solver } from './gravity/solver.js';
import { BlockLeapfrog } from './integrators/block-leapfrog.js';
import { Hermite } from './integrators/hermite/hermite.js';
import { Heun } from './integrators/heun.js';
import { Leapfrog } from './integrators/leapfrog.js';
import type { Progress, Stepper } from './integrators/stepper.js';
import { BodyFault } from './integrators/stepper.js';
import type { SimulationOptions } from './options.js';
import type { Settings } from './settings.js';
import { checkBodies, isHermite, requirePrecision, settle } from './settings.js';
import { explain, setUp, solverOf, withoutMotion } from './setup.js';
import type { System } from './system.js';
import { arithmeticOf } from './system.js';

/** A column of the state as the device held it. */
export interface Column {
  readonly twoFloats: boolean;
  readonly data: HostArray;
}

interface GridState {
  readonly progress: Progress;
  readonly columns: Readonly<Record<string, Column>>;
}

/** All that it takes to go on with a run, on any device. */
export interface SavedRun extends GridState {
  readonly bodies: System['bodies'];
  readonly frame: Frame;
  readonly settings: Settings;
  readonly time: number;
  readonly initialEnergy: Energy;
}

export interface AdvanceOptions {
  /** Ends the advance early, between two steps. */
  readonly signal?: AbortSignal;
  /** Hears the time reached, some ten times a second. */
  readonly onProgress?: (time: number) => void;
}

export interface EvolveOptions extends AdvanceOptions {
  readonly until: number;
  /** The interval between outputs, counted from the time at which the run first started. */
  readonly every?: number;
}

/** What measures the energy, and its `reading` of the present state if there is one. */
interface Gauge {
  readonly potential: Field;
  readonly energy: ReturnType<typeof energyMeter>;
  reading?: Energy;
}

/** The host looks in about this often, in milliseconds. How the steps are batched has no effect on them. */
const batchTime = 60;

function stepperFor(forces: Forces, settings: Settings, solver = solverOf(settings)): Stepper {
  const { integrator, eta } = settings;
  const dt = settings.dt / forces.system.frame.time;
  if (eta && isHermite(integrator)) return new Hermite(forces, { order: integrator === 'hermite4' ? 4 : 6, eta, dt });
  if (eta) return new BlockLeapfrog(forces, solver, dt, eta);
  return new (integrator === 'rk2' ? Heun : Leapfrog)(forces, solver, dt);
}

export class Simulation {
  private readonly stepper: Stepper;
  private now: number;
  private initial!: Energy;
  /** The integrator's own state, while the device holds the bodies at a time between its steps. */
  private setAside?: GridState;
  private gauge?: Gauge;
  private surveyor?: Structure;
  private batch = 1;
  /** The calls so far, which take their turns. */
  private queue: Promise<unknown> = Promise.resolve();

  private constructor(
    /** @internal */
    readonly forces: Forces,
    /** The options, with every automatic choice filled in. */
    readonly settings: Settings,
    solver?: Solver,
  ) {
    this.stepper = stepperFor(forces, settings, solver);
    this.now = forces.system.frame.epoch;
  }

  private static async on(
    forces: Forces,
    settings: Settings,
    prepare: (made: Simulation) => Promise<void> | void,
    solver?: Solver,
  ): Promise<Simulation> {
    try {
      const simulation = new Simulation(forces, settings, solver);
      await simulation.inTurn(async () => prepare(simulation));
      return simulation;
    } catch (error) {
      forces.system.free();
      throw error;
    }
  }

  /** Puts the bodies on the device. G is that of their units, or 1 if they have none. */
  static async create(device: Device, bodies: Bodies, options: SimulationOptions = {}): Promise<Simulation> {
    checkBodies(bodies);
    const G = bodies.units?.G ?? 1;
    const bulk = measureBulk(bodies, G);
    const settings = settle(device, bodies, bulk, options);
    const forces = setUp(
      device,
      withoutMotion(bodies),
      chooseFrame(bulk, G, bodies.time, settings.external.length > 0),
      settings,
    );
    const start = async (simulation: Simulation): Promise<void> => {
      forces.system.load(bodies);
      await simulation.stepper.start();
      simulation.initial = await simulation.measure();
    };
    return Simulation.on(forces, settings, start, options.solver);
  }

  /** @internal Goes on from `save`, with the same bits on the same device. */
  static async restore(device: Device, saved: SavedRun): Promise<Simulation> {
    requirePrecision(device, saved.settings.precision);
    return Simulation.on(setUp(device, saved.bodies, saved.frame, saved.settings), saved.settings, (simulation) => {
      simulation.rewind(saved);
    });
  }

  /** @internal Returns to what `save` gave. */
  rewind(saved: SavedRun): void {
    this.putBack(saved);
    this.now = saved.time;
    this.initial = saved.initialEnergy;
    if (this.gauge) this.gauge.reading = undefined;
  }

  get time(): number {
    return this.now;
  }

  /** Steps since the run first started. With a step for each body, block steps. */
  get steps(): number {
    return this.stepper.progress.steps;
  }

  /** The times that one body's force was evaluated in those steps. */
  get bodySteps(): number {
    return this.stepper.progress.bodySteps;
  }

  /** The energy when the run first started. */
  get initialEnergy(): Energy {
    return this.initial;
  }

  /** Runs `work` after all earlier calls, and words any fault in it for the user. */
  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const outcome = this.queue.then(work).catch(async (error: unknown) => {
      throw error instanceof BodyFault ? await explain(this.forces, error, this.timeAt(error.when)) : error;
    });
    // After a failure the state is in doubt, so every later call fails with it.
    this.queue = outcome;
    return outcome;
  }

  private timeAt(steps: number): number {
    return this.forces.system.frame.epoch + steps * this.settings.dt;
  }

  /** A time in largest steps since the start. One within rounding of a whole number of them is taken for that. */
  private stepsTo(time: number): number {
    const { epoch } = this.forces.system.frame;
    const steps = (time - epoch) / this.settings.dt;
    const rounding = (2 ** -50 * (Math.abs(time) + Math.abs(epoch))) / this.settings.dt;
    return Math.abs(steps - Math.round(steps)) <= rounding ? Math.round(steps) : steps;
  }

  private columns(): [string, DeviceBuffer][] {
    const { position, velocity } = this.forces.system;
    return Object.entries({ position, velocity, ...this.stepper.columns });
  }

  private async gridState(): Promise<GridState> {
    if (this.setAside) return this.setAside;
    const columns: Record<string, Column> = {};
    for (const [name, buffer] of this.columns())
      columns[name] = { twoFloats: buffer.type.twoFloats, data: await buffer.read() };
    return { progress: this.stepper.progress, columns };
  }

  private putBack({ progress, columns }: GridState): void {
    for (const [name, buffer] of this.columns()) {
      const column = columns[name];
      // Two floats may span more bits than a float64, so between like devices they pass untouched.
      const alike = column.twoFloats && buffer.type.twoFloats;
      buffer.write(alike ? column.data : encode(buffer.type, decode(column, column.data)));
    }
    this.stepper.progress = progress;
    this.setAside = undefined;
  }

  /** Takes the integrator's steps up to `until`. Gives false if the signal came first. */
  private async stepTo(until: number, { signal, onProgress }: AdvanceOptions = {}): Promise<boolean> {
    const limit = this.stepsTo(until);
    if (this.setAside) this.putBack(this.setAside);
    if (this.gauge) this.gauge.reading = undefined;
    for (let lookedAt = performance.now(); !signal?.aborted;) {
      const start = performance.now();
      const done = await this.stepper.advance(limit, this.batch);
      const { whole, fraction } = this.stepper.progress;
      // A hair past the last block step, since float64 may round its exact time down.
      const reached = this.timeAt((whole + fraction) * (fraction > 0 ? 1 + 2 ** -48 : 1));
      this.now = done ? until : Math.min(until, Math.max(this.now, reached));
      if (done) return true;
      const elapsed = performance.now() - start;
      this.batch =
        elapsed < batchTime / 2
          ? Math.min(4 * this.batch, 2 ** 24)
          : elapsed > 2 * batchTime
            ? Math.ceil(this.batch / 2)
            : this.batch;
      if (performance.now() - lookedAt < batchTime) continue;
      onProgress?.(this.now);
      await new Promise((resolve) => setTimeout(resolve));
      lookedAt = performance.now();
    }
    return false;
  }

  /** Makes the device hold every body at the present time. */
  private async synchronize(): Promise<void> {
    const limit = this.stepsTo(this.now);
    if (this.setAside || limit === this.stepper.progress.whole) return;
    await this.stepTo(this.now);
    if (limit === this.stepper.progress.whole) return;
    this.setAside = await this.gridState();
    await this.stepper.finish(limit);
  }

  /** @internal */
  requireAhead(until: number): void {
    if (!(until >= this.now))
      throw new VirialError(`the end time ${until} is before the bodies' time, ${this.now}; give a later one`);
    if (!(this.stepsTo(until) < 2 ** 32 - 1)) {
      throw new VirialError(
        `reaching t = ${until} takes over 4 billion steps of ${this.settings.dt}; give a longer step or an earlier end`,
      );
    }
  }

  /** Evolves to exactly this time. */
  async advance(until: number, options: AdvanceOptions = {}): Promise<void> {
    this.requireAhead(until);
    await this.inTurn(async () => {
      if (until > this.now && (await this.stepTo(until, options))) await this.synchronize();
    });
  }

  private outputAfter(every: number): number {
    const { epoch } = this.forces.system.frame;
    const passed = Math.floor((this.now - epoch) / every);
    // Fifteen digits make 3 × 0.1 the 0.3 that was meant.
    const times = [0, 1, 2].map((more) => Number((epoch + every * (passed + more)).toPrecision(15)));
    const next = times.find((time, more) => time > this.now && passed + more > 0);
    if (next !== undefined) return next;
    throw new VirialError(`outputs every ${every} cannot be told apart at t = ${this.now}; give a longer interval`);
  }

  /** Evolves to `until`, pausing at each multiple of `every` and at the end to yield the time. */
  async *evolve({ until, every, ...options }: EvolveOptions): AsyncGenerator<number, void> {
    this.requireAhead(until);
    if (every !== undefined && !(every > 0))
      throw new VirialError(`the interval between outputs must be above 0, not ${every}`);
    while (this.now < until) {
      const next = every ? this.outputAfter(every) : until;
      const stop = every && next < until - 1e-6 * every ? next : until;
      await this.advance(stop, options);
      if (this.now < stop) return;
      yield stop;
    }
  }

  private async measure(): Promise<Energy> {
    await this.synchronize();
    if (!this.gauge) {
      // Hermite's errors are too small to see in a float32 potential.
      const { device } = this.forces.system;
      const finer = isHermite(this.settings.integrator) && device.capabilities.float64;
      const forces = finer ? { ...this.forces, arithmetic: arithmeticOf('double', device) } : this.forces;
      const potential = solverOf(this.settings)(forces, ['potential']);
      this.gauge = { potential, energy: energyMeter(forces, potential.values) };
    }
    if (!this.gauge.reading) await this.gauge.potential.evaluate();
    return (this.gauge.reading ??= await this.gauge.energy(this.now));
  }

  /** Energies and momenta now, in the bodies' units. */
  energy(): Promise<Energy> {
    return this.inTurn(() => this.measure());
  }

  /** The density centre, core and Lagrangian radii, binaries and escapers now, in the bodies' units. */
  structure(): Promise<StructureReport> {
    return this.inTurn(async () => {
      await this.measure();
      const { values } = (this.gauge as Gauge).potential;
      return (this.surveyor ??= new Structure(this.forces.system)).measure(this.now, values);
    });
  }

  /** The bodies now, with the input's ids, order and units. */
  bodies(): Promise<Bodies> {
    return this.inTurn(async () => {
      await this.synchronize();
      return this.forces.system.read(this.now);
    });
  }

  /** @internal The accelerations that leapfrog's next step will begin with, external potentials aside. */
  ownAcceleration(): Promise<Float64Array> {
    const { system } = this.forces;
    const scale = system.frame.length / system.frame.time ** 2;
    return this.inTurn(() => system.download(this.stepper.columns.acceleration, 3, { scale }));
  }

  /** @internal */
  save(): Promise<SavedRun> {
    const { bodies, frame } = this.forces.system;
    const { settings, initialEnergy } = this;
    return this.inTurn(async () => ({
      ...(await this.gridState()),
      bodies,
      frame,
      settings,
      initialEnergy,
      time: this.now,
    }));
  }

  /** Gives back the device memory. */
  free(): void {
    this.forces.system.free();
  }
}
