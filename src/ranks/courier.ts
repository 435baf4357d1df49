/**
 * Carries runs of device buffers from rank to rank. Where the MPI library takes a GPU's pointers it is given those.
 * Otherwise the bytes pass through the host, in pinned memory and beside its work if the device allows.
 */
import type { DeviceBuffer } from '../device/buffer.js';
import { elementBytes } from '../device/buffer.js';
import type { Device } from '../device/device.js';
import type { HostMemory } from '../device/driver.js';
import type { Resource, Scope } from '../device/scope.js';
import { withSpare } from '../device/scope.js';
import type { HostArray } from '../kernel/types.js';
import { hostArrays } from '../kernel/types.js';
import type { Communicator, Message, Payload } from './communicator.js';
import { startsOf, totalOf } from './communicator.js';
import { Slab } from './slabs.js';

/** `from` has a run of elements for each rank, end to end, and `to` gets one from each. */
export interface Shipment {
  readonly from: DeviceBuffer;
  readonly to: DeviceBuffer;
  readonly sent: ArrayLike<number> & Iterable<number>;
  readonly received: ArrayLike<number> & Iterable<number>;
}

/** One end of a shipment. */
interface End {
  readonly buffer: DeviceBuffer;
  readonly counts: Shipment['sent'];
}

/** The runs of some ranks, which lie together from element `first` on. */
interface Stretch {
  readonly first: number;
  readonly bytes: number;
  readonly ranks: number[];
}

/** The messages of some ends, and the stretches of their buffers that must be copied to or from the host for them. */
interface Staged {
  readonly messages: Message[];
  readonly copies: { buffer: DeviceBuffer; first: number; data: HostArray }[];
}

/** Lets an array of any type start there. */
const aligned = (bytes: number): number => 8 * Math.ceil(bytes / 8);

export class Courier implements Resource {
  private readonly memory: Partial<Record<'out' | 'in', HostMemory>> = {};
  /** Whether the bytes go from card to card. */
  readonly isDirect: boolean;

  constructor(
    readonly communicator: Communicator,
    private readonly device: Device,
  ) {
    this.isDirect = communicator.takesAddresses(device.backend);
  }

  /** At least so many bytes. Between two shipments they are free for other use. */
  hostMemory(way: 'out' | 'in', size: number): Uint8Array {
    const known = this.memory[way];
    if (known && known.bytes.length >= size) return known.bytes;
    known?.free();
    delete this.memory[way];
    // Pinning is slow, so it leaves room to grow.
    const roomy = withSpare(1.25 * size + 2 ** 20);
    const made = this.device.driver.pinned?.(roomy) ?? { bytes: new Uint8Array(roomy), free: () => {} };
    this.memory[way] = made;
    return made.bytes;
  }

  /** The runs of other ranks, as those before this rank's own and those after it. */
  private stretchesOf({ buffer, counts }: End): Stretch[] {
    const { rank, size } = this.communicator;
    const starts = startsOf(counts);
    const between = (from: number, to: number): Stretch => ({
      first: starts[from],
      bytes: (starts[to] - starts[from]) * elementBytes(buffer.type),
      ranks: Array.from({ length: to - from }, (_, k) => from + k),
    });
    return [between(0, rank), between(rank + 1, size)].filter(({ bytes }) => bytes > 0);
  }

  private stage(way: 'out' | 'in', ends: readonly End[]): Staged {
    const { driver } = this.device;
    const stretches = ends.flatMap((end) => this.stretchesOf(end).map((stretch) => ({ ...end, ...stretch })));
    const offsets = startsOf(stretches.map(({ bytes }) => aligned(bytes)));
    const host = this.isDirect ? undefined : this.hostMemory(way, offsets[stretches.length]);
    const staged: Staged = { messages: [], copies: [] };
    stretches.forEach(({ buffer, counts, first, bytes, ranks }, k) => {
      const size = elementBytes(buffer.type);
      const payloadAt = (offset: number, length: number): Payload => {
        if (host) return host.subarray(offsets[k] + offset, offsets[k] + offset + length);
        const start = driver.addressOf?.(buffer.pagesOn(driver)[0]) as bigint;
        return { address: start + BigInt(first * size + offset), length };
      };
      const starts = startsOf(ranks.map((rank) => counts[rank] * size));
      ranks.forEach((rank, j) => {
        if (counts[rank] > 0) staged.messages.push({ rank, payload: payloadAt(starts[j], counts[rank] * size) });
      });
      if (!host) return;
      const Numbers = hostArrays[buffer.type.scalar];
      const data = new Numbers(host.buffer as ArrayBuffer, offsets[k], bytes / Numbers.BYTES_PER_ELEMENT);
      staged.copies.push({ buffer, first, data });
    });
    return staged;
  }

  /** `meanwhile` queues work for the device to do while the bytes travel. It must not change the shipments' buffers. */
  async ship(shipments: readonly Shipment[], meanwhile?: () => void): Promise<void> {
    const { communicator, device } = this;
    const { rank } = communicator;
    for (const { from, to, sent, received } of shipments) {
      if (from.length < totalOf(sent) || to.length < totalOf(received)) throw new Error('a shipment does not fit');
      from.copyTo(to, { first: startsOf(sent)[rank], to: startsOf(received)[rank], count: sent[rank] });
    }
    const sources = shipments.map(({ from, sent }) => ({ buffer: from, counts: sent }));
    const targets = shipments.map(({ to, received }) => ({ buffer: to, counts: received }));
    const outgoing = this.stage('out', sources);
    const incoming = this.stage('in', targets);
    const readAll = (): Promise<unknown> =>
      Promise.all(outgoing.copies.map(({ buffer, first, data }) => buffer.readInto(data, first)));
    if (device.driver.aside) {
      await device.finish();
      meanwhile?.();
      await device.aside(readAll);
    } else {
      await readAll();
      meanwhile?.();
    }
    communicator.transfer(outgoing.messages, incoming.messages);
    device.aside(() => incoming.copies.forEach(({ buffer, first, data }) => buffer.write(data, first)));
  }

  /** This rank's slab of a mesh, whose planes this carries. */
  slabOf(scope: Scope, cells: number): Slab {
    return new Slab(scope, this, cells);
  }

  free(): void {
    for (const way of ['out', 'in'] as const) {
      this.memory[way]?.free();
      delete this.memory[way];
    }
  }
}
