import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import {
  Ensemble,
  clones,
  readBodies,
  readEnsembleCheckpoint,
  readSystems,
  scanned,
  writeEnsembleCheckpoint,
} from '../../../src/entries/index-node.js';
import { onEveryDevice } from '../../devices.js';
import { dataPath, hasData, scratch, slow, virial } from '../../support.js';
import { bodiesOf } from '../cases/reference.js';
import { distance } from '../cases/stepping.js';
import { atApse, inFloat64, orbitOf, ran, schemes, timeToReach } from './orbits.js';

const pair = () => bodiesOf([[1], atApse(1e-4, 1, 0.02), atApse(1e-4, 1.8, -0.05)]);
const rowsIn = (path) =>
  readFileSync(path, 'utf8')
    .trim()
    .split('\n')
    .map((line) => line.split(','));

async function resultsOf(device, systems, options, until) {
  const ensemble = await Ensemble.create(device, systems, options);
  await ensemble.advance(until);
  return ensemble.results().finally(() => ensemble.free());
}

onEveryDevice({
  'each system goes as Hermite takes it alone, forward and backward': inFloat64(async (device) => {
    const systems = clones(pair(), { count: 37, jitter: 0.01 });
    const last = (bodies) => ({ ...pair(), position: bodies.position.slice(-9), velocity: bodies.velocity.slice(-9) });
    for (const until of [20.1, -20.1]) {
      const expected = await ran(device, last(systems), { integrator: { name: 'hermite6', eta: 0.01 } }, until);
      for (const name of schemes) {
        const { bodies } = await resultsOf(device, systems, { integrator: { name } }, until);
        expect(distance(last(bodies), expected).worst, name).toBeLessThan(name === 'ias15' ? 1e-9 : 1e-6);
      }
    }
  }),

  "systems end each at its own collision, at Kepler's time, and resume to the same bits": inFloat64(async (device) => {
    const one = bodiesOf([[1], atApse(1e-12, 1, -0.5)], { radius: Float64Array.of(0.22, 0) });
    const systems = scanned(one, [{ id: 1, element: 'e', from: 0.5, to: 0.95, count: 10 }]);
    const options = { events: { collisions: 'stop' }, megno: true };
    const whole = await resultsOf(device, systems, options, 10);
    whole.summaries.forEach(({ outcome, time }, k) => {
      const e = 0.5 + 0.05 * k;
      expect(outcome).toBe(e > 0.78 ? 'collision' : 'survived');
      expect(time).toBeCloseTo(e > 0.78 ? Math.PI - timeToReach(0.22, 1, e) : 10, 7);
    });

    const path = join(scratch(), 'ensemble.checkpoint');
    const first = await Ensemble.create(device, systems, options);
    await first.advance(3.03);
    await first.results();
    await writeEnsembleCheckpoint(path, first);
    first.free();
    const second = await readEnsembleCheckpoint(device, path);
    await second.advance(10);
    const { summaries, bodies } = await second.results();
    second.free();
    expect([summaries, bodies.position]).toEqual([whole.summaries, whole.bodies.position]);
  }),
});

test('a scan sets the elements that it names', () => {
  const systems = scanned(pair(), [
    { id: 2, element: 'a', from: 2, to: 3, count: 3 },
    { id: 2, element: 'e', from: 0.1, to: 0.2, count: 2 },
  ]);
  const fourth = {
    mass: systems.mass.slice(9),
    position: systems.position.slice(27),
    velocity: systems.velocity.slice(27),
  };
  expect(orbitOf(fourth, 2)).toMatchObject({ a: expect.closeTo(2.5, 12), e: expect.closeTo(0.2, 12) });
  expect(() => scanned(pair(), [{ id: 0, element: 'a', from: 1, to: 2, count: 2 }])).toThrow(/primary/);
  expect(() => clones(pair(), { count: 1e9 })).toThrow(/more than/);
});

