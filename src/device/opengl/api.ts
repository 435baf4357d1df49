/** The calls and constants of OpenGL 4.3 that compute needs, and the building of programs. */
import { RunError, VirialError } from '../../errors.js';
import type { Native } from '../native.js';
import { integerFrom, textFrom } from '../native.js';
import type { Context, Signature } from './context.js';

// prettier-ignore
export const GL = {
  OUT_OF_MEMORY: 0x0505, CONTEXT_LOST: 0x0507, RENDERER: 0x1f01, EXTENSIONS: 0x1f03, NUM_EXTENSIONS: 0x821d,
  COPY_READ_BUFFER: 0x8f36, COPY_WRITE_BUFFER: 0x8f37, SHADER_STORAGE_BUFFER: 0x90d2, DYNAMIC_COPY: 0x88ea,
  STREAM_READ: 0x88e1, ALL_BARRIER_BITS: 0xffffffff,
  COMPUTE_SHADER: 0x91b9, COMPILE_STATUS: 0x8b81, LINK_STATUS: 0x8b82,
  MAX_COMPUTE_WORK_GROUP_INVOCATIONS: 0x90eb, MAX_COMPUTE_WORK_GROUP_COUNT: 0x91be, MAX_COMPUTE_SHARED_MEMORY_SIZE: 0x8262,
  MAX_SHADER_STORAGE_BLOCK_SIZE: 0x90de, MAX_COMPUTE_SHADER_STORAGE_BLOCKS: 0x90db,
  UNIFORM_BUFFER: 0x8a11, MAX_UNIFORM_BLOCK_SIZE: 0x8a30,
  SUBGROUP_SIZE_KHR: 0x9532, SUBGROUP_SUPPORTED_FEATURES_KHR: 0x9534,
  SUBGROUP_FEATURE_BALLOT_BIT_KHR: 8, SUBGROUP_FEATURE_SHUFFLE_BIT_KHR: 16, SM_COUNT_NV: 0x933b,
};

const [uint, int, size, pointer] = ['uint32_t', 'int', 'intptr_t', 'void *'];

const calls = {
  glGetIntegerv: ['void', uint, pointer],
  glGetInteger64v: ['void', uint, pointer],
  glGetIntegeri_v: ['void', uint, uint, pointer],
  glGetString: ['const char *', uint],
  glGetStringi: ['const char *', uint, uint],
  glGenBuffers: ['void', int, pointer],
  glDeleteBuffers: ['void', int, pointer],
  glBindBuffer: ['void', uint, uint],
  glBindBufferBase: ['void', uint, uint, uint],
  glBufferData: ['void', uint, size, pointer, uint],
  glBufferSubData: ['void', uint, size, size, pointer],
  glGetBufferSubData: ['void', uint, size, size, pointer],
  glCopyBufferSubData: ['void', uint, uint, size, size, size],
  glCreateShader: [uint, uint],
  glShaderSource: ['void', uint, int, 'const char **', pointer],
  glCompileShader: ['void', uint],
  glGetShaderiv: ['void', uint, uint, pointer],
  glGetShaderInfoLog: ['void', uint, int, pointer, pointer],
  glDeleteShader: ['void', uint],
  glCreateProgram: [uint],
  glAttachShader: ['void', uint, uint],
  glLinkProgram: ['void', uint],
  glGetProgramiv: ['void', uint, uint, pointer],
  glGetProgramInfoLog: ['void', uint, int, pointer, pointer],
  glUseProgram: ['void', uint],
  glGetUniformLocation: [int, uint, 'const char *'],
  glUniform1f: ['void', int, 'float'],
  glUniform1d: ['void', int, 'double'],
  glUniform1i: ['void', int, int],
  glUniform1ui: ['void', int, uint],
  glDispatchCompute: ['void', uint, uint, uint],
  glMemoryBarrier: ['void', uint],
  glFlush: ['void'],
  glFinish: ['void'],
} as const satisfies Record<string, Signature>;

export type Bound<Calls extends Record<string, Signature>> = {
  [Name in keyof Calls]: Native<Calls[Name][0] extends 'const char *' ? string : number>;
};
export type Api = Bound<typeof calls>;

/** Binds calls to a context: each makes it current first, and throws if OpenGL flags an error. */
export function bindCalls<Calls extends Record<string, Signature>>(context: Context, table: Calls): Bound<Calls> {
  const getError = context.bind<number>('glGetError', [uint]);
  const bound = Object.entries(table).map(([name, signature]) => {
    const native = context.bind(name, signature);
    const checked: Native<unknown> = (...args) => {
      context.makeCurrent();
      const result = native(...args);
      const error = getError();
      if (error === GL.OUT_OF_MEMORY)
        throw new VirialError('the OpenGL device is out of memory; use a larger device or a smaller job');
      if (error === GL.CONTEXT_LOST) throw new RunError('the OpenGL device was lost: the driver reset the card');
      if (error) throw new RunError(`${name} failed with OpenGL error 0x${error.toString(16)}`);
      return result;
    };
    return [name, checked];
  });
  return Object.fromEntries(bound) as Bound<Calls>;
}

export const bindApi = (context: Context): Api => bindCalls(context, calls);

/** Compiles and links the stages of a program. */
export function linkProgram(gl: Api, name: string, stages: readonly { kind: number; source: string }[]): number {
  const logBytes = 16_384;
  const program = gl.glCreateProgram();
  for (const { kind, source } of stages) {
    const shader = gl.glCreateShader(kind);
    gl.glShaderSource(shader, 1, [source], null);
    gl.glCompileShader(shader);
    if (!integerFrom((out) => gl.glGetShaderiv(shader, GL.COMPILE_STATUS, out))) {
      throw new RunError(
        `${name} does not compile:\n${textFrom(logBytes, (out) => gl.glGetShaderInfoLog(shader, logBytes, null, out))}`,
      );
    }
    gl.glAttachShader(program, shader);
    gl.glDeleteShader(shader);
  }
  gl.glLinkProgram(program);
  if (!integerFrom((out) => gl.glGetProgramiv(program, GL.LINK_STATUS, out))) {
    throw new RunError(
      `${name} does not link:\n${textFrom(logBytes, (out) => gl.glGetProgramInfoLog(program, logBytes, null, out))}`,
    );
  }
  return program;
}
