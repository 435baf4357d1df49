/** The decompositions over several ranks: every body or every massive one on every rank, a ring of shares, and the domains of a tree. */
import type { DeviceBuffer } from '../../device/buffer.js';
import type { Device } from '../../device/device.js';
import { isCpu } from '../../device/device.js';
import { VirialError } from '../../errors.js';
import type { Wide } from '../../kernel/index.js';
import { decode } from '../../kernel/index.js';
import type { Communicator } from '../../ranks/communicator.js';
import { alone, gatherValues, sumOverRanks } from '../../ranks/communicator.js';
import type { StructureReport } from '../diagnostics/structure.js';
import { Structure } from '../diagnostics/structure.js';
import { listedTreesFor } from '../gravity/listed-trees.js';
import type { ListedTree } from '../gravity/listed-trees.js';
import { MeshField } from '../gravity/mesh/mesh.js';
import type { Forces, Solver } from '../gravity/solver.js';
import type { SolverChoice } from '../gravity/solvers.js';
import { solverFor, walksTree, withSchedule } from '../gravity/solvers.js';
import type { Needs } from '../integrators/method.js';
import type { Progress } from '../integrators/stepper.js';
import type { Frame } from '../state/frame.js';
import type { System } from '../state/system.js';
import type { Holding } from '../state/table.js';
import type { Balancer, Decomposition } from './decomposition.js';
import { ownBlockForces } from './decomposition.js';
import { deliver, sendHome } from './delivery.js';
import { domainTree, forestAmong } from './domain-gravity.js';
import { DomainCutter, divideSpace } from './domains.js';
import { holdingIn, parcelOfHolding, withStandIn } from './holdings.js';
import { migrate } from './migration.js';
import type { Parcel } from './parcel.js';
import { broadcast, countingFrom, indicesOf, join, massiveFirst, pack, pick, placeShare, rowsWhere } from './parcel.js';
import { ringField } from './ring.js';
import { sampledStructure } from './sampled-structure.js';
import { sharedSums } from './shared-sums.js';
import { visitorRing } from './visitor-ring.js';

/** What a decomposition is chosen by. */
export interface Job extends SolverChoice {
  readonly device: Device;
  readonly frame: Frame;
  /** The integrator's. */
  readonly needs: Needs;
  /** Whether each of its steps is many block steps. */
  readonly blockSteps: boolean;
}

/** Keeps track of where the bodies are from. */
abstract class OverRanks {
  /** The first body of each share, and last their number. */
  protected starts: readonly number[] = [];
  /** The place in the input of each body that this rank holds. */
  protected index: Float64Array = new Float64Array();
  /** Names stay with their share. */
  private names?: readonly string[];

  constructor(
    readonly communicator: Communicator,
    protected readonly job: Job,
  ) {}

  /** Takes rows to the ranks that will work on them, and back to those whose shares they are from. */
  protected abstract sendOut(rows: Parcel, model: Holding): Promise<Parcel> | Parcel;
  protected abstract sendBack(rows: Parcel): Parcel;

  async distribute({ bodies, columns }: Holding): Promise<Holding> {
    const { share, starts } = placeShare(this.communicator, bodies);
    this.starts = starts;
    this.names = bodies.name?.slice();
    const model = { bodies: share, columns };
    const rows = await this.sendOut(
      parcelOfHolding(model, countingFrom(starts[this.communicator.rank], share.n)),
      model,
    );
    this.index = indicesOf(rows);
    return holdingIn(rows, model);
  }

  collect(held: Holding): Holding {
    const share = holdingIn(this.sendBack(parcelOfHolding(held, this.index)), held);
    return this.names ? { ...share, bodies: { ...share.bodies, name: this.names.slice() } } : share;
  }

  /** Whether this rank is the one to count a body that it holds. A stand-in is none. */
  protected counts(index: number): boolean {
    return index >= 0;
  }

  countMarked(marks: Uint8Array): number {
    const own = marks.reduce((sum, mark, row) => sum + (this.counts(this.index[row]) ? mark : 0), 0);
    return sumOverRanks(this.communicator, [own])[0];
  }
}

/** Every rank has all bodies, and sums its own part of the sources. */
class Replicas extends OverRanks implements Decomposition {
  readonly partners = alone;
  readonly gravity = solverFor(this.job);
  readonly blockForces = sharedSums(this.communicator);

  protected sendOut(rows: Parcel): Parcel {
    return broadcast(this.communicator, rows);
  }

  protected override counts(index: number): boolean {
    const { rank } = this.communicator;
    return index >= this.starts[rank] && index < this.starts[rank + 1];
  }

  protected sendBack(rows: Parcel): Parcel {
    return pick(
      rows,
      rowsWhere(rows, (index) => this.counts(index)),
    );
  }
}

/** Every rank has all the massive bodies and takes their steps, and keeps its own share of the test particles. */
class SharedTracers extends Replicas {
  readonly tracerRanks = this.communicator;
  private readonly meters = new WeakMap<System, Record<'ofAll' | 'ofMassive', Structure>>();

