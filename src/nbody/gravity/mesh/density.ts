/**
 * The bodies' density contrast on a mesh, and its modes.
 *
 * Masses are added in fixed point, so that the sums have no order. The quantum starts fine, and is made coarser for as
 * long as any cell overflows. Over ranks each has a slab of the mesh, with the same sums as one rank would have.
 */
import type { DeviceBuffer } from '../../../device/buffer.js';
import type { Device } from '../../../device/device.js';
import { gridFor } from '../../../device/device.js';
import type { Scope } from '../../../device/scope.js';
import { VirialError } from '../../../errors.js';
import type { F32, U32, Vec2 } from '../../../kernel/index.js';
import { bool, f32, input, kernel, output, u32, vec2f, when } from '../../../kernel/index.js';
import { clear } from '../../../parallel/clear.js';
import { RealFft } from '../../../parallel/fft/fft.js';
import { hasButterflies } from '../../../parallel/fft/schedules.js';
import { maxOverRanks, sumOverRanks } from '../../../ranks/communicator.js';
import { ghostPlanes } from '../../../ranks/planes.js';
import type { Slab } from '../../../ranks/slabs.js';
import { massUnit } from '../../state/frame.js';
import type { System } from '../../state/system.js';
import type { CloudOrder } from './clouds.js';
import { cloudsOf } from './clouds.js';
import type { MeshBodies } from './slab-bodies.js';

export const leastMesh = 16;
/** No buffer has more elements. One rank's mesh is then up to 1600³. */
const mostCells = 1600 ** 3;

/**
 * At first a cell holds so many bodies of the mean mass, or so many times the mean density if that is more. A force
 * then seldom needs a second try. A spectrum can afford several, and so resolves a lattice that has barely moved.
 */
const firstCapacity = { force: 2 ** 14, spectrum: 4 };

/** Two cells for each mean spacing, which does not beat against a lattice; more only if that has no quick transform. */
export function usualMesh(n: number): number {
  let cells = Math.max(32, 2 * Math.round(Math.cbrt(n)));
  while (!hasButterflies(cells)) cells += 2;
  return cells;
}

/** The sums, the real values and the modes. */
export const meshBytesPerCell = 12;

/** Refuses a mesh that is none, or whose slab does not fit a rank's device together with its share of `otherBytes`. */
export function requireMesh(device: Device, cells: number, bytesPerCell: number, otherBytes: number, ranks = 1): void {
  if (!(Number.isInteger(cells / 2) && cells >= leastMesh)) {
    throw new VirialError(`a mesh has an even number of cells a side, ${leastMesh} or more, not ${cells}`);
  }
  if (ranks > cells) {
    throw new VirialError(
      `a mesh of ${cells}³ cells has too few planes for ${ranks} ranks; use fewer, or a finer mesh`,
    );
  }
  const cellsFor = (side: number): number =>
    side ** 2 * (ranks === 1 ? side : Math.ceil(side / ranks) + 2 * ghostPlanes);
  // A slab has a second copy of its modes, to transpose them.
  const meshBytes = (bytesPerCell + (ranks > 1 ? 4 : 0)) * cellsFor(cells);
  const part = ranks > 1 ? `one rank's part of a mesh` : 'a mesh';
  device.requireMemory(meshBytes + otherBytes / ranks, `${part} of ${cells}³ cells, with its bodies,`);
  const { pageBytes, maxPages } = device.capabilities;
  // No kernel takes more than two whole meshes, and five small buffers beside one.
  const room = Math.min(mostCells, (pageBytes * Math.floor((maxPages - 3) / 2)) / 4);
  let most = cells;
  while (cellsFor(most) > room) most -= 2;
  if (cells > most)
    throw new VirialError(`${device.name} (${device.backend}) takes a mesh of up to ${most}³ cells, not ${cells}³`);
}

/** The mass of all ranks' bodies in internal units, which in a box of side 1 is their mean density. */
export function totalMassOf({ table, frame, communicator, lasting }: System): number {
  return lasting.get('total mass', () => {
    const own = table.bodies.mass.reduce((sum, mass) => sum + mass, 0);
    return sumOverRanks(communicator, [own])[0] / massUnit(frame);
  });
}

const toContrast = kernel(
  'densityContrast',
  { sums: output(u32), values: output(f32), mean: f32, count: u32 },
  ({ sums, values, mean, count }, { id }) => {
    when(id.lt(count), () => {
      values.set(id, f32(sums.at(id)).sub(mean).div(mean));
      sums.set(id, 0);
    });
  },
);

type Modes = DeviceBuffer<Vec2<F32>>;
type Deposit = (bodies: MeshBodies, perMass: number) => void;

