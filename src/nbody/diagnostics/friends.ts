/**
 * Friends of friends in a periodic box (Davis et al. 1985), as the connected parts of a graph (Shiloach & Vishkin 1982).
 *
 * The bodies are put in cells, with positions as 32-bit integers, whose differences wrap by themselves. Each round hooks
 * every group onto the lowest-numbered one that it touches. The order within a cell varies from run to run, and so do the
 * labels, but the groups do not.
 */
import type { DeviceBuffer } from '../../device/buffer.js';
import { gridFor } from '../../device/device.js';
import { RunError } from '../../errors.js';
import type { U32 } from '../../kernel/index.js';
import {
  f32,
  i32,
  input,
  kernel,
  loop,
  loopWhile,
  output,
  square,
  tuple,
  u32,
  variable,
  when,
} from '../../kernel/index.js';
import { clear } from '../../parallel/clear.js';
import { loopsRanOut } from '../../parallel/loop-limit.js';
import { Scan } from '../../parallel/scan.js';
import { cellOf } from '../gravity/mesh/clouds.js';
import type { System } from '../state/system.js';

/** Two copies of the position, four indices and up to eight cells. */
export const friendsBytesPerBody = 72;

const pointType = tuple(u32, 3);

/** The cells of the `news` buffer. */
const hooked = 0;
const cutShort = 1;

const cellAlong = (x: U32, cells: U32): U32 => x.shr(16).mul(cells).shr(16);
/** There are `cells` along a side. Bodies that fill only a slab need fewer `planes`, which then repeat across the box. */
const lattice = { cells: u32, planes: u32 };
type Lattice = Record<keyof typeof lattice, U32>;

const cellWith = ([x, y, z]: U32[], { cells, planes }: Lattice): U32 =>
  x.rem(planes).mul(cells).add(y).mul(cells).add(z);
const cellAt = (point: U32[], size: Lattice): U32 =>
  cellWith(
    point.map((x) => cellAlong(x, size.cells)),
    size,
  );

const fillCells = kernel(
  'fillCells',
  {
    ...{ points: input(pointType), starts: input(u32), slots: output(u32) },
    ...{ sorted: output(pointType), labels: output(u32), ...lattice, n: u32 },
  },
  (args, { id }) => {
    when(id.lt(args.n), () => {
      const point = args.points.at(id);
      const slot = args.starts.at(cellAt(point, args)).add(args.slots.at(id));
      args.slots.set(id, slot);
      args.sorted.set(slot, point);
      args.labels.set(slot, slot);
    });
  },
);

/** `reach` is the linking length, in 2^-32 of the box. Every label is a root's. */
const hookGroups = kernel(
  'hookGroups',
  {
    ...{ sorted: input(pointType), starts: input(u32), labels: input(u32), parents: output(u32), news: output(u32) },
    ...{ reach: u32, ...lattice, first: u32, n: u32 },
  },
  (args, thread) => {
    const { cells, reach } = args;
    const slot = thread.id.add(args.first);
    when(slot.lt(args.n), () => {
      const point = args.sorted.at(slot);
      const own = args.labels.at(slot);
      const lowest = variable(own, 'lowest');
      const eachCellAlong = (axis: number, visit: (index: U32) => void): void => {
        const from = cellAlong(point[axis].sub(reach), cells);
        const more = cellAlong(point[axis].add(reach), cells).add(cells).sub(from).rem(cells);
        loop(0, more.add(1), (k) => visit(from.add(k).rem(cells)));
      };
      const meet = (other: U32): void => {
        const label = args.labels.at(other);
        when(label.lt(lowest), () => {
          const squares = args.sorted.at(other).map((x, axis) => square(f32(x.sub(point[axis]).bitcast('i32'))));
          const areFriends = squares.reduce((sum, term) => sum.add(term)).le(square(f32(i32(reach))));
          when(areFriends, () => lowest.set(label));
        });
      };
      const searchCell = (cell: U32): void => loop(args.starts.at(cell), args.starts.at(cell.add(1)), meet);
      eachCellAlong(0, (x) => eachCellAlong(1, (y) => eachCellAlong(2, (z) => searchCell(cellWith([x, y, z], args)))));
      when(lowest.lt(own), () => {
        args.parents.atomic('min', own, lowest);
        args.news.atomic('or', hooked, 1);
      });
      when(loopsRanOut(reach), () => args.news.atomic('or', cutShort, 1));
    });
  },
);

