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

/** Two sets of modes and two of values, and the working memory of a side that is odd or has a large prime factor. */
export const bytesPerLatticePoint = 36;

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
    count: u32,
  },
  (args, { id }) => {
    when(id.lt(args.count), () => {
      const { side } = args;
      const indices = modeIndices(id, side);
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

export class Displacements {
  /** Those of δ at first, and after `raiseOrder` those of S. */
  readonly modes: DeviceBuffer<Vec2<F32>>;
  private readonly spare: DeviceBuffer<Vec2<F32>>;
  private readonly values: DeviceBuffer<F32>;
  private readonly fft: RealFft<'f32'>;

  constructor(
    private readonly scope: Scope,
    private readonly side: number,
  ) {
    this.fft = scope.own(new RealFft(scope.device, f32, [side, side, side]));
    this.modes = scope.buffer(vec2f, this.fft.modeCount);
    this.spare = scope.buffer(vec2f, this.fft.modeCount);
    this.values = scope.buffer(f32, side ** 3);
  }

  private evaluate(factors: { identity?: number; first?: number[]; second?: number[]; slope?: number[] }): void {
    const { modes, spare, side } = this;
    const args = { identity: 0, first: none, second: none, slope: none, ...factors };
    this.scope.device.launch(differentiate, gridFor(modes.length), {
      from: modes,
      to: spare,
      side,
      count: modes.length,
      ...args,
    });
    this.fft.inverse(spare, this.values);
  }

  /** One component of the displacement, at `count` lattice points from `first` on; by default at all. */
  async component(axis: number, first = 0, count?: number): Promise<Float32Array> {
    this.evaluate({ slope: along(axis) });
    return (await this.values.read(first, count)) as Float32Array;
  }

  raiseOrder(): void {
    const { scope, values } = this;
    const count = values.length;
    const sums = scope.buffer(f32, count);
    // The weights have the factor that the forward transform lacks.
    const add = (weight: number): void =>
      scope.device.launch(addSquare, gridFor(count), { values, sums, weight: weight / count, count });
    this.evaluate({ identity: 1 });
    add(0.5);
    for (let i = 0; i < 3; i++) {
      for (let j = i; j < 3; j++) {
        this.evaluate({ first: along(i), second: along(j) });
        add(i === j ? -0.5 : -1);
      }
    }
    this.fft.forward(sums, this.modes);
  }
}
