/** Goes through a page as its reader would: saves its files, types its commands, and compares what they print. */
import { spawnSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { expect } from 'vitest';
import { hasFfmpeg, requireAll } from '../support.js';
import { inputs } from './inputs.js';
import { blocksOf, commandsOf, textOf } from './pages.js';
import { interrupted, listings, reasonNotToRun, shrunk } from './rules.js';
import { type Printed, Terminal, python } from './terminal.js';

export interface Reading {
  terminal: Terminal;
  /** What the first command or program printed that has this text in it. */
  printedBy(text: string): Printed;
}

const works = (command: string, ...args: string[]) => requireAll || spawnSync(command, args).status === 0;

/** Whether the other programs that a page calls for are here. In CI they must be. */
export function hasToolsFor(page: string): boolean {
  const text = textOf(page);
  const modules = [...text.matchAll(/\b(astropy|rebound|matplotlib)\b/g)].map(([name]) => name);
  return (
    (!text.includes('```python') || works(python, '-c', `import ${['numpy', ...modules].join()}`)) &&
    (!/^mpirun /m.test(text) || works('mpirun', '--version')) &&
    (!/^virial .*\.mp4/m.test(text) || hasFfmpeg)
  );
}

const number = /-?\d+(?:,\d{3})*(?:\.\d+)?(?:e[+-]?\d+)?/g;

/** What a smaller run on another device prints too: the label of a summary's row, or a sentence less its figures. */
const wordsOf = (text: string) =>
  text
    .replace(number, '#')
    .replace(/\b(cuda|hip|opencl|webgpu|native|cpu)\b/g, 'DEVICE')
    .split('\n')
    .map((line) => line.trim().split('  ')[0]);

/** A comment such as `console.log(x); // 1.25` must be right to its last digit. */
function expectStatedFigures(source: string, { stdout }: Printed): void {
  const comments = [...source.matchAll(/^console\.log\(.*\); \/\/ (-?\d.*)/gm)];
  if (comments.length === 0) return;
  const stated = comments.flatMap(([, comment]) => comment.match(number)!);
  const printed = stdout.replace(/\w+Array\(\d+\)/g, '').match(number) ?? [];
  const digits = (figure: string) => figure.split('.')[1]?.length ?? 9;
  expect(printed.map(Number), source).toEqual(stated.map((figure) => expect.closeTo(Number(figure), digits(figure))));
}

/** A viewer is stopped once it has served its page. */
async function hasServed({ stdout, stderr }: Printed): Promise<boolean> {
  const [address] = /http:\/\/127\.0\.0\.1:\d+\S*/.exec(stdout + stderr) ?? [];
  if (address) expect(await (await fetch(address)).text()).toContain('<script');
  return Boolean(address);
}

export async function type(terminal: Terminal, command: string): Promise<Printed> {
  const [, script, scriptArgs] = /^npx tsx (\S+)(.*)/.exec(command) ?? [];
  if (script) return terminal.typescript(textOf(terminal.file(script)), scriptArgs);

  const [, args] = /^virial ([^|<>&;]*)$/.exec(command) ?? [];
  if (args === undefined || args.includes('native')) {
    const known = /^(\w+=('.*?'|\S*) )*(virial|mpirun|node|printf) /;
    expect(command, 'list this in rules.ts, with the reason why it cannot run').toMatch(known);
    return terminal.shell(command);
  }
  if (args.startsWith('view')) return terminal.virial(args, hasServed);
  if (!interrupted.command.test(command)) return terminal.virial(args);
  return terminal.virial(args, () => existsSync(terminal.file(interrupted.once)));
}

export async function read(page: string): Promise<Reading> {
  const terminal = new Terminal();
  await inputs[page]?.(terminal);
  const history: (Printed & { source: string })[] = [];

  function keep(source: string, printed: Printed): void {
    expect(printed.status, `${source}\n${printed.stderr}`).toBe(interrupted.command.test(source) ? 1 : 0);
    history.push({ source, ...printed });
  }

  for (const { language, text: written, file } of blocksOf(page)) {
    const text = shrunk(page, written);
    if (file) {
      writeFileSync(terminal.file(file), text);
    } else if (language === 'sh') {
      for (const command of commandsOf(text).filter((line) => !reasonNotToRun(line))) {
        keep(command, await type(terminal, command));
        for (const [, output] of command.matchAll(/--(?:out|plot|log|summary) (?:\w+=)?(\S+\.\w+)/g)) {
          if (!interrupted.command.test(command)) expect(existsSync(terminal.file(output)), command).toBe(true);
        }
      }
    } else if (language === 'ts') {
      keep(text, await terminal.typescript(text));
      expectStatedFigures(text, history.at(-1)!);
    } else if (language === 'python') {
      keep(text, terminal.python(text));
      expect(history.at(-1)!.stdout, text).toMatch(/\d/);
    } else if (language === 'text') {
      const said = wordsOf(history.map(({ stdout, stderr }) => `${stderr}\n${stdout}`).join('\n'));
      for (const line of wordsOf(written).filter(Boolean)) expect(said).toContain(line);
    } else {
      expect(Object.keys(listings), `a block of "${language}" is neither run nor saved`).toContain(language);
    }
  }
  return { terminal, printedBy: (text) => history.find(({ source }) => source.includes(text))! };
}
