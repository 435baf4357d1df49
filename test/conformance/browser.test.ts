import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { hasChromium, launchChromium, serveEntry } from '../browser.js';
import { treeCases } from '../nbody/cases/tree.js';
import { arithmetic } from './arithmetic.js';
import { cases } from './browser-entry.js';

describe.runIf(hasChromium)('in Chromium', () => {
  let [browser, server, page] = [];
  beforeAll(async () => {
    [browser, server] = await Promise.all([
      launchChromium(),
      serveEntry(fileURLToPath(new URL('browser-entry.ts', import.meta.url))),
    ]);
    page = await browser.newPage();
    await page.goto(server.url);
  });
  afterAll(async () => {
    server?.close();
    await browser?.close();
  });

  // The browser's CPU device is Node's, but for its one thread and unshared memory.
  const onCpu = [
    ...Object.keys(arithmetic),
    'atomics lose no update',
    'forces match a plain double loop in every precision',
  ];
  const runs = [
    ...Object.keys(cases)
      .filter((claim) => !treeCases[claim]?.slow)
      .map((claim) => ['webgpu', claim]),
    ...onCpu.map((claim) => ['cpu', claim]),
  ];
  test.for(runs)('%s: %s', async (run, { skip }) => {
    const ran = await page.evaluate(async ([backend, claim]) => (await globalThis.entry).runCase(backend, claim), run);
    if (!ran) skip('this device lacks the capability');
  });
});
