/**
 * Rings as fans: a vertex, then its neighbours in turn, so that each face after the first costs one more index.
 * A ring is one fan unless it has a gap, is not a manifold or has too many faces. Every corner is in exactly one fan.
 */
import type { Connectivity } from '../connectivity.js';
import { nextCorner, previousCorner } from '../connectivity.js';

export interface Fans {
  /** Fan f is `vertices[starts[f]]` up to `vertices[starts[f + 1]]`: the centre, and one more than it has faces. */
  readonly vertices: Uint32Array;
  readonly starts: Uint32Array;
  /** The fans of vertex v are from `ofVertex[v]` up to `ofVertex[v + 1]`. */
  readonly ofVertex: Uint32Array;
}

export function fansOf({ order, triangles, starts: cornerStarts, corners }: Connectivity, mostVertices: number): Fans {
  const vertices = new Uint32Array(3 * corners.length);
  const starts = new Uint32Array(corners.length + 1);
  const ofVertex = new Uint32Array(order.length + 1);
  // For each neighbour of the present centre, a stack of the unused corners whose face begins with it.
  const top = new Int32Array(order.length).fill(-1);
  const below = new Int32Array(corners.length);
  const endsAround = new Int32Array(order.length).fill(-1);
  let [fanCount, used] = [0, 0];

  const walk = (center: number, neighbor: number): void => {
    while (top[neighbor] >= 0) {
      const end = used + mostVertices;
      vertices[used++] = center;
      vertices[used++] = neighbor;
      while (top[neighbor] >= 0 && used < end) {
        const corner = top[neighbor];
        top[neighbor] = below[corner];
        neighbor = vertices[used++] = triangles[previousCorner(corner)];
      }
      starts[++fanCount] = used;
    }
  };

  for (let center = 0; center < order.length; center++) {
    const [first, last] = [cornerStarts[center], cornerStarts[center + 1]];
    for (let k = first; k < last; k++) {
      const neighbor = triangles[nextCorner(corners[k])];
      below[corners[k]] = top[neighbor];
      top[neighbor] = corners[k];
      endsAround[triangles[previousCorner(corners[k])]] = center;
    }
    // An open ring is walked from its loose end, so that it stays whole.
    for (let k = first; k < last; k++) {
      const neighbor = triangles[nextCorner(corners[k])];
      if (endsAround[neighbor] !== center) walk(center, neighbor);
    }
    for (let k = first; k < last; k++) walk(center, triangles[nextCorner(corners[k])]);
    ofVertex[center + 1] = fanCount;
  }
  return { vertices: vertices.slice(0, used), starts: starts.slice(0, fanCount + 1), ofVertex };
}
