/**
 * The bodies on a device, as named columns with one element for each body.
 *
 * A body has an *index* in the user's order and a *place* on the device. The massive bodies take the first places,
 * and each kind keeps the user's order. Whoever adds a column has it saved, migrated and rearranged with the rest.
 */
import type { DeviceBuffer } from '../../device/buffer.js';
import { elementBytes } from '../../device/buffer.js';
import type { Device } from '../../device/device.js';
import { Scope } from '../../device/scope.js';
import type { F64, HostArray, Type, Vec3 } from '../../kernel/index.js';
import { decode, encode, u32, vec3d } from '../../kernel/index.js';
import { gatherRows, noRow, scatterRows } from '../../parallel/rows.js';
import type { Attributes, Motion } from '../bodies/bodies.js';
import { countMassive } from '../bodies/bodies.js';
import type { Triple } from './frame.js';
import { downloadVectors, uploadVectors } from './rescale.js';

/** A column on the host, in the numbers that the device held and in the user's order. */
export interface SavedColumn {
  readonly twoFloats: boolean;
  readonly rowBytes: number;
  readonly data: HostArray;
}

export type SavedColumns = Readonly<Record<string, SavedColumn>>;

/** Bodies on the host: with their motion in the user's units before a run, and as its columns afterwards. */
export interface Holding {
  readonly bodies: Attributes & Partial<Motion>;
  readonly columns: SavedColumns;
}

/** A change of units: `user = offset + scale × internal`. */
export interface Scaling {
  readonly scale: number;
  readonly offset?: Triple;
}

/** Stands for the origin of a body that is new. */
export const newBody = noRow;

/** Bodies that pass through the host at once, which bounds the memory that a transfer takes. */
const chunk = 2 ** 18;

const numbersIn = ({ twoFloats }: Pick<Type, 'twoFloats'>, scalars: number): number =>
  twoFloats ? scalars / 2 : scalars;

/** For each place the body's index, or nothing if the massive bodies come first as it is. */
function massiveFirst(mass: Float64Array, massive: number): Uint32Array | undefined {
  if (!mass.subarray(0, massive).includes(0)) return undefined;
  const order = new Uint32Array(mass.length);
  let nextMassive = 0;
  let nextMassless = massive;
  for (let index = 0; index < mass.length; index++) {
    order[mass[index] > 0 ? nextMassive++ : nextMassless++] = index;
  }
  return order;
}

export class BodyTable {
  readonly n: number;
  readonly massive: number;
  private readonly order?: Uint32Array;
  readonly columns = new Map<string, DeviceBuffer>();
  /** Saved columns that nobody has asked for yet. */
  readonly unclaimed = new Map<string, SavedColumn>();
  private readonly scope: Scope;

  constructor(
    readonly device: Device,
    /** What the host keeps of each body. It may be replaced by the same bodies, with the same ones massive. */
    public bodies: Attributes,
    /** The number of massive bodies, if they are known to come first. That spares two passes over all. */
    massive?: number,
  ) {
    this.n = bodies.n;
    this.massive = massive ?? countMassive(bodies.mass);
    this.order = massive === undefined ? massiveFirst(bodies.mass, this.massive) : undefined;
    this.scope = new Scope(device);
  }

  /** The column of this name, which starts as zeros if there is none of this type yet. */
  column<V>(name: string, type: Type<V>): DeviceBuffer<V> {
    const known = this.columns.get(name);
    if (known?.type.label === type.label) return known as DeviceBuffer<V>;
    return this.include(name, this.device.buffer(type, this.n));
  }

  existing(name: string): DeviceBuffer {
    const column = this.columns.get(name);
    if (!column) throw new Error(`the table has no column ${name}`);
    return column;
  }

  /** Makes a column of a buffer that exists. It takes over what a column of that name and type holds. */
  include<V>(name: string, buffer: DeviceBuffer<V>): DeviceBuffer<V> {
    const known = this.columns.get(name);
    if (known?.type.label === buffer.type.label) known.copyTo(buffer, { count: this.n });
    known?.free();
    this.columns.set(name, this.scope.own(buffer));
    const saved = this.unclaimed.get(name);
    // A column may be narrower or wider for another number of bodies. It then starts as zeros.
    if (saved && numbersIn(saved, saved.data.length) === numbersIn(buffer.type, buffer.type.width * this.n)) {
      this.fill(buffer, saved);
    }
    this.unclaimed.delete(name);
    return buffer;
  }

  indexAt(place: number): number {
    return this.order ? this.order[place] : place;
  }

  idAt(place: number): bigint {
    return this.bodies.id[this.indexAt(place)];
  }

  /** -1 if there is no such body. */
  placeOfId(id: bigint): number {
    const index = this.bodies.id.indexOf(id);
    return this.order && index >= 0 ? this.order.indexOf(index) : index;
  }

  /** The place of each index. */
  places(): Uint32Array {
    const places = new Uint32Array(this.n);
    for (let place = 0; place < this.n; place++) places[this.indexAt(place)] = place;
    return places;
  }

  /**
   * A table of other bodies, with a copy of every column, made on the device. `origins` gives the index here of each
   * of those bodies, or `newBody` for one whose elements start as zeros. That keeps, appends and reorders alike.
   */
  rearranged(bodies: Attributes, origins: Uint32Array): BodyTable {
    const table = new BodyTable(this.device, bodies);
    const placesHere = this.places();
    const sources = origins.map((_, place) => {
      const origin = origins[table.indexAt(place)];
      return origin === newBody ? newBody : placesHere[origin];
    });
    const places = this.device.buffer(u32, sources);
    try {
      for (const [name, from] of this.columns) {
        const to = table.column(name, from.type);
        gatherRows(this.device, { from, to, places, n: table.n });
      }
      return table;
    } catch (error) {
      table.free();
      throw error;
    } finally {
      places.free();
    }
  }

