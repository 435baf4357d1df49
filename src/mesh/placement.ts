/**
 * Where a mesh lies and how fine it is, so that float32 on the device loses nothing to its position or its units.
 * The shift is a round binary number and the scale a power of two: coordinates that were float32 stay exact.
 */
import { VirialError } from '../errors.js';
import type { Mesh } from './mesh.js';

export interface Placement {
  /** A box round the bulk of the faces, which a few stray ones do not stretch: its low corner and longest side. */
  readonly low: readonly number[];
  readonly size: number;
  /** Subtracted before rounding. It is zero along each axis on which the mesh is near the origin. */
  readonly origin: readonly number[];
  /** The length that is 1 on the device: about an edge. */
  readonly unit: number;
}

const samples = 2048;
const goldenRatio = (Math.sqrt(5) - 1) / 2;
/** Areas and derivatives go as the square of a length and its inverse, and must fit in float32. */
const unitRange = 1e15;

const powerOfTwoNear = (length: number): number => 2 ** Math.round(Math.log2(length));

export function placementOf({ positions, triangles }: Mesh): Placement {
  const faceCount = triangles.length / 3;
  const faces = Array.from({ length: Math.min(samples, faceCount) }, (_, k) =>
    faceCount <= samples ? k : Math.floor(((k * goldenRatio) % 1) * faceCount),
  );
  const coordinate = (face: number, corner: number, axis: number): number =>
    positions[3 * triangles[3 * face + corner] + axis];
  const ranges = [0, 1, 2].map((axis) => {
    const sorted = Float64Array.from(faces.flatMap((face) => [0, 1, 2].map((k) => coordinate(face, k, axis)))).sort();
    const dropped = Math.floor(sorted.length / 100);
    return [sorted[dropped], sorted[sorted.length - 1 - dropped]];
  });
  const edges = Float64Array.from(faces, (face) =>
    Math.hypot(...[0, 1, 2].map((axis) => coordinate(face, 1, axis) - coordinate(face, 0, axis))),
  )
    .filter((length) => length > 0)
    .sort();
  const edge = edges[edges.length >> 1] ?? 1;
  if (!(edge > 1 / unitRange && edge < unitRange)) {
    throw new VirialError(
      `the mesh's edges are about ${edge.toExponential(0)} long; rescale it so that they are between 1e-15 and 1e15`,
    );
  }
  const size = Math.max(edge, ...ranges.map(([low, high]) => high - low));
  const step = powerOfTwoNear(size / 16);
  const origin = ranges.map(([low, high]) => {
    const middle = (low + high) / 2;
    return Math.abs(middle) <= size ? 0 : step * Math.round(middle / step);
  });
  return { low: ranges.map(([low]) => low), size, origin, unit: powerOfTwoNear(edge) };
}

/** Float32 positions about the placement's origin, still in the mesh's units. */
export function narrowed(positions: Mesh['positions'], { origin: [x, y, z] }: Placement): Float32Array {
  const narrow = new Float32Array(positions.length);
  for (let k = 0; k < positions.length; k += 3) {
    narrow[k] = positions[k] - x;
    narrow[k + 1] = positions[k + 1] - y;
    narrow[k + 2] = positions[k + 2] - z;
  }
  return narrow;
}
