/**
 * One set of bodies on a device with their integrator and their meters. A run gets a new engine whenever that set changes.
 *
 * The integrator only ever takes its own steps. To show the bodies at a time between them, its state is set aside on
 * the host, a short step is taken, and the state is put back before the run goes on. So no output changes the trajectory.
 */
import { sumOverRanks } from '../../ranks/communicator.js';
import { Accounts } from '../diagnostics/accounts.js';
import type { BoundPart, Core } from '../diagnostics/bound.js';
import { Unbinding } from '../diagnostics/bound.js';
import { CosmicAccounts } from '../diagnostics/cosmic-accounts.js';
import type { StructureReport } from '../diagnostics/structure.js';
import { Structure } from '../diagnostics/structure.js';
import type { Decomposition } from '../distributed/decomposition.js';
import type { Forces } from '../gravity/solver.js';
import { methodNamed } from '../integrators/methods.js';
import type { Direction, Progress, Stepper } from '../integrators/stepper.js';
import { arithmeticOf } from '../state/precision.js';
import type { System } from '../state/system.js';
import type { SavedColumns } from '../state/table.js';
import type { Settings } from './settings.js';

/** An integrator's own state, at the end of one of its steps. */
export interface StepperState {
  readonly progress: Progress;
  readonly columns: SavedColumns;
}

export class Engine {
  readonly system: System;
  readonly stepper: Stepper;
  readonly accounts: Accounts;
  /** Of all ranks together. */
  readonly counts: { readonly n: number; readonly massive: number };
  /** A method may look so far beyond the time that it is asked for. */
  private readonly longestStep: number;
  private setAside?: StepperState;
  private structureMeter?: Structure;
  private unbinding?: Unbinding;

  /** The forces' system then belongs to the engine, and is freed if this fails. `n` counts all ranks' bodies. */
  constructor(
    readonly forces: Forces,
    private readonly decomposition: Decomposition,
    settings: Settings,
    n: number,
  ) {
    const { system } = forces;
    const { device } = system;
    this.system = system;
    this.longestStep = settings.dt;
    try {
      const [massive] = sumOverRanks(decomposition.partners, [system.massive]);
      this.counts = { n, massive };
      const method = methodNamed(settings.integrator);
      const { dt, eta, events, regularization } = settings;
      const { blockForces, tracerRanks } = decomposition;
      this.stepper = method.create({ forces, dt, eta, events, regularization, blockForces, tracerRanks });
      // The errors of a method that follows close encounters are too small to see in a float32 potential.
      const isFine = !method.needs.softening && device.capabilities.float64;
      const measured = isFine ? { ...forces, arithmetic: arithmeticOf('double', device) } : forces;
      const isComoving = system.frame.space?.kind === 'comoving';
      this.accounts = isComoving
        ? new CosmicAccounts(measured, this.counts, this.stepper)
        : new Accounts(measured, this.counts);
    } catch (error) {
      this.free();
      throw error;
    }
  }

  /** Begins anew from the bodies as the device holds them, which are those of `time`. */
  async start(time: number, direction: Direction): Promise<void> {
    this.setAside = undefined;
    await this.forces.terms.cover(time + direction * this.longestStep);
    await this.stepper.start(time, direction);
  }

  /** At the end of the integrator's last step of its own. */
  get progress(): Progress {
    return this.setAside?.progress ?? this.stepper.progress;
  }

  /** In arrays of its own. */
  async state(): Promise<StepperState> {
    if (this.setAside) return structuredClone(this.setAside);
    return { progress: this.stepper.progress, columns: await this.system.table.save() };
  }

  /** Takes up to `most` of the steps that end by `time`, and gives whether none is left. */
  async advance(time: number, most: number): Promise<boolean> {
    await this.forces.terms.cover(time + this.progress.direction * this.longestStep);
    if (this.setAside) {
      this.system.table.restore(this.setAside.columns);
      this.stepper.progress = this.setAside.progress;
      this.setAside = undefined;
    }
    this.accounts.forget();
    return this.stepper.advance(time, most);
  }

  /** Whether the device holds every body at `time`, which is the present one. */
  isAt(time: number): boolean {
    return this.setAside !== undefined || this.stepper.isAt(time);
  }

  /** Makes it so, once no step that ends by `time` is left. */
  async reach(time: number): Promise<void> {
    if (this.isAt(time)) return;
    this.setAside = await this.state();
    await this.stepper.finish(time);
  }

  async structure(time: number): Promise<StructureReport> {
    const potential = await this.accounts.potential(time);
    if (this.decomposition.structure) return this.decomposition.structure(this.system, time, potential);
    this.structureMeter ??= new Structure(this.system);
    return this.structureMeter.measure(time, potential);
  }

  /** The bodies that are bound to each other, found from the core outward. */
  async boundPart(time: number, core: Core): Promise<BoundPart> {
    this.unbinding ??= new Unbinding(this.forces);
    const part = await this.unbinding.measure(time, await this.accounts.potential(time), core);
    return { ...part, count: this.decomposition.countMarked?.(await this.unbinding.membership()) ?? part.count };
  }

  /** After `boundPart`: 1 for each bound body and 0 for the rest, among all ranks' bodies this rank's share. */
  async boundMembers(): Promise<Uint8Array> {
    const own = await (this.unbinding as Unbinding).membership();
    const columns = { isBound: { twoFloats: false, rowBytes: 4, data: Uint32Array.from(own) } };
    return Uint8Array.from(
      this.decomposition.collect({ bodies: this.system.table.bodies, columns }).columns.isBound.data,
    );
  }

  free(): void {
    this.system.scope.free();
  }
}
