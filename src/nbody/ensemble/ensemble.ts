/**
 * Many independent planetary systems, run side by side with one method and one step.
 *
 * Over ranks, each is given all the systems, works on its own hand of them, and gets all the results.
 */
import type { Device, DeviceKind } from '../../device/device.js';
import { kindOf } from '../../device/device.js';
import type { Scope } from '../../device/scope.js';
import { VirialError } from '../../errors.js';
import { checkKeys } from '../../keys.js';
import type { Communicator } from '../../ranks/communicator.js';
import { alone, gatherValues } from '../../ranks/communicator.js';
import { oneRank } from '../distributed/decomposition.js';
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
import type { BatchState, Timing } from './batch.js';
import { Deal } from './dealing.js';
import type { SystemSummary } from './group.js';
import { Group } from './group.js';
import type { Systems } from './systems.js';
import { bodiesAt, membersOf } from './systems.js';

export interface EnsembleOptions extends Omit<SimulationOptions, 'regime' | 'regularize'> {
  /** Whether to measure each system's MEGNO, which doubles the work. */
  readonly megno?: boolean;
}

export interface EnsembleResults {
  readonly bodies: Systems;
  readonly summaries: readonly SystemSummary[];
}

/** All that it takes to go on with an ensemble. `systems` are as they were at the start. */
export interface SavedEnsemble extends Setup<Settings> {
  readonly run: number;
  readonly systems: Systems;
  readonly megno: boolean;
  readonly time: number;
  readonly direction: Direction;
  readonly steps: number;
  readonly states: readonly BatchState[];
  readonly writtenOn?: DeviceKind;
}

/** The hybrid takes a pericentre exactly if it must, so this share of the systems may be quicker than its step is chosen for. */
const quickestShare = 0.1;

/** The system that the step is chosen by. */
function pacemaker(systems: Systems, members: number[][], share: number): number[] {
  const G = systems.units?.G ?? 1;
  const passages = members.map((indices) => shortestPassage(systems, indices, G));
  const chosen = Float64Array.from(passages).sort()[Math.floor(share * members.length)];
  return members[Math.max(0, passages.indexOf(chosen))];
}

/** Systems that share a kernel, with the indices of their bodies. This rank may have none of them, and then no group. */
interface Kind {
  readonly deal: Deal;
  readonly indices: Uint32Array;
  readonly group?: Group;
}

const none = new Float64Array();

export class Ensemble {
  readonly settings: Settings;
  /** The number of systems. */
  readonly size: number;
  private readonly scope: Scope;
  private readonly kinds: Kind[] = [];
  private readonly numbers: number[];
  private queue: Promise<unknown> = Promise.resolve();
  private batch = 1;

