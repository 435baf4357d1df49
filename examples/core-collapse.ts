/**
 * Takes an equal-mass Plummer cluster through core collapse, which comes after some 15 initial half-mass relaxation
 * times. The dense core makes hard binaries, and the energy that they give off then expands the whole cluster.
 * It writes core-collapse.csv and core-collapse.png. N-body units: G = M = 1 and E = -1/4.
 *
 *   npx tsx examples/core-collapse.ts [N] [DEVICE] [THREADS]
 */
import { Session, Simulation, openDevice, plotLog, plummer } from 'virial';

const n = Number(process.argv[2] ?? 512);
if (!(n >= 16)) throw new Error('N must be 16 or more, for the Coulomb logarithm ln 0.11 N to make sense');
const threads = process.argv[4] ? Number(process.argv[4]) : undefined;
const device = await openDevice(process.argv[3], { threads });
const sim = await Simulation.create(device, plummer({ n, seed: 1 }), { regime: 'collisional' });

const halfMass = 4; // The radii are those of 1, 5, 10, 25, 50, 75 and 90% of the mass.
const initialRadius = (await sim.structure()).lagrangianRadii[halfMass];
const relaxationTime = (0.138 * n * initialRadius ** 1.5) / Math.log(0.11 * n); // Spitzer's
const kT = ((2 / 3) * sim.initialEnergy.kinetic) / n;

console.log(`${n} stars on ${device.name}; the half-mass relaxation time is ${relaxationTime.toFixed(2)}`);
const printRow = (cells: string[]): void => console.log(cells.map((cell) => cell.padStart(14)).join(''));
printRow(['t / t_rh', 'core radius', 'half mass', 'hardest / kT', 'escapers', 'energy error']);

let collapse: number | undefined;
let outputs = 0;
async function onOutput(time: number): Promise<void> {
  const { coreRadius, lagrangianRadii, binaries, escapers } = await sim.structure();
  const hardest = Math.max(0, ...binaries.map(({ bindingEnergy }) => bindingEnergy / kT));
  // The first binary that is bound by 10 kT marks the end of the collapse.
  if (hardest >= 10) collapse ??= time / relaxationTime;
  if (++outputs % 8 !== 0) return;
  const radii = [coreRadius, lagrangianRadii[halfMass]].map((radius) => radius.toFixed(4));
  const error = (await sim.energyError()).toExponential(1);
  printRow([(time / relaxationTime).toFixed(1), ...radii, hardest.toFixed(1), String(escapers), error]);
}

const log = 'core-collapse.csv';
await Session.run(sim, { until: 40 * relaxationTime, every: relaxationTime / 8, log, overwrite: true, onOutput });
await plotLog('core-collapse.png', log, { title: `Core collapse of ${n} stars`, panels: ['radii', 'binaries'] });
console.log(collapse ? `core collapse after ${collapse.toFixed(1)} initial relaxation times` : 'no core collapse');
sim.free();
device.close();
