/** NVRTC and hiprtc, which have the same calls, and a disk cache of what they compile. */
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { LibraryHandle } from 'koffi';
import { RunError } from '../../errors.js';
import { cacheFolder } from '../cache-folder.js';
import type { Native } from '../native.js';
import { handleFrom, textFrom } from '../native.js';

export interface Compiler {
  /** Machine code, or for NVRTC with a `compute_` architecture, PTX. */
  compile(source: string, architecture: string): Buffer;
  readonly version: string;
}

export function runtimeCompiler(library: LibraryHandle, prefix: 'nvrtc' | 'hiprtc'): Compiler {
  const describe = library.func(`const char *${prefix}GetErrorString(int)`) as Native<string>;
  const call = (name: string, parameters: string, ...args: unknown[]): void => {
    const status = (library.func(`int ${prefix}${name}(${parameters})`) as Native)(...args);
    if (status !== 0) throw new RunError(`${prefix}${name} failed: ${describe(status)}`);
  };
  const [major, minor] = [new Int32Array(1), new Int32Array(1)];
  call('Version', 'void *, void *', major, minor);

  function compile(source: string, architecture: string): Buffer {
    const creation = 'void *, const char *, const char *, int, void *, void *';
    const program = handleFrom((out) => call('CreateProgram', creation, out, source, 'kernel.cu', 0, null, null));
    const sizeOf = (part: string): number =>
      Number(handleFrom((out) => call(`Get${part}Size`, 'void *, void *', program, out)));
    try {
      const options = [prefix === 'nvrtc' ? `--gpu-architecture=${architecture}` : `--offload-arch=${architecture}`];
      call('CompileProgram', 'void *, int, const char **', program, options.length, options);
      const part = prefix === 'hiprtc' ? 'Code' : architecture.startsWith('compute_') ? 'PTX' : 'CUBIN';
      const code = Buffer.alloc(sizeOf(part));
      call(`Get${part}`, 'void *, void *', program, code);
      return code;
    } catch (error) {
      const log = textFrom(sizeOf('ProgramLog'), (out) => call('GetProgramLog', 'void *, void *', program, out));
      throw new RunError(`${(error as Error).message}\n${log}`);
    } finally {
      call('DestroyProgram', 'void *', BigUint64Array.of(program));
    }
  }
  return { compile, version: `${prefix} ${major[0]}.${minor[0]}` };
}

const digest = (data: string | Buffer): Buffer => createHash('sha256').update(data).digest();

/**
 * What `compile` gives, kept on disk under `key`. An entry starts with its own digest, since a driver may crash on
 * damaged code. The cache only saves time, so one that cannot be read or written is no error.
 */
export function cached(key: string, compile: () => Buffer): Buffer {
  const path = join(cacheFolder(), digest(key).toString('hex'));
  try {
    const entry = readFileSync(path);
    if (digest(entry.subarray(32)).equals(entry.subarray(0, 32))) return Buffer.from(entry.subarray(32));
  } catch {
    // Not there yet.
  }
  const code = compile();
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(`${path}.${process.pid}`, Buffer.concat([digest(code), code]));
    renameSync(`${path}.${process.pid}`, path);
  } catch {
    // A read-only home, as on many clusters.
  }
  return code;
}
