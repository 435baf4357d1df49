/**
 * Kick-drift-kick leapfrog in ln a, with the exact factors of the expansion (Quinn et al. 1997; Springel 2005).
 *
 * The mesh kicks at the two ends of a *long step*. Within it, the tree kicks each body on steps of its own, the long one
 * over 2^level. A long step is `dt` over a power of two, and ends on a multiple of itself, so that one ends at a = 1.
 */
import { gridFor } from '../../../device/device.js';
import { decode, dot, input, kernel, output, u32, when } from '../../../kernel/index.js';
import type { Wide } from '../../../kernel/index.js';
import { Reduction } from '../../../parallel/reduce.js';
import { maxOverRanks, sumOverRanks } from '../../../ranks/communicator.js';
import { totalMassOf } from '../../gravity/mesh/density.js';
import type { MeshField } from '../../gravity/mesh/mesh.js';
import type { Universe } from '../../space/expansion.js';
import { driftFactor, hubbleRateAt, kickFactor } from '../../space/expansion.js';
import { insideBox } from '../../space/space.js';
import type { System } from '../../state/system.js';
import type { Direction, Progress, Stepper, StepperContext } from '../stepper.js';
import { BodyFault, noProgress } from '../stepper.js';
import type { Stage } from './kicks.js';
import { Kicks, deepestLevel, levelCount } from './kicks.js';

/** In ln a. Linear growth is then right to a few parts in ten thousand. */
export const usualLogStep = 1 / 32;

/** In a long step a body of the rms speed crosses at most so many cells, or more in proportion if `dt` is longer than usual. */
const cellsPerStep = 0.5;
/** Bodies that are faster than any in a universe do not shorten the long step beyond this. */
const mostHalvings = 12;

/** Two values of ln a that are this close are the same. */
const rounding = 1e-12;

function drifterOf({ device, position, velocity, vector, wide, n }: System): (factor: number) => void {
  const parameters = { position: output(vector), velocity: input(vector), factor: wide, n: u32 };
  const drift = kernel('comovingDrift', parameters, (args, { id }) => {
    when(id.lt(args.n), () => {
      const moved = args.position.at(id).add(args.velocity.at(id).mul(args.factor));
      args.position.set(id, insideBox(wide, moved));
    });
  });
  return (factor) => device.launch(drift, gridFor(n), { position, velocity, factor, n });
}

/** A function that gives Σ m u² / 2. */
function motionMeter(system: System): () => Promise<number> {
  const { device, scope, communicator, velocity, properties, vector, wide, massive } = system;
  const parameters = { velocity: input(vector), properties: input(properties.type) };
  const sum = { type: wide, identity: () => wide(0), combine: (a: Wide, b: Wide) => a.add(b) };
  const reduction = new Reduction(device, 'peculiarMotion', parameters, sum, (args, body) => {
    const own = args.velocity.at(body);
    return dot(own, own).mul(args.properties.at(body)[0]);
  });
  scope.own(reduction);
  return async () => {
    reduction.launch(massive, { velocity, properties });
    return sumOverRanks(communicator, decode(wide, await reduction.result.read()))[0] / 2;
  };
}

export class ComovingLeapfrog implements Stepper {
  /** Its ticks are the scale factor, Σ m u² / 2 there, and ∫ K da so far for the peculiar kinetic energy K, in internal units. */
  progress: Progress = noProgress;
  private readonly system: System;
  private readonly universe: Universe;
  private readonly field: MeshField;
  private readonly kicks: Kicks;
  private readonly drift: (factor: number) => void;
  private readonly measureMotion: () => Promise<number>;
  private readonly totalMass: number;
  private readonly dt: number;
  private readonly eta: number;

  constructor({ forces, dt, eta = 1 }: StepperContext) {
    const { system } = forces;
    const { table, frame } = system;
    if (frame.space?.kind !== 'comoving') throw new Error('the comoving leapfrog was given no expanding box');
    const { universe } = frame.space;
    this.system = system;
    this.dt = dt;
    this.eta = eta;
    this.universe = { ...universe, hubbleRate: universe.hubbleRate * frame.time };
    this.field = forces.gravity(forces, ['acceleration']) as MeshField;
    table.include('longRange', this.field.longRange.values);
    if (this.field.shortRange) table.include('shortRange', this.field.shortRange.values);
    this.kicks = new Kicks(forces, this.field);
    this.drift = drifterOf(system);
    this.measureMotion = motionMeter(system);
    this.totalMass = totalMassOf(system);
  }

  get time(): number {
    return this.progress.ticks.scaleFactor;
  }

  isAt(time: number): boolean {
    return Math.abs(Math.log(time / this.time)) <= rounding;
  }

