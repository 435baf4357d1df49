/** Accelerations in float64 on the host. It shares no code with the techniques, so no fault can hide on both sides. */
import type { SofteningKind } from '../../nbody/gravity/laws.js';
import type { NbodyInput } from './force-technique.js';

/** The pull of a unit mass at distance r, over r. */
const strengths: Record<SofteningKind, (r: number, softening: number) => number> = {
  plummer: (r, softening) => 1 / ((r * r + softening * softening) * Math.sqrt(r * r + softening * softening)),
  additive: (r, softening) => 1 / ((r + softening) * (r + softening) * (r + softening)),
  spline(r, softening) {
    const support = 2.8 * softening;
    const u = r / support;
    if (r >= support) return 1 / (r * r * r);
    if (u < 0.5) return (32 / 3 + u * u * (32 * u - 38.4)) / support ** 3;
    return (64 / 3 - 48 * u + 38.4 * u * u - (32 / 3) * u ** 3 - 1 / (15 * u ** 3)) / support ** 3;
  },
};

export function exactAcceleration({ bodies, softening, softeningKind }: NbodyInput, body: number): number[] {
  const { n, mass, position, units } = bodies;
  const [x, y, z] = position.subarray(3 * body, 3 * body + 3);
  const strength = strengths[softeningKind];
  let [ax, ay, az] = [0, 0, 0];
  for (let other = 0; other < n; other++) {
    if (other === body || mass[other] === 0) continue;
    const dx = position[3 * other] - x;
    const dy = position[3 * other + 1] - y;
    const dz = position[3 * other + 2] - z;
    const weight = mass[other] * strength(Math.sqrt(dx * dx + dy * dy + dz * dz), softening);
    ax += weight * dx;
    ay += weight * dy;
    az += weight * dz;
  }
  return [ax, ay, az].map((a) => a * (units?.G ?? 1));
}
