/** Turns bodies into the chunks of a file, in Node or a browser, and reports whatever the format cannot hold. */
import { VirialError } from '../../errors.js';
import { version } from '../../version.js';
import type { Bodies } from '../bodies.js';
import { unitsNamed } from '../units.js';
import { gadgetChunks } from './gadget-writer.js';
import {
  checkNarrowing,
  groupBodies,
  idsCountFromZero,
  idsFit32Bits,
  massTableOf,
  shareOf,
  typeOf,
} from './grouping.js';
import { type Hdf5Library, withScratchFile } from './hdf5-library.js';
import { writeHdf5 } from './hdf5-writer.js';
import { type Encoding, type OutputFormat, checkEncoding } from './output-formats.js';
import { bodyCsvChunks, bodyNpyChunks, bodyTextChunks, bodyTsvChunks } from './table-writer.js';
import { tipsyChunks, tipsyFamilyOf } from './tipsy-writer.js';

export interface EncodeOptions extends Encoding {
  /** The options that made the bodies. HDF5 and .txt files record them, with the program's version. */
  readonly provenance?: Record<string, unknown>;
  /** Hears what the format cannot hold, one line at a time. */
  readonly onNote?: (message: string) => void;
}

export interface EncodedFile {
  chunks(): Iterable<Uint8Array | string> | AsyncIterable<Uint8Array>;
  /** For HDF5: has the library write the file itself, which needs no copy of it in memory. */
  writeHdf5?: (library: Hdf5Library, path: string) => Promise<void>;
}

type Note = (message: string) => void;

function noteLosses(bodies: Bodies, format: OutputFormat, note: Note): void {
  const { time, units, softening } = bodies;
  if (time !== 0 && ['csv', 'tsv', 'npy'].includes(format)) note(`${format} cannot hold the time, ${time}`);
  if (['txt', 'hdf5', 'arepo', 'swift'].includes(format)) return;
  const isGadget = format.startsWith('gadget');
  if (softening && isGadget) note(`${format} cannot hold softening lengths`);
  const { G, name } = units ?? unitsNamed('nbody');
  if (G !== unitsNamed(isGadget ? 'gadget' : 'nbody').G) {
    const isNamed = /^[a-z-]+$/.test(name) && name !== 'custom';
    note(`${format} cannot hold units; read it back with ${isNamed ? `--units ${name}` : `--G ${G}`}`);
  }
}

function idWidthOf(bodies: Bodies, idBits: Encoding['idBits'], roomy: boolean): 4 | 8 {
  if (idBits === 64 || (idBits === undefined && roomy)) return 8;
  if (idsFit32Bits(bodies)) return 4;
  if (idBits === 32) throw new VirialError('some ids are negative or above 2^32 - 1, so --id-bits 32 cannot hold them');
  return 8;
}

function encodeGadget(bodies: Bodies, named: boolean, options: EncodeOptions, note: Note): EncodedFile[] {
  if (bodies.type?.some((type) => type > 5)) note('GADGET has six types, so those above 5 become 5');
  const groups = groupBodies(bodies, 6, (type) => Math.min(type, 5), note);
  const massTable = massTableOf(bodies, groups);
  // Float32 is what other programs expect: yt 4.1 takes a float64 file without complaint, and gets wrong values.
  const { floatBits = 32 } = options;
  const listedMasses = bodies.mass.filter((_, i) => massTable[Math.min(typeOf(bodies, i), 5)] === 0);
  if (floatBits === 32)
    checkNarrowing({ ...bodies, mass: listedMasses, softening: undefined }, '--float-bits 64', note);
  if (bodies.id.some((id) => id < 0n)) note('GADGET ids are unsigned, so negative ones have 2^64 added');
  const { files = 1 } = options;
  const file = {
    named,
    littleEndian: options.byteOrder !== 'big',
    realWidth: floatBits === 32 ? 4 : 8,
    idWidth: idWidthOf(bodies, options.idBits, false),
    files,
    totals: groups.map(({ length }) => length),
    massTable,
  } as const;
  if ((3 * file.realWidth * bodies.n) / files >= 2 ** 32)
    note('blocks pass 4 GiB, which few other programs read; --files splits them');
  return Array.from({ length: files }, (_, index) => ({
    chunks: () => gadgetChunks(bodies, shareOf(groups, index, files), file),
  }));
}

