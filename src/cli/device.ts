/** The device that a command runs on. */
import type { Device } from '../device/device.js';
import type { OpenOptions } from '../device/discovery.js';
import type { Ranks } from '../session/ranks.js';
import type { CommonFlags } from './options.js';
import { reportFailure, warn } from './report.js';

/** For radii, spectra, haloes and the like: about what one core in WebAssembly takes for so many bodies. */
export const measuringSeconds = (n: number): number => 4e-6 * n;

/** Opens the device that the flags name, and closes it after `work`. Without `cpuSeconds` the job counts as short. */
export async function withDevice<T>(
  flags: CommonFlags & Pick<OpenOptions, 'cpuSeconds' | 'onCpu'>,
  work: (device: Device) => Promise<T>,
  ranks?: Ranks,
): Promise<T> {
  const device = await (ranks ?? (await import('../device/open.js'))).openDevice(flags.device, {
    threads: flags.threads,
    cpuSeconds: flags.cpuSeconds ?? 0,
    onCpu: flags.onCpu,
    onNote: warn,
  });
  let result: T;
  try {
    result = await work(device);
  } catch (error) {
    try {
      device.close();
    } catch {
      // A device that has failed fails again as it closes, and the first failure is the one to tell.
    }
    throw error;
  }
  device.close();
  return result;
}

/** Runs a command on every rank that a launcher started, or in this process alone. */
export async function onRanks(work: (ranks: Ranks) => Promise<void>): Promise<void> {
  await (await import('../session/ranks.js')).withRanks(work, reportFailure);
}
