import { afterAll, expect, test } from 'vitest';
import { openInterpreter } from '../../src/device/interpreter.js';
import { openDevice } from '../../src/device/open.js';
import { vec3f } from '../../src/kernel/index.js';
import { CurvatureEstimator, type Mesh, estimateCurvature, rings } from '../../src/mesh/index.js';
import { surfaceArea } from '../../src/mesh/mesh.js';
import { torus } from '../../src/mesh/torus.js';
import { errorOf, irregular, meshOf, revolved, ring, sheet, spindle, verticesOf } from './shapes.js';

const device = await openDevice('cpu', { threads: 1 });
afterAll(() => device.close());
const estimate = (mesh: Mesh) => estimateCurvature(device, mesh, { derivative: true });
const worst = (mesh: Mesh, error: (vertex: number, point: number[]) => number) =>
  Math.max(...verticesOf(mesh).map((v) => Math.abs(error(v, [...mesh.positions.subarray(3 * v, 3 * v + 3)]))));

test.each([8, 32])('a sphere of radius 2 with %i rows has the curvature 1/2, and -1/2 inside out', async (n) => {
  const band = sheet(
    2 * n,
    n,
    false,
    (s, t) => revolved(s, 2 * Math.cos(2.6 * t - 1.3), 2 * Math.sin(2.6 * t - 1.3)),
    0.2,
  );
  for (const sign of [1, -1]) {
    const { k1, k2, gaussian } = await estimate(sign > 0 ? band : { ...band, triangles: band.triangles.toReversed() });
    const inner = (v: number) => v % (n + 1) > 1 && v % (n + 1) < n - 1;
    const error = (v: number) => Math.hypot(k1[v] - sign / 2, k2[v] - sign / 2, gaussian[v] - 1 / 4);
    expect(worst(band, (v) => (inner(v) ? error(v) : 0))).toBeLessThan(1e-4);
  }
});

test('on an uneven cylinder the error falls with the spacing, and d2 is the axis', async () => {
  const errors = [];
  for (const n of [16, 32, 64]) {
    const mesh = sheet(2 * n, n, false, (s, t) => revolved(s + 0.05 * Math.sin(2 * Math.PI * (s + t)), 2, 6 * t));
    const { k1, k2, d2 } = await estimate(mesh);
    const error = (v: number) => Math.hypot(k1[v] - 0.5, k2[v], d2[3 * v], d2[3 * v + 1]);
    errors.push(worst(mesh, (v, [, , z]) => (Math.abs(z - 3) < 2 ? error(v) : 0)));
  }
  expect(errors[1]).toBeLessThan(errors[0] / 3);
  expect(errors[2]).toBeLessThan(Math.min(errors[1] / 3, 2e-3));
});

test('on a torus the errors of curvature and its derivative fall about fourfold when the spacing halves', async () => {
  const errors = [];
  for (const mesh of [ring(16), ring(32), ring(64)]) {
    const { mean, gaussian, derivatives, d1, areas } = await estimate(mesh);
    expect(areas.reduce((sum, area) => sum + area, 0) / surfaceArea(mesh)).toBeCloseTo(1, 6);
    // With cos = r - 2 and sin = z, the curvature round the axis is cos / r, and its slope along the tube -2 sin / r².
    const round = ([x, y]: number[]) => 1 - 2 / Math.hypot(x, y);
    const slope = (v: number, [x, y, z]: number[]) => {
      const r = Math.hypot(x, y);
      const along = (-z * (x * d1[3 * v] + y * d1[3 * v + 1])) / r + (r - 2) * d1[3 * v + 2];
      const [c111, c112, c122, c222] = derivatives!.subarray(4 * v, 4 * v + 4);
      return r < 1.2 ? 0 : Math.hypot(c111, c112, c122 + (2 * z * along) / r ** 2, c222);
    };
    errors.push([
      worst(mesh, (v, p) => mean[v] - (1 + round(p)) / 2),
      worst(mesh, (v, p) => gaussian[v] - round(p)),
      worst(mesh, slope),
    ]);
  }
  for (const k of [0, 1, 2]) {
    expect(errors[1][k]).toBeLessThan(errors[0][k] / 2.5);
    expect(errors[2][k]).toBeLessThan(Math.min(errors[1][k] / 3, 0.02));
  }
});

test.each([
  [1, 1e7],
  [1e-6, 0],
  [1e-6, 1],
  [1e-12, 0],
  [1e12, -1e17],
])('a mesh scaled by %d and moved by %d loses nothing', async (scale, shift) => {
  const mesh = { ...irregular, positions: Float64Array.from(irregular.positions, (x) => x * scale + shift) };
  expect(errorOf(mesh, await estimate(mesh))).toBeLessThan(1e-5);
  const estimator = new CurvatureEstimator(device, irregular, { derivative: true });
  estimator.update(mesh.positions);
  expect(errorOf(mesh, await estimator.read())).toBeLessThan(1e-5);
});

test('a face wound the wrong way shows in its three edges', async () => {
  const triangles = irregular.triangles.slice();
  triangles.subarray(0, 3).reverse();
  expect((await estimate({ ...irregular, triangles })).defects.misorientedEdges).toBe(3);
});

test('a vertex takes under 400 bytes', () => {
  for (const method of [undefined, rings]) {
    const [mesh, before] = [torus(5000), device.allocatedBytes];
    new CurvatureEstimator(device, mesh, { derivative: true, method });
    expect((device.allocatedBytes - before) / verticesOf(mesh).length).toBeLessThan(400);
  }
});

test('what cannot be estimated is refused, and leaves nothing allocated', async () => {
  const points = [
    [0, 0, 0],
    [1, 0, 0],
    [0, 1, 0],
  ];
  await expect(estimate(meshOf(points, []))).rejects.toThrow('the mesh has no faces');
  await expect(estimate(meshOf(points, [[0, 1, 3]]))).rejects.toThrow('triangle 0 names vertex 3');
  await expect(estimate(meshOf(points, [[0, 1, 1]]))).rejects.toThrow('no face of the mesh has an area');
  await expect(estimate(meshOf([...points, [0, NaN, 0]], [[0, 1, 2]]))).rejects.toThrow(
    'vertex 3 has the coordinate NaN',
  );
  await expect(estimate(meshOf([points.flat().map((x) => x * 1e-20)], [[0, 1, 2]]))).rejects.toThrow('rescale');
  const estimator = new CurvatureEstimator(device, irregular);
  expect(() => estimator.update(new Float32Array(6))).toThrow('162 vertices take 486 coordinates, not 6');
  expect(() => estimator.update(device.buffer(vec3f, 2))).toThrow('a buffer has 2');
  const watched = openInterpreter({ watchdog: true });
  expect(() => new CurvatureEstimator(watched, spindle(30_001))).toThrow(/is in 30001 faces.*--device cpu/);
  expect(watched.allocatedBytes).toBe(0);
});
