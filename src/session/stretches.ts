/** Evolves a run or an ensemble in stretches, each of which ends with a checkpoint: when one is due, at the end, or at a signal. */
import { RunError } from '../errors.js';
import type { AdvanceOptions } from '../nbody/run/course.js';
import type { Communicator } from '../ranks/communicator.js';
import { gatherValues } from '../ranks/communicator.js';
import type { OutputOptions, RunOptions } from './options.js';
import { usualCheckpointEvery } from './options.js';

export interface Evolving {
  /** As a message names it: "a run". */
  readonly kind: string;
  readonly communicator: Communicator;
  /** Goes on until the end, or until the signal. */
  advance(options: Required<AdvanceOptions>): Promise<void>;
  hasEnded(): boolean;
  /** Whether it must pause though no checkpoint is due. */
  hasFailed?(): boolean;
  checkpoint(): Promise<void>;
  /** The present time, and its unit if that is known. */
  now(): { time: number; unit?: string };
}

type Options = Pick<OutputOptions, 'checkpoint' | 'checkpointEvery'> & Pick<RunOptions, 'onProgress' | 'howToResume'>;

/** Throws once a signal has been dealt with. */
export async function inStretches(evolving: Evolving, options: Options, interrupted: AbortSignal): Promise<void> {
  const { checkpoint, checkpointEvery = usualCheckpointEvery } = options;
  let stoppedBy: string | undefined;
  do {
    const pause = new AbortController();
    const dueAt = checkpoint === undefined ? Infinity : performance.now() + 1000 * checkpointEvery;
    const onProgress = (time: number): void => {
      options.onProgress?.(time);
      if (evolving.hasFailed?.() || performance.now() >= dueAt) pause.abort();
    };
    await evolving.advance({ signal: AbortSignal.any([interrupted, pause.signal]), onProgress });
    const reason = typeof interrupted.reason === 'string' ? interrupted.reason : 'the program';
    stoppedBy = gatherValues(evolving.communicator, interrupted.aborted ? reason : '').find((heard) => heard);
    await evolving.checkpoint();
  } while (!evolving.hasEnded() && !stoppedBy);
  if (evolving.hasEnded()) return;

  const { time, unit } = evolving.now();
  const when = [Number(time.toPrecision(12)), unit].join(' ').trim();
  const resuming = options.howToResume ?? `it can be resumed from ${checkpoint}`;
  const next = checkpoint === undefined ? `with --checkpoint ${evolving.kind} can be resumed` : resuming;
  throw new RunError(`stopped by ${stoppedBy} at t = ${when}; ${next}`);
}
