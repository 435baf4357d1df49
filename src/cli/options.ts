/** Parsers for option values, and the options that every command shares. */
import { type Command, InvalidArgumentError } from 'commander';

function numberWhere(expected: string, holds: (value: number) => boolean): (text: string) => number {
  return (text) => {
    const value = text.trim() === '' ? NaN : Number(text);
    if (!Number.isFinite(value) || !holds(value)) throw new InvalidArgumentError(`Give ${expected}.`);
    return value;
  };
}

export const finite = numberWhere('a number', () => true);
export const positive = numberWhere('a number above 0', (value) => value > 0);
export const nonNegative = numberWhere('a number, 0 or more', (value) => value >= 0);
export const whole = numberWhere('a whole number, 0 or more', (value) => Number.isSafeInteger(value) && value >= 0);
export const counting = numberWhere('a whole number, 1 or more', (value) => Number.isSafeInteger(value) && value > 0);

export function bodyId(text: string): bigint {
  if (!/^\s*-?\d+\s*$/.test(text)) throw new InvalidArgumentError('An id is a whole number.');
  return BigInt(text);
}

export const bodyIds = (text: string): bigint[] => text.split(',').map(bodyId);

export interface CommonFlags {
  device: string;
  threads?: number;
  json?: boolean;
}

/** Adds a command with the options that all have, and an example at the end of its help. */
export function defineCommand(parent: Command, usage: string, description: string, example: string): Command {
  return parent
    .command(usage)
    .description(description)
    .option(
      '--device <name>',
      'auto, cuda, hip, opencl, webgpu, opengl, native or cpu, with an optional :INDEX',
      'auto',
    )
    .option('--threads <n>', 'threads for the CPU device (default: one per core)', counting)
    .option('--json', 'print one JSON object on stdout')
    .addHelpText('after', `\nExample:\n  ${example}`);
}
