/** An ensemble's files: bodies with the column `system`, the summary, and the events. */
import { csvChunks, rowChunks } from '../../io/csv.js';
import { writeAtomically } from '../../io/files.js';
import { alone, onFirstRank } from '../../ranks/communicator.js';
import { eventColumns, eventRow } from '../events/events.js';
import { readWithSystems } from '../formats/files.js';
import type { ReadOptions } from '../formats/read.js';
import { systemTable } from '../formats/table-writer.js';
import type { EnsembleResults, OwnResults } from './ensemble.js';
import type { Systems } from './systems.js';
import { membersOf } from './systems.js';

/** Reads a text table of bodies whose column `system` tells the systems apart. */
export function readSystems(path: string, options: ReadOptions = {}): Promise<Systems> {
  return readWithSystems(path, options, alone);
}

/** Over ranks, each gives its own. */
type Results = EnsembleResults | OwnResults;

interface Table {
  readonly header: string;
  readonly count: number;
  readonly row: (k: number) => readonly (number | bigint | string)[];
  /** The body that a row belongs to. A later row has a later body. */
  readonly bodyOf: (k: number) => number;
}

/** Rank 0 gathers the lines of so many bodies at once: about a megabyte. */
const bodiesPerPiece = 1 << 12;

/** Each rank spells its own rows. Rank 0 puts them in the input's order, a piece at a time. */
function writeTable(path: string, results: Results, { header, count, row, bodyOf }: Table): Promise<void> {
  if (!('communicator' in results) || results.communicator.size === 1) {
    const chunks = function* (): Generator<string> {
      yield header;
      yield* rowChunks(count, row, ',');
    };
    return writeAtomically(path, chunks());
  }
  const { communicator, index, total } = results;
  let next = 0;
  const linesBefore = ({ end }: { end: number }): Uint8Array => {
    const first = next;
    while (next < count && index[bodyOf(next)] < end) next++;
    const placed = (k: number): ReturnType<typeof row> => [index[bodyOf(first + k)], ...row(first + k)];
    return Buffer.from([...rowChunks(next - first, placed, ',')].join(''));
  };
  return onFirstRank(communicator, linesBefore, (ask) => {
    const pieces = function* (): Generator<string> {
      yield header;
      for (let start = 0; start < total; start += bodiesPerPiece) {
        const text = Buffer.concat(ask({ end: start + bodiesPerPiece })).toString();
        const lines = new Array<string>(bodiesPerPiece);
        for (const [, place, line] of text.matchAll(/(\d+),([^\n]*\n)/g)) lines[Number(place) - start] = line;
        yield lines.join('');
      }
    };
    return writeAtomically(path, pieces());
  });
}

/** The first body of each system, which it looks up only when asked. */
function firstBodyIn(bodies: Systems): (system: number) => number {
  let firsts: number[] | undefined;
  return (system) => (firsts ??= Array.from(membersOf(bodies).values(), ([body]) => body))[system];
}

/** CSV with `system` in front of the bodies' columns. The `time` of a system that has ended is that of its end. */
export function writeSystems(path: string, results: Results): Promise<void> {
  const { bodies, summaries } = results;
  const times = new Map(summaries.map(({ system, time }) => [system, time]));
  const table = systemTable(bodies, bodies.system, (system) => times.get(system) ?? bodies.time);
  return writeTable(path, results, { ...table, count: bodies.n, bodyOf: (k) => k });
}

/** CSV with a row for each system. The elements of a scan come last. */
export function writeSummary(path: string, results: Results): Promise<void> {
  const { bodies, summaries } = results;
  const megno = summaries[0]?.megno === undefined ? [] : ['megno'];
  const parameters = Object.entries(bodies.parameters ?? {});
  const headings = ['system', 'time', 'outcome', 'energyError', ...megno, ...parameters.map(([name]) => name)];
  const [header] = csvChunks(headings, 0, () => []);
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
  return writeTable(path, results, { header, count: summaries.length, row, bodyOf: firstBodyIn(bodies) });
}

/** CSV with the event that ended each system that has ended. */
export function writeEndings(path: string, results: Results): Promise<void> {
  const ended = results.summaries.flatMap(({ system, event }, place) => (event ? { system, event, place } : []));
  const firstBodyOf = firstBodyIn(results.bodies);
  return writeTable(path, results, {
    header: `${['system', ...eventColumns].join()}\n`,
    count: ended.length,
    row: (k) => [String(ended[k].system), eventRow(ended[k].event)],
    bodyOf: (k) => firstBodyOf(ended[k].place),
  });
}
