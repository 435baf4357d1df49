// One planetary system on one thread of the CPU, beside REBOUND's WHFast and IAS15 in the same run.
//   node bench/planets.js [FILE [UNTIL [DT]]]      G = 1. PYTHON names an interpreter that has rebound.
// DEVICE=cpu takes WebAssembly in place of the native device.
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { bodiesAt } from '../dist/nbody/ensemble/systems.js';
import {
  Simulation,
  ias15,
  openDevice,
  readBodies,
  solarSystem,
  unitsNamed,
  wisdomHolman,
} from '../dist/entries/index-node.js';

const [file, until = 4e6, dt = 2] = process.argv.slice(2).map((word, k) => (k ? Number(word) : word));
const giants = () => {
  const bodies = bodiesAt(solarSystem(), Uint32Array.of(0, 5, 6, 7, 8));
  return { ...bodies, velocity: bodies.velocity.map((v) => v / Math.sqrt(bodies.units.G)), units: unitsNamed('nbody') };
};
const bodies = file ? await readBodies(file) : giants();
const script = fileURLToPath(new URL('planets.py', import.meta.url));
const device = await openDevice(process.env.DEVICE ?? 'native', { threads: 1 });
console.log(`${device.name} (${device.backend})`);

for (const [integrator, end] of [
  [wisdomHolman({ dt }), until],
  [ias15(), until / 10],
]) {
  const job = {
    name: integrator.name,
    dt,
    end,
    mass: [...bodies.mass],
    position: [...bodies.position],
    velocity: [...bodies.velocity],
  };
  // The least CPU time of three for each, taken in turn. Our first steps compile the kernel, and are left out of both.
  const [theirs, ours] = [[], []];
  for (let k = 0; k < 3; k++) {
    theirs.push(JSON.parse(execFileSync(process.env.PYTHON ?? 'python3', [script], { input: JSON.stringify(job) })));
    const simulation = await Simulation.create(device, bodies, { integrator });
    await simulation.advance(end / 100);
    const start = process.cpuUsage();
    await simulation.advance(end);
    const { user, system } = process.cpuUsage(start);
    ours.push({ seconds: (user + system) / 1e6, error: await simulation.energyError() });
    simulation.free();
  }
  const [peer, own] = [theirs, ours].map((runs) => runs.sort((a, b) => a.seconds - b.seconds)[0]);
  const spell = ({ seconds, error }) => `${seconds.toPrecision(3)} s, energy error ${error.toExponential(1)}`;
  console.log(
    `${integrator.name}: REBOUND ${peer.version} ${spell(peer)}; virial ${spell(own)}; ${(peer.seconds / own.seconds).toFixed(2)} times`,
  );
}
device.close();
