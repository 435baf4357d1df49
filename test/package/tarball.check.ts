/** The package from `npm pack`, in a copy of examples/own-project. */
import { cpSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { preview } from 'vite';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { hasChromium, launchChromium } from '../browser.js';
import { backends } from '../devices.js';
import { testInstalled } from './installed.js';
import { checkout, temporaryProject } from './project.js';

const project = temporaryProject();
const { path, run } = project;

beforeAll(async () => {
  const filter = (file: string) => !/own-project\/(node_modules|dist)/.test(file);
  cpSync(join(checkout, 'examples/own-project'), project.folder, { recursive: true, filter });
  const [{ filename }] = JSON.parse((await run('npm', 'pack', '--json', checkout)).stdout);
  await run('npm', 'install', `./${filename}`);
  const { stderr } = await run('npm', 'run', 'build');
  expect(stderr, 'the bundler’s warnings').toBe('');
});

testInstalled(project);

/** Holds the example's lines of output against the closed forms, for a range of 2. */
function expectClosedForms(text: string, names: string[]): void {
  const shell = (r: number) => (-2 * Math.sinh(Math.min(r, 1) / 2) * Math.exp(-Math.max(r, 1) / 2)) / r;
  const angle = 3 * Math.sqrt(2 * 1.5 * Math.exp(-0.5));
  const lines = text.trim().split('\n');
  expect(lines.map((line) => JSON.parse(line))).toEqual(
    names.map((backend) => ({
      backend,
      potential: [0.5, 2, 4].map((r) => expect.closeTo(shell(r), 5)),
      position: [Math.cos(angle) / 2, Math.sin(angle) / 2, 0].map((x) => expect.closeTo(x, backend === 'cpu' ? 7 : 5)),
    })),
  );
}

test('the example’s kernel and force law give the closed forms on two back ends', async ({ skip }) => {
  const other = backends.find((name) => name !== 'cpu');
  if (!other) return skip('there is only the CPU here');
  expectClosedForms((await run('npm', 'start', '--silent', '--', 'cpu', other)).stdout, ['cpu', other]);
});

test.runIf(hasChromium)('and in its bundled page, on WebGPU and the CPU', async () => {
  const server = await preview({ root: project.folder, logLevel: 'error', preview: { host: '127.0.0.1', port: 0 } });
  onTestFinished(() => server.close());
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  const failed = new Promise<never>((_, reject) => page.on('pageerror', reject));
  await page.goto(server.resolvedUrls!.local[0]);
  await Promise.race([failed, page.getByText('"backend":"cpu"').waitFor({ timeout: 150_000 })]);
  expectClosedForms(await page.innerText('pre'), ['webgpu', 'cpu']);
});

test('the page holds no more of the library than it uses', () => {
  const files = readdirSync(path('dist/page/assets')).map((name) => readFileSync(path('dist/page/assets', name)));
  const bundle = Buffer.concat(files);
  // A word each of the file formats, the ensembles, the meshes and the ranks.
  const words = ['PartType', 'mapSystems', 'publishCurvature', 'findPlaneOwners'];
  expect(words.filter((word) => bundle.includes(word))).toEqual([]);
  // The WebAssembly assembler is 0.82 MB, and a simulation with all its methods and solvers 0.35.
  expect(bundle.length).toBeLessThan(1.2e6);
});

test('every entry point but virial/mpi bundles for a browser, and reaches no node: module', async () => {
  const entries = ['virial', 'virial/kernel', 'virial/mesh', 'virial/linalg', 'virial/cayman'];
  const imports = entries.map((entry, k) => `import * as m${k} from '${entry}'; console.log(m${k});`);
  cpSync(path('vite.config.js'), path('whole/vite.config.js'));
  writeFileSync(path('whole/index.html'), `<script type="module">${imports.join('\n')}</script>`);
  const { stdout, stderr } = await run('npx', 'vite', 'build', 'whole');
  expect(stdout + stderr).not.toMatch(/externalized/);
});
