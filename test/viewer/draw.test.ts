import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Device } from '../../src/device/device.js';
import { openDevice } from '../../src/device/open.js';
import { WebgpuDriver } from '../../src/device/webgpu/driver.js';
import { encode, twoFloat, vec3Of } from '../../src/kernel/index.js';
import { Offscreen } from '../../src/viewer/draw/offscreen.js';
import { paintOf } from '../../src/viewer/draw/paint.js';
import type { Look } from '../../src/viewer/draw/painter.js';
import { backends } from '../devices.js';

const [width, height] = [320, 250];
const exposure = { knee: 1e-4, white: 1000 };
const greys = [0, 1, 2, 3, 4, 5, 6].map((k) => [42.5 * k, 42.5 * k, 42.5 * k] as const);
const look: Look = {
  ...{ width, height, target: [0, 0, 0], right: [1, 0, 0], up: [0, 1, 0], pixel: 1, exposure },
  ...{ coloring: 'brightness', ramp: greys, topSpeed: 5 },
};

/** The light in each pixel, by undoing the stretch. */
const lightOf = (pixels: Uint8Array) =>
  Array.from({ length: width * height }, (_, at) => 1e-4 * Math.sinh((pixels[4 * at] / 255) * Math.asinh(1e7)));
const total = (values: number[]) => values.reduce((sum, value) => sum + value);
function brightest(pixels: Uint8Array) {
  const at = lightOf(pixels).reduce((best, value, k, all) => (value > all[best] ? k : best), 0);
  return [at % width, Math.floor(at / width)];
}

describe.runIf(backends.includes('webgpu'))('the WebGPU painter', () => {
  let opened: Device, device: Device, screen: Offscreen;
  beforeAll(async () => {
    opened = await openDevice('webgpu');
    // Small pages, so that 200 bodies span several.
    const driver = new WebgpuDriver((opened.driver as WebgpuDriver).device, {
      ...opened.capabilities,
      pageBytes: 2048,
    });
    device = new Device('webgpu', opened.name, driver);
    screen = new Offscreen(driver, width, height);
  });
  afterAll(() => opened.close());

  function draw(bodies: { position: number[]; velocity?: number[]; mass?: number[]; type?: number[] }, change = {}) {
    const { position, velocity = position.map(() => 0), mass = Array(position.length / 3).fill(1), type } = bodies;
    const vector = vec3Of(twoFloat);
    const [x, v] = [position, velocity].map((values) => device.buffer(vector, encode(vector, values)));
    const kinds = { mass: Float32Array.from(mass), type: type && Uint8Array.from(type) };
    screen.painter.setPaint(paintOf(kinds, { byMass: false, hiddenTypes: [1], marked: 0 }));
    screen.painter.setSystem({ position: x, velocity: v });
    screen.painter.draw({ ...look, ...change });
    return screen.pixels();
  }

  test('puts a body in its pixel, with x to the right and y up', async () => {
    expect(brightest(await draw({ position: [30.5, 20.5, 7] }))).toEqual([190, 104]);
  });

  test('resolves a separation that one float32 cannot', async () => {
    const far = 1000.123456789;
    const pixels = await draw({ position: [far + 30.5e-7, far - 9.5e-7, 0] }, { target: [far, far, 0], pixel: 1e-7 });
    expect(brightest(pixels)).toEqual([190, 134]);
  });

  test.each([0, 0.05, 0.5])('conserves the light of 200 bodies that are %f pixels apart', async (spacing) => {
    const position = Array.from({ length: 200 }, (_, k) => [spacing * (k - 100) + 0.3, 0.3, 0]).flat();
    // One step of 8-bit grey is 6.6% of the light, and most of it may be in one pixel.
    expect(Math.abs(total(lightOf(await draw({ position }))) / 200 - 1)).toBeLessThan(0.035);
  });

  test('weighs each body by its mass, on every page, and leaves out a hidden type', async () => {
    const third = (k: number) => Math.floor(k / 70);
    const each = <T>(values: T[]) => Array.from({ length: 210 }, (_, k) => values[third(k)]);
    const position = each([
      [-80, 0, 0],
      [0, 0, 0],
      [80, 0, 0],
    ]).flat();
    const light = lightOf(await draw({ position, mass: each([1, 50, 3]), type: each([2, 1, 2]) }));
    const [left, right] = [0, 1].map((side) => total(light.filter((_, at) => Number(at % width >= 160) === side)));
    expect(Math.abs(left / 35 - 1)).toBeLessThan(0.035);
    expect(Math.abs(right / 105 - 1)).toBeLessThan(0.035);
  });

  /** The light of `count` bodies of one weight in one pixel, sent as a sample. */
  async function pile(count: number, weight: number, white: number) {
    const knee = white / 1e5;
    const paint = Float32Array.from({ length: 2 * count }, (_, k) => (k % 2 ? 0 : weight));
    screen.painter.setPaint(new Uint8Array(paint.buffer));
    screen.painter.setPoints(new Float32Array(4 * count).fill(0.5));
    screen.painter.draw({ ...look, exposure: { knee, white } });
    const reds = [...(await screen.pixels())].filter((_, k) => k % 4 === 0);
    return total(reds.map((red) => knee * Math.sinh((red / 255) * Math.asinh(1e5))));
  }

  test.each([
    [50_000, 1],
    [100_000, 1e-5],
  ])('conserves the light of %i bodies of weight %f in one pixel', async (count, weight) => {
    expect(Math.abs((await pile(count, weight, count * weight)) / (count * weight) - 1)).toBeLessThan(0.035);
  });

  test('a pixel with more light than it can hold stays full', async () => {
    // Together these come to exactly 2^32 units.
    expect(Math.abs((await pile(4096, 64, 1e5)) / 65_536 - 1)).toBeLessThan(0.035);
  });

  test('leaves out bodies that are beyond any edge, or nowhere', async () => {
    const position = [-160.5, 0, 0, 160.5, 0, 0, 0, 125.5, 0, 0, -125.5, 0, 1e30, 0, 0, NaN, 0, 0];
    expect(total(lightOf(await draw({ position })))).toBe(0);
  });

  test('colours by the speed in the velocity buffer', async () => {
    const ramp = greys.map(([grey]) => [255 - grey, 0, grey]);
    const bodies = { position: [-79.5, 0.5, 0, 80.5, 0.5, 0], velocity: [0, 0, 0, 0, 3, -4] };
    const pixels = await draw(bodies, { coloring: 'speed', ramp });
    const [slow, fast] = [80, 240].map((x) => [...pixels.subarray(4 * (124 * width + x)).subarray(0, 3)]);
    expect(slow[0]).toBeGreaterThan(2 * slow[2]);
    expect(fast).toEqual(slow.toReversed());
  });
});
