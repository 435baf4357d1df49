/** `virial` in Node.js, where there are files. */
export { listDevices, openDevice } from './device/open.js';
export * from './library.js';
export { readCheckpoint, writeCheckpoint } from './nbody/checkpoint.js';
export { readBodies, writeBodies } from './nbody/formats/files.js';
