/**
 * A tessellation patch per ring. The control shader sees a whole fan and sums it; the evaluation shader puts that sum
 * on the centre's texel. A ring beyond the patch limit is several fans, which blending adds. A draw has one patch
 * size, so there is a draw for each valence.
 */
import { u32 } from '../../kernel/index.js';
import { groupBy } from '../connectivity.js';
import { fansOf } from '../methods/fans.js';
import type { Method } from '../methods/method.js';
import type { Stage } from '../stages.js';
import { blended, faceArguments, pipelinesAround, sharesFunction, vertexBlock } from './blending.js';

const controlStage = (stage: Stage): string => `
layout(vertices = 1) out;
in ${vertexBlock(stage)} vertices[];
patch out vec4 ringSum;
patch out vec2 ringTexel;
${sharesFunction(stage)}
void main() {
  vec4 sum = vec4(0), own, second, third;
  for (int k = 2; k < gl_PatchVerticesIn; k++) {
    shares(${faceArguments(stage, ['0', 'k - 1', 'k'])}, own, second, third);
    sum += own;
  }
  ringSum = sum;
  ringTexel = vertices[0].texel;
  gl_TessLevelOuter[0] = 1.0;
  gl_TessLevelOuter[1] = 1.0;
}`;

/** The least that the tessellator makes is the two ends of a line. The second is put where it is clipped. */
const evaluation = `
layout(isolines, point_mode) in;
patch in vec4 ringSum;
patch in vec2 ringTexel;
flat out vec4 share;
void main() {
  gl_Position = vec4(gl_TessCoord.x < 0.5 ? ringTexel : vec2(4), 0, 1);
  share = ringSum;
}`;

export const tessellationPipelines = pipelinesAround((stage) => ({ control: controlStage(stage), evaluation }));

export const tessellation: Method = (workspace) =>
  blended(workspace, tessellationPipelines, ({ limits: { patchVertices } }) => {
    const { vertices, starts } = fansOf(workspace.links, patchVertices);
    const sizes = starts.subarray(1).map((end, fan) => end - starts[fan]);
    const bySize = groupBy(sizes, patchVertices + 1);
    const sorted = new Uint32Array(vertices.length);
    let used = 0;
    for (const fan of bySize.members) for (let k = starts[fan]; k < starts[fan + 1]; k++) sorted[used++] = vertices[k];

    const indices = workspace.buffer(u32, sorted);
    const draws = [];
    for (let patchOf = 3, first = 0; patchOf <= patchVertices; patchOf++) {
      const count = patchOf * (bySize.starts[patchOf + 1] - bySize.starts[patchOf]);
      if (count > 0) draws.push({ indices, primitive: { patchOf }, first, count });
      first += count;
    }
    return draws;
  });