export class DensityMesh {
  readonly fft: RealFft<'f32'> | Slab;
  /** This rank's part, if there are several. */
  readonly slab?: Slab;
  /** Free for other use between two transforms. */
  readonly values: DeviceBuffer<F32>;
  readonly totalMass: number;
  /** All zero between two transforms. */
  private readonly sums: DeviceBuffer<U32>;
  private readonly overflows: DeviceBuffer<U32>;
  private readonly leastCapacity: number;
  private readonly deposits = new Map<number, Deposit>();
  private readonly scope: Scope;

  /** It serves any bodies with the types and the masses of `system`'s, wherever they are held. */
  constructor(
    private readonly system: System,
    readonly cells: number,
    private readonly order: CloudOrder,
    purpose: keyof typeof firstCapacity,
  ) {
    const { device, communicator, lasting, table, frame } = system;
    const scope = (this.scope = lasting.scope);
    if (communicator.size > 1) this.slab = lasting.courier.slabOf(scope, cells);
    const planes = this.slab ? this.slab.count + 2 * ghostPlanes : cells;
    this.sums = scope.buffer(u32, planes * cells ** 2);
    this.values = scope.buffer(f32, planes * cells ** 2);
    this.overflows = scope.buffer(u32, 1);
    this.fft = this.slab ?? scope.own(new RealFft(device, f32, [cells, cells, cells]));
    this.totalMass = totalMassOf(system);
    const ownHeaviest = table.bodies.mass.reduce((most, mass) => Math.max(most, mass), 0);
    const [massive] = sumOverRanks(communicator, [system.massive]);
    this.leastCapacity = Math.max(
      (2 * maxOverRanks(communicator, ownHeaviest)) / massUnit(frame),
      (firstCapacity[purpose] * this.totalMass) / Math.min(massive, cells ** 3),
    );
  }

  /** The rows of the modes that this rank has, in every plane. */
  get rows(): { first: number; count: number } {
    return this.slab ?? { first: 0, count: this.cells };
  }

  /** Where a plane of the whole mesh lies in `values`. */
  placeOf(plane: U32): U32 {
    return this.slab?.placeOf(plane) ?? plane;
  }

  newModes(): Modes {
    return this.scope.buffer(vec2f, this.fft.modeCount);
  }

  private depositor(shift: number): Deposit {
    const { system, cells, order, sums, overflows } = this;
    const { device, wide } = system;
    const bodies = { position: input(system.vector), properties: input(system.properties.type), n: u32 };
    const parameters = { ...bodies, sums: output(u32), overflows: output(u32), perMass: f32 };
    const deposit = kernel('depositMass', parameters, (args, { id }) => {
      when(id.lt(args.n), () => {
        const mass = f32(args.properties.at(id)[0]).mul(args.perMass);
        const [x, y, z] = cloudsOf(wide, args.position.at(id), cells, order, shift);
        const [planes, rows, columns] = [x, y, z].map((cloud) => cloud.weights.map((_, k) => cloud.point(k)));
        let overflowed = bool(false);
        planes.forEach((plane, i) => {
          rows.forEach((row, j) => {
            const start = this.placeOf(plane).mul(cells).add(row).mul(cells);
            const ofRow = mass.mul(x.weights[i]).mul(y.weights[j]);
            columns.forEach((column, k) => {
              const share = u32(ofRow.mul(z.weights[k]).add(0.5));
              const before = args.sums.atomic('add', start.add(column), share);
              overflowed = overflowed.or(before.add(share).lt(share));
            });
          });
        });
        when(overflowed, () => args.overflows.atomic('or', 0, 1));
      });
    });
    return ({ position, properties, massive }, perMass) =>
      device.launch(deposit, gridFor(massive), { position, properties, n: massive, sums, overflows, perMass });
  }

  /** Puts Σ δ exp(-i k·x) over the mesh into `modes`, for the bodies moved by `shift` cells along each axis. */
  async transform(bodies: MeshBodies, modes: Modes, shift = 0): Promise<void> {
    const { sums, values, overflows, totalMass } = this;
    const { device, communicator } = this.system;
    const count = sums.length;
    const deposit = this.deposits.get(shift) ?? this.depositor(shift);
    this.deposits.set(shift, deposit);
    for (let wanted = this.leastCapacity; ; wanted *= 16) {
      const capacity = Math.min(wanted, 2 * totalMass);
      const perMass = 2 ** 32 / capacity;
      deposit(bodies, perMass);
      await this.slab?.addGhosts(sums, overflows);
      const overflowed = maxOverRanks(communicator, (await overflows.read())[0]);
      device.launch(toContrast, gridFor(count), { sums, values, mean: (totalMass * perMass) / this.cells ** 3, count });
      if (overflowed) clear(device, overflows);
      // Only positions that are not finite overflow the last capacity, and their run ends anyway.
      if (!overflowed || capacity < wanted) return this.fft.forward(values, modes);
    }
  }
}
