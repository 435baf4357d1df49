/** Every way in which the test departs from what the pages say. Anything that is not named here is run as written. */
import { hasData } from '../support.js';

/** No model has more bodies than this, unless `sizes` gives it a number. It is a cube, for the boxes. */
const mostBodies = 512;

/** The size of a benchmark or a comparison, which repeats its work many times. It is a cube too. */
const fewest = 64;

/** Texts in a page's commands and programs, and what is run in their place. */
export const sizes: Record<string, Record<string, string>> = {
  'README.md': { '--until 44': '--until 1' },
  'docs/planets.md': {
    '--until 1e6 --every 5000': '--until 3000 --every 250',
    'advance(1e6)': 'advance(3000)',
    '--asteroids 1000': '--asteroids 40',
    '--until 1000 ': '--until 300 ',
    'kirkwood.ts 2000 100000': 'kirkwood.ts 20 1000',
    ':48': ':3',
  },
  'docs/clusters.md': {
    // A cluster that the tide takes quickly.
    '--n 300': '--n 100',
    'radius 2pc': 'radius 4pc',
    '--until 500Myr': '--until 125Myr',
    '--n 2000': '--n 220',
    '--until 1Gyr': '--until 350Myr',
    'collapse.ts 512': 'collapse.ts 32',
  },
  'docs/galaxies.md': {
    '--every 15Myr': '--every 250Myr',
    // The file is thinned to a fiftieth. So few bodies merge later, and would not get the whole file's method.
    '--until 3 --every 0.03125': '--until 4 --every 0.5 --integrator leapfrog --gravity tree',
  },
  'docs/cosmology.md': { '--n 32768': '--n 4096', 'n=32768': 'n=4096', 'n: 32768': 'n: 512' },
  'docs/mpi.md': { 'n = 20_000': 'n = 2_000' },
  'docs/performance.md': {
    '--until 100 ': '--until 1 ',
    '--until 6 ': '--until 0.1 ',
    '--until 3 ': '--until 0.1 ',
    'bench fft': 'bench fft --n 16',
    // A lattice of 4³ does not grow as linear theory says.
    'bench pm': 'bench pm --n 512',
    'bench treepm': 'bench treepm --n 512',
    '--device opengl': '--device cpu',
    'lab --sizes': 'lab --device cpu --sizes',
  },
  'docs/reference/binaries.md': { '--n 1000': '--n 50', '--until 2': '--until 0.1' },
  'docs/reference/long-runs.md': { '--n 2048': '--n 400', '--until 20': '--until 8' },
  'docs/reference/pictures.md': { '--until 6.3': '--until 0.3' },
  'docs/reference/potentials.md': { '--until 100Myr': '--until 5Myr' },
};

export function shrunk(page: string, block: string): string {
  let text = block;
  for (const [written, smaller] of Object.entries(sizes[page] ?? {})) text = text.replaceAll(written, smaller);
  const isSized = (option: string) => Object.values(sizes[page] ?? {}).includes(option);
  return text
    .replace(/--n (\d+)/g, (option, n) => (isSized(option) ? option : `--n ${Math.min(Number(n), mostBodies)}`))
    .replace(/^virial bench (?!.* --n ).*/gm, `$& --n ${fewest}`)
    .replace(/--sizes [\d,]+/g, `--sizes ${fewest}`)
    .replace(/^mpirun -n \d+/gm, 'mpirun -n 2');
}

/** The commands that cannot run here, and why. */
export const cannotRun: [RegExp, string][] = [
  [/^#SBATCH |\bsrun /m, 'it needs Slurm'],
  [/^ssh /, 'it needs another machine'],
  [/^npm (start|test)$/, '.ci/run does this in the checkout'],
  [/^pip install /, 'it needs a registry; python/tests builds and installs the wheel'],
];
if (!hasData) cannotRun.push([/galaxy_littleendian/, 'that file is not part of the project; CI has it']);

export const reasonNotToRun = (command: string) => cannotRun.find(([pattern]) => pattern.test(command))?.[1];

/** The commands in sentences and tables that are only parsed, and why. */
export const onlyParsed: [RegExp, string][] = [
  [/^virial (bench draw|lab --claims)\b/, 'it needs a GPU'],
  [/^virial bench (native|threads|merger|process|equilibrium|binaries)\b/, 'at any size it takes seconds'],
];

/** Languages of blocks that are no programs, and the test that checks them. */
export const listings = {
  cpp: 'text.test.ts',
  glsl: 'text.test.ts',
  asm: '../cayman/docs.test.ts',
};

/** The page says to press Ctrl-C during this command. That is done once it has written this file. */
export const interrupted = { command: /^virial run .*--checkpoint cluster\.checkpoint/, once: 'cluster.csv' };

/** Options that the text names, and that are not virial's. */
export const foreignOptions = ['--all', '--kill-on-bad-exit', '--mpi=pmix', '--mpi=pmi2'];
