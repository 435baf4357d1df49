/** Bodies from and to files on disk. Node only; read.ts and write.ts do the same over bytes. */
import { createWriteStream, existsSync, statSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { RunError } from '../../errors.js';
import { openSource, replaceAtomically } from '../../io/files.js';
import type { Bodies, BodyRanges } from '../bodies.js';
import { type Hdf5Library, causeOf, mountInMemory, started } from './hdf5-library.js';
import type { Host } from './inputs.js';
import { outputFormat, outputPaths } from './output-formats.js';
import { type BodyReader, type ReadOptions, openBodies } from './read.js';
import { type EncodeOptions, type EncodedFile, encodeBodies } from './write.js';

export { outputFormat };

export interface WriteOptions extends EncodeOptions {
  /** By default, the one that the extension stands for. */
  readonly format?: string;
}

/** The build of h5wasm that works on real files. */
const diskLibrary = async (): Promise<Hdf5Library> => started(await import('h5wasm/node'));

const disk: Host = {
  openSibling: async (name) => (existsSync(name) ? openSource(name) : undefined),
  async mountHdf5(source, use) {
    const isPipe = !statSync(source.name).isFile();
    return isPipe ? mountInMemory(source, use) : use(await diskLibrary(), resolve(source.name));
  },
};

/** A snapshot in several files may go by its name without a number. */
function firstFileOf(path: string): string {
  return [path, outputPaths(path, 2)[0], `${path}.0.hdf5`].find((candidate) => existsSync(candidate)) ?? path;
}

/** Opens files of bodies, so that any range of them can be read. Several inputs are joined. */
export async function openBodyFiles(paths: string | readonly string[], options: ReadOptions = {}): Promise<BodyReader> {
  const sources = [];
  for (const path of [paths].flat()) sources.push(await openSource(firstFileOf(path)));
  return openBodies(sources, options, disk);
}

/** Reads every body, in the files' own units. The format is found from the content. Several inputs are joined. */
export async function readBodies(
  paths: string | readonly string[],
  options: ReadOptions = {},
): Promise<Bodies & { format: string }> {
  const reader = await openBodyFiles(paths, options);
  return { ...(await reader.read()), format: reader.format };
}

async function writeHdf5File(
  write: NonNullable<EncodedFile['writeHdf5']>,
  temporary: string,
  path: string,
): Promise<void> {
  // Node's errors for a folder that is missing or closed are plainer than the library's.
  await writeFile(temporary, '', { flag: 'wx' });
  try {
    await write(await diskLibrary(), resolve(temporary));
  } catch (error) {
    const trace = error instanceof Error ? error.message : '';
    const codes = { ENOSPC: /No space left/, EDQUOT: /Quota exceeded/i, EFBIG: /File too large/ };
    const code = Object.entries(codes).find(([, pattern]) => pattern.test(trace))?.[0];
    throw Object.assign(new RunError(`cannot write ${path}: ${causeOf(error)}`), { code });
  }
}

/** Writes the bodies whole or not at all, gzipped if the name ends in `.gz`. They must not change until this resolves. */
export async function writeBodies(path: string, bodies: Bodies | BodyRanges, options: WriteOptions = {}): Promise<void> {
  if ('read' in bodies) bodies = await bodies.read(0, bodies.n);
  const onNote = (message: string): void => options.onNote?.(`${path}: ${message}`);
  const files = encodeBodies(bodies, outputFormat(path, options.format), { ...options, onNote });
  await replaceAtomically(outputPaths(path, files.length), (temporary, index) => {
    const file = files[index];
    if (/\.gz$/i.test(path))
      return pipeline(file.chunks(), createGzip(), createWriteStream(temporary, { flags: 'wx' }));
    if (file.writeHdf5) return writeHdf5File(file.writeHdf5, temporary, path);
    return writeFile(temporary, file.chunks(), { flag: 'wx' });
  });
}
