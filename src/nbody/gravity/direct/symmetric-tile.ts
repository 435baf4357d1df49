/**
 * One tile of the symmetric schedule: a block of targets against a block of sources, with the reactions.
 *
 * On an H200 the inner loop has 17.8 instructions a pair, which would allow 3.8e12 pairs a second, but Nsight Compute finds
 * only 80% of the issue slots used. The likely cause is the register file: a pair reads 39 operands, and it gives two a cycle.
 * No other shape of tile or order of instructions gains 4%. r² from the float64 tensor cores gives 3.2e12, with a larger error.
 */
import type { InputArray, Real, Thread, U32, Vec2, Wide } from '../../../kernel/index.js';
import {
  barrier,
  local,
  loop,
  select,
  shared,
  subgroup,
  sumOfLanes,
  tuple,
  u32,
  variable,
  when,
} from '../../../kernel/index.js';
import { accumulate } from '../interaction.js';
import type { Physics, Point } from '../points.js';
import { meet, zeros } from '../points.js';
import { forPacks } from './source-loops.js';

/** A block has `threads × perThread` bodies. */
export interface TileShape {
  readonly threads: number;
  readonly perThread: number;
  readonly unroll: number;
}

export interface Tile {
  readonly points: InputArray<unknown>;
  readonly softening: Vec2<Real>;
  /** The massive bodies, which the last block may reach beyond. */
  readonly n: U32;
  readonly firstTarget: U32;
  readonly firstSource: U32;
  /** The one mass can then wait until the sums are done, which saves two instructions in seventeen. */
  readonly equalMasses: boolean;
  /** These take a place within the block. */
  readonly addToTarget: (within: U32, sums: Wide[]) => void;
  readonly addToSource: (within: U32, sums: Wide[]) => void;
}

/**
 * Each thread keeps its targets in registers. A subgroup meets as many sources at a time as it has lanes: at turn k,
 * lane l has source l + k, and then passes that source's reaction on to the lane that has it next. The sources lie
 * twice over in shared memory, so that l + k needs no modulo.
 */
export function tileOnGpu(
  physics: Physics,
  { threads, perThread, unroll }: TileShape,
  tile: Tile,
  thread: Thread,
): void {
  const { points, interaction, real, sum, precision } = physics;
  const { width } = interaction;
  const lanes = thread.capabilities.subgroupWidth;
  const subgroups = threads / lanes;
  const staged = shared(points.type, 2 * threads, 'sources');
  const reactions = shared(real, subgroups * width * threads, 'reactions');
  const [lane, team] = [subgroup.lane(), thread.local.div(lanes)];
  const nextLane = lane.add(1).and(lanes - 1);

  const pointAt = (index: U32): Point =>
    select(index.lt(tile.n), points.load(tile.points, index.min(tile.n.sub(1))), points.padding());
  const targets = Array.from({ length: perThread }, (_, k) => {
    const within = thread.local.add(k * threads);
    const parts = variable(zeros(real, width), 'part');
    const totals = precision === 'mixed' ? variable(zeros(sum, width), 'total') : undefined;
    return { within, point: pointAt(tile.firstTarget.add(within)), parts, totals };
  });

  /** Stages the block's sources a group's worth at a time. `weight` multiplies the targets' sums. */
  function forChunks(weight: Real | undefined, visit: (chunk: U32) => void): void {
    const size = tile.n.sub(tile.firstSource).min(threads * perThread);
    const stage = (chunk: U32): void => {
      const source = pointAt(tile.firstSource.add(chunk).add(thread.local));
      for (const copy of [0, 1]) points.store(staged, team.mul(2).add(copy).mul(lanes).add(lane), source);
      barrier();
      visit(chunk);
      for (const { parts, totals } of targets) {
        totals?.set(totals.map((total, k) => total.add(sum(parts[k]))));
        if (totals) parts.set(zeros(real, width));
      }
    };
    loop(0, size, stage, { step: threads });
    for (const { within, parts, totals } of targets) {
      tile.addToTarget(
        within,
        (totals ?? parts).map((value: Wide) => (weight ? value.mul(sum(weight)) : value)),
      );
    }
  }

  // A block against itself goes one-sided, which needs no care over which pairs have been counted.
  const withItself = (): void =>
    forChunks(undefined, (chunk) => {
      const meetSource = (place: U32): void => {
        const source = points.load(staged, place.add(place.and(threads - lanes)));
        for (const { within, point, parts } of targets) {
          const valid = physics.selfVanishes ? undefined : chunk.add(place).ne(within);
          const { terms, sourceMass } = meet(physics, point, source, tile.softening, valid);
          accumulate(parts, terms, sourceMass, 'target');
        }
      };
      loop(0, threads, meetSource, { unroll: 2 });
      barrier();
    });

  const withAnother = (): void => {
    const commonMass = tile.equalMasses ? points.load(tile.points, tile.firstTarget).mass : undefined;
    forChunks(commonMass, (chunk) => {
      loop(
        0,
        subgroups,
        (batch) => {
          const reaction = variable(zeros(real, width), 'reaction');
          const start = batch.mul(2 * lanes).add(lane);
          const turn = (k: U32): void => {
            const source = points.load(staged, start.add(k));
            for (const { point, parts } of targets) {
              const { terms, sourceMass, targetMass } = meet(physics, point, source, tile.softening);
              accumulate(parts, terms, commonMass ? undefined : sourceMass, 'target');
              accumulate(reaction, terms, commonMass ? undefined : targetMass, 'source');
            }
            reaction.set(subgroup.shuffle(reaction.get(), nextLane));
          };
          loop(0, lanes, turn, { unroll });
          const cell = team
            .mul(width * threads)
            .add(batch.mul(lanes))
            .add(lane);
          reaction.forEach((value, k) => reactions.set(cell.add(k * threads), value));
        },
        { unroll: 1 },
      );
      barrier();
      const total = (k: number): Real => {
        const bySubgroup = Array.from({ length: subgroups }, (_, s) =>
          reactions.at(thread.local.add((s * width + k) * threads)),
        );
        const value = bySubgroup.reduce((a, b) => a.add(b));
        return commonMass ? value.mul(commonMass) : value;
      };
      tile.addToSource(
        chunk.add(thread.local),
        Array.from({ length: width }, (_, k) => total(k)),
      );
    });
  };

  when(tile.firstSource.eq(tile.firstTarget), withItself, withAnother);
}

