/**
 * The likelihood of a simulated patch of the microwave sky. It draws a map from a known power spectrum, and then finds
 * the spectrum's amplitude again by evaluating the exact Gaussian likelihood of the pixels for several guesses.
 */
import { openDevice } from 'virial/kernel';
import { DeviceMatrix, type Matrix, cholesky, matmul } from 'virial/linalg';

const n = 600;
const radius = 0.7; // of the patch, in radians
const beam = 0.02; // the Gaussian beam's standard deviation, in radians
const noiseVariance = 4; // in each pixel, in μK²
const trueAmplitude = 1000; // l (l + 1) C_l / 2π, in μK²

// Pixels on a Fibonacci spiral, as unit vectors.
const pixels = Array.from({ length: n }, (_, i) => {
  const z = 1 - ((i + 0.5) / n) * (1 - Math.cos(radius));
  const [sine, longitude] = [Math.sqrt(1 - z * z), i * Math.PI * (3 - Math.sqrt(5))];
  return [sine * Math.cos(longitude), sine * Math.sin(longitude), z];
});

// (2l + 1) C_l B_l² / 4π, for an amplitude of 1.
const weights = Array.from({ length: 200 }, (_, l) => ((l + 0.5) / (l * (l + 1))) * Math.exp(-l * (l + 1) * beam ** 2));

/** The sum over l >= 2 of the weights times the Legendre polynomials, by their recurrence. */
function correlation(cosine: number): number {
  let [sum, before, legendre] = [0, 1, cosine];
  for (let l = 2; l < weights.length; l++) {
    const next = ((2 * l - 1) * cosine * legendre - (l - 1) * before) / l;
    before = legendre;
    legendre = next;
    sum += weights[l] * legendre;
  }
  return sum;
}

const signal = Float64Array.from(
  pixels.flatMap((p) => pixels.map((q) => correlation(p[0] * q[0] + p[1] * q[1] + p[2] * q[2]))),
);

function covariance(amplitude: number): Matrix {
  const data = signal.map((value, at) => amplitude * value + (at % (n + 1) === 0 ? noiseVariance : 0));
  return { rows: n, columns: n, data };
}

// Seeded normal deviates, by Box and Muller's method.
let state = 2024;
const uniform = (): number => (state = (state * 48_271) % 0x7fffffff) / 0x7fffffff;
const normal = (): number => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());

const device = await openDevice();
const precision = device.capabilities.float64 ? 'double' : 'two-float';
const matrix = DeviceMatrix.from(device, covariance(trueAmplitude), precision);

// With K = L Lᵀ and white noise w, the map L w has covariance K.
const white = DeviceMatrix.from(device, { rows: n, columns: 1, data: new Float64Array(n).map(normal) }, precision);
const sky = await matmul((await cholesky(matrix)).lower, white).read();

const trials: { amplitude: number; logLikelihood: number; chiSquared: number }[] = [];
for (let amplitude = 700; amplitude <= 1300; amplitude += 100) {
  matrix.write(covariance(amplitude).data);
  const factor = await cholesky(matrix);
  if (factor.warning) console.warn(factor.warning);
  trials.push({ amplitude, ...(await factor.likelihood(sky.data)) });
}
device.close();

console.table(trials);
const best = trials.reduce((a, b) => (b.logLikelihood > a.logLikelihood ? b : a));
console.log(`The likeliest amplitude is ${best.amplitude} μK²; the sky was drawn with ${trueAmplitude}.`);
