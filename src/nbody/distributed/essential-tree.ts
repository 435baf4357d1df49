/**
 * Locally essential trees (Salmon 1991): each rank sends each other the part of its tree that the other's walk can reach.
 *
 * A rank describes its targets by boxes, such that a cell which they accept is accepted by all of its groups. The sender
 * copies out its tree from the root down, stopping at such cells.
 */
import type { DeviceBuffer } from '../../device/buffer.js';
import type { HostArray, Kernel } from '../../kernel/index.js';
import {
  bool,
  decode,
  f32,
  input,
  kernel,
  loop,
  loopWhile,
  output,
  select,
  u32,
  variable,
  vec4f,
  when,
} from '../../kernel/index.js';
import { arrayLike, bytesOf, gatherArrays, gatherValues } from '../communicator.js';
import type { Physics } from '../gravity/points.js';
import { Points } from '../gravity/points.js';
import { gridOver } from '../gravity/solver.js';
import type { System } from '../system.js';
import { momentsType, testType } from '../tree/cells.js';
import { groupType, judge } from '../tree/groups.js';
import { childCount, firstChild } from '../tree/octree.js';
import { boxesOf } from './boxes.js';
import type { Cells, Forest, Grafts } from '../tree/tree.js';

/** Words of a test, as `testType` lays them out. */
const test = { link: 6, bodies: 7, width: 8 };

/** Cells of the ledger: the bodies sent, and then each generation's first node and size. */
const [bodiesCell, firstGeneration] = [0, 1];

export class EssentialTrees implements Forest {
  /** Points as they travel: whole, where on the CPU they would lie interleaved. */
  private readonly plain: Points;
  private readonly kernels: Record<'choose' | 'copyOut' | 'copyIn', Kernel>;

  constructor(
    private readonly system: System,
    private readonly physics: Physics,
  ) {
    const { points } = physics;
    const plain = (this.plain = new Points(physics, { depth: 1, ownSoftening: system.ownSoftening, simd: false }));
    const moments = momentsType(physics, system.ownSoftening);

    // `nodes` and `bodies` name what goes into each place of the copy.
    const lists = { sent: output(testType), nodes: output(u32), bodies: output(u32), ledger: output(u32) };
    const choose = kernel(
      'chooseEssential',
      {
        tests: input(testType),
        boxes: input(groupType),
        ...lists,
        firstBox: u32,
        endBox: u32,
        generation: u32,
        stride: u32,
        n: u32,
      },
      (args, { id }) => {
        const entry = args.generation.mul(2).add(firstGeneration);
        const begin = args.ledger.at(entry);
        const end = begin.add(args.ledger.at(entry.add(1)));
        when(id.eq(0), () => args.ledger.set(entry.add(2), end));
        const visit = (place: typeof id): void => {
          const cell = args.tests.at(args.nodes.at(place));
          const [box, opened] = [variable(args.firstBox, 'box'), variable(bool(false), 'opened')];
          loopWhile(
            () => box.lt(args.endBox).and(opened.not()),
            () => {
              const around = args.boxes.at(box);
              const { open } = judge(around, cell);
              opened.set(open.and(around.inner.eq(0)));
              box.increase(select(open, u32(1), around.inner.add(1)));
            },
          );
          // A cell that stays shut goes with no size, so that nothing can open it.
          const shut = { ...cell, radius: cell.radius.min(0), reach: f32(0), link: u32(0), bodies: u32(0) };
          const link = variable(u32(0), 'link');
          when(opened.and(cell.bodies.eq(0)), () => {
            const first = end.add(args.ledger.atomic('add', entry.add(3), childCount(cell.link)));
            loop(0, childCount(cell.link), (k) => args.nodes.set(first.add(k), firstChild(cell.link).add(k)));
            link.set(first.mul(8).add(cell.link.and(7)));
          });
          when(opened.and(cell.bodies.gt(0)), () => {
            link.set(args.ledger.atomic('add', bodiesCell, cell.bodies));
            loop(0, cell.bodies, (k) => args.bodies.set(link.add(k), cell.link.add(k)));
          });
          args.sent.set(place, select(opened, { ...cell, link: link.get() }, shut));
        };
        loop(begin.add(id), end, visit, { step: args.stride });
      },
    );

    const sources = { points: input(points.type), moments: input(moments), nodes: input(u32), bodies: input(u32) };
    const copies = { sentPoints: output(plain.type), sentMoments: output(moments) };
    const copyOut = kernel(
      'copyEssential',
      { ...sources, ...copies, nodeCount: u32, count: u32, n: u32 },
      (args, { id }) => {
        const send = (point: typeof id): void => plain.store(args.sentPoints, id, points.load(args.points, point));
        const sendCell = (): void => (
          send(args.nodes.at(id).add(args.n)),
          args.sentMoments.set(id, args.moments.at(args.nodes.at(id)))
        );
        when(id.lt(args.count), () =>
          when(id.lt(args.nodeCount), sendCell, () => send(args.bodies.at(id.sub(args.nodeCount)))),
        );
      },
    );
    const copyIn = kernel(
      'graftPoints',
      { arrived: input(plain.type), points: output(points.type), first: u32, count: u32 },
      (args, { id }) => {
        when(id.lt(args.count), () => points.store(args.points, args.first.add(id), plain.load(args.arrived, id)));
      },
    );
    this.kernels = { choose, copyOut, copyIn };
  }

