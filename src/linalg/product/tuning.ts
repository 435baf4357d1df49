/** Which schedule a device gets for each arithmetic. The tilings were measured on an H200 at n = 8,192. */
import type { Capabilities } from '../../kernel/index.js';
import { oncePer } from '../once.js';
import type { Arithmetic } from '../precision.js';
import { matrixInstructions, outerProducts } from './blocks.js';
import { packedSchedule } from './packed.js';
import type { Schedule } from './schedule.js';
import type { Tiling } from './tiled.js';
import { tiledSchedule } from './tiled.js';

function tilingFor(arithmetic: Arithmetic, { float64Matrix, sharedBytes }: Capabilities): Tiling {
  const { precision } = arithmetic;
  const roomy = sharedBytes >= 48 * 1024;
  if (precision === 'single') {
    return { tile: 128, slab: roomy ? 16 : 8, layout: outerProducts(arithmetic, 128, 8, 8), residentGroups: 2 };
  }
  if (precision === 'double' && roomy) {
    const layout = float64Matrix ? matrixInstructions(128, 64, 32) : outerProducts(arithmetic, 128, 8, 8);
    return { tile: 128, slab: 8, layout, fetchesEarly: true };
  }
  // This takes the 16 KiB and the 256 threads that every device has.
  return { tile: 64, slab: 8, layout: outerProducts(arithmetic, 64, 4, 4) };
}

export const scheduleFor = oncePer((capabilities: Capabilities) =>
  oncePer((arithmetic: Arithmetic): Schedule =>
    capabilities.simd
      ? packedSchedule(arithmetic, capabilities)
      : tiledSchedule(arithmetic, tilingFor(arithmetic, capabilities)),
  ),
);
