// Times the loading of bodies beside h5py and numpy, each run in a fresh process. Needs a build, and Python with h5py.
//
//   node bench/formats.js [BODIES_IN_HDF5] [ROWS_OF_TEXT]
//
// The clock starts after each side has loaded its libraries; "cold" counts from the start of our process.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { performance } from 'node:perf_hooks';
import { fileURLToPath } from 'node:url';

const python = process.env.PYTHON ?? '/usr/bin/python3';
const peer = fileURLToPath(new URL('formats.py', import.meta.url));
const repeats = 5;

async function load(path) {
  const { readBodies } = await import('../dist/nbody/formats/files.js');
  if (path.endsWith('.hdf5')) await (await import('h5wasm/node')).ready;
  const [start, used] = [performance.now(), process.cpuUsage()];
  const { n, mass, position, velocity } = await readBodies(path);
  const wall = (performance.now() - start) / 1e3;
  const { user, system } = process.cpuUsage(used);
  const peak = process.resourceUsage().maxRSS * 1024;
  let checksum = 0;
  for (const values of [mass, position, velocity])
    for (let i = 0; i < values.length; i++) checksum += Math.abs(values[i]);
  console.log(JSON.stringify({ n, wall, cpu: (user + system) / 1e6, cold: start / 1e3 + wall, peak, checksum }));
}

function compare(name, path) {
  const run = (...command) => JSON.parse(execFileSync(command[0], command.slice(1), { encoding: 'utf8' }));
  const pairs = Array.from({ length: repeats }, () => [
    run(process.execPath, fileURLToPath(import.meta.url), 'load', path),
    run(python, peer, 'load', path),
  ]);
  const [ours, theirs] = pairs[0];
  if (ours.n !== theirs.n || !(Math.abs(ours.checksum / theirs.checksum - 1) < 1e-9))
    throw new Error(`${name}: the bodies differ`);
  const best = (side, key) => Math.min(...pairs.map((pair) => pair[side][key]));
  const times = (key) =>
    `${best(0, key).toFixed(2)} / ${best(1, key).toFixed(2)} = ${(best(0, key) / best(1, key)).toFixed(2)}`;
  return {
    file: name,
    n: ours.n,
    'wall s': times('wall'),
    'CPU s': times('cpu'),
    'our cold s': best(0, 'cold').toFixed(2),
    'our peak B/body': Math.round(best(0, 'peak') / ours.n),
  };
}

if (process.argv[2] === 'load') await load(process.argv[3]);
else {
  const [bodies = '10000000', rows = '1000000'] = process.argv.slice(2);
  const folder = mkdtempSync(join(tmpdir(), 'virial-bench-'));
  try {
    const results = [];
    for (const name of [
      'float32.hdf5',
      'float64.hdf5',
      'gzip.hdf5',
      '17-digits.txt',
      '7-digits.txt',
      '17-digits.csv',
    ]) {
      const path = join(folder, name);
      execFileSync(python, [peer, 'make', path, name.endsWith('.hdf5') ? bodies : rows]);
      results.push(compare(name, path));
      rmSync(path);
    }
    console.log(`virial / h5py or numpy.loadtxt, the best of ${repeats}`);
    console.table(results);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
