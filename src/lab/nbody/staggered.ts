/**
 * Staggered: at turn i, thread s reads source (i + s) mod n. No two threads read the same address, and a warp's reads
 * are contiguous, but it moves 32 times the bytes of a broadcast.
 */
import { gridFor } from '../../device/device.js';
import type { U32 } from '../../kernel/index.js';
import { kernel, loop, variable, vec3f, vec4f, when } from '../../kernel/index.js';
import { classicTechnique, longLoopObstacle, scalarsOf, sumParameters } from './classic.js';
import { pull } from './pull.js';

export const staggered = classicTechnique({
  name: 'staggered',
  summary: 'thread s reads source (i + s) mod n',
  runsOn: 'kernels',
  takes: ['modulo'],
  variants: [{}, { modulo: true }],
  obstacle: longLoopObstacle,
  sum(job) {
    const sum = kernel('staggered', sumParameters, (args, { id }) => {
      when(id.lt(args.n), () => {
        const self = args.bodies.at(id).xyz;
        const start = id.rem(args.sources);
        const total = variable(vec3f(0), 'sum');
        const meet = (turn: U32): void => {
          const ahead = start.add(turn);
          // Until it is time to wrap, the unsigned difference is huge.
          const index = job.options.modulo ? ahead.rem(args.sources) : ahead.min(ahead.sub(args.sources));
          total.increase(pull(job, self, args.bodies.at(index), args.softening, index.ne(id)));
        };
        loop(0, args.sources, meet, { unroll: 16 });
        args.acceleration.set(id, vec4f(total, 0));
      });
    });
    return (bodies, acceleration) =>
      job.device.launch(sum, gridFor(job.n), { bodies, acceleration, ...scalarsOf(job) });
  },
});
