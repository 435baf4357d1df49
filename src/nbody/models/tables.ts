/** Functions of radius, tabulated once per model and looked up once per body. */

/** `count` radii from `first` to `last`, evenly spaced in their logarithm. */
export function logarithmicGrid(first: number, last: number, count: number): Float64Array {
  return Float64Array.from({ length: count }, (_, k) => first * (last / first) ** (k / (count - 1)));
}

/** The k for which xs[k] <= x < xs[k + 1], or the nearest such cell. `xs` does not decrease. */
export function cellOf(xs: Float64Array, x: number): number {
  let low = 0;
  let high = xs.length - 1;
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (xs[middle] <= x) low = middle;
    else high = middle;
  }
  return low;
}

/** Linear between the points, and constant beyond the ends. */
export function interpolate(xs: Float64Array, ys: Float64Array, x: number, k = cellOf(xs, x)): number {
  const weight = Math.min(1, Math.max(0, (x - xs[k]) / (xs[k + 1] - xs[k])));
  return ys[k] + weight * (ys[k + 1] - ys[k]);
}

/** The integral of y dx from the first point to each, by the trapezium rule. */
export function runningIntegral(xs: Float64Array, ys: Float64Array): Float64Array {
  const integral = new Float64Array(xs.length);
  for (let k = 1; k < xs.length; k++) integral[k] = integral[k - 1] + ((ys[k] + ys[k - 1]) * (xs[k] - xs[k - 1])) / 2;
  return integral;
}

/** dy/dx by central differences, one-sided at the ends. */
export function derivative(xs: Float64Array, ys: Float64Array): Float64Array {
  return xs.map((_, k) => {
    const [before, after] = [Math.max(k - 1, 0), Math.min(k + 1, xs.length - 1)];
    return (ys[after] - ys[before]) / (xs[after] - xs[before]);
  });
}
