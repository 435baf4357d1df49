import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';

/** These change how drivers load, or load them again, so each file has a process of its own. */
const drivers = 'test/device/*.test.ts';
const language = 'test/conformance/conformance.test.ts';

/** The software drivers spend much of their time optimising kernels that run once. Only the language's suite has that on. */
const unoptimised = { GALLIVM_PERF: 'nopt', POCL_EXTRA_BUILD_FLAGS: '-cl-opt-disable' };

/** The files that take longest with every back end. Those that start many processes come once CI's other jobs are done. */
const longest = [
  ...['conformance/conformance', 'nbody/tree', 'nbody/stepping', 'linalg/devices', 'nbody/terms', 'planets/methods'],
  ...['nbody/oracles', 'nbody/combinations', 'manual/blocks', 'mpi/mpi', 'viewer/page', 'conformance/browser'],
  ...['cli/run', 'cli/resume', 'python', 'nbody/direct', 'box/devices', 'groups/devices', 'box/reference'],
  ...['groups/crowds', 'diagnostics/structure', 'parallel/parallel', 'planets/events'],
];

/** With no times from an earlier run vitest takes the files in order of size, and one core would finish long after the other. */
class LongestFirst extends BaseSequencer {
  async sort(files) {
    const rankOf = ({ moduleId, project }) => {
      const place = longest.findIndex((name) => moduleId.endsWith(`/${name}.test.ts`));
      return project.name === 'drivers' ? -1 : place < 0 ? longest.length : place;
    };
    return (await super.sort(files)).sort((a, b) => rankOf(a) - rankOf(b));
  }
}

const tags = [
  { name: 'slow', description: 'Takes over a second. Only `npm test -- --all` runs it.' },
  {
    name: 'posix',
    description: 'Needs sh, signals, symbolic links or sparse files, which Windows does not give everyone.',
    skip: process.platform === 'win32',
  },
];

const project = (name, options) => ({ test: { name, tags, testTimeout: 180_000, hookTimeout: 180_000, ...options } });

export default defineConfig({
  test: {
    projects: [
      project('drivers', { include: [drivers], env: unoptimised }),
      project('language', { include: [language], env: { VIRIAL_TEST_CC: '' } }),
      // The rest share a process: loading the library and the drivers takes longer than most files' tests.
      project('library', {
        include: ['test/**/*.test.ts'],
        exclude: [drivers, language],
        env: unoptimised,
        isolate: false,
      }),
    ],
    tags,
    sequence: { sequencer: LongestFirst },
    maxWorkers: Math.min(availableParallelism(), 8),
  },
});
