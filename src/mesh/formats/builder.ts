/** Collects a mesh as a reader meets it, checking each number and index at the place where it stands in the file. */
import { VirialError } from '../../errors.js';
import { parseNumber, quoted } from '../../io/cells.js';
import type { Mesh } from '../mesh.js';

/** Corners are counted in 31 bits. */
const mostEntries = 2 ** 31 - 1;

export class MeshBuilder {
  /** The line or the byte that is being read. */
  place = 0;
  unit: 'line' | 'byte' = 'line';
  vertexCount = 0;
  faceCount = 0;
  private positions = new Float64Array(3 << 10);
  private triangles = new Uint32Array(3 << 10);
  private cornerCount = 0;

  constructor(readonly name: string) {}

  fail(problem: string): never {
    throw new VirialError(`${this.name}, ${this.unit} ${this.place}: ${problem}`);
  }

  /** Exporters that follow the system's locale write decimal commas. */
  number(word: string): number {
    const value = parseNumber(word, '.');
    if (Number.isFinite(value)) return value;
    if (/^[+-]?[1-9]\d{0,2},\d{3}$/.test(word))
      this.fail(`the comma in ${quoted(word)} may mark decimals or thousands; save the mesh with decimal points`);
    const withComma = parseNumber(word, ',');
    return Number.isFinite(withComma) ? withComma : this.fail(`${quoted(word)} is not a finite number`);
  }

  count(value: number, what: string): number {
    return Number.isSafeInteger(value) && value >= 0 ? value : this.fail(`${value} is not a number of ${what}`);
  }

  private grown<A extends Float64Array | Uint32Array>(array: A, make: new (length: number) => A): A {
    if (2 * array.length > mostEntries) this.fail(`the mesh has more than ${array.length / 3} vertices or triangles`);
    const larger = new make(2 * array.length);
    larger.set(array);
    return larger;
  }

  vertex(x: number, y: number, z: number): void {
    if (!(Number.isFinite(x) && Number.isFinite(y) && Number.isFinite(z)))
      this.fail(`the vertex (${x}, ${y}, ${z}) is not finite`);
    const at = 3 * this.vertexCount++;
    if (at === this.positions.length) this.positions = this.grown(this.positions, Float64Array);
    this.positions[at] = x;
    this.positions[at + 1] = y;
    this.positions[at + 2] = z;
  }

  /** The polygon on `size` indices from `corners[first]` on, each below `limit`, as a fan from its first corner. */
  polygon(corners: ArrayLike<number>, first: number, size: number, limit: number): void {
    if (size < 3) this.fail(`a face has ${size} corners, and needs 3 or more; the file may be cut off`);
    for (let k = first; k < first + size; k++) {
      if (corners[k] >>> 0 !== corners[k] || corners[k] >= limit)
        this.fail(`the vertex index ${corners[k]} is out of range: the vertices are 0 to ${limit - 1}`);
    }
    for (let k = first + 2; k < first + size; k++) {
      if (this.cornerCount === this.triangles.length) this.triangles = this.grown(this.triangles, Uint32Array);
      this.triangles[this.cornerCount++] = corners[first];
      this.triangles[this.cornerCount++] = corners[k - 1];
      this.triangles[this.cornerCount++] = corners[k];
    }
    this.faceCount++;
  }

  finish(): Mesh {
    if (this.faceCount === 0)
      this.fail(`the file ends with ${this.vertexCount} vertices and no faces; curvature needs a surface`);
    return {
      positions: this.positions.slice(0, 3 * this.vertexCount),
      triangles: this.triangles.slice(0, this.cornerCount),
    };
  }
}
