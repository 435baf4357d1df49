/** Times `virial plot` on a million bodies, from starting the program to the finished PNG. Build first. */
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { performance } from 'node:perf_hooks';
import { fileURLToPath } from 'node:url';

const program = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
const folder = mkdtempSync(join(tmpdir(), 'virial-'));

function seconds(...args) {
  const start = performance.now();
  execFileSync(process.execPath, [program, ...args], { cwd: folder, stdio: 'pipe' });
  return (performance.now() - start) / 1000;
}

try {
  for (const file of ['plummer.hdf5', 'merger.gadget', 'plummer.csv']) {
    seconds('make', file.split('.')[0], '--n', '1000000', '--out', file);
    const times = [0, 1, 2].map(() => seconds('plot', file, '--out', 'picture.png')).sort((a, b) => a - b);
    console.log(`${file}: median ${times[1].toFixed(2)} s, best ${times[0].toFixed(2)} s`);
  }
} finally {
  rmSync(folder, { recursive: true });
}
