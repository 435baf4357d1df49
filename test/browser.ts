/** Real Chromium for tests: starting it, and serving it a bundle of test code. */
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { delimiter, join } from 'node:path';
import { type Browser, chromium } from 'playwright-core';
import { build, type Rolldown } from 'vite';
import { requireAll } from './support.js';

const executablePath = ['chromium', 'chromium-browser', 'google-chrome']
  .flatMap((name) => (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, name)))
  .find((path) => existsSync(path));

/** For `describe.runIf`. Where every tool is required, a missing Chromium fails in `launchChromium` instead. */
export const hasChromium = requireAll || executablePath !== undefined;

/** With fewer of these there is no adapter, or a page that draws loses its device. */
const webgpuFlags = ['--enable-unsafe-webgpu', '--enable-features=Vulkan', '--use-vulkan=swiftshader'];

/** Headless Chromium with WebGL2 and, unless told otherwise, WebGPU, both on SwiftShader. */
export function launchChromium({ webgpu = true } = {}): Promise<Browser> {
  if (!executablePath) throw new Error('there is no chromium on the PATH');
  return chromium.launch({ executablePath, args: ['--use-angle=swiftshader', ...(webgpu ? webgpuFlags : [])] });
}

/**
 * Bundles the module at the path `entry` and serves it on loopback, which browsers count as secure enough for WebGPU.
 * The page at `url` is blank, and has the promise of the module's exports as `globalThis.entry`.
 */
export async function serveEntry(entry: string): Promise<{ url: string; close(): void }> {
  const { output } = (await build({
    configFile: false,
    logLevel: 'error',
    build: {
      write: false,
      minify: false,
      target: 'esnext',
      modulePreload: false,
      rolldownOptions: { input: entry, preserveEntrySignatures: 'strict', output: { entryFileNames: 'entry.js' } },
    },
  })) as Rolldown.RolldownOutput;
  const page = `<!doctype html><link rel="icon" href="data:,"><script>globalThis.entry = import('./entry.js')</script>`;
  const server = createServer(({ url }, response) => {
    const file = output.find(({ fileName }) => url === `/${fileName}`);
    if (url === '/') response.writeHead(200, { 'content-type': 'text/html' }).end(page);
    else if (file?.type === 'chunk') response.writeHead(200, { 'content-type': 'text/javascript' }).end(file.code);
    else response.writeHead(404).end();
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    close: () => server.close().closeAllConnections(),
  };
}
