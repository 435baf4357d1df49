/** The radix sort's schedule for whole cores: a group is one thread, which does a counting sort of a long run. */
import type { Thread, Type, U32 } from '../kernel/index.js';
import { kernel, local, loop, u32, variable } from '../kernel/index.js';
import type { Key, SortSchedule } from './sort-pass.js';
import { countParameters, digitOf, scatterParameters } from './sort-pass.js';

/** A shorter run does not repay waking a core. */
const shortestRun = 2 ** 14;

function overRun(
  { group }: Thread,
  { perGroup, count }: { perGroup: U32; count: U32 },
  body: (index: U32) => void,
): void {
  const first = group.mul(perGroup);
  loop(first, first.add(perGroup).min(count), body);
}

export function serialSchedule(key: Type<Key>, cores: number, digitBits: number): SortSchedule {
  const count = kernel('countDigits', countParameters(key), (args, thread) => {
    const digits = args.mask.add(1);
    const tally = local(u32, 2 ** digitBits, 'tally');
    loop(0, digits, (digit) => tally.set(digit, 0));
    overRun(thread, args, (index) => {
      const digit = digitOf(args.keys.at(index), args);
      tally.set(digit, tally.at(digit).add(1));
    });
    loop(0, digits, (digit) => args.counts.set(digit.mul(args.groups).add(thread.group), tally.at(digit)));
  });

  const scatter = kernel('scatterKeys', scatterParameters(key), (args, thread) => {
    const next = local(u32, 2 ** digitBits, 'next');
    const smaller = variable(u32(0), 'smaller');
    loop(0, args.mask.add(1), (digit) => {
      next.set(digit, smaller.add(args.counts.at(digit.mul(args.groups).add(thread.group))));
      smaller.increase(args.totals.at(digit));
    });
    overRun(thread, args, (index) => {
      const moved = args.keys.at(index);
      const digit = digitOf(moved, args);
      const place = next.at(digit);
      next.set(digit, place.add(1));
      args.sortedKeys.set(place, moved);
      args.sortedValues.set(place, args.values.at(index));
    });
  });

  // Two runs to a core, so that one that is held up delays the others less.
  const runs = 2 * cores;
  const perGroup = (keys: number): number => Math.max(shortestRun, Math.ceil(keys / runs));
  return { threads: 1, digitBits, scattersAlone: false, perGroup, maxGroups: () => runs, count, scatter };
}
