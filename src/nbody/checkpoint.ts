/** Checkpoint files. docs/long-runs.md gives the layout, which every later version must go on reading. */
import { createHash } from 'node:crypto';
import type { Device } from '../device/device.js';
import { VirialError } from '../errors.js';
import { openSource, writeAtomically } from '../io/files.js';
import type { ByteSource } from '../io/source.js';
import { piecesOf, requireBytes, viewOf } from '../io/source.js';
import { version } from '../version.js';
import type { GravityOptions, SimulationOptions } from './options.js';
import type { Column, SavedRun } from './simulation.js';
import { Simulation } from './simulation.js';

const magic = 'VIRIALCK';
const formatVersion = 1;
const preambleBytes = 24;
const digestBytes = 32;
const pieceBytes = 2 ** 24;
/** Stands in a file for a force law or a potential that was a function. */
const aFunction = 'function';

const arrayTypes = { Float32Array, Float64Array, Uint32Array, Uint8Array, BigInt64Array, BigUint64Array };
type Stored = InstanceType<(typeof arrayTypes)[keyof typeof arrayTypes]>;

/** Where the run was heading, so that it can go on without being told again. */
export interface Plan {
  readonly until?: number;
  readonly every?: number;
}

interface Header extends Omit<SavedRun, 'bodies' | 'columns'> {
  readonly program: string;
  readonly plan: Plan;
  readonly bodies: Pick<SavedRun['bodies'], 'n' | 'time' | 'units'>;
  readonly arrays: readonly { name: string; type: keyof typeof arrayTypes; length: number; twoFloats?: boolean }[];
}

function* pieces({ bodies, columns, ...run }: SavedRun, plan: Plan): Generator<Uint8Array> {
  const { n, time, units, ...perBody } = bodies;
  const arrays = [
    ...Object.entries(perBody).map(([name, data]) => ({ name, data: data as Stored, twoFloats: undefined })),
    ...Object.entries(columns).map(([name, column]) => ({ name, ...column })),
  ];
  const described = arrays.map(({ name, data, twoFloats }) => ({
    name,
    type: data[Symbol.toStringTag],
    length: data.length,
    twoFloats,
  }));
  const header = { program: `virial ${version}`, ...run, plan, bodies: { n, time, units }, arrays: described };
  const text = Buffer.from(
    JSON.stringify(header, (_, value: unknown) => (typeof value === 'function' ? aFunction : value)),
  );

  const preamble = Buffer.alloc(preambleBytes);
  preamble.write(magic);
  preamble.writeUInt32LE(formatVersion, 8);
  preamble.writeUInt32LE(text.length, 12);
  const total = arrays.reduce((sum, { data }) => sum + data.byteLength, preambleBytes + text.length + digestBytes);
  preamble.writeBigUInt64LE(BigInt(total), 16);
  yield preamble;
  yield text;
  for (const { data } of arrays) {
    for (let done = 0; done < data.byteLength; done += pieceBytes) {
      yield new Uint8Array(data.buffer, data.byteOffset + done, Math.min(pieceBytes, data.byteLength - done));
    }
  }
}

function* withDigest(content: Iterable<Uint8Array>): Generator<Uint8Array> {
  const hash = createHash('sha256');
  for (const piece of content) yield (hash.update(piece), piece);
  yield hash.digest();
}

export function writeSavedRun(path: string, saved: SavedRun, plan: Plan): Promise<void> {
  return writeAtomically(path, withDigest(pieces(saved, plan)));
}

/** Checks the whole file before anything in it is believed, and gives the length of its header. */
async function verify(source: ByteSource): Promise<number> {
  const refuse = (problem: string): never => {
    throw new VirialError(`${source.name}: ${problem}`);
  };
  const start = Buffer.from(await source.read(0, Math.min(source.size, preambleBytes)));
  if (!magic.startsWith(start.toString('latin1', 0, magic.length)))
    refuse('this is no checkpoint; a file of bodies goes to virial run');
  requireBytes(source, preambleBytes + digestBytes, 'a checkpoint');
  const view = viewOf(start);
  const format = view.getUint32(8, true);
  if (format !== formatVersion)
    refuse(`its format version is ${format}; it is damaged, or needs a newer virial than ${version}`);
  const total = Number(view.getBigUint64(16, true));
  if (source.size !== total)
    refuse(`it ends at byte ${source.size} and should end at byte ${total}; use an earlier checkpoint`);

  const hash = createHash('sha256');
  for await (const piece of piecesOf({ ...source, size: total - digestBytes }, pieceBytes)) hash.update(piece);
  if (!hash.digest().equals(await source.read(total - digestBytes, digestBytes))) {
    refuse('its checksum is wrong, so it is damaged; use an earlier checkpoint');
  }
  return view.getUint32(12, true);
}

/** What a checkpoint cannot hold, or what may change on the way. */
export type ResumeOptions = Pick<SimulationOptions, 'precision' | 'external'> & Pick<GravityOptions, 'softeningKind'>;

export async function readSavedRun(path: string, options: ResumeOptions = {}): Promise<SavedRun & { plan: Plan }> {
  const source = await openSource(path);
  const headerBytes = await verify(source);
  const { arrays, ...header } = JSON.parse(
    new TextDecoder().decode(await source.read(preambleBytes, headerBytes)),
  ) as Header;

  const perBody: Record<string, Stored> = {};
  const columns: Record<string, Column> = {};
  let offset = preambleBytes + headerBytes;
  for (const { name, type, length, twoFloats } of arrays) {
    const data = new arrayTypes[type](length);
    for (let done = 0; done < data.byteLength; done += pieceBytes) {
      const piece = await source.read(offset + done, Math.min(pieceBytes, data.byteLength - done));
      new Uint8Array(data.buffer, done, piece.length).set(piece);
    }
    offset += data.byteLength;
    if (twoFloats === undefined) perBody[name] = data;
    else columns[name] = { twoFloats, data: data as Column['data'] };
  }

  const stored = header.settings;
  const { precision = stored.precision, external = stored.external, softeningKind = stored.softeningKind } = options;
  if ([softeningKind, ...external].includes(aFunction)) {
    throw new VirialError(
      `${path}: this run has a force law or a potential of its own; give that function again to readCheckpoint()`,
    );
  }
  const settings = { ...stored, precision, external, softeningKind };
  return { ...header, settings, bodies: { ...header.bodies, ...perBody } as SavedRun['bodies'], columns };
}

/** Replaces the file, whole or not at all, with all that it takes to go on with the run. */
export async function writeCheckpoint(path: string, simulation: Simulation): Promise<void> {
  await writeSavedRun(path, await simulation.save(), {});
}

/** Goes on with a run, on any device. On the same device it gives the bits that the unbroken run would have. */
export async function readCheckpoint(device: Device, path: string, options: ResumeOptions = {}): Promise<Simulation> {
  return Simulation.restore(device, await readSavedRun(path, options));
}
