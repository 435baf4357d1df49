/** Bodies from and to files on disk. Node only; read.ts and write.ts do the same over bytes. */
import { createReadStream, createWriteStream, existsSync, statSync } from 'node:fs';
import { appendFile, open, rm, writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { RunError, VirialError } from '../../errors.js';
import { openSource, replaceAtomically, writeAt } from '../../io/files.js';
import { checkKeys } from '../../keys.js';
import { type Communicator, barrier, shareOf } from '../../ranks/communicator.js';
import type { Bodies, BodyRanges } from '../bodies/bodies.js';
import { type Hdf5Library, causeOf, mountInMemory, started } from './hdf5-library.js';
import { type Host, siblingNames } from './inputs.js';
import { outputFormat, outputPaths } from './output-formats.js';
import { type Piece, asRanges } from './ranges.js';
import { type BodyReader, type ReadOptions, openBodies, readKeys } from './read.js';
import { Spool } from './spool.js';
import { type EncodeOptions, type EncodedFile, encodeBodies, encodeKeys, encodeShare } from './write.js';

export { outputFormat };

export interface WriteOptions extends EncodeOptions {
  /** By default, the one that the extension stands for. */
  readonly format?: string;
  /** For ranges that are slow to give: asks for each once, and keeps a copy beside the output for any further passes. */
  readonly readOnce?: boolean;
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
export function firstFileOf(path: string): string {
  return [path, outputPaths(path, 2)[0], `${path}.0.hdf5`].find((candidate) => existsSync(candidate)) ?? path;
}

/**
 * Every file on disk that reading these inputs would touch, with all the parts of a snapshot in several files.
 * It reads only headers, and nothing from a pipe. An input that does not exist is left out.
 */
export async function filesOf(paths: string | readonly string[]): Promise<string[]> {
  const files = new Set<string>();
  for (const path of [paths].flat().map(firstFileOf)) {
    if (files.has(path) || !existsSync(path)) continue;
    files.add(path);
    if (!statSync(path).isFile()) continue;
    for await (const name of siblingNames(await openSource(path), disk)) {
      if (!existsSync(name)) break;
      files.add(name);
    }
  }
  return [...files];
}

/** Opens files of bodies, so that any range of them can be read. Several inputs are joined. */
export async function openBodyFiles(paths: string | readonly string[], options: ReadOptions = {}): Promise<BodyReader> {
  checkKeys('openBodyFiles', options, readKeys);
  const sources = [];
  for (const path of [paths].flat()) sources.push(await openSource(firstFileOf(path)));
  return openBodies(sources, options, disk);
}

/** Reads every body, in the files' own units. The format is found from the content. Several inputs are joined. */
export async function readBodies(
  paths: string | readonly string[],
  options: ReadOptions = {},
): Promise<Bodies & { format: string; unitsAssumed: boolean }> {
  checkKeys('readBodies', options, readKeys);
  const reader = await openBodyFiles(paths, options);
  return { ...(await reader.read()), format: reader.format, unitsAssumed: reader.unitsAssumed };
}

/** The same for one table, whose column `system` tells the systems of an ensemble apart. Each rank reads its run of rows. */
export async function readWithSystems(
  path: string,
  options: ReadOptions,
  communicator: Communicator,
): Promise<Bodies & { system: Float64Array }> {
  const reader = await openBodies(await openSource(firstFileOf(path)), options, disk, { withSystems: true });
  const { start, end } = shareOf(communicator, reader.n);
  return (await reader.read(start, end)) as Bodies & { system: Float64Array };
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
    if (error instanceof VirialError || error instanceof RunError) throw error;
    // The library passes its reasons through a file in /tmp, so a full disk leaves it with none. Node's own write,
    // of more than any chunk, then fails as the library's did, and says why.
    await appendFile(temporary, new Uint8Array(1 << 23));
    throw new RunError(`cannot write ${path}: ${causeOf(error)}`);
  }
}

async function writePieces(pieces: AsyncIterable<Piece>, temporary: string): Promise<void> {
  const file = await open(temporary, 'wx');
  try {
    for await (const { offset, bytes } of pieces) await writeAt(file, offset, bytes);
  } finally {
    await file.close();
  }
}

function writePlain(file: EncodedFile, temporary: string, path: string): Promise<void> {
  if (file.writeHdf5) return writeHdf5File(file.writeHdf5, temporary, path);
  if (file.pieces) return writePieces(file.pieces(), temporary);
  return writeFile(temporary, file.chunks(), { flag: 'wx' });
}

async function writeGzipped(file: EncodedFile, temporary: string, path: string): Promise<void> {
  const pack = (content: AsyncIterable<Uint8Array | string>): Promise<void> =>
    pipeline(content, createGzip(), createWriteStream(temporary, { flags: 'wx' }));
  if (!file.writeHdf5 && !file.pieces) return pack(file.chunks());
  // A binary file is not made from start to end, as gzip needs it.
  const plain = `${temporary}.plain`;
  try {
    await writePlain(file, plain, path);
    await pack(createReadStream(plain, { highWaterMark: 1 << 20 }));
  } finally {
    await rm(plain, { force: true });
  }
}

/**
 * Writes the bodies whole or not at all, gzipped if the name ends in `.gz`. They must not change until this resolves.
 * Ranges are asked for one at a time, of at most 2^18 bodies, and none is used once the next has been asked for.
 */
export async function writeBodies(
  path: string,
  bodies: Bodies | BodyRanges,
  options: WriteOptions = {},
): Promise<void> {
  checkKeys('writeBodies', options, { format: true, readOnce: true, ...encodeKeys });
  const { format: formatName, readOnce, ...encoding } = options;
  const format = outputFormat(path, formatName);
  const onNote = (message: string): void => options.onNote?.(`${path}: ${message}`);
  const takesOnePass = ['csv', 'tsv', 'txt'].includes(format);
  const spool = readOnce && !takesOnePass ? new Spool(asRanges(bodies)) : undefined;
  const files = encodeBodies(spool?.ranges ?? bodies, format, { ...encoding, onNote });
  const write = /\.gz$/i.test(path) ? writeGzipped : writePlain;
  try {
    await replaceAtomically(outputPaths(path, files.length), async (temporary, index) => {
      if (index === 0) await spool?.fill(`${temporary}.bodies`);
      await write(files[index], temporary, path);
    });
  } finally {
    await spool?.remove();
  }
}

/** Writes this rank's share as its own file of a snapshot. No file gets its name until all are whole. */
export async function writeOwnFile(
  path: string,
  share: Bodies,
  options: WriteOptions,
  communicator: Communicator,
): Promise<void> {
  checkKeys('writeBodies', options, { format: true, readOnce: true, ...encodeKeys });
  const { rank, size } = communicator;
  const onNote = (message: string): void => void (rank === 0 && options.onNote?.(`${path}: ${message}`));
  const file = encodeShare(share, outputFormat(path, options.format), { ...options, onNote }, communicator);
  const write = /\.gz$/i.test(path) ? writeGzipped : writePlain;
  const own = outputPaths(path, size)[rank];
  await replaceAtomically(
    [own],
    (temporary) => write(file, temporary, own),
    () => barrier(communicator),
  );
  barrier(communicator);
  // An older file of that very name would be read in place of these.
  if (rank === 0) await rm(path, { force: true });
  barrier(communicator);
}
