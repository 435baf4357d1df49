/** Turns bodies into the chunks of a file, in Node or a browser, and reports whatever the format cannot hold. */
import { VirialError } from '../../errors.js';
import { type KeysOf, checkKeys } from '../../keys.js';
import { type Communicator, alone } from '../../ranks/communicator.js';
import { version } from '../../version.js';
import type { Bodies, BodyRanges } from '../bodies/bodies.js';
import { type GadgetFile, gadgetPieces } from './gadget-writer.js';
import { type Share, ownShareOf, shareOf } from './grouping.js';
import { type Hdf5File, swiftBoxSide } from './hdf5-header-writer.js';
import { type Hdf5Library, withScratchFile } from './hdf5-library.js';
import { writeHdf5 } from './hdf5-writer.js';
import { type Encoding, type OutputFormat, checkEncoding } from './output-formats.js';
import { type Extra, sum } from './part.js';
import { pooledSurvey } from './pooled-survey.js';
import { type Piece, asRanges } from './ranges.js';
import { type IdSurvey, type Survey, checkNarrowing, defaultType, surveyBodies, taggedFactsOf } from './survey.js';
import { bodyNpyPieces, bodyTableChunks, bodyTextChunks } from './table-writer.js';
import { decodeMarks, encodeMarks } from './tipsy-marks.js';
import { tipsyFamilyOf, tipsyPieces } from './tipsy-writer.js';

export interface EncodeOptions extends Encoding {
  /** The options that made the bodies. HDF5 and .txt files record them, with the program's version. */
  readonly provenance?: Record<string, unknown>;
  /** Hears what the format cannot hold, one line at a time. */
  readonly onNote?: (message: string) => void;
}

export const encodeKeys: KeysOf<EncodeOptions> = {
  byteOrder: true,
  floatBits: true,
  idBits: true,
  files: true,
  compress: true,
  provenance: true,
  onNote: true,
};

export interface EncodedFile {
  /** The file from start to end. Text comes as it is made; a binary file is first put together in memory. */
  chunks(): AsyncIterable<Uint8Array | string>;
  /** For .npy, GADGET and tipsy: the same bytes as they are made, each with its place, which needs no copy in memory. */
  pieces?: () => AsyncIterable<Piece>;
  /** For HDF5: has the library write the file itself, which needs no copy of it in memory. */
  writeHdf5?: (library: Hdf5Library, path: string) => Promise<void>;
}

type Note = (message: string) => void;

/** Over several ranks, the bodies are this rank's share, and make one file of the snapshot. */
type Job = EncodeOptions & { readonly communicator: Communicator };

async function surveyFor({ communicator }: Job, ...how: Parameters<typeof surveyBodies>): Promise<Survey> {
  const own = await surveyBodies(...how);
  return communicator.size > 1 ? pooledSurvey(communicator, own) : own;
}

/** The files that this process writes, each by a function that gives its bodies. */
function sharesFor({ communicator, files = 1 }: Job): ((survey: Survey) => Share)[] {
  if (communicator.size > 1) return [ownShareOf];
  return Array.from({ length: files }, (_, index) => (survey) => shareOf(survey, index, files));
}

function noteLostColumns({ extras }: Survey, format: OutputFormat, kept: readonly Extra[], note: Note): void {
  const words = { type: 'types', softening: 'softening lengths', radius: 'radii', origin: 'origins', name: 'names' };
  for (const extra of extras) if (!kept.includes(extra)) note(`${format} cannot hold ${words[extra]}`);
}

function idWidthOf(ids: IdSurvey, idBits: Encoding['idBits'], roomy: boolean): 4 | 8 {
  if (idBits === 64 || (idBits === undefined && roomy)) return 8;
  if (ids.fit32Bits) return 4;
  if (idBits === 32) throw new VirialError('some ids are negative or above 2^32 - 1, so --id-bits 32 cannot hold them');
  return 8;
}

function noteOrder({ inOrder }: Survey, note: Note): void {
  if (!inOrder) note('bodies are put in order of type, and keep their order within each type');
}

function fileOfPieces(pieces: () => AsyncIterable<Piece>): EncodedFile {
  return {
    pieces,
    async *chunks() {
      const all: Piece[] = [];
      for await (const piece of pieces()) all.push(piece);
      for (const { bytes } of all.sort((a, b) => a.offset - b.offset)) yield bytes;
    },
  };
}

