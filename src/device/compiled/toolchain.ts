/** Turns C into a loaded library: from this process's own, from the cache, or through the compiler. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { LibraryHandle } from 'koffi';
import { VirialError } from '../../errors.js';
import { koffi } from '../native.js';
import { entryName, inPrivateFolder, readEntry, workplaces, writeEntry } from './cache.js';
import type { Compiler } from './compiler.js';
import { compileLibrary, compilerCommands, compilerNamed, libraryFlags } from './compiler.js';
import { runtimeSource } from './runtime.js';

export interface Toolchain {
  readonly compiler: Compiler;
  readonly runtime: LibraryHandle;
}

const loaded = new Map<string, LibraryHandle>();

/** What `work` gives in the first private folder where it succeeds. A disk may be full, or forbid running code. */
function somewhere<T>(work: (folder: string) => T): T {
  let failure: unknown;
  for (const workplace of workplaces()) {
    try {
      return inPrivateFolder(workplace, work);
    } catch (error) {
      failure ??= error;
    }
  }
  throw new VirialError((failure as Error | undefined)?.message ?? 'there is no private folder to work in; set TMPDIR');
}

function load(code: Buffer): LibraryHandle {
  return somewhere((folder) => {
    const path = join(folder, 'library.so');
    writeFileSync(path, code, { mode: 0o700 });
    return koffi().load(path);
  });
}

function loadCached(name: string): LibraryHandle | undefined {
  const code = readEntry(name);
  try {
    return code && load(code);
  } catch {
    // Another machine made it, with a newer C library.
    return undefined;
  }
}

export function libraryOf(compiler: Compiler, source: string): LibraryHandle {
  const name = entryName(JSON.stringify([compiler.command, compiler.macros, libraryFlags, source]));
  let library = loaded.get(name) ?? loadCached(name);
  if (!library) {
    const code = somewhere((folder) => readFileSync(compileLibrary(compiler, source, folder)));
    library = load(code);
    writeEntry(name, code);
  }
  loaded.set(name, library);
  return library;
}

const advice = 'install gcc or clang with the C library’s headers, or name one in VIRIAL_CC';
const found = new Map<string, Toolchain>();

/** The first compiler whose code loads. Where there is none, the error says what was wrong with each. */
export function findToolchain(): Toolchain {
  if (process.platform === 'win32') throw new VirialError('it needs Linux or macOS; on Windows, use WSL');
  koffi();
  const problems = new Set<string>();
  for (const words of compilerCommands()) {
    const key = words.join(' ');
    try {
      const compiler = found.get(key)?.compiler ?? compilerNamed(words);
      const toolchain = { compiler, runtime: libraryOf(compiler, runtimeSource) };
      found.set(key, toolchain);
      return toolchain;
    } catch (error) {
      problems.add((error as Error).message);
    }
  }
  throw new VirialError(`no C compiler works here${problems.size ? ': ' : ''}${[...problems].join(', ')}; ${advice}`);
}
