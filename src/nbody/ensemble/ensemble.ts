/**
 * Many independent planetary systems, run side by side with one method and one step.
 *
 * Over ranks, each holds only its own hand of the systems.
 */
import type { Device, DeviceKind } from '../../device/device.js';
import { kindOf } from '../../device/device.js';
import type { Scope } from '../../device/scope.js';
import { VirialError } from '../../errors.js';
import { checkKeys } from '../../keys.js';
import type { Communicator } from '../../ranks/communicator.js';
import { alone, gatherValues, joinArrays, totalOf } from '../../ranks/communicator.js';
import type { Bodies } from '../bodies/bodies.js';
import { oneRank } from '../distributed/decomposition.js';
import { broadcast, copyRows } from '../distributed/parcel.js';
import { methodNamed } from '../integrators/methods.js';
import { shortestPassage } from '../integrators/planets/methods.js';
import { longestChain } from '../integrators/planets/stepper.js';
import { requireReachable, stepsTo, timeAfter } from '../integrators/step-grid.js';
import type { Direction } from '../integrators/stepper.js';
import { boxFor } from '../run/box.js';
import { checkBodies } from '../run/checks.js';
import type { AdvanceOptions } from '../run/course.js';
import { batchTime, nextBatch } from '../run/course.js';
import type { SimulationOptions } from '../run/options.js';
import { checkSimulationKeys, physicsKeys } from '../run/options.js';
import type { Setup } from '../run/prepare.js';
import { install, requireNamedBodies, setupFor, surveyed } from '../run/prepare.js';
import type { Settings } from '../run/settings.js';
import { hasTerms, settle } from '../run/settings.js';
import { newRunNumber } from '../run/simulation.js';
import { checkUnits, virialRatioOf } from '../run/unit-check.js';
import type { Timing } from './batch.js';
import type { Hand } from './dealing.js';
import { deal, earliestOffered, firstSystem, handIn, parcelOfHand } from './dealing.js';
import type { SystemSummary } from './group.js';
import { Group } from './group.js';
import type { Kind, StateRows } from './kinds.js';
import { kindsOf, stateByBody, stateOfKind } from './kinds.js';
import type { Systems } from './systems.js';
import { bodiesAt, membersOf, requireSystems } from './systems.js';

export interface EnsembleOptions extends Omit<SimulationOptions, 'regime' | 'regularize'> {
  /** Whether to measure each system's MEGNO, which doubles the work. */
  readonly megno?: boolean;
}

export interface EnsembleResults {
  readonly bodies: Systems;
  readonly summaries: readonly SystemSummary[];
}

/** Those of one rank's hand. */
export type OwnResults = EnsembleResults & Omit<Hand, 'systems'>;

/** All that it takes to go on with a rank's part of an ensemble. The `hand` is as it was at the start. */
export interface SavedEnsemble extends Setup<Settings> {
  readonly run: number;
  readonly hand: Hand;
  readonly megno: boolean;
  readonly time: number;
  readonly direction: Direction;
  readonly steps: number;
  readonly rows: StateRows;
  readonly writtenOn?: DeviceKind;
}

/** The hybrid takes a pericentre exactly if it must, so this share of the systems may be quicker than its step is chosen for. */
const quickestShare = 0.1;

/** The system that the step is chosen by. */
function pacemaker(hand: Hand, share: number): Bodies {
  const { communicator, systems } = hand;
  const members = [...membersOf(systems).values()];
  const passages = Float64Array.from(members, (rows) => shortestPassage(systems, rows, systems.units?.G ?? 1));
  const sorted = joinArrays(communicator, passages).sort();
  const chosen = sorted[Math.floor(share * sorted.length)];
  return Number.isNaN(chosen) ? firstSystem(hand) : earliestOffered(hand, members[passages.indexOf(chosen)]);
}

const inOrderOf = ({ system }: Systems, summaries: Map<number, SystemSummary>): SystemSummary[] =>
  Array.from(new Set(system), (number) => summaries.get(number) as SystemSummary);

export class Ensemble {
  readonly settings: Settings;
  readonly communicator: Communicator;
  /** The number of systems. */
  readonly size: number;
  private readonly scope: Scope;
  private readonly kinds: (Kind & { readonly group: Group })[];
  private queue: Promise<unknown> = Promise.resolve();
  private batch = 1;

