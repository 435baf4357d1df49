/**
 * The sources of the short-range force, as an open system that the ordinary tree can take.
 *
 * A body near a face of the box is followed by its images beyond the opposite faces. When few bodies need a force,
 * only those near them are listed, so that a short step in a halo costs little more than the halo.
 */
import type { DeviceBuffer } from '../../../device/buffer.js';
import { gridFor } from '../../../device/device.js';
import type { Bool, F32, U32, Vec3, Wide } from '../../../kernel/index.js';
import { f32, input, kernel, loop, output, select, tuple, u32, variable, vec3Of, when } from '../../../kernel/index.js';
import { clear } from '../../../parallel/clear.js';
import { Scan } from '../../../parallel/scan.js';
import { joinArrays } from '../../../ranks/communicator.js';
import { insideBox } from '../../space/space.js';
import type { System } from '../../state/system.js';
import type { ListedTrees, SourceSystem } from '../listed-trees.js';
import type { Subset } from '../solver.js';

/** With more than this share of the bodies as targets, nearly all are near one. */
const crowdedShare = 0.25;

/** Over ranks the cells near any rank's targets are shared, so they are kept few. */
const mostSharedCells = 40;

function coarseCell(position: Vec3<Wide>, cells: number): U32 {
  const indices = position.components.map((x) => u32(f32(x).add(0.5).mul(cells).max(0)).min(cells - 1));
  return indices.reduce((cell, index) => cell.mul(cells).add(index));
}

const spreadMarks = kernel('spreadMarks', { marks: input(u32), near: output(u32), cells: u32 }, (args, { id }) => {
  const { cells } = args;
  when(id.lt(cells.mul(cells).mul(cells)), () => {
    const own = [id.div(cells.mul(cells)), id.div(cells).rem(cells), id.rem(cells)];
    const [planes, rows, columns] = own.map((index) => [
      index.add(cells).sub(1).rem(cells),
      index,
      index.add(1).rem(cells),
    ]);
    const starts = planes.flatMap((plane) => rows.map((row) => plane.mul(cells).add(row).mul(cells)));
    const marks = starts.flatMap((start) => columns.map((column) => args.marks.at(start.add(column))));
    args.near.set(
      id,
      marks.reduce((any, mark) => any.or(mark)),
    );
  });
});

export class Sources {
  /** Where each body's entries start, and last the number of all. The first of a body's entries is itself. */
  readonly starts: DeviceBuffer<U32>;
  private readonly scan: Scan;
  private readonly countEntries: (subset?: Subset) => Promise<void>;
  private readonly fill: (into: SourceSystem, subset?: Subset) => void;

  constructor(
    private readonly box: System,
    cutoff: number,
    private readonly trees: ListedTrees,
  ) {
    const { device, scope, communicator, position, properties, wide, vector, n } = box;
    const { number } = trees;
    const isShared = communicator.size > 1;
    // Cells no narrower than the cutoff, even after rounding.
    const cells = Math.min(Math.floor(0.999 / cutoff), isShared ? mostSharedCells : Infinity);
    const marks = scope.buffer(u32, cells ** 3);
    const near = scope.buffer(u32, cells ** 3);
    const starts = (this.starts = scope.buffer(u32, n + 1));
    this.scan = scope.own(new Scan(device, n + 1));

    const inside = (at: Vec3<Wide>): Vec3<Wide> => insideBox(wide, at);
    const hasImage = (x: Wide): Bool =>
      f32(x)
        .abs()
        .gt(0.5 - 1.001 * cutoff);

    const marking = { position: input(vector), levels: input(u32), marks: output(u32), from: u32, n: u32 };
    const mark = kernel('markTargetCells', marking, (args, { id }) => {
      const markCell = (): U32 => args.marks.atomic('or', coarseCell(inside(args.position.at(id)), cells), 1);
      when(id.lt(args.n), () => when(args.levels.at(id).ge(args.from), markCell));
    });
    const counting = { position: input(vector), near: input(u32), starts: output(u32), all: u32, n: u32 };
    const count = kernel('countSources', counting, (args, { id }) => {
      when(id.lt(args.n), () => {
        const at = inside(args.position.at(id));
        const faces = at.components.map((x) => u32(hasImage(x))).reduce((sum, face) => sum.add(face));
        // A rank's tree needs a body, even if no target is near any.
        const isNeeded = isShared ? args.all.or(u32(id.eq(0))) : args.all;
        args.starts.set(id, args.near.at(coarseCell(at, cells)).or(isNeeded).shl(faces));
      });
      when(id.eq(args.n), () => args.starts.set(id, 0));
    });
    const shareMarks = async (): Promise<void> => {
      const marked = await marks.read();
      const own = new Uint16Array(marked.length).map((_, cell) => cell).filter((cell) => marked[cell]);
      for (const cell of joinArrays(communicator, own)) marked[cell] = 1;
      marks.write(marked);
    };
    this.countEntries = async (subset) => {
      const all = !subset || subset.count > crowdedShare * n;
      if (subset && (isShared || !all)) {
        clear(device, marks);
        device.launch(mark, gridFor(n), { position, levels: subset.levels, marks, from: subset.from, n });
        if (isShared) await shareMarks();
        device.launch(spreadMarks, gridFor(cells ** 3), { marks, near, cells });
      }
      device.launch(count, gridFor(n + 1), { position, near, starts, all: Number(all), n });
    };

    const parameters = {
      ...{ position: input(vector), properties: input(properties.type), starts: input(u32), levels: input(u32) },
      ...{
        copies: output(vec3Of(number)),
        copiedProperties: output(tuple(number, box.ownSoftening ? 2 : 1)),
        isTarget: output(u32),
      },
      ...{ from: u32, n: u32 },
    };
    const list = kernel('listSources', parameters, (args, { id }) => {
      const listImages = (start: U32, entries: U32): void => {
        const at = inside(args.position.at(id));
        const own = args.properties.at(id).map(number);
        const isTarget = args.levels.at(id).ge(args.from);
        loop(0, entries, (entry) => {
          // Each axis with an image takes one bit of the entry's number.
          const bits = variable(entry, 'bits');
          const image = at.map((x) => {
            const across: F32 = select(f32(x).lt(0), f32(1), -1);
            const shift = select(hasImage(x).and(bits.and(1).ne(0)), across, 0);
            bits.set(bits.shr(u32(hasImage(x))));
            return number(x.add(wide(shift)));
          });
          args.copies.set(start.add(entry), image);
          args.copiedProperties.set(start.add(entry), own);
          args.isTarget.set(start.add(entry), u32(isTarget.and(entry.eq(0))));
        });
      };
      when(id.lt(args.n), () => {
        const start = args.starts.at(id);
        const entries = args.starts.at(id.add(1)).sub(start);
        when(entries.gt(0), () => listImages(start, entries));
      });
    });
    this.fill = (into, subset) => {
      const copies = { copies: into.position, copiedProperties: into.properties, isTarget: into.isTarget };
      // With no subset any numbers serve as levels, since all are 0 or more.
      const { levels, from } = subset ?? { levels: starts, from: 0 };
      device.launch(list, gridFor(n), { position, properties, starts, levels, ...copies, from, n });
    };
  }

  /** Lists the sources for some bodies, or for all. */
  async list(subset?: Subset): Promise<SourceSystem> {
    await this.countEntries(subset);
    this.scan.exclusive(this.starts, this.box.n + 1);
    const [count] = await this.scan.total.read();
    const listed = this.trees.listFor(this.box, count);
    this.fill(listed, subset);
    return listed;
  }
}
