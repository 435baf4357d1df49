// The phases of a tree step over ranks, as each would take with a GPU to itself, and the bytes that end them.
//   mpirun -n 16 node bench/ranks-phases.js BODIES_A_RANK [DEVICE] > phases.json
// The ranks take turns on the card between one call to MPI and the next. bench/ranks-model.js reads what this prints.
import { performance } from 'node:perf_hooks';
import { quantile } from '../dist/benchmarks/measurement.js';
import { Simulation, leapfrog, plummer, tree } from '../dist/entries/index-node.js';
import { withRanks } from '../dist/entries/mpi.js';
import { barrier, gatherValues } from '../dist/ranks/communicator.js';
import { watchCalls } from './ranks-watch.js';

const [size = '1048576', choice = 'auto'] = process.argv.slice(2);
const each = Number(size);
const dt = 2 ** -10;
const options = { gravity: tree({ softening: 0.01 }), integrator: leapfrog({ dt }) };

await withRanks(async (ranks) => {
  const { communicator, rank } = ranks;
  const n = each * ranks.size;
  const device = await ranks.openDevice(choice, { threads: 1 });
  const share = await ranks.share(n, (start, end) => plummer({ n, seed: 1, range: { start, end } }));
  const simulation = await ranks.simulation(device, share, options);
  const step = (run, steps = 1) => run.advance(run.time + steps * dt);

  let phases;
  let startedAt;
  const waitFor = (turns) => Array.from({ length: turns }, () => barrier(unwatched));
  const beginTurn = () => {
    waitFor(rank);
    startedAt = performance.now();
  };
  /** `queued` is the time that the device still works once the host has done. */
  const endTurn = () => {
    const doneAt = performance.now();
    device.driver.finish();
    phases.push({ host: doneAt - startedAt, queued: performance.now() - doneAt, sent: 0, received: 0 });
    waitFor(ranks.size - rank);
  };
  const unwatched = watchCalls(communicator, {
    before: () => phases && endTurn(),
    after(call) {
      if (!phases) return;
      Object.assign(phases.at(-1), call);
      beginTurn();
    },
  });
  async function phasesOfStep() {
    phases = [];
    beginTurn();
    await step(simulation);
    endTurn();
    const found = phases;
    phases = undefined;
    return found;
  }

  // Bodies migrate after the first step, and then after every 64th.
  await step(simulation, 3);
  const samples = [await phasesOfStep(), await phasesOfStep(), await phasesOfStep()];
  const middle = (k, key) =>
    quantile(
      samples.map((sample) => sample[k][key]),
      0.5,
    );
  const own = samples[0].map((phase, k) => ({ ...phase, host: middle(k, 'host'), queued: middle(k, 'queued') }));
  const perRank = gatherValues(unwatched, { n: simulation.system.n, phases: own });
  simulation.free();

  if (rank === 0) {
    const alone = await Simulation.create(
      device,
      { ...share, mass: share.mass.map((mass) => mass * ranks.size) },
      options,
    );
    await step(alone, 2);
    const start = performance.now();
    await step(alone, 5);
    const round = (_, value) =>
      typeof value === 'number' && !Number.isInteger(value) ? Number(value.toFixed(3)) : value;
    console.log(JSON.stringify({ device: device.name, each, alone: (performance.now() - start) / 5, perRank }, round));
  }
  device.close();
});