  private constructor(
    readonly device: Device,
    private state: Omit<SavedEnsemble, 'rows'>,
  ) {
    const { hand, settings, megno } = state;
    const kinds = kindsOf(hand.systems, state);
    this.settings = settings;
    this.communicator = hand.communicator;
    this.size = totalOf(gatherValues(hand.communicator, totalOf(kinds.map(({ numbers }) => numbers.length))));
    const forces = install(device, { bodies: firstSystem(hand), columns: {} }, state, oneRank(settings));
    this.scope = forces.system.scope;
    try {
      this.kinds = kinds.map(({ numbers, rows }) => {
        if (rows.length > longestChain * numbers.length) {
          throw new VirialError(
            `system ${numbers[0]} has over ${longestChain} bodies, which is too many for an ensemble`,
          );
        }
        const group = new Group(this.scope, bodiesAt(hand.systems, rows), numbers, forces, settings, megno);
        return { numbers, rows, group };
      });
    } catch (error) {
      this.free();
      throw error;
    }
  }

  /** Puts the systems on the device. The method is the hybrid unless `wisdomHolman` or `ias15` is given. */
  static create(
    device: Device,
    systems: Systems,
    options: EnsembleOptions = {},
    communicator: Communicator = alone,
  ): Promise<Ensemble> {
    return Promise.resolve().then(() => {
      checkBodies(systems);
      requireSystems(systems);
      // Every rank has all of them, so one deals.
      const rows = new Uint32Array(communicator.rank === 0 ? systems.n : 0).map((_, k) => k);
      const system = new Float64Array(rows.length).map((_, k) => systems.system[k]);
      const { parameters } = systems;
      const share = { ...bodiesAt(systems, rows), system, ...(parameters && { parameters }) };
      return Ensemble.ofHand(device, deal(communicator, share), options);
    });
  }

  /** The same for systems that have been dealt. It keeps their arrays. */
  static ofHand(device: Device, hand: Hand, options: EnsembleOptions): Ensemble {
    const { communicator, systems } = hand;
    checkKeys('an ensemble', options, { ...physicsKeys, integrator: true, events: true, megno: true });
    const { megno = false, ...physics } = options;
    checkSimulationKeys(physics);
    checkBodies(systems, hand.total);
    if (boxFor(systems, physics) !== undefined) throw new VirialError('an ensemble cannot be in a periodic box');
    const { name = 'hybrid', dt } = physics.integrator ?? {};
    if (!methodNamed(name).forPlanets)
      throw new VirialError(`an ensemble takes hybrid, wisdom-holman or ias15, not ${name}`);

    const one = pacemaker(hand, name === 'hybrid' && dt === undefined ? quickestShare : 0);
    const hasRadii = gatherValues(communicator, systems.radius?.some((radius) => radius > 0) ?? false).includes(true);
    const survey = { ...surveyed(one, alone), hasRadii };
    const finding = { regime: 'planetary', regimeEvidence: 'an ensemble' } as const;
    const settings = settle(device, survey, finding, { ...physics, integrator: { ...physics.integrator, name } });
    requireNamedBodies(settings, systems, communicator);
    if (!hasTerms(settings)) checkUnits(one, survey, virialRatioOf(one));
    const [run] = gatherValues(communicator, newRunNumber());
    const start = { time: systems.time, direction: 1, steps: 0 } as const;
    return new Ensemble(device, { ...setupFor(survey, start.time, settings), ...start, run, hand, megno });
  }

  /** Goes on from `save`, with the same bits on the same device. */
  static async restore(device: Device, { rows, ...state }: SavedEnsemble): Promise<Ensemble> {
    const ensemble = new Ensemble(device, state);
    for (const kind of ensemble.kinds) await kind.group.batch.restore(stateOfKind(kind, rows));
    return ensemble;
  }

  get time(): number {
    return this.state.time;
  }

  /** The steps of `dt` that each system has taken, unless it has ended. */
  get steps(): number {
    return this.state.steps;
  }

  get runNumber(): number {
    return this.state.run;
  }

  private get start(): { origin: number; direction: Direction } {
    return { origin: this.state.frame.epoch, direction: this.state.direction };
  }

