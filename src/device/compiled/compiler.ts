/** Finds the system's C compiler, asks it about this processor, and makes shared libraries with it. */
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { cFlags } from '../../codegen/dialects/c.js';
import { VirialError } from '../../errors.js';

export interface Target {
  /** The instructions in use, such as AVX2. */
  readonly name: string;
  readonly packBytes: number;
  readonly packRegisters: number;
  readonly fusedMultiplyAdd: boolean;
}

export interface Compiler {
  /** The program and its first arguments, among them the one that names the processor. */
  readonly command: readonly string[];
  /** All that it defines: its version, and each feature of the processor. Code is cached under this. */
  readonly macros: string;
  readonly target: Target;
}

/** A compiler that takes longer than this to answer a question, or to compile, has hung. */
const mostSeconds = { answer: 20, compile: 600 };

/** Gives what the command prints. It runs in a session of its own, so that Ctrl-C reaches the run and not the compiler. */
function call([program, ...args]: readonly string[], input: string, seconds: number, folder?: string): string {
  const env = { ...process.env, ...(folder && { TMPDIR: folder }) };
  const options = { input, env, timeout: 1000 * seconds, killSignal: 'SIGKILL', detached: true } as const;
  const { status, signal, stdout, stderr, error } = spawnSync(program, args, { ...options, encoding: 'utf8' });
  if (status === 0) return stdout;
  const failure: NodeJS.ErrnoException | undefined = error;
  const code = failure?.code;
  if (code === 'ENOENT') throw new VirialError(`${program} was not found`);
  if (code === 'ETIMEDOUT') throw new VirialError(`${program} did not finish in ${seconds} s`);
  const said = (stderr ?? '').split('\n').filter(Boolean);
  const ending = status === null ? (signal ?? code) : `status ${status}`;
  throw new VirialError(`${program} failed (${said.find((line) => /error/i.test(line)) ?? said[0] ?? ending})`);
}

function targetOf(macros: string): Target | undefined {
  const has = (name: string): boolean => macros.includes(`#define __${name}__ `);
  if (!has('GNUC')) return undefined;
  if (has('aarch64')) return { name: 'NEON', packBytes: 16, packRegisters: 32, fusedMultiplyAdd: true };
  if (!has('x86_64')) return undefined;
  if (!has('AVX2') || !has('FMA')) return { name: 'SSE2', packBytes: 16, packRegisters: 16, fusedMultiplyAdd: false };
  if (!has('AVX512DQ') || !has('AVX512VL'))
    return { name: 'AVX2', packBytes: 32, packRegisters: 16, fusedMultiplyAdd: true };
  return { name: 'AVX-512', packBytes: 64, packRegisters: 32, fusedMultiplyAdd: true };
}

/** `words` are a command such as `ccache gcc`. Unless they name a processor, it compiles for this one. */
export function compilerNamed(words: readonly string[]): Compiler {
  const ask = (command: readonly string[]): Compiler => {
    const macros = call([...command, '-dM', '-E', '-x', 'c', '-'], '', mostSeconds.answer);
    const target = targetOf(macros);
    if (!target) throw new VirialError(`${words[0]} is no gcc or clang for x86-64 or ARM64`);
    return { command, macros, target };
  };
  if (words.some((word) => /^-m(arch|cpu)=/.test(word))) return ask(words);
  if (process.arch === 'x64') return ask([...words, '-march=native']);
  try {
    return ask([...words, '-mcpu=native']);
  } catch {
    // Older versions of clang do not know Apple's processors. Every ARM64 has NEON.
    return ask(words);
  }
}

/** The commands to try, in order. `VIRIAL_CC` stands alone. */
export function compilerCommands(): string[][] {
  const wordsOf = (command: string): string[] => command.trim().split(/\s+/);
  const { VIRIAL_CC: named, CC: usual } = process.env;
  if (named?.trim()) return [wordsOf(named)];
  // Without the developer tools, a Mac's `cc` opens a window that offers to install them.
  if (process.platform === 'darwin' && spawnSync('xcode-select', ['-p']).status !== 0) return [];
  return [...new Set([usual?.trim() || 'cc', 'cc', 'gcc', 'clang'])].map(wordsOf);
}

// A library stays loaded to the end, since a worker thread of Node's may go while the team that it started is running.
const linking = process.platform === 'linux' ? ['-nostartfiles', '-Wl,-z,nodelete'] : [];
export const libraryFlags = [...cFlags, '-fno-strict-aliasing', '-pipe', '-fPIC', '-shared', ...linking];

/** Compiles `source` in a folder, and gives the path of the library. */
export function compileLibrary({ command }: Compiler, source: string, folder: string): string {
  const path = join(folder, 'library.so');
  const level = command.some((word) => /^-O[0-3gs]$/.test(word)) ? [] : ['-O2'];
  call(
    [...command, ...level, ...libraryFlags, '-o', path, '-x', 'c', '-', '-pthread', '-lm'],
    source,
    mostSeconds.compile,
    folder,
  );
  return path;
}
