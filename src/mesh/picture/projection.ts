/** A mesh as a square orthographic picture sees it. */
import type { Mesh } from '../mesh.js';

export interface Projection {
  /** Pixels along each edge of the picture. */
  readonly side: number;
  /** For each vertex: pixels from the left, pixels from the top, and nearness, which is between 1 and 2. */
  readonly points: Float32Array;
  readonly triangles: Uint32Array;
  /** The unit vector to the lamp, which is above the viewer's left shoulder. */
  readonly lamp: readonly number[];
  /** The length that the picture spans. */
  readonly span: number;
}

/** Four numbers a pixel, by rows from the top: the quantity, the normal along the lamp, 0, and 1 where there is surface. */
export type Surface = Float32Array;

/** The middle and the edges of the box round the vertices that faces use. */
export function boxOf({ positions, triangles }: Mesh): { center: number[]; extent: number[] } {
  const [low, high] = [Infinity, -Infinity].map((start) => new Float64Array(3).fill(start));
  for (const vertex of triangles) {
    for (let axis = 0; axis < 3; axis++) {
      low[axis] = Math.min(low[axis], positions[3 * vertex + axis]);
      high[axis] = Math.max(high[axis], positions[3 * vertex + axis]);
    }
  }
  return { center: Array.from(low, (x, k) => (x + high[k]) / 2), extent: Array.from(low, (x, k) => high[k] - x) };
}

/** `right` and `up` are axes, 0 to 2. The viewer is on the side from which they turn counter-clockwise. */
export function projectMesh(mesh: Mesh, [right, up]: readonly number[], side: number): Projection {
  const { center, extent } = boxOf(mesh);
  const toward = 3 - right - up;
  const handedness = (right + 1) % 3 === up ? 1 : -1;
  const span = 1.08 * (Math.max(extent[right], extent[up]) || extent[toward]);
  const along = (at: number, axis: number): number => mesh.positions[at + axis] - center[axis];
  const points = new Float32Array(mesh.positions.length);
  for (let at = 0; at < points.length; at += 3) {
    points[at] = side * (0.5 + along(at, right) / span);
    points[at + 1] = side * (0.5 - along(at, up) / span);
    points[at + 2] = 1.5 + (handedness * along(at, toward)) / (extent[toward] || span);
  }
  const lamp: number[] = [];
  [lamp[right], lamp[up], lamp[toward]] = [-2 / 7, 3 / 7, (6 / 7) * handedness];
  return { side, points, triangles: mesh.triangles, lamp, span };
}
