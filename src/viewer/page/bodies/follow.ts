/** Keeps the camera on a marked body, or on the core of whatever is in view. */
import type { Triple } from '../../../nbody/frame.js';
import type { Sample } from '../../sample.js';
import type { Camera } from '../camera.js';

/** The mean place of the bodies in a sphere that shrinks about that mean, until few are left in it. */
function coreNear({ points }: Sample, start: Triple, radius: number): Triple {
  const stride = 4 * Math.ceil(points.length / 4 / 4096);
  let center = start;
  for (let round = 0; round < 60; round++, radius *= 0.85) {
    let [count, x, y, z] = [0, 0, 0, 0];
    for (let at = 0; at < points.length; at += stride) {
      const squared =
        (points[at] - center[0]) ** 2 + (points[at + 1] - center[1]) ** 2 + (points[at + 2] - center[2]) ** 2;
      if (squared < radius ** 2) [count, x, y, z] = [count + 1, x + points[at], y + points[at + 1], z + points[at + 2]];
    }
    if (count > 0) center = [x / count, y / count, z / count];
    if (count < 100) break;
  }
  return center;
}

/** `ease` is the share of the way to a core that the camera goes, which hides the noise in it. */
export function follow(camera: Camera, sample: Sample, whom: string, ease: number): void {
  const { target, span } = camera.pose;
  const place = sample.marked.indexOf(whom);
  if (place >= 0) {
    camera.pose = { ...camera.pose, target: [...sample.points.subarray(4 * place, 4 * place + 3)] as Triple };
  } else if (whom === 'core') {
    const core = coreNear(sample, target, Math.max(span, camera.home.span / 8) / 2);
    camera.pose = { ...camera.pose, target: target.map((x, axis) => x + ease * (core[axis] - x)) as Triple };
  }
}

/** What a double click at this place in the window follows: the marker under it, or else a core. */
export function pickAt(camera: Camera, { marked, points }: Sample, x: number, y: number): string {
  const project = camera.projector();
  const distances = marked.map((_, k) => project(points, 4 * k)).map(([u, v]) => Math.hypot(u - x, v - y));
  const least = Math.min(...distances);
  return least < 30 ? marked[distances.indexOf(least)] : 'core';
}
