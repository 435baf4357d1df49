/**
 * Who touches whom, prepared once on the host. Vertices are renumbered along a Morton curve and faces follow their
 * lowest vertex, so a ring of neighbours lies close together in memory whatever the order of the file.
 * Corner `3 f + k` is the k-th of face f. Every sort is stable, which fixes the order of every sum.
 */
import type { Mesh } from './mesh.js';
import type { Placement } from './placement.js';

export interface Connectivity {
  /** For each vertex, its index in the mesh. All else here is in the new numbering. */
  readonly order: Uint32Array;
  /** The vertex at each corner. Faces that name a vertex twice are left out. */
  readonly triangles: Uint32Array;
  /** The corners at vertex v are `corners[starts[v]]` up to `corners[starts[v + 1]]`. */
  readonly starts: Uint32Array;
  readonly corners: Uint32Array;
}

export const nextCorner = (corner: number): number => (corner % 3 === 2 ? corner - 2 : corner + 1);
export const previousCorner = (corner: number): number => (corner % 3 === 0 ? corner + 2 : corner - 1);

/** A counting sort: the indices of `keys` by rising key, and where each key's run starts. */
export function groupBy(keys: Uint32Array, keyCount: number): { starts: Uint32Array; members: Uint32Array } {
  const starts = new Uint32Array(keyCount + 1);
  for (let k = 0; k < keys.length; k++) starts[keys[k] + 1]++;
  for (let key = 0; key < keyCount; key++) starts[key + 1] += starts[key];
  const next = starts.slice();
  const members = new Uint32Array(keys.length);
  for (let k = 0; k < keys.length; k++) members[next[keys[k]]++] = k;
  return { starts, members };
}

/** For each ten bits, the same with two zeros after each. */
const spread = Uint32Array.from({ length: 1024 }, (_, bits) => parseInt(bits.toString(2), 8));

function mortonOrder(positions: Mesh['positions'], { low, size }: Placement): Uint32Array {
  // The box leaves out the outermost faces, hence the margin.
  const cell = (vertex: number, axis: number): number =>
    spread[Math.max(0, Math.min(1023, Math.floor(128 + (768 * (positions[3 * vertex + axis] - low[axis])) / size)))];
  const keys = new Uint32Array(positions.length / 3).map((_, v) => cell(v, 0) | (cell(v, 1) << 1) | (cell(v, 2) << 2));
  const lowHalves = keys.map((key) => key & 0x7fff);
  const byLowHalf = groupBy(lowHalves, 0x8000).members;
  const highHalves = byLowHalf.map((vertex) => keys[vertex] >> 15);
  return groupBy(highHalves, 0x8000).members.map((place) => byLowHalf[place]);
}

export function connect(mesh: Mesh, placement: Placement): Connectivity {
  const order = mortonOrder(mesh.positions, placement);
  const vertexCount = order.length;
  const rank = new Uint32Array(vertexCount);
  for (let vertex = 0; vertex < vertexCount; vertex++) rank[order[vertex]] = vertex;

  const renamed = mesh.triangles.map((vertex) => rank[vertex]);
  const lowest = new Uint32Array(renamed.length / 3).map((_, face) => {
    const a = renamed[3 * face];
    const b = renamed[3 * face + 1];
    const c = renamed[3 * face + 2];
    return a === b || b === c || c === a ? vertexCount : Math.min(a, b, c);
  });
  const faces = groupBy(lowest, vertexCount + 1);
  const triangles = new Uint32Array(3 * faces.starts[vertexCount]);
  for (let face = 0; 3 * face < triangles.length; face++) {
    for (let k = 0; k < 3; k++) triangles[3 * face + k] = renamed[3 * faces.members[face] + k];
  }
  const { starts, members } = groupBy(triangles, vertexCount);
  return { order, triangles, starts, corners: members };
}
