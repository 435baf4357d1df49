/** `virial bench`: measures this machine, after checking each result. */
import type { Command } from 'commander';
import type { Measurement } from '../../benchmarks/measurement.js';
import type { Device } from '../../device/device.js';
import { withDevice } from '../device.js';
import { type CommonFlags, counting, defineCommand } from '../options.js';
import { short } from '../physics.js';

type Benchmark = (device: Device, n?: number) => AsyncIterable<Measurement> | Promise<Measurement[]>;

const benchmarks: Record<string, () => Promise<Benchmark>> = {
  direct: async () => (await import('../../benchmarks/direct.js')).benchDirect,
  tree: async () => (await import('../../benchmarks/tree.js')).benchTree,
  crossover: async () => (await import('../../benchmarks/tree.js')).benchCrossover,
  merger: async () => (await import('../../benchmarks/galaxies.js')).benchMerger,
  process: async () => (await import('../../benchmarks/galaxies.js')).benchProcess,
  stars: async () => (await import('../../benchmarks/stars.js')).benchStars,
  sort: async () => (await import('../../benchmarks/sort.js')).benchSort,
  threads: async () => (await import('../../benchmarks/threads.js')).benchThreads,
  native: async () => (await import('../../benchmarks/native.js')).benchNative,
  matmul: async () => (await import('../../benchmarks/linalg.js')).benchMatmul,
  cholesky: async () => (await import('../../benchmarks/linalg.js')).benchCholesky,
  draw: async () => (await import('../../benchmarks/draw.js')).benchDraw,
  equilibrium: async () => (await import('../../benchmarks/equilibrium.js')).benchEquilibrium,
  curvature: async () => (await import('../../benchmarks/curvature.js')).benchCurvature,
  fft: async () => (await import('../../benchmarks/fft.js')).benchFft,
  pm: async () => (await import('../../benchmarks/cosmology.js')).benchPm,
  treepm: async () => (await import('../../benchmarks/cosmology.js')).benchTreePm,
  hermite: async () => (await import('../../benchmarks/hermite.js')).benchHermite,
  binaries: async () => (await import('../../benchmarks/binaries.js')).benchBinaries,
  asteroids: async () => (await import('../../benchmarks/planets.js')).benchAsteroids,
  ensemble: async () => (await import('../../benchmarks/planets.js')).benchEnsemble,
};

const spell = (value: number): string =>
  value !== 0 && (value >= 1e6 || value < 1e-2) ? value.toExponential(2) : short(value, value >= 1000 ? 6 : 3);

function line({ name, seconds, figures }: Measurement): string {
  const time = seconds < 1 ? `${short(1000 * seconds, 3)} ms` : `${short(seconds, 3)} s`;
  return [
    name.padEnd(46),
    time.padStart(10),
    ...Object.entries(figures).map(([key, value]) => `${key} ${spell(value)}`),
  ].join('  ');
}

export function register(program: Command): void {
  const command = defineCommand(
    program,
    'bench',
    'Measure this machine, beside baselines',
    'virial bench direct --device cuda',
  );
  command
    .addArgument(command.createArgument('[name]', 'the benchmark').choices(Object.keys(benchmarks)).default('direct'))
    .option('--n <count>', 'bodies, in place of the usual sizes', counting)
    .action((name: string, flags: CommonFlags & { n?: number }) =>
      withDevice({ ...flags, cpuSeconds: Infinity }, async (device) => {
        const measurements: Measurement[] = [];
        const print = flags.json ? console.error : console.log;
        print(`${name} on ${device.name} (${device.backend})`);
        for await (const measurement of await (
          await benchmarks[name]()
        )(device, flags.n)) {
          measurements.push(measurement);
          print(line(measurement));
        }
        if (flags.json)
          console.log(
            JSON.stringify({ benchmark: name, device: device.backend, deviceName: device.name, measurements }),
          );
      }),
    );
}
