/**
 * What the hot kernels become for an H100 and for the CPU, so that a change to them is seen without a card.
 *
 * A snapshot has each kernel's launch, the digest of its source, and the operations in each of its loops.
 * After a change that is meant, time it with `virial bench` and update the snapshots with `vitest run test/codegen --update`.
 * VIRIAL_TEST_HOT_KERNELS names a folder that gets the sources in full, to compare between two commits.
 */
import { createHash } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { cuda } from '../../src/codegen/dialects/cuda.js';
import { printProgram } from '../../src/codegen/printer.js';
import { printWasm } from '../../src/codegen/wasm.js';
import { Simulation, direct, hermite4, hermite6, leapfrog, plummer, tree } from '../../src/entries/index-node.js';
import { RadixSort, openInterpreter, u32, u64 } from '../../src/entries/kernel-node.js';
import { outlineOf } from './outline.js';

const targets = {
  cuda: {
    capabilities: { processors: 132, subgroupWidth: 32, float64Matrix: true, watchdog: false },
    print: (program) => printProgram(program, cuda),
  },
  wasm: {
    capabilities: { processors: 16, subgroupWidth: 0, simd: true, watchdog: false, sharedBytes: 2 ** 17 },
    print: (program) => printWasm(program, { sharedMemory: true, fusedMultiplyAdd: true }),
  },
};

const dt = 1 / 64;
const softening = 0.01;

/** A job makes itself ready, and gives the work whose kernels are the hot ones. */
const stepsOf = (n, options) => async (device) => {
  const simulation = await Simulation.create(device, plummer({ n }), options);
  return () => simulation.advance(4 * dt);
};
const directSteps = (n, precision) =>
  stepsOf(n, { gravity: direct({ softening }), integrator: leapfrog({ dt }), precision });
const hermiteSteps = (integrator, precision) =>
  stepsOf(16_384, { gravity: direct({ softening: 0 }), integrator, precision });

/** Too few bodies for the symmetric schedule. */
const fewDirectSteps = (device) => directSteps(device.capabilities.simd ? 12 : 4096, 'single')(device);

async function sortOfMillion(device) {
  const n = 2 ** 20;
  const sorter = new RadixSort(device, u64, n);
  return () => sorter.sort(device.buffer(u64, n), device.buffer(u32, n), n);
}

const treeBuild = [
  'mortonKeys',
  'splitNodes',
  'gatherPoints',
  'makeCells',
  'cutRegions',
  'sliceRegions',
  'measureGroups',
];
const hermiteStep = ['hermitePredict', 'tiledPairs', 'hermiteCorrect'];

/** Kernels are only traced, unless a job `runs` them because the host reads what they make. */
const jobs = {
  'direct-single': {
    prepare: directSteps(65_536, 'single'),
    kernels: ['symmetricPairs', 'gatherSymmetric', 'turn'],
  },
  'direct-double': { prepare: directSteps(65_536, 'double'), kernels: ['symmetricPairs'] },
  'direct-few': { prepare: fewDirectSteps, kernels: ['tiledPairs'] },
  tree: {
    prepare: stepsOf(100, { gravity: tree({ softening }), integrator: leapfrog({ dt }), precision: 'single' }),
    kernels: [...treeBuild, 'walkTree'],
    runs: (name) => name !== 'walkTree',
  },
  sort: { prepare: sortOfMillion, kernels: ['countDigits', 'scanCounts', 'scatterKeys'] },
  hermite4: { prepare: hermiteSteps(hermite4({ dt }), 'mixed'), kernels: hermiteStep },
  hermite6: { prepare: hermiteSteps(hermite6({ dt }), 'double'), kernels: hermiteStep },
};

/** The launches of a job's work, each as its program and its number of groups. */
async function launchesOf({ prepare, runs }, capabilities) {
  const device = openInterpreter(capabilities);
  const interpret = device.driver.compile;
  const launches = [];
  device.driver.compile = (program) => {
    const run = runs?.(program.name) ? interpret(program) : undefined;
    return (groups, pages, scalars) => {
      launches.push({ program, groups });
      run?.(groups, pages, scalars);
    };
  };
  const work = await prepare(device);
  launches.length = 0;
  await work();
  device.close();
  return launches;
}

/** A kernel may have variants, such as one for the energy. This is the first launch of the one that runs most often. */
function usualLaunch(launches, name) {
  const named = launches.filter(({ program }) => program.name === name);
  expect(named.length, `launches of ${name}`).toBeGreaterThan(0);
  const timesOf = ({ program }) => named.filter((launch) => launch.program === program).length;
  return named.reduce((usual, launch) => (timesOf(launch) > timesOf(usual) ? launch : usual));
}

/** Registers are known by their numbers alone, so that a new name for a variable is no change. */
const digestOf = (source) =>
  createHash('sha256')
    .update(source.replace(/\b[A-Za-z]\w*_(\d+)\b/g, 't$1'))
    .digest('hex')
    .slice(0, 16);

function keepSource(file, source) {
  const folder = process.env.VIRIAL_TEST_HOT_KERNELS;
  if (!folder) return;
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, file), source);
}

describe.each(Object.entries(targets))('%s', (language, { capabilities, print }) => {
  test.each(Object.entries(jobs))('the kernels of %s are unchanged', async (jobName, job) => {
    const launches = await launchesOf(job, capabilities);
    const sections = job.kernels.map((name) => {
      const { program, groups } = usualLaunch(launches, name);
      const source = print(program);
      keepSource(`${jobName}.${name}.${language}`, source);
      return [`${name}: ${groups} groups of ${program.threads}`, `  source ${digestOf(source)}`, ...outlineOf(program)];
    });
    const text = sections.map((lines) => `${lines.join('\n')}\n`).join('\n');
    await expect(text).toMatchFileSnapshot(`snapshots/${jobName}.${language}.txt`);
  });
});
