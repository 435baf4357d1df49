/**
 * A geometry shader per face, after Griffin, Wang, Berrios and Olano (2012). The mesh is drawn as it would be for a
 * picture; the shader fits its face once and emits a point for each corner. No list of neighbours is needed.
 */
import { u32 } from '../../kernel/index.js';
import type { Method } from '../methods/method.js';
import type { Stage } from '../stages.js';
import { blended, faceArguments, pipelinesAround, sharesFunction, vertexBlock } from './blending.js';

const geometryStage = (stage: Stage): string => `
layout(triangles) in;
layout(points, max_vertices = 3) out;
in ${vertexBlock(stage)} vertices[];
flat out vec4 share;
${sharesFunction(stage)}
void emit(vec2 texel, vec4 value) {
  gl_Position = vec4(texel, 0, 1);
  share = value;
  EmitVertex();
}
void main() {
  vec4 a, b, c;
  shares(${faceArguments(stage, ['0', '1', '2'])}, a, b, c);
  emit(vertices[0].texel, a);
  emit(vertices[1].texel, b);
  emit(vertices[2].texel, c);
}`;

export const geometryPipelines = pipelinesAround((stage) => ({ geometry: geometryStage(stage) }));

export const geometry: Method = (workspace) =>
  blended(workspace, geometryPipelines, () => {
    const indices = workspace.buffer(u32, workspace.links.triangles);
    return [{ indices, primitive: 'triangles', count: indices.length }];
  });
