/** What a block step does to one body, as pieces of kernels: predict it, and if its step ends, correct it. */
import type { DeviceBuffer } from '../../../device/buffer.js';
import type { Arguments, Bool, Real, Traced, U32, Variable, Wide } from '../../../kernel/index.js';
import {
  allFinite,
  bool,
  cube,
  f64,
  input,
  loop,
  loopWhile,
  output,
  select,
  tuple,
  u32,
  variable,
  when,
  zeroLike,
} from '../../../kernel/index.js';
import type { Physics } from '../../gravity/points.js';
import type { Forces } from '../../gravity/solver.js';
import { physicsFor, vectorAt } from '../../gravity/solver.js';
import type { Moment } from '../../gravity/terms/sum.js';
import { fewBodies } from '../../state/frame.js';
import type { StepperContext } from '../stepper.js';
import { noteFault } from '../stepper.js';
import type { Time } from './clock.js';
import { cells, deepestLevel, phaseAt, shallowestAt, stepOf } from './clock.js';
import { limitsFor } from './groups/limits.js';
import { GroupStore, lackOf } from './groups/store.js';
import { isSmoothOver } from './look-ahead.js';
import type { Order, Series } from './scheme.js';
import { changesOver, evaluatedCount, predict, predictPath, scaledRates, stepTest } from './scheme.js';

export type State = Traced<HermiteBodies['parameters']>;

/** A body's step, once its forces are known. */
interface Move {
  /** The acceleration and its rates at both ends. */
  readonly start: Series;
  readonly end: Series;
  /** The position and velocity at the end, and what their sums rounded off. */
  readonly moved: Series;
  readonly remainders: Series;
  /** The shares of the pairs and of any force terms in `end`. */
  readonly ofPairs: Series;
  readonly ofTerms?: Series;
}

export class HermiteBodies {
  readonly physics: Physics;
  /** The state, as every kernel's parameters. */
  readonly parameters;
  readonly buffers;
  /** What kernels that predict take besides. */
  readonly sources;
  readonly points: DeviceBuffer;
  /**
   * A few bodies run in one group, and carry what each step's sums round off into the next (Kahan 1965).
   * That gains two digits in close encounters and over many orbits, which is what few bodies are run for.
   */
  readonly areFew: boolean;
  private readonly remainderCount: number;
  /** In internal units: the largest step, with its sign, and the time at which the clock reads zero. */
  timing = { dt: 0, zero: 0 };

  readonly forces: Forces;
  readonly eta: number;
  /** Present if tight groups are regularised. */
  readonly groups?: GroupStore;

  constructor(
    { forces, eta, regularization, events }: StepperContext,
    readonly order: Order,
  ) {
    this.forces = forces;
    this.eta = eta as number;
    const { system, terms } = forces;
    const { table, scope, position, velocity, properties, vector, wide, n } = system;
    this.physics = physicsFor(forces, order === 4 ? ['acceleration', 'jerk'] : ['acceleration', 'jerk', 'snap']);
    if (regularization && !lackOf(system.device)) {
      const hasCollisions = events?.collisions !== undefined;
      this.groups = new GroupStore(system, regularization, limitsFor(order, this.eta, n), hasCollisions);
    }
    this.areFew = n <= fewBodies;
    this.remainderCount = this.areFew ? 2 : 0;
    const apart = terms.isEmpty ? 0 : evaluatedCount(order);
    const rates = table.column('rates', tuple(vector, order - 2 + this.remainderCount + apart));
    const levels = table.column('levels', u32);
    this.buffers = { position, velocity, rates, levels, clock: scope.buffer(u32, cells.length) };
    const series = { position: output(vector), velocity: output(vector), rates: output(rates.type) };
    const optional: Record<never, never> = { ...terms.parameters, ...this.groups?.stepParameters };
    this.parameters = { ...series, levels: output(u32), clock: output(u32), dt: wide, n: u32, ...optional };

    const layout = this.physics.points;
    this.points = scope.buffer(layout.type, layout.lengthFor(n));
    this.sources = {
      parameters: { properties: input(properties.type), points: output(layout.type) },
      buffers: { properties, points: this.points },
    };
  }

  /** The arguments for `parameters`. */
  get state(): Arguments<HermiteBodies['parameters']> {
    const { system, terms } = this.forces;
    const optional = { ...terms.arguments(this.timing.zero), ...this.groups?.stepArguments };
    return { ...this.buffers, dt: this.timing.dt, n: system.n, ...optional };
  }

  /** Whether a body takes steps of its own, as all do but those that a group's leader stands for. */
  takesSteps(state: State, body: U32): Bool {
    return this.groups?.standInOf(state, body).ge(0) ?? bool(true);
  }

