/**
 * Broadcast: a thread per body, and all threads read the same source from global memory at the same time, so one
 * fetch serves a whole warp. A barrier now and then keeps the warps of a group on the same cache lines. The masses
 * may come through the constant cache instead.
 */
import { gridFor } from '../../device/device.js';
import type { F32, Thread, Traced, U32 } from '../../kernel/index.js';
import { barrier, constantInput, input, kernel, loop, output, select } from '../../kernel/index.js';
import { u32, variable, vec3f, vec4f, when } from '../../kernel/index.js';
import { upTo } from '../technique.js';
import type { Job, Sum } from './classic.js';
import { barrierObstacle, classicTechnique, longLoopObstacle, scalarsOf, sumParameters } from './classic.js';
import { pull } from './pull.js';

/** `massesAt` gives the masses of four sources, if they do not come with the positions. */
function sumAll(
  job: Job,
  args: Traced<typeof sumParameters>,
  { id }: Thread,
  massesAt?: (first: U32) => readonly F32[],
): void {
  const { barrierEvery } = job.options;
  const self = args.bodies.at(id.min(args.n.sub(1))).xyz;
  const sum = variable(vec3f(0), 'sum');
  const meet = (index: U32): void => {
    if (!massesAt) return sum.increase(pull(job, self, args.bodies.at(index), args.softening, index.ne(id)));
    massesAt(index).forEach((mass, k) => {
      const source = vec4f(args.bodies.at(index.add(k).min(args.sources.sub(1))).xyz, mass);
      sum.increase(pull(job, self, source, args.softening, index.add(k).ne(id)));
    });
  };
  const meetRange = (first: U32, end: U32): void =>
    loop(first, end, meet, massesAt ? { step: 4, unroll: 4 } : { unroll: 16 });

  if (barrierEvery) {
    const meetThenWait = (first: U32): void => {
      meetRange(first, first.add(barrierEvery).min(args.sources));
      barrier();
    };
    loop(0, args.sources, meetThenWait, { step: barrierEvery });
  } else meetRange(u32(0), args.sources);
  when(id.lt(args.n), () => args.acceleration.set(id, vec4f(sum, 0)));
}

/** Four masses to an element, as constant memory is read 16 bytes at a time. */
const gatherMasses = kernel('gatherMasses', { bodies: input(vec4f), masses: output(vec4f), n: u32 }, (args, { id }) => {
  const massOf = (index: U32): F32 => select(index.lt(args.n), args.bodies.at(index.min(args.n.sub(1))).w, 0);
  when(id.mul(4).lt(args.n), () => args.masses.set(id, vec4f(...[0, 1, 2, 3].map((k) => massOf(id.mul(4).add(k))))));
});

function withConstantMasses(job: Job): Sum {
  const { device, n, sources } = job;
  const masses = job.adopt(device.buffer(vec4f, Math.ceil(sources / 4)));
  const parameters = { ...sumParameters, masses: constantInput(vec4f, masses.length) };
  const sum = kernel('broadcast', parameters, (args, thread) =>
    sumAll(job, args, thread, (first) => args.masses.at(first.shr(2)).components),
  );
  return (bodies, acceleration) => {
    device.launch(gatherMasses, gridFor(masses.length), { bodies, masses, n: sources });
    device.launch(sum, gridFor(n), { bodies, acceleration, masses, ...scalarsOf(job) });
  };
}

export const broadcast = classicTechnique({
  name: 'broadcast',
  summary: 'all threads read the same source from global memory',
  runsOn: 'kernels',
  takes: ['barrierEvery', 'constantMasses'],
  variants: [{}, { barrierEvery: 256 }, { constantMasses: true }],
  obstacle(device, n, { barrierEvery, constantMasses }) {
    const { constantBytes } = device.capabilities;
    if (constantMasses && !constantBytes) return 'the device has no constant memory';
    if (constantMasses && (barrierEvery ?? 0) % 4 > 0)
      return 'constant masses are read four at a time, so --barrier-every must be a multiple of 4';
    return (
      (constantMasses ? upTo((constantBytes ?? 0) / 4, n, 'as constant memory holds no more masses') : undefined) ??
      (barrierEvery ? barrierObstacle(device, n) : undefined) ??
      longLoopObstacle(device, n)
    );
  },
  sum(job) {
    if (job.options.constantMasses) return withConstantMasses(job);
    const sum = kernel('broadcast', sumParameters, (args, thread) => sumAll(job, args, thread));
    return (bodies, acceleration) =>
      job.device.launch(sum, gridFor(job.n), { bodies, acceleration, ...scalarsOf(job) });
  },
});
