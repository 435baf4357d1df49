/** OpenGL compute. A full memory barrier follows every dispatch, so whatever comes next sees its results. */
import { nameOf } from '../../codegen/dialect.js';
import { glsl } from '../../codegen/dialects/glsl.js';
import { printProgram } from '../../codegen/printer.js';
import { VirialError } from '../../errors.js';
import type { Capabilities, Program } from '../../kernel/ir.js';
import type { Adapter, Dispatch, Driver } from '../driver.js';
import { guessProcessors, isSoftwareRenderer, scalarTypes } from '../driver.js';
import { handleFrom, integerFrom, quietly } from '../native.js';
import type { Api } from './api.js';
import { GL, bindApi, linkProgram } from './api.js';
import type { Context } from './context.js';
import { advice, contextMakers } from './context.js';

/** A flushed batch is what a desktop's watchdog times, so it holds few launches. */
const launchesPerFlush = 24;

function capabilitiesOf(gl: Api): Capabilities {
  const integer = (name: number): number => integerFrom((out) => gl.glGetIntegerv(name, out));
  const extensions = Array.from({ length: integer(GL.NUM_EXTENSIONS) }, (_, k) => gl.glGetStringi(GL.EXTENSIONS, k));
  const needed = GL.SUBGROUP_FEATURE_BALLOT_BIT_KHR | GL.SUBGROUP_FEATURE_SHUFFLE_BIT_KHR;
  const subgroups =
    extensions.includes('GL_KHR_shader_subgroup') && (integer(GL.SUBGROUP_SUPPORTED_FEATURES_KHR) & needed) === needed;
  const name = gl.glGetString(GL.RENDERER);
  return {
    float64: true,
    subgroupWidth: subgroups ? integer(GL.SUBGROUP_SIZE_KHR) : 0,
    simd: false,
    processors: extensions.includes('GL_NV_shader_thread_group')
      ? integer(GL.SM_COUNT_NV)
      : guessProcessors(name, isSoftwareRenderer(name)),
    watchdog: true,
    // Mesa 22 ends a thread's loops after 65,535 turns, and NVIDIA's 580 has lost its context in such a kernel.
    shortThreadsOnly: true,
    maxThreads: Math.min(integer(GL.MAX_COMPUTE_WORK_GROUP_INVOCATIONS), 1024),
    maxGroups: integerFrom((out) => gl.glGetIntegeri_v(GL.MAX_COMPUTE_WORK_GROUP_COUNT, 0, out)),
    sharedBytes: integer(GL.MAX_COMPUTE_SHARED_MEMORY_SIZE),
    constantBytes: Math.min(integer(GL.MAX_UNIFORM_BLOCK_SIZE), 2 ** 16),
    pageBytes: Math.min(
      Number(handleFrom((out) => gl.glGetInteger64v(GL.MAX_SHADER_STORAGE_BLOCK_SIZE, out))),
      2 ** 31 - 1,
    ),
    maxPages: integer(GL.MAX_COMPUTE_SHADER_STORAGE_BLOCKS),
    memoryBytes: Infinity,
  };
}

/** A page is the name of a buffer object, which a render pipeline on the same `context` can use as it is. */
export class OpenglDriver implements Driver<number> {
  readonly gl: Api;
  readonly capabilities: Capabilities;
  private launches = 0;

  constructor(readonly context: Context) {
    this.gl = bindApi(context);
    this.capabilities = capabilitiesOf(this.gl);
  }

  /** Leaves the new buffer bound for writing. */
  private create(bytes: number, content: Uint8Array | null, usage: number): number {
    const page = integerFrom((out) => this.gl.glGenBuffers(1, out));
    this.gl.glBindBuffer(GL.COPY_WRITE_BUFFER, page);
    this.gl.glBufferData(GL.COPY_WRITE_BUFFER, bytes, content, usage);
    return page;
  }

  allocate(bytes: number): number {
    // Zeros from the host, since NVIDIA's driver can carry out glClearBufferData after a later glBufferSubData.
    return this.create(bytes, new Uint8Array(bytes), GL.DYNAMIC_COPY);
  }

  free(page: number): void {
    this.gl.glDeleteBuffers(1, Uint32Array.of(page));
  }

  write(page: number, offset: number, bytes: Uint8Array): void {
    this.gl.glBindBuffer(GL.COPY_WRITE_BUFFER, page);
    this.gl.glBufferSubData(GL.COPY_WRITE_BUFFER, offset, bytes.length, bytes);
  }

  read(page: number, offset: number, into: Uint8Array): void {
    // Through a copy: NVIDIA's driver moves a buffer that the host reads into host memory, where kernels crawl on it.
    const staging = this.create(into.length, null, GL.STREAM_READ);
    this.copy(page, offset, staging, 0, into.length);
    this.gl.glGetBufferSubData(GL.COPY_WRITE_BUFFER, 0, into.length, into);
    this.free(staging);
  }

  copy(from: number, fromOffset: number, to: number, toOffset: number, bytes: number): void {
    this.gl.glBindBuffer(GL.COPY_READ_BUFFER, from);
    this.gl.glBindBuffer(GL.COPY_WRITE_BUFFER, to);
    this.gl.glCopyBufferSubData(GL.COPY_READ_BUFFER, GL.COPY_WRITE_BUFFER, fromOffset, toOffset, bytes);
  }

  compile(program: Program): Dispatch<number> {
    const { gl } = this;
    const linked = linkProgram(gl, `kernel ${program.name}`, [
      { kind: GL.COMPUTE_SHADER, source: printProgram(program, glsl) },
    ]);
    const setters = { f32: gl.glUniform1f, f64: gl.glUniform1d, i32: gl.glUniform1i, u32: gl.glUniform1ui };
    const types = scalarTypes(program);
    // A uniform that the compiler dropped is at location -1, which OpenGL lets one set to no effect.
    const locations = program.scalars.map((scalar) => gl.glGetUniformLocation(linked, nameOf(scalar)));
    const bindings = program.buffers.map(({ constant }) => (constant ? GL.UNIFORM_BUFFER : GL.SHADER_STORAGE_BUFFER));
    return (groups, pages, scalars) => {
      gl.glUseProgram(linked);
      pages.forEach((page, slot) => gl.glBindBufferBase(bindings[slot], slot, page));
      scalars.forEach((value, k) => setters[types[k]](locations[k], value));
      gl.glDispatchCompute(groups, 1, 1);
      gl.glMemoryBarrier(GL.ALL_BARRIER_BITS);
      if (++this.launches % launchesPerFlush === 0) gl.glFlush();
    };
  }

  finish(): void {
    this.gl.glFinish();
  }

  makeCurrent(): void {
    this.context.makeCurrent();
  }

  close(): void {
    this.context.destroy();
  }
}

export function openglAdapters(): Promise<Adapter[]> {
  return quietly(() => {
    const adapters = contextMakers().flatMap((make): Adapter[] => {
      const probe = make();
      if (!probe) return [];
      const name = bindApi(probe).glGetString(GL.RENDERER);
      probe.destroy();
      const open = (): OpenglDriver => {
        const context = make();
        if (!context) throw new VirialError(`${name} no longer gives a context`);
        return new OpenglDriver(context);
      };
      return [{ name, software: isSoftwareRenderer(name), open: () => quietly(open) }];
    });
    if (adapters.length === 0) throw new VirialError(`EGL finds no device; ${advice}`);
    return adapters;
  });
}
