/** The viewer's whole frame, drawn offscreen through Dawn from buffers like a simulation's. */
import type { Device } from '../device/device.js';
import { openDevice } from '../device/open.js';
import type { WebgpuDriver } from '../device/webgpu/driver.js';
import { encode, vec3Of, wideType } from '../kernel/index.js';
import { merger } from '../nbody/models/merger.js';
import { Offscreen } from '../viewer/draw/offscreen.js';
import { paintOf, valueRamp } from '../viewer/draw/paint.js';
import { type Look, rampLength } from '../viewer/draw/painter.js';
import { type Measurement, medianSeconds, requireWithin } from './measurement.js';

const exposure = { knee: 0.005, white: 4000 };
/** In shades of grey, from which the light in each pixel can be worked back. */
const look: Look = {
  ...{ width: 1920, height: 1080, target: [0, 0, 0], right: [1, 0, 0], up: [0, 1, 0], pixel: 0.04 },
  exposure,
  coloring: 'brightness',
  ramp: Array.from({ length: rampLength }, (_, k) => (255 * k) / (rampLength - 1)).map((grey) => [grey, grey, grey]),
  topSpeed: 2,
};

/** The share of the light that is missing from, or surplus in, the quarter of the picture that its bodies are in. */
function misplacedLight(pixels: Uint8Array, position: Float64Array): number {
  const { width, height, pixel } = look;
  const n = position.length / 3;
  const surplus = [0, 0, 0, 0];
  const stretch = Math.asinh(exposure.white / exposure.knee);
  for (let at = 0; at < width * height; at++) {
    const quarter = Number(at % width >= width / 2) + 2 * Number(at < (width * height) / 2);
    surplus[quarter] += exposure.knee * Math.sinh((stretch * pixels[4 * at]) / 255);
  }
  for (let body = 0; body < n; body++) {
    const [x, y] = [position[3 * body] / pixel, position[3 * body + 1] / pixel];
    if (Math.abs(x) < width / 2 && Math.abs(y) < height / 2) surplus[Number(x >= 0) + 2 * Number(y >= 0)]--;
  }
  return surplus.reduce((sum, light) => sum + Math.abs(light), 0) / n;
}

async function measure(device: Device, n: number): Promise<Measurement> {
  const name = `draw ${n} bodies at ${look.width} x ${look.height}, WebGPU on ${device.name}`;
  const bodies = merger({ n, seed: 1 });
  const vector = vec3Of(wideType(device.capabilities));
  const position = device.buffer(vector, encode(vector, bodies.position));
  const velocity = device.buffer(vector, encode(vector, bodies.velocity));
  const screen = new Offscreen(device.driver as WebgpuDriver, look.width, look.height);
  try {
    const { painter } = screen;
    const kinds = { mass: new Float32Array(n).fill(1), type: bodies.type };
    painter.setPaint(paintOf(kinds, { byMass: false, hiddenTypes: [], marked: 0 }));
    painter.setSystem({ position, velocity });
    painter.draw(look);
    const error = misplacedLight(await screen.pixels(), bodies.position);
    // A step of one in an 8-bit grey is 6% of the light.
    requireWithin(name, error, 0.03);
    // Colour by speed is the costliest, since it reads the velocities too.
    const seconds = await medianSeconds(device, () => painter.draw({ ...look, coloring: 'speed', ramp: valueRamp }));
    painter.setPoints(new Float32Array(4));
    const fixed = await medianSeconds(device, () => painter.draw(look));
    return { name, seconds, figures: { 'frames/s': 1 / seconds, 'seconds for one body': fixed, error } };
  } finally {
    for (const resource of [screen, position, velocity]) resource.free();
  }
}

/** Only WebGPU draws, so beside any other device the best WebGPU one is opened. */
export async function benchDraw(device: Device, n = 1_000_000): Promise<Measurement[]> {
  if (device.backend === 'webgpu') return [await measure(device, n)];
  const own = await openDevice('webgpu');
  return [await measure(own, n).finally(() => own.close())];
}
