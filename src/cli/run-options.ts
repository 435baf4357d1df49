/** The options that `run` and `resume` share: how far to go, and what to write. */
import type { Command } from 'commander';
import { usualCheckpointEvery } from '../session/options.js';
import { type RedshiftFlags, addRedshiftOptions } from './box.js';
import type { CommonFlags } from './options.js';
import { finite, nonNegative, positive, whole } from './options.js';
import { measured } from './quantities.js';
import { addServeOptions, type ServeFlags } from './viewing.js';

export interface OutputFlags extends CommonFlags, ServeFlags, RedshiftFlags {
  until?: number;
  steps?: number;
  out?: string;
  format?: string;
  split?: boolean;
  snapshots?: string;
  every?: number;
  log?: string;
  events?: string;
  summary?: string;
  checkpoint?: string;
  checkpointEvery?: number;
  plot?: string;
  overwrite?: boolean;
  view?: boolean;
}

export function addCheckpointOptions(command: Command): Command {
  const interval = `the wall time between checkpoints (default: ${usualCheckpointEvery})`;
  return command
    .option('--checkpoint <file>', 'written at intervals, at the end, and on Ctrl-C or SIGTERM')
    .option('--checkpoint-every <seconds>', interval, nonNegative);
}

export function addOutputOptions(command: Command): Command {
  command
    .optionsGroup('End and outputs:')
    .option('--until <T>', 'the end time, as in 2 or 500Myr; an earlier one runs backward', measured('time', finite))
    .addOption(command.createOption('--steps <K>', 'or so many steps of --dt').argParser(whole).conflicts('until'))
    .option('--out <file>', 'the final state: .csv, .txt, .hdf5, .gadget, .tipsy or .npy')
    .option('--format <name>', 'the format of --out and of snapshots (default: by the extension of --out, or hdf5)')
    .option('--split', 'under MPI, a file for each rank, in HDF5 or GADGET (default: from 4,194,304 bodies)')
    .option('--no-split', 'one file, however many bodies')
    .option('--snapshots <folder>', 'a numbered series, with --every')
    .option('--every <T>', 'the time between snapshots and between rows of the log', measured('time', positive))
    .option('--log <file.csv>', 'energies, momenta and radii at each output time')
    .option('--events <file.csv>', 'each collision, escape and encounter');
  addCheckpointOptions(command)
    .option('--plot <file>', 'a picture of the final state: .png or .svg')
    .option('--overwrite', "replace another run's log, series and checkpoint")
    .option('--view', 'serve a page that shows the run as it goes');
  return addServeOptions(addRedshiftOptions(command));
}
