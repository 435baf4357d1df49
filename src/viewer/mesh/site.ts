/** The site for one mesh, whose curvature the page computes. */
import { VirialError } from '../../errors.js';
import type { Mesh } from '../../mesh/mesh.js';
import type { Site } from '../serve/site.js';

const mostTriangles = 2 ** 22;

export function requireMeshFitsPage({ positions, triangles }: Mesh, name: string): void {
  if (Math.max(triangles.length, positions.length) <= 3 * mostTriangles) return;
  throw new VirialError(
    `${name} has over ${mostTriangles} triangles or vertices; virial curvature can draw it as a PNG`,
  );
}

export function meshSite(mesh: Mesh, name: string): Site {
  requireMeshFitsPage(mesh, name);
  const parts = [Float64Array.from(mesh.positions), mesh.triangles.slice()].map(({ buffer }) => new Uint8Array(buffer));
  return {
    manifest: { kind: 'mesh', name, vertices: mesh.positions.length / 3 },
    files: new Map([['mesh.bin', () => Promise.resolve(parts)]]),
  };
}
