// The native device's matrix product beside NumPy's, on as many threads in the same run. Each counts with its best time.
//   node bench/openblas.js [THREADS [N]]      PYTHON names an interpreter whose numpy uses OpenBLAS.
import { execFileSync } from 'node:child_process';
import { performance } from 'node:perf_hooks';
import { openDevice } from '../dist/entries/index-node.js';
import { DeviceMatrix, matmul } from '../dist/linalg/index.js';

const [threads = 1, n = 2048] = process.argv.slice(2).map(Number);
const repeats = 5;
const device = await openDevice('native', { threads });
console.log(`${device.name}, threads ${threads}, n = ${n}`);

/** @type {(dtype: string) => number} */
function numpySeconds(dtype) {
  const script = `import timeit, numpy as np
a, b, c = np.random.default_rng(1).uniform(-1, 1, (3, ${n}, ${n})).astype("${dtype}")
print(min(timeit.repeat(lambda: np.matmul(a, b, out=c), number=1, repeat=${repeats})))`;
  const env = { ...process.env, OPENBLAS_NUM_THREADS: String(threads), OMP_NUM_THREADS: String(threads) };
  return Number(execFileSync(process.env.PYTHON ?? 'python3', ['-c', script], { env }));
}

for (const [precision, dtype] of Object.entries({ single: 'float32', double: 'float64' })) {
  // Small whole numbers, whose sums are exact.
  const data = Float64Array.from({ length: n * n }, (_, k) => ((k * 7919) % 13) - 6);
  const [a, b, into] = [0, 1, 2].map(() => DeviceMatrix.from(device, { rows: n, columns: n, data }, precision));
  let theirs = Infinity;
  let ours = Infinity;
  for (let round = 0; round < 2; round++) {
    theirs = Math.min(theirs, numpySeconds(dtype));
    for (let repeat = 0; repeat < repeats; repeat++) {
      const start = performance.now();
      matmul(a, b, { into });
      ours = Math.min(ours, (performance.now() - start) / 1000);
    }
  }
  const product = (await into.read()).data;
  for (let row = 0; row < n; row++) {
    const column = (5 * row) % n;
    let sum = 0;
    for (let k = 0; k < n; k++) sum += data[row * n + k] * data[k * n + column];
    if (product[row * n + column] !== sum) throw new Error(`the product is wrong in row ${row}`);
  }
  const speed = (seconds) => `${((2 * n ** 3) / seconds / 1e9).toFixed(1)} GFLOP/s`;
  console.log(`${precision}: OpenBLAS ${speed(theirs)}; virial ${speed(ours)}; ${Math.round((100 * theirs) / ours)}%`);
}
device.close();
