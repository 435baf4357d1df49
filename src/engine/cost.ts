/** What `auto` goes by, for a client's request. Its second argument is the bodies, or a checkpoint's path. */
import type { Device, DeviceKind } from '../device/device.js';

export interface Cost {
  readonly cpuSeconds: number;
  /** What the client should hear of the device that it got. */
  readonly remarkOn?: (device: Device) => string | undefined;
}

/** What a body takes one core in WebAssembly. A run is yet to be told its end, and is taken to have some hundred steps. */
const secondsPerBody = { run: 2e-3, instant: 4e-5 };

async function costOfResuming(path: string): Promise<Cost> {
  const { peekAtHeader } = await import('../nbody/run/checkpoint/file.js');
  const { resumedSeconds } = await import('../nbody/run/cost.js');
  const { changeOfDevice } = await import('../nbody/run/placement.js');
  const header = (await peekAtHeader(path))?.header as { writtenOn?: DeviceKind; bodies?: { n?: number } } | undefined;
  return {
    cpuSeconds: resumedSeconds(header?.writtenOn, header?.bodies?.n ?? 0),
    remarkOn: (device) => changeOfDevice(header?.writtenOn, device),
  };
}

export async function costOf(job: string, [, subject]: readonly unknown[]): Promise<Cost> {
  if (job.endsWith('Checkpoint') && typeof subject === 'string') return costOfResuming(subject);
  const n = (subject as { n?: unknown } | undefined)?.n;
  const bodies = typeof n === 'number' && n > 0 ? n : 0;
  return { cpuSeconds: bodies * secondsPerBody[job.endsWith('.create') ? 'run' : 'instant'] };
}
