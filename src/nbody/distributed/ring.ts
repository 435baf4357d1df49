/**
 * Direct summation over ranks. Each rank sums its own bodies' pairs, and then the sources travel round a ring, on their
 * way while the device works on those before. They go only half way round, and the reactions on them go back to their
 * owner, unless there are test particles or the device has no symmetric schedule: then they go all the way, one-sided.
 *
 * A buffer of points holds a visiting rank's in its first half and this rank's in its second, each filled out to one size.
 */
import type { DeviceBuffer } from '../../device/buffer.js';
import type { Capabilities } from '../../kernel/index.js';
import { input, kernel, output, select, u32, when } from '../../kernel/index.js';
import { gatherValues } from '../../ranks/communicator.js';
import type { Shipment } from '../../ranks/courier.js';
import { directField } from '../gravity/direct/direct.js';
import type { Physics } from '../gravity/points.js';
import { plus } from '../gravity/points.js';
import type { Field, Solver } from '../gravity/solver.js';
import { gridOver, physicsFor } from '../gravity/solver.js';
import type { Tuning } from '../gravity/direct/symmetric.js';
import { SymmetricSchedule, tuningFor } from '../gravity/direct/symmetric.js';
import { TiledSchedule, rangeOfTargets } from '../gravity/direct/tiled.js';
import type { System } from '../state/system.js';

interface Ring {
  readonly system: System;
  readonly physics: Physics;
  readonly values: Field['values'];
  readonly points: DeviceBuffer;
  /** Points in each half. */
  readonly half: number;
}

/** What a rank does with the visitors of each hop: `meet` queues the work, and `settle` follows once they have been passed on. */
interface Hops {
  readonly count: number;
  meet(hop: number): void;
  settle?(hop: number): Promise<void>;
}

/** Takes `count` elements to the rank `distance` further round the ring, and brings as many from as far behind. */
function aroundRing(
  { communicator }: System,
  from: DeviceBuffer,
  to: DeviceBuffer,
  count: number,
  distance: number,
): Shipment {
  const { rank, size } = communicator;
  const onlyFor = (peer: number): number[] => new Array<number>(size).fill(0).with((peer + size) % size, count);
  return { from, to, sent: onlyFor(rank + distance), received: onlyFor(rank - distance) };
}

function symmetricHops({ system, physics, values, points, half }: Ring, tuning: Tuning): Hops {
  const { device, communicator, n } = system;
  const schedule = new SymmetricSchedule(system, physics, tuning, half);
  const { blocks } = schedule;
  const reactions = system.scope.buffer(values.type, half);
  const returned = system.scope.buffer(values.type, half);
  const parameters = {
    scratch: output(physics.sum),
    values: output(values.type),
    reactions: output(values.type),
    n: u32,
    half: u32,
  };
  const gather = kernel('gatherRing', parameters, (args, { id }) => {
    when(id.lt(args.half), () => {
      const sums = schedule.total(args.scratch, id, 'targets');
      when(id.lt(args.n), () => args.values.set(id, plus(args.values.at(id), sums)));
      args.reactions.set(id, schedule.total(args.scratch, id, 'sources'));
    });
  });
  const addReactions = kernel(
    'addReactions',
    { reactions: input(values.type), values: output(values.type), n: u32 },
    (args, { id }) => {
      when(id.lt(args.n), () => args.values.set(id, plus(args.values.at(id), args.reactions.at(id))));
    },
  );
  return {
    count: Math.floor(communicator.size / 2),
    meet(hop) {
      // Ranks that face each other across the ring both have the other's bodies, and take half of the offsets each.
      const middle = Math.ceil(blocks / 2);
      const facing: [number, number] = communicator.rank < hop ? [0, middle] : [1, blocks - middle + 1];
      const scratch = schedule.launch(points, 2 * hop === communicator.size ? facing : [0, blocks]);
      device.launch(gather, gridOver(half), { scratch, values, reactions, n, half });
    },
    async settle(hop) {
      await system.lasting.courier.ship([aroundRing(system, reactions, returned, half, -hop)]);
      device.launch(addReactions, gridOver(n), { reactions: returned, values, n });
    },
  };
}

