/**
 * How groups lie in the table, and what an ordinary block step must know of them.
 *
 * A group's *leader* is its star of the lowest place. The leader's position, velocity, rates and level are those of the
 * centre of mass. The other stars are *hidden*: they pull on nothing and are never due, and their position and velocity
 * are relative to the leading star. A body with zeros in the columns here is single.
 */
import type { DeviceBuffer } from '../../../../device/buffer.js';
import type { Device } from '../../../../device/device.js';
import { isLargeGpu } from '../../../../device/device.js';
import type { Arguments, Bool, F64, OutputArray, Real, Traced, U32, ValueOf } from '../../../../kernel/index.js';
import {
  cube,
  dot,
  f32,
  f64,
  input,
  output,
  record,
  select,
  square,
  tuple,
  u32,
  vec3d,
  when,
} from '../../../../kernel/index.js';
import { fewBodies, massUnit, speedUnit } from '../../../state/frame.js';
import type { System } from '../../../state/system.js';
import type { Regularization } from '../../stepper.js';
import { cells } from '../clock.js';
import type { Series } from '../scheme.js';
import { Impulses } from './impulses.js';
import type { Limits } from './limits.js';
import { mostPartners, passingFactor } from './limits.js';

/** A tidal tensor, as xx, yy, zz, xy, xz and yz. */
const tideType = tuple(f32, 6);
/** A group's step in s, the radians for which that has been needlessly short, and the steps since it formed. */
const strideType = record({ ds: f64, tooShortFor: f64, steps: f64 });
export type Stride = ValueOf<typeof strideType>;
/** For how long a multiple has been one, and 1 if its next step is taken as nested orbits. */
const nestingType = record({ age: f64, isNested: f64 });
/** What `surroundings.ts` finds for a watched body. */
const aroundType = record({
  tide: tideType,
  /** The largest (m + M) / d³; and that to judge the body by when alone, and with each number of partners, or -1 if they are no use. */
  strongest: f32,
  whenAlone: f32,
  withPartners: tuple(f32, mostPartners),
  /** The largest -ḋ / d. */
  closingRate: f32,
});
/** Two stars that will touch: the time until then, their places, their distance and their speed. */
const contactType = tuple(f64, 5);

/** A body's words in `marks`, which hold only within a block step. The `listed` words are the list of the watched. */
const markNames = ['claim', 'endedLevel', 'listed', 'partnerCount', 'partners'] as const;
const markCount = markNames.length - 1 + mostPartners;
export const markOf = (name: (typeof markNames)[number], body: U32): U32 =>
  body.mul(markCount).add(markNames.indexOf(name));
export const noMark = 0xffffffff;

/** The bodies of a review: for `turn` 0 the watched one, and then its partners. */
export function reviewedWith({ marks }: Pick<StepArguments, 'marks'>, body: U32, turn: U32): U32 {
  return select(turn.eq(0), body, marks.at(markOf('partners', body).add(turn).sub(1)));
}

/** A claim has a place in so many bits. */
export const placeBits = 24;

const stepParameters = { standIn: output(f64), marks: output(u32), closeRate: f64, touchingPull: f64 };
const groupParameters = {
  ...stepParameters,
  next: output(u32),
  tide: output(tideType),
  stride: output(strideType),
  heeded: output(f32),
  nesting: output(nestingType),
  around: output(aroundType),
  radius: input(f64),
  contacts: output(contactType),
  /** G M² / r of the whole system. */
  energy: f64,
};
export type StepArguments = Traced<typeof stepParameters> & { readonly clock: OutputArray<U32> };
export type GroupArguments = Traced<typeof groupParameters>;

/** Whether a body is a group whose shape matters to a neighbour with this (m + M) / d³. */
export function heeds(state: GroupArguments & StepArguments, body: U32, rate: Real): Bool {
  const least = state.heeded.at(body);
  return state.standIn
    .at(body)
    .gt(0)
    .and(least.gt(0))
    .and(f64(rate).gt(f64(least)));
}

/** Lists a contact for the host. Until that has seen it, no step is taken. */
export function noteContact(
  state: GroupArguments & StepArguments,
  contact: { timeAhead: F64; places: readonly U32[]; distance: F64; speed: F64 },
): void {
  const { timeAhead, places, distance, speed } = contact;
  state.contacts.set(state.clock.atomic('add', cells.contacts, 1), [timeAhead, ...places.map(f64), distance, speed]);
}

/** What keeps a device from having groups, if anything. */
export function lackOf({ name, backend, capabilities }: Device): string | undefined {
  if (!capabilities.float64) return `${name} (${backend}) has no float64`;
  return capabilities.shortThreadsOnly ? `${name} (${backend}) cannot be trusted with their long loops` : undefined;
}

export class GroupStore {
  /** What the kernels of ordinary block steps take, and what those that work on groups take. */
  readonly stepParameters: typeof stepParameters;
  readonly parameters = groupParameters;
  readonly contacts: DeviceBuffer<F64[]>;
  /** Whether it pays to compile more code for the commonest groups. */
  readonly unrolls: boolean;
  /** A few stars are run for their very orbits, and where stars can collide every pericentre counts. */
  readonly hasHierarchies: boolean;
  /** Present for a crowd on an orbit. A few stars have such fine steps that they need none. */
  readonly impulses?: Impulses;
  private readonly buffers;
  /** A body that is pulled harder than this may be about to touch another. */
  private touchingPull = 0;