  /** Sets each body's element of a buffer, a number at a time. */
  upload(buffer: DeviceBuffer, numberOf: (index: number, component: number) => number): void {
    const width = numbersIn(buffer.type, buffer.type.width);
    for (let first = 0; first < this.n; first += chunk) {
      const count = Math.min(chunk, this.n - first);
      const numbers = new Float64Array(count * width);
      for (let row = 0; row < count; row++) {
        const index = this.indexAt(first + row);
        for (let k = 0; k < width; k++) numbers[row * width + k] = numberOf(index, k);
      }
      buffer.write(encode(buffer.type, numbers), first);
    }
  }

  /** Sets each body's element from all of its numbers in the user's order and units. It undoes `download`. */
  uploadAll(buffer: DeviceBuffer, values: Float64Array, { scale, offset }: Scaling): void {
    if (offset && this.hasManyVectors(buffer)) return uploadVectors(this.device, buffer, values, { scale, offset });
    if (!offset && !this.order && buffer.type.scalar === 'f64') return this.uploadScaled(buffer, values, scale);
    const width = values.length / this.n;
    this.upload(buffer, (index, k) => (values[width * index + k] - (offset?.[k] ?? 0)) / scale);
  }

  /** For float64 in the user's order, which needs no call for each number. */
  private uploadScaled(buffer: DeviceBuffer, values: Float64Array, scale: number): void {
    const { width } = buffer.type;
    const numbers = new Float64Array(Math.min(values.length, width * chunk));
    for (let first = 0; first < this.n; first += chunk) {
      const rows = values.subarray(width * first, width * (first + chunk));
      for (let k = 0; k < rows.length; k++) numbers[k] = rows[k] / scale;
      buffer.write(numbers.subarray(0, rows.length), first);
    }
  }

  /** Whether the buffer holds float64 vectors in the user's order, and enough of them to be worth a kernel. */
  private hasManyVectors(buffer: DeviceBuffer): buffer is DeviceBuffer<Vec3<F64>> {
    return !this.order && this.n >= chunk && buffer.type.label === vec3d.label;
  }

  /** Sets the elements of some bodies, whose numbers are given one body after another. */
  scatter(to: DeviceBuffer, indices: Uint32Array, numbers: Float64Array): void {
    const { device } = this;
    const placeOf = this.order && this.places();
    const places = device.buffer(u32, placeOf ? indices.map((index) => placeOf[index]) : indices);
    const from = device.buffer(to.type, encode(to.type, numbers));
    scatterRows(device, { from, to, places, n: indices.length });
    places.free();
    from.free();
  }

  /** `count` numbers of each body's element, from number `from` on, in the user's order and units. */
  async download(buffer: DeviceBuffer, count: number, { scale, offset }: Scaling, from = 0): Promise<Float64Array> {
    if (offset && count === 3 && this.hasManyVectors(buffer)) {
      return downloadVectors(this.device, buffer, this.n, { scale, offset });
    }
    const result = new Float64Array(this.n * count);
    for (let first = 0; first < this.n; first += chunk) {
      const rows = Math.min(chunk, this.n - first);
      const numbers = decode(buffer.type, await buffer.read(first, rows));
      const width = numbers.length / rows;
      for (let row = 0; row < rows; row++) {
        const start = this.indexAt(first + row) * count;
        for (let k = 0; k < count; k++) {
          result[start + k] = (offset?.[k] ?? 0) + scale * numbers[row * width + from + k];
        }
      }
    }
    return result;
  }

  private reorder(rows: HostArray, to: 'indices' | 'places'): HostArray {
    if (!this.order) return rows;
    const moved = rows.slice();
    const width = rows.length / this.n;
    this.order.forEach((index, place) => {
      const source = to === 'indices' ? place : index;
      const target = to === 'indices' ? index : place;
      for (let k = 0; k < width; k++) moved[target * width + k] = rows[source * width + k];
    });
    return moved;
  }

  async save(): Promise<SavedColumns> {
    const saved = Object.fromEntries(this.unclaimed);
    for (const [name, buffer] of this.columns) {
      const data = this.reorder(await buffer.read(), 'indices');
      saved[name] = { twoFloats: buffer.type.twoFloats, rowBytes: elementBytes(buffer.type), data };
    }
    return saved;
  }

  private fill(buffer: DeviceBuffer, saved: SavedColumn): void {
    // Two floats may span more bits than a float64, so between like devices they pass untouched.
    const alike = saved.twoFloats === buffer.type.twoFloats && saved.rowBytes === elementBytes(buffer.type);
    const data = alike ? saved.data : encode(buffer.type, decode(saved, saved.data));
    buffer.write(this.reorder(data, 'places'));
  }

  /** Takes back columns that were saved, on this device or another. One that is not there yet is filled when it comes. */
  restore(columns: SavedColumns): void {
    for (const [name, saved] of Object.entries(columns)) {
      const buffer = this.columns.get(name);
      if (buffer) this.fill(buffer, saved);
      else this.unclaimed.set(name, saved);
    }
  }

  free(): void {
    this.scope.free();
  }
}
