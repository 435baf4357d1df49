/** First-fit allocation in a WebAssembly memory, which grows as needed up to its 4 GiB. */
import { VirialError } from '../../errors.js';
import { formatBytes } from '../driver.js';

export interface Span {
  readonly address: number;
  readonly bytes: number;
}

const wasmPage = 65_536;
const cacheLine = 64;
export const heapLimit = 2 ** 32;

export class Heap {
  /** The spans in use, by address. */
  private readonly spans: Span[] = [];

  constructor(readonly memory: WebAssembly.Memory) {}

  /** A view, good until the next allocation. */
  view(address: number, bytes: number): Uint8Array {
    return new Uint8Array(this.memory.buffer, address, bytes);
  }

  allocate(bytes: number): Span {
    let address = 0;
    let place = 0;
    for (; place < this.spans.length && this.spans[place].address - address < bytes; place++) {
      address = cacheLine * Math.ceil((this.spans[place].address + this.spans[place].bytes) / cacheLine);
    }
    const size = this.memory.buffer.byteLength;
    try {
      if (address + bytes > size) this.memory.grow(Math.ceil((address + bytes - size) / wasmPage));
    } catch {
      throw new VirialError(
        `the CPU device has no room for ${formatBytes(bytes)} more in WebAssembly's 4 GiB; use a GPU or a smaller job`,
      );
    }
    // What the memory has just grown by is zero already.
    if (address < size) this.view(address, Math.min(bytes, size - address)).fill(0);
    const span = { address, bytes };
    this.spans.splice(place, 0, span);
    return span;
  }

  free(span: Span): void {
    this.spans.splice(this.spans.indexOf(span), 1);
  }
}
