// @module-tag slow
/** What groups do with a cluster's steps, against IAS15 on the stars that matter. */
import { afterAll, expect, test } from 'vitest';
import { openDevice } from '../../../src/device/open.js';
import { hermite6, ias15 } from '../../../src/nbody/run/options.js';
import { between, bodiesOf, evolved, field, orbitOf, orbiting, star, worstFrom } from './systems.js';

const device = await openDevice('cpu', { threads: 1 });
afterAll(() => device.close());

const exact = { integrator: ias15() };
const asInCluster = { regime: 'collisional', integrator: hermite6({ eta: 0.4 }) } as const;
const binary = (semiMajorAxis, orbit = {}, masses = [1, 1]) =>
  orbiting(star(masses[0]), star(masses[1]), { semiMajorAxis, meanAnomaly: 1, ...orbit });

test.each([0.1, 0.7])('a star that passes a binary of e = %f is deflected by its shape', async (eccentricity) => {
  const pair = binary(1, { eccentricity, inclination: 1 });
  const others = [...star(1, [-400, 90, 0], [0.3, 0, 0]), ...field(5, 3000, 0.01)];
  const velocityAfter = async (stars, options) => {
    const { bodies } = await evolved(device, bodiesOf(stars, others), 2500, options);
    return [...bodies.velocity.slice(3 * stars.length, 3 * stars.length + 3)];
  };
  const expected = await velocityAfter(pair, exact);
  const missOf = (velocity) => Math.hypot(...velocity.map((v, axis) => v - expected[axis]));
  const ofPoint = missOf(await velocityAfter(star(2), exact));
  expect(missOf(await velocityAfter(pair, asInCluster))).toBeLessThan(0.05 * ofPoint);
});

test('a stable triple keeps the integrals of Lidov and Kozai through a billion inner orbits', async () => {
  const inner = binary(1, { eccentricity: 0.2, inclination: 1.1, argumentOfPericenter: 0.5 }, [1, 1e-4]);
  const start = bodiesOf(orbiting(inner, star(1), { semiMajorAxis: 25 }), field(64, 2e7));
  const found = await evolved(device, start, 2e9 * Math.PI, asInCluster);
  const integrals = (bodies) => {
    const { eccentricity: e, inclination: i, argumentOfPericenter: w } = orbitOf(bodies);
    return [(1 - e * e) * Math.cos(i) ** 2, e * e * (0.4 - (Math.sin(i) * Math.sin(w)) ** 2)];
  };
  expect(integrals(found.bodies)[0]).toBeCloseTo(integrals(start)[0], 2);
  expect(integrals(found.bodies)[1]).toBeCloseTo(integrals(start)[1], 3);
  expect(found.steps).toBeLessThan(1000);
});

test('an unstable one comes apart', async () => {
  const triple = orbiting(binary(1, { eccentricity: 0.2 }), star(1), { semiMajorAxis: 3, eccentricity: 0.2 });
  const { bodies } = await evolved(device, bodiesOf(triple, field(64, 1e5)), 2e4, asInCluster);
  const distance = (i, j) =>
    Math.hypot(...[0, 1, 2].map((axis) => bodies.position[3 * i + axis] - bodies.position[3 * j + axis]));
  expect(Math.max(distance(0, 1), distance(0, 2))).toBeGreaterThan(100);
});

test('a pair that nearly falls straight keeps its size while it is slowed down', async () => {
  const radial = binary(0.08, { eccentricity: 0.9999, inclination: 1 }, [0.2, 0.2]);
  const other = binary(1, { eccentricity: 0.5 }, [0.4, 0.5]);
  const quadruple = orbiting(other, radial, { semiMajorAxis: 20, eccentricity: 0.7, meanAnomaly: 0.1 });
  const { bodies } = await evolved(device, bodiesOf(quadruple, field(64, 3000, 0.01)), 200, asInCluster);
  expect(orbitOf(bodies, 2, 3).semiMajorAxis / 0.08).toBeCloseTo(1, 3);
});

test.each([1e-3, 1e-5, 1e-8])('so does one with 1 - e = %f, as a third star leaves it', async (roundness) => {
  // On the pair's axis the third has no torque on it, and lets its orbit stay as it is.
  const leaving = star(0.1, [0, 0, 40], [0, 0, 0.25]);
  const start = bodiesOf(binary(1, { eccentricity: 1 - roundness }, [0.5, 0.5]), leaving, field(6, 1e5, 1e-3));
  const { bodies } = await evolved(device, start, 4000, asInCluster);
  expect(orbitOf(bodies).semiMajorAxis).toBeCloseTo(1, 4.5);
});

// Among a few stars it takes block steps, and is heeded only near its pericentre. In a crowd the orbits are nested.
test.each([
  { others: 5, mostSteps: 1e5 },
  { others: 64, mostSteps: 1000 },
])('a quick companion keeps its orbit among $others stars', async ({ others, mostSteps }) => {
  const pair = binary(1, { eccentricity: 0.8, inclination: 0.7, argumentOfPericenter: 0.8 });
  const triple = orbiting(pair, star(1), { semiMajorAxis: 200, eccentricity: 0.55, meanAnomaly: 3 });
  const start = bodiesOf(triple, field(others, 3e6, 0.01));
  const outerAxis = ({ position, velocity }) => {
    const fromPair = (vectors) => between(vectors, 0, 2).map((x, axis) => x - between(vectors, 0, 1)[axis] / 2);
    return 1 / (2 / Math.hypot(...fromPair(position)) - Math.hypot(...fromPair(velocity)) ** 2 / 3);
  };
  const period = 2 * Math.PI * Math.sqrt(200 ** 3 / 3);
  const { bodies, steps } = await evolved(device, start, 200 * period, asInCluster);
  expect(outerAxis(bodies) / outerAxis(start)).toBeCloseTo(1, 4);
  expect(steps).toBeLessThan(mostSteps);
});

test('two binaries keep their energy through 20,000 orbits, most of them in one block step', async () => {
  const tight = binary(1, { eccentricity: 0.93 }, [0.8, 0.2]);
  const wide = binary(4, { eccentricity: 0.5 }, [2, 1]);
  const start = bodiesOf(orbiting(tight, wide, { semiMajorAxis: 150, eccentricity: 0.3 }), field(5, 1e6, 1e-3));
  const energyOf = ({ mass, position, velocity }) => {
    let sum = 0;
    for (let i = 0; i < 4; i++) {
      sum += (mass[i] * Math.hypot(...velocity.slice(3 * i, 3 * i + 3)) ** 2) / 2;
      for (let j = 0; j < i; j++) sum -= (mass[i] * mass[j]) / Math.hypot(...between(position, i, j));
    }
    return sum;
  };
  const { bodies } = await evolved(device, start, 4e4 * Math.PI, asInCluster);
  expect(Math.abs(energyOf(bodies) / energyOf(start) - 1)).toBeLessThan(2e-6);
});

test('a triple and a star that passes near it end where IAS15 has them', async () => {
  const triple = orbiting(binary(1, { eccentricity: 0.3 }), star(1), {
    semiMajorAxis: 12,
    eccentricity: 0.3,
    inclination: 1,
  });
  const stars = [...triple, ...star(1, [-600, 110, 30], [0.3, 0, 0])];
  const start = bodiesOf(stars, field(5, 3e4, 0.01));
  const expected = await evolved(device, start, 4000, exact);
  const found = await evolved(device, start, 4000, asInCluster);
  expect(worstFrom(2, found.bodies, expected.bodies)).toBeLessThan(1e-4);
});
