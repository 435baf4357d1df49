/**
 * The power spectrum of a periodic box. Cubic clouds on two meshes, half a cell apart, leave aliases of under a
 * thousandth nearly up to the Nyquist frequency (Sefusatti et al. 2016).
 */
import type { Device } from '../../device/device.js';
import { gridFor } from '../../device/device.js';
import { checkKeys } from '../../keys.js';
import type { U32 } from '../../kernel/index.js';
import {
  dot,
  f32,
  input,
  kernel,
  loop,
  loopWhile,
  output,
  select,
  square,
  u32,
  variable,
  vec2f,
  vec3f,
  when,
} from '../../kernel/index.js';
import { conjugate, product } from '../../parallel/fft/butterfly.js';
import { waveAt } from '../../parallel/fft/waves.js';
import type { Communicator } from '../../ranks/communicator.js';
import { alone, sumOverRanks } from '../../ranks/communicator.js';
import type { Bodies } from '../bodies/bodies.js';
import { cloudWindow } from '../gravity/mesh/clouds.js';
import { DensityMesh, meshBytesPerCell, requireMesh, usualMesh } from '../gravity/mesh/density.js';
import { SlabBodies } from '../gravity/mesh/slab-bodies.js';
import { requireBox } from '../space/universe.js';
import { boxBytesPerBody, withBoxSystem } from '../state/box-system.js';
import { checkArrays } from '../state/check-arrays.js';
import type { System } from '../state/system.js';

export interface PowerOptions {
  /** Cells along a side. By default two for each mean spacing. */
  readonly mesh?: number;
  /** The side of the box, for bodies that have none of their own. */
  readonly box?: number;
}

/** Bin j holds the modes within half a fundamental of j fundamentals, from j = 1 to the last whole shell of the mesh. */
export interface PowerSpectrum {
  /** The mean of each bin's modes, in the inverse of the bodies' length. */
  readonly k: Float64Array;
  /** In the cube of that length, with the window taken out and the shot noise left in. */
  readonly power: Float64Array;
  /** Counting both k and -k. */
  readonly modes: Float64Array;
  /** The power of the same bodies at random places. */
  readonly shotNoise: number;
  readonly mesh: number;
}

const order = 4;

/** A thread sums one bin in this rank's rows of one plane, in a fixed order: the power, the wave numbers and the count. */
const sumShells = kernel(
  'sumShells',
  {
    ...{ plain: input(vec2f), shifted: input(vec2f), axial: input(vec3f), sums: output(vec3f) },
    ...{ cells: u32, bins: u32, firstRow: u32, rows: u32 },
  },
  (args, { id }) => {
    const { cells, bins, firstRow, rows } = args;
    const plane = id.div(bins);
    const bin = id.rem(bins).add(1);
    const sizeOf = (index: U32): U32 => index.min(cells.sub(index));
    // The square of a wave number in the bin is above the first of these, and at most the second.
    const inner = bin.mul(bin.sub(1));
    const outer = bin.mul(bin.add(1));
    when(plane.lt(cells), () => {
      const total = variable(vec3f(0), 'total');
      loop(firstRow, firstRow.add(rows), (row) => {
        const across = square(sizeOf(plane)).add(square(sizeOf(row)));
        const column = variable(
          u32(
            f32(inner.sub(across.min(inner)))
              .sqrt()
              .mul(0.999),
          ),
          'column',
        );
        const ofRow = variable(vec3f(0), 'ofRow');
        const addMode = (): void => {
          const index = plane.mul(rows).add(row.sub(firstRow)).mul(cells.div(2).add(1)).add(column);
          const factors = [plane, row, column].map((along) => args.axial.at(along));
          const phase = factors.map(({ x, y }) => vec2f(x, y)).reduce((all, next) => vec2f(product(all, next)));
          const mode = args.plain.at(index).add(vec2f(product(args.shifted.at(index), conjugate(phase))));
          const unsmoothed = mode.mul(factors[0].z.mul(factors[1].z).mul(factors[2].z));
          const squared = across.add(square(column.get()));
          const copies = select(squared.gt(inner), select(column.eq(0), f32(1), 2), 0);
          ofRow.increase(vec3f(dot(unsmoothed, unsmoothed), f32(squared).sqrt(), 1).mul(copies));
          column.increase(1);
        };
        loopWhile(() => across.add(square(column.get())).le(outer), addMode);
        total.increase(ofRow);
      });
      args.sums.set(id, total);
    });
  },
);

/** For each index along an axis: the phase that half a cell's shift gives, and what undoes the window and the transform's scale. */
function axisTable(cells: number): Float32Array {
  const table = new Float32Array(3 * cells);
  for (let index = 0; index < cells; index++) {
    const angle = (2 * Math.PI * waveAt(index, cells)) / cells;
    table.set([Math.cos(angle / 2), -Math.sin(angle / 2), 1 / (cells * cloudWindow(order, angle))], 3 * index);
  }
  return table;
}

/** `powerSpectrum` of the bodies of which each rank gives its share. */
export async function powerOfShares(
  communicator: Communicator,
  device: Device,
  bodies: Bodies,
  options: PowerOptions,
): Promise<PowerSpectrum> {
  checkKeys('powerSpectrum()', options, { mesh: true, box: true });
  const box = requireBox(bodies, options.box, 'a power spectrum');
  const [n, totalMass] = sumOverRanks(communicator, [bodies.n, bodies.mass.reduce((sum, mass) => sum + mass, 0)]);
  const { mesh: cells = usualMesh(n) } = options;
  requireMesh(device, cells, meshBytesPerCell + 4, boxBytesPerBody * n, communicator.size);
  checkArrays(bodies, bodies.n);
  const bins = cells / 2 - 1;

  const sumOwnShells = async (system: System): Promise<ArrayLike<number>> => {
    const density = new DensityMesh(system, cells, order, 'spectrum');
    const plain = density.newModes();
    const shifted = density.newModes();
    const onMesh = density.slab ? await new SlabBodies(system.scope, system, cells).visit(system) : system;
    await density.transform(onMesh, plain);
    await density.transform(onMesh, shifted, 0.5);
    const axial = system.scope.own(device.buffer(vec3f, axisTable(cells)));
    const sums = system.scope.buffer(vec3f, cells * bins);
    const { first: firstRow, count: rows } = density.rows;
    device.launch(sumShells, gridFor(cells * bins, 64), { plain, shifted, axial, sums, cells, bins, firstRow, rows });
    return sums.read();
  };
  const sums = await withBoxSystem(device, bodies, box, sumOwnShells, communicator);

  const [power, waves, modes] = [0, 1, 2].map((part) => {
    const totals = new Float64Array(bins);
    for (let cell = 0; cell < cells * bins; cell++) totals[cell % bins] += sums[3 * cell + part];
    return sumOverRanks(communicator, totals);
  });
  const squaredShares = bodies.mass.reduce((sum, mass) => sum + (mass / totalMass) ** 2, 0);
  return {
    k: waves.map((sum, bin) => (2 * Math.PI * sum) / (box * modes[bin])),
    // The two meshes were added, not averaged.
    power: power.map((sum, bin) => (box ** 3 * sum) / (4 * modes[bin])),
    modes,
    shotNoise: box ** 3 * sumOverRanks(communicator, [squaredShares])[0],
    mesh: cells,
  };
}

/** Of the mass in a periodic box. */
export function powerSpectrum(device: Device, bodies: Bodies, options: PowerOptions = {}): Promise<PowerSpectrum> {
  return powerOfShares(alone, device, bodies, options);
}
