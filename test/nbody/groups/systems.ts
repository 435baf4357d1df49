import { emptyBodies } from '../../../src/nbody/bodies/bodies.js';
import { elementsFromState, stateFromOrbit } from '../../../src/nbody/bodies/elements.js';
import { Simulation } from '../../../src/nbody/run/simulation.js';

export const star = (mass, position = [0, 0, 0], velocity = [0, 0, 0], radius = 0) => [
  { mass, position, velocity, radius },
];

export function moved(stars, position, velocity = [0, 0, 0]) {
  const plus = (a, b) => a.map((x, axis) => x + b[axis]);
  return stars.map((each) => ({
    ...each,
    position: plus(each.position, position),
    velocity: plus(each.velocity, velocity),
  }));
}

/** Two stars, or two sets of stars about their own centres, on an orbit about each other. */
export function orbiting(first, second, orbit) {
  const [m1, m2] = [first, second].map((stars) => stars.reduce((sum, { mass }) => sum + mass, 0));
  const { position, velocity } = stateFromOrbit(m1 + m2, orbit);
  const shifted = (stars, share) =>
    moved(
      stars,
      position.map((x) => share * x),
      velocity.map((v) => share * v),
    );
  return [...shifted(first, -m2 / (m1 + m2)), ...shifted(second, m1 / (m1 + m2))];
}

/** Stars at rest on a spiral, which make the stars in its middle part of a wide cluster. */
export const field = (count, radius, mass = 1) =>
  Array.from({ length: count }, (_, k) => {
    const height = (2 * k + 1) / count - 1;
    const across = radius * Math.sqrt(1 - height ** 2);
    return star(mass, [across * Math.cos(2.4 * k), across * Math.sin(2.4 * k), radius * height]);
  }).flat();

export function bodiesOf(...sets) {
  const stars = sets.flat();
  const bodies = emptyBodies(stars.length);
  stars.forEach(({ mass, position, velocity }, index) => {
    bodies.mass[index] = mass;
    bodies.position.set(position, 3 * index);
    bodies.velocity.set(velocity, 3 * index);
  });
  return stars.some(({ radius }) => radius)
    ? { ...bodies, radius: Float64Array.from(stars, ({ radius }) => radius) }
    : bodies;
}

export const between = (vectors, i, j): [number, number, number] => [
  vectors[3 * j] - vectors[3 * i],
  vectors[3 * j + 1] - vectors[3 * i + 1],
  vectors[3 * j + 2] - vectors[3 * i + 2],
];

export const orbitOf = ({ mass, position, velocity }, i = 0, j = 1) =>
  elementsFromState(mass[i] + mass[j], between(position, i, j), between(velocity, i, j));

/** The greatest distance between the places of the same body in two sets, from body `first` on. */
export const worstFrom = (first, a, b) =>
  Math.max(
    ...Array.from({ length: a.n - first }, (_, k) =>
      Math.hypot(...[0, 1, 2].map((axis) => a.position[3 * (first + k) + axis] - b.position[3 * (first + k) + axis])),
    ),
  );

export async function evolved(device, bodies, until, options = {}) {
  const simulation = await Simulation.create(device, bodies, options);
  try {
    await simulation.advance(until);
    const { steps, settings, events } = simulation;
    return { bodies: await simulation.bodies(), error: await simulation.energyError(), steps, settings, events };
  } finally {
    simulation.free();
  }
}
