import { Simulation, direct, hermite6, openDevice, plummer } from 'virial';

const device = await openDevice(); // the best one here
const sim = await Simulation.create(device, plummer({ n: 1024, seed: 1 }), {
  gravity: direct({ softening: 1e-4 }),
  integrator: hermite6({ eta: 0.4 }),
});
for await (const time of sim.evolve({ until: 1, every: 0.25 })) console.log(time, (await sim.energy()).total);
device.close();