  async start(origin: number, direction: Direction): Promise<void> {
    const ticks = { scaleFactor: origin, motion: await this.measureMotion(), work: this.progress.ticks.work ?? 0 };
    this.progress = { ...this.progress, origin, direction, ticks };
    await this.field.longRange.evaluate();
    await this.field.shortRange?.evaluate();
  }

  /** The scale factor at the end of the next long step. */
  private nextEnd(): number {
    const { direction, ticks } = this.progress;
    const a = ticks.scaleFactor;
    const speed = Math.sqrt((2 * ticks.motion) / this.totalMass);
    const cellsPerEfold = (this.field.cells * speed) / (Math.sqrt(a) * hubbleRateAt(this.universe, a));
    const halvings = Math.ceil(Math.log2((cellsPerEfold * usualLogStep) / cellsPerStep));
    const step = (direction * this.dt) / 2 ** Math.min(mostHalvings, Math.max(0, halvings || 0));
    return Math.exp(step * (Math.floor(Math.log(a) / step + 1e-6) + 1));
  }

  /** Kicks at ln a = `now`, in a long step of `span`. Gives how many bodies chose each level. */
  private async kick(stage: Stage, now: number, span: number, from: number): Promise<number[]> {
    const { universe, kicks } = this;
    const a = Math.exp(now);
    const halves = Array.from({ length: levelCount }, (_, level) => span / 2 ** (level + 1));
    const closing = halves.map((half, level) =>
      stage === 'first' || level < from ? 0 : kickFactor(universe, now - half, now),
    );
    const opening = halves.map((half, level) =>
      stage === 'last' || level < from ? 0 : kickFactor(universe, now, now + half),
    );
    const { chosen, fault } = await kicks.apply(stage, {
      ...{ from, closing, opening },
      ofMesh: closing[0] + opening[0],
      rescale: a ** (stage === 'first' ? 1.5 : -1.5),
      haste: (span / (this.eta * hubbleRateAt(universe, a))) ** 2 / a ** 3,
    });
    if (fault !== undefined) throw new BodyFault('not finite', fault, a);
    if (chosen[deepestLevel + 1] === 0) return chosen;
    throw new BodyFault('step too short', (await kicks.levels.read()).indexOf(deepestLevel + 1), a);
  }

  private async stepTo(end: number): Promise<void> {
    const { longRange, shortRange } = this.field;
    const { levels } = this.kicks;
    const before = this.progress.ticks;
    let { steps, bodySteps } = this.progress;
    const start = Math.log(before.scaleFactor);
    const span = Math.log(end) - start;

    const populations = new Array<number>(levelCount).fill(0);
    // The part of the long step that is done, and the shallowest level whose steps end there.
    let part = 0;
    let from = 0;
    while (part < 1) {
      const now = start + part * span;
      const chosen = await this.kick(part === 0 ? 'first' : 'between', now, span, from);
      populations.splice(from, levelCount, ...chosen.slice(from));
      const ownDeepest = populations.findLastIndex((count) => count > 0);
      const deepest = maxOverRanks(this.system.communicator, ownDeepest);
      part += 2 ** -Math.max(deepest, 0);
      this.drift(driftFactor(this.universe, now, start + part * span));
      from = 0;
      while (!Number.isInteger(part * 2 ** from)) from++;
      const count = from === 0 ? this.system.n : populations.slice(from).reduce((sum, population) => sum + population);
      await shortRange?.evaluate(from === 0 ? undefined : { levels, from, count });
      steps++;
      bodySteps += count;
    }
    await longRange.evaluate();
    await this.kick('last', start + span, span, 0);

    // K da = a² (Σ m u² / 2) d ln a, which is close to a power of a.
    const motion = await this.measureMotion();
    const work = before.work + span * logarithmicMean(before.motion * before.scaleFactor ** 2, motion * end ** 2);
    this.progress = { ...this.progress, steps, bodySteps, ticks: { scaleFactor: end, motion, work } };
  }

  async advance(time: number, most: number): Promise<boolean> {
    for (let taken = 0; !this.isAt(time); taken++) {
      const end = this.nextEnd();
      if (this.progress.direction * Math.log(end / time) > rounding) break;
      if (taken === most) return false;
      await this.stepTo(end);
    }
    return true;
  }

  finish(time: number): Promise<void> {
    return this.stepTo(time);
  }
}

/** The mean of an exponential between two of its values. */
function logarithmicMean(a: number, b: number): number {
  const growth = Math.log(b / a);
  return Number.isFinite(growth) && Math.abs(growth) > 1e-6 ? (b - a) / growth : (a + b) / 2;
}