const findRoots = kernel('findRoots', { parents: input(u32), labels: output(u32), n: u32 }, (args, { id }) => {
  when(id.lt(args.n), () => {
    const root = variable(args.parents.at(id), 'root');
    loopWhile(
      () => args.parents.at(root).ne(root),
      () => root.set(args.parents.at(root)),
    );
    args.labels.set(id, root);
  });
});

interface CellLists {
  readonly points: DeviceBuffer<U32[]>;
  readonly slots: DeviceBuffer<U32>;
  readonly starts: DeviceBuffer<U32>;
}

/** Gives each massive body its point, and its rank in its cell; and counts each cell's bodies. */
function countInCells(system: System, size: Record<keyof Lattice, number>, buffers: CellLists): void {
  const { device, position, wide, massive } = system;
  const parameters = {
    position: input(position.type),
    points: output(pointType),
    slots: output(u32),
    starts: output(u32),
  };
  const count = kernel('countInCells', { ...parameters, ...lattice, n: u32 }, (args, { id }) => {
    when(id.lt(args.n), () => {
      const point = args.position.at(id).components.map((x) => {
        const { cell, within } = cellOf(wide, x, 2 ** 16);
        return cell.shl(16).add(u32(within.mul(2 ** 16)));
      });
      args.points.set(id, point);
      args.slots.set(id, args.starts.atomic('add', cellAt(point, args), 1));
    });
  });
  device.launch(count, gridFor(massive), { position, ...buffers, ...size, n: massive });
}

/**
 * For each massive body by its place, a number below their count that its whole group shares. `length` is under 1/4 of
 * the box. The bodies may be those in one of several `slabs` across x, which have so many `massive` ones in all.
 */
export async function linkFriends(
  system: System,
  length: number,
  { massive, slabs } = { massive: system.massive, slabs: 1 },
): Promise<Uint32Array> {
  const { device, scope, massive: n } = system;
  const { watchdog, processors } = device.capabilities;
  const cells = Math.max(
    4,
    Math.min(Math.floor(1 / length), Math.floor(2 * Math.cbrt(massive)), Math.floor(1280 * Math.cbrt(slabs))),
  );
  const size = { cells, planes: Math.min(cells, Math.ceil(cells / slabs) + 2) };
  const [points, sorted] = [0, 1].map(() => scope.buffer(pointType, n));
  const [slots, labels, parents] = [0, 1, 2].map(() => scope.buffer(u32, n));
  const starts = scope.buffer(u32, size.planes * cells ** 2 + 1);
  const news = scope.buffer(u32, 2);

  countInCells(system, size, { points, slots, starts });
  scope.own(new Scan(device, starts.length)).exclusive(starts, starts.length);
  device.launch(fillCells, gridFor(n), { points, starts, slots, sorted, labels, ...size, n });

  const args = { sorted, starts, labels, parents, news, reach: Math.round(length * 2 ** 32), ...size, n };
  const perLaunch = watchdog ? 4096 * processors : n;
  for (;;) {
    labels.copyTo(parents);
    clear(device, news);
    for (let first = 0; first < n; first += perLaunch) {
      device.launch(hookGroups, gridFor(Math.min(perLaunch, n - first), 64), { ...args, first });
    }
    const heard = await news.read();
    if (heard[cutShort])
      throw new RunError(`${device.name} cuts long loops short, and these haloes are too dense; use --device cpu`);
    if (!heard[hooked]) break;
    device.launch(findRoots, gridFor(n), { parents, labels, n });
  }
  const bySlot = await labels.read();
  return ((await slots.read()) as Uint32Array).map((slot) => bySlot[slot]);
}
