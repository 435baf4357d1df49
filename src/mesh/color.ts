/** Curvature as colour: blue below zero, pale at zero and red above, on a scale that a few sharp vertices do not set. */
import type { Curvature } from './results.js';

export const quantities = {
  mean: { label: 'mean curvature', power: 1 },
  gaussian: { label: 'Gaussian curvature', power: 2 },
  k1: { label: 'principal curvature k1', power: 1 },
  k2: { label: 'principal curvature k2', power: 1 },
};
export type Quantity = keyof typeof quantities;

/** sRGB at -1, -1/2, 0, 1/2 and 1 times the limit. */
export const colorStops = [
  [30, 70, 170],
  [110, 165, 225],
  [235, 233, 228],
  [240, 140, 90],
  [175, 25, 40],
];

/** The magnitude at the ends of the scale, to two digits: 95% of the vertices lie within it. */
export function colorLimit(curvature: Curvature, quantity: Quantity): number {
  const usual = (values: Float32Array): number => {
    const sorted = values
      .filter((_, vertex) => curvature.areas[vertex] > 0)
      .map(Math.abs)
      .sort();
    return sorted[Math.floor(0.95 * sorted.length)] || (sorted.at(-1) ?? 0);
  };
  // A quantity that should vanish, as a cylinder's Gaussian curvature, must not show its rounding errors.
  const floor = 1e-3 * usual(curvature.k1) ** quantities[quantity].power;
  return Number(Math.max(usual(curvature[quantity]), floor).toPrecision(2)) || 1;
}

/** One channel, 0 to 255, of the colour for a value over the limit. */
export function colorChannel(fraction: number, channel: number): number {
  const place = 2 + 2 * Math.max(-1, Math.min(1, fraction));
  const stop = Math.min(3, Math.floor(place));
  return colorStops[stop][channel] + (place - stop) * (colorStops[stop + 1][channel] - colorStops[stop][channel]);
}
