/** The devices on which the lab compares techniques. */
import type { Device } from '../../device/device.js';
import { listDevices } from '../../device/open.js';
import type { Problem } from '../../lab/technique.js';
import { withDevice } from '../device.js';
import type { CommonFlags } from '../options.js';
import { warn } from '../report.js';

/** Opens the CPU and the device that the flags name. For `auto`, it opens one of every back end that is here. */
export async function withDevices(flags: CommonFlags, work: (devices: Device[]) => Promise<void>): Promise<void> {
  const auto = flags.device === 'auto';
  const asked = auto ? (await listDevices()).devices.map(({ backend }) => backend) : [flags.device];
  const names = [...new Set([...asked, ...(/^cpu/i.test(flags.device) ? [] : ['cpu'])])];
  async function open(opened: Device[], [device, ...rest]: string[]): Promise<void> {
    if (device === undefined) return work(opened);
    let started = false;
    try {
      await withDevice({ ...flags, device }, (one) => ((started = true), open([one, ...opened], rest)));
    } catch (error) {
      if (started || !auto) throw error;
      warn(`passing over ${device}: ${(error as Error).message}`);
      await open(opened, rest);
    }
  }
  // Last to first, so that CUDA closes before the OpenGL context whose buffers it has borrowed.
  return open([], names.toReversed());
}

export const namesOf = (devices: readonly Device[]): { backend: string; name: string }[] =>
  devices.map(({ backend, name }) => ({ backend, name }));

/** The larger sizes if any of the devices is a real GPU. */
export async function sweepFor({ sizes }: Problem, devices: readonly Device[]): Promise<readonly number[]> {
  const gpus = (await listDevices()).devices.filter(
    ({ backend, software }) => !['cpu', 'native'].includes(backend) && !software,
  );
  return devices.some((device) => gpus.some(({ name }) => name === device.name)) ? sizes.gpu : sizes.software;
}
