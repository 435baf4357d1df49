/** Wavefront OBJ. Only `v` and `f` matter: a vertex is never split by its texture coordinates or normals. */
import { quoted } from '../../io/cells.js';
import type { ByteSource } from '../../io/source.js';
import type { MeshBuilder } from './builder.js';
import { NumberRow, forEachLine, wordsOf } from './lines.js';

/** A backslash continues a statement on the next line, except where it may be part of a name. */
const endsInName = /^(?:o|g|mtllib|usemtl)\s/;

export async function readObj(source: ByteSource, mesh: MeshBuilder): Promise<void> {
  const row = new NumberRow(mesh);
  // A face may name a vertex that comes later, so the highest index is checked at the end.
  const highest = { index: 0, line: 0 };
  let continued = '';

  function readFace(text: string): void {
    if (!row.tryPlain(text)) {
      const words = wordsOf(text);
      const odd = words.find((word) => !/^[+-]?\d+(\/[+-]?\d*){0,2}$/.test(word));
      if (odd !== undefined) mesh.fail(`${quoted(odd)} is not a corner, such as 7, 7/2 or 7/2/5`);
      if (words.length > row.values.length) row.values = new Float64Array(words.length);
      words.forEach((word, k) => (row.values[k] = parseInt(word, 10)));
      row.length = words.length;
    }
    const { values, length } = row;
    for (let k = 0; k < length; k++) {
      const index = values[k];
      if (index === 0 || index < -mesh.vertexCount || index >= 2 ** 32 || !Number.isInteger(index))
        mesh.fail(`the vertex index ${index} is out of range: the vertices so far are 1 to ${mesh.vertexCount}`);
      if (index > highest.index) [highest.index, highest.line] = [index, mesh.place];
      values[k] = index < 0 ? mesh.vertexCount + index : index - 1;
    }
    mesh.polygon(values, 0, length, Infinity);
  }

  await forEachLine(source, mesh, (part) => {
    const line = continued + part;
    const isOneLetter = line.length === 1 || line[1] === ' ' || line[1] === '\t' || line[1] === '\xa0';
    const keyword = isOneLetter ? line[0].toLowerCase() : '';
    continued = line.endsWith('\\') && !endsInName.test(line) ? `${line.slice(0, -1)} ` : '';
    if (continued) return;
    if (keyword === 'v') row.read(line.slice(2)).addVertex();
    else if (keyword === 'f') readFace(line.slice(2));
    // Passing over a damaged vertex would shift every index after it.
    else if (/^(?:[vf][^a-z_]|[^a-z])/i.test(line)) mesh.fail(`${quoted(line)} is not a statement of OBJ`);
  });
  if (continued) mesh.fail('the file is cut off after a backslash');
  if (highest.index > mesh.vertexCount) {
    mesh.place = highest.line;
    mesh.fail(`the vertex index ${highest.index} is out of range: the vertices are 1 to ${mesh.vertexCount}`);
  }
}
