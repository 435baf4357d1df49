/** `virial/mpi`. */
export type { Ranks } from '../session/ranks.js';
export { withRanks } from '../session/ranks.js';
