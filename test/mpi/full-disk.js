// Loaded before the program by mpi.test.ts: rank 1 finds the disk full.
import { open } from 'node:fs/promises';
import { launchOf } from '../../dist/ranks/launcher.js';

if (launchOf().rank === 1) {
  const file = await open(new URL(import.meta.url));
  Object.getPrototypeOf(file).write = () => Promise.reject(Object.assign(new Error('no space'), { code: 'ENOSPC' }));
  await file.close();
}
