import { leapfrog, plummer, tree } from 'virial';
import { withRanks } from 'virial/mpi';

const n = 20_000;
await withRanks(async (ranks) => {
  const device = await ranks.openDevice();
  const share = await ranks.share(n, (start, end) => plummer({ n, seed: 1, range: { start, end } }));
  const sim = await ranks.simulation(device, share, { gravity: tree(), integrator: leapfrog({ dt: 0.01 }) });
  await sim.advance(0.03);
  const { total } = await sim.energy(); // Every rank makes every call.
  if (ranks.rank === 0) console.log(total);
  device.close();
});
