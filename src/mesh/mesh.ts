/** A triangle mesh on the host. */
import { VirialError } from '../errors.js';

export interface Mesh {
  /** x, y, z of each vertex. */
  readonly positions: Float64Array | Float32Array;
  /** Three vertex indices for each triangle, counter-clockwise as seen from outside. */
  readonly triangles: Uint32Array;
}

export function checkPositions(positions: Mesh['positions'], vertexCount: number): void {
  if (positions.length !== 3 * vertexCount)
    throw new VirialError(`${vertexCount} vertices take ${3 * vertexCount} coordinates, not ${positions.length}`);
  for (let k = 0; k < positions.length; k++) {
    if (!Number.isFinite(positions[k]))
      throw new VirialError(`vertex ${Math.floor(k / 3)} has the coordinate ${positions[k]}`);
  }
}

export function checkMesh({ positions, triangles }: Mesh): void {
  const vertexCount = Math.floor(positions.length / 3);
  checkPositions(positions, vertexCount);
  if (triangles.length === 0) throw new VirialError('the mesh has no faces');
  if (triangles.length % 3 !== 0) throw new VirialError(`${triangles.length} indices are no whole number of triangles`);
  for (let k = 0; k < triangles.length; k++) {
    if (triangles[k] >>> 0 === triangles[k] && triangles[k] < vertexCount) continue;
    throw new VirialError(
      `triangle ${Math.floor(k / 3)} names vertex ${triangles[k]}, but the vertices are 0 to ${vertexCount - 1}`,
    );
  }
}

/** The sum of the triangles' areas, in float64. */
export function surfaceArea({ positions, triangles }: Mesh): number {
  const edge = (first: number, corner: number, axis: number): number =>
    positions[3 * triangles[first + corner] + axis] - positions[3 * triangles[first] + axis];
  const minor = (first: number, i: number, j: number): number =>
    edge(first, 1, i) * edge(first, 2, j) - edge(first, 1, j) * edge(first, 2, i);
  let sum = 0;
  for (let k = 0; k < triangles.length; k += 3)
    sum += Math.sqrt(minor(k, 0, 1) ** 2 + minor(k, 1, 2) ** 2 + minor(k, 2, 0) ** 2);
  return sum / 2;
}
