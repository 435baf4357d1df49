/** Geomview's OFF, as text: the counts, then a line for each vertex and each face. Colours and normals are passed over. */
import type { ByteSource } from '../../io/source.js';
import type { MeshBuilder } from './builder.js';
import { NumberRow, forEachLine } from './lines.js';

/** The counts may follow on the same line, in some collections with no space before them. */
export const offKeyword = /^(?:ST)?C?N?(4?n?)OFF(?![a-z])/i;

export async function readOff(source: ByteSource, mesh: MeshBuilder): Promise<void> {
  const row = new NumberRow(mesh);
  let counts: { vertices: number; faces: number } | undefined;

  function readHeader(line: string): void {
    const [keyword = '', dimension] = offKeyword.exec(line) ?? [];
    if (dimension) mesh.fail(`${keyword} is not three-dimensional`);
    if (/binary/i.test(line)) mesh.fail('binary OFF is not read; save the mesh as text OFF or as PLY');
    if (keyword === line) return;
    const { values, length } = row.read(line.slice(keyword.length));
    if (length < 2 || length > 3) mesh.fail('expected the numbers of vertices, faces and edges');
    counts = { vertices: mesh.count(values[0], 'vertices'), faces: mesh.count(values[1], 'faces') };
  }

  await forEachLine(source, mesh, (line) => {
    if (!counts) return readHeader(line);
    if (mesh.vertexCount < counts.vertices) return row.read(line).addVertex();
    if (mesh.faceCount === counts.faces) mesh.fail(`there is more after the ${counts.faces} faces of the header`);
    const { values, length } = row.read(line);
    const size = mesh.count(values[0], 'corners');
    if (length <= size) mesh.fail(`a face has ${length - 1} of its ${size} corners; the file may be cut off`);
    mesh.polygon(values, 1, size, counts.vertices);
  });
  if (!counts) return mesh.fail('the file is cut off before its counts');
  if (mesh.vertexCount < counts.vertices)
    mesh.fail(`the file is cut off after ${mesh.vertexCount} of its ${counts.vertices} vertices`);
  if (mesh.faceCount < counts.faces)
    mesh.fail(`the file is cut off after ${mesh.faceCount} of its ${counts.faces} faces`);
}
