/**
 * The work on groups that follows a block step, in stages between which all threads must wait for each other.
 *
 * Each watched body looks around. Then, with a thread each, it ends its inner step and is reviewed with its partners.
 * Where stars can collide, each group then tries its next step. No result depends on the order of the list.
 */
import { isCpu } from '../../../../device/device.js';
import type { Arguments, Thread, U32 } from '../../../../kernel/index.js';
import { barrier, bool, f64, kernel, loop, u32, uniform, variable, vec3u, when } from '../../../../kernel/index.js';
import { gridOver } from '../../../gravity/solver.js';
import { noteFault } from '../../stepper.js';
import type { HermiteBodies } from '../body.js';
import type { Time } from '../clock.js';
import { bankStart, cells, deepestLevel, readTime, shallowestAt, timeOf } from '../clock.js';
import { outcomeOfClaims } from './claims.js';
import { endStep, foreseeContact, reveal } from './inner-motion.js';
import { Neighbors } from './neighbors.js';
import { Review, deepen } from './review.js';
import type { GroupState } from './stars.js';
import type { GroupStore } from './store.js';
import { markOf, noMark, reviewedWith } from './store.js';
import { lookAround } from './surroundings.js';

/** In a watched body's step, no other may close more than this part of its distance. */
const mostClosing = 0.5;

export class Groups {
  /** Of the kernels that work on groups. */
  readonly parameters;

  constructor(
    private readonly bodies: HermiteBodies,
    private readonly store: GroupStore,
  ) {
    this.parameters = { ...bodies.parameters, ...bodies.sources.parameters, ...store.parameters };
  }

  get arguments(): Arguments<Groups['parameters']> {
    return { ...this.bodies.state, ...this.bodies.sources.buffers, ...this.store.arguments };
  }

  /** Ends the steps of a watched body and of the partners that it has won, unless it is itself another's partner. */
  private settle(state: GroupState, body: U32, bank: U32): void {
    const { bodies, store } = this;
    const { isTaken, partnerCount, tide } = outcomeOfClaims(state, body);
    const setLevel = (place: U32, level: U32): void => {
      bodies.changeLevel(state, place, level);
      state.clock.atomic('max', bankStart(bank).add(cells.deepest), level);
      noteFault(state.clock, level.gt(deepestLevel), u32(0), place);
    };

    when(isTaken.not(), () => {
      const isAlone = partnerCount.eq(0);
      const isCalm = variable(bool(true), 'isCalm');
      loop(0, partnerCount.add(1), (turn) => {
        const place = reviewedWith(state, body, turn);
        const endedLevel = state.marks.at(markOf('endedLevel', place));
        when(endedLevel.ne(noMark), () => {
          const endGroupStep = (): void => {
            const duration = f64(bodies.stepAt(state, endedLevel));
            const neighbors = new Neighbors(bodies, state, place, duration);
            loop(0, partnerCount.add(1), (other) => {
              when(other.ne(turn), () => neighbors.add(reviewedWith(state, body, other)));
            });
            isCalm.set(isCalm.and(endStep(store, state, place, duration, neighbors)));
          };
          when(state.standIn.at(place).gt(0), endGroupStep, () => isCalm.set(isCalm.and(isAlone)));
          const level = variable(state.levels.at(place), 'level');
          deepen(bodies, state, level, (dt) => dt.mul(f64(state.around.at(place).closingRate)).gt(mostClosing));
          setLevel(place, level);
        });
      });
      when(isCalm.not(), () => new Review(bodies, store, state, { body, partnerCount, tide }).run(setLevel));
    });
  }

  private foresee(state: GroupState, body: U32, now: Time): void {
    const level = state.levels.at(body);
    when(
      state.standIn
        .at(body)
        .gt(0)
        .and(level.ge(shallowestAt(now))),
      () => {
        foreseeContact(this.store, state, body, f64(this.bodies.stepAt(state, level)));
      },
    );
  }

  /** All stages, inside a kernel of one group of threads. */
  inOneGroup(state: GroupState, now: Time, thread: Thread): void {
    const { local, groupSize } = thread;
    const count = uniform(state.clock.at(cells.watched));
    const listed = (item: U32): U32 => state.marks.at(markOf('listed', item));
    when(count.gt(0), () => {
      loop(0, count, (item) => lookAround(this.bodies, this.store, state, listed(item), now, thread));
      barrier();
      when(local.eq(0), () => state.clock.set(cells.watched, 0));
      loop(local, count, (item) => this.settle(state, listed(item), u32(0)), { step: groupSize });
      barrier();
      if (this.store.hasCollisions) loop(local, state.n, (body) => this.foresee(state, body, now), { step: groupSize });
      barrier();
    });
  }

  /** A function that gives a function that queues all stages, for the time in a bank of the clock. */
  launcher(): () => (bank: number) => void {
    const { bodies, store } = this;
    const { device, n } = bodies.forces.system;
    const { processors, sharedBytes } = device.capabilities;
    const parameters = { ...this.parameters, bank: u32 };
    const lookers = isCpu(device)
      ? { groups: Math.min(processors, Math.ceil(n / 4096)), threads: 1 }
      : { groups: 2 * processors, threads: sharedBytes >= 32_768 && n > 1024 ? 512 : 64 };
    // Neighbours in the list go to different subgroups, since their paths through the code differ.
    const settlers = isCpu(device) ? lookers : { groups: 4 * processors, threads: 32 };

    const look = kernel('groupsLook', parameters, (args, thread) => {
      const count = uniform(args.clock.at(cells.watched));
      const now = readTime(args.clock, args.bank);
      const visit = (item: U32): void =>
        lookAround(bodies, store, args, args.marks.at(markOf('listed', item)), now, thread);
      loop(thread.group, count, visit, { step: lookers.groups });
      when(thread.id.eq(0), () => args.clock.set(cells.listed, count));
    });
    const settle = kernel('groupsSettle', parameters, (args, { id, group, local }) => {
      const count = args.clock.at(cells.listed);
      const visit = (item: U32): void => this.settle(args, args.marks.at(markOf('listed', item)), args.bank);
      loop(local.mul(settlers.groups).add(group), count, visit, { step: settlers.groups * settlers.threads });
      when(id.eq(0).and(count.gt(0)), () => {
        args.clock.set(cells.watched, 0);
        args.clock.set(cells.hasWatched, 1);
      });
    });
    const foresee = kernel('groupsForesee', parameters, (args, { id }) => {
      when(id.lt(args.n).and(args.clock.at(cells.listed).gt(0)), () =>
        this.foresee(args, id, readTime(args.clock, args.bank)),
      );
    });

    return () => {
      const banks = [0, 1].map((bank) => ({ ...this.arguments, bank }));
      return (bank) => {
        device.launch(look, lookers, banks[bank]);
        device.launch(settle, settlers, banks[bank]);
        if (store.hasCollisions) device.launch(foresee, gridOver(n), banks[bank]);
      };
    };
  }

  /** A function that puts the stars of all groups in the table, once their centres have been moved to a time. */
  revealer(): (time: readonly number[]) => void {
    const { bodies, store } = this;
    const { device, n } = bodies.forces.system;
    const revealAll = kernel('groupsReveal', { ...this.parameters, time: vec3u }, (args, { id }) => {
      when(id.lt(args.n), () => {
        const level = args.levels.at(id);
        const duration = bodies.stepAt(args, level).mul(bodies.partAt(level, timeOf(args.time), false));
        when(args.standIn.at(id).gt(0), () => reveal(store, args, id, f64(duration)));
      });
    });
    return (time) => device.launch(revealAll, gridOver(n), { ...this.arguments, time });
  }
}
