/**
 * Kick-drift-kick leapfrog in which each body has its own step, the largest one over 2^level (Springel 2005).
 * A body asks for eta sqrt(ε / |a|). All drift together; only those whose step ends need a force. A step may shorten at
 * any end of it, and lengthen only where the longer step would begin too.
 *
 * The kicks have only the bodies' own gravity. Between them a body follows its orbit under the outside forces to fourth
 * order, since an orbit may hold a thousand times the energy that binds a cluster. It drifts along the chord of that orbit,
 * and takes up the orbit's own velocity at the end.
 */
import type { DeviceBuffer } from '../../../device/buffer.js';
import type { F32, OutputArray, U32, Vec3, Wide } from '../../../kernel/index.js';
import {
  f32,
  input,
  length,
  loopWhile,
  output,
  square,
  tuple,
  u32,
  variable,
  when,
  zeroLike,
} from '../../../kernel/index.js';
import { clear } from '../../../parallel/clear.js';
import { gatherValues } from '../../../ranks/communicator.js';
import { vectorAt } from '../../gravity/solver.js';
import type { StepperContext } from '../stepper.js';
import { BodyFault } from '../stepper.js';
import type { Step } from '../whole-steps.js';
import { WholeSteps } from '../whole-steps.js';
import { mayStray, momentumKeeper } from './momentum.js';
import { orbitStep } from './orbit.js';

/** Bodies count themselves into one of several copies of the census, so that their atomics seldom meet. */
const censusCopies = 64;
/** Around an unsoftened body a step is eta over this, in radians of a circular orbit. */
const pointMassMargin = 4;

/** Half the step of this level, in largest steps. */
const halfStepOf = (level: U32): F32 => u32(126).sub(level).shl(23).bitcast('f32');

/** Which half kicks are due: of the bodies whose level is `from` or more, that which ends a step and that which begins one. */
interface Kicks {
  readonly from: number;
  readonly closing: boolean;
  readonly opening: boolean;
}

/** What a body on an orbit keeps within a largest step: its orbit's velocity less the chord's, and the sum of its kicks. */
interface OnOrbit {
  readonly remainders: OutputArray<Vec3<Wide>>;
  readonly kicks: OutputArray<Wide[]>;
}

export class BlockLeapfrog extends WholeSteps {
  /** The level of the shortest step there is. A body that asks for less gets the next, which ends the run. */
  private readonly deepestLevel = this.field.frequencies ? 44 : 24;
  private readonly censusWidth = this.field.frequencies ? 64 : 32;
  private readonly levels: DeviceBuffer<U32>;
  private readonly census: DeviceBuffer<U32>;
  private readonly kick: (step: Step, kicks: Kicks) => void;
  private readonly keepMomentum?: () => Promise<void>;

  private readonly drift = this.forEachBody('drift', {}, (body, args) => {
    args.position.set(body.place, body.position.add(body.velocity.mul(body.dt)));
  });