function encodeTipsy(bodies: Bodies, options: EncodeOptions, note: Note): EncodedFile[] {
  checkNarrowing(bodies, 'HDF5', note);
  if (bodies.type?.some((type) => ![0, 1, 4].includes(type))) {
    note(
      'tipsy has only gas (type 0), dark matter (1) and stars (4): types 2 and 3 become stars, and those above 4 dark matter',
    );
  }
  const families = groupBodies(bodies, 3, tipsyFamilyOf, note);
  const reordered = bodies.type?.some((type, i, types) => i > 0 && tipsyFamilyOf(type) < tipsyFamilyOf(types[i - 1]));
  if (reordered || !idsCountFromZero(bodies)) note('tipsy cannot hold ids; read back, the bodies count from 0');
  return [{ chunks: () => tipsyChunks(bodies, families, options.byteOrder === 'little') }];
}

function encodeHdf5(
  bodies: Bodies,
  format: 'hdf5' | 'arepo' | 'swift',
  options: EncodeOptions,
  provenance: string,
  note: Note,
): EncodedFile[] {
  if (options.floatBits === 32) checkNarrowing(bodies, '--float-bits 64', note);
  const typeCount = bodies.type?.reduce((most, type) => Math.max(most, type + 1), 6) ?? 6;
  const groups = groupBodies(bodies, typeCount, (type) => type, note);
  if (format === 'swift' && bodies.position.some((x) => x < 0)) {
    note(
      "SWIFT's box starts at the origin, so readers that crop to it, such as yt, miss the bodies with negative coordinates",
    );
  }
  const { files = 1, compress = false } = options;
  const file = {
    layout: format === 'hdf5' ? 'gadget4' : format,
    realWidth: options.floatBits === 32 ? 4 : 8,
    idWidth: idWidthOf(bodies, options.idBits, true),
    compress,
    files,
    totals: groups.map(({ length }) => length),
    provenance,
  } as const;
  return Array.from({ length: files }, (_, index) => {
    const write = (library: Hdf5Library, path: string): Promise<void> =>
      writeHdf5(library, path, bodies, shareOf(groups, index, files), file);
    return {
      writeHdf5: write,
      async *chunks() {
        yield await withScratchFile(async (library, path) => {
          await write(library, path);
          return library.FS!.readFile(path);
        });
      },
    };
  });
}

/** The files that hold `bodies`: one, unless `options.files` asks for more. The bodies must not change until they are written. */
export function encodeBodies(bodies: Bodies, format: OutputFormat, options: EncodeOptions = {}): EncodedFile[] {
  checkEncoding(format, options);
  if ((options.files ?? 1) > bodies.n)
    throw new VirialError(`${bodies.n} bodies are too few for ${options.files ?? 1} file(s)`);
  const note = options.onNote ?? ((): void => undefined);
  const provenance = JSON.stringify({ program: 'virial', version, ...options.provenance }, (_, value: unknown) =>
    typeof value === 'bigint' ? String(value) : value,
  );
  noteLosses(bodies, format, note);
  switch (format) {
    case 'csv':
      return [{ chunks: () => bodyCsvChunks(bodies) }];
    case 'tsv':
      return [{ chunks: () => bodyTsvChunks(bodies) }];
    case 'txt':
      return [{ chunks: () => bodyTextChunks(bodies, provenance) }];
    case 'npy':
      return [{ chunks: () => bodyNpyChunks(bodies) }];
    case 'gadget1':
    case 'gadget2':
      return encodeGadget(bodies, format === 'gadget2', options, note);
    case 'tipsy':
      return encodeTipsy(bodies, options, note);
    default:
      return encodeHdf5(bodies, format, options, provenance, note);
  }
}
