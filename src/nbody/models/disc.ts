/**
 * An exponential disc with a sech² vertical profile, for G = mass = scale length = 1, turning anticlockwise about z.
 * Velocities are Gaussian, with moments that solve the Jeans equations integrated over height (Hernquist 1993): the
 * radial dispersion from Toomre's Q, the azimuthal one from the epicyclic ratio, and the rotation with its asymmetric drift.
 */
import { discField } from './disc-field.js';
import type { Random } from './random.js';
import type { DrawnBody } from './sample.js';
import { cellOf, derivative, interpolate } from './tables.js';

/** The mass beyond is 0.008% of the disc. */
const edge = 12;

const massWithinCylinder = (radius: number): number => -Math.expm1(-radius) - radius * Math.exp(-radius);

/** Heights, in units of z0, with the share of the disc's mass that each stands for. */
const layers = Array.from({ length: 120 }, (_, j) => ({
  height: (j + 0.5) / 20,
  share: Math.tanh((j + 1) / 20) - Math.tanh(j / 20),
}));

/** The disc's mass within a sphere. */
export function discMassWithin(r: number, z0: number): number {
  const points = 64;
  const top = Math.min(r, 8 * z0);
  let mass = 0;
  for (let j = 0; j < points; j++) {
    const z = (top * (j + 0.5)) / points;
    mass += massWithinCylinder(Math.sqrt(r * r - z * z)) / Math.cosh(z / z0) ** 2;
  }
  return (mass * top) / (points * z0);
}

export function exponentialDisc(
  { z0, toomreQ }: { z0: number; toomreQ: number },
  spheroidMassWithin: (r: number) => number,
): (random: Random, body: DrawnBody) => void {
  const radii = Float64Array.from({ length: 96 }, (_, k) => edge * ((k + 1) / 96) ** 2);
  const { radial: circularSquared, vertical: verticalSquared } = discField(radii, z0);
  radii.forEach((radius, k) => {
    for (const { height, share } of layers) {
      const r = Math.hypot(radius, z0 * height);
      const pull = (share * spheroidMassWithin(r)) / r ** 3;
      circularSquared[k] += pull * radius * radius;
      verticalSquared[k] += pull * (z0 * height) ** 2;
    }
  });

  const surfaceDensity = radii.map((radius) => Math.exp(-radius) / (2 * Math.PI));
  const angularSquared = radii.map((radius, k) => circularSquared[k] / radius ** 2);
  const epicyclicSquared = derivative(radii, angularSquared).map(
    (slope, k) => radii[k] * slope + 4 * angularSquared[k],
  );
  const radialSquared = radii.map((_, k) => (toomreQ * 3.36 * surfaceDensity[k]) ** 2 / epicyclicSquared[k]);
  const logPressure = radii.map((_, k) => Math.log(surfaceDensity[k] * radialSquared[k]));
  const meanSquareRotation = derivative(radii, logPressure).map((slope, k) =>
    Math.max(0, circularSquared[k] + radialSquared[k] * (1 + radii[k] * slope)),
  );
  // Where the disc is too hot for the epicyclic ratio, all of the azimuthal motion is random.
  const azimuthalSquared = radii.map((_, k) =>
    Math.min(meanSquareRotation[k], (radialSquared[k] * epicyclicSquared[k]) / (4 * angularSquared[k])),
  );
  const rotation = radii.map((_, k) => Math.sqrt(meanSquareRotation[k] - azimuthalSquared[k]));
  const [radial, azimuthal, vertical] = [radialSquared, azimuthalSquared, verticalSquared].map((squares) =>
    squares.map(Math.sqrt),
  );

  return (random, { position, velocity }) => {
    // R exp(-R) is the distribution of a sum of two exponential deviates.
    let radius: number;
    do radius = -Math.log(random.uniform() * random.uniform());
    while (radius > edge);
    const k = cellOf(radii, radius);
    const outward = interpolate(radii, radial, radius, k) * random.normal();
    const forward =
      interpolate(radii, rotation, radius, k) + interpolate(radii, azimuthal, radius, k) * random.normal();
    const angle = 2 * Math.PI * random.uniform();
    const cos = Math.cos(angle);
    const sin = Math.sin(angle);
    position[0] = radius * cos;
    position[1] = radius * sin;
    position[2] = z0 * Math.atanh(2 * random.uniform() - 1);
    velocity[0] = outward * cos - forward * sin;
    velocity[1] = outward * sin + forward * cos;
    velocity[2] = interpolate(radii, vertical, radius, k) * random.normal();
  };
}
