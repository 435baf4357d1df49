/** Counts what is irregular in a mesh. None of it stops the estimate, but values nearby mean less. */
import type { Connectivity } from './connectivity.js';
import { nextCorner, previousCorner } from './connectivity.js';
import { flatness } from './face.js';

export interface Defects {
  /** Triangles no higher than the rounding of their coordinates. They add nothing. */
  readonly zeroAreaFaces: number;
  /** Vertices of no triangle with an area. All their values are 0. */
  readonly unusedVertices: number;
  /** Edges of one triangle only, and of more than two. */
  readonly boundaryEdges: number;
  readonly nonManifoldEdges: number;
  /** Edges whose two triangles disagree about which side is outside. */
  readonly misorientedEdges: number;
}

type EdgeDefects = Pick<Defects, 'boundaryEdges' | 'nonManifoldEdges' | 'misorientedEdges'>;

function edgeDefects({ order, triangles, starts, corners }: Connectivity): EdgeDefects {
  const found = { boundaryEdges: 0, nonManifoldEdges: 0, misorientedEdges: 0 };
  const [leaving, arriving] = [new Uint32Array(order.length), new Uint32Array(order.length)];
  const judge = (vertex: number, neighbor: number): void => {
    const uses = leaving[neighbor] + arriving[neighbor];
    if (neighbor > vertex) {
      if (uses === 1) found.boundaryEdges++;
      else if (uses > 2) found.nonManifoldEdges++;
      else if (uses === 2 && leaving[neighbor] !== 1) found.misorientedEdges++;
    }
    leaving[neighbor] = arriving[neighbor] = 0;
  };
  for (let vertex = 0; vertex < order.length; vertex++) {
    for (let k = starts[vertex]; k < starts[vertex + 1]; k++) {
      leaving[triangles[nextCorner(corners[k])]]++;
      arriving[triangles[previousCorner(corners[k])]]++;
    }
    for (let k = starts[vertex]; k < starts[vertex + 1]; k++) {
      judge(vertex, triangles[nextCorner(corners[k])]);
      judge(vertex, triangles[previousCorner(corners[k])]);
    }
  }
  return found;
}

/** The test of `faceOf`, for the vertices whose coordinates start at a, b and c. */
function hasArea(p: Float32Array, a: number, b: number, c: number, unit: number): boolean {
  let crossSquared = 0;
  let reach = 0;
  let ab = 0;
  let bc = 0;
  let ca = 0;
  for (let i = 0; i < 3; i++) {
    const j = (i + 1) % 3;
    crossSquared +=
      ((p[b + i] - p[a + i]) * (p[c + j] - p[a + j]) - (p[b + j] - p[a + j]) * (p[c + i] - p[a + i])) ** 2;
    reach += p[a + i] ** 2 + p[b + i] ** 2 + p[c + i] ** 2;
    ab += (p[b + i] - p[a + i]) ** 2;
    bc += (p[c + i] - p[b + i]) ** 2;
    ca += (p[a + i] - p[c + i]) ** 2;
  }
  const unitSquared = unit * unit;
  return (
    crossSquared > Math.max(ab, bc, ca) * reach * flatness.relative + flatness.absolute * unitSquared * unitSquared
  );
}

/** `positions` are as the device gets them, and `faceCount` includes the faces that the connectivity left out. */
export function findDefects(links: Connectivity, positions: Float32Array, unit: number, faceCount: number): Defects {
  const { order, triangles } = links;
  const used = new Uint8Array(order.length);
  const at = (corner: number): number => 3 * order[triangles[corner]];
  let zeroAreaFaces = faceCount;
  for (let k = 0; k < triangles.length; k += 3) {
    if (!hasArea(positions, at(k), at(k + 1), at(k + 2), unit)) continue;
    zeroAreaFaces--;
    used[triangles[k]] = used[triangles[k + 1]] = used[triangles[k + 2]] = 1;
  }
  const unusedVertices = used.reduce((count, isUsed) => count - isUsed, used.length);
  return { zeroAreaFaces, unusedVertices, ...edgeDefects(links) };
}

const wording: Record<keyof Defects, [one: string, many: string, effect: string]> = {
  zeroAreaFaces: ['zero-area face', 'zero-area faces', 'left out'],
  unusedVertices: ['unused vertex', 'unused vertices', 'given zeros'],
  boundaryEdges: ['boundary edge', 'boundary edges', 'values within three rings are one-sided'],
  nonManifoldEdges: ['non-manifold edge', 'non-manifold edges', 'values within three rings mix the sheets'],
  misorientedEdges: [
    'edge between faces of opposite winding',
    'edges between faces of opposite winding',
    'values within three rings are meaningless; orient the faces alike',
  ],
};

/** A line for each kind that is present. */
export function describeDefects(defects: Defects): string[] {
  return Object.entries(wording).flatMap(([kind, [one, many, effect]]) => {
    const count = defects[kind as keyof Defects];
    return count === 0 ? [] : [`${count} ${count === 1 ? one : many}: ${effect}`];
  });
}
