import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    maxWorkers: Math.min(availableParallelism(), 8),
    testTimeout: 180_000,
    hookTimeout: 180_000,
  },
});
