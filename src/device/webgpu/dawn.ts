/** WebGPU in Node.js, through Dawn. */
import type { Adapter } from '../driver.js';
import { quietly } from '../native.js';
import { optionalPackageError } from '../optional.js';
import { webgpuAdapters } from './driver.js';

/** The process aborts if this is collected while a device lives. */
let gpu: GPU | undefined;

/** A nap is this share of the wait so far, and at most so many milliseconds. */
const napShare = 1 / 16;
const longestNap = 0.5;
const neverChanged = new Int32Array(new SharedArrayBuffer(4));
/** Each wait that is under way, and when it began. */
const waits = new Map<Promise<unknown>, number>();
let napping: NodeJS.Immediate | undefined;

/**
 * Dawn polls the device at every turn of the event loop, and makes a new native function each time. Collecting those
 * stops the process for a tenth of a second at a time, so the loop is slowed down while there is nothing to do but wait.
 */
function napUntil(work: Promise<unknown>): void {
  waits.set(work, performance.now());
  void work.then(() => waits.delete(work));
  napping ??= setImmediate(nap);
}

function nap(): void {
  napping = undefined;
  if (waits.size === 0) return;
  const [start] = waits.values();
  Atomics.wait(neverChanged, 0, 0, Math.min(longestNap, napShare * (performance.now() - start)));
  napping = setImmediate(nap);
}

export async function dawnAdapters(): Promise<Adapter[]> {
  const dawn = await import('webgpu').catch((error: unknown) => {
    throw optionalPackageError('webgpu', 'holds Dawn', error);
  });
  const advice = 'Dawn finds no adapter; install a Vulkan driver for your GPU, and on Linux the loader (libvulkan1)';
  // No other back end clamps a kernel's indices or clears its shared memory, and both cost time.
  const toggles = 'enable-dawn-features=disable_robustness,disable_workgroup_init';
  const adapters = await quietly(() => webgpuAdapters((gpu ??= dawn.create([toggles])), advice, napUntil));
  return adapters.map((adapter) => ({ ...adapter, open: (options) => quietly(() => adapter.open(options)) }));
}
