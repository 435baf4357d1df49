/**
 * The radix sort's schedule for GPUs. A group ranks a tile of keys, puts it in order in shared memory and writes it out,
 * so that neighbouring threads store to neighbouring addresses. Ranking by ballots is the multisplit of Ashkiani,
 * Davidson, Meyer and Owens (2016).
 *
 * A team is a subgroup, or 32 threads where there are none. Each takes a stretch of the tile, a key to a lane in each
 * round, so the order (team, round, lane) is that of the input. The last tile is filled up with keys of all ones,
 * which stay at its end and are never stored.
 */
import type { Capabilities, Kernel, OutputArray, Thread, Traced, Type, U32, Uint64 } from '../kernel/index.js';
import { barrier, kernel, mapScalars, select, shared, subgroup, u32, u64, variable, when } from '../kernel/index.js';
import { groupSizeFor, groupSum, runningSums, timesOver } from './group-sum.js';
import type { Key, SortSchedule } from './sort-pass.js';
import { countParameters, digitOf, scatterParameters } from './sort-pass.js';

export interface Tile {
  readonly threads: number;
  /** Keys to a thread. More of them make longer stretches of stores, and take more registers. */
  readonly rounds: number;
  readonly residentGroups?: number;
}

const digitBits = 8;
const radix = 2 ** digitBits;

const teamWidth = ({ subgroupWidth }: Capabilities): number => subgroupWidth || 32;

/** The largest tile that fits in shared memory. Without subgroups a round costs three barriers, so there are fewer. */
export function tileFor(capabilities: Capabilities, key: Type): Tile {
  const { subgroupWidth, sharedBytes } = capabilities;
  const rounds = subgroupWidth ? 8 : 4;
  const words = (threads: number): number => {
    const tables = (threads / teamWidth(capabilities)) * (subgroupWidth ? 1 : 2) + 1;
    return tables * radix + threads * (rounds * key.width + 3);
  };
  let threads = groupSizeFor(capabilities);
  while (4 * words(threads) > sharedBytes && threads > teamWidth(capabilities)) threads /= 2;
  return { threads, rounds };
}

/** Runs `body` for this thread's share of the cells of a table. */
function overCells({ local, groupSize }: Thread, length: number, body: (cell: U32) => void): void {
  for (let first = 0; first < length; first += groupSize) {
    if (first + groupSize <= length) body(local.add(first));
    else when(local.lt(length - first), () => body(local.add(first)));
  }
}

/** Counts the digit in its cell of the team's tally, and gives how many of the team's keys had it before. */
type Ranker = (digit: U32, cell: U32) => U32;

/** The last lane with a digit counts for all of them. Its shuffle puts the atomics of successive rounds in order. */
function rankByBallots(tallies: OutputArray<U32>, { capabilities }: Thread): Ranker {
  const everyLane = u64(2n ** BigInt(capabilities.subgroupWidth) - 1n);
  return (digit, cell) => {
    let peers: Uint64 = everyLane;
    for (let bit = 0; bit < digitBits; bit++) {
      const set = digit.and(1 << bit).ne(0);
      const flip = select(set, u32(0), 0xffffffff);
      peers = peers.and(mapScalars(subgroup.ballot(set), (votes) => votes.xor(flip)));
    }
    const wide = capabilities.subgroupWidth > 32;
    const leader = wide ? u32(63).sub(peers.leadingZeros()) : u32(31).sub(peers.low.leadingZeros());
    const earlier = variable(u32(0), 'earlier');
    when(subgroup.lane().eq(leader), () => earlier.set(tallies.atomic('add', cell, subgroup.count(peers))));
    return subgroup.shuffle(earlier.get(), leader).add(subgroup.rank(peers));
  };
}

/** Lanes find their peers by setting their bit in a word that belongs to the digit. */
function rankByMasks(tallies: OutputArray<U32>, thread: Thread): Ranker {
  const length = (thread.groupSize / 32) * radix;
  const masks = shared(u32, length, 'masks');
  overCells(thread, length, (cell) => masks.set(cell, 0));
  const own = u32(1).shl(thread.local.and(31));
  return (_, cell) => {
    barrier();
    masks.atomic('or', cell, own);
    barrier();
    const [peers, earlier] = [masks.at(cell), tallies.at(cell)];
    const below = peers.and(own.sub(1)).countOnes();
    barrier();
    when(below.eq(0), () => {
      tallies.set(cell, earlier.add(peers.countOnes()));
      masks.set(cell, 0);
    });
    return earlier.add(below);
  };
}

type ScatterArguments = Traced<ReturnType<typeof scatterParameters>>;

/**
 * Turns the tallies into the slot in the sorted tile at which each team's keys of each digit start. Gives a table of
 * what to add to a slot, by digit, to get the place in the output.
 */
