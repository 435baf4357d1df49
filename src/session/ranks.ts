/** `virial/mpi`: a program's work over the ranks that mpirun or srun started, or on one if neither did. */
import type { Device } from '../device/device.js';
import type { OpenOptions } from '../device/discovery.js';
import { openDevice } from '../device/open.js';
import type { Bodies } from '../nbody/bodies/bodies.js';
import type { CosmoOptions } from '../nbody/models/cosmo/cosmo.js';
import { cosmoAmong, latticeSide, usualCount } from '../nbody/models/cosmo/cosmo.js';
import type { ResumeOptions } from '../nbody/run/checkpoint/checkpoint.js';
import { readSavedRun } from '../nbody/run/checkpoint/checkpoint.js';
import type { Communicator } from '../ranks/communicator.js';
import { alone, barrier, gatherValues, shareOf } from '../ranks/communicator.js';
import type { ForceOptions, ForceResult } from '../nbody/run/forces.js';
import { forcesOfShares } from '../nbody/run/forces.js';
import type { EnsembleOptions } from '../nbody/ensemble/ensemble.js';
import { Ensemble } from '../nbody/ensemble/ensemble.js';
import type { Systems } from '../nbody/ensemble/systems.js';
import type { HaloCatalog, HaloOptions } from '../nbody/diagnostics/halos.js';
import { findHalos, halosOfShares } from '../nbody/diagnostics/halos.js';
import type { PowerOptions, PowerSpectrum } from '../nbody/diagnostics/power.js';
import { powerOfShares } from '../nbody/diagnostics/power.js';
import { groupOverRanks } from '../nbody/distributed/friends.js';
import type { ShareWriteOptions } from '../nbody/distributed/snapshots.js';
import { writeShares } from '../nbody/distributed/snapshots.js';
import type { SimulationOptions } from '../nbody/run/options.js';
import { Simulation } from '../nbody/run/simulation.js';
import { ownSeat, threadsFor } from '../ranks/cores.js';
import { launchOf } from '../ranks/launcher.js';
import { bodiesIn, countingFrom, parcelOfBodies, pick } from '../nbody/distributed/parcel.js';

/** Every rank must make the same calls, here and on a simulation, in the same order. */
export class Ranks {
  readonly rank: number;
  readonly size: number;

  constructor(readonly communicator: Communicator = alone) {
    this.rank = communicator.rank;
    this.size = communicator.size;
  }

  /** The ranks of a node take its GPUs in turn, or share its cores. */
  async openDevice(choice = 'auto', options: OpenOptions = {}): Promise<Device> {
    const seat = ownSeat();
    const seats = gatherValues(this.communicator, seat);
    const turn = seats.slice(0, this.rank).filter(({ host }) => host === seat.host).length;
    const own = { ...options, threads: options.threads ?? threadsFor(seat, seats), turn };
    const device = await openDevice(choice, own);
    if (choice.toLowerCase() !== 'auto') return device;
    // WebAssembly is alike on all nodes, where some lack a compiler or have narrower vectors.
    const widths = gatherValues(this.communicator, device.capabilities.packBytes ?? 0);
    if (device.capabilities.packBytes === undefined || new Set(widths).size === 1) return device;
    device.close();
    return openDevice('cpu', own);
  }

  /** This rank's share of `n` bodies, from a function that reads or makes a range of them. It may be empty. */
  async share(n: number, read: (start: number, end: number) => Bodies | Promise<Bodies>): Promise<Bodies> {
    const { start, end } = shareOf(this, n);
    if (end > start) return read(start, end);
    const first = await read(0, 1);
    return bodiesIn(pick(parcelOfBodies(first, countingFrom(0, 1)), new Uint32Array()), first);
  }

  /** As `cosmo`, for this rank's share. Each rank holds only a slab of the lattice. */
  cosmo(device: Device, options: Omit<CosmoOptions, 'range'> = {}): Promise<Bodies> {
    const make = (start: number, end: number): Promise<Bodies> =>
      cosmoAmong(this.communicator, device, { ...options, range: { start, end } });
    return this.share(latticeSide(options.n ?? usualCount) ** 3, make);
  }

  /** As `Simulation.create`. The simulation's `bodies()` are then this rank's share. */
  simulation(device: Device, share: Bodies, options: SimulationOptions = {}): Promise<Simulation> {
    return Simulation.create(device, share, options, this.communicator);
  }

  /** As `readCheckpoint`, whatever number of ranks wrote it. */
  async readCheckpoint(device: Device, path: string, options: ResumeOptions = {}): Promise<Simulation> {
    // Rank 0 may still be giving its name to a checkpoint that was just written.
    barrier(this.communicator);
    return Simulation.restore(device, await readSavedRun(path, options, this.communicator), this.communicator);
  }

  /** As `forces`, for this rank's share. */
  forces(device: Device, share: Bodies, options: ForceOptions = {}): Promise<ForceResult> {
    return forcesOfShares(this.communicator, device, share, options);
  }

  /** As `Ensemble.create`. Every rank gives all the systems and gets all the results, but keeps and works on only its own. */
  async ensemble(device: Device, systems: Systems, options: EnsembleOptions = {}): Promise<Ensemble> {
    return Ensemble.create(device, systems, options, this.communicator);
  }

  /** As `powerSpectrum`, of the box that the ranks' shares make up. */
  powerSpectrum(device: Device, share: Bodies, options: PowerOptions = {}): Promise<PowerSpectrum> {
    return powerOfShares(this.communicator, device, share, options);
  }

  /** As `findHalos`. Every rank gets all the haloes, and `haloOf` for its share. */
  findHalos(device: Device, share: Bodies, options: HaloOptions = {}): Promise<HaloCatalog> {
    if (this.size === 1) return findHalos(device, share, options);
    return halosOfShares(this.communicator, device, share, options, groupOverRanks);
  }

  /** Writes all ranks' shares as one file, or as one snapshot with a file for each rank. */
  async writeBodies(path: string, share: Bodies, options: ShareWriteOptions = {}): Promise<void> {
    await writeShares(this.communicator, path, share, options);
  }
}

/**
 * Runs `work` on every rank. If it throws on any, it throws the same error on all; `onError` hears of it first, while no
 * rank can yet have exited and made the launcher end the rest.
 */
export async function withRanks<T>(work: (ranks: Ranks) => Promise<T>, onError?: (error: Error) => void): Promise<T> {
  const launch = launchOf();
  if (!launch) return work(new Ranks());
  const communicator = (await import('../ranks/mpi.js')).openMpi(launch);
  try {
    const result = await work(new Ranks(communicator));
    gatherValues(communicator, 'done');
    return result;
  } catch (error) {
    const agreed = communicator.fail(error);
    onError?.(agreed);
    throw agreed;
  } finally {
    communicator.finalize();
  }
}
