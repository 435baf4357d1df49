/** A WebGPU painter with no canvas, whose picture can be read back. */
import type { WebgpuDriver } from '../../device/webgpu/driver.js';
import { WebgpuPainter } from './webgpu.js';

/** GPUTextureUsage's COPY_SRC and RENDER_ATTACHMENT. */
const usage = 1 | 16;

export class Offscreen {
  readonly painter: WebgpuPainter;
  private readonly texture: GPUTexture;

  /** The width is a multiple of 64, since WebGPU copies rows of whole 256 bytes. */
  constructor(
    private readonly driver: WebgpuDriver,
    width: number,
    height: number,
  ) {
    this.texture = driver.device.createTexture({ size: [width, height], format: 'rgba8unorm', usage });
    this.painter = new WebgpuPainter(driver, 'rgba8unorm', () => this.texture);
  }

  /** RGBA, from the top left. */
  async pixels(): Promise<Uint8Array> {
    const { driver, texture } = this;
    const { width, height } = texture;
    const pixels = new Uint8Array(4 * width * height);
    const buffer = driver.allocate(pixels.length);
    const encoder = driver.device.createCommandEncoder();
    encoder.copyTextureToBuffer({ texture }, { buffer, bytesPerRow: 4 * width }, [width, height]);
    driver.device.queue.submit([encoder.finish()]);
    await driver.read(buffer, 0, pixels).finally(() => driver.free(buffer));
    return pixels;
  }

  free(): void {
    this.painter.free();
    this.texture.destroy();
  }
}
