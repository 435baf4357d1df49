/**
 * A periodic cubic mesh in slabs, a run of planes for each rank, and its Fourier transform.
 *
 * A rank's buffer of values holds its own planes, then `ghostPlanes` that lie after them, then as many that lie before.
 * The transform runs within the planes, transposes, and runs across them. A rank then has the modes of every plane, in
 * its own run of rows.
 */
import type { DeviceBuffer } from '../device/buffer.js';
import { gridFor } from '../device/device.js';
import type { Scope } from '../device/scope.js';
import type { F32, U32, Vec2 } from '../kernel/index.js';
import { f32, input, kernel, output, select, u32, vec2f, vec2u, when } from '../kernel/index.js';
import type { Transform } from '../parallel/fft/axis.js';
import { asVectors, transformAlong } from '../parallel/fft/axis.js';
import type { RealRows } from '../parallel/fft/real-rows.js';
import { realRows } from '../parallel/fft/real-rows.js';
import { shareOf, totalOf } from './communicator.js';
import type { Courier } from './courier.js';
import { ghostPlanes, ownerOf } from './planes.js';

type Modes = DeviceBuffer<Vec2<F32>>;

/** Between a slab's modes and the same with each rank's rows together. */
const regroupModes = kernel(
  'regroupModes',
  { slab: output(vec2f), grouped: output(vec2f), planes: u32, cells: u32, ranks: u32, isForward: u32 },
  ({ slab, grouped, planes, cells, ranks, isForward }, { id }) => {
    const kept = cells.div(2).add(1);
    const plane = id.div(kept.mul(cells));
    when(plane.lt(planes), () => {
      const row = id.div(kept).rem(cells);
      const rank = ownerOf(row, cells, ranks);
      const firstRow = rank.mul(cells).div(ranks);
      const rows = rank.add(1).mul(cells).div(ranks).sub(firstRow);
      const line = firstRow.mul(planes).add(plane.mul(rows)).add(row.sub(firstRow));
      const place = line.mul(kept).add(id.rem(kept));
      when(
        isForward.ne(0),
        () => grouped.set(place, slab.at(id)),
        () => slab.set(id, grouped.at(place)),
      );
    });
  },
);

const addPlane = kernel(
  'addPlane',
  { arrived: input(u32), sums: output(u32), overflows: output(u32), starts: vec2u, area: u32 },
  (args, { id }) => {
    when(id.lt(args.area), () => {
      const share = args.arrived.at(args.starts.x.add(id));
      const sum = args.sums.at(args.starts.y.add(id)).add(share);
      args.sums.set(args.starts.y.add(id), sum);
      when(sum.lt(share), () => args.overflows.atomic('or', 0, 1));
    });
  },
);

export class Slab {
  /** Of this rank's planes of values, and of its rows of modes. */
  readonly first: number;
  readonly count: number;
  readonly modeCount: number;
  /** For each rank, by their places here: the ghosts that are its planes, and the planes that are its ghosts. */
  private readonly ghosts: number[][];
  private readonly originals: number[][];
  private readonly modeCounts: number[];
  private readonly grouped: Modes;
  private readonly rows: RealRows;
  private readonly withinPlanes: Transform;
  private readonly acrossPlanes: Transform;

  /** There are no more ranks than `cells`, which is at least `fewestCells`. */
  constructor(
    private readonly scope: Scope,
    private readonly courier: Courier,
    readonly cells: number,
  ) {
    const { rank: here, size } = courier.communicator;
    const shares = Array.from({ length: size }, (_, rank) => shareOf({ rank, size }, cells));
    const { start, end } = shares[here];
    const count = end - start;
    const kept = Math.floor(cells / 2) + 1;
    this.first = start;
    this.count = count;
    this.modeCount = count * cells * kept;
    this.modeCounts = shares.map((share) => count * (share.end - share.start) * kept);

    const ghostsOf = (share: (typeof shares)[number]): number[] =>
      Array.from({ length: 2 * ghostPlanes }, (_, k) => {
        return (k < ghostPlanes ? share.end + k : share.start + k - 2 * ghostPlanes + cells) % cells;
      });
    const ownGhosts = ghostsOf(shares[here]);
    this.ghosts = shares.map((share) =>
      ownGhosts.flatMap((plane, k) => (plane >= share.start && plane < share.end ? [count + k] : [])),
    );
    this.originals = shares.map((share) =>
      ghostsOf(share).flatMap((plane) => (plane >= start && plane < end ? [plane - start] : [])),
    );

    const total = this.modeCount;
    this.grouped = scope.buffer(vec2f, total);
    this.rows = realRows(scope.nest(), f32, count * cells, cells);
    this.withinPlanes = transformAlong(scope.nest(), f32, asVectors(f32), { length: cells, inner: kept, total });
    this.acrossPlanes = transformAlong(scope.nest(), f32, asVectors(f32), {
      length: cells,
      inner: count * kept,
      total,
    });
  }