  isDue(state: State, body: U32, time: Time): Bool {
    const due = state.levels.at(body).ge(shallowestAt(time));
    return this.groups ? due.and(this.takesSteps(state, body)) : due;
  }

  seriesOf(state: State, body: U32): Series {
    return [state.position.at(body), state.velocity.at(body), ...state.rates.at(body).slice(0, this.order - 2)];
  }

  /**
   * A body's element of `rates` is its acceleration and rates; for a few bodies, the remainders of its position and
   * velocity; and where there are force terms, the acceleration and rates of the pairs alone. What is not given is zero.
   */
  setRates(state: State, body: U32, rates: Series, ofPairs: Series, remainders: Series = []): void {
    const { system, terms } = this.forces;
    const all = [...rates, ...remainders];
    while (all.length < this.order - 2 + this.remainderCount) all.push(system.vector(0));
    state.rates.set(body, terms.isEmpty ? all : [...all, ...ofPairs]);
  }

  /** For a change of the other bodies' pull. */
  addToPairRates(state: State, body: U32, changes: Series): void {
    const row = [...state.rates.at(body)];
    for (const start of this.forces.terms.isEmpty ? [0] : [0, row.length - changes.length]) {
      changes.forEach((change, k) => (row[start + k] = row[start + k].add(change)));
    }
    state.rates.set(body, row);
  }

  /** Gives a body that has just ended a step another level. Its crackle is in units of its step. */
  changeLevel(state: State, body: U32, level: U32): void {
    const earlier = state.levels.at(body);
    state.levels.set(body, level);
    if (this.order === 4) return;
    when(level.gt(earlier), () => {
      const scale = cube(this.forces.system.wide(stepOf(level.sub(earlier))));
      const row = state.rates.at(body);
      state.rates.set(body, row.with(3, row[3].mul(scale)));
    });
  }

  stepAt(state: State, level: U32): Wide {
    return state.dt.mul(this.forces.system.wide(stepOf(level)));
  }

  /** For the force terms, if there are any. */
  momentAt(state: State, body: U32, time: Time): Moment {
    const { system, terms } = this.forces;
    const atZero = terms.momentOf(state, body);
    const steps = system.wide(time.whole).add(phaseAt(time, u32(0), system.wide));
    return { ...atZero, time: atZero.time.add(state.dt.mul(steps)) };
  }

  /** The part of its step that a body has behind it at `time`. If its step ends just then, that is 1 when `due`, else 0. */
  partAt(level: U32, time: Time, due: boolean): Wide {
    const { wide } = this.forces.system;
    const phase = phaseAt(time, level, wide);
    return due ? select(level.ge(shallowestAt(time)), wide(1), phase) : phase;
  }

  /** Writes the body's point as it is at the given part of its step. */
  predict(state: State & Traced<HermiteBodies['sources']['parameters']>, body: U32, level: U32, part: Wide): void {
    const { points } = this.physics;
    const motion = predict(this.seriesOf(state, body), this.stepAt(state, level), part);
    const properties = state.properties.at(body);
    if (!this.groups) return points.store(state.points, body, points.narrow(properties, motion));
    const standIn = this.groups.standInOf(state, body);
    const point = points.narrow([select<Wide>(standIn.gt(0), standIn, properties[0])], motion);
    points.store(state.points, body, select(standIn.lt(0), points.padding(), point));
  }

  /** The acceleration and its rates in the sums over pairs. */
  ratesIn(sums: Wide[]): Series {
    const { wide } = this.forces.system;
    return Array.from({ length: evaluatedCount(this.order) }, (_, k) => vectorAt(sums, k).map(wide));
  }

  /**
   * The terms' rates at the end of a step. They need no other body, so they are taken twice: along the predicted path,
   * and along the one that this corrects it to. A force that depends on the velocity would otherwise cost an order.
   */
  private termsAtEnd(series: Series, ofPairs: Series, step: Wide, part: Wide, moment: Moment): Series {
    const path = variable(predictPath(series, step, part), 'path');
    const ofTerms = variable(zeroLike(ofPairs), 'ofTerms');
    loop(0, 2, () => {
      ofTerms.set(this.forces.terms.rates(path, moment, ofPairs.length));
      const end = ofPairs.map((rate, k) => rate.add(ofTerms[k]));
      const moved = changesOver(series, end, step.mul(part)).map((change, k) => series[k].add(change));
      path.set([...moved, ...end].slice(0, path.length));
    });
    return ofTerms;
  }

