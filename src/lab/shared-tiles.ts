/**
 * Shared tiles (Nyland, Harris and Prins, GPU Gems 3, chapter 31): a thread per body. The group loads a tile of
 * sources into shared memory, one each, and every thread then reads them all from there.
 */
import type { BufferParameter, Kernel, NumberType, Real, Vec4 } from '../kernel/index.js';
import {
  barrier,
  input,
  kernel,
  loop,
  output,
  select,
  shared,
  square,
  u32,
  variable,
  vec4Of,
  when,
} from '../kernel/index.js';
import { laws } from '../nbody/gravity/laws.js';

type Parameters = {
  bodies: BufferParameter<Vec4<Real>, false>;
  acceleration: BufferParameter<Vec4<Real>, true>;
  n: typeof u32;
  softening: NumberType<Real>;
};

/** Bodies are x, y, z and mass. The softening must be above zero, as a body also meets itself. */
export function sharedTiles(real: NumberType<Real>): Kernel<Parameters> {
  const vec4 = vec4Of(real);
  return kernel(
    'sharedTiles',
    { bodies: input(vec4), acceleration: output(vec4), n: u32, softening: real },
    (args, thread) => {
      const tile = shared(vec4, thread.groupSize, 'tile');
      const bodyAt = (index: typeof thread.id): Vec4<Real> => args.bodies.at(index.min(args.n.sub(1)));
      const self = bodyAt(thread.id).xyz;
      const softening = { length: args.softening, squared: square(args.softening) };
      const sum = variable(vec4(0).xyz, 'sum');
      const meetTile = (start: typeof thread.id): void => {
        const index = start.add(thread.local);
        const source = bodyAt(index);
        tile.set(thread.local, vec4(source.xyz, select(index.lt(args.n), source.w, 0)));
        barrier();
        const meetSource = (place: typeof thread.id): void => {
          const { xyz, w: mass } = tile.at(place);
          const separation = xyz.sub(self);
          sum.increase(separation.mul(laws.plummer(separation, softening).strength.mul(mass)));
        };
        loop(0, thread.groupSize, meetSource, { unroll: 32 });
        barrier();
      };
      loop(0, args.n, meetTile, { step: thread.groupSize });
      when(thread.id.lt(args.n), () => args.acceleration.set(thread.id, vec4(sum, 0)));
    },
  );
}
