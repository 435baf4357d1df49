// The time, traffic and memory of a leapfrog step over ranks, beside one rank's in the same run.
//   mpirun -n 8 node bench/ranks.js direct|tree N cpu     a core each
//   mpirun -n 2 node bench/ranks.js tree N cuda           on one GPU or several, with the time of a migration
// The two take turns, and the other ranks sleep while the first has all the bodies. On the CPU all ranks then run that job at
// once, which shows what the cores lose to each other with no exchange. On a GPU the tree's last line is for bench/ranks-model.js.
import { performance } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { quantile } from '../dist/benchmarks/measurement.js';
import { Simulation, direct, leapfrog, plummer, tree } from '../dist/entries/index-node.js';
import { withRanks } from '../dist/entries/mpi.js';
import { barrier, maxOverRanks } from '../dist/ranks/communicator.js';
import { phasesOf } from './ranks-phases.js';
import { watchCalls } from './ranks-watch.js';

const [solver = 'direct', size = '65536', choice = 'cpu'] = process.argv.slice(2);
const n = Number(size);
const dt = 2 ** -10;
const stepsPerDivision = 32;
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
    ranks.rank === 0 || isCpu ? await Simulation.create(device, plummer({ n, seed: 1 }), options) : undefined;
  const heldAlone = device.allocatedBytes - held;
  const steps = isCpu ? 1 : 10;
  const times = { alone: [], abreast: [], spread: [] };
  for (let round = 0; round < (isCpu ? 3 : 5); round++) {
    barrier(communicator);
    const nap = 900 * (times.alone.at(-1) ?? 0) * steps;
    times.alone.push(most(await (ranks.rank === 0 ? secondsAStep(whole, steps) : sleep(nap, 0))));
    if (isCpu) times.abreast.push(most(await secondsAStep(whole, steps)));
    times.spread.push(most(await secondsAStep(spread, isCpu ? 3 : steps)));
  }

  const step = median(times.spread);
  const alone = median(times.alone);
  const efficiencyBy = (seconds) => `${Math.round((100 * seconds) / ranks.size / step)}%`;
  const lines = [
    `${solver}, N = ${n}, ${ranks.size} ranks on ${device.name}: ${times.spread.map(milliseconds).join(', ')} a step`,
    isCpu
      ? `one rank alone: ${milliseconds(alone)}; the efficiency is ${efficiencyBy(alone)}. ` +
        `With that job on every rank at once: ${milliseconds(median(times.abreast))}, and ${efficiencyBy(median(times.abreast))}`
      : `one rank alone: ${milliseconds(alone)}; the ranks take ${(step / alone).toPrecision(3)} times that`,
    `a rank receives ${megabytes(traffic)} a step, and holds ${megabytes(held)} on its device (one alone: ${megabytes(heldAlone)}), ${megabytes(resident)} in all`,
  ];

  if (ranks.rank === 0) console.log(lines.join('\n  '));

  if (solver === 'tree' && !isCpu) {
    const phases = await phasesOf(ranks, device, () => secondsAStep(spread, 1));
    const print = (line) => ranks.rank === 0 && console.log(line);
    // A migration is all that the steps on either side of it take beyond two plain ones.
    const moves = [];
    while (moves.length < 3) {
      await secondsAStep(spread, stepsPerDivision - 3 - (spread.steps % stepsPerDivision));
      const plain = most(await secondsAStep(spread, 2));
      moves.push(2 * (most(await secondsAStep(spread, 2)) - plain));
    }
    print(`  migrations: ${moves.map(milliseconds).join(', ')}`);
    const rounded = (seconds) => Number((1000 * seconds).toPrecision(3));
    print(
      JSON.stringify({
        device: device.name,
        ranks: ranks.size,
        each: n / ranks.size,
        alone: rounded(alone),
        migration: rounded(median(moves)),
        phases,
      }),
    );
  }
  device.close();
});
