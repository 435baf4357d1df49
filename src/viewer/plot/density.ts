/**
 * Surface density on a grid of pixels, with adaptive smoothing. A quarter of each body's weight stays in a sharp point;
 * the rest is spread until it overlaps a few neighbours, so that a core stays crisp and a thin tail reads as one sheet.
 * The spreading goes through a pyramid of grids, each half as fine as the last, at a fixed cost per body. Every step
 * conserves weight.
 */
import type { Field } from './camera.js';

export interface Size {
  readonly width: number;
  readonly height: number;
}

interface Grid extends Size {
  readonly cells: Float64Array;
}

const sharpShare = 0.25;
/** A body spreads to the level where a cell holds this many bodies, or to the coarsest. */
const neighbors = 2.5;
const coarsest = 4;
/** In pixels. Bodies just outside the field shine into it, and nothing that is blurred off the grid is missed. */
const margin = 4 << coarsest;

function pyramid({ width, height }: Size): Grid[] {
  const padded = (pixels: number): number => Math.ceil((pixels + 2 * margin) / 2 ** coarsest) * 2 ** coarsest;
  return Array.from({ length: coarsest + 1 }, (_, level) => {
    const size = { width: padded(width) >> level, height: padded(height) >> level };
    return { ...size, cells: new Float64Array(size.width * size.height) };
  });
}

/** Cloud-in-cell. The coordinates are in cells, from the grid's corner. */
function deposit({ cells, width }: Grid, x: number, y: number, weight: number): void {
  const column = (x - 0.5) | 0;
  const row = (y - 0.5) | 0;
  const right = x - 0.5 - column;
  const lower = y - 0.5 - row;
  const at = row * width + column;
  cells[at] += weight * (1 - right) * (1 - lower);
  cells[at + 1] += weight * right * (1 - lower);
  cells[at + width] += weight * (1 - right) * lower;
  cells[at + width + 1] += weight * right * lower;
}

/** By (side, 1 - 2 side, side) along each axis. */
function blur({ cells, width }: Grid, side: number): void {
  const middle = 1 - 2 * side;
  for (let at = 0, left = 0; at < cells.length - 1; at++) {
    const here = cells[at];
    cells[at] = side * (left + cells[at + 1]) + middle * here;
    left = here;
  }
  const above = new Float64Array(width);
  for (let start = 0; start < cells.length - width; start += width) {
    for (let column = 0; column < width; column++) {
      const here = cells[start + column];
      cells[start + column] = side * (above[column] + cells[start + width + column]) + middle * here;
      above[column] = here;
    }
  }
}

/** Adds a grid to the next finer one, by bilinear interpolation. */
function refine(coarse: Grid, fine: Grid): void {
  const { cells, width } = coarse;
  const target = fine.cells;
  for (let row = 1; row < fine.height - 1; row++) {
    const near = (row >> 1) * width;
    const far = near + (row & 1 ? width : -width);
    let left = 3 * cells[near] + cells[far];
    for (let column = 1, at = 2 * row * width + 1; column < width; column++, at += 2) {
      const right = 3 * cells[near + column] + cells[far + column];
      target[at] += (3 * left + right) / 64;
      target[at + 1] += (left + 3 * right) / 64;
      left = right;
    }
  }
}

/** Weight per unit area at each pixel, in rows from the top. Points of weight 0 are left out. */
export function surfaceDensity(
  points: { x: Float64Array; y: Float64Array; weight: Float64Array },
  field: Field,
  size: Size,
): Float64Array {
  const pixelsPerUnit = size.width / field.width;
  const eachPoint = (visit: (x: number, y: number, weight: number) => void): void => {
    for (let i = 0; i < points.x.length; i++) {
      const x = (points.x[i] - field.left) * pixelsPerUnit;
      const y = size.height - (points.y[i] - field.bottom) * pixelsPerUnit;
      const near = Math.min(x, y, size.width - x, size.height - y) > -margin / 2;
      if (near && points.weight[i] > 0) visit(x + margin, y + margin, points.weight[i] * pixelsPerUnit * pixelsPerUnit);
    }
  };

  const counts = pyramid(size);
  eachPoint((x, y) => {
    for (let level = 0; level <= coarsest; level++) {
      counts[level].cells[(y >> level) * counts[level].width + (x >> level)]++;
    }
  });
  for (const grid of counts) blur(grid, 1 / 3);

  const grids = pyramid(size);
  eachPoint((x, y, weight) => {
    let level = -1;
    let count = 0;
    while (count < neighbors && ++level <= coarsest) {
      count = counts[level].cells[(y >> level) * counts[level].width + (x >> level)];
    }
    if (level === 0) return deposit(grids[0], x, y, weight);
    level = Math.min(level, coarsest);
    // A count of four times `neighbors` would just have filled the finer level.
    const finer = Math.min(1, Math.max(0, (count / neighbors - 1) / 3));
    const spread = weight * (1 - sharpShare);
    const cell = 1 << level;
    deposit(grids[0], x, y, weight * sharpShare);
    deposit(grids[level - 1], (2 * x) / cell, (2 * y) / cell, spread * finer);
    deposit(grids[level], x / cell, y / cell, spread * (1 - finer));
  });
  for (let level = coarsest; level > 0; level--) {
    blur(grids[level], 1 / 4);
    refine(grids[level], grids[level - 1]);
  }
  blur(grids[0], 1 / 12);

  const density = new Float64Array(size.width * size.height);
  for (let row = 0; row < size.height; row++) {
    const start = (row + margin) * grids[0].width + margin;
    density.set(grids[0].cells.subarray(start, start + size.width), row * size.width);
  }
  return density;
}
