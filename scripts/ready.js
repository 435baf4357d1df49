// Installs and builds whatever is missing or stale, so that `npm start` and `npm test` work straight after a clone.
// It runs before any dependency exists, and prints only to stderr, which keeps `--json` output clean.
import { spawnSync } from 'node:child_process';
import { readdirSync, statSync, writeFileSync } from 'node:fs';

/** @type {(path: string) => number} */
const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

/** @type {(command: string) => void} */
function run(command) {
  console.error(`virial: ${command}`);
  const { status } = spawnSync(command, { shell: true, stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

if (changedAt('node_modules/.package-lock.json') + 2000 < changedAt('package-lock.json')) {
  run('npm ci --include=dev --ignore-scripts --no-audit --no-fund');
}

const stamp = 'dist/.built';
const sources = readdirSync('src', { recursive: true }).map((file) => `src/${file}`);
if ([...sources, 'package-lock.json', 'tsconfig.json'].some((file) => changedAt(file) > changedAt(stamp))) {
  run('npm run --silent build');
  writeFileSync(stamp, '');
}
