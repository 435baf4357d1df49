/** Exclusive prefix sums of 32-bit integers, in place and modulo 2^32. Each value is read twice and written once. */
import type { DeviceBuffer } from '../device/buffer.js';
import type { Device } from '../device/device.js';
import type { U32 } from '../kernel/index.js';
import { kernel, output, u32 } from '../kernel/index.js';
import { PrefixPasses, prefixParameters, requireCapacity, requireCount, scanShare, totalsKernel } from './prefix.js';

const scanTotals = totalsKernel('scanTotals', (value) => value);

const scan = kernel('scan', { values: output(u32), ...prefixParameters }, (args, thread) => {
  scanShare(args, thread, {
    item: (index) => args.values.at(index),
    emit: (index, before) => args.values.set(index, before),
  });
});

export class Scan {
  /** One element: the sum of all the values of the last scan. */
  readonly total: DeviceBuffer<U32>;
  private readonly passes: PrefixPasses;

  constructor(
    private readonly device: Device,
    readonly capacity: number,
  ) {
    requireCapacity('a scan', capacity);
    this.passes = new PrefixPasses(device, scanTotals);
    this.total = this.passes.total;
  }

  /** Queues the replacement of each of the first `count` values by the sum of those before it. */
  exclusive(values: DeviceBuffer<U32>, count: number): void {
    requireCount('a scan', count, this.capacity, values);
    const { grid, args } = this.passes.begin(values, count);
    this.device.launch(scan, grid, { values, ...args });
  }

  free(): void {
    this.passes.free();
  }
}