async function planGadget(
  bodies: BodyRanges,
  format: 'gadget1' | 'gadget2',
  options: Job,
  note: Note,
): Promise<[Survey, GadgetFile]> {
  const survey = await surveyFor(options, bodies, {
    groupOf: (type) => Math.min(type, 5),
    fewestGroups: 6,
    measure: true,
  });
  const { types, totals, masses, extents, ids } = survey;
  noteLostColumns(survey, format, ['type'], note);
  if (types.some((type) => type > 5)) note('GADGET has six types, so those above 5 become 5');
  noteOrder(survey, note);
  // Float32 is what other programs expect: yt 4.1 takes a float64 file without complaint, and gets wrong values.
  const { floatBits = 32, files = 1 } = options;
  if (floatBits === 32) {
    const listedMasses = masses.filter(({ common }) => common === 0);
    checkNarrowing(listedMasses, { position: extents.position, velocity: extents.velocity }, '--float-bits 64', note);
  }
  if (ids.anyNegative) note('GADGET ids are unsigned, so negative ones have 2^64 added');
  const file: GadgetFile = {
    named: format === 'gadget2',
    littleEndian: options.byteOrder !== 'big',
    realWidth: floatBits === 32 ? 4 : 8,
    idWidth: idWidthOf(ids, options.idBits, false),
    files,
    massTable: totals.map((count, type) => (count > 0 ? masses[type].common : 0)),
  };
  if ((3 * file.realWidth * sum(totals)) / files >= 2 ** 32)
    note('blocks pass 4 GiB, which few other programs read; --files splits them');
  return [survey, file];
}

function encodeGadget(bodies: BodyRanges, format: 'gadget1' | 'gadget2', options: Job, note: Note): EncodedFile[] {
  let plan: Promise<[Survey, GadgetFile]> | undefined;
  return sharesFor(options).map((shareIn) =>
    fileOfPieces(async function* () {
      const [survey, file] = await (plan ??= planGadget(bodies, format, options, note));
      yield* gadgetPieces(survey, shareIn(survey), file);
    }),
  );
}

/** Each body has room for three bytes of the facts. */
function noteLostFacts(survey: Survey, note: Note): void {
  const { n, units, cosmology } = survey.bodies;
  const kept = decodeMarks(encodeMarks(taggedFactsOf(survey), n))!;
  const cannot = `a tipsy file of ${n} ${n === 1 ? 'body' : 'bodies'} cannot hold`;
  if (units && !kept.units) note(`${cannot} these units; read it back with --G ${units.G}`);
  else if (units?.si && !kept.units?.si) note(`${cannot} the sizes of these units, only their G`);
  const isLost = ([key, value]: [string, number]): boolean => value !== 0 && !kept.cosmology?.[key as 'redshift'];
  if (Object.entries(cosmology ?? {}).some(isLost)) note(`${cannot} all the cosmological parameters`);
}

async function planTipsy(bodies: BodyRanges, note: Note): Promise<Survey> {
  const survey = await surveyBodies(bodies, { groupOf: tipsyFamilyOf, fewestGroups: 3, measure: true });
  const { position, velocity, softening } = survey.extents;
  checkNarrowing(survey.masses, { position, velocity, softening }, 'HDF5', note);
  noteLostColumns(survey, 'tipsy', ['type', 'softening'], note);
  noteLostFacts(survey, note);
  if (survey.types.some((type) => ![0, 1, 4].includes(type))) {
    note(
      'tipsy has only gas (type 0), dark matter (1) and stars (4): types 2 and 3 become stars, and those above 4 dark matter',
    );
  }
  noteOrder(survey, note);
  if (!survey.inOrder || !survey.ids.countFromZero) note('tipsy cannot hold ids; read back, the bodies count from 0');
  return survey;
}

function encodeTipsy(bodies: BodyRanges, options: EncodeOptions, note: Note): EncodedFile {
  let plan: Promise<Survey> | undefined;
  return fileOfPieces(async function* () {
    yield* tipsyPieces(await (plan ??= planTipsy(bodies, note)), options.byteOrder === 'little');
  });
}

