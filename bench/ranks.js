// The time, traffic and memory of a leapfrog step over ranks, beside one rank's in the same run.
//   mpirun -n 8 node bench/ranks.js direct|tree N cpu     a core each
//   mpirun -n 2 node bench/ranks.js tree N cuda           on one GPU or several, with the time of a migration
// Cores that share caches, clocks or memory slow each other down, so the CPU has two baselines: the first rank with all
// the bodies while the others sleep, and every rank with all the bodies at once. The three take turns.
import { performance } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { quantile } from '../dist/benchmarks/measurement.js';
import { Simulation, direct, leapfrog, plummer, tree } from '../dist/entries/index-node.js';
import { withRanks } from '../dist/entries/mpi.js';
import { barrier, gatherValues, maxOverRanks } from '../dist/ranks/communicator.js';
import { watchCalls } from './ranks-watch.js';

const [solver = 'direct', size = '65536', choice = 'cpu'] = process.argv.slice(2);
const n = Number(size);
const dt = 2 ** -10;
const stepsPerDivision = 64;
const options = { gravity: { direct, tree }[solver]({ softening: 0.01 }), integrator: leapfrog({ dt }) };
const median = (samples) => quantile(samples, 0.5);
const milliseconds = (seconds) => `${Number((1000 * seconds).toPrecision(3))} ms`;

async function secondsAStep(simulation, steps) {
  const start = performance.now();
  await simulation.advance(simulation.time + steps * dt);
  return (performance.now() - start) / 1000 / steps;
}

await withRanks(async (ranks) => {
  const { communicator } = ranks;
  const most = (value) => maxOverRanks(communicator, value);
  const megabytes = (bytes) => `${(most(bytes) / 1e6).toPrecision(3)} MB`;
  let received = 0;
  watchCalls(communicator, { after: (call) => (received += call.received) });

  const device = await ranks.openDevice(choice, { threads: 1 });
  const isCpu = device.capabilities.simd;
  const share = await ranks.share(n, (start, end) => plummer({ n, seed: 1, range: { start, end } }));
  const spread = await ranks.simulation(device, share, options);
  // After the first step the tree's domains are cut by measured work.
  await secondsAStep(spread, 2);
  received = 0;
  await secondsAStep(spread, 1);
  const traffic = received;
  const held = device.allocatedBytes;
  const resident = 1024 * process.resourceUsage().maxRSS;

  const whole =
    isCpu || ranks.rank === 0 ? await Simulation.create(device, plummer({ n, seed: 1 }), options) : undefined;
  const heldAlone = device.allocatedBytes - held;
  const steps = isCpu ? 1 : 10;
  const times = { together: [], alone: [], spread: [] };
  for (let round = 0; round < (isCpu ? 3 : 5); round++) {
    barrier(communicator);
    const together = isCpu ? gatherValues(communicator, await secondsAStep(whole, steps)) : [0];
    times.together.push(median(together));
    times.alone.push(most(await (ranks.rank === 0 ? secondsAStep(whole, steps) : sleep(1000 * together[0], 0))));
    times.spread.push(most(await secondsAStep(spread, isCpu ? 3 : steps)));
  }

  const step = median(times.spread);
  const efficiency = (seconds) =>
    `${milliseconds(seconds)}, efficiency ${Math.round((100 * seconds) / ranks.size / step)}%`;
  const alone = median(times.alone);
  const lines = [
    `${solver}, N = ${n}, ${ranks.size} ranks on ${device.name}: ${times.spread.map(milliseconds).join(', ')} a step`,
    isCpu
      ? `one rank alone: ${efficiency(alone)}; beside the others: ${efficiency(median(times.together))}`
      : `one rank alone: ${milliseconds(alone)}; the ranks take ${(step / alone).toPrecision(3)} times that`,
    `a rank receives ${megabytes(traffic)} a step, and holds ${megabytes(held)} on its device (one alone: ${megabytes(heldAlone)}), ${megabytes(resident)} in all`,
  ];

  if (ranks.rank === 0) console.log(lines.join('\n  '));

  // A migration is all that the steps on either side of it take beyond two plain ones.
  const moves = [];
  for (let round = 0; solver === 'tree' && !isCpu && round < 3; round++) {
    await secondsAStep(spread, stepsPerDivision - 1 - (spread.steps % stepsPerDivision) - 2);
    const plain = most(await secondsAStep(spread, 2));
    received = 0;
    const extra = 2 * (most(await secondsAStep(spread, 2)) - plain);
    moves.push(`${milliseconds(extra)} (${megabytes(received - 2 * traffic)})`);
  }
  if (ranks.rank === 0 && moves.length > 0) console.log(`  migrations, with what a rank receives: ${moves.join(', ')}`);
  device.close();
});