  /** Where a plane of the whole mesh is here, if it is this rank's or a ghost. */
  placeOf(plane: U32): U32 {
    const { cells, first, count } = this;
    const ahead = plane.add(cells - first).rem(cells);
    return select(
      ahead.lt(count + ghostPlanes),
      ahead,
      ahead.max(cells - ghostPlanes).sub(cells - count - 2 * ghostPlanes),
    );
  }

  /** Sends each rank some planes of a buffer. Gives those that came, in the order of `arriving`. */
  private async tradePlanes<V>(
    mesh: DeviceBuffer<V>,
    leaving: number[][],
    arriving: number[][],
  ): Promise<DeviceBuffer<V>> {
    const area = this.cells ** 2;
    const sent = leaving.map(({ length }) => length * area);
    const received = arriving.map(({ length }) => length * area);
    const from = this.scope.scratch.buffer('leaving planes', mesh.type, totalOf(sent));
    const to = this.scope.scratch.buffer('arrived planes', mesh.type, totalOf(received));
    leaving.flat().forEach((place, k) => mesh.copyTo(from, { first: place * area, to: k * area, count: area }));
    await this.courier.ship([{ from, to, sent, received }]);
    return to;
  }

  /** Adds the ghosts' sums to their owners'. A sum that passes 32 bits sets `overflows`. */
  async addGhosts(sums: DeviceBuffer<U32>, overflows: DeviceBuffer<U32>): Promise<void> {
    const area = this.cells ** 2;
    const arrived = await this.tradePlanes(sums, this.ghosts, this.originals);
    this.originals.flat().forEach((place, k) => {
      this.scope.device.launch(addPlane, gridFor(area), {
        arrived,
        sums,
        overflows,
        starts: [k * area, place * area],
        area,
      });
    });
  }

  private regroup(slab: Modes, isForward: boolean): void {
    const { grouped, count: planes, cells } = this;
    const args = { slab, grouped, planes, cells, ranks: this.modeCounts.length, isForward: Number(isForward) };
    this.scope.device.launch(regroupModes, gridFor(this.modeCount), args);
  }

  /** As `RealFft.forward`. It leaves the ghosts out. */
  async forward(values: DeviceBuffer<F32>, modes: Modes): Promise<void> {
    const { grouped, modeCounts } = this;
    this.rows.forward(values, modes);
    this.withinPlanes(modes, -1);
    this.regroup(modes, true);
    await this.courier.ship([{ from: grouped, to: modes, sent: modeCounts, received: modeCounts }]);
    this.acrossPlanes(modes, -1);
  }

  /** As `RealFft.inverse`. It fills the ghosts too. */
  async inverse(modes: Modes, values: DeviceBuffer<F32>): Promise<void> {
    const { grouped, modeCounts } = this;
    const area = this.cells ** 2;
    this.acrossPlanes(modes, 1);
    await this.courier.ship([{ from: modes, to: grouped, sent: modeCounts, received: modeCounts }]);
    this.regroup(modes, false);
    this.withinPlanes(modes, 1);
    this.rows.inverse(modes, values);
    const arrived = await this.tradePlanes(values, this.originals, this.ghosts);
    this.ghosts
      .flat()
      .forEach((place, k) => arrived.copyTo(values, { first: k * area, to: place * area, count: area }));
  }
}