function locateDigits(args: ScatterArguments, thread: Thread, tallies: OutputArray<U32>): OutputArray<U32> {
  const teams = thread.groupSize / teamWidth(thread.capabilities);
  const each = Math.ceil(radix / thread.groupSize);
  const digits = timesOver(each, (k) => thread.local.mul(each).add(k));
  // Digits past the mask have no keys, and no rows in `counts`: they may read any row.
  const rows = digits.map((digit) => digit.min(args.mask));
  const totals = rows.map((row) => args.totals.at(row));
  const inEarlierTiles = rows.map((row) => args.counts.at(row.mul(args.groups).add(thread.group)));
  const cells = digits.flatMap((digit) => timesOver(teams, (team) => digit.add(team * radix)));
  const counted = cells.map((cell) => tallies.at(cell));
  const prefixes = (values: U32[]): U32[] =>
    runningSums(values, groupSum(runningSums(values)[values.length], thread).before);
  const [slots, smaller] = [prefixes(counted), prefixes(totals)];
  cells.forEach((cell, k) => tallies.set(cell, slots[k]));
  const offsets = shared(u32, radix, 'offsets');
  digits.forEach((digit, k) => {
    const offset = smaller[k].add(inEarlierTiles[k]).sub(slots[k * teams]);
    // A lone tile is in its place already, and nothing was counted for it.
    offsets.set(digit, select(args.groups.gt(1), offset, 0));
  });
  return offsets;
}

function scatterTile(key: Type<Key>, rounds: number, args: ScatterArguments, thread: Thread): void {
  const { local, groupSize, capabilities } = thread;
  const width = teamWidth(capabilities);
  const size = groupSize * rounds;
  const first = thread.group.mul(size);
  const [team, lane] = [local.div(width), local.rem(width)];
  const start = first.add(team.mul(width * rounds)).add(lane);
  const indices = timesOver(rounds, (round) => start.add(round * width));
  const last = args.count.sub(1);
  const keys = indices.map((index) => {
    const loaded = args.keys.at(index.min(last));
    return mapScalars(loaded, (word) => select(index.le(last), word as U32, 0xffffffff));
  });

  const tallyLength = (groupSize / width) * radix;
  const tallies = shared(u32, tallyLength, 'tallies');
  overCells(thread, tallyLength, (cell) => tallies.set(cell, 0));
  if (capabilities.subgroupWidth) barrier();
  const rank = (capabilities.subgroupWidth ? rankByBallots : rankByMasks)(tallies, thread);
  const digits = keys.map((own) => digitOf(own, args));
  const cells = digits.map((digit) => team.mul(radix).add(digit));
  const ranks = digits.map((digit, round) => rank(digit, cells[round]));
  barrier();
  const offsets = locateDigits(args, thread, tallies);
  barrier();

  // Each word of the keys has a plane of the stage. The values then reuse the first.
  const stage = shared(u32, size * key.width, 'stage');
  const slots = cells.map((cell, round) => tallies.at(cell).add(ranks[round]));
  slots.forEach((slot, round) => {
    key.disassemble(keys[round]).forEach((word, plane) => stage.set(slot.add(plane * size), word as U32));
  });
  // Loaded only now, into the registers that the keys have left.
  const values = indices.map((index) => args.values.at(index.min(last)));
  barrier();
  const taken = timesOver(rounds, (round) => local.add(round * groupSize));
  const present = args.count.sub(first);
  const places = taken.map((slot) => {
    const sorted = key.assemble(timesOver(key.width, (plane) => stage.at(slot.add(plane * size))));
    const place = offsets.at(digitOf(sorted, args)).add(slot);
    when(slot.lt(present), () => args.sortedKeys.set(place, sorted));
    return place;
  });
  barrier();
  slots.forEach((slot, round) => stage.set(slot, values[round]));
  barrier();
  taken.forEach((slot, round) => when(slot.lt(present), () => args.sortedValues.set(places[round], stage.at(slot))));
}

function countKernel(key: Type<Key>, rounds: number): Kernel<ReturnType<typeof countParameters>> {
  return kernel('countDigits', countParameters(key), (args, thread) => {
    const start = thread.group.mul(thread.groupSize * rounds).add(thread.local);
    const indices = timesOver(rounds, (round) => start.add(round * thread.groupSize));
    const digits = indices.map((index) => digitOf(args.keys.at(index.min(args.count.sub(1))), args));
    const tally = shared(u32, radix, 'tally');
    overCells(thread, radix, (digit) => tally.set(digit, 0));
    barrier();
    indices.forEach((index, round) => when(index.lt(args.count), () => tally.atomic('add', digits[round], 1)));
    barrier();
    overCells(thread, radix, (digit) => {
      when(digit.le(args.mask), () => args.counts.set(digit.mul(args.groups).add(thread.group), tally.at(digit)));
    });
  });
}

/** A tile has at most 256 threads, one to a digit. */
export function tiledSchedule(key: Type<Key>, { threads, rounds, residentGroups }: Tile): SortSchedule {
  const scatter = (args: ScatterArguments, thread: Thread): void => scatterTile(key, rounds, args, thread);
  return {
    threads,
    digitBits,
    scattersAlone: true,
    perGroup: () => threads * rounds,
    maxGroups: (capacity) => Math.ceil(capacity / (threads * rounds)),
    count: countKernel(key, rounds),
    scatter: kernel('scatterKeys', scatterParameters(key), scatter, { residentGroups }),
  };
}
