/** The Hermite integrator as the host sees it: the start, batches of block steps, and the last step to an output time. */
import { VirialError } from '../../../errors.js';
import type { U32, Wide } from '../../../kernel/index.js';
import { allFinite, input, kernel, u32, vec3u, when } from '../../../kernel/index.js';
import { rangeOfTargets } from '../../gravity/direct/tiled.js';
import { gridOver } from '../../gravity/solver.js';
import { internalTime } from '../../state/frame.js';
import { stepsTo, timeAfter } from '../step-grid.js';
import type { BlockSums, Direction, FoundEvent, Progress, Stepper, StepperContext } from '../stepper.js';
import { BodyFault, noFault, noProgress, noteFault } from '../stepper.js';
import type { BlockSteps } from './block-steps.js';
import { launchedSteps, loopedSteps } from './block-steps.js';
import type { State } from './body.js';
import { HermiteBodies } from './body.js';
import type { Time } from './clock.js';
import { cells, deepestLevel, fractionOf, timeOf, wordsOf } from './clock.js';
import { firstSteps } from './first-steps.js';
import { contactIn, earliestContact, eventOf } from './groups/contacts.js';
import { Groups } from './groups/groups.js';
import { lackOf } from './groups/store.js';
import { strayMomentumKeeper } from './groups/stray-momentum.js';
import type { Order } from './scheme.js';
import { evaluatedCount } from './scheme.js';

/** Block steps between looks at the clock, unless one group runs them. Those past the limit are wasted launches. */
const longestBatch = 256;
const shortestBatch = 64;
/** The device counts largest steps up to this, and then from zero again. The host keeps the whole count. */
const lap = 2 ** 30;

export class Hermite implements Stepper {
  private current: Progress = noProgress;
  private readonly dt: number;
  private readonly hasCollisions: boolean;
  private readonly bodies: HermiteBodies;
  private readonly schedule: BlockSums;
  private readonly blockSteps: BlockSteps;
  private readonly evaluateAll: (steps: number) => Promise<void>;
  private readonly moveAll: (steps: number) => Promise<void>;
  /** Kept for a few bodies, which may be started again thousands of times. */
  private chooseFirstSteps?: () => Promise<void>;
  private readonly revealStars?: (time: readonly number[]) => void;
  private readonly keepMomentum?: (phase: number) => void;
  private batch = shortestBatch;

  constructor(context: StepperContext, order: Order) {
    const { forces, dt, blockForces } = context;
    const { system, terms } = forces;
    const bodies = (this.bodies = new HermiteBodies(context, order));
    const groups = bodies.groups && new Groups(bodies, bodies.groups);
    this.revealStars = groups?.revealer();
    this.keepMomentum = strayMomentumKeeper(bodies);
    this.dt = dt;
    this.hasCollisions = context.events?.collisions !== undefined;
    this.schedule = blockForces(system, bodies.physics);
    this.blockSteps = bodies.areFew ? loopedSteps(bodies, groups) : launchedSteps(bodies, this.schedule, groups);
    this.moveAll = this.forAll('hermiteFinish', (state, body, sums, part, time) => {
      when(bodies.takesSteps(state, body), () => void bodies.move(state, body, sums, part, time));
    });
    this.evaluateAll = this.forAll('hermiteStart', (state, body, sums, _, time) => {
      const ofPairs = bodies.ratesIn(sums);
      let rates = ofPairs;
      if (!terms.isEmpty) {
        const ofTerms = terms.rates(bodies.seriesOf(state, body), bodies.momentAt(state, body, time), rates.length);
        rates = rates.map((rate, k) => rate.add(ofTerms[k]));
      }
      noteFault(state.clock, allFinite(rates).not(), u32(0), body);
      bodies.setRates(state, body, rates, ofPairs);
    });
  }

  /** A function that predicts every body to a time short of its step's end, sums all forces there, and hands them to `use`. */
  private forAll(
    name: string,
    use: (state: State, body: U32, sums: Wide[], part: Wide, time: Time) => void,
  ): (steps: number) => Promise<void> {
    const { bodies, schedule } = this;
    const { sources } = bodies;
    const { device, n } = bodies.forces.system;
    const common = { ...bodies.parameters, time: vec3u };
    const predict = kernel('hermitePredictAll', { ...common, ...sources.parameters }, (args, { id }) => {
      when(id.lt(args.n), () => {
        const level = args.levels.at(id);
        bodies.predict(args, id, level, bodies.partAt(level, timeOf(args.time), false));
      });
    });
    const apply = kernel(name, { ...common, partials: input(schedule.partials.type) }, (args, { id }) => {
      when(id.lt(args.n), () => {
        const time = timeOf(args.time);
        use(args, id, schedule.total(args.partials, id, args.n), bodies.partAt(args.levels.at(id), time, false), time);
      });
    });
    return async (steps) => {
      const args = { ...bodies.state, time: wordsOf(steps) };
      const everyone = device.buffer(u32, rangeOfTargets(0, n));
      device.launch(predict, gridOver(n), { ...args, ...sources.buffers });
      await schedule.launch(bodies.points, everyone, 0);
      device.launch(apply, gridOver(n), { ...args, partials: schedule.partials });
      everyone.free();
    };
  }

  /**
   * Its ticks are the largest steps, the two words of their fraction, and the deepest level. Once there have been groups
   * they also count the hidden stars, say whether steps are taken with the work on groups, and hold any contact foreseen.
   */
  get progress(): Progress {
    return this.current;
  }