/** `unroll` targets at a time against packs of sources, whose reactions gather in an array that stays in the first-level cache. */
export function tileOnCpu(physics: Physics, { perThread: size, unroll }: TileShape, tile: Tile): void {
  const { points, interaction, real } = physics;
  const { width } = interaction;
  const { lanes } = points;
  const reactions = local(real, size * width, 'reactions');
  loop(0, size * width, (cell) => reactions.setPack(cell, points.splat(real(0))), { step: lanes });

  // Another core had the scratch last. Reaching it a target at a time would wait for each cache line in turn.
  const targetSums = local(tuple(real, width), size, 'targetSums');

  const softening = points.splat(tile.softening);
  const sources = tile.n.sub(tile.firstSource).min(size);
  const firstPack = tile.firstSource.div(lanes);
  const meetTargets = (first: U32, count: number, from: U32): void => {
    const targets = Array.from({ length: count }, (_, k) => ({
      point: points.splat(points.load(tile.points, tile.firstTarget.add(first).add(k))),
      parts: variable(points.splat(zeros(real, width)), 'part'),
    }));
    forPacks(physics, from, sources, (pack, valid) => {
      const source = points.loadPack(tile.points, firstPack.add(pack));
      const meetings = targets.map(({ point }) => meet(physics, point, source, softening, valid));
      const cell = pack.mul(lanes * width);
      const reaction = variable(
        Array.from({ length: width }, (_, k) => points.packAt(reactions, cell, k)),
        'reaction',
      );
      meetings.forEach(({ terms, sourceMass, targetMass }, k) => {
        accumulate(targets[k].parts, terms, sourceMass, 'target');
        accumulate(reaction, terms, targetMass, 'source');
      });
      reaction.forEach((value, k) => reactions.setPack(cell, value, k * lanes));
    });
    targets.forEach(({ parts }, k) => targetSums.set(first.add(k), parts.map(sumOfLanes)));
  };

  // Against its own block a target meets only the sources after it, so there they go one by one.
  const isOwn = tile.firstSource.eq(tile.firstTarget);
  const targets = tile.n.sub(tile.firstTarget).min(size);
  const together = select(isOwn, u32(0), targets.sub(targets.rem(unroll)));
  loop(0, together, (first) => meetTargets(first, unroll, u32(0)), { step: unroll });
  loop(together, targets, (first) => meetTargets(first, 1, select(isOwn, first.add(1), 0)));
  loop(0, targets, (within) => tile.addToTarget(within, targetSums.at(within)));
  loop(0, sources, (within) => {
    const cell = within
      .div(lanes)
      .mul(lanes * width)
      .add(within.rem(lanes));
    tile.addToSource(
      within,
      Array.from({ length: width }, (_, k) => reactions.at(cell.add(k * lanes))),
    );
  });
}