type Hdf5Format = 'hdf5' | 'arepo' | 'swift';

async function planHdf5(
  bodies: BodyRanges,
  format: Hdf5Format,
  options: Job,
  provenance: string,
  note: Note,
): Promise<[Survey, Hdf5File]> {
  const { floatBits = 64, files = 1, compress = false } = options;
  const measure = floatBits === 32 || format === 'swift';
  // To SWIFT the other types are gas, a zoom's background, sinks, stars and black holes, and most need options to be read.
  const groupOf = (type: number): number => (format === 'swift' ? defaultType : type);
  const survey = await surveyFor(options, bodies, { groupOf, fewestGroups: 6, measure });
  if (floatBits === 32) checkNarrowing(survey.masses, survey.extents, '--float-bits 64', note);
  noteOrder(survey, note);
  if (format === 'swift' && survey.extents.position.anyNegative && !bodies.cosmology?.boxSize) {
    const half = swiftBoxSide(survey) / 2;
    note(
      "SWIFT's box starts at the origin, so readers that crop to it, such as yt, miss the bodies with negative coordinates; " +
        `give SWIFT itself the parameter InitialConditions:shift: [${half}, ${half}, ${half}]`,
    );
  }
  if (format === 'swift' && survey.ids.anyNegative)
    note('some ids are negative, which SWIFT refuses in initial conditions');
  const file: Hdf5File = {
    layout: format === 'hdf5' ? 'gadget4' : format,
    realWidth: floatBits === 32 ? 4 : 8,
    idWidth: idWidthOf(survey.ids, options.idBits, true),
    compress,
    files,
    provenance,
  };
  return [survey, file];
}

function encodeHdf5(
  bodies: BodyRanges,
  format: Hdf5Format,
  options: Job,
  provenance: string,
  note: Note,
): EncodedFile[] {
  let plan: Promise<[Survey, Hdf5File]> | undefined;
  return sharesFor(options).map((shareIn) => {
    const write = async (library: Hdf5Library, path: string): Promise<void> => {
      const [survey, file] = await (plan ??= planHdf5(bodies, format, options, provenance, note));
      await writeHdf5(library, path, survey, shareIn(survey), file);
    };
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

/**
 * The files that hold the bodies: one, unless `options.files` asks for more. Take them one after another. The bodies are
 * first read, and most notes heard, when a file's content is asked for; they must not change until all are written.
 */
export function encodeBodies(
  source: Bodies | BodyRanges,
  format: OutputFormat,
  options: EncodeOptions = {},
): EncodedFile[] {
  checkKeys('encodeBodies', options, encodeKeys);
  checkEncoding(format, options);
  if ((options.files ?? 1) > source.n)
    throw new VirialError(`${source.n} bodies are too few for ${options.files ?? 1} file(s)`);
  return encode(asRanges(source), format, { ...options, communicator: alone });
}

/** This rank's file of a snapshot in a format that can be split. Every rank must ask for its content. */
export function encodeShare(
  share: Bodies,
  format: OutputFormat,
  options: EncodeOptions,
  communicator: Communicator,
): EncodedFile {
  const job = { ...options, files: communicator.size, communicator };
  checkEncoding(format, job);
  return encode(asRanges(share), format, job)[0];
}

function encode(bodies: BodyRanges, format: OutputFormat, options: Job): EncodedFile[] {
  const note = options.onNote ?? ((): void => undefined);
  const provenance = JSON.stringify({ program: 'virial', version, ...options.provenance }, (_, value: unknown) =>
    typeof value === 'bigint' ? String(value) : value,
  );
  switch (format) {
    case 'csv':
      return [{ chunks: () => bodyTableChunks(bodies, ',', note) }];
    case 'tsv':
      return [{ chunks: () => bodyTableChunks(bodies, '\t', note) }];
    case 'txt':
      return [{ chunks: () => bodyTextChunks(bodies, provenance, note) }];
    case 'npy':
      return [fileOfPieces(() => bodyNpyPieces(bodies))];
    case 'gadget1':
    case 'gadget2':
      return encodeGadget(bodies, format, options, note);
    case 'tipsy':
      return [encodeTipsy(bodies, options, note)];
    default:
      return encodeHdf5(bodies, format, options, provenance, note);
  }
}
