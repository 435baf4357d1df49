/**
 * How a run's bodies and their gravity are divided among ranks. One rank is the trivial case.
 *
 * Each rank gives and gets back its *share*: the next run of the bodies in the input's order. In between it *holds*
 * whichever bodies its decomposition gives it to work on.
 */
import type { DeviceBuffer } from '../../device/buffer.js';
import type { Wide } from '../../kernel/index.js';
import type { Communicator } from '../../ranks/communicator.js';
import { alone } from '../../ranks/communicator.js';
import type { StructureReport } from '../diagnostics/structure.js';
import { TiledSchedule } from '../gravity/direct/tiled.js';
import type { Forces, Solver } from '../gravity/solver.js';
import type { SolverChoice } from '../gravity/solvers.js';
import { solverFor } from '../gravity/solvers.js';
import type { BlockForces, Progress } from '../integrators/stepper.js';
import type { System } from '../state/system.js';
import type { Holding } from '../state/table.js';

/** Moves bodies between ranks as the work shifts. */
export interface Balancer {
  /** The stepper's own steps that may be taken before the next move. */
  stepsLeft(progress: Progress): number;
  /** Gives the system of the bodies that this rank holds next. That of `forces` must then be freed. */
  move(forces: Forces): Promise<System>;
}

export interface Decomposition {
  /** All ranks of the run. */
  readonly communicator: Communicator;
  /** The ranks whose holdings together are all the bodies, each once. */
  readonly partners: Communicator;
  /** If every rank holds all the massive bodies: those among which the test particles are divided. */
  readonly tracerRanks?: Communicator;
  readonly gravity: Solver;
  readonly blockForces: BlockForces;
  readonly balancer?: Balancer;
  /** From this rank's share to what it holds, and back. */
  distribute(share: Holding): Promise<Holding>;
  collect(held: Holding): Holding;
  /** Over ranks: of the bodies that each holds and has marked with 1, how many differ. */
  countMarked?(marks: Uint8Array): number;
  /** For a decomposition in which no rank can measure the structure by itself. */
  structure?(system: System, time: number, potential: DeviceBuffer<Wide[]>): Promise<StructureReport>;
}

export const ownBlockForces: BlockForces = (system, physics) => new TiledSchedule(system, physics, system.n);

export function oneRank(choice: SolverChoice): Decomposition {
  return {
    communicator: alone,
    partners: alone,
    gravity: solverFor(choice),
    blockForces: ownBlockForces,
    distribute: (share) => Promise.resolve(share),
    collect: (held) => held,
  };
}