  async anchors({
    tests,
    points,
    moments,
  }: Cells): Promise<{ anchors: DeviceBuffer; anchorCount: number; massOfAll: number }> {
    const { system } = this;
    const [, rootPoint, rootMoments] = await this.copyFor(
      { tests, points, moments, generations: 1, nodeCount: 1 },
      undefined,
      0,
      0,
    );
    const [x, y, z, mass] = decode(this.plain.type, rootPoint);
    const roots = gatherArrays(system.communicator, Float64Array.of(x, y, z, mass, 2 * rootMoments[6]));
    const totalMass = roots.reduce((sum, root) => sum + root[3], 0);
    const mean = (of: (root: Float64Array) => number): number =>
      roots.reduce((sum, root) => sum + of(root) * root[3], 0) / (totalMass || 1);
    const center = [0, 1, 2].map((axis) => mean((root) => root[axis]));
    const blur = mean((root) => root[4] + center.reduce((sum, c, axis) => sum + (root[axis] - c) ** 2, 0));
    const all = [...roots, [...center, totalMass, blur]].flatMap((root) => [...root, 0, 0, 0]);
    const anchors = system.buffer('anchors', vec4f, all.length / 4);
    anchors.write(Float32Array.from(all));
    return { anchors, anchorCount: roots.length + 1, massOfAll: totalMass };
  }

  /** The tests, points and moments that the targets in some boxes need. The cells' points come before the bodies'. */
  private async copyFor(
    cells: Cells,
    boxes: DeviceBuffer | undefined,
    firstBox: number,
    endBox: number,
  ): Promise<HostArray[]> {
    const { system, kernels, plain } = this;
    const { device, n } = system;
    const room = cells.tests.length;
    const [sent, nodes] = [system.buffer('sent tests', testType, room), system.buffer('sent nodes', u32, room)];
    const [bodies, ledger] = [
      system.buffer('sent bodies', u32, n),
      system.buffer('sent ledger', u32, 2 * cells.generations + 4),
    ];
    ledger.write(new Uint32Array(ledger.length).fill(1, firstGeneration + 1, firstGeneration + 2));
    nodes.write(Uint32Array.of(0));
    const grid = { groups: Math.min(Math.ceil(cells.nodeCount / 64), 8 * device.capabilities.processors), threads: 64 };
    const args = {
      ...cells,
      sent,
      nodes,
      bodies,
      ledger,
      n,
      firstBox,
      endBox,
      boxes: boxes ?? system.buffer('boxes', groupType, 1),
    };
    for (let generation = 0; generation < cells.generations; generation++) {
      device.launch(kernels.choose, grid, { ...args, generation, stride: grid.groups * grid.threads } as never);
    }
    const entries = await ledger.read();
    const nodeCount = entries[firstGeneration + 2 * cells.generations];
    const count = nodeCount + entries[bodiesCell];
    const sentPoints = system.buffer('sent points', plain.type, roomFor(count));
    const sentMoments = system.buffer('sent moments', cells.moments.type, roomFor(nodeCount));
    device.launch(kernels.copyOut, gridOver(count), { ...args, sentPoints, sentMoments, nodeCount, count } as never);
    return [await sent.read(0, nodeCount), await sentPoints.read(0, count), await sentMoments.read(0, nodeCount)];
  }

