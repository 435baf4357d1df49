/** The devices of Node.js. Each back end loads only when it is asked for. */
import type { Device } from './device.js';
import type { Backends, DeviceList, OpenOptions } from './discovery.js';
import { listFrom, openFrom } from './discovery.js';

const backends: Backends = {
  cuda: async () => (await import('./cuda/nvidia.js')).cudaAdapters(),
  hip: async () => (await import('./cuda/amd.js')).hipAdapters(),
  opencl: async () => (await import('./opencl/driver.js')).openclAdapters(),
  webgpu: async () => (await import('./webgpu/dawn.js')).dawnAdapters(),
  opengl: async () => (await import('./opengl/driver.js')).openglAdapters(),
  native: async () => (await import('./compiled/driver.js')).nativeAdapters(),
  cpu: async () => (await import('./cpu/threads.js')).threadedAdapters(),
};

/**
 * Opens `auto`, which is the best device here, or one by its back end and index, such as `cuda` or `opencl:1`.
 * A device that is named and cannot be had is an error.
 */
export function openDevice(choice = 'auto', options: OpenOptions = {}): Promise<Device> {
  return openFrom(backends, choice, options);
}

/** The devices here, and for each back end that has none, why. */
export function listDevices(): Promise<DeviceList> {
  return listFrom(backends);
}
