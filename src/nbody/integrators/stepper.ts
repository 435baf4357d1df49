/** What a simulation asks of an integrator. Times are internal, and count from the start of the run. */
import type { DeviceBuffer } from '../../device/buffer.js';
import type { Bool, OutputArray, U32 } from '../../kernel/index.js';
import { when } from '../../kernel/index.js';

/** How far a run has come. With the columns, it is all of an integrator's state. */
export interface Progress {
  /** Whole steps of the largest size, and the part of the next one that block steps have covered. */
  readonly whole: number;
  readonly fraction: number;
  /** Steps or block steps, and the evaluations of one body's force in them. */
  readonly steps: number;
  readonly bodySteps: number;
}

export interface Stepper {
  /** Its state on the device, beyond positions and velocities. */
  readonly columns: Readonly<Record<string, DeviceBuffer>>;
  progress: Progress;
  /** Readies the columns for the first step. */
  start(): Promise<void>;
  /** Takes up to `most` of the steps that end by `limit`, in units of the largest step. Gives whether none is left. */
  advance(limit: number, most: number): Promise<boolean>;
  /** Then brings every body to `limit` exactly. That spoils the state for further steps. */
  finish(limit: number): Promise<void>;
}

/** A body that an integrator cannot go on with. The simulation turns its place into an id, and the time into the user's. */
export class BodyFault extends Error {
  constructor(
    readonly kind: 'not finite' | 'step too short',
    readonly place: number,
    /** In units of the largest step. */
    readonly when: number,
  ) {
    super(kind);
  }
}

export const noFault = 0xffffffff;

/** Keeps in two cells the first step at which something was wrong, and the first body that it was wrong with. */
export function noteFault(cells: OutputArray<U32>, wrong: Bool, step: U32, body: U32): void {
  when(wrong, () => when(cells.atomic('min', 0, step).ge(step), () => cells.atomic('min', 1, body)));
}