  private get timing(): Timing {
    const { frame, direction, steps } = this.state;
    return { origin: 0, dt: (direction * this.settings.dt) / frame.time, firstStep: steps };
  }

  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const outcome = this.queue.then(work);
    this.queue = outcome.catch(() => {});
    return outcome;
  }

  private async stepTo(until: number, { signal, onProgress }: AdvanceOptions): Promise<void> {
    const { dt } = this.settings;
    const goal = Math.floor(stepsTo(this.start, dt, until));
    const batches = this.kinds.map(({ group }) => group.batch);
    for (let lookedAt = performance.now(); this.steps < goal;) {
      const own = { isOver: batches.every(({ isOver }) => isOver), stop: signal?.aborted, batch: this.batch };
      const ranks = gatherValues(this.communicator, own);
      if (ranks.every(({ isOver }) => isOver)) break;
      if (ranks.some(({ stop }) => stop)) return;
      this.batch = Math.min(...ranks.map(({ batch }) => batch));
      const count = Math.min(this.batch, goal - this.steps);
      const startedAt = performance.now();
      for (const batch of batches) await batch.advance(this.timing, count);
      const steps = this.steps + count;
      this.state = { ...this.state, steps, time: timeAfter(this.start, dt, steps) };
      this.batch = nextBatch(this.batch, (performance.now() - startedAt) / 4);
      if (performance.now() - lookedAt < batchTime) continue;
      onProgress?.(this.time);
      await new Promise((resolve) => setTimeout(resolve));
      lookedAt = performance.now();
    }
    this.state = { ...this.state, steps: Math.max(this.steps, goal), time: until };
  }

  /** Evolves every system that has not ended to this time. The first call may go backward, and all later ones then do. */
  async advance(until: number, options: AdvanceOptions = {}): Promise<void> {
    checkKeys('advance()', options, { signal: true, onProgress: true });
    requireReachable(until, this.settings.dt);
    await this.inTurn(() => {
      const { time, frame, direction } = this.state;
      if (time === frame.epoch) this.state = { ...this.state, direction: until < time ? -1 : 1 };
      else if (direction * (until - time) < 0)
        throw new VirialError('an ensemble cannot turn round; make a new one from its bodies');
      return this.stepTo(until, options);
    });
  }

  /** As `results`, for this rank's systems alone. */
  ownResults(): Promise<OwnResults> {
    return this.inTurn(async () => {
      const { hand, time, megno } = this.state;
      const { systems, ...placing } = hand;
      const bodies = { ...structuredClone(systems), time };
      const byNumber = new Map<number, SystemSummary>();
      const part = stepsTo(this.start, this.settings.dt, time) - this.steps;
      for (const { group, rows } of this.kinds) {
        const end = await group.look(this.timing, part, time);
        for (const summary of end.summaries)
          byNumber.set(summary.system, megno ? summary : { ...summary, megno: undefined });
        for (const key of ['position', 'velocity'] as const) copyRows(end[key], bodies[key], 24, undefined, rows);
      }
      return { ...placing, bodies, summaries: inOrderOf(bodies, byNumber) };
    });
  }

  /** Each system's bodies and fortunes now, or when it ended. Both are in the input's order. */
  async results(): Promise<EnsembleResults> {
    const { bodies, summaries, ...placing } = await this.ownResults();
    const { communicator } = this;
    if (communicator.size === 1) return { bodies, summaries };
    const all = handIn(alone, broadcast(communicator, parcelOfHand({ ...placing, systems: bodies })), bodies).systems;
    const gathered = gatherValues(communicator, summaries).flat();
    return { bodies: all, summaries: inOrderOf(all, new Map(gathered.map((summary) => [summary.system, summary]))) };
  }

  save(): Promise<SavedEnsemble> {
    return this.inTurn(async () => {
      const { hand, megno } = this.state;
      const states = [];
      for (const { group } of this.kinds) states.push(await group.batch.save());
      const rows = stateByBody(this.kinds, states, hand.systems.n, megno);
      return { ...this.state, rows, writtenOn: kindOf(this.device) };
    });
  }

  /** Gives back the device memory. */
  free(): void {
    this.scope.free();
  }
}
