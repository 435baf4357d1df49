/** `virial/mpi`. */
export type { Ranks } from './nbody/distributed/ranks.js';
export { withRanks } from './nbody/distributed/ranks.js';
