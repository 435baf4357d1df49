/**
 * Draws an estimate with OpenGL, from the buffer where it lies. A CUDA estimator writes straight into a buffer that
 * OpenGL lends it. A first pass finds each pixel's nearest depth, and a second keeps the fragment that has it.
 */
import type { Device } from '../../device/device.js';
import { shareWithCuda } from '../../graphics/opengl/cuda-sharing.js';
import { Graphics } from '../../graphics/opengl/graphics.js';
import { u32, vec3f } from '../../kernel/index.js';
import type { Quantity } from '../color.js';
import type { CurvatureEstimator } from '../estimator.js';
import type { Workspace } from '../methods/method.js';
import type { Projection, Surface } from '../picture/projection.js';
import { resultType } from '../results.js';

const formulas: Record<Quantity, string> = { mean: '(k1 + k2) / 2.0', gaussian: 'k1 * k2', k1: 'k1', k2: 'k2' };

const vertexStage = (quantity: Quantity): string => `
layout(location = 0) in vec3 point;
layout(std430, binding = 0) readonly buffer Results { vec4 results[]; };
uniform int side;
uniform vec3 lamp;
invariant gl_Position;
out vec2 shading;
void main() {
  float k1 = results[4 * gl_VertexID + 1].w, k2 = results[4 * gl_VertexID + 2].w;
  shading = vec2(${formulas[quantity]}, dot(lamp, results[4 * gl_VertexID].xyz));
  gl_Position = vec4(point.xy / float(side) * 2.0 - 1.0, point.z - 1.5, 1);
}`;

const fragmentStage = (statements: string): string => `
layout(std430, binding = 1) buffer Nearest { uint nearest[]; };
uniform int side;
in vec2 shading;
out vec4 surface;
void main() {
  int pixel = int(gl_FragCoord.y) * side + int(gl_FragCoord.x);
  uint nearness = floatBitsToUint(gl_FragCoord.z);
  ${statements}
}`;

export interface Drawing {
  /** Queues a new estimate, and the picture of it. */
  frame(): void;
  read(): Promise<Surface>;
  /** The buffer that the picture is drawn from. */
  readonly results: CurvatureEstimator['results'];
  free(): void;
}

/** The estimator is on `opengl` itself, or on CUDA on the same card. */
export function drawWithOpengl(
  opengl: Device,
  estimator: CurvatureEstimator,
  { side, points, triangles, lamp }: Projection,
  quantity: Quantity,
): Drawing {
  const graphics = new Graphics(opengl);
  const owned: { free(): void }[] = [graphics];
  const own: Workspace['own'] = (resource) => (owned.unshift(resource), resource);
  const free = (): void => owned.splice(0).forEach((resource) => resource.free());
  try {
    const isOwn = estimator.device === opengl;
    const results = isOwn ? estimator.results : own(opengl.buffer(resultType, estimator.results.length));
    const shared = isOwn ? undefined : own(shareWithCuda(graphics, results, estimator.device));
    const [nearest, blank] = [0, 1].map(() => own(opengl.buffer(u32, side * side)));
    const target = graphics.texture(side, side);
    const pass = {
      attributes: [own(opengl.buffer(vec3f, points))],
      indices: own(opengl.buffer(u32, triangles)),
      count: triangles.length,
      storage: [results, nearest],
      viewport: [0, 0, side, side] as const,
      uniforms: { side, lamp },
    };
    const [depths, colors] = [
      'atomicMax(nearest[pixel], nearness);',
      'if (nearness < nearest[pixel]) discard;\n  surface = vec4(shading, 0, 1);',
    ].map((text) => graphics.pipeline('surface', { vertex: vertexStage(quantity), fragment: fragmentStage(text) }));
    const frame = (): void => {
      if (shared) shared.lend((lent) => estimator.update(estimator.positions, lent));
      else estimator.update(estimator.positions);
      blank.copyTo(nearest);
      graphics.clear(target);
      graphics.draw(depths, { ...pass, targets: [] });
      graphics.draw(colors, { ...pass, targets: [target] });
    };
    return { frame, read: () => graphics.read(target), results, free };
  } catch (error) {
    free();
    throw error;
  }
}
