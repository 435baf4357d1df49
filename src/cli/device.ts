/** The device that a command runs on. */
import type { Device } from '../device/device.js';
import type { CommonFlags } from './options.js';
import { warn } from './report.js';

/** Opens the device that the flags name, and closes it after `work`. */
export async function withDevice<T>(flags: CommonFlags, work: (device: Device) => Promise<T>): Promise<T> {
  const { openDevice } = await import('../device/open.js');
  const device = await openDevice(flags.device, { threads: flags.threads, onNote: warn });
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
