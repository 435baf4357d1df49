/** What can be checked of the manual without running it. */
import { existsSync, readdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import * as library from '../../src/entries/index-node.js';
import { f32, input, kernel, kernelSource, output, u32, when } from '../../src/entries/kernel-node.js';
import { blocksOf, commandsOf, pages, spansOf, textOf } from './pages.js';
import { results } from './results.js';
import { cannotRun, onlyParsed, sizes } from './rules.js';

const anchorsOf = (page: string) =>
  [...textOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

const linksOf = (page: string) =>
  [...textOf(page).matchAll(/(?:\]\(|src=")(?!http)([^)#"]*)(?:#([^)]+))?[)"]/g)].map(([, link, anchor]) => ({
    target: link ? join(dirname(page), link) : join(page),
    anchor,
  }));

test('every link and picture leads to a file, and to a heading if it names one', () => {
  for (const page of [...pages, 'CHANGELOG.md', 'examples/own-project/README.md']) {
    const broken = linksOf(page).filter(
      ({ target, anchor }) => !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor)),
    );
    expect(broken, page).toEqual([]);
  }
});

test('every script and folder of the checkout that a sentence names is there', () => {
  const paths = pages
    .flatMap(spansOf)
    .flatMap((span) => span.match(/(?<![\w/])(bench|examples|src|test)\/[\w./-]+/g) ?? []);
  expect(paths).toContain('bench/rebound.js');
  expect(paths.filter((path) => !existsSync(path))).toEqual([]);
});

test('the README leads to every page', () => {
  const linked = linksOf('README.md').map(({ target }) => target);
  expect(pages.filter((page) => !linked.includes(join(page)))).toEqual(['README.md']);
});

test('every picture is shown, and is under 150 kB', () => {
  const shown = pages.flatMap(linksOf).map(({ target }) => target);
  const pictures = readdirSync('docs/pictures').map((name) => join('docs/pictures', name));
  expect(pictures.filter((path) => !shown.includes(path) || statSync(path).size >= 150_000)).toEqual([]);
});

test('the API page names every export', () => {
  const page = textOf('docs/api.md');
  expect(Object.keys(library).filter((name) => !new RegExp(`\`${name}\\b`).test(page))).toEqual([]);
});

test('the kernels page shows the sources that its saxpy becomes', () => {
  const saxpy = kernel('saxpy', { x: input(f32), y: output(f32), a: f32, n: u32 }, ({ x, y, a, n }, { id }) => {
    when(id.lt(n), () => y.set(id, x.at(id).mul(a).add(y.at(id))));
  });
  const listings = pages.flatMap(blocksOf).filter(({ language }) => ['cpp', 'glsl'].includes(language));
  expect(listings.map(({ text }) => text)).toEqual([kernelSource(saxpy, 'hip'), kernelSource(saxpy, 'glsl')]);
});

test('every fence is read as part of a block', () => {
  for (const page of pages)
    expect(textOf(page).match(/^\s*(```|~~~)/gm) ?? [], page).toHaveLength(2 * blocksOf(page).length);
});

test('each smaller size, exception and check still applies to something', () => {
  for (const [page, smaller] of Object.entries(sizes)) {
    const texts = [...blocksOf(page).map(({ text }) => text), ...spansOf(page)];
    const unused = Object.keys(smaller).filter((written) => !texts.some((text) => text.includes(written)));
    expect(unused, page).toEqual([]);
  }
  const commands = pages.flatMap(blocksOf).flatMap(({ language, text }) => (language === 'sh' ? commandsOf(text) : []));
  expect(cannotRun.filter(([pattern]) => !commands.some((command) => pattern.test(command)))).toEqual([]);
  const spans = pages.flatMap(spansOf);
  expect(onlyParsed.filter(([pattern]) => !spans.some((span) => pattern.test(span)))).toEqual([]);
  expect(pages).toEqual(expect.arrayContaining(Object.keys(results)));
});
