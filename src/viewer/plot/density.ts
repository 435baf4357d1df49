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

interface Grid<Cells = Float64Array> extends Size {
  readonly cells: Cells;
}

const sharpShare = 0.25;
/** A body spreads to the level where a cell holds this many bodies, or to the coarsest. */
const neighbors = 2.5;
const coarsest = 4;
/** In pixels. Bodies just outside the field shine into it, and nothing that is blurred off the grid is missed. */
const margin = 4 << coarsest;

function pyramid<Cells>({ width, height }: Size, Cells: new (length: number) => Cells): Grid<Cells>[] {
  const padded = (pixels: number): number => Math.ceil((pixels + 2 * margin) / 2 ** coarsest) * 2 ** coarsest;
  return Array.from({ length: coarsest + 1 }, (_, level) => {
    const size = { width: padded(width) >> level, height: padded(height) >> level };
    return { width: size.width, height: size.height, cells: new Cells(size.width * size.height) };
  });
}

/** The mean count of a cell and the eight round it. */
function countAround({ cells, width }: Grid<Uint32Array>, column: number, row: number): number {
  let sum = 0;
  for (let k = 0, at = (row - 1) * width + column; k < 3; k++, at += width) {
    sum += cells[at - 1] + cells[at] + cells[at + 1];
  }
  return sum / 9;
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

/** By (side, 1 - 2 side, side) along each axis, in one pass. The outermost cells are left as they are. */
function blur({ cells, width, height }: Grid, side: number): void {
  const middle = 1 - 2 * side;
  const above = cells.slice(0, width);
  for (let start = width; start < (height - 1) * width; start += width) {
    let left = 0;
    let here = 0;
    for (let column = 0, at = start; column < width; column++, at++) {
      const old = cells[at];
      const right = side * (above[column] + cells[at + width]) + middle * old;
      above[column] = old;
      if (column > 1) cells[at - 1] = side * (left + right) + middle * here;
      left = here;
      here = right;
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

interface Points {
  readonly x: Float64Array;
  readonly y: Float64Array;
  readonly weight: Float64Array;
}

/** Whether a place, in pixels from the corner of the field, is close enough to shine into it. */
const isNear = (x: number, y: number, { width, height }: Size): boolean =>
  x > -margin / 2 && y > -margin / 2 && width - x > -margin / 2 && height - y > -margin / 2;

function countPoints(points: Points, field: Field, size: Size): Grid<Uint32Array>[] {
  const pixelsPerUnit = size.width / field.width;
  const counts = pyramid(size, Uint32Array);
  for (let i = 0; i < points.x.length; i++) {
    const x = (points.x[i] - field.left) * pixelsPerUnit;
    const y = size.height - (points.y[i] - field.bottom) * pixelsPerUnit;
    if (!(points.weight[i] > 0 && isNear(x, y, size))) continue;
    for (let level = 0; level <= coarsest; level++) {
      counts[level].cells[((y + margin) >> level) * counts[level].width + ((x + margin) >> level)]++;
    }
  }
  return counts;
}

/** Shares a body's weight among the levels. The coordinates are in pixels, from the grids' corner. */
function spreadPoint(grids: Grid[], counts: Grid<Uint32Array>[], x: number, y: number, weight: number): void {
  let level = -1;
  let count = 0;
  while (count < neighbors && ++level <= coarsest) count = countAround(counts[level], x >> level, y >> level);
  if (level === 0) return deposit(grids[0], x, y, weight);
  level = Math.min(level, coarsest);
  // A count of four times `neighbors` would just have filled the finer level.
  const finer = Math.min(1, Math.max(0, (count / neighbors - 1) / 3));
  const spread = weight * (1 - sharpShare);
  const cell = 1 << level;
  deposit(grids[0], x, y, weight * sharpShare);
  deposit(grids[level - 1], (2 * x) / cell, (2 * y) / cell, spread * finer);
  deposit(grids[level], x / cell, y / cell, spread * (1 - finer));
}

/** It repeats the projection of `countPoints`: one loop with a callback takes half as long again. */
function spreadPoints(points: Points, field: Field, size: Size): Grid[] {
  const pixelsPerUnit = size.width / field.width;
  const counts = countPoints(points, field, size);
  const grids = pyramid(size, Float64Array);
  for (let i = 0; i < points.x.length; i++) {
    const x = (points.x[i] - field.left) * pixelsPerUnit;
    const y = size.height - (points.y[i] - field.bottom) * pixelsPerUnit;
    if (!(points.weight[i] > 0 && isNear(x, y, size))) continue;
    spreadPoint(grids, counts, x + margin, y + margin, points.weight[i] * pixelsPerUnit * pixelsPerUnit);
  }
  return grids;
}

/** Weight per unit area at each pixel, in rows from the top. Points of weight 0 are left out. */
export function surfaceDensity(points: Points, field: Field, size: Size): Float64Array {
  const grids = spreadPoints(points, field, size);
  for (let level = coarsest; level > 0; level--) {
    blur(grids[level], 1 / 4);
    refine(grids[level], grids[level - 1]);
  }
  blur(grids[0], 1 / 12);

  // The margin is cut away in place, since fresh memory costs more than the copy.
  const { cells, width } = grids[0];
  for (let row = 0; row < size.height; row++) {
    const start = (row + margin) * width + margin;
    cells.copyWithin(row * size.width, start, start + size.width);
  }
  return cells.subarray(0, size.width * size.height);
}
