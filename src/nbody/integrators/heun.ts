/**
 * Heun's second-order Runge-Kutta method: an Euler step, then the mean of the slopes at its two ends.
 * Positions change only between evaluations of the forces, so no body ever sees another half moved.
 */
import { allFinite, input, kernel, output, u32, when } from '../../kernel/index.js';
import type { Forces, Solver } from '../gravity/solver.js';
import { gridOver } from '../gravity/solver.js';
import { noteFault } from './stepper.js';
import { WholeSteps } from './whole-steps.js';

export class Heun extends WholeSteps {
  private readonly stages: ((dt: number, tag: number) => void)[];

  constructor(forces: Forces, solver: Solver, dt: number) {
    super(forces, solver, dt);
    const { system } = forces;
    const { device, position, velocity, vector, wide, n } = system;
    const halfKicks = system.buffer('half kicks', vector, n);
    const buffers = { gravity: this.field.values, position, velocity, halfKicks, faults: this.faults };
    const state = {
      position: output(vector),
      velocity: output(vector),
      halfKicks: output(vector),
      faults: output(u32),
    };
    const parameters = { gravity: input(buffers.gravity.type), ...state, dt: wide, tag: u32, n: u32 };

    const euler = kernel('eulerStage', parameters, (args, { id }) => {
      when(id.lt(args.n), () => {
        const start = args.position.at(id);
        args.halfKicks.set(id, this.accelerationOf(args.gravity, start, id).mul(args.dt.mul(0.5)));
        args.position.set(id, start.add(args.velocity.at(id).mul(args.dt)));
      });
    });
    // x1 = x0 + dt (v0 + (v0 + dt a0)) / 2, and v1 = v0 + dt (a0 + a(x0 + dt v0)) / 2.
    const average = kernel('averageStage', parameters, (args, { id }) => {
      when(id.lt(args.n), () => {
        const [trial, firstKick] = [args.position.at(id), args.halfKicks.at(id)];
        const secondKick = this.accelerationOf(args.gravity, trial, id).mul(args.dt.mul(0.5));
        const end = [trial.add(firstKick.mul(args.dt)), args.velocity.at(id).add(firstKick.add(secondKick))];
        args.position.set(id, end[0]);
        args.velocity.set(id, end[1]);
        noteFault(args.faults, allFinite(end).not(), args.tag, id);
      });
    });
    this.stages = [euler, average].map(
      (stage) => (dt, tag) => device.launch(stage, gridOver(n), { ...buffers, dt, tag, n }),
    );
  }

  protected async step(dt: number, tag: number): Promise<void> {
    for (const stage of this.stages) {
      stage(dt, tag);
      await this.field.evaluate();
    }
    this.count(2 * this.forces.system.n);
  }
}
