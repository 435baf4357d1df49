/**
 * Compiled libraries on disk, and the folders in which they are made and loaded.
 *
 * A library is code that runs as the user, so it comes only from a file and a folder that nobody else can write. It is
 * never loaded where it lies: its bytes are checked, and then loaded from a copy in a new private folder.
 * The cache only saves time, so one that cannot be trusted, read or written is no error.
 */
import { createHash, randomUUID } from 'node:crypto';
import type { Stats } from 'node:fs';
import { closeSync, constants, fstatSync, mkdirSync, mkdtempSync, openSync, readFileSync } from 'node:fs';
import { realpathSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { cacheFolder } from '../cache-folder.js';

const writableByOthers = 0o022;
const sticky = 0o1000;
const digestBytes = 32;

const isOwn = ({ uid, mode }: Stats): boolean => uid === process.geteuid?.() && !(mode & writableByOthers);

/** An entry starts with this, so that neither a damaged one nor another's under its name can pass. */
const seal = (name: string, code: Buffer): Buffer => createHash('sha256').update(name).update(code).digest();

export const entryName = (key: string): string => createHash('sha256').update(key).digest('hex');

/** The cache's folder, if it exists or can be made, and is the user's own. */
function ownFolder(): string | undefined {
  const folder = join(cacheFolder(), 'native');
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    return isOwn(statSync(folder)) ? folder : undefined;
  } catch {
    return undefined;
  }
}

export function readEntry(name: string): Buffer | undefined {
  const folder = ownFolder();
  if (!folder) return undefined;
  let file: number | undefined;
  try {
    file = openSync(join(folder, name), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    if (!isOwn(fstatSync(file))) return undefined;
    const entry = readFileSync(file);
    const code = entry.subarray(digestBytes);
    return seal(name, code).equals(entry.subarray(0, digestBytes)) ? code : undefined;
  } catch {
    return undefined;
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

/** Whole or not at all, whatever other processes or machines write meanwhile. */
export function writeEntry(name: string, code: Buffer): void {
  const folder = ownFolder();
  if (!folder) return;
  const draft = join(folder, `${name}.${randomUUID()}`);
  try {
    try {
      writeFileSync(draft, Buffer.concat([seal(name, code), code]), { mode: 0o600, flag: 'wx' });
      renameSync(draft, join(folder, name));
    } finally {
      rmSync(draft, { force: true });
    }
  } catch {
    // A read-only or full home, as on many clusters.
  }
}

/** Whether nobody but the user and root can swap what the user puts in this folder. */
function isSafe(folder: string): boolean {
  const { uid, mode } = statSync(folder);
  const isGuarded =
    (uid === 0 || uid === process.geteuid?.()) && (!(mode & writableByOthers) || Boolean(mode & sticky));
  return isGuarded && (dirname(folder) === folder || isSafe(dirname(folder)));
}

/** Where private folders may be made, best first. The system may forbid running code from any of them. */
export function* workplaces(): Generator<string> {
  for (const find of [tmpdir, () => process.env.XDG_RUNTIME_DIR, ownFolder, () => '/tmp']) {
    let place: string | undefined;
    try {
      const named = find();
      place = named && realpathSync(named);
      if (!place || !isSafe(place)) continue;
    } catch {
      continue;
    }
    yield place;
  }
}

export function inPrivateFolder<T>(workplace: string, work: (folder: string) => T): T {
  const folder = mkdtempSync(join(workplace, 'virial-'));
  try {
    return work(folder);
  } finally {
    try {
      rmSync(folder, { recursive: true, force: true });
    } catch {
      // NFS keeps a file that is in use under another name, and then its folder too.
    }
  }
}
