/** Meshes whose curvature is known, and what tests do to them. */
import type { Curvature, Mesh } from '../../src/mesh/index.js';
import { referenceTensors, tensorsAt, worstErrors } from '../../src/mesh/reference.js';

export const meshOf = (points: number[][], faces: number[][]): Mesh => ({
  positions: Float64Array.from(points.flat()),
  triangles: Uint32Array.from(faces.flat()),
});

export const verticesOf = ({ positions }: Mesh) => Array.from({ length: positions.length / 3 }, (_, k) => k);

/** A surface over the unit square, closed along s. Each vertex is moved by up to `jitter` of a cell. */
export function sheet(n: number, m: number, closed: boolean, at: (s: number, t: number) => number[], jitter = 0): Mesh {
  const rows = closed ? m : m + 1;
  const index = (i: number, j: number) => (i % n) * rows + (j % rows);
  const points = Array.from({ length: n * rows }, (_, k) =>
    at((Math.floor(k / rows) + jitter * Math.sin(k * k)) / n, ((k % rows) + jitter * Math.cos(3 * k * k)) / m),
  );
  const faces = Array.from({ length: n * m }, (_, k) => {
    const [i, j] = [Math.floor(k / m), k % m];
    return [index(i, j), index(i + 1, j), index(i + 1, j + 1), index(i, j), index(i + 1, j + 1), index(i, j + 1)];
  });
  return meshOf(points, faces);
}

export const turn = 2 * Math.PI;
export const revolved = (s: number, radius: number, z: number) => [
  radius * Math.cos(turn * s),
  radius * Math.sin(turn * s),
  z,
];

/** Radii 2 and 1. */
export const ring = (n: number, jitter = 0) =>
  sheet(2 * n, n, true, (s, t) => revolved(s, 2 + Math.cos(turn * t), Math.sin(turn * t)), jitter);

export const inFloat32 = (mesh: Mesh): Mesh => ({ ...mesh, positions: Float32Array.from(mesh.positions) });

/** Has obtuse triangles, and no symmetry. */
export const irregular = inFloat32(ring(9, 0.25));

/** Two poles of this valence, over a wavy rim. */
export function spindle(valence: number): Mesh {
  const rim = Array.from({ length: valence }, (_, k) =>
    revolved(k / valence, 1 + 0.2 * Math.sin((3 * turn * k) / valence), 0),
  );
  const next = (k: number) => (k + 1) % valence;
  const faces = rim.map((_, k) => [k, next(k), valence, next(k), k, valence + 1]);
  return inFloat32(meshOf([...rim, [0.2, 0.1, 0.7], [0, -0.3, -1]], faces));
}

export function errorOf(mesh: Mesh, found: Curvature, vertices = verticesOf(mesh)): number {
  const tensors = vertices.map((vertex) => tensorsAt(found, vertex));
  return Math.max(...Object.values(worstErrors(tensors, vertices.map(referenceTensors(mesh)))));
}

export function objOf({ positions, triangles }: Mesh): string {
  const lines = (letter: string, values: number[]) =>
    values.map((value, k) => [`${letter} ${value}`, ` ${value}`, ` ${value}\n`][k % 3]).join('');
  return (
    lines('v', [...positions]) +
    lines(
      'f',
      Array.from(triangles, (vertex) => vertex + 1),
    )
  );
}
