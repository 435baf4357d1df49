/** The package from a git URL, in an empty project, without the optional native packages. */
import { existsSync, writeFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { beforeAll, expect, test } from 'vitest';
import { testInstalled } from './installed.js';
import { checkout, temporaryProject } from './project.js';

const repository = temporaryProject();
const project = temporaryProject();
const virial = (line: string) => project.attempt(project.path('node_modules/.bin/virial'), ...line.split(' '));

beforeAll(async () => {
  // A commit of the working tree, so that what is checked is what is here, committed or not.
  const git = (...args: string[]) => repository.run('git', `--work-tree=${checkout}`, ...args);
  await repository.run('git', 'init');
  await git('add', '--', ':/', ':(top,exclude,glob).*/**');
  await git('-c', 'user.name=test', '-c', 'user.email=test@example.invalid', 'commit', '--no-gpg-sign', '-qm', 'Test');
  writeFileSync(project.path('package.json'), '{ "private": true, "type": "module" }');
  await project.run('npm', 'install', '--omit=optional', `git+${pathToFileURL(repository.folder)}`);
  for (const name of ['koffi', 'webgpu', 'typescript', '@types/node', '@webgpu/types']) {
    expect(existsSync(project.path('node_modules', name)), name).toBe(false);
  }
});

testInstalled(project);

test('auto is the CPU, and devices says why the others are missing', async () => {
  expect(JSON.parse((await virial('run --model figure-eight --json')).stdout).device).toMatch(/cpu/);
  const { devices, missing } = JSON.parse((await virial('devices --json')).stdout);
  expect(devices).toMatchObject([{ backend: 'cpu' }]);
  const reason = expect.stringMatching(/optional package .* is missing; run npm install --include=optional$/);
  expect(missing).toEqual(
    ['cuda', 'hip', 'opencl', 'webgpu', 'opengl', 'native'].map((backend) => ({ backend, reason })),
  );
});

test.each([
  ['cuda', 'koffi'],
  ['webgpu', 'webgpu'],
])('--device %s is an error that names %s', async (device, name) => {
  expect(await virial(`run --model figure-eight --device ${device}`)).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(`^error: device ${device} is not available: the optional package ${name},.*\n$`),
  });
});

test('a PNG is an error of one line, and the SVG that it suggests is drawn', async () => {
  expect(await virial('plot --model plummer --n 100 --out a.png')).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/^error: the optional package @resvg\/resvg-js,.*\.svg file\n$/),
  });
  expect((await virial('plot --model plummer --n 100 --out a.svg')).status).toBe(0);
  expect(existsSync(project.path('a.svg'))).toBe(true);
});

test('a run that is to end in a PNG is refused before it starts', async () => {
  expect(await virial('demo')).toMatchObject({ status: 2, stderr: expect.stringMatching(/^error: .*resvg.*\n$/) });
});

test('the lab loads', async () => {
  const { techniques } = JSON.parse((await virial('lab --list --json')).stdout);
  expect(techniques).toContainEqual(expect.objectContaining({ problem: 'curvature' }));
});
