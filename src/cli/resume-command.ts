/** The command that goes on with a run that was stopped. */
import type { OutputFlags } from './run-options.js';

const shellWord = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

/** It names the same device, outputs and page, none of which a checkpoint holds. */
export function resumeCommand(checkpoint: string, flags: OutputFlags): string {
  const { snapshots, log, events, summary, out, format, plot, threads, checkpointEvery, host, port } = flags;
  const device = flags.device === 'auto' ? undefined : flags.device;
  const outputs = {
    checkpoint,
    'checkpoint-every': checkpointEvery,
    snapshots,
    log,
    events,
    summary,
    out,
    format,
    plot,
  };
  const words = Object.entries({ ...outputs, device, threads, host, port }).flatMap(([name, value]) =>
    value === undefined ? [] : [`--${name}`, String(value)],
  );
  if (flags.split !== undefined) words.push(flags.split ? '--split' : '--no-split');
  if (flags.view) words.push('--view');
  return ['virial', 'resume', checkpoint.replace(/^-/, './-'), ...words].map(shellWord).join(' ');
}
