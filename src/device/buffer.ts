/** A typed array on a device. One larger than the device's largest allocation is held in pages, unseen by kernels. */
import { VirialError } from '../errors.js';
import { checkKeys } from '../keys.js';
import type { StorageType } from '../kernel/ir.js';
import { byteSize } from '../kernel/ir.js';
import { pageLength } from '../kernel/kernel.js';
import type { HostArray, Type } from '../kernel/types.js';
import { hostArrays } from '../kernel/types.js';
import type { Driver } from './driver.js';

export const elementBytes = (type: Type): number => type.width * byteSize(type.scalar);

export class DeviceBuffer<V = unknown, T extends StorageType = StorageType> {
  private held: unknown[] = [];
  private readonly perPage: number;

  /** @internal Use `device.buffer`. */
  constructor(
    private readonly driver: Driver,
    readonly type: Type<V, T>,
    /** In elements. */
    readonly length: number,
    private readonly onFree: () => void,
    private readonly lender?: DeviceBuffer,
  ) {
    const whole = Math.max(length, 1);
    const fits = whole * elementBytes(type) <= driver.capabilities.pageBytes;
    this.perPage = fits ? whole : pageLength(type, driver.capabilities);
    if (lender) {
      this.held = lender.held;
      return;
    }
    try {
      for (let first = 0; first < whole; first += this.perPage) {
        this.held.push(driver.allocate(Math.min(this.perPage, whole - first) * elementBytes(type)));
      }
    } catch (error) {
      for (const page of this.held) driver.free(page);
      throw error;
    }
  }

  /** @internal The same memory as other elements, until this buffer is freed. Gives nothing if they do not fit in one page. */
  lentAs<W>(type: Type<W>, length: number): DeviceBuffer<W> | undefined {
    const fits = this.held.length === 1 && length * elementBytes(type) <= this.length * elementBytes(this.type);
    return fits ? new DeviceBuffer(this.driver, type, length, () => {}, this) : undefined;
  }

  /** @internal The driver's own handles. */
  pagesOn(driver: Driver): readonly unknown[] {
    if (driver !== this.driver) throw new VirialError('a buffer belongs to another device');
    if (this.held.length === 0) throw new VirialError('a buffer is used after it was freed');
    return this.held;
  }

  /** Cuts a range of elements at the page boundaries. `done` counts the elements before each piece. */
  private pieces(first: number, count: number): { page: unknown; offset: number; done: number; count: number }[] {
    if (!Number.isInteger(first) || !Number.isInteger(count) || first < 0 || count < 0 || first + count > this.length) {
      throw new VirialError(`elements ${first} to ${first + count} are not a range of a buffer of ${this.length}`);
    }
    const pages = this.pagesOn(this.driver);
    const pieces = [];
    for (let done = 0; done < count;) {
      const within = (first + done) % this.perPage;
      const size = Math.min(count - done, this.perPage - within);
      const page = pages[Math.floor((first + done) / this.perPage)];
      pieces.push({ page, offset: within * elementBytes(this.type), done, count: size });
      done += size;
    }
    return pieces;
  }

  private bytesOf(data: HostArray, first: number, count: number): Uint8Array {
    const size = elementBytes(this.type);
    return new Uint8Array(data.buffer, data.byteOffset + first * size, count * size);
  }

  /** Replaces the elements from `first` on, once the work queued so far is done. */
  write(data: HostArray<T>, first = 0): void {
    const { scalar, label, width } = this.type;
    if (!(data instanceof hostArrays[scalar]))
      throw new VirialError(`a buffer of ${label} takes a ${hostArrays[scalar].name}`);
    for (const { page, offset, done, count } of this.pieces(first, data.length / width)) {
      this.driver.write(page, offset, this.bytesOf(data, done, count));
    }
  }

  /** The elements as they are after the work queued so far. */
  async read(first = 0, count = this.length - first): Promise<HostArray<T>> {
    const pieces = this.pieces(first, count);
    const data = new hostArrays[this.type.scalar](count * this.type.width);
    await this.readPieces(pieces, data);
    return data;
  }

  /** @internal Fills `data` with the elements from `first` on. */
  readInto(data: HostArray<T>, first = 0): Promise<void> {
    return this.readPieces(this.pieces(first, data.length / this.type.width), data);
  }

  private async readPieces(pieces: ReturnType<DeviceBuffer['pieces']>, data: HostArray): Promise<void> {
    const reads = pieces.map(async (piece) =>
      this.driver.read(piece.page, piece.offset, this.bytesOf(data, piece.done, piece.count)),
    );
    await Promise.all(reads);
  }

  /** Queues a copy of `count` elements from `first` on, into another buffer from `to` on. */
  copyTo(target: DeviceBuffer<V>, range: { first?: number; to?: number; count?: number } = {}): void {
    checkKeys('copyTo', range, { first: true, to: true, count: true });
    const { first = 0, to = 0 } = range;
    const count = range.count ?? this.length - first;
    if (target.type.label !== this.type.label || target.pagesOn(this.driver) === this.held) {
      throw new VirialError(`a buffer of ${this.type.label} is copied only to another buffer of that type`);
    }
    const size = elementBytes(this.type);
    for (const from of this.pieces(first, count)) {
      for (const piece of target.pieces(to + from.done, from.count)) {
        this.driver.copy(from.page, from.offset + piece.done * size, piece.page, piece.offset, piece.count * size);
      }
    }
  }

  /** Gives the memory back. Work that is already queued is not disturbed. */
  free(): void {
    if (this.held.length === 0 || this.lender) return;
    for (const page of this.held.splice(0)) this.driver.free(page);
    this.onFree();
  }
}
