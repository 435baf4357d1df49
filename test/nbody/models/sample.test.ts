import { describe, expect, test } from 'vitest';
import { VirialError } from '../../../src/errors.js';
import { discGalaxy } from '../../../src/nbody/models/galaxy.js';
import { hernquist } from '../../../src/nbody/models/hernquist.js';
import { king } from '../../../src/nbody/models/king.js';
import { merger } from '../../../src/nbody/models/merger.js';
import { plummer } from '../../../src/nbody/models/plummer.js';
import { Random } from '../../../src/nbody/models/random.js';
import type { SampleOptions } from '../../../src/nbody/models/sample.js';
import { uniformSphere } from '../../../src/nbody/models/uniform.js';
import { centerOf } from './measure.js';

test("the generator gives Random123's known answer for Threefry-4x32-20", () => {
  const random = new Random(0);
  const words = Array.from({ length: 4 }, () => Math.floor(random.uniform() * 2 ** 32));
  expect(words).toEqual([0x9c6ca96a, 0xe17eae66, 0xfc10ecd4, 0x5256a7d8]);
});

test('every bit of the seed counts', () => {
  const seeds = [0, ...Array.from({ length: 53 }, (_, bit) => 2 ** bit)];
  expect(new Set(seeds.map((seed) => new Random(seed).uniform())).size).toBe(seeds.length);
});

const withStars = (options: SampleOptions) => plummer({ ...options, imf: 'kroupa' });

describe.each(Object.entries({ plummer, withStars, king, hernquist, uniformSphere, discGalaxy, merger }))(
  '%s',
  (_, model) => {
    test('a range has the same bits as that part of the whole, whose centre of mass rests at the origin', () => {
      const whole = model({ n: 101, seed: 7 });
      const part = model({ n: 101, seed: 7, range: { start: 37, end: 95 } });
      expect(part.id).toEqual(whole.id.slice(37, 95));
      expect(part.mass).toEqual(whole.mass.slice(37, 95));
      expect(part.type).toEqual(whole.type?.slice(37, 95));
      expect(part.position).toEqual(whole.position.slice(111, 285));
      expect(part.velocity).toEqual(whole.velocity.slice(111, 285));
      expect(Math.hypot(...centerOf(whole, whole.position), ...centerOf(whole, whole.velocity))).toBeLessThan(1e-13);
    });
  },
);

test('an uncentred range of a thousand million bodies is made without the rest', () => {
  const last = plummer({ n: 1e9, center: false, range: { start: 1e9 - 2, end: 1e9 } });
  expect([...last.id]).toEqual([999_999_998n, 999_999_999n]);
  expect([...last.mass]).toEqual([1e-9, 1e-9]);
});

test.each([{ n: 0 }, { n: 2.5 }, { n: 1e12 }, { n: 9, seed: -1 }, { n: 9, range: { start: 5, end: 10 } }])(
  '%j is refused',
  (options) => expect(() => plummer(options)).toThrow(VirialError),
);
