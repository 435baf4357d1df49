/** An ensemble's files: bodies with the column `system`, the summary, and the events. */
import { csvChunks, rowChunks } from '../../io/csv.js';
import { writeAtomically } from '../../io/files.js';
import { eventColumns, eventRow } from '../events/events.js';
import { readWithSystems } from '../formats/files.js';
import type { ReadOptions } from '../formats/read.js';
import { systemTableChunks } from '../formats/table-writer.js';
import type { EnsembleResults } from './ensemble.js';
import type { Systems } from './systems.js';

/** Reads a text table of bodies whose column `system` tells the systems apart. */
export function readSystems(path: string, options: ReadOptions = {}): Promise<Systems> {
  return readWithSystems(path, options);
}

/** CSV with `system` in front of the bodies' columns. The `time` of a system that has ended is that of its end. */
export function writeSystems(path: string, { bodies, summaries }: EnsembleResults): Promise<void> {
  const times = new Map(summaries.map(({ system, time }) => [system, time]));
  return writeAtomically(
    path,
    systemTableChunks(bodies, bodies.system, (system) => times.get(system) ?? bodies.time),
  );
}

/** CSV with a row for each system. The elements of a scan come last. */
export function writeSummary(path: string, { bodies, summaries }: EnsembleResults): Promise<void> {
  const megno = summaries[0].megno === undefined ? [] : ['megno'];
  const parameters = Object.entries(bodies.parameters ?? {});
  const header = ['system', 'time', 'outcome', 'energyError', ...megno, ...parameters.map(([name]) => name)];
  const row = (k: number): (number | string)[] => {
    const { system, time, outcome, energyError, megno } = summaries[k];
    return [
      system,
      time,
      outcome,
      energyError,
      ...(megno === undefined ? [] : [megno]),
      ...parameters.map(([, values]) => values[k]),
    ];
  };
  return writeAtomically(path, [...csvChunks(header, 0, () => []), ...rowChunks(summaries.length, row, ',')]);
}

/** CSV with the event that ended each system that has ended. */
export function writeEndings(path: string, { summaries }: EnsembleResults): Promise<void> {
  const rows = summaries.flatMap(({ system, event }) => (event ? [`${system},${eventRow(event)}`] : []));
  return writeAtomically(path, [['system', ...eventColumns].join(), ...rows, ''].join('\n'));
}
