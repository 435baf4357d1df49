/**
 * Takes an equal-mass Plummer cluster to core collapse, which for a thousand stars comes after some 15 to 20 initial
 * half-mass relaxation times. Collapse ends when the core is dense enough to make a hard binary, so the first binary
 * bound by 10 kT marks it. N-body units: G = M = 1 and E = -1/4.
 *
 *   npx tsx examples/core-collapse.ts [N] [DEVICE] [THREADS]
 */
import { Simulation, direct, hermite6, openDevice, plummer } from 'virial';

const n = Number(process.argv[2] ?? 1024);
if (!(n >= 16)) throw new Error('N must be 16 or more, for the Coulomb logarithm ln 0.11 N to make sense');
const threads = process.argv[4] ? Number(process.argv[4]) : undefined;
const device = await openDevice(process.argv[3], { threads });
const sim = await Simulation.create(device, plummer({ n, seed: 1 }), {
  gravity: direct({ softening: 0 }),
  integrator: hermite6({ eta: 0.4 }),
});

const halfMass = 4; // The radii are those of 1, 5, 10, 25, 50, 75 and 90% of the mass.
const initialRadius = (await sim.structure()).lagrangianRadii[halfMass];
const relaxationTime = (0.138 * n * initialRadius ** 1.5) / Math.log(0.11 * n); // Spitzer's
const kT = ((2 / 3) * sim.initialEnergy.kinetic) / n;
const bindingEnergy = (semiMajorAxis: number): number => 1 / (2 * n * n * semiMajorAxis);

console.log(`${n} stars on ${device.name}; the half-mass relaxation time is ${relaxationTime.toFixed(2)}`);
const printRow = (cells: string[]): void => console.log(cells.map((cell) => cell.padStart(14)).join(''));
printRow(['t / t_rh', 'core radius', 'half mass', 'hardest / kT', 'escapers', 'energy error']);

const limit = 40;
let collapse: number | undefined;
let nextRow = 0;
for await (const time of sim.evolve({ until: limit * relaxationTime, every: 1 })) {
  const { coreRadius, lagrangianRadii, binaries, escapers } = await sim.structure();
  const hardest = Math.max(0, ...binaries.map(({ semiMajorAxis }) => bindingEnergy(semiMajorAxis) / kT));
  const age = time / relaxationTime;
  if (hardest >= 10) collapse = age;
  if (age >= nextRow || collapse) {
    const error = (await sim.energy()).total / sim.initialEnergy.total - 1;
    const radii = [coreRadius, lagrangianRadii[halfMass]].map((radius) => radius.toFixed(4));
    printRow([age.toFixed(1), ...radii, hardest.toFixed(1), String(escapers), error.toExponential(1)]);
    nextRow = Math.floor(age) + 1;
  }
  if (collapse) break;
}

console.log(
  collapse
    ? `core collapse after ${collapse.toFixed(1)} initial half-mass relaxation times`
    : `no core collapse within ${limit} relaxation times`,
);
sim.free();
device.close();
