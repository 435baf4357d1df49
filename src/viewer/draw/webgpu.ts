/** Draws bodies with WebGPU, in a browser or through Dawn: a sample from the host, or a simulation's own buffers. */
import type { WebgpuDriver } from '../../device/webgpu/driver.js';
import type { System } from '../../nbody/system.js';
import { coarsest, levelSize, type Look, packLook, paintBytes, type Painter, rampLength } from './painter.js';
import { stages } from './wgsl.js';

/** The specification's flags, which Node does not have as globals. */
const bufferUsage = { copyTarget: 8, uniform: 64 };
const textureUsage = { binding: 4, attachment: 16 };
const lightFormat = 'rgba16float';
/** Three numbers of two floats each. */
const vectorBytes = 24;

function layoutOf(arrayStride: number, first: number, ...fields: [GPUVertexFormat, number][]): GPUVertexBufferLayout {
  return {
    arrayStride,
    attributes: fields.map(([format, offset], k) => ({ format, offset, shaderLocation: first + k })),
  };
}

/** A pass over a whole image. With no `into`, that is the picture itself. */
interface Pass {
  readonly pipeline: GPURenderPipeline;
  readonly group: GPUBindGroup;
  readonly level: number;
  readonly into?: GPUTextureView;
}

interface Pyramid {
  readonly size: string;
  readonly textures: GPUTexture[];
  readonly finest: GPUTextureView;
  readonly passes: Pass[];
}

export class WebgpuPainter implements Painter {
  private readonly pipelines: Record<'sampled' | 'resident' | 'spread' | 'gather' | 'develop', GPURenderPipeline>;
  private readonly uniforms: GPUBuffer;
  private readonly uploads: { paint?: GPUBuffer; points?: GPUBuffer } = {};
  private system?: Pick<System, 'position' | 'velocity'>;
  private pyramid?: Pyramid;

  /** `picture` gives the texture for each frame. */
  constructor(
    private readonly driver: WebgpuDriver,
    format: GPUTextureFormat,
    private readonly picture: () => GPUTexture,
  ) {
    const { device } = driver;
    const module = device.createShaderModule({ code: stages });
    const adding = { srcFactor: 'one', dstFactor: 'one' } as const;
    const paint = layoutOf(paintBytes, 0, ['float32', 0], ['unorm8x4', 4]);
    const vector = (first: number): GPUVertexBufferLayout =>
      layoutOf(vectorBytes, first, ['float32x4', 0], ['float32x2', 16]);
    const points = (entryPoint: string, ...buffers: GPUVertexBufferLayout[]): GPURenderPipeline =>
      device.createRenderPipeline({
        layout: 'auto',
        primitive: { topology: 'point-list' },
        vertex: { module, entryPoint, buffers: [paint, ...buffers] },
        fragment: {
          module,
          entryPoint: 'shine',
          targets: [{ format: lightFormat, blend: { color: adding, alpha: adding } }],
        },
      });
    const image = (entryPoint: string, into: GPUTextureFormat): GPURenderPipeline =>
      device.createRenderPipeline({
        layout: 'auto',
        vertex: { module, entryPoint: 'cover' },
        fragment: { module, entryPoint, targets: [{ format: into }] },
      });
    this.pipelines = {
      sampled: points('sampled', layoutOf(16, 2, ['float32x4', 0])),
      resident: points('resident', vector(2), vector(4)),
      spread: image('spread', lightFormat),
      gather: image('gather', lightFormat),
      develop: image('develop', format),
    };
    const usage = bufferUsage.uniform | bufferUsage.copyTarget;
    this.uniforms = device.createBuffer({ size: 16 * (5 + rampLength), usage });
  }

  private upload(role: 'paint' | 'points', { buffer, byteOffset, byteLength }: Uint8Array | Float32Array): void {
    let page = this.uploads[role];
    if (page?.size !== byteLength) {
      page?.destroy();
      page = this.uploads[role] = this.driver.allocate(byteLength);
    }
    this.driver.write(page, 0, new Uint8Array(buffer, byteOffset, byteLength));
  }

  setPaint(paint: Uint8Array): void {
    this.upload('paint', paint);
  }

