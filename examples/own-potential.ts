import { type PotentialFunction, Simulation, emptyBodies, hermite6, openDevice } from 'virial';
import { dot, rsqrt, sqrt, square } from 'virial/kernel';

// Hénon's isochrone. Its force, jerk and snap come from differentiating this.
const isochrone: PotentialFunction = (position, G) =>
  square(rsqrt(sqrt(dot(position, position).add(1)).add(1))).mul(-G);

const star = emptyBodies(1);
star.position.set([1, 0, 0]);
star.velocity.set([0, 0.3, 0]);

const device = await openDevice('cpu');
const sim = await Simulation.create(device, star, { integrator: hermite6({ eta: 0.1 }), external: [isochrone] });
const energy = 0.3 ** 2 / 2 - 1 / (1 + Math.SQRT2);
await sim.advance((2 * Math.PI) / (-2 * energy) ** 1.5); // One radial period.
console.log(Math.hypot(...(await sim.bodies()).position)); // 1 again
device.close();