function oneSidedHops({ system, physics, values, points, half }: Ring, sources: number): Hops {
  const { device, communicator, n } = system;
  const schedule = new TiledSchedule(system, physics, n, { start: 0, end: sources });
  const { partials } = schedule;
  const targets = system.scope.own(device.buffer(u32, rangeOfTargets(half, n)));
  const add = kernel(
    'addVisitors',
    { partials: input(partials.type), values: output(values.type), n: u32 },
    (args, { id }) => {
      when(id.lt(args.n), () =>
        args.values.set(id, plus(args.values.at(id), schedule.total(args.partials, id, args.n))),
      );
    },
  );
  return {
    count: communicator.size - 1,
    meet() {
      schedule.launch(points, targets, 0);
      device.launch(add, gridOver(n), { partials, values, n });
    },
  };
}

/** Two sets have twice the tiles of one, so on the CPU they can be larger; and fewer a launch mean less scratch to add up. */
function ringTuning(capabilities: Capabilities, physics: Physics, n: number): Tuning | undefined {
  const tuning = tuningFor(capabilities, physics, n);
  if (!tuning || !capabilities.simd) return tuning;
  return { ...tuning, perThread: n >= 4096 ? 512 : tuning.perThread, groups: 12 * capabilities.processors };
}

export const ringField: Solver = (forces, quantities) => {
  const { system } = forces;
  const { device, communicator, properties, position, velocity, n, massive } = system;
  const physics = physicsFor(forces, quantities);
  const { points: layout } = physics;
  const own = directField(forces, quantities);

  const ranks = gatherValues(communicator, { n, massive });
  const [most, mostMassive] = (['n', 'massive'] as const).map((key) => Math.max(...ranks.map((rank) => rank[key])));
  const tuning = ranks.every((rank) => rank.massive === rank.n)
    ? ringTuning(device.capabilities, physics, most)
    : undefined;
  const unit = tuning ? tuning.threads * tuning.perThread : layout.lanes;
  const half = unit * Math.ceil(most / unit);
  const points = system.scope.own(device.buffer(layout.type, layout.lengthFor(2 * half)));
  const ring = { system, physics, values: own.values, points, half };
  const hops = tuning ? symmetricHops(ring, tuning) : oneSidedHops(ring, mostMassive);
  const travelling = layout.lengthFor(tuning ? half : mostMassive);

  const state = { properties: input(properties.type), position: input(position.type), velocity: input(velocity.type) };
  const fill = kernel(
    'fillRing',
    { ...state, points: output(layout.type), n: u32, massive: u32, half: u32 },
    (args, { id }) => {
      when(id.lt(args.half), () => {
        const body = id.min(args.n.sub(1));
        const point = layout.narrow(args.properties.at(body), [args.position.at(body), args.velocity.at(body)]);
        layout.store(args.points, id, select(id.lt(args.massive), point, layout.padding()));
        layout.store(args.points, id.add(args.half), select(id.lt(args.n), point, layout.padding()));
      });
    },
  );

  // One holds the visitors of this hop while the other gets those of the next.
  const visitors = [0, 1].map(() => system.scope.buffer(layout.type, travelling));

  return {
    values: own.values,
    async evaluate() {
      device.launch(fill, gridOver(half), { properties, position, velocity, points, n, massive, half });
      const passOn = (from: DeviceBuffer, hop: number, meanwhile: () => void): Promise<void> =>
        system.lasting.courier.ship([aroundRing(system, from, visitors[hop % 2], travelling, 1)], meanwhile);
      // The direct sum only queues its work.
      await passOn(points, 1, () => void own.evaluate());
      for (let hop = 1; hop <= hops.count; hop++) {
        const present = visitors[hop % 2];
        present.copyTo(points);
        if (hop < hops.count) await passOn(present, hop + 1, () => hops.meet(hop));
        else hops.meet(hop);
        await hops.settle?.(hop);
      }
    },
  };
};
