/** `virial` in Node.js, where there are files. */
export { listDevices, openDevice } from '../device/open.js';
export * from './library.js';
export { readCheckpoint, writeCheckpoint } from '../nbody/run/checkpoint/checkpoint.js';
export { openBodyFiles, readBodies, writeBodies } from '../nbody/formats/files.js';
export { plotBodies, plotLog, plotMassFunction, plotOrbits, plotPower } from '../viewer/plot/files.js';
export type { SessionOptions } from '../session/options.js';
export type { RunReport } from '../session/report.js';
export { AccuracyError } from '../session/report.js';
export { Session } from '../session/session.js';
export { readEnsembleCheckpoint, writeEnsembleCheckpoint } from '../nbody/ensemble/checkpoint.js';
export { readSystems, writeSummary, writeSystems } from '../nbody/ensemble/tables.js';