  setPoints(points: Float32Array): void {
    this.system = undefined;
    this.upload('points', points);
  }

  /** From now on draws these buffers where they lie. They must be on this painter's device. */
  setSystem(system: Pick<System, 'position' | 'velocity'>): void {
    this.system = system;
  }

  /** Binds `resources` by their places in the list, leaving out the gaps. */
  private bind(pipeline: GPURenderPipeline, resources: (GPUBindingResource | undefined)[]): GPUBindGroup {
    const entries = resources.flatMap((resource, binding) => (resource ? [{ binding, resource }] : []));
    return this.driver.device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries });
  }

  private pyramidFor({ width, height }: Look): Pyramid {
    const size = [levelSize(width, 0), levelSize(height, 0)].join();
    if (this.pyramid?.size === size) return this.pyramid;
    for (const texture of this.pyramid?.textures ?? []) texture.destroy();
    const { device } = this.driver;
    const { spread, gather, develop } = this.pipelines;
    const textures: GPUTexture[] = [];
    const image = (level: number): GPUTextureView => {
      const extent = [levelSize(width, level), levelSize(height, level)];
      const usage = textureUsage.binding | textureUsage.attachment;
      textures.push(device.createTexture({ size: extent, format: lightFormat, usage }));
      return textures[textures.length - 1].createView();
    };
    const sampler = device.createSampler({ magFilter: 'linear', minFilter: 'linear' });
    const levels = Array.from({ length: coarsest + 1 }, (_, level) => image(level));
    const passes: Pass[] = levels.slice(1).map((into, level) => {
      return { pipeline: spread, group: this.bind(spread, [undefined, levels[level]]), level, into };
    });
    let glow = levels[coarsest];
    for (let level = coarsest - 1; level > 0; level--) {
      const group = this.bind(gather, [undefined, levels[level], glow, sampler]);
      passes.push({ pipeline: gather, group, level, into: (glow = image(level)) });
    }
    const group = this.bind(develop, [{ buffer: this.uniforms }, levels[0], glow, sampler]);
    passes.push({ pipeline: develop, group, level: 0 });
    return (this.pyramid = { size, textures, finest: levels[0], passes });
  }

  private drawBodies(pass: GPURenderPassEncoder, paint: GPUBuffer): void {
    const { system, driver } = this;
    const pipeline = system ? this.pipelines.resident : this.pipelines.sampled;
    const columns = system
      ? [system.position, system.velocity].map((buffer) => buffer.pagesOn(driver) as GPUBuffer[])
      : [this.uploads.points ? [this.uploads.points] : []];
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, this.bind(pipeline, [{ buffer: this.uniforms }]));
    let first = 0;
    columns[0].forEach(({ size }, page) => {
      const count = size / (system ? vectorBytes : 16);
      pass.setVertexBuffer(0, paint, first * paintBytes);
      columns.forEach((pages, k) => pass.setVertexBuffer(1 + k, pages[page]));
      pass.draw(count);
      first += count;
    });
  }

  draw(look: Look): void {
    const { device } = this.driver;
    const { finest, passes } = this.pyramidFor(look);
    this.driver.submit();
    device.queue.writeBuffer(this.uniforms, 0, packLook(look));
    const encoder = device.createCommandEncoder();
    const begin = (view: GPUTextureView): GPURenderPassEncoder =>
      encoder.beginRenderPass({ colorAttachments: [{ view, loadOp: 'clear', storeOp: 'store' }] });

    const bodies = begin(finest);
    bodies.setViewport(0, 0, look.width, look.height, 0, 1);
    if (this.uploads.paint) this.drawBodies(bodies, this.uploads.paint);
    bodies.end();
    for (const { pipeline, group, level, into } of passes) {
      const pass = begin(into ?? this.picture().createView());
      pass.setPipeline(pipeline);
      pass.setBindGroup(0, group);
      pass.draw(3, 1, 0, level);
      pass.end();
    }
    device.queue.submit([encoder.finish()]);
  }

  free(): void {
    const { paint, points } = this.uploads;
    for (const resource of [this.uniforms, paint, points, ...(this.pyramid?.textures ?? [])]) resource?.destroy();
  }
}
