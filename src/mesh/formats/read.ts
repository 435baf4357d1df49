/**
 * Reads a mesh, finding its format from its content. The name decides only where the content does not.
 * Curvature needs the file's vertices unsplit, in order and in float64, and loaders for rendering do not keep them so.
 */
import { VirialError } from '../../errors.js';
import { checkKeys } from '../../keys.js';
import { unpacked } from '../../io/gzip.js';
import type { ByteSource } from '../../io/source.js';
import { blobSource, bytesSource, firstBytes } from '../../io/source.js';
import type { Mesh } from '../mesh.js';
import { MeshBuilder } from './builder.js';
import { readObj } from './obj.js';
import { offKeyword, readOff } from './off.js';
import { readPly } from './ply.js';
import { binaryStlSize, readBinaryStl, readTextStl } from './stl.js';
import { weld } from './weld.js';

export interface StoredMesh extends Mesh {
  readonly format: 'obj' | 'ply' | 'off' | 'stl';
  /** The file's own counts, before polygons are split and vertices welded. */
  readonly stored: { readonly vertices: number; readonly faces: number };
}

export interface ReadMeshOptions {
  /** Joins vertices whose coordinates differ by this much at most. By default only STL's are joined, where equal. */
  readonly weld?: number;
}

type Reader = [format: StoredMesh['format'], read: (source: ByteSource, mesh: MeshBuilder) => Promise<void>];

function readerFor(source: ByteSource, start: Uint8Array): Reader | undefined {
  const named = /\.(obj|off|stl)(\.gz)?$/i.exec(source.name)?.[1].toLowerCase();
  const text = new TextDecoder().decode(start);
  const content = text.replace(/#.*/g, '').trimStart();
  if (binaryStlSize(start) === source.size) return ['stl', readBinaryStl];
  if (/^ply[ \t]*[\r\n]/i.test(content)) return ['ply', readPly];
  if (offKeyword.test(content) && named !== 'stl') return ['off', readOff];
  // The top byte of a binary STL's count is zero, and the bytes before it are not every second one, as in UTF-16.
  if (start.includes(0))
    return named === 'stl' && !/\0.\0.\0[a-z]\0/.test(text.slice(0, 20)) ? ['stl', readBinaryStl] : undefined;
  if (/^solid/i.test(content)) return ['stl', readTextStl];
  if (/^[ \t]*v[ \t]+[-+.\d]/m.test(content) || named === 'obj') return ['obj', readObj];
  return named === 'off' ? ['off', readOff] : undefined;
}

/** Whether a file is meant as a mesh, even a broken one. */
export async function isMesh(source: ByteSource): Promise<boolean> {
  return /\.(obj|ply|off|stl)(\.gz)?$/i.test(source.name) || readerFor(source, await firstBytes(source)) !== undefined;
}

export async function readMeshFrom(given: ByteSource, options: ReadMeshOptions = {}): Promise<StoredMesh> {
  checkKeys('readMesh', options, { weld: true });
  const source = await unpacked(given);
  if (source.size === 0) throw new VirialError(`${source.name} is empty`);
  const reader = readerFor(source, await firstBytes(source));
  if (!reader)
    throw new VirialError(`${source.name} is not an OBJ, PLY, OFF or STL mesh; text must be in ASCII or UTF-8`);
  const [format, read] = reader;
  const builder = new MeshBuilder(source.name);
  await read(source, builder);
  const tolerance = options.weld ?? (format === 'stl' ? 0 : undefined);
  const mesh = tolerance === undefined ? builder.finish() : weld(builder.finish(), tolerance);
  return { ...mesh, format, stored: { vertices: builder.vertexCount, faces: builder.faceCount } };
}

/** Reads OBJ, PLY, OFF or STL, which may be gzipped. `name` is what messages call it. */
export function readMesh(content: Blob | Uint8Array, name: string, options?: ReadMeshOptions): Promise<StoredMesh> {
  return readMeshFrom(content instanceof Uint8Array ? bytesSource(content, name) : blobSource(content, name), options);
}
