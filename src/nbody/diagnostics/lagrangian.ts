/**
 * Lagrangian radii: for each fraction, the distance of the first member at which the enclosed mass reaches that share.
 * The device sorts the members by distance and adds up their masses in runs; the host looks into one run for each radius.
 */
import type { DeviceBuffer } from '../../device/buffer.js';
import { gridFor } from '../../device/device.js';
import type { U32 } from '../../kernel/index.js';
import {
  decode,
  f32,
  input,
  kernel,
  length,
  loop,
  output,
  select,
  u32,
  u64,
  variable,
  when,
} from '../../kernel/index.js';
import { RadixSort } from '../../parallel/sort.js';
import type { Triple } from '../state/frame.js';
import type { System } from '../state/system.js';
import { memberCount, memberMass, memberMassOnHost, readPosition } from './members.js';

/** The shares of the mass within each of a report's `lagrangianRadii`. */
export const lagrangianFractions: readonly number[] = [0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9];

const runLength = 1024;
/** Keeps rounding from deciding whether 50 of 100 equal masses make a half. */
const reached = 1 - 1e-11;

/** The first of `masses` with which their sum reaches `wanted`, and what was still wanting before it. */
function firstToReach(masses: Float64Array, wanted: number): [index: number, wanting: number] {
  let [index, wanting] = [0, wanted];
  while (index < masses.length - 1 && masses[index] < wanting) wanting -= masses[index++];
  return [index, wanting];
}

/** Some of the members, by a word for each body that is not 0 for them; and their mass. */
interface Chosen {
  readonly isChosen: DeviceBuffer<U32>;
  readonly mass: number;
}

/** Finds the radii about a centre that hold these shares of all members' mass, or of some. All is in internal units. */
export type RadiusFinder = (center: Triple, fractions: readonly number[], chosen?: Chosen) => Promise<number[]>;

export function radiusFinder(system: System): RadiusFinder {
  const { device, vector, wide, position, properties } = system;
  const count = memberCount(system);
  const runs = Math.ceil(count / runLength);

  // The bits of positive floats are in the floats' order. Keys are 64 bits wide to share the curve's sorting kernels.
  const keyParameters = { position: input(vector), center: vector, keys: output(u64), order: output(u32), count: u32 };
  const choice = { isChosen: input(u32), areAll: u32 };
  const distanceKeys = kernel('distanceKeys', { ...keyParameters, ...choice }, (args, { id }) => {
    when(id.lt(args.count), () => {
      const distance = f32(length(args.position.at(id).sub(args.center)));
      const counts = args.areAll.or(args.isChosen.at(select(args.areAll.eq(0), id, 0))).ne(0);
      // The others go last, where no share of the chosen mass reaches.
      args.keys.set(id, u64(select(counts, distance.bitcast('u32'), 0x7fffffff)));
      args.order.set(id, id);
    });
  });

  const runParameters = { properties: input(properties.type), order: input(u32), runMasses: output(wide), count: u32 };
  const weighRuns = kernel('weighRuns', runParameters, (args, { id }) => {
    const first = id.mul(runLength);
    when(first.lt(args.count), () => {
      const mass = variable(wide(0), 'mass');
      loop(first, first.add(runLength).min(args.count), (rank) => {
        mass.set(mass.add(memberMass(system, args.properties, args.order.at(rank))));
      });
      args.runMasses.set(id, mass);
    });
  });

  return async (center, fractions, chosen) =>
    system.scope.within(async (scope) => {
      const [keys, order, runMasses] = [scope.buffer(u64, count), scope.buffer(u32, count), scope.buffer(wide, runs)];
      const isChosen = chosen?.isChosen ?? scope.buffer(u32, 1);
      device.launch(distanceKeys, gridFor(count), {
        position,
        center,
        keys,
        order,
        count,
        isChosen,
        areAll: chosen ? 0 : 1,
      });
      scope.own(new RadixSort(device, u64, count)).sort(keys, order, count, { toBit: 31 });
      device.launch(weighRuns, gridFor(runs, 32), { properties, order, runMasses, count });
      const masses = decode(wide, await runMasses.read());
      const total = chosen?.mass ?? masses.reduce((sum, mass) => sum + mass);
      const radiusOf = async (fraction: number): Promise<number> => {
        const [run, wanting] = firstToReach(masses, fraction * total * reached);
        const places = await order.read(run * runLength, Math.min(runLength, count - run * runLength));
        const inRun = Float64Array.from(places, (place) => memberMassOnHost(system, place));
        const body = await readPosition(system, places[firstToReach(inRun, wanting)[0]]);
        return Math.hypot(...body.map((x, axis) => x - center[axis]));
      };
      return Promise.all(fractions.map(radiusOf));
    });
}
