/** Joins vertices that lie together. Those that remain keep their order, and each stands for the later ones near it. */
import { VirialError } from '../../errors.js';
import type { Mesh } from '../mesh.js';

const key = new Float64Array(3);
const keyWords = new Int32Array(key.buffer);

function hash(x: number, y: number, z: number): number {
  // Adding zero turns -0 into 0.
  key[0] = x + 0;
  key[1] = y + 0;
  key[2] = z + 0;
  let mixed = 0;
  for (let k = 0; k < 6; k++) {
    mixed = Math.imul(mixed ^ keyWords[k] ^ (keyWords[k] >>> 16), 0x9e3779b1);
    mixed ^= mixed >>> 15;
  }
  return mixed >>> 0;
}

/** Vertices join if no coordinate differs by more than `tolerance`. */
export function weld({ positions, triangles }: Mesh, tolerance: number): Mesh {
  if (!(tolerance >= 0 && tolerance < Infinity)) throw new VirialError(`cannot weld at a distance of ${tolerance}`);
  const count = positions.length / 3;
  const kept = new Float64Array(positions.length);
  const renamed = new Uint32Array(count);
  // A hash table with chains. A cell is over twice the tolerance wide, so a vertex's partners lie in eight cells.
  const newest = new Int32Array(count).fill(-1);
  const older = new Int32Array(count);
  const cell = (value: number): number => {
    const index = Math.floor(value / (4 * tolerance));
    return Number.isFinite(index) ? index : value;
  };
  const bucket = (x: number, y: number, z: number): number => hash(cell(x), cell(y), cell(z)) % count;
  const isNear = (other: number, axis: number, value: number): boolean =>
    Math.abs(kept[3 * other + axis] - value) <= tolerance;
  let keptCount = 0;
  for (let vertex = 0; vertex < count; vertex++) {
    const [x, y, z] = [positions[3 * vertex], positions[3 * vertex + 1], positions[3 * vertex + 2]];
    let partner = keptCount;
    for (let corner = 0; corner < (tolerance > 0 ? 8 : 1); corner++) {
      const shift = (bit: number): number => (corner & bit ? tolerance : -tolerance);
      for (let other = newest[bucket(x + shift(1), y + shift(2), z + shift(4))]; other >= 0; other = older[other]) {
        if (other < partner && isNear(other, 0, x) && isNear(other, 1, y) && isNear(other, 2, z)) partner = other;
      }
    }
    renamed[vertex] = partner;
    if (partner < keptCount) continue;
    const own = bucket(x, y, z);
    older[keptCount] = newest[own];
    newest[own] = keptCount;
    kept.set([x, y, z], 3 * keptCount++);
  }
  return { positions: kept.slice(0, 3 * keptCount), triangles: triangles.map((vertex) => renamed[vertex]) };
}
