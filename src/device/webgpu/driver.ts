/**
 * WebGPU, in a browser or through Dawn. Launches gather in one command buffer, their scalars in one uniform buffer.
 * WebGPU reports errors late, so they surface at the next read or `finish`.
 */
import { entryName } from '../../codegen/dialect.js';
import { wgsl } from '../../codegen/dialects/wgsl.js';
import { printProgram } from '../../codegen/printer.js';
import { RunError, VirialError } from '../../errors.js';
import type { Capabilities, Program } from '../../kernel/ir.js';
import type { Adapter, Dispatch, Driver } from '../driver.js';
import { guessProcessors, isSoftwareRenderer, scalarTypes, writeScalar } from '../driver.js';

/** The specification's GPUBufferUsage, GPUMapMode and GPUShaderStage, which Node does not have as globals. */
const usage = { mapRead: 1, copySource: 4, copyTarget: 8, vertex: 32, uniform: 64, storage: 128 };
const mapRead = 1;
const computeStage = 4;

/** A submission is what a desktop's watchdog times, so it holds few launches. */
const launchesPerSubmission = 24;
const slotBytes = 1024;
/** The most that one write copies at once. */
const transferBytes = 2 ** 26;
/** Reads up to this size come at every step, and keep their staging buffers: making one can cost milliseconds. */
const smallRead = 2 ** 16;
const errorKinds: GPUErrorFilter[] = ['validation', 'internal', 'out-of-memory'];

/** Hears of each wait for the device, as a promise that never fails. */
type OnWait = (work: Promise<unknown>) => void;

export class WebgpuDriver implements Driver<GPUBuffer> {
  private readonly uniforms: GPUBuffer;
  private readonly slots = new DataView(new ArrayBuffer(launchesPerSubmission * slotBytes));
  private readonly spareStaging: GPUBuffer[] = [];
  private encoder?: GPUCommandEncoder;
  private pass?: GPUComputePassEncoder;
  private launches = 0;
  private failure?: Error;

  constructor(
    /** For drawing straight from the buffers. Call `submit` first. */
    readonly device: GPUDevice,
    readonly capabilities: Capabilities,
    private readonly onWait?: OnWait,
  ) {
    void device.lost.then(({ message }) => (this.failure = new RunError(`the WebGPU device was lost: ${message}`)));
    for (const kind of errorKinds) device.pushErrorScope(kind);
    this.uniforms = device.createBuffer({ size: this.slots.byteLength, usage: usage.uniform | usage.copyTarget });
  }

  /** The open command buffer, outside any pass. */
  private commands(): GPUCommandEncoder {
    this.pass?.end();
    this.pass = undefined;
    return (this.encoder ??= this.device.createCommandEncoder());
  }

  /** Hands the gathered work to the queue. */
  submit(): void {
    if (!this.encoder) return;
    this.device.queue.writeBuffer(this.uniforms, 0, this.slots.buffer, 0, this.launches * slotBytes);
    this.device.queue.submit([this.commands().finish()]);
    this.encoder = undefined;
    this.launches = 0;
  }

  /** Waits for `work`, then throws the first error so far. */
  private async settle(work: Promise<unknown>): Promise<void> {
    const scopes = errorKinds.map(() => this.device.popErrorScope().catch(() => null));
    for (const kind of errorKinds) this.device.pushErrorScope(kind);
    const settled = Promise.allSettled([work]);
    this.onWait?.(settled);
    const [outcome] = await settled;
    const [memory, ...others] = await Promise.all(scopes);
    const other = others.find((error) => error);
    if (memory)
      this.failure ??= new VirialError('the WebGPU device is out of memory; use a larger device or a smaller job');
    if (other) this.failure ??= new RunError(`WebGPU: ${other.message}`);
    if (outcome.status === 'rejected')
      this.failure ??= new RunError(`the WebGPU device was lost: ${String(outcome.reason)}`);
    if (this.failure) throw this.failure;
  }

  allocate(size: number): GPUBuffer {
    return this.device.createBuffer({
      size,
      usage:
        usage.storage |
        (size <= (this.capabilities.constantBytes ?? 0) ? usage.uniform : 0) |
        usage.vertex |
        usage.copySource |
        usage.copyTarget,
    });
  }

  free(page: GPUBuffer): void {
    this.submit();
    page.destroy();
  }

  write(page: GPUBuffer, offset: number, bytes: Uint8Array): void {
    this.submit();
    for (let done = 0; done < bytes.length; done += transferBytes) {
      // A copy, because Dawn crashes on a view of shared memory.
      this.device.queue.writeBuffer(page, offset + done, bytes.slice(done, done + transferBytes));
    }
  }

  async read(page: GPUBuffer, offset: number, into: Uint8Array): Promise<void> {
    const isSmall = into.length <= smallRead;
    const make = (): GPUBuffer =>
      this.device.createBuffer({ size: Math.max(into.length, smallRead), usage: usage.mapRead | usage.copyTarget });
    const staging = (isSmall && this.spareStaging.pop()) || make();
    this.copy(page, offset, staging, 0, into.length);
    this.submit();
    await this.settle(staging.mapAsync(mapRead, 0, into.length));
    into.set(new Uint8Array(staging.getMappedRange(0, into.length)));
    staging.unmap();
    if (isSmall) this.spareStaging.push(staging);
    else staging.destroy();
  }