  set progress(progress: Progress) {
    const { frame } = this.bodies.forces.system;
    const { whole, low, high, deepest, hidden = 0 } = progress.ticks;
    if (!this.bodies.groups && (hidden > 0 || this.hasCollisions)) {
      const lack = lackOf(this.bodies.forces.system.device);
      throw new VirialError(`this run has regularised groups, but ${lack}; go on with it on another device`);
    }
    this.current = progress;
    const dt = (progress.direction * this.dt) / frame.time;
    this.bodies.timing = { dt, zero: internalTime(frame, progress.origin) + this.lapStart * dt };
    const words = new Uint32Array(cells.length);
    words.set([noFault, noFault, 0, 0, whole - this.lapStart, low, high, deepest]);
    words[cells.hidden] = hidden;
    this.bodies.buffers.clock.write(words);
  }

  private get lapStart(): number {
    return lap * Math.floor(this.current.ticks.whole / lap);
  }

  get time(): number {
    const { whole, low, high } = this.current.ticks;
    const fraction = fractionOf(low, high);
    // A hair past the last block step, since float64 may round its exact time down.
    return timeAfter(this.current, this.dt, (whole + fraction) * (fraction > 0 ? 1 + 2 ** -48 : 1));
  }

  isAt(time: number): boolean {
    const { whole, hidden } = this.current.ticks;
    return !hidden && stepsTo(this.current, this.dt, time) === whole;
  }

  /** A time as the device's clock would show it. */
  private onClock(time: number): number {
    return stepsTo(this.current, this.dt, time) - this.lapStart;
  }

  /** Waits for the queued steps, takes their tally into `progress`, and gives their number unless they were held up. */
  private async readClock(stepped = true): Promise<number | undefined> {
    const { groups, areFew } = this.bodies;
    const { clock, levels, velocity } = this.bodies.buffers;
    let words = await clock.read();
    const needsGroups = words[cells.watched] > 0;
    if (needsGroups && words[0] === noFault) {
      await this.blockSteps(wordsOf(0), 0, true);
      words = await clock.read();
    }
    const [fault, place] = words;
    const [inLap, low, high, deepest] = words.subarray(cells.banks);
    const whole = this.lapStart + inLap;
    if (fault !== noFault) {
      const [level] = await levels.read(place, 1);
      const finite = (await velocity.read(place, 1)).every(Number.isFinite);
      const time = stepped ? timeAfter(this.current, this.dt, whole + fractionOf(low, high)) : undefined;
      throw new BodyFault(finite && level > deepestLevel ? 'step too short' : 'not finite', place, time);
    }
    const hidden = words[cells.hidden];
    // A few bodies have a kernel of their own for it, which may round otherwise, so they never go back.
    const withGroups = needsGroups || hidden + words[cells.hasWatched] > 0 || (areFew && this.current.ticks.withGroups);
    const ticks = { ...this.current.ticks, whole, low, high, deepest };
    this.progress = {
      ...this.current,
      ticks: groups ? { ...ticks, hidden, withGroups: Number(withGroups ?? 0) } : ticks,
      steps: this.current.steps + words[cells.blockSteps],
      bodySteps: this.current.bodySteps + words[cells.bodySteps],
    };
    if (groups && words[cells.contacts] > 0) {
      const contact = await earliestContact(
        groups,
        words[cells.contacts],
        this.time,
        this.bodies.forces.system,
        this.current,
      );
      this.current = { ...this.current, ticks: { ...this.current.ticks, ...contact } };
      return undefined;
    }
    return needsGroups ? undefined : words[cells.blockSteps];
  }

  async start(origin: number, direction: Direction): Promise<void> {
    const { bodies } = this;
    const { system, terms } = bodies.forces;
    this.progress = { ...this.current, origin, direction, ticks: { whole: 0, low: 0, high: 0, deepest: 0 } };
    bodies.groups?.clear();
    // Snap needs the accelerations of the first pass. A force that depends on the velocity gains one rate a pass.
    const passes = evaluatedCount(bodies.order) - (terms.dependsOnVelocity ? 0 : 1);
    for (let pass = 0; pass < passes; pass++) {
      await this.evaluateAll(0);
      await this.readClock(false);
    }
    if (bodies.areFew) await (this.chooseFirstSteps ??= firstSteps(bodies, system.scope))();
    else await system.scope.within((scope) => firstSteps(bodies, scope)());
    await this.readClock(false);
  }

  async advance(time: number, most: number): Promise<boolean> {
    const { areFew, forces } = this.bodies;
    const count = Math.min(most, areFew ? 2 ** 24 : Math.min(this.batch, Math.floor(2 ** 31 / forces.system.n)));
    const limit = Math.min(this.onClock(time), this.onClock(contactIn(this.current)?.contactTime ?? time));
    const { whole } = this.current.ticks;
    const pause = this.keepMomentum ? whole - this.lapStart + 1 : lap;
    await this.blockSteps(wordsOf(Math.min(limit, pause)), count, this.current.ticks.withGroups === 1);
    const taken = await this.readClock();
    if (this.current.ticks.whole > whole) this.keepMomentum?.(1);
    const isThrough = taken !== undefined && taken < count;
    this.batch = isThrough || taken === undefined ? shortestBatch : Math.min(2 * this.batch, longestBatch);
    return isThrough && limit <= pause;
  }

  takeEvents(): FoundEvent[] {
    const contact = contactIn(this.current);
    return contact ? [{ event: eventOf(contact, this.bodies.forces.system), halts: true }] : [];
  }

  async finish(time: number): Promise<void> {
    await this.moveAll(this.onClock(time));
    this.keepMomentum?.(this.onClock(time) % 1);
    if (this.current.ticks.hidden) this.revealStars?.(wordsOf(this.onClock(time)));
    await this.readClock();
    const { steps, bodySteps } = this.current;
    this.current = { ...this.current, steps: steps + 1, bodySteps: bodySteps + this.bodies.forces.system.n };
  }
}
