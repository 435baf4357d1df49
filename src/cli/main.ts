#!/usr/bin/env node
/** The `virial` program. Commands load the library only when they run, which keeps `--help` quick. */
import { readdirSync } from 'node:fs';
import { Command, CommanderError } from 'commander';
import { VirialError } from '../errors.js';
import { version } from '../version.js';

const program = new Command('virial')
  .description('Gravitational N-body simulation on any GPU or CPU.')
  .version(version)
  .exitOverride();

for (const file of readdirSync(new URL('commands', import.meta.url))) {
  if (file.endsWith('.d.ts')) continue;
  const { register } = (await import(`./commands/${file}`)) as { register: (program: Command) => void };
  register(program);
}

try {
  await program.parseAsync(process.argv.length > 2 ? process.argv : [...process.argv, 'demo']);
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : 2;
  } else {
    console.error(process.env.VIRIAL_DEBUG || !(error instanceof Error) ? error : `error: ${error.message}`);
    process.exitCode = error instanceof VirialError ? 2 : 1;
  }
}