  constructor(context: StepperContext, eta: number) {
    super(context);
    const { system, terms, softening } = this.forces;
    const { scope, table, properties, wide, n } = system;
    const levels = (this.levels = scope.buffer(u32, n));
    const census = (this.census = scope.buffer(u32, censusCopies * this.censusWidth));
    const { frequencies } = this.field;
    if (frequencies) table.include('frequencies', frequencies);

    const kicks = terms.isEmpty ? undefined : scope.buffer(tuple(wide, 3), n);
    const onOrbit = kicks && { remainders: scope.buffer(system.vector, n), kicks };
    if (kicks && mayStray(this.forces, true)) this.keepMomentum = momentumKeeper(this.forces, kicks, true);

    const parameters = {
      ...((kicks ? { remainders: output(system.vector), kicks: output(kicks.type) } : {}) as Record<never, never>),
      ...{ properties: input(properties.type), levels: output(u32), census: output(u32) },
      ...((frequencies ? { frequencies: input(f32) } : {}) as { frequencies: ReturnType<typeof input<F32>> }),
      ...{ softening: f32, from: u32, closing: u32, opening: u32 },
    };
    const kick = this.forEachBody('blockKick', parameters, (body, args) => {
      const { place, dt } = body;
      /** Chooses the body's next step, and gives half of it, in largest steps. */
      const open = (acceleration: Vec3<Wide>): F32 => {
        const ownLength = system.ownSoftening ? f32(args.properties.at(place)[1]) : args.softening;
        const fall = acceleration.mul(square(dt)).map(f32);
        const bySoftening = length(fall.div(ownLength.mul(eta * eta)));
        const byOrbit = frequencies && args.frequencies.at(place).mul(square(f32(dt).mul(pointMassMargin / eta)));
        const level = this.levelFor(byOrbit?.max(bySoftening) ?? bySoftening).max(args.from);
        args.levels.set(place, level);
        args.census.atomic('add', place.shr(7).rem(censusCopies).mul(this.censusWidth).add(level), 1);
        return halfStepOf(level);
      };
      const kickBody = (): void => {
        const own = vectorAt(args.gravity.at(place), 0).map(wide);
        const share = variable(halfStepOf(args.levels.at(place)).mul(f32(args.closing)), 'share');
        if (terms.isEmpty) {
          when(args.opening.ne(0), () => share.increase(open(own)));
          return body.set({ velocity: body.velocity.add(own.mul(dt.mul(wide(share)))) });
        }
        const { remainders, kicks } = args as typeof args & OnOrbit;
        const velocity = variable(body.velocity, 'velocity');
        const kicked = variable(zeroLike(own), 'kicked');
        const kickBy = (half: F32): void => {
          velocity.increase(own.mul(dt.mul(wide(half))));
          kicked.increase(own.mul(dt.mul(wide(half))));
        };
        when(args.closing.ne(0), () => {
          velocity.increase(remainders.at(place));
          kicked.set(vectorAt(kicks.at(place), 0));
          kickBy(share);
        });
        when(args.opening.ne(0), () => {
          const field = terms.fieldOn(terms.momentOf(args, place));
          const outside = (): Vec3<Wide> => field.acceleration({ position: body.position, velocity }, wide(0));
          const before = outside();
          const half = open(own.add(before));
          kickBy(half);
          const start = { position: body.position, velocity: velocity.get() };
          const { mean, last } = orbitStep(
            field,
            start,
            terms.dependsOnVelocity ? outside() : before,
            dt.mul(wide(half.mul(2))),
          );
          velocity.set(mean);
          remainders.set(place, last.sub(mean));
        });
        kicks.set(place, [...kicked.components]);
        body.set({ velocity });
      };
      when(args.levels.at(place).ge(args.from), kickBody);
    });
    const buffers = { ...onOrbit, properties, levels, census, frequencies: frequencies as DeviceBuffer<F32> };
    this.kick = (step, { from, closing, opening }) =>
      kick(step, { ...buffers, softening, from, closing: Number(closing), opening: Number(opening) });
  }

  /** `overshoot` is the square of the largest step over the step that a body asks for. */
  private levelFor(overshoot: F32): U32 {
    const left = variable(overshoot, 'overshoot');
    const level = variable(u32(0), 'level');
    loopWhile(
      () => left.gt(1).and(level.le(this.deepestLevel)),
      () => {
        left.set(left.mul(0.25));
        level.increase(1);
      },
    );
    return level;
  }

  protected async step(step: Step): Promise<void> {
    const { deepestLevel, censusWidth, levels } = this;
    const { device, communicator, frame } = this.forces.system;
    const populations = new Array<number>(censusWidth).fill(0);
    // The part of the step that is done, and the shallowest level whose steps end there.
    let part = 0;
    let from = 0;
    const now = (): Step => ({ ...step, time: step.time + part * step.dt });
    while (part < 1) {
      clear(device, this.census);
      this.kick(now(), { from, closing: part > 0, opening: true });
      populations.fill(0, from);
      (await this.census.read()).forEach((count, cell) => (populations[cell % censusWidth] += count));
      const ownDeepest = populations.findLastIndex((count) => count > 0);
      if (ownDeepest > deepestLevel) {
        const place = (await levels.read()).indexOf(ownDeepest);
        throw new BodyFault('step too short', place, frame.epoch + frame.time * now().time);
      }

      const deepest = Math.max(...gatherValues(communicator, ownDeepest));
      this.drift({ ...now(), dt: step.dt / 2 ** deepest }, {});
      part += 2 ** -deepest;
      from = 0;
      while (!Number.isInteger(part * 2 ** from)) from++;
      const count = populations.slice(from).reduce((sum, population) => sum + population);
      await this.field.evaluate(from === 0 ? undefined : { levels, from, count });
      this.count(count);
    }
    this.kick(now(), { from: 0, closing: true, opening: false });
    await this.keepMomentum?.();
  }
}
