// How a rank's part in a tree step grows with the number of ranks, each with as many bodies. It needs no core for each.
//   mpirun --oversubscribe -n 64 node bench/ranks-growth.js BODIES_A_RANK
// It prints a line for bench/ranks-model.js, with the most that any rank has of each: bytes, and processor time in the walk.
import { leapfrog, plummer, tree } from '../dist/entries/index-node.js';
import { withRanks } from '../dist/entries/mpi.js';
import { maxOverRanks } from '../dist/ranks/communicator.js';
import { watchCalls } from './ranks-watch.js';

const each = Number(process.argv[2] ?? 32_768);
const dt = 2 ** -10;

await withRanks(async (ranks) => {
  const n = each * ranks.size;
  const device = await ranks.openDevice('cpu', { threads: 1 });
  const share = await ranks.share(n, (start, end) => plummer({ n, seed: 1, range: { start, end } }));
  const options = { gravity: tree({ softening: 0.01 }), integrator: leapfrog({ dt }) };
  const simulation = await ranks.simulation(device, share, options);
  // After the first step the domains are cut by measured work.
  await simulation.advance(dt);

  const found = { gather: 0, exchange: 0, transpose: 0, transfer: 0, walk: 0 };
  const unwatched = watchCalls(ranks.communicator, {
    after: ({ name, sent, received }) => (found[name] += name === 'gather' ? received : Math.max(sent, received)),
  });
  const launch = device.launch.bind(device);
  device.launch = (kernel, ...rest) => {
    const before = process.cpuUsage();
    launch(kernel, ...rest);
    if (kernel.name === 'walkTree') found.walk += process.cpuUsage(before).user / 1000;
  };
  await simulation.advance(2 * dt);

  const [outlines, boxes, parts, walk] = ['gather', 'exchange', 'transfer', 'walk'].map((key) =>
    Math.round(maxOverRanks(unwatched, found[key])),
  );
  if (ranks.rank === 0) console.log(JSON.stringify({ ranks: ranks.size, each, outlines, boxes, parts, walk }));
  device.close();
});
