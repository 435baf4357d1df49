/** Plain float64 loops and small systems, written apart from the product, for its results to be held against. */
import { random } from '../../conformance/harness.js';

/** Bodies from rows of mass, x, y, z, vx, vy, vz. What a row leaves out is zero. */
export function bodiesOf(rows: number[][], more = {}) {
  const columns = (first: number) =>
    Float64Array.from(rows.flatMap((row) => [0, 1, 2].map((k) => row[first + k] ?? 0)));
  const id = BigInt64Array.from(rows, (_, k) => BigInt(k));
  return {
    n: rows.length,
    id,
    mass: Float64Array.from(rows, ([m]) => m),
    position: columns(1),
    velocity: columns(4),
    time: 0,
    ...more,
  };
}

/** A cloud of unequal masses, about 1 in all, in a cube of side 2. */
export function cloudRows(n: number, seed = 1) {
  const next = random(seed);
  return Array.from({ length: n }, () => [
    (0.2 + 1.6 * next()) / n,
    ...[2, 2, 2, 1, 1, 1].map((size) => size * (next() - 0.5)),
  ]);
}

/** The potential of a unit mass, and the size of its pull over r, as the command line defines each kind. */
export const kernels = {
  plummer: (r, e) => [-1 / Math.hypot(r, e), Math.hypot(r, e) ** -3],
  additive: (r, e) => [-(2 * r + e) / (2 * (r + e) ** 2), (r + e) ** -3],
  /** By integrating the cubic spline's density, in place of its closed forms. */
  spline(r, e) {
    const h = 2.8 * e;
    if (r >= h) return [-1 / r, r ** -3];
    const density = (u) => (32 / h ** 3) * (u < 0.5 ? 1 - 6 * u * u + 6 * u ** 3 : 2 * (1 - u) ** 3);
    const gauss = (f, a, b) => {
      const at = (t) => f((a + b) / 2 + ((b - a) / 2) * t);
      return ((b - a) / 18) * (5 * at(-Math.sqrt(0.6)) + 8 * at(0) + 5 * at(Math.sqrt(0.6)));
    };
    const integral = (f, a, b) =>
      gauss(f, Math.min(a, h / 2), Math.min(b, h / 2)) + gauss(f, Math.max(a, h / 2), Math.max(b, h / 2));
    const inside = integral((s) => density(s / h) * s * s, 0, r);
    const outside = integral((s) => density(s / h) * s, r, h);
    return r === 0 ? [-outside, 0] : [-inside / r - outside, inside / r ** 3];
  },
};

export function directSum({ n, mass, position }, softening: number | ArrayLike<number> = 0, kind = 'plummer') {
  const [acceleration, potential] = [new Float64Array(3 * n), new Float64Array(n)];
  for (let i = 0; i < n; i++) {
    for (let j = 0; j < n; j++) {
      if (i === j || mass[j] === 0) continue;
      const d = [
        position[3 * j] - position[3 * i],
        position[3 * j + 1] - position[3 * i + 1],
        position[3 * j + 2] - position[3 * i + 2],
      ];
      const length = typeof softening === 'number' ? softening : Math.max(softening[i], softening[j]);
      const [phi, strength] = kernels[kind](Math.sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]), length);
      potential[i] += mass[j] * phi;
      for (let k = 0; k < 3; k++) acceleration[3 * i + k] += mass[j] * strength * d[k];
    }
  }
  return { acceleration, potential };
}

/** The median, 99th percentile and worst distance between two lists of vectors or numbers. */
export function errors(actual, expected, { width = 3, relative = true } = {}) {
  const each = Float64Array.from({ length: expected.length / width }, (_, body) => {
    const wanted = [...expected.slice(width * body, width * (body + 1))];
    const miss = Math.hypot(...wanted.map((value, k) => actual[width * body + k] - value));
    return relative && miss !== 0 ? miss / Math.hypot(...wanted) : miss;
  }).sort();
  const at = (fraction: number) => each[Math.round(fraction * (each.length - 1))];
  return { median: at(0.5), percentile99: at(0.99), worst: at(1) };
}

export const precisionsOf = (device) =>
  device.capabilities.float64 ? ['single', 'mixed', 'double'] : ['single', 'mixed'];
export const widestOf = (device) => precisionsOf(device).at(-1);

/** The message of the error that `work` ends in. */
export async function failureOf(work: Promise<unknown>) {
  return work.then(
    () => 'no failure',
    (error) => `${error.name}: ${error.message}`,
  );
}
