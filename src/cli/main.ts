#!/usr/bin/env node
/** The `virial` program. Commands load the library only when they run, which keeps `--help` quick. */
import { Command, CommanderError } from 'commander';
import { version } from '../version.js';
import { register as bench } from './commands/bench.js';
import { register as binaries } from './commands/binaries.js';
import { register as cayman } from './commands/cayman.js';
import { register as cholesky } from './commands/cholesky.js';
import { register as combine } from './commands/combine.js';
import { register as convert } from './commands/convert.js';
import { register as curvature } from './commands/curvature.js';
import { register as demo } from './commands/demo.js';
import { register as devices } from './commands/devices.js';
import { register as elements } from './commands/elements.js';
import { register as ensemble } from './commands/ensemble.js';
import { register as forces } from './commands/forces.js';
import { register as halos } from './commands/halos.js';
import { register as info } from './commands/info.js';
import { register as lab } from './commands/lab.js';
import { register as make } from './commands/make.js';
import { register as matmul } from './commands/matmul.js';
import { register as plot } from './commands/plot.js';
import { register as power } from './commands/power.js';
import { register as profile } from './commands/profile.js';
import { register as render } from './commands/render.js';
import { register as resume } from './commands/resume.js';
import { register as run } from './commands/run.js';
import { register as view } from './commands/view.js';
import { reportFailure, speaks } from './report.js';

// A reader such as `head` may go before the output ends, which is no failure. The work and its files still get finished.
process.stderr.on('error', () => {});
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') reportFailure(new Error(`cannot write to standard output: ${error.message}`));
});

const program = new Command('virial')
  .description('Gravitational N-body simulation on any GPU or CPU.')
  .version(version)
  .configureOutput(speaks ? {} : { writeOut: () => {}, writeErr: () => {} })
  .exitOverride();

const commands = {
  'Set up:': [make, combine, convert, info],
  'Run:': [run, resume, ensemble, demo],
  'Measure:': [forces, elements, profile, binaries, power, halos],
  'Look:': [view, plot, render],
  'This machine:': [devices, bench],
  'Other uses of the kernel toolkit:': [lab, matmul, cholesky, curvature, cayman],
};
for (const [heading, group] of Object.entries(commands)) {
  program.commandsGroup(heading);
  for (const register of group) register(program);
}

try {
  await program.parseAsync(process.argv.length > 2 ? process.argv : [...process.argv, 'demo']);
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else reportFailure(error);
  // A launcher ends all ranks when one fails, so the silent ones give rank 0 time to speak.
  if (!speaks) await new Promise((resolve) => setTimeout(resolve, 1000));
}