  private constructor(
    readonly device: Device,
    private state: Omit<SavedEnsemble, 'states'>,
    readonly communicator: Communicator,
  ) {
    const { systems, settings, megno } = state;
    const members = membersOf(systems);
    this.settings = settings;
    this.size = members.size;
    this.numbers = [...members.keys()];
    const one = bodiesAt(systems, Uint32Array.from(members.get(this.numbers[0]) ?? []));
    const forces = install(device, { bodies: one, columns: {} }, state, oneRank(settings));
    this.scope = forces.system.scope;

    // Systems share a kernel if they are of one size, and any body that a force names has one place in all.
    const named = forces.orbitForces.flatMap(({ center, target }) => [center ?? [], target ?? []].flat());
    const alike = new Map<string, number[]>();
    for (const [number, indices] of members) {
      const kind = [
        indices.length,
        ...named.map((id) => indices.findIndex((index) => systems.id[index] === id)),
      ].join();
      if (!alike.has(kind)) alike.set(kind, []);
      alike.get(kind)?.push(number);
    }
    const indicesOf = (numbers: number[]): Uint32Array =>
      Uint32Array.from(numbers.flatMap((number) => members.get(number) ?? []));
    try {
      let dealt = 0;
      for (const numbers of alike.values()) {
        const indices = indicesOf(numbers);
        if (indices.length > longestChain * numbers.length) {
          throw new VirialError(
            `system ${numbers[0]} has over ${longestChain} bodies, which is too many for an ensemble`,
          );
        }
        const deal = new Deal(communicator, numbers.length, dealt);
        const own = deal.own(numbers);
        const bodies = bodiesAt(systems, own.length === numbers.length ? indices : indicesOf(own));
        const group = own.length > 0 ? new Group(this.scope, bodies, own, forces, settings, megno) : undefined;
        this.kinds.push({ deal, indices, group });
        dealt += numbers.length;
      }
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
      checkKeys('an ensemble', options, { ...physicsKeys, integrator: true, events: true, megno: true });
      const { megno = false, ...physics } = options;
      checkSimulationKeys(physics);
      checkBodies(systems);
      if (boxFor(systems, physics) !== undefined) throw new VirialError('an ensemble cannot be in a periodic box');
      const { name = 'hybrid', dt } = physics.integrator ?? {};
      if (!methodNamed(name).forPlanets)
        throw new VirialError(`an ensemble takes hybrid, wisdom-holman or ias15, not ${name}`);

      const members = [...membersOf(systems).values()];
      const share = name === 'hybrid' && dt === undefined ? quickestShare : 0;
      const one = bodiesAt(systems, Uint32Array.from(pacemaker(systems, members, share)));
      const survey = { ...surveyed(one, alone), hasRadii: systems.radius?.some((radius) => radius > 0) ?? false };
      const finding = { regime: 'planetary', regimeEvidence: 'an ensemble' } as const;
      const settings = settle(device, survey, finding, { ...physics, integrator: { ...physics.integrator, name } });
      requireNamedBodies(settings, systems, alone);
      if (!hasTerms(settings)) checkUnits(one, survey, virialRatioOf(one));
      const { system, parameters, time } = systems;
      const own = {
        ...bodiesAt(
          systems,
          new Uint32Array(systems.n).map((_, k) => k),
        ),
        system: Float64Array.from(system),
        parameters,
      };
      const [run] = gatherValues(communicator, newRunNumber());
      const start = { time, direction: 1, steps: 0 } as const;
      return new Ensemble(
        device,
        { ...setupFor(survey, time, settings), ...start, run, systems: own, megno },
        communicator,
      );
    });
  }

  /** Goes on from `save`, with the same bits on the same device. */
  static async restore(
    device: Device,
    { states, ...state }: SavedEnsemble,
    communicator: Communicator = alone,
  ): Promise<Ensemble> {
    const ensemble = new Ensemble(device, state, communicator);
    for (const [k, { deal, group }] of ensemble.kinds.entries()) {
      const { orbits, twins, fates } = states[k];
      const ownTwins = state.megno ? deal.ownRows(twins) : none;
      await group?.batch.restore({ orbits: deal.ownRows(orbits), twins: ownTwins, fates: deal.ownRows(fates) });
    }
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
    const batches = this.kinds.flatMap(({ group }) => group?.batch ?? []);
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

  /** Each system's bodies and fortunes now, or when it ended. Both are in the input's order. */
  results(): Promise<EnsembleResults> {
    return this.inTurn(async () => {
      const { systems, time, megno } = this.state;
      const bodies = { ...structuredClone(systems), time };
      const byNumber = new Map<number, SystemSummary>();
      const part = stepsTo(this.start, this.settings.dt, time) - this.steps;
      for (const { deal, group, indices } of this.kinds) {
        const own = await group?.look(this.timing, part, time);
        for (const summary of gatherValues(this.communicator, own?.summaries ?? []).flat())
          byNumber.set(summary.system, megno ? summary : { ...summary, megno: undefined });
        const position = deal.allRows(own?.position ?? none);
        const velocity = deal.allRows(own?.velocity ?? none);
        position.forEach((x, k) => {
          const at = 3 * indices[Math.floor(k / 3)] + (k % 3);
          bodies.position[at] = x;
          bodies.velocity[at] = velocity[k];
        });
      }
      return { bodies, summaries: this.numbers.map((number) => byNumber.get(number) as SystemSummary) };
    });
  }

  save(): Promise<SavedEnsemble> {
    return this.inTurn(async () => {
      const states = [];
      for (const { deal, group } of this.kinds) {
        const { orbits = none, twins = none, fates = none } = (await group?.batch.save()) ?? {};
        const allTwins = this.state.megno ? deal.allRows(twins) : none;
        states.push({ orbits: deal.allRows(orbits), twins: allTwins, fates: deal.allRows(fates) });
      }
      return { ...this.state, states, writtenOn: kindOf(this.device) };
    });
  }

  /** Gives back the device memory. */
  free(): void {
    this.scope.free();
  }
}
