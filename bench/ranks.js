// The time, traffic and memory of a leapfrog step over ranks. Compare runs with different numbers of them.
//   mpirun -n 8 node bench/ranks.js direct|tree N [DEVICE]
import { performance } from 'node:perf_hooks';
import { direct, leapfrog, plummer, tree } from '../dist/index-node.js';
import { withRanks } from '../dist/mpi.js';
import { gatherValues } from '../dist/nbody/communicator.js';

const [solver = 'direct', size = '65536', choice = 'cpu'] = process.argv.slice(2);
const [n, dt] = [Number(size), 2 ** -10];

await withRanks(async (ranks) => {
  const { communicator } = ranks;
  let [bytes, waited, calls] = [0, 0, 0];
  for (const name of ['gather', 'exchange']) {
    const call = communicator[name];
    communicator[name] = (outgoing) => {
      const start = performance.now();
      const incoming = call(outgoing);
      waited += performance.now() - start;
      bytes += incoming.reduce((sum, { length }, rank) => sum + (rank === ranks.rank ? 0 : length), 0);
      calls++;
      return incoming;
    };
  }

  const device = await ranks.openDevice(choice, { threads: 1 });
  const share = await ranks.share(n, (start, end) => plummer({ n, seed: 1, range: { start, end } }));
  const gravity = { direct, tree }[solver]({ softening: 0.01 });
  const simulation = await ranks.simulation(device, share, { gravity, integrator: leapfrog({ dt }) });
  // After the first step the tree's domains are cut by measured work.
  await simulation.advance((ranks.size > 1 ? 2 : 0) * dt);
  const steps = device.capabilities.simd ? 2 : 20;
  [bytes, waited, calls] = [0, 0, 0];
  const start = performance.now();
  await simulation.advance(simulation.time + steps * dt);
  const seconds = (performance.now() - start) / 1000 / steps;

  const own = {
    bytes: bytes / steps,
    waited: waited / 1000 / steps,
    device: device.allocatedBytes,
    host: 1024 * process.resourceUsage().maxRSS,
  };
  const perStep = calls / steps;
  const all = gatherValues(communicator, own);
  const most = (key) => Math.max(...all.map((rank) => rank[key]));
  const megabytes = (key) => `${(most(key) / 1e6).toPrecision(3)} MB`;
  const least = Math.min(...all.map((rank) => rank.waited));
  if (ranks.rank === 0) {
    console.log(
      `${solver}, N = ${n}, ${ranks.size} ranks on ${device.backend}: ${seconds.toPrecision(3)} s a step, ${least.toPrecision(2)} s of it in ` +
        `${perStep} calls to MPI; a rank receives ${megabytes('bytes')} and holds ${megabytes('device')} on its device, ${megabytes('host')} in all`,
    );
  }
  device.close();
});
