/** What a block step does to one body, as pieces of kernels: predict it, and if its step ends, correct it. */
import type { DeviceBuffer } from '../../../device/buffer.js';
import type { NumberType, Real, Traced, U32, Wide } from '../../../kernel/index.js';
import {
  allFinite,
  f32,
  f64,
  input,
  loopWhile,
  output,
  select,
  tuple,
  u32,
  variable,
  when,
} from '../../../kernel/index.js';
import type { Physics } from '../../gravity/points.js';
import type { Forces } from '../../gravity/solver.js';
import { physicsFor, vectorAt } from '../../gravity/solver.js';
import { noteFault } from '../stepper.js';
import type { Time } from './clock.js';
import { cells, deepestLevel, phaseAt, shallowestAt, stepOf } from './clock.js';
import type { Order, Series } from './scheme.js';
import { changesOver, evaluatedCount, predict, scaledRates, stepTest } from './scheme.js';

export interface HermiteSettings {
  readonly order: Order;
  readonly eta: number;
  /** The largest step, in internal units. */
  readonly dt: number;
}

/**
 * Up to this many bodies run in one group, and carry what each step's sums round off into the next (Kahan 1965).
 * That gains two digits in close encounters and over many orbits, which is what few bodies are run for.
 */
export const fewBodies = 64;

export type State = Traced<HermiteBodies['parameters']>;

export class HermiteBodies {
  readonly physics: Physics;
  /** The state, as every kernel's parameters and as their arguments. */
  readonly parameters;
  readonly state;
  /** What kernels that predict take besides. */
  readonly sources;
  /** For step sizes, which need range rather than digits. */
  readonly rough: NumberType<Real>;
  readonly points: DeviceBuffer;

  constructor(
    readonly forces: Forces,
    readonly settings: HermiteSettings,
  ) {
    const { system } = forces;
    const { position, velocity, vector, wide, n } = system;
    const { order, dt } = settings;
    this.physics = physicsFor(forces, order === 4 ? ['acceleration', 'jerk'] : ['acceleration', 'jerk', 'snap']);
    this.rough = system.device.capabilities.float64 ? f64 : f32;
    const rates = system.buffer('rates', tuple(vector, order - 2 + (n <= fewBodies ? 2 : 0)), n);
    const [levels, clock] = [system.buffer('levels', u32, n), system.buffer('clock', u32, cells.length)];
    this.state = { position, velocity, rates, levels, clock, dt, n };
    const series = { position: output(vector), velocity: output(vector), rates: output(rates.type) };
    this.parameters = { ...series, levels: output(u32), clock: output(u32), dt: wide, n: u32 };
    this.points = system.buffer('predicted points', this.physics.points.type, this.physics.points.lengthFor(n));
    const { traits } = system;
    const parameters = { traits: input(traits.type), points: output(this.physics.points.type) };
    this.sources = { parameters, buffers: { traits, points: this.points } };
  }

  private seriesOf(state: State, body: U32): Series {
    return [
      state.position.at(body),
      state.velocity.at(body),
      ...state.rates.at(body).slice(0, this.settings.order - 2),
    ];
  }

  /** A body's element of `rates` is its acceleration and rates, then any remainders of its position and velocity. */
  setRates(state: State, body: U32, rates: Series, remainders: Series = []): void {
    const { vector } = this.forces.system;
    const all = [...rates, ...remainders];
    while (all.length * vector.width < this.state.rates.type.width) all.push(vector(0));
    state.rates.set(body, all);
  }

  private stepAt(state: State, level: U32): Wide {
    return state.dt.mul(this.forces.system.wide(stepOf(level)));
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
    points.store(state.points, body, points.narrow(state.traits.at(body), motion));
  }

  /** The acceleration and its rates from the pair sums, with the external field's at the predicted motion. */
  ratesFrom(sums: Wide[], motion: () => Series): Series {
    const { system, external } = this.forces;
    const own = Array.from({ length: evaluatedCount(this.settings.order) }, (_, k) =>
      vectorAt(sums, k).map(system.wide),
    );
    const outside = external?.derivatives(motion());
    return outside ? own.map((rate, k) => rate.add(outside[k])) : own;
  }

  /** Moves the body on by a part of its step. Gives the acceleration and its rates at both ends, and the remainders. */
  move(state: State, body: U32, sums: Wide[], part: Wide, tag: U32): [Series, Series, Series] {
    const series = this.seriesOf(state, body);
    const step = this.stepAt(state, state.levels.at(body));
    const end = this.ratesFrom(sums, () => predict(series, step, part));
    const carried = state.rates.at(body).slice(this.settings.order - 2);
    const changes = changesOver(series, end, step.mul(part)).map((change, k) =>
      carried[k] ? change.add(carried[k]) : change,
    );
    const moved = changes.map((change, k) => series[k].map((x, axis) => x.exactAdd(change.components[axis])));
    state.position.set(body, moved[0]);
    state.velocity.set(body, moved[1]);
    noteFault(state.clock, allFinite(moved).not(), tag, body);
    const remainders = carried.map((_, k) => {
      return changes[k].map((change, axis) =>
        change.exactSub(moved[k].components[axis].exactSub(series[k].components[axis])),
      );
    });
    return [series.slice(2), end, remainders];
  }

  /** Ends the body's step at `time`, and gives the level of its next one. */
  correct(state: State, body: U32, sums: Wide[], time: Time, tag: U32): U32 {
    const { rough, physics, settings } = this;
    const { wide } = this.forces.system;
    const [start, end, remainders] = this.move(state, body, sums, wide(1), tag);
    const level = variable(state.levels.at(body), 'level');
    const rates = scaledRates(start, end, this.stepAt(state, level));
    const passes = stepTest(rates, settings.eta, physics.precision === 'double' ? 2 ** -53 : 2 ** -24, rough);

    const ratio = variable(rough(1), 'ratio');
    when(passes(rough(2)).and(level.gt(shallowestAt(time))), () => (ratio.set(2), level.set(level.sub(1))));
    // Where the acceleration and its first rates all vanish, the test never passes. The next step then has its own say.
    loopWhile(
      () =>
        passes(ratio)
          .not()
          .and(level.le(deepestLevel))
          .and(ratio.gt(2 ** -8)),
      () => (ratio.set(ratio.mul(0.5)), level.increase(1)),
    );
    noteFault(state.clock, level.gt(deepestLevel), tag, body);
    state.levels.set(body, level);
    const crackle = settings.order === 4 ? [] : [rates[3].mul(wide(ratio.mul(ratio).mul(ratio)))];
    this.setRates(state, body, [...end, ...crackle], remainders);
    return level;
  }
}
