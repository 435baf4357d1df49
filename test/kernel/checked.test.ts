import { expect, test } from 'vitest';
import { kernelSource } from '../../src/codegen/source.js';
import { checkedKernel } from '../../src/kernel/checked.js';
import { f32, kernel, loop, output, select, twoFloat, u32, variable, when } from '../../src/kernel/index.js';

const sourceOf = (body, make = checkedKernel) => kernelSource(make('trial', { y: output(u32), n: u32 }, body), 'cuda');

test.each<[string, (args, thread) => unknown]>([
  [
    'if',
    ({ y, n }, { id }) => {
      if (id.lt(n)) y.set(id, 1);
    },
  ],
  [
    'an early return',
    ({ y, n }, { id }) => {
      if (id.ge(n)) return;
      y.set(id, 1);
    },
  ],
  ['?:', ({ y, n }, { id }) => y.set(id, id.lt(n) ? 1 : 2)],
  ['&&', ({ y, n }, { id }) => when(id.gt(0) && id.lt(n), () => y.set(id, 1))],
  [
    'an endless for',
    ({ y, n }) => {
      for (let i = u32(0); i.lt(n); i = i.add(1)) y.set(i, 1);
    },
  ],
  ['an integer in a loop', ({ y, n }) => loop(0, n, (i) => y.set(i, i.rem(2) ? 1 : 2))],
  ['a flag in a buffer', ({ y }, { id }) => y.at(id) && y.set(id, 2)],
  ['two floats', ({ y }, { id }) => y.set(id, twoFloat(f32(id)).lt(3) ? 1 : 2)],
])("JavaScript's test of a traced value is refused: %s", (_, body) => {
  expect(() => sourceOf(body)).toThrow(/kernel trial: JavaScript's if.*when\(.*select\(/);
});

test.each<[string, (args, thread) => unknown]>([
  [
    'an unused Bool beside a plain if',
    ({ y, n }, { id, groupSize }) => {
      const isInside = id.lt(n);
      if (groupSize > 1) y.set(id, 1);
      else when(isInside, () => y.set(id, 2));
    },
  ],
  [
    'a Bool that may be absent',
    ({ y, n }, { id }) => {
      for (const mask of [id.lt(n), undefined]) y.set(id, mask ? select(mask, id, 0) : id);
    },
  ],
  [
    'an unused Bool that is made on demand',
    ({ y, n }, { id }) => {
      let isInside;
      for (const k of [1, 2]) {
        isInside ||= id.lt(n);
        when(id.eq(k), () => y.set(id, k));
      }
    },
  ],
  ['an unused Bool that is looked at', ({ y, n }, { id }) => y.set(id, id.lt(n).type.length)],
  ['a variable that is never read', ({ n }, { id }) => variable(id.lt(n))],
])('a correct kernel keeps its code: %s', (_, body) => {
  expect(sourceOf(body)).toBe(sourceOf(body, kernel));
});

test('a kernel that differs at each trace keeps its first', () => {
  let traces = 40;
  const source = sourceOf(({ y, n }, { id }) => {
    id.lt(n);
    y.set(id, ++traces);
  });
  expect(source).toContain('= 41u');
});

test('a kernel that reads all its values is traced once', () => {
  let traces = 0;
  sourceOf(({ y, n }, { id }) => loop(id, n, (i) => y.atomic('add', i, ++traces)));
  expect(traces).toBe(1);
});
