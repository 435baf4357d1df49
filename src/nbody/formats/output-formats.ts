/** The formats that bodies can be written in, and the choices that each offers. Light enough for `--help` to load. */
import { VirialError } from '../../errors.js';

export interface Encoding {
  /** GADGET is little-endian by default, and tipsy big-endian ("standard"; little-endian is "native"). */
  readonly byteOrder?: 'little' | 'big';
  /** By default 64 in HDF5, and 32 in GADGET files. */
  readonly floatBits?: 32 | 64;
  /** By default 64, except in a GADGET file whose ids all fit in 32. */
  readonly idBits?: 32 | 64;
  /** The number of files to spread a snapshot over. */
  readonly files?: number;
  /** Deflates the datasets of an HDF5 file. */
  readonly compress?: boolean;
}

const flags = {
  byteOrder: '--byte-order',
  floatBits: '--float-bits',
  idBits: '--id-bits',
  files: '--files',
  compress: '--compress',
};
const gadget = ['byteOrder', 'floatBits', 'idBits', 'files'] as const;
const hdf5 = ['floatBits', 'idBits', 'files', 'compress'] as const;

const choices = {
  csv: [],
  tsv: [],
  txt: [],
  npy: [],
  gadget1: gadget,
  gadget2: gadget,
  hdf5,
  arepo: hdf5,
  swift: hdf5,
  tipsy: ['byteOrder'],
} satisfies Record<string, readonly (keyof Encoding)[]>;

export type OutputFormat = keyof typeof choices;
export const outputFormats = Object.keys(choices) as readonly OutputFormat[];

const synonyms = new Map<string, OutputFormat>([
  ['gadget', 'gadget1'],
  ['gadget4', 'hdf5'],
  ['h5', 'hdf5'],
  ['text', 'txt'],
]);

const unknownFormat = (format: string): VirialError =>
  new VirialError(`there is no format called "${format}"; choose one of ${outputFormats.join(', ')}`);

/** The format called `format`, or else the one that the path's extension, before any `.gz`, stands for. */
export function outputFormat(path: string, format?: string): OutputFormat {
  const name = (format ?? /\.(\w+?)(?:\.gz)?$/i.exec(path)?.[1] ?? '').toLowerCase();
  const found = synonyms.get(name) ?? outputFormats.find((known) => known === name);
  if (found) return found;
  if (format !== undefined) throw unknownFormat(format);
  throw new VirialError(
    `cannot tell a format from the name ${path}; end it in .csv, .tsv, .txt, .hdf5, .gadget, .tipsy or .npy, or give --format`,
  );
}

/** Whether a snapshot in this format may be in several files. */
export const canBeSplit = (format: OutputFormat): boolean => (choices[format] as readonly string[]).includes('files');

export function checkEncoding(format: OutputFormat, encoding: Encoding): void {
  if (!outputFormats.includes(format)) throw unknownFormat(format);
  const offered: readonly string[] = choices[format];
  for (const key of Object.keys(flags) as (keyof Encoding)[]) {
    if (encoding[key] !== undefined && !offered.includes(key))
      throw new VirialError(`${flags[key]} does not apply to the format ${format}`);
  }
  const values = { byteOrder: ['little', 'big'], floatBits: [32, 64], idBits: [32, 64] };
  for (const [key, allowed] of Object.entries<unknown[]>(values)) {
    const value = encoding[key as keyof typeof values];
    if (value !== undefined && !allowed.includes(value)) {
      throw new VirialError(`${key} is ${JSON.stringify(value)}, but must be ${allowed.join(' or ')}`);
    }
  }
  const { files = 1 } = encoding;
  if (!Number.isInteger(files) || files < 1 || files > 10_000)
    throw new VirialError('--files must be a whole number from 1 to 10000');
}

/** The names of a snapshot's files, as GADGET numbers them: snap.0, snap.1... or snap.0.hdf5, snap.1.hdf5... */
export function outputPaths(path: string, files = 1): string[] {
  if (files === 1) return [path];
  // yt takes the first dot in a name for the one before the number.
  const stem = path.replace(/\.gadget[12]?(?=(?:\.gz)?$)/i, '');
  return Array.from({ length: files }, (_, index) =>
    stem.replace(/(?:\.hdf5|\.h5)?(?:\.gz)?$/i, (end) => `.${index}${end}`),
  );
}