  copy(from: GPUBuffer, fromOffset: number, to: GPUBuffer, toOffset: number, bytes: number): void {
    this.commands().copyBufferToBuffer(from, fromOffset, to, toOffset, bytes);
  }

  compile(program: Program): Dispatch<GPUBuffer> {
    const { device } = this;
    const types = scalarTypes(program);
    if (4 * types.length >= slotBytes)
      throw new VirialError(`kernel ${program.name} has too many scalars; pass them in a buffer`);
    const kinds: GPUBufferBindingLayout[] = [
      ...program.buffers.map(({ writable, constant }): GPUBufferBindingLayout => ({
        type: constant ? 'uniform' : writable ? 'storage' : 'read-only-storage',
      })),
      { type: 'uniform', hasDynamicOffset: true },
    ];
    const layout = device.createBindGroupLayout({
      entries: kinds.map((buffer, binding) => ({ binding, visibility: computeStage, buffer })),
    });
    const pipeline = device.createComputePipeline({
      layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }),
      compute: {
        module: device.createShaderModule({ code: printProgram(program, wgsl) }),
        entryPoint: entryName(program),
      },
    });

    // Most kernels meet the same few sets of buffers again and again.
    const recent: { pages: readonly GPUBuffer[]; group: GPUBindGroup }[] = [];
    const bindGroup = (pages: readonly GPUBuffer[]): GPUBindGroup => {
      const known = recent.find((entry) => entry.pages.every((page, k) => page === pages[k]));
      if (known) return known.group;
      const resources = [...pages.map((buffer) => ({ buffer })), { buffer: this.uniforms, size: slotBytes }];
      const group = device.createBindGroup({
        layout,
        entries: resources.map((resource, binding) => ({ binding, resource })),
      });
      if (recent.unshift({ pages, group }) > 8) recent.pop();
      return group;
    };

    return (groups, pages, scalars) => {
      const slot = this.launches++ * slotBytes;
      scalars.forEach((value, k) => writeScalar(this.slots, slot + 4 * k, types[k], value));
      writeScalar(this.slots, slot + 4 * scalars.length, 'u32', 0);
      this.pass ??= this.commands().beginComputePass();
      this.pass.setPipeline(pipeline);
      this.pass.setBindGroup(0, bindGroup(pages), [slot]);
      this.pass.dispatchWorkgroups(groups);
      if (this.launches === launchesPerSubmission) this.submit();
    };
  }

  finish(): Promise<void> {
    this.submit();
    return this.settle(this.device.queue.onSubmittedWorkDone());
  }

  close(): void {
    this.device.destroy();
  }
}

/** The limits whose defaults are far below what adapters offer. */
const raisedLimits = [
  'maxBufferSize',
  'maxStorageBufferBindingSize',
  'maxStorageBuffersPerShaderStage',
  'maxComputeWorkgroupStorageSize',
  'maxComputeInvocationsPerWorkgroup',
  'maxComputeWorkgroupSizeX',
  'maxComputeWorkgroupsPerDimension',
] as const;

async function open(adapter: GPUAdapter, processors: number, onWait?: OnWait): Promise<WebgpuDriver> {
  const wanted: GPUFeatureName[] = ['subgroups', 'float32-blendable'];
  const device = await adapter.requestDevice({
    requiredFeatures: wanted.filter((feature) => adapter.features.has(feature)),
    requiredLimits: Object.fromEntries(raisedLimits.map((limit) => [limit, adapter.limits[limit]])),
  });
  const { limits } = device;
  const capabilities: Capabilities = {
    float64: false,
    // Where the driver chooses the width for each kernel, only the least is certain.
    subgroupWidth: device.features.has('subgroups') ? Math.min(adapter.info.subgroupMinSize ?? 4, 64) : 0,
    provesUniformity: true,
    simd: false,
    processors,
    watchdog: true,
    maxThreads: Math.min(limits.maxComputeInvocationsPerWorkgroup, limits.maxComputeWorkgroupSizeX),
    maxGroups: limits.maxComputeWorkgroupsPerDimension,
    sharedBytes: limits.maxComputeWorkgroupStorageSize,
    constantBytes: Math.min(limits.maxUniformBufferBindingSize, 2 ** 16),
    pageBytes: Math.min(limits.maxBufferSize, limits.maxStorageBufferBindingSize),
    maxPages: limits.maxStorageBuffersPerShaderStage,
    memoryBytes: Infinity,
  };
  return new WebgpuDriver(device, capabilities, onWait);
}

/** WebGPU does not list its adapters, but gives a fast one and a frugal one, which may be the same. */
export async function webgpuAdapters(gpu: GPU | undefined, advice: string, onWait?: OnWait): Promise<Adapter[]> {
  const adapters: Adapter[] = [];
  for (const powerPreference of ['high-performance', 'low-power'] as const) {
    const adapter = await gpu?.requestAdapter({ powerPreference });
    if (!adapter) continue;
    const { vendor, architecture, device, description, isFallbackAdapter } = adapter.info;
    const name = device || description || `${vendor} ${architecture}`;
    const software = isFallbackAdapter || isSoftwareRenderer(name);
    if (adapters.some((known) => known.name === name)) continue;
    adapters.push({ name, software, open: () => open(adapter, guessProcessors(vendor, software), onWait) });
  }
  if (adapters.length === 0) throw new VirialError(advice);
  return adapters;
}
