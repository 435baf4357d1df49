import { expect } from 'vitest';
import { ias15 } from '../../../src/nbody/run/options.js';
import { openDevice } from '../../../src/device/open.js';
import { onEveryDeviceSlowly } from '../../devices.js';
import { bodiesOf, evolved, field, moved, orbitOf, orbiting, star, worstFrom } from './systems.js';

const cpu = await openDevice('cpu', { threads: 1 });
const needs = ({ float64 }) => float64;

/** A binary, a triple, and two stars that fall on each other from rest and touch. */
function groupsAmong(singles) {
  const inner = orbiting(star(1), star(0.5), { semiMajorAxis: 1e-4, eccentricity: 0.3 });
  const triple = orbiting(inner, star(1), { semiMajorAxis: 6e-4, inclination: 1 });
  const falling = [...star(1, [-2e-4, 0, 0], [0, 0, 0], 1e-5), ...star(1, [2e-4, 0, 0], [0, 0, 0], 1e-5)];
  return bodiesOf(inner, moved(triple, [0.3, 0, 0]), moved(falling, [0, 0.3, 0]), field(singles, 1));
}

/** Kepler's equation for a straight fall from 4e-4 to 2e-5. */
const anomaly = Math.acos(2 * 0.05 - 1);
const timeOfContact = Math.sqrt(2e-4 ** 3 / 2) * (anomaly + Math.sin(anomaly));

const agreesWithIas15 = (singles) => async (device) => {
  const start = groupsAmong(singles);
  const options = { events: { collisions: 'stop' }, regime: 'collisional' } as const;
  if (device.capabilities.shortThreadsOnly)
    return expect(evolved(device, start, 1, { regularize: true })).rejects.toThrow(/loops/);
  const found = await evolved(device, start, 1, { ...options, integrator: { name: 'hermite6', eta: 0.4 } });
  expect(found.events).toMatchObject([{ kind: 'collision', id: 5n, other: 6n }]);
  expect(found.events[0].time / timeOfContact).toBeCloseTo(1, 5);
  const expected = await evolved(cpu, start, found.events[0].time, { integrator: ias15() });
  expect(worstFrom(0, found.bodies, expected.bodies)).toBeLessThan(1e-8);
  expect(orbitOf(found.bodies).semiMajorAxis / 1e-4).toBeCloseTo(1, 6);
};

let tripleAlone;

async function followsKozaiCycle(device) {
  const inner = orbiting(star(1), star(1), {
    semiMajorAxis: 1,
    eccentricity: 0.2,
    inclination: 1.1,
    argumentOfPericenter: 0.5,
  });
  const triple = orbiting(inner, star(1), { semiMajorAxis: 25, eccentricity: 0.3 });
  const found = await evolved(device, bodiesOf(triple, field(64, 1e5)), 3e4, { regime: 'collisional' });
  const [got, expected] = [
    found,
    await (tripleAlone ??= evolved(cpu, bodiesOf(triple), 3e4, { integrator: ias15() })),
  ].map(({ bodies }) => orbitOf(bodies));
  expect(expected.eccentricity).toBeGreaterThan(0.7);
  expect(Math.abs(got.eccentricity - expected.eccentricity)).toBeLessThan(0.01);
  expect(Math.abs(got.inclination - expected.inclination)).toBeLessThan(0.01);
  expect(got.semiMajorAxis).toBeCloseTo(expected.semiMajorAxis, 3);
}

onEveryDeviceSlowly({
  'groups among a few stars move and touch as under IAS15': { needs, run: agreesWithIas15(9) },
  'so do groups in a crowd': { needs, run: agreesWithIas15(60) },
  'a stable triple in a crowd is at IAS15’s point of its Kozai cycle': {
    needs: ({ float64, shortThreadsOnly }) => float64 && !shortThreadsOnly,
    run: followsKozaiCycle,
  },
});
