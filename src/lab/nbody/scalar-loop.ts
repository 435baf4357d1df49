/** The yardstick: two nested loops on one core, a pair at a time, compiled to WebAssembly without SIMD. */
import { kernel, loop, variable, vec3f, vec4f } from '../../kernel/index.js';
import { classicTechnique, longLoopObstacle, scalarsOf, sumParameters } from './classic.js';
import { pull } from './pull.js';

export const scalarLoop = classicTechnique({
  name: 'cpu-scalar',
  summary: 'two nested loops on one core',
  runsOn: 'cpu',
  obstacle: longLoopObstacle,
  sum(job) {
    const sum = kernel('scalarLoop', sumParameters, (args) => {
      loop(0, args.n, (target) => {
        const self = args.bodies.at(target).xyz;
        const total = variable(vec3f(0), 'sum');
        loop(0, args.sources, (source) => {
          total.increase(pull(job, self, args.bodies.at(source), args.softening, source.ne(target)));
        });
        args.acceleration.set(target, vec4f(total, 0));
      });
    });
    const oneThread = { groups: 1, threads: 1 };
    return (bodies, acceleration) => job.device.launch(sum, oneThread, { bodies, acceleration, ...scalarsOf(job) });
  },
});
