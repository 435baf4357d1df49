/** The log: a row of diagnostics at each output. docs/reference/diagnostics.md defines the columns. */
import { bindingEnergyOf } from '../nbody/diagnostics/binaries.js';
import type { Simulation } from '../nbody/run/simulation.js';
import type { Row } from './run-table.js';

export const logColumns = [
  ...['time', 'kinetic', 'potential', 'energy', 'energyError', 'px', 'py', 'pz', 'lx', 'ly', 'lz', 'virialRatio'],
  ...[
    'centerX',
    'centerY',
    'centerZ',
    'coreRadius',
    'r1',
    'r5',
    'r10',
    'r25',
    'r50',
    'r75',
    'r90',
    'binaries',
    'escapers',
  ],
  ...['boundMass', 'boundCount', 'boundVirialRatio', 'boundR10', 'boundR50', 'boundR90'],
  'binaryEnergy',
];

/** A log that ends before this column is an older one. Its rows go on with NaN for the rest. */
export const fewestLogColumns = logColumns.indexOf('boundMass');

export async function logRow(simulation: Simulation, onNote: (message: string) => void): Promise<number[]> {
  const { time } = simulation;
  const { kinetic, potential, total, momentum, angularMomentum, virialRatio } = await simulation.energy();
  const error = await simulation.energyError();
  const conserved = [kinetic, potential, total, error, ...momentum, ...angularMomentum, virialRatio];
  // A periodic box has no centre, and so no structure about one.
  if (simulation.settings.space) return logColumns.map((_, column) => [time, ...conserved][column] ?? NaN);
  const { center, coreRadius, lagrangianRadii, binaries, escapers, inexactNeighbors } = await simulation.structure();
  if (inexactNeighbors > 0) {
    onNote(
      `warning: at t = ${time} the neighbours of ${inexactNeighbors} bodies are estimates, and so is the log's core`,
    );
  }
  const bound = await simulation.boundPart({ center, coreRadius, binaries });
  const ofBound = [bound.mass, bound.count, bound.virialRatio, ...bound.radii];
  const structure = [...center, coreRadius, ...lagrangianRadii, binaries.length, escapers];
  return [time, ...conserved, ...structure, ...ofBound, bindingEnergyOf(binaries)];
}

/** Whether a log that does not say whose it is opens with the start of this run. */
export function logBeginsWith(simulation: Simulation, [first]: readonly Row[]): boolean {
  const { kinetic, potential } = simulation.initialEnergy;
  return [simulation.startTime, kinetic, potential].every((value, k) => Number(first[k]) === value);
}
