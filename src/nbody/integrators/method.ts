/** What a method of integration tells the rest of the program. `methods.ts` lists them. */
import type { Regime } from '../bodies/bodies.js';
import type { SpaceKind } from '../space/space.js';
import type { Survey } from '../state/survey.js';
import type { Stepper, StepperContext, Steps } from './stepper.js';

/** What a method asks of a run. A run that cannot give it is refused before it starts. */
export interface Needs {
  /** Derivatives of the force, which only the built-in direct sum gives. */
  readonly jerk?: boolean;
  /** Every body on every rank. */
  readonly allBodies?: boolean;
  /** Every massive body on every rank. Test particles are divided. */
  readonly massiveBodies?: boolean;
  /** Bodies that do not feel each other, so that each rank keeps its share. */
  readonly independent?: boolean;
  /** Softening in a crowd, as its steps do not follow close encounters. */
  readonly softening?: boolean;
  /** The kinds of space that it can step in. By default, open space alone. */
  readonly spaces?: readonly SpaceKind[];
  /** Newton's own law, summed directly and in float64. */
  readonly pointMasses?: boolean;
}

/** What a method chooses its steps by. */
export interface StepRequest extends Partial<Steps> {
  readonly regime: Regime;
  readonly survey: Survey;
  /** The least softening length. */
  readonly softening: number;
}

export interface StepChoice extends Steps {
  /** The energy error beyond which these steps have lost their accuracy. */
  readonly tolerance: number;
  /** Whether they are the user's, and may be longer than the method would have chosen. */
  readonly coarse: boolean;
}

export interface Method {
  /** As `--integrator` and checkpoints have it. */
  readonly name: string;
  /** A line for `--help`: what it is, and its defaults. */
  readonly summary: string;
  readonly needs: Needs;
  /** Whether it finds events along its steps, and takes forces that go by a body's orbit about another. */
  readonly forPlanets?: boolean;
  /** Whether it can take tight groups out of its steps. It then finds the collisions in them. */
  readonly regularizes?: boolean;
  /** Whether it chooses steps below `dt`, though it has no eta. */
  readonly adapts?: boolean;
  /** Fills in the steps that the user left open, and refuses those that have no meaning for it. */
  settle(request: StepRequest): StepChoice;
  create(context: StepperContext): Stepper;
}
