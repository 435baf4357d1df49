/** The devices of a browser: the same two functions as `open.ts`, over WebGPU and a CPU device of one thread. */
import type { Device } from './device.js';
import type { Backends, DeviceList, OpenOptions } from './discovery.js';
import { listFrom, openFrom } from './discovery.js';

const backends: Backends = {
  webgpu: async () => {
    const advice =
      'this browser offers no WebGPU adapter; use a current one, on a page served by HTTPS or from localhost';
    return (await import('./webgpu/driver.js')).webgpuAdapters(navigator.gpu, advice);
  },
  cpu: async () => [(await import('./cpu/driver.js')).singleThreadAdapter],
};

export function openDevice(choice = 'auto', options: OpenOptions = {}): Promise<Device> {
  return openFrom(backends, choice, options);
}

export function listDevices(): Promise<DeviceList> {
  return listFrom(backends);
}
