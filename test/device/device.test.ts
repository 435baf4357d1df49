import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { cached } from '../../src/device/cuda/compiler.js';
import { nvrtc } from '../../src/device/cuda/nvidia.js';
import { openFrom } from '../../src/device/discovery.js';
import { openInterpreter } from '../../src/device/interpreter.js';
import { openDevice } from '../../src/device/open.js';
import { f32, f64, input, kernel, output, u32, vec3f } from '../../src/kernel/index.js';
import { backends } from '../devices.js';
import { scratch } from '../support.js';

const copy = kernel('copy', { from: input(f32), to: output(f32), at: u32 }, ({ from, to, at }) =>
  to.set(at, from.at(at)),
);
const one = { groups: 1, threads: 1 };

test('a launch refuses a wrong, missing, doubled, freed or foreign argument by name', () => {
  const device = openInterpreter();
  const [from, to] = [device.buffer(f32, 2), device.buffer(f32, 2)];
  const launch = (args) => () => device.launch(copy, one, args);
  expect(launch({ from, at: 0 })).toThrow('kernel copy: to must be a buffer of f32');
  expect(launch({ from: device.buffer(vec3f, 2), to, at: 0 })).toThrow('from must be a buffer of f32');
  expect(launch({ from, to, at: -1 })).toThrow('at must be a u32, not -1');
  expect(launch({ from: to, to, at: 0 })).toThrow('to is also another argument');
  expect(launch({ from: openInterpreter().buffer(f32, 2), to, at: 0 })).toThrow('belongs to another device');
  from.free();
  expect(launch({ from, to, at: 0 })).toThrow('after it was freed');
  expect(() => to.write(new Float32Array(3))).toThrow('not a range of a buffer of 2');
});

test('a buffer that the device cannot hold is refused before it is allocated', () => {
  const device = openInterpreter({ memoryBytes: 1000, float64: false });
  expect(() => device.buffer(f32, 2 ** 30)).toThrow(/needs 4 GiB, but .* has 1000 B free/);
  expect(() => device.buffer(f64, 1)).toThrow('has no float64');
});

test('auto passes over software GPUs and tells of one that does not open, but a named device never falls back', async () => {
  const adapter = (name, software, open = () => openInterpreter().driver) => ({ name, software, open });
  const broken = () => {
    throw new Error('NVRTC was not found');
  };
  const platform = {
    cuda: async () => [adapter('card', false, broken)],
    hip: () => Promise.reject(new Error('no runtime')),
    opencl: async () => [adapter('emulator', true)],
    cpu: async () => [adapter('cores', false)],
  };
  const notes = [];
  expect((await openFrom(platform, 'auto', { onNote: (note) => notes.push(note) })).name).toBe('cores');
  expect(notes).toEqual(['passing over cuda: NVRTC was not found']);
  await expect(openFrom(platform, 'cuda', {})).rejects.toThrow('NVRTC was not found');
  await expect(openFrom(platform, 'hip', {})).rejects.toThrow('device hip is not available: no runtime');
  await expect(openFrom(platform, 'opencl:1', {})).rejects.toThrow('the last of its kind is opencl:0');
  await expect(openFrom(platform, 'metal', {})).rejects.toThrow('there is no device "metal"');
});

test('a missing NVRTC is named, with the ways to get it', () => {
  vi.stubEnv('VIRIAL_NVRTC', join(scratch(), 'libnvrtc.so'));
  expect(() => nvrtc()).toThrow(/^NVRTC.* was not found; install the CUDA toolkit/);
  vi.unstubAllEnvs();
});

test('compiled code is kept by its key, and compiled again when the copy is damaged', () => {
  const folder = scratch();
  vi.stubEnv('VIRIAL_CACHE', folder);
  const compile = vi.fn(() => Buffer.from('code'));
  expect([cached('a', compile), cached('a', compile)].map(String)).toEqual(['code', 'code']);
  expect(compile).toHaveBeenCalledTimes(1);
  const entry = join(folder, readdirSync(folder)[0]);
  writeFileSync(entry, readFileSync(entry).subarray(0, -1));
  expect([cached('a', compile), cached('b', compile)].map(String)).toEqual(['code', 'code']);
  expect(compile).toHaveBeenCalledTimes(3);
  vi.unstubAllEnvs();
});

test('a kernel that traps on a CPU thread is an error, and the device goes on working', async () => {
  const device = await openDevice('cpu', { threads: 3 });
  const [from, to] = [device.buffer(f32, Float32Array.of(7)), device.buffer(f32, 1)];
  expect(() => device.launch(copy, { groups: 9, threads: 1 }, { from, to, at: 2 ** 29 })).toThrow('kernel copy failed');
  device.launch(copy, { groups: 9, threads: 1 }, { from, to, at: 0 });
  expect([...(await to.read())]).toEqual([7]);
  device.close();
});

test.runIf(backends.includes('webgpu'))('a lost WebGPU device is an error at the next read', async () => {
  const device = await openDevice('webgpu');
  const buffer = device.buffer(f32, 4);
  device.driver['device'].destroy();
  await expect(buffer.read()).rejects.toThrow('the WebGPU device was lost');
});
