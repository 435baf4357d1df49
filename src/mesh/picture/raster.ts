/** Draws a mesh on the host, with a depth buffer, so that a picture needs no display and no graphics driver. */
import type { Quantity } from '../color.js';
import type { Curvature } from '../results.js';
import type { Projection, Surface } from './projection.js';

export function rasterizeMesh(
  { side, points, triangles, lamp }: Projection,
  curvature: Curvature,
  quantity: Quantity,
): Surface {
  const { normals, [quantity]: values } = curvature;
  const light = values.map(
    (_, v) => lamp[0] * normals[3 * v] + lamp[1] * normals[3 * v + 1] + lamp[2] * normals[3 * v + 2],
  );
  const nearest = new Float32Array(side * side);
  const surface = new Float32Array(4 * side * side);
  /** Twice the signed area of a point with the edge from a to b. It changes sign exactly when a and b swap. */
  const areaWith = (a: number, b: number, x: number, y: number): number =>
    (points[3 * a] - x) * (points[3 * b + 1] - y) - (points[3 * b] - x) * (points[3 * a + 1] - y);

  for (let k = 0; k < triangles.length; k += 3) {
    const [a, b, c] = [triangles[k], triangles[k + 1], triangles[k + 2]];
    const area = areaWith(a, b, points[3 * c], points[3 * c + 1]);
    if (area === 0) continue;
    const reach = (most: typeof Math.min, axis: number): number =>
      Math.round(most(points[3 * a + axis], points[3 * b + axis], points[3 * c + axis]));
    const [left, right] = [reach(Math.min, 0), reach(Math.max, 0)];
    for (let y = reach(Math.min, 1) + 0.5, bottom = reach(Math.max, 1); y < bottom; y++) {
      for (let x = left + 0.5; x < right; x++) {
        const ofA = areaWith(b, c, x, y) / area;
        const ofB = areaWith(c, a, x, y) / area;
        const ofC = areaWith(a, b, x, y) / area;
        const nearness = ofA * points[3 * a + 2] + ofB * points[3 * b + 2] + ofC * points[3 * c + 2];
        const pixel = (y - 0.5) * side + x - 0.5;
        if (ofA < 0 || ofB < 0 || ofC < 0 || nearness <= nearest[pixel]) continue;
        nearest[pixel] = nearness;
        surface[4 * pixel] = ofA * values[a] + ofB * values[b] + ofC * values[c];
        surface[4 * pixel + 1] = ofA * light[a] + ofB * light[b] + ofC * light[c];
        surface[4 * pixel + 3] = 1;
      }
    }
  }
  return surface;
}
