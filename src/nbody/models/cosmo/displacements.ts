/**
 * Lagrangian perturbation theory on a lattice (Scoccimarro 1998), in units in which the fundamental wave number is 1.
 *
 * With ∇²φ = δ, the first-order displacement is -∇φ. The second-order one is the same with S in place of δ, where
 * S = Σ (φ,ii φ,jj - φ,ij²) over i < j, which is (δ² - Σ φ,ij²) / 2 over all i and j.
 */
import type { DeviceBuffer } from '../../../device/buffer.js';
import { gridFor } from '../../../device/device.js';
import type { Scope } from '../../../device/scope.js';
import type { F32, Vec2 } from '../../../kernel/index.js';
import {
  dot,
  f32,
  input,
  kernel,
  output,
  select,
  square,
  u32,
  vec2f,
  vec3,
  vec3f,
  when,
} from '../../../kernel/index.js';
import { complex, product } from '../../../parallel/fft/butterfly.js';
import { RealFft } from '../../../parallel/fft/fft.js';
import { modeIndices } from '../../../parallel/fft/waves.js';
import type { Communicator } from '../../../ranks/communicator.js';
import { alone, shareOf } from '../../../ranks/communicator.js';
import type { Courier } from '../../../ranks/courier.js';
import { fewestCells, ghostPlanes } from '../../../ranks/planes.js';
import type { Slab } from '../../../ranks/slabs.js';

/** Two sets of modes and two of values, and the working memory of a side that is odd or has a large prime factor. */
const bytesPerLatticePoint = 36;

type Range = { readonly start: number; readonly end: number };

const overlapOf = (a: Range, b: Range): number => Math.max(0, Math.min(a.end, b.end) - Math.max(a.start, b.start));

/** Multiplies each mode by `identity` + ((`first` · k) (`second` · k) + i `slope` · k) / k². */
const differentiate = kernel(
  'differentiateModes',
  {
    from: input(vec2f),
    to: output(vec2f),
    identity: f32,
    first: vec3f,
    second: vec3f,
    slope: vec3f,
    side: u32,
    firstRow: u32,
    rows: u32,
    count: u32,
  },
  (args, { id }) => {
    when(id.lt(args.count), () => {
      const { side } = args;
      const indices = modeIndices(id, side, { first: args.firstRow, count: args.rows });
      const [x, y, z] = indices.map((index) => f32(index).sub(select(index.mul(2).gt(side), f32(side), 0)));
      const k = vec3(x, y, z);
      const inverse = f32(1).div(dot(k, k).max(1));
      const curvature = dot(args.first, k).mul(dot(args.second, k));
      const factor = complex(curvature.mul(inverse).add(args.identity), dot(args.slope, k).mul(inverse));
      // The shortest wave has no direction.
      const hasDirection = indices.map((index) => index.mul(2).ne(side)).reduce((all, next) => all.and(next));
      args.to.set(id, select(hasDirection, vec2f(product(args.from.at(id), factor)), vec2f(0)));
    });
  },
);

const addSquare = kernel(
  'addSquare',
  { values: input(f32), sums: output(f32), weight: f32, count: u32 },
  (args, { id }) => {
    when(id.lt(args.count), () => args.sums.set(id, args.sums.at(id).add(square(args.values.at(id)).mul(args.weight))));
  },
);

const none = [0, 0, 0];
const along = (axis: number): number[] => none.with(axis, 1);

/** Over ranks each holds a slab of the lattice, unless that is too small to divide. */
export class Displacements {
  /** Those of δ at first, and after `raiseOrder` those of S. They are these `rows` of every plane. */
  readonly modes: DeviceBuffer<Vec2<F32>>;
  readonly rows: { readonly first: number; readonly count: number };
  private readonly spare: DeviceBuffer<Vec2<F32>>;
  private readonly values: DeviceBuffer<F32>;
  private readonly fft: RealFft<'f32'> | Slab;
  private readonly courier?: Courier;

  constructor(
    private readonly scope: Scope,
    private readonly side: number,
    communicator: Communicator = alone,
  ) {
    const { device } = scope;
    const isDivided = communicator.size > 1 && side >= Math.max(fewestCells, communicator.size);
    const mostPlanes = isDivided ? Math.ceil(side / communicator.size) + 2 * ghostPlanes : side;
    device.requireMemory(mostPlanes * side ** 2 * bytesPerLatticePoint, `a lattice of ${side}³ bodies`);
    this.courier = isDivided ? scope.own(communicator.courierFor(device)) : undefined;
    const slab = this.courier?.slabOf(scope, side);
    this.rows = slab ?? { first: 0, count: side };
    this.fft = slab ?? scope.own(new RealFft(device, f32, [side, side, side]));
    this.modes = scope.buffer(vec2f, this.fft.modeCount);
    this.spare = scope.buffer(vec2f, this.fft.modeCount);
    this.values = scope.buffer(f32, mostPlanes * side ** 2);
  }

  private async evaluate(factors: {
    identity?: number;
    first?: number[];
    second?: number[];
    slope?: number[];
  }): Promise<void> {
    const { modes, spare, side, rows } = this;
    const args = { identity: 0, first: none, second: none, slope: none, ...factors };
    const shape = { side, firstRow: rows.first, rows: rows.count, count: modes.length };
    this.scope.device.launch(differentiate, gridFor(modes.length), { from: modes, to: spare, ...shape, ...args });
    await this.fft.inverse(spare, this.values);
  }

  /** Takes the values from the slabs to the ranks whose shares of the bodies lie there. */
  private async valuesOfShare(courier: Courier): Promise<DeviceBuffer<F32>> {
    const { side } = this;
    const { rank: here, size } = courier.communicator;
    const shares = Array.from({ length: size }, (_, rank) => shareOf({ rank, size }, side ** 3));
    const slabs = shares.map((_, rank) => {
      const { start, end } = shareOf({ rank, size }, side);
      return { start: start * side ** 2, end: end * side ** 2 };
    });
    const sent = shares.map((share) => overlapOf(share, slabs[here]));
    const received = slabs.map((slab) => overlapOf(slab, shares[here]));
    const to = this.scope.scratch.buffer('values of a share', f32, shares[here].end - shares[here].start);
    await courier.ship([{ from: this.values, to, sent, received }]);
    return to;
  }

  /** One component of the displacement, at `count` lattice points from `first` on; by default at all. Over ranks those must be this one's share. */
  async component(axis: number, first = 0, count?: number): Promise<Float32Array> {
    await this.evaluate({ slope: along(axis) });
    const found = this.courier ? (await this.valuesOfShare(this.courier)).read() : this.values.read(first, count);
    return (await found) as Float32Array;
  }

  async raiseOrder(): Promise<void> {
    const { scope, values, side } = this;
    const count = this.rows.count * side ** 2;
    const sums = scope.buffer(f32, count);
    // The weights have the factor that the forward transform lacks.
    const add = (weight: number): void =>
      scope.device.launch(addSquare, gridFor(count), { values, sums, weight: weight / side ** 3, count });
    await this.evaluate({ identity: 1 });
    add(0.5);
    for (let i = 0; i < 3; i++) {
      for (let j = i; j < 3; j++) {
        await this.evaluate({ first: along(i), second: along(j) });
        add(i === j ? -0.5 : -1);
      }
    }
    await this.fft.forward(sums, this.modes);
  }
}
