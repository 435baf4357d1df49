/** A linked render pipeline, which knows its uniforms by name and type. */
import { integerFrom, textFrom } from '../../device/native.js';
import { linkProgram } from '../../device/opengl/api.js';
import { VirialError } from '../../errors.js';
import type { DrawingApi } from './api.js';
import { GL } from './api.js';
import type { Stages } from './stages.js';
import { sourcesOf } from './stages.js';

/** Four float32s a texel, read with `texelFetch` and never filtered. */
export interface Texture {
  readonly width: number;
  readonly height: number;
  /** @internal */
  readonly handle: number;
}

/** A texture for each `sampler2D`, a number for each `float`, `int` or `uint`, and a list for each vector or `mat4`. */
export type Uniforms = Readonly<Record<string, Texture | number | readonly number[]>>;

export const isTexture = (value: Uniforms[string]): value is Texture => typeof value === 'object' && 'handle' in value;

const kinds: Record<keyof Stages, number> = {
  vertex: GL.VERTEX_SHADER,
  control: GL.TESS_CONTROL_SHADER,
  evaluation: GL.TESS_EVALUATION_SHADER,
  geometry: GL.GEOMETRY_SHADER,
  fragment: GL.FRAGMENT_SHADER,
};

/** How many numbers a type of uniform takes, and the call that sets it. */
function setterFor(gl: DrawingApi, type: number, location: number): [number, (values: number[]) => void] | undefined {
  const floats = [GL.FLOAT, GL.FLOAT_VEC2, GL.FLOAT_VEC3, GL.FLOAT_VEC4].indexOf(type);
  const integers = [GL.INT, GL.INT_VEC2, GL.INT_VEC3, GL.INT_VEC4].indexOf(type);
  const setFloats = [gl.glUniform1fv, gl.glUniform2fv, gl.glUniform3fv, gl.glUniform4fv][floats];
  const setIntegers = [gl.glUniform1iv, gl.glUniform2iv, gl.glUniform3iv, gl.glUniform4iv][integers];
  if (setFloats) return [floats + 1, (values) => setFloats(location, 1, new Float32Array(values))];
  if (setIntegers) return [integers + 1, (values) => setIntegers(location, 1, new Int32Array(values))];
  if (type === GL.UNSIGNED_INT) return [1, ([value]) => gl.glUniform1ui(location, value)];
  if (type === GL.FLOAT_MAT4) return [16, (values) => gl.glUniformMatrix4fv(location, 1, 0, new Float32Array(values))];
  return undefined;
}

export class Pipeline {
  private readonly program: number;
  private readonly setters = new Map<string, (value: Uniforms[string]) => void>();

  /** @internal Use `graphics.pipeline`. */
  constructor(
    private readonly gl: DrawingApi,
    readonly name: string,
    stages: Stages,
  ) {
    const sources = sourcesOf(stages).map(([stage, source]) => ({ kind: kinds[stage], source }));
    this.program = linkProgram(gl, `pipeline ${name}`, sources);
    const count = integerFrom((out) => gl.glGetProgramiv(this.program, GL.ACTIVE_UNIFORMS, out));
    for (let index = 0, units = 0; index < count; index++) {
      const [size, type] = [new Int32Array(1), new Uint32Array(1)];
      const key = textFrom(256, (out) => gl.glGetActiveUniform(this.program, index, 256, null, size, type, out));
      const location = gl.glGetUniformLocation(this.program, key);
      if (location < 0) continue;
      const isSampler = type[0] === GL.SAMPLER_2D;
      this.setters.set(key, isSampler ? this.sampler(key, location, units++) : this.numbers(key, location, type[0]));
    }
  }

  private refuse(problem: string): never {
    throw new VirialError(`pipeline ${this.name}: ${problem}`);
  }

  private sampler(key: string, location: number, unit: number): (value: Uniforms[string]) => void {
    return (value) => {
      if (!isTexture(value)) this.refuse(`${key} must be a texture`);
      this.gl.glActiveTexture(GL.TEXTURE0 + unit);
      this.gl.glBindTexture(GL.TEXTURE_2D, value.handle);
      this.gl.glUniform1i(location, unit);
    };
  }

  private numbers(key: string, location: number, type: number): (value: Uniforms[string]) => void {
    const [count, set] = setterFor(this.gl, type, location) ?? this.refuse(`${key} has a type that cannot be set`);
    return (value) => {
      const values = isTexture(value) ? [] : [value].flat();
      if (values.length !== count) this.refuse(`${key} must be ${count === 1 ? 'a number' : `${count} numbers`}`);
      set(values);
    };
  }

  /** @internal Every uniform that the stages read must be given. The compiler drops the others, so more may be. */
  use(uniforms: Uniforms): void {
    this.gl.glUseProgram(this.program);
    for (const [key, set] of this.setters) set(uniforms[key] ?? this.refuse(`the uniform ${key} is not given`));
  }

  /** @internal */
  free(): void {
    this.gl.glDeleteProgram(this.program);
  }
}
