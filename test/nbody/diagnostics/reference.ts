/** The diagnostics by their definitions, in float64 over all pairs, in the user's units. */
import type { Bodies } from '../../../src/nbody/bodies/bodies.js';

const at = (vectors: Float64Array, body: number) => [...vectors.subarray(3 * body, 3 * body + 3)];
const minus = (a: number[], b: number[]) => a.map((x, axis) => x - b[axis]);
const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

function gap({ position: p }: Bodies, i: number, j: number) {
  return Math.sqrt(
    (p[3 * i] - p[3 * j]) ** 2 + (p[3 * i + 1] - p[3 * j + 1]) ** 2 + (p[3 * i + 2] - p[3 * j + 2]) ** 2,
  );
}

/** Coincident bodies are left out of each other's sums. */
export function potentials(bodies: Bodies, G: number) {
  return bodies.mass.map((_, i) =>
    bodies.mass.reduce((total, m, j) => total - (G * m) / (gap(bodies, i, j) || Infinity), 0),
  );
}

export function referenceStructure(bodies: Bodies, G: number) {
  const { id, position, velocity } = bodies;
  const tracersOnly = bodies.mass.every((m) => m === 0);
  const mass = tracersOnly ? bodies.mass.map(() => 1) : bodies.mass;
  const members = [...mass.keys()].filter((i) => mass[i] > 0);
  const nearest: number[][] = [];
  for (const i of members) {
    const gaps = mass.map((m, j) => (m > 0 && j !== i ? gap(bodies, i, j) : Infinity));
    const reach = gaps.toSorted()[5] ?? Infinity;
    nearest[i] = members.filter((j) => j !== i && gaps[j] <= reach).sort((a, b) => gaps[a] - gaps[b]);
  }
  const density = (i: number) => sum(nearest[i].slice(0, 5).map((j) => mass[j])) / gap(bodies, i, nearest[i][5]) ** 3;
  const mean = (weight: (i: number) => number, value: (i: number) => number) =>
    sum(members.map((i) => weight(i) * value(i))) / sum(members.map(weight));
  const ownMass = (i: number) => mass[i];
  const weight = members.length > 6 ? density : ownMass;
  const center = [0, 1, 2].map((axis) => mean(weight, (i) => position[3 * i + axis]));
  const drift = [0, 1, 2].map((axis) => mean(ownMass, (i) => velocity[3 * i + axis]));
  const radius = mass.map((_, i) => Math.hypot(...minus(at(position, i), center)));

  const outward = members.toSorted((a, b) => radius[a] - radius[b]);
  const total = sum(members.map(ownMass));
  const lagrangianRadii = [0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9].map((fraction) => {
    let enclosed = 0;
    return radius[outward.find((i) => (enclosed += mass[i]) / total > fraction - 1e-12)!];
  });

  const binaries = members.flatMap((i) => {
    const [j] = nearest[i];
    if (tracersOnly || !(j > i) || nearest[j][0] !== i || gap(bodies, i, j) === 0) return [];
    const [r, v] = [position, velocity].map((vectors) => minus(at(vectors, j), at(vectors, i)));
    const [mu, distance, speed] = [G * (mass[i] + mass[j]), Math.hypot(...r), Math.hypot(...v)];
    const energy = speed ** 2 / 2 - mu / distance;
    const approach = sum(r.map((x, axis) => x * v[axis]));
    const runge = r.map((x, axis) => ((speed ** 2 - mu / distance) * x - approach * v[axis]) / mu);
    return energy < 0
      ? [{ ids: [id[i], id[j]], semiMajorAxis: -mu / (2 * energy), eccentricity: Math.hypot(...runge) }]
      : [];
  });

  const coreDrift = [0, 1, 2].map((axis) => mean(weight, (i) => velocity[3 * i + axis]));
  const isHeld = [...potentials(bodies, G)].map((own, i) => {
    const pair = binaries.find(({ ids }) => ids.includes(id[i]))?.ids.map((star) => id.indexOf(star)) ?? [i];
    const j = pair.find((star) => star !== i);
    const joint = sum(pair.map((star) => bodies.mass[star]));
    const motion = at(velocity, i).map((v, axis) =>
      j === undefined ? v : (mass[i] * v + mass[j] * velocity[3 * j + axis]) / joint,
    );
    const potential = j === undefined ? own : own + (G * mass[j]) / gap(bodies, i, j);
    const isBoundIn = (frame: number[]) => Math.hypot(...minus(motion, frame)) ** 2 / 2 + potential <= 0;
    return joint > total / 2 || [drift, coreDrift].some(isBoundIn);
  });
  const held = outward.filter((i) => tracersOnly || isHeld[i]);
  let wanting = sum(held.map(ownMass)) * (0.5 - 1e-12);
  const halfMassRadius = radius[held.find((i) => (wanting -= mass[i]) < 0)!] ?? 0;
  const unheld = [...mass.keys()].filter((i) => !isHeld[i]);
  const within = sum(unheld.filter((i) => radius[i] <= 10 * halfMassRadius).map((i) => bodies.mass[i]));
  const shrinking = within > 0 ? Math.min(1, sum(held.map(ownMass)) / within) ** 2 : 1;
  const escapers = unheld.filter((i) => radius[i] > 10 * halfMassRadius * shrinking).length;
  return { center, coreRadius: mean(weight, (i) => radius[i]), lagrangianRadii, binaries, escapers };
}
