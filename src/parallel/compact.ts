/** Stream compaction: lists, in rising order, the indices whose flag is not zero. The flags are left as they are. */
import type { DeviceBuffer } from '../device/buffer.js';
import type { Device } from '../device/device.js';
import type { U32 } from '../kernel/index.js';
import { input, kernel, output, u32, when } from '../kernel/index.js';
import { PrefixPasses, prefixParameters, requireCapacity, requireCount, scanShare, totalsKernel } from './prefix.js';

const countFlags = totalsKernel('countFlags', (flag) => flag.min(1));

const compact = kernel('compact', { flags: input(u32), indices: output(u32), ...prefixParameters }, (args, thread) => {
  scanShare(args, thread, {
    item: (index) => args.flags.at(index).min(1),
    emit: (index, before, chosen) => when(chosen.ne(0), () => args.indices.set(before, index)),
  });
});

export class Compaction {
  /** The chosen indices. Elements past `count` keep what they held. */
  readonly indices: DeviceBuffer<U32>;
  /** One element: how many were chosen. */
  readonly count: DeviceBuffer<U32>;
  private readonly passes: PrefixPasses;

  constructor(
    private readonly device: Device,
    readonly capacity: number,
  ) {
    requireCapacity('a compaction', capacity);
    this.indices = device.buffer(u32, capacity);
    this.passes = new PrefixPasses(device, countFlags);
    this.count = this.passes.total;
  }

  /** Queues the compaction of the first `count` flags. */
  select(flags: DeviceBuffer<U32>, count: number): void {
    requireCount('a compaction', count, this.capacity, flags);
    const { grid, args } = this.passes.begin(flags, count);
    this.device.launch(compact, grid, { flags, indices: this.indices, ...args });
  }

  free(): void {
    this.indices.free();
    this.passes.free();
  }
}
