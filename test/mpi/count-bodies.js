// Loaded before the program by mpi.test.ts: tells the length of the longest array of ids that a rank has made.
import { isMainThread } from 'node:worker_threads';

let most = 0;
globalThis.BigInt64Array = class extends BigInt64Array {
  constructor(...args) {
    super(...args);
    // The WebAssembly assembler has such a view of its heap.
    if (this.length < 2 ** 20) most = Math.max(most, this.length);
  }
};
if (isMainThread) process.on('exit', () => console.error(`held ${most} bodies`));