  constructor(
    private readonly system: System,
    private readonly regularization: Regularization,
    readonly limits: Limits,
    readonly hasCollisions: boolean,
  ) {
    const { table, scope, n } = system;
    this.unrolls = isLargeGpu(system.device) && n > fewBodies;
    this.hasHierarchies = n > fewBodies && !hasCollisions;
    if (regularization.isOnOrbit && n > fewBodies) this.impulses = new Impulses(system);
    this.stepParameters = { ...stepParameters, ...this.impulses?.parameters };
    this.contacts = scope.buffer(contactType, hasCollisions ? n : 1);
    this.buffers = {
      // A leader's is its group's mass, and a hidden star's is -1.
      standIn: table.column('groupMass', f64),
      // One more than the place of the group's next star.
      next: table.column('nextInGroup', u32),
      tide: table.column('tide', tideType),
      stride: table.column('innerStep', strideType),
      // The least (m + M) / d³ of a neighbour that must feel a leader's group as more than a point, or 0 if none must.
      heeded: table.column('heeded', f32),
      nesting: table.column('nesting', nestingType),
      marks: scope.buffer(u32, markCount * n),
      around: scope.buffer(aroundType, n),
      radius: scope.buffer(f64, hasCollisions ? n : 1),
      contacts: this.contacts,
    };
    this.takeRadii();
  }

  private takeRadii(): void {
    const { table, frame } = this.system;
    const { radius, mass } = table.bodies;
    if (!this.hasCollisions || !radius) return;
    table.upload(this.buffers.radius, (index) => radius[index] / frame.length);
    const largest = radius.reduce((a, b) => Math.max(a, b)) / frame.length;
    const lightest = mass.reduce((a, b) => Math.min(a, b)) / massUnit(frame);
    const pull = Math.min(lightest / (32 * largest) ** 2, 1e100);
    // The cluster's own pull is about 1, and may cancel one that is not far above it.
    this.touchingPull = pull > 16 ? pull / 2 : 0;
  }

  /** Makes every body single. The table must hold the stars themselves. */
  clear(): void {
    const { n } = this.system;
    this.buffers.standIn.write(new Float64Array(n));
    this.buffers.next.write(new Uint32Array(n));
    this.takeRadii();
  }

  get stepArguments(): Arguments<typeof stepParameters> {
    const { standIn, marks } = this.buffers;
    const closeRate = (this.system.frame.time / this.regularization.closeTime) ** 2;
    return { standIn, marks, closeRate, touchingPull: this.touchingPull, ...this.impulses?.arguments };
  }

  get arguments(): Arguments<typeof groupParameters> {
    const { frame } = this.system;
    const energy = this.regularization.energy / (massUnit(frame) * speedUnit(frame) ** 2);
    return { ...this.buffers, ...this.stepArguments, energy };
  }

  /** In a kernel that has `stepParameters`: a leader's group mass, -1 for a hidden star, and 0 for a single one. */
  standInOf(state: object, body: U32): F64 {
    return (state as StepArguments).standIn.at(body);
  }

  /**
   * At the end of a body's step, lists it to be *watched* if it is a group or may belong in one.
   * Gives the factor by which its next step must be shorter than usual.
   */
  notice(state: object, body: U32, endedLevel: U32, scaledRates: Series, step: F64): F64 {
    const args = state as StepArguments;
    const [acceleration] = scaledRates.map((rate) => vec3d(rate));
    const mayTouch = dot(acceleration, acceleration).ge(square(args.touchingPull));
    const { isClose, isHard } = orbitIn(scaledRates, square(step).mul(args.closeRate), this.limits);
    const isWatched = args.standIn
      .at(body)
      .gt(0)
      .or(this.hasCollisions ? isClose.or(mayTouch) : isClose);
    args.marks.set(markOf('claim', body), 0);
    args.marks.set(markOf('endedLevel', body), select(isWatched, endedLevel, noMark));
    when(isWatched, () => args.marks.set(markOf('listed', args.clock.atomic('add', cells.watched, 1)), body));
    return select(isHard, f64(this.limits.refinement), 1);
  }
}

/**
 * Whether a body's acceleration, jerk and snap are those of an orbit about one neighbour with M / r³ above `closeRate`,
 * and whether that orbit is hard. That needs no search for the neighbour. All rates are in units of the step.
 *
 * With u = v / r and its radial part α, j / |a| = u - 3α r̂, and the radial part of s / |a| is 6α² - 3 (u² - α²) + 2 M / r³.
 */
function orbitIn(scaledRates: Series, closeRate: F64, { hardFactor }: Limits): { isClose: Bool; isHard: Bool } {
  const [acceleration, jerk, snap] = scaledRates.map((rate) => vec3d(rate));
  const perPullSquared = f64(1).div(dot(acceleration, acceleration).max(1e-200));
  const radialSquared = square(dot(acceleration, jerk).mul(perPullSquared)).mul(0.25);
  const transverseSquared = dot(jerk, jerk).mul(perPullSquared).sub(radialSquared.mul(4));
  const radialSnap = dot(acceleration, snap).mul(perPullSquared);
  const rate = radialSnap.sub(radialSquared.mul(6)).add(transverseSquared.mul(3)).mul(0.5);
  // r / a
  const overAxis = f64(2).sub(radialSquared.add(transverseSquared).div(rate.max(1e-200)));
  // Where a body's pulls cancel these ratios mean nothing. The cluster's own pull is about 1, and a close star's far more.
  const isStrong = perPullSquared.lt(1 / 16);
  const isClose = isStrong.and(rate.gt(select(overAxis.gt(0), closeRate, closeRate.mul(passingFactor ** 2))));
  return { isClose, isHard: isStrong.and(rate.gt(0)).and(rate.mul(cube(overAxis)).gt(closeRate.mul(hardFactor ** 2))) };
}
