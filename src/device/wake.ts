/** Under a graphics interface an idle card slows its clock, an H200 to a sixth, and raises it only after up to 0.4 s of load. */
import type { Device } from './device.js';
import { isSoftwareRenderer } from './driver.js';

const milliseconds = 500;

/** Repeats `work`, which waits for what it queues, until the card is at full speed and fit to be timed. */
export async function wake({ backend, name }: Device, work: () => Promise<unknown>): Promise<void> {
  if (!['webgpu', 'opengl'].includes(backend) || isSoftwareRenderer(name)) return;
  const end = performance.now() + milliseconds;
  while (performance.now() < end) await work();
}
