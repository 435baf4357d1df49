/**
 * Checks the commands and options in a page's sentences and tables. A whole command is run, at the sizes of `rules.ts`.
 * A fragment goes through the program's parser, less its placeholders: `run --plot`, `--gravity pm`, `--escape R`.
 */
import { type } from './reader.js';
import { foreignOptions, onlyParsed, reasonNotToRun, shrunk } from './rules.js';
import type { Terminal } from './terminal.js';

/** A capital word, a list of alternatives, or dots. */
const placeholder = /(?<![\w-])[A-Z][A-Z\d]*\b|\||\.\.\./;

/** The parser takes any word for these, and their help lists the right ones. */
const listedInHelp = ['--device', '--model', '--units', '--to-units', '--format', '--imf'];

/** The help of each command, by its words, such as `cayman run`. */
export type Helps = Map<string, string>;

export async function helpsOf(terminal: Terminal, words: string[] = []): Promise<Helps> {
  const { stdout } = await terminal.parse([...words, '--help']);
  const helps = new Map([[words.join(' '), stdout]]);
  if (!/^Usage: .* \[command\]/.test(stdout)) return helps;
  for (const [, name] of stdout.matchAll(/^ {2}(?!help|virial)([a-z]+) /gm)) {
    for (const entry of await helpsOf(terminal, [...words, name])) helps.set(...entry);
  }
  return helps;
}

interface Phrase {
  /** The words before the first option. */
  words: string[];
  options: { flag: string; value?: string }[];
}

function phraseOf(text: string): Phrase {
  const [head, ...tails] = ` ${text}`.split(/ (?=--)/);
  const options = tails.map(
    (tail) => /^(?<flag>[\w-]+)(?:[ =](?<value>.*))?/.exec(tail)!.groups as Phrase['options'][0],
  );
  return { words: head.split(' ').filter(Boolean), options };
}

const mentions = (help: string, word: string) => help.split(/[^\w-]+/).includes(word);

/** Why this command does not take the phrase, if it does not. What a fragment leaves out is no fault. */
async function refusal(terminal: Terminal, help: string, { words, options }: Phrase): Promise<string | undefined> {
  const unknown = options.find(({ flag }) => !new RegExp(`^ {2}(-\\w, )?${flag} `, 'm').test(help));
  if (unknown) return `there is no option ${unknown.flag}`;
  const literal = options.filter(({ value }) => value !== undefined && !placeholder.test(value));
  const unlisted = literal.find(({ flag, value }) => listedInHelp.includes(flag) && !mentions(help, value!));
  if (unlisted) return `${unlisted.flag} has no ${unlisted.value}`;
  const args = [
    ...words.filter((word) => !placeholder.test(word)),
    ...literal.flatMap(({ flag, value }) => [flag, ...value!.split(' ')]),
  ];
  const { status, stderr } = await terminal.parse(args);
  return status === 0 || /^(error: (missing required argument|required option)|Usage: )/.test(stderr)
    ? undefined
    : stderr;
}

async function faultInFragment(terminal: Terminal, helps: Helps, text: string): Promise<string | undefined> {
  const { words, options } = phraseOf(text);
  if (words.length > 0) {
    const help = helps.get(words.slice(0, 2).join(' ')) ?? helps.get(words[0]);
    return help ? refusal(terminal, help, { words, options }) : `there is no command ${words[0]}`;
  }
  // Bare options are right if any one command takes them all.
  const refusals = new Set<string>();
  for (const [command, help] of helps) {
    const why = await refusal(terminal, help, { words: command.split(' ').filter(Boolean), options });
    if (!why) return undefined;
    refusals.add(why);
  }
  return [...refusals].join('; ');
}

export type Treatment = 'run' | 'parsed';

/** `virial run` alone is the command's name. Code that is not virial's command line gets no treatment. */
export function treatmentOf(helps: Helps, span: string): Treatment | undefined {
  if (foreignOptions.includes(span)) return undefined;
  const [first, ...rest] = span.split(' ');
  if (first !== 'virial') return /^--\w/.test(first) || (helps.has(first) && rest.length > 0) ? 'parsed' : undefined;
  if (rest.length === 0) return undefined;
  const isWhole = !helps.has(rest.join(' ')) && !placeholder.test(span);
  return isWhole && !reasonNotToRun(span) && !onlyParsed.some(([pattern]) => pattern.test(span)) ? 'run' : 'parsed';
}

/** What is wrong with this piece of a page's code, if anything is. */
export async function faultIn(
  terminal: Terminal,
  helps: Helps,
  page: string,
  span: string,
): Promise<string | undefined> {
  const treatment = treatmentOf(helps, span);
  if (!treatment) return undefined;
  // As it is written, since the smaller size would hide a bad one.
  const fault = await faultInFragment(terminal, helps, span.replace(/^virial /, ''));
  if (fault || treatment === 'parsed') return fault;
  const { status, stderr } = await type(terminal, shrunk(page, span));
  return status === 0 ? undefined : `status ${status}: ${stderr}`;
}
