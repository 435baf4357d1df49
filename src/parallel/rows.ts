/** Copies between the first `n` rows of one buffer and some places in another of the same type. */
import type { DeviceBuffer } from '../device/buffer.js';
import type { Device } from '../device/device.js';
import { gridFor } from '../device/device.js';
import type { BufferParameter, Kernel, Type, U32 } from '../kernel/index.js';
import { input, kernel, output, u32, when } from '../kernel/index.js';

/** A place from which nothing is gathered. */
export const noRow = 0xffffffff;

export interface RowCopy {
  readonly from: DeviceBuffer;
  readonly to: DeviceBuffer;
  readonly places: DeviceBuffer<U32>;
  readonly n: number;
}

type RowKernel = Kernel<{
  from: BufferParameter<unknown, false>;
  to: BufferParameter<unknown, true>;
  places: BufferParameter<U32, false>;
  n: typeof u32;
}>;

const kernels = new Map<string, RowKernel>();

function kernelFor(way: 'gatherRows' | 'scatterRows', type: Type): RowKernel {
  const key = `${way} ${type.label}`;
  const known = kernels.get(key);
  if (known) return known;
  const made = kernel(way, { from: input(type), to: output(type), places: input(u32), n: u32 }, (args, { id }) => {
    when(id.lt(args.n), () => {
      const place = args.places.at(id);
      if (way === 'scatterRows') args.to.set(place, args.from.at(id));
      else when(place.ne(noRow), () => args.to.set(id, args.from.at(place)));
    });
  });
  kernels.set(key, made);
  return made;
}

/** Row k of `to` is taken from the k-th place in `from`. */
export function gatherRows(device: Device, copy: RowCopy): void {
  device.launch(kernelFor('gatherRows', copy.from.type), gridFor(copy.n), copy);
}

/** Row k of `from` is put in the k-th place in `to`. */
export function scatterRows(device: Device, copy: RowCopy): void {
  device.launch(kernelFor('scatterRows', copy.from.type), gridFor(copy.n), copy);
}