test.skipIf(!hasData)("the command gives REBOUND's places, and tells regular from chaotic", slow, async () => {
  const [out, summary, checkpoint] = ['out.csv', 'summary.csv', 'checkpoint'].map((name) => join(scratch(), name));
  const start = dataPath('planets/ensemble-t0.csv');
  expect(virial('ensemble', start, '--until', '600', '--megno', '--out', out, '--checkpoint', checkpoint).status).toBe(
    0,
  );
  const end = await readSystems(out);
  const even = { position: end.position.filter((_, k) => end.system[Math.floor(k / 3)] % 2 === 0) };
  expect(distance(even, await readBodies(dataPath('planets/ensemble-even-t600.csv'))).worst).toBeLessThan(1e-7);

  expect(virial('resume', checkpoint, '--until', '6000', '--summary', summary).status).toBe(0);
  const [header, ...rows] = rowsIn(summary);
  expect([header.join(), rows.length]).toEqual(['system,time,outcome,energyError,megno', 32]);
  for (const [system, , , , megno] of rows) {
    if (system % 2) expect(Number(megno)).toBeGreaterThan(40);
    else expect(Number(megno)).toBeCloseTo(2, 1);
  }
});

test('a checkpoint that keeps the state by kind of system resumes to the tables of the program that wrote it', () => {
  // A scan with names and MEGNO, of two kinds under a migration, in which one system had ended.
  const fixture = (name) => fileURLToPath(new URL(`../../session/fixtures/${name}`, import.meta.url));
  const [out, summary] = ['out.csv', 'summary.csv'].map((name) => join(scratch(), name));
  const { status, stderr } = virial('resume', fixture('ensemble.checkpoint'), '--out', out, '--summary', summary);
  expect(status, stderr).toBe(0);
  const cellsIn = (path, number = (x) => x) =>
    rowsIn(path).map((row) => row.map((cell) => (Number.isFinite(Number(cell)) ? number(Number(cell)) : cell)));
  expect(cellsIn(out)).toEqual(cellsIn(fixture('ensemble-end.csv'), (x) => expect.closeTo(x, 10)));
  // MEGNO rests on a distance of 1e-10, of which rounding leaves a few digits.
  expect(cellsIn(summary)).toEqual(cellsIn(fixture('ensemble-summary.csv'), (x) => expect.closeTo(x, 3)));
});

test('systems may differ in size, come in any order, and be saved by a spreadsheet', () => {
  const [input, out] = ['in.csv', 'out.csv'].map((name) => join(scratch(), name));
  const rows = [
    [7, 1, 0, 0, 0, 0, 0, 0],
    [3, 4, 0, 0, 0, 0, 0, 0],
    [7, ...atApse(0, 1, 0)],
    [3, ...atApse(0, 1, 0, 4)],
    [3, ...atApse(0, 4, 0, 4)],
  ];
  writeFileSync(
    input,
    ['My systems', 'System;Mass;X;Y;Z;VX;VY;VZ', '', ...rows.map((row) => row.join(';'))].join('\r\n'),
  );
  const { status, stderr } = virial('ensemble', input, '--until', String(Math.PI), '--out', out);
  expect([status, stderr]).toEqual([0, expect.not.stringMatching(/left out/)]);
  const [header, ...ends] = rowsIn(out);
  expect(header.slice(0, 4)).toEqual(['system', 'id', 'mass', 'x']);
  expect(ends.map(([system, , , x]) => [Number(system), Number(x)])).toEqual(
    [
      [7, 0],
      [3, 0],
      [7, -1],
      [3, 1],
      [3, 4 * Math.SQRT1_2],
    ].map(([system, x]) => [system, expect.closeTo(x, 9)]),
  );
  writeFileSync(input, 'mass,x,y,z,vx,vy,vz\n1,0,0,0,0,0,0\n0,1,0,0,0,1,0\n');
  expect(virial('ensemble', input, '--until', '1')).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/no column "system"/),
  });
  expect(virial('ensemble', input, '--clones', '2', '--until', '1', '--summary', input).status).toBe(2);
});
