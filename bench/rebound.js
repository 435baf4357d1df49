// One thread of the CPU beside REBOUND, on the same bodies in the same run.
//   node bench/rebound.js direct|tree|ias15 [FILE]      PYTHON names an interpreter that has rebound and numpy.
// DEVICE=native takes the native device in place of WebAssembly.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { performance } from 'node:perf_hooks';
import { fileURLToPath } from 'node:url';
import { medianError, timeSteps, unequalPlummer } from '../dist/benchmarks/steps.js';
import {
  Simulation,
  direct,
  hermite6,
  openDevice,
  plummer,
  readBodies,
  tree,
  writeBodies,
} from '../dist/entries/index-node.js';

const [job = 'direct', file] = process.argv.slice(2);
const usual = {
  direct: () => unequalPlummer(8192),
  tree: () => plummer({ n: 100_000 }),
  ias15: () => plummer({ n: 1024 }),
};
const bodies = file ? await readBodies(file) : usual[job]();
const folder = mkdtempSync(join(tmpdir(), 'virial-'));
await writeBodies(join(folder, 'bodies.csv'), bodies);
const script = fileURLToPath(new URL('rebound.py', import.meta.url));
process.on('exit', () => rmSync(folder, { recursive: true }));
const timePeer = () =>
  JSON.parse(execFileSync(process.env.PYTHON ?? 'python3', [script, join(folder, 'bodies.csv'), job]));
const device = await openDevice(process.env.DEVICE ?? 'cpu', { threads: 1 });

/** @type {(precision: string) => number} The seconds of a step by `virial run`, as it reports them. */
function timeRun(precision) {
  const steps = 25;
  const program = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
  const options = `--gravity direct --softening 0.01 --dt 0.0001 --steps ${steps} --precision ${precision} --threads 1`;
  const words = [
    program,
    'run',
    join(folder, 'bodies.csv'),
    ...options.split(' '),
    '--device',
    device.backend,
    '--json',
  ];
  return JSON.parse(execFileSync(process.execPath, words, { stdio: 'pipe' })).seconds.evolve / steps;
}

let peer = timePeer();
const throughRun = { single: Infinity, double: Infinity };
// The two take turns, and each counts with its best.
for (let round = 0; round < (job === 'direct' ? 3 : 0); round++) {
  for (const precision in throughRun) throughRun[precision] = Math.min(throughRun[precision], timeRun(precision));
  const again = timePeer();
  if (again.seconds < peer.seconds) peer = again;
}

/** @type {(name: string, seconds: number, error: number) => void} */
function print(name, seconds, error) {
  const ratio = (peer.seconds / seconds).toFixed(2);
  console.log(
    `${name.padEnd(28)} ${seconds.toPrecision(3).padStart(8)} s  ${ratio.padStart(7)} times  error ${error.toExponential(1)}`,
  );
}

console.log(`${device.name} (${device.backend})`);
print(`REBOUND ${peer.version} ${job}`, peer.seconds, peer.error);
if (job === 'ias15') {
  for (const [precision, eta] of [
    ['mixed', 0.4],
    ['double', 0.1],
  ]) {
    const options = { gravity: direct({ softening: 1e-4 }), integrator: hermite6({ eta }), precision };
    const simulation = await Simulation.create(device, bodies, options);
    const start = performance.now();
    await simulation.advance(1);
    const seconds = (performance.now() - start) / 1000;
    print(
      `hermite6 ${precision}, eta ${eta}`,
      seconds,
      Math.abs((await simulation.energy()).total / simulation.initialEnergy.total - 1),
    );
  }
} else {
  for (const precision of ['single', 'double']) {
    // That angle gives about the error of REBOUND's 0.5. Like REBOUND's time, ours is the best of several.
    const gravity = job === 'tree' ? tree({ softening: 0.01, theta: 0.95 }) : direct({ softening: 0.01 });
    const timings = [];
    for (let k = 0; k < 3; k++) timings.push(await timeSteps(device, bodies, { gravity, precision }));
    const seconds = Math.min(...timings.map((timing) => timing.seconds));
    const error = medianError(bodies, 0.01, timings[0].acceleration);
    print(`virial ${precision}`, seconds, error);
    if (job === 'direct') print('  through virial run', throughRun[precision], error);
  }
}
device.close();