  async graft(cells: Cells, groups: DeviceBuffer): Promise<Grafts> {
    const { system, physics, plain } = this;
    const { device, communicator, n } = system;
    const all = gatherArrays(communicator, boxesOf((await groups.read()) as Uint32Array));
    const boxes = system.buffer(
      'boxes',
      groupType,
      roomFor(all.reduce((sum, words) => sum + words.length / groupType.width, 1)),
    );
    const outgoing: (HostArray[] | undefined)[] = [];
    for (const [rank, words] of all.entries()) {
      if (rank !== communicator.rank) boxes.write(words);
      outgoing.push(
        rank === communicator.rank ? undefined : await this.copyFor(cells, boxes, 0, words.length / groupType.width),
      );
    }
    const models = outgoing.find((arrays) => arrays) as HostArray[];
    const [tests, points, moments] = models.map((model, k) => {
      const incoming = communicator.exchange(outgoing.map((arrays) => arrays && bytesOf(arrays[k])));
      return incoming.filter((_, rank) => rank !== communicator.rank).map((bytes) => arrayLike(model, bytes));
    });

    // The roots come first, side by side; then each tree's other cells; and among the points, last of all, the bodies.
    const roots = tests.length;
    const sizes = tests.map((words) => words.length / test.width);
    const cellCount = sizes.reduce((sum, size) => sum + size);
    const widths = [test.width, plain.type.width, cells.moments.type.width];
    const joined = [tests, points, moments].map((pieces, k) => {
      return arrayLike(models[k], new Uint8Array(pieces.reduce((sum, { byteLength }) => sum + byteLength, 0)));
    });
    let [nextCell, nextBody] = [roots, cellCount];
    sizes.forEach((size, tree) => {
      const words = tests[tree];
      for (let at = 0; at < words.length; at += test.width) {
        if (words[at + test.bodies] > 0) words[at + test.link] += n + cells.nodeCount + nextBody;
        else if (words[at + test.link] > 0) words[at + test.link] += 8 * (cells.nodeCount + nextCell - 1);
      }
      [words, points[tree], moments[tree]].forEach((data, k) => {
        joined[k].set(data.subarray(0, widths[k]), tree * widths[k]);
        joined[k].set(data.subarray(widths[k], size * widths[k]), nextCell * widths[k]);
      });
      joined[1].set(points[tree].subarray(size * widths[1]), nextBody * widths[1]);
      nextCell += size - 1;
      nextBody += points[tree].length / widths[1] - size;
    });

    const enlarged = (role: string, from: DeviceBuffer, kept: number, length: number): DeviceBuffer => {
      const buffer = system.buffer(role, from.type, roomFor(length));
      from.copyTo(buffer, { count: kept });
      return buffer;
    };
    const own = n + cells.nodeCount;
    const grafted = {
      tests: enlarged('grafted tests', cells.tests, cells.nodeCount, cells.nodeCount + cellCount),
      moments: enlarged('grafted moments', cells.moments, cells.nodeCount, cells.nodeCount + cellCount),
      points: enlarged(
        'grafted points',
        cells.points,
        physics.points.lengthFor(own),
        physics.points.lengthFor(own + nextBody),
      ),
    };
    grafted.tests.write(joined[0], cells.nodeCount);
    grafted.moments.write(joined[2], cells.nodeCount);
    const arrived = system.buffer('sent points', plain.type, roomFor(nextBody));
    arrived.write(joined[1]);
    device.launch(this.kernels.copyIn, gridOver(nextBody), {
      arrived,
      points: grafted.points,
      first: own,
      count: nextBody,
    } as never);
    return { ...grafted, roots, generations: Math.max(...gatherValues(communicator, cells.generations)) };
  }
}

/** A little more than is needed, so that a buffer need not grow at every step. */
function roomFor(length: number): number {
  const grain = 2 ** Math.max(0, Math.floor(Math.log2(length)) - 3);
  return grain * Math.ceil(length / grain);
}
