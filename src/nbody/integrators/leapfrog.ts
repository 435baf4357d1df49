/** Kick-drift-kick leapfrog with one step for all bodies: second order, symplectic and time-reversible. */
import { allFinite, input, kernel, output, u32, when } from '../../kernel/index.js';
import type { Forces, Solver } from '../gravity/solver.js';
import { gridOver } from '../gravity/solver.js';
import { noteFault } from './stepper.js';
import { WholeSteps } from './whole-steps.js';

export class Leapfrog extends WholeSteps {
  private readonly kick: (dt: number, tag: number, thenDrift: boolean) => void;

  constructor(forces: Forces, solver: Solver, dt: number) {
    super(forces, solver, dt);
    const { device, position, velocity, vector, wide, n } = forces.system;
    const buffers = { gravity: this.field.values, position, velocity, faults: this.faults };
    const state = {
      gravity: input(buffers.gravity.type),
      position: output(vector),
      velocity: output(vector),
      faults: output(u32),
    };
    const kick = kernel('kick', { ...state, dt: wide, thenDrift: u32, tag: u32, n: u32 }, (args, { id }) => {
      when(id.lt(args.n), () => {
        const start = args.position.at(id);
        const kicked = args.velocity.at(id).add(this.accelerationOf(args.gravity, start, id).mul(args.dt.mul(0.5)));
        args.velocity.set(id, kicked);
        when(args.thenDrift.ne(0), () => args.position.set(id, start.add(kicked.mul(args.dt))));
        noteFault(args.faults, allFinite([start, kicked]).not(), args.tag, id);
      });
    });
    this.kick = (dt, tag, thenDrift) =>
      device.launch(kick, gridOver(n), { ...buffers, dt, thenDrift: Number(thenDrift), tag, n });
  }

  protected async step(dt: number, tag: number): Promise<void> {
    this.kick(dt, tag, true);
    await this.field.evaluate();
    this.kick(dt, tag, false);
    this.count(this.forces.system.n);
  }
}