  protected override sendOut(rows: Parcel): Parcel {
    const mass = rows.mass.data as Float64Array;
    const first = this.starts[this.communicator.rank];
    const massive = broadcast(this.communicator, rows, (index) => mass[index - first] > 0);
    const tracers = pick(
      rows,
      rowsWhere(rows, (index) => mass[index - first] === 0),
    );
    return join(rows, [pack(massive), pack(tracers)]);
  }

  /** Test particles bear only on the number of escapers, to which every rank adds its own. */
  async structure(system: System, time: number, potential: DeviceBuffer<Wide[]>): Promise<StructureReport> {
    const meters = this.meters.get(system) ?? {
      ofAll: new Structure(system),
      ofMassive: new Structure({ ...system, n: system.massive }),
    };
    this.meters.set(system, meters);
    const report = await meters.ofMassive.measure(time, potential);
    const { escapers } = system.n > system.massive ? await meters.ofAll.measure(time, potential) : report;
    const [ofTracers] = sumOverRanks(this.communicator, [escapers - report.escapers]);
    return { ...report, escapers: report.escapers + ofTracers };
  }
}

/** Each rank keeps its share, and the sources travel round a ring. */
class Ring extends OverRanks implements Decomposition {
  readonly partners = this.communicator;
  readonly gravity: Solver = withSchedule(ringField, this.job.schedule && visitorRing(this.job.schedule));
  readonly blockForces = ownBlockForces;

  protected sendOut(rows: Parcel, model: Holding): Promise<Parcel> | Parcel {
    return withStandIn(this.communicator, rows, model, this.job.frame);
  }

  protected sendBack(rows: Parcel): Parcel {
    return sendHome(this.communicator, rows, this.starts);
  }

  structure(system: System, time: number, potential: DeviceBuffer<Wide[]>): Promise<StructureReport> {
    return sampledStructure(system, time, potential, this.index, this.starts[this.communicator.size]);
  }
}

/** With a mesh alone each rank keeps its share, whose bodies visit the slabs at every step wherever they are held. */
class MeshShares extends Ring {
  override readonly gravity = solverFor(this.job);
}

/** Steps between divisions of space, after the first. With a step for each body, every largest step has one. */
const stepsPerDivision = 32;

/** Each rank has a piece of a Hilbert curve, cut again and again so that all have the same work. */
class Domains extends Ring implements Balancer {
  readonly balancer = this;
  /** The first key of each rank's domain. */
  private cuts: readonly number[] = [];
  private readonly forestOf = forestAmong(() => ({ total: this.starts[this.communicator.size], cuts: this.cuts }));

  override readonly gravity: Solver = (forces, quantities) => {
    const { forestOf } = this;
    const { mesh, theta } = this.job;
    if (mesh) return new MeshField(forces, quantities, { mesh, theta, forestOf });
    return domainTree(theta as number, forestOf)(forces, quantities);
  };

  protected override async sendOut(rows: Parcel, model: Holding): Promise<Parcel> {
    const { communicator, job } = this;
    const inside = model.columns.position;
    const positions = model.bodies.position ?? decode(inside, inside.data);
    const units = model.bodies.position ? job.frame : { ...job.frame, center: [0, 0, 0] as Frame['center'], length: 1 };
    const division = await divideSpace(communicator, job.device, positions, units);
    this.cuts = division.starts;
    return super.sendOut(massiveFirst(deliver(communicator, rows, division)), model);
  }

  stepsLeft({ steps }: Progress): number {
    return this.job.blockSteps || steps === 0 ? 1 : stepsPerDivision - (steps % stepsPerDivision);
  }

  async move(forces: Forces): Promise<System> {
    const { system } = forces;
    const walked = listedTreesFor(forces, this.forestOf).ofAccelerations as ListedTree;
    const cutter = system.lasting.get('domain cutter', () => new DomainCutter(system, walked));
    const { cuts, ...leavers } = await cutter.leavers(system, walked);
    const moved = await migrate(system, this.index, leavers);
    this.cuts = cuts;
    this.index = moved.index;
    return moved.system;
  }
}

/** Ranks trade the device's own layouts, so their devices must be of one kind. */
function requireAlike(communicator: Communicator, device: Device): void {
  const { float64, subgroupWidth, processors, packBytes } = device.capabilities;
  const kinds = gatherValues(
    communicator,
    `${device.backend} ${float64} ${subgroupWidth} ${isCpu(device) ? `CPU ${packBytes}` : processors}`,
  );
  const odd = kinds.findIndex((kind) => kind !== kinds[0]);
  if (odd >= 0) throw new VirialError(`rank ${odd} has another kind of device than rank 0; give all the same --device`);
}

export function overRanks(communicator: Communicator, job: Job): Decomposition {
  requireAlike(communicator, job.device);
  if (job.needs.allBodies) return new Replicas(communicator, job);
  if (job.needs.massiveBodies) return new SharedTracers(communicator, job);
  if (job.needs.independent) return new Ring(communicator, { ...job, schedule: undefined });
  if (job.gravity === 'pm') return new MeshShares(communicator, job);
  return job.mesh || walksTree(job) ? new Domains(communicator, job) : new Ring(communicator, job);
}
