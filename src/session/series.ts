/** A series: a folder of numbered snapshots, and `times.csv`, which lists them and says whose they are. */
import { readdir, rm } from 'node:fs/promises';
import { basename, extname, join } from 'node:path';
import { summarize } from '../nbody/bodies/summary.js';
import { firstFileOf, readBodies } from '../nbody/formats/files.js';
import type { Direction } from '../nbody/integrators/stepper.js';
import type { Simulation } from '../nbody/run/simulation.js';
import type { OutputOptions } from './options.js';
import type { Row } from './run-table.js';
import { RunTable } from './run-table.js';

const snapshotName = /^snapshot_(\d+)(?:\.\w+)*$/;
const listName = 'times.csv';

export const belongsToSeries = (name: string): boolean => name === listName || snapshotName.test(name);

const numberOf = (name: string): number => Number(snapshotName.exec(name)?.[1] ?? -1);

export class Series {
  readonly list: RunTable;
  private readonly extension: string;
  private lastNumber?: number;

  constructor(
    readonly folder: string,
    { format, out }: OutputOptions,
  ) {
    this.list = new RunTable(join(folder, listName), ['file', 'time']);
    const ofOut = out === undefined ? '.hdf5' : extname(out.replace(/\.gz$/i, ''));
    this.extension = format === undefined ? ofOut : `.${format}`;
  }

  /** Stands for the name of any snapshot, to tell their format by. */
  get usualName(): string {
    return `snapshot${this.extension}`;
  }

  /** The names of the snapshots that are in the folder. */
  async present(): Promise<string[]> {
    return (await readdir(this.folder)).filter((name) => snapshotName.test(name));
  }

  /** Whether a series that does not say whose it is opens with the start of this run. Formats keep at least float32. */
  async beginsWith(simulation: Simulation, [[name, time]]: readonly Row[]): Promise<boolean> {
    if (Number(time) !== simulation.startTime || !snapshotName.test(name)) return false;
    const first = await readBodies(join(this.folder, name)).catch(() => undefined);
    const { kinetic } = simulation.initialEnergy;
    return first?.n === simulation.n && Math.abs(summarize(first).kinetic - kinetic) <= 1e-6 * kinetic;
  }

  /** Removes the snapshots that are not listed: another run's, or those that a killed one had no time to list. */
  async removeUnlisted(): Promise<void> {
    const listed = new Set(this.list.rows.map(([name]) => name));
    for (const name of await this.present()) {
      // The first file of a snapshot in several stands for all.
      if (!listed.has(name.replace(/\.\d+(?=\.|$)/, '.0'))) await rm(join(this.folder, name));
    }
  }

  /** Writes a snapshot through `write`, and lists it. The first of a series takes the number `usual`. */
  async add(time: number, direction: Direction, usual: number, write: (path: string) => Promise<void>): Promise<void> {
    const { rows } = this.list;
    this.lastNumber ??= rows.reduce((last, [name]) => Math.max(last, numberOf(name)), rows.length > 0 ? -1 : usual - 1);
    const twin = this.list.rowAt(time)?.[0];
    const number = twin !== undefined && numberOf(twin) >= 0 ? numberOf(twin) : ++this.lastNumber;
    const name = `snapshot_${String(number).padStart(4, '0')}${this.extension}`;
    const path = join(this.folder, name);
    await write(path);
    this.list.put([basename(firstFileOf(path)), time], direction);
  }
}
