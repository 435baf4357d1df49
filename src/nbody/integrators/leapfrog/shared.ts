/** Kick-drift-kick leapfrog with one step for all bodies: second order, symplectic and time-reversible. */
import { allFinite, select, u32 } from '../../../kernel/index.js';
import { noteFault } from '../stepper.js';
import type { Step } from '../whole-steps.js';
import { WholeSteps } from '../whole-steps.js';
import { mayStray, momentumKeeper } from './momentum.js';

export class Leapfrog extends WholeSteps {
  private readonly keepMomentum = mayStray(this.forces, false)
    ? momentumKeeper(this.forces, this.field.values, false)
    : undefined;

  private readonly kickAndDrift = this.forEachBody('kickAndDrift', {}, (body) => {
    const velocity = body.kicked(body.dt.mul(0.5));
    body.set({ position: body.position.add(velocity.mul(body.dt)), velocity });
  });

  private readonly kick = this.forEachBody('kick', {}, (body) => {
    body.set({ velocity: body.kicked(body.dt.mul(0.5)) });
  });

  /**
   * With no force but the bodies' own, the kick that closes a step goes with the opening of the next, which saves a pass
   * over them. One kernel does either or both, so the bits do not depend on which steps are joined.
   */
  private readonly turn = this.forEachBody('turn', { closes: u32, opens: u32 }, (body, args) => {
    const closes = args.closes.ne(0);
    const opens = args.opens.ne(0);
    const change = body.acceleration().mul(body.dt.mul(0.5));
    const closed = select(closes, body.velocity.add(change), body.velocity);
    noteFault(args.faults, closes.and(allFinite(closed).not()), args.tag.sub(args.opens), body.place);
    const velocity = select(opens, closed.add(change), closed);
    body.set({ position: select(opens, body.position.add(velocity.mul(body.dt)), body.position), velocity });
  });

  protected async step(step: Step): Promise<void> {
    const { terms, system } = this.forces;
    if (terms.isEmpty) this.turn(step, { closes: step.follows ? 1 : 0, opens: 1 });
    else this.kickAndDrift(step, {});
    await this.field.evaluate();
    await this.keepMomentum?.();
    if (!terms.isEmpty) this.kick({ ...step, time: step.time + step.dt }, {});
    else if (!step.isFollowed) this.turn(step, { closes: 1, opens: 0 });
    this.count(system.n);
  }
}
