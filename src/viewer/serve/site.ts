/** A site is the built page and the data for it. It can be served, or written out as static files. Node only. */
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile } from 'node:fs/promises';
import { dirname, extname, join, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { RunError, VirialError } from '../../errors.js';
import { writeAtomically } from '../../io/files.js';
import type { Manifest } from '../manifest.js';

export interface DataRequest {
  readonly query: URLSearchParams;
  /** Fires when the page has stopped waiting. */
  readonly gone: AbortSignal;
}

export interface Site {
  readonly manifest: Manifest;
  /** What lies in `data/`, by name. Each is made when it is asked for. */
  readonly files: ReadonlyMap<string, (request?: DataRequest) => Promise<readonly (Uint8Array | string)[]>>;
}

/** The same place from `src/` as from `dist/`. */
export const pageFolder = fileURLToPath(new URL('../../../dist/page/', import.meta.url));

/** The page's files, as paths in a URL. */
export async function pageFiles(): Promise<string[]> {
  if (!existsSync(join(pageFolder, 'index.html'))) throw new RunError('the page is not built; run npm run build');
  const paths = await readdir(pageFolder, { recursive: true });
  return paths.filter((path) => extname(path) !== '').map((path) => path.replaceAll(sep, '/'));
}

/** Writes the site into a new or empty folder, or over an earlier export. */
export async function exportSite(folder: string, site: Site): Promise<void> {
  const files = await pageFiles();
  const makeFolder = (path: string): Promise<unknown> =>
    mkdir(path, { recursive: true }).catch(({ code }: NodeJS.ErrnoException) => {
      throw new VirialError(`cannot make the folder ${path} (${code}); choose another for --export`);
    });
  await makeFolder(folder);
  const present = (await readdir(folder)).filter((name) => !name.startsWith('.'));
  const index = present.includes('index.html') ? await readFile(join(folder, 'index.html'), 'utf8') : '';
  if (present.length > 0 && !index.includes('<meta name="generator" content="virial"')) {
    throw new VirialError(`${folder} holds other files; choose a new or empty folder for --export`);
  }
  for (const path of files.filter((name) => name !== 'data/manifest.json')) {
    await makeFolder(dirname(join(folder, path)));
    await writeAtomically(join(folder, path), await readFile(join(pageFolder, path)));
  }
  await makeFolder(join(folder, 'data'));
  for (const [name, make] of site.files) await writeAtomically(join(folder, 'data', name), await make());
  await writeAtomically(join(folder, 'data', 'manifest.json'), JSON.stringify(site.manifest));
}
