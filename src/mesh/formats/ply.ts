/** PLY (Turk 1994), as text or in either byte order. Elements and properties other than the surface are passed over. */
import type { ByteSource } from '../../io/source.js';
import { requireBytes, viewOf } from '../../io/source.js';
import type { MeshBuilder } from './builder.js';
import { NumberRow, forEachLine } from './lines.js';
import type { Element, NumberFormat, PlyHeader } from './ply-header.js';
import { readPlyHeader } from './ply-header.js';

type NextNumber = (format: NumberFormat) => number;

/** The function that takes one row of an element from `next`, and adds what it holds to the mesh. */
function rowReader(
  { name, properties }: Element,
  { elements }: PlyHeader,
  mesh: MeshBuilder,
): (next: NextNumber) => void {
  const find = (isList: boolean, ...names: string[]): number => {
    const index = properties.findIndex((it) => names.includes(it.name) && isList === Boolean(it.lengthFormat));
    return index >= 0 ? index : mesh.fail(`the element ${name} has no property ${names[0]}`);
  };
  const vertexCount = elements.find((element) => element.name === 'vertex')?.count ?? 0;
  const axes = name === 'vertex' ? ['x', 'y', 'z'].map((axis) => find(false, axis)) : undefined;
  const indices = name === 'face' || name === 'tristrips' ? find(true, 'vertex_indices', 'vertex_index') : -1;
  const scalars = new Float64Array(properties.length);
  const corners: number[] = [];

  /** Every second triangle of a strip is wound backwards, and -1 starts another strip. */
  function addStrips(size: number): void {
    for (let k = 0, run = 0; k < size; k++) {
      run = corners[k] === -1 ? 0 : run + 1;
      const [a, b] = run % 2 === 1 ? [k - 2, k - 1] : [k - 1, k - 2];
      if (run >= 3) mesh.polygon([corners[a], corners[b], corners[k]], 0, 3, vertexCount);
    }
  }

  return (next) => {
    for (let index = 0; index < properties.length; index++) {
      const { format, lengthFormat } = properties[index];
      if (!lengthFormat) {
        scalars[index] = next(format);
        continue;
      }
      const size = mesh.count(next(lengthFormat), 'entries in a list');
      for (let k = 0; k < size; k++) corners[k] = next(format);
      if (index !== indices) continue;
      if (name === 'face') mesh.polygon(corners, 0, size, vertexCount);
      else addStrips(size);
    }
    if (axes) mesh.vertex(scalars[axes[0]], scalars[axes[1]], scalars[axes[2]]);
  };
}

type Part = Element & { readonly read: (next: NextNumber) => void };

async function readText(source: ByteSource, header: PlyHeader, parts: Part[], mesh: MeshBuilder): Promise<void> {
  const row = new NumberRow(mesh);
  let [part, done, taken] = [0, 0, 0];
  const next = (): number =>
    taken < row.length
      ? row.values[taken++]
      : mesh.fail(`a ${parts[part].name} has too few numbers; the file may be cut off`);
  await forEachLine(source, mesh, (line) => {
    if (mesh.place <= header.lines) return;
    if (part === parts.length) mesh.fail('there is more after the elements of the header');
    row.read(line);
    taken = 0;
    parts[part].read(next);
    if (taken < row.length) mesh.fail(`a ${parts[part].name} has ${row.length} numbers, but the header gives ${taken}`);
    if (++done === parts[part].count) [part, done] = [part + 1, 0];
  });
  if (part < parts.length)
    mesh.fail(`the file is cut off after ${done} of the ${parts[part].count} rows of ${parts[part].name}`);
}

async function readBinary(source: ByteSource, header: PlyHeader, parts: Part[], mesh: MeshBuilder): Promise<void> {
  const leastRow = ({ properties }: Part): number =>
    properties.reduce((sum, { format, lengthFormat }) => sum + (lengthFormat ?? format).bytes, 0);
  const least = parts.reduce((sum, part) => sum + part.count * leastRow(part), header.bytes);
  requireBytes(source, least, 'the least that its header promises');
  const bytes = await source.read(0, source.size);
  const view = viewOf(bytes);
  const littleEndian = header.encoding === 'binary_little_endian';
  let at = header.bytes;
  mesh.unit = 'byte';
  for (const { name, count, read } of parts) {
    const next: NextNumber = (format) => {
      if (at + format.bytes > bytes.length) requireBytes(source, at + format.bytes, `a ${name}`);
      at += format.bytes;
      return format.read(view, at - format.bytes, littleEndian);
    };
    for (let row = 0; row < count; row++) {
      mesh.place = at;
      read(next);
    }
  }
  mesh.place = at;
  if (bytes.subarray(at).some((byte) => byte > 32)) mesh.fail('there is more after the elements of the header');
}

export async function readPly(source: ByteSource, mesh: MeshBuilder): Promise<void> {
  const header = await readPlyHeader(source, mesh);
  const parts = header.elements
    .filter(({ count }) => count > 0)
    .map((element) => ({ ...element, read: rowReader(element, header, mesh) }))
    .filter(({ properties }) => properties.length > 0);
  await (header.encoding === 'ascii' ? readText : readBinary)(source, header, parts, mesh);
}
