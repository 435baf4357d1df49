/** What a run writes as it goes: snapshots, the log and checkpoints. Each is written while the next steps are computed. */
import { totalmem } from 'node:os';
import type { Bodies } from '../nbody/bodies/bodies.js';
import { sampleOfShares } from '../nbody/distributed/sample.js';
import { writeShares } from '../nbody/distributed/snapshots.js';
import { unitColumns } from '../nbody/formats/unit-columns.js';
import type { Direction } from '../nbody/integrators/stepper.js';
import type { Plan } from '../nbody/run/checkpoint/header.js';
import { writeSavedRun } from '../nbody/run/checkpoint/checkpoint.js';
import type { Simulation } from '../nbody/run/simulation.js';
import { gatherValues } from '../ranks/communicator.js';
import type { OwnRows, Records } from './earlier.js';
import { logRow } from './log.js';
import type { OutputOptions } from './options.js';
import { Writers, leastForThreads } from './writers.js';

/** Bodies that the ranks gather for a picture. */
const mostPlotted = 2 ** 20;
/** Milliseconds between rewrites of the tables, which are replaced whole each time. */
const tableInterval = 2000;
/** Writes that may be under way at once, and what each holds of a body. */
const mostWrites = 4;
const bytesPerBody = 80;

export class Outputs {
  /** For each of the latest writes, whether it and all before it went well. */
  private readonly writing: Promise<boolean>[] = [];
  private failure?: { readonly error: unknown };
  private readonly writers = new Writers();
  private tablesWrittenAt = -Infinity;
  private readonly said = new Set<string>();

  constructor(
    private readonly simulation: Simulation,
    private readonly records: Records,
    private readonly options: OutputOptions & Required<Pick<OutputOptions, 'onNote'>>,
    private readonly plan: Plan,
    private readonly direction: Direction,
  ) {}

  private get writesTables(): boolean {
    return this.simulation.communicator.rank === 0;
  }

  /** Takes up the run's own rows. A run that is at its start records that. */
  async begin(own: OwnRows): Promise<void> {
    const { simulation, direction } = this;
    const { log, series } = this.records;
    if (own.log) log?.takeUp(own.log, direction);
    if (own.series) series?.list.takeUp(own.series, direction);
    if (this.writesTables) await series?.removeUnlisted();
    // No rank may write before the folder has been cleared.
    gatherValues(simulation.communicator, null);
    if (simulation.time === simulation.startTime || direction !== simulation.direction) await this.record();
  }

  private get usesThreads(): boolean {
    return this.simulation.communicator.size === 1 && this.simulation.n >= leastForThreads;
  }

  get hasFailed(): boolean {
    return this.failure !== undefined;
  }

  /** Throws if a write has failed. */
  check(): void {
    if (this.failure) throw this.failure.error;
  }

  /** Waits until another write may start. Each that is under way holds a copy of the bodies. */
  private async makeRoom(): Promise<void> {
    const fitting = Math.floor(totalmem() / 4 / (bytesPerBody * this.simulation.n));
    const most = this.usesThreads ? Math.max(1, Math.min(mostWrites, fitting)) : 1;
    while (this.writing.length >= most) await this.writing.shift();
    this.check();
  }

  /** `write` is told when the writes before it are done, and fails if one of them does. Ranks write together, at once. */
  private async inBackground(write: (earlier: Promise<void>) => Promise<void>): Promise<void> {
    await this.makeRoom();
    const earlier = Promise.resolve(this.writing.at(-1) ?? true).then((wentWell) =>
      wentWell ? undefined : this.check(),
    );
    if (this.simulation.communicator.size > 1) return write(earlier);
    const noteFailure = (error: unknown): boolean => {
      this.failure ??= { error };
      return false;
    };
    const outcomes = [earlier, write(earlier)].map((each) => each.then(() => true, noteFailure));
    this.writing.push(Promise.all(outcomes).then((all) => all.every(Boolean)));
  }

  private writeBodies(path: string, bodies: Bodies): Promise<void> {
    const onNote = (message: string): void => {
      // Snapshots draw the same note, each with its own name and time.
      const gist = message.replace(path, '').replace(/-?\d[\d.e+-]*/g, '');
      if (!this.said.has(gist)) this.options.onNote(message);
      this.said.add(gist);
    };
    const options = { format: this.options.format, provenance: { ...this.simulation.settings }, onNote };
    if (this.usesThreads) return this.writers.writeBodies(path, bodies, options);
    return writeShares(this.simulation.communicator, path, bodies, { ...options, split: this.options.split });
  }

  private async writeTables(): Promise<void> {
    if (!this.writesTables) return;
    const { runNumber: run, units, settings } = this.simulation;
    this.tablesWrittenAt = performance.now();
    await this.records.series?.list.write({ run });
    await this.records.events?.write(this.simulation);
    await this.records.log?.write({
      ...unitColumns(units),
      ...(settings.space?.kind === 'comoving' && { comoving: 1 }),
      run,
    });
  }

  /** Adds the present state to the log and the series. */
  async record(): Promise<void> {
    const { simulation, direction } = this;
    const { log, series } = this.records;
    const { time } = simulation;
    const { every, at = [] } = this.plan;
    if (series && (every || at.includes(time))) {
      const passed = at.filter((other) => direction * (time - other) > 0).length;
      const intervals = every ? Math.abs(time - simulation.startTime) / every : passed;
      const bodies = await simulation.bodies();
      await this.inBackground((earlier) =>
        // A snapshot is listed only after those before it.
        series.add(time, direction, Math.ceil(intervals - 1e-6), (path) =>
          this.writeBodies(path, bodies).then(() => earlier),
        ),
      );
    }
    log?.put(await logRow(simulation, this.options.onNote), direction);
    if (performance.now() - this.tablesWrittenAt < tableInterval) return;
    this.tablesWrittenAt = performance.now();
    await this.inBackground((earlier) => earlier.then(() => this.writeTables()));
  }

  /** The tables go first, so that a checkpoint is never ahead of them. */
  async checkpoint(): Promise<void> {
    const { checkpoint } = this.options;
    if (checkpoint === undefined) return;
    const saved = await this.simulation.save();
    await this.inBackground(async (earlier) => {
      await earlier;
      await this.writeTables();
      if (this.usesThreads) await this.writers.writeCheckpoint(checkpoint, saved, this.plan);
      else await writeSavedRun(checkpoint, saved, this.plan, this.simulation.communicator);
    });
  }

  /** The final state and its picture. */
  async end(): Promise<void> {
    const { out, plot } = this.options;
    if (out !== undefined) {
      const written = await this.simulation.bodies();
      await this.inBackground(() => this.writeBodies(out, written));
    }
    if (plot === undefined) return;
    const bodies = await this.simulation.bodies();
    const { communicator } = this.simulation;
    const shown = communicator.size > 1 ? sampleOfShares(communicator, bodies, mostPlotted) : bodies;
    if (communicator.rank === 0) await (await import('../viewer/plot/files.js')).plotBodies(plot, shown);
  }

  /** Waits until all is on disk. What was written before a failure is listed all the same. */
  async settle(): Promise<void> {
    await this.writing.at(-1);
    this.writers.close();
    if (this.failure) await this.writeTables().catch(() => {});
    this.check();
    await this.writeTables();
  }
}