  /** Moves the body on by a part of its step, to `time`. If that is not finite, it stays where the message can find it. */
  move(state: State, body: U32, sums: Wide[], part: Wide, time: Time): Move {
    const series = this.seriesOf(state, body);
    const step = this.stepAt(state, state.levels.at(body));
    const ofPairs = this.ratesIn(sums);
    const ofTerms = this.forces.terms.isEmpty
      ? undefined
      : this.termsAtEnd(series, ofPairs, step, part, this.momentAt(state, body, time));
    const end = ofTerms ? ofPairs.map((rate, k) => rate.add(ofTerms[k])) : ofPairs;

    const impulses = this.groups?.impulses;
    if (impulses) {
      const atStart = state.rates.at(body).slice(-ofPairs.length);
      impulses.add(state, body, [atStart, ofPairs], step.mul(part), state.dt.mul(this.partAt(u32(0), time, true)));
    }

    const carried = state.rates.at(body).slice(this.order - 2, this.order - 2 + this.remainderCount);
    const changes = changesOver(series, end, step.mul(part)).map((change, k) =>
      carried[k] ? change.add(carried[k]) : change,
    );
    const moved = changes.map((change, k) => series[k].map((x, axis) => x.exactAdd(change.components[axis])));
    const finite = allFinite(moved);
    state.position.set(body, select(finite, moved[0], series[0]));
    state.velocity.set(body, moved[1]);
    noteFault(state.clock, finite.not(), u32(0), body);
    const remainders = carried.map((_, k) => {
      const taken = moved[k].map((x, axis) => x.exactSub(series[k].components[axis]));
      return changes[k].map((change, axis) => change.exactSub(taken.components[axis]));
    });
    return { start: series.slice(2), end, moved, remainders, ofPairs, ofTerms };
  }

  /** Deepens `level` until the force terms are smooth over its step. `onHalving` follows each halving of the step. */
  lookAhead(
    state: State,
    now: { series: Series; rates: Series; moment: Moment },
    level: Variable<U32>,
    onHalving?: () => void,
  ): void {
    // A cluster's orbit may hold 100,000 times the energy that binds it, so its stars must follow that more finely.
    const eta = Math.max(this.eta / 4, Math.min(this.eta, this.order === 6 ? 0.04 : 0.02));
    const outlook = { ...now, eta, largestStep: state.dt };
    loopWhile(
      () => isSmoothOver(this.forces.terms, outlook, this.stepAt(state, level)).not().and(level.le(deepestLevel)),
      () => {
        level.increase(1);
        onHalving?.();
      },
    );
  }

  /** Ends the body's step at `time`, and gives the level of its next one. */
  correct(state: State, body: U32, sums: Wide[], time: Time): U32 {
    const { wide } = this.forces.system;
    const { rough } = this.forces.terms;
    const { start, end, moved, remainders, ofPairs, ofTerms } = this.move(state, body, sums, wide(1), time);
    const level = variable(state.levels.at(body), 'level');
    const step = this.stepAt(state, level);
    const rates = scaledRates(start, end, step);
    const roundoff = this.physics.precision === 'double' ? 2 ** -53 : 2 ** -24;
    const tests = [stepTest(rates, this.eta, roundoff, rough)];
    // A strong, slow outside force would hide the encounters within a small system, so the pairs must pass by themselves.
    const pairRates = ofTerms ? scaledRates(state.rates.at(body).slice(-ofPairs.length), ofPairs, step) : rates;
    if (ofTerms) tests.push(stepTest(pairRates, this.eta, roundoff, rough));
    const refinement = this.groups?.notice(state, body, level, pairRates, f64(step));
    const passes = (ratio: Real): Bool =>
      tests.map((test) => test(refinement ? ratio.mul(rough(refinement)) : ratio)).reduce((a, b) => a.and(b));

    const ratio = variable(rough(1), 'ratio');
    when(passes(rough(2)).and(level.gt(shallowestAt(time))), () => {
      ratio.set(2);
      level.set(level.sub(1));
    });
    // Where the acceleration and its first rates all vanish, the test never passes. The next step then has its own say.
    loopWhile(
      () =>
        passes(ratio)
          .not()
          .and(level.le(deepestLevel))
          .and(ratio.gt(2 ** -8)),
      () => {
        ratio.set(ratio.mul(0.5));
        level.increase(1);
      },
    );
    if (ofTerms) {
      const now = { series: [...moved, ...end], rates: ofTerms, moment: this.momentAt(state, body, time) };
      this.lookAhead(state, now, level, () => ratio.set(ratio.mul(0.5)));
    }
    noteFault(state.clock, level.gt(deepestLevel), u32(0), body);
    state.levels.set(body, level);
    const crackle = this.order === 4 ? [] : [rates[3].mul(wide(ratio.mul(ratio).mul(ratio)))];
    this.setRates(state, body, [...end, ...crackle], ofPairs, remainders);
    return level;
  }
}
