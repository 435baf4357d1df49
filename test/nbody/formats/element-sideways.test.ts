import { expect, test } from 'vitest';
import { blobSource, openBodies } from '../../../src/entries/library.js';

const read = async (text) => (await openBodies(blobSource(new Blob([text]), 'p.csv'), { primaryMass: 1 })).read();

const upright = 'name,mass (Mjup),P (d),e,i\nb,1.5,10.5,,88\nc,2,30,0.1,89';

// A slash ends a line.
const linesOf = (text) => text.replaceAll(' / ', '\n');

test.each([
  ['remarks', 'Parameter,b,c,How / Mass (Mjup),1.5,2,from RVs / P (d),10.5,30 / e,,0.1,fixed / i,88,89'],
  ['remarks with no heading', 'Parameter,b,c / Mass (Mjup),1.5,2,from RVs / P (d),10.5,30 / e,,0.1,[2] / i,88,89'],
  ['remarks with commas', ',b,c,Notes / Mass (Mjup),1.5,2,Survey, 2020 / P (d),10.5,30 / e,,0.1 / i,88,89'],
  ['remarks before the values', ',How,b,c / Mass (Mjup),RVs,1.5,2 / P (d),,10.5,30 / e,fit,,0.1 / i,transit,88,89'],
  ['numbered references', 'Parameter,b,c,Ref. / Mass (Mjup),1.5,2,1 / P (d),10.5,30,2 / e,,0.1,1 / i,88,89,1'],
  ['columns of errors', ',b,Error,c,Error / Mass (Mjup),1.5,0.1,2,0.2 / P (d),10.5,0.1,30,1 / e,,,0.1 / i,88,1,89,1'],
  ['empty columns', ',Parameter,,b,,c / ,Mass (Mjup),,1.5,,2 / ,P (d),,10.5,,30 / ,e,,,,0.1 / ,i,,88,,89'],
  ['labels set in', 'Parameter,,b,c / Mass (Mjup),,1.5,2 / ,P (d),10.5 ± 1,30 / ,e,,0.1 / ,i,88,89'],
  ['its labels last', 'b,c,Parameter / 1.5,2,Mass (Mjup) / 10.5,30,P (d) / ,0.1,e / 88,89,i'],
  ['its labels and units last', 'b;c;; / 1,5;2;Mass;Mjup / 10,5;30;P;d / ;0,1;e / 88;89;i;deg'],
  ['its units last', 'Parameter,b,c,Unit / Mass,1.5,2,Mjup / P,10.5,30,d / e,,0.1 / i,88,89,deg'],
  ['spaces and remarks', 'b c / Mass (Mjup) 1.5 2 Survey 2020 / P (d) 10.5 30 / e - 0.1 (fixed) / i 88 89'],
  ['spaces and references', 'Parameter b c Ref / Mass (Mjup) 1.5 2 1 / P (d) 10.5 30 1, 2 / e - 0.1 3 / i 88 89'],
  [
    'spaces, units and references',
    'Parameter Unit b c Ref / Mass Mjup 1.5 2 1 / P d 10.5 30 / e - - 0.1 3 / i deg 88 89',
  ],
  ['spaces and its labels last', 'b c Parameter / 1.5 2 Mass (Mjup) / 10.5 30 P (d) / - 0.1 e / 88 89 i'],
])('a sideways table with %s is the same system', async (_, text) => {
  expect(await read(linesOf(text))).toEqual(await read(upright));
});

test.each([
  ['Parameter,b,c / P (d),10,30,1 / e,0,0.1,2', 'has 3 columns of numbers, but its header names 2 planets'],
  ['Parameter,b,,c / P (d),10,1,30,1 / e,0,0,0.1,0', 'has 4 columns of numbers, but its header names 2 planets'],
  ['b,c,Ref / P (d),10,30,1 / e,0,0.1,2', 'line 3: 0.1 stands under "Ref"'],
  [',b,c / P (d),10,30 / e,0.1,fixed', 'planet 2 (c): e is "fixed", which is not a number'],
  [',b,c / P (d),10,30 / e,about 0.1,0', 'line 3: "about 0.1" is no number'],
  [',,b,c / P,fortnights,10,30 / e,,0,0.1', '"fortnights", in "P (fortnights)", is no known unit'],
  ['b c / P 10 30 days / e 0 0.1', 'line 2: "days" is no number'],
])('%j is refused', async (text, message) => {
  await expect(read(linesOf(text))).rejects.toThrow(message);
});

test('a table of positions stays one, though its bodies are named like elements', async () => {
  const source = blobSource(new Blob(['mass,x,y,z,name\n1,0,0,0,A\n1,2,3,4,e']), 'p.csv');
  expect([...(await (await openBodies(source)).read()).position]).toEqual([0, 0, 0, 2, 3, 4]);
});
