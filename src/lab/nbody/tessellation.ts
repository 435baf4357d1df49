/**
 * Tessellation: a patch is a group of 32 threads, and the outputs of its control stage are its shared memory. Each
 * invocation loads one source, all wait, and each sums the 32 for its own target. The tessellator then makes 32 points,
 * which carry the sums to the blender. A barrier may not stand in a loop here, so a patch meets only one tile of
 * sources, and there is a draw call for each tile.
 */
import type { Graphics } from '../../graphics/opengl/graphics.js';
import type { Stages } from '../../graphics/opengl/stages.js';
import { upTo } from '../technique.js';
import type { Job } from './classic.js';
import { scalarsOf } from './classic.js';
import type { Drawing } from './drawn.js';
import { drawnTechnique, passOn, preamble } from './drawn.js';
import type { PairPhysics } from './pull.js';
import { pullInGlsl } from './pull.js';

/** The most that OpenGL promises. */
const patch = 32;

export const patchStages = (physics: PairPhysics): Stages => ({
  vertex: `
uniform int firstTile;
out ivec2 pair;
void main() { pair = ivec2(gl_VertexID, (firstTile + gl_InstanceID) * ${patch} + gl_VertexID % ${patch}); }`,
  control: `${preamble}
${pullInGlsl(physics)}
layout(vertices = ${patch}) out;
in ivec2 pair[];
out vec4 tile[];
out vec3 sums[];
patch out int firstTarget;
void main() {
  int target = pair[gl_InvocationID].x, source = pair[gl_InvocationID].y;
  tile[gl_InvocationID] = source < sources ? bodyAt(source) : vec4(0);
  barrier();
  vec3 self = bodyAt(target).xyz, sum = vec3(0);
  for (int k = 0; k < ${patch}; k++) sum += pull(self, tile[k], softening, pair[0].y + k - target);
  sums[gl_InvocationID] = sum;
  firstTarget = pair[0].x;
  gl_TessLevelOuter[0] = 1.0;
  gl_TessLevelOuter[1] = ${patch - 1}.0;
}`,
  evaluation: `${preamble}
layout(isolines, equal_spacing, point_mode) in;
in vec3 sums[];
patch in int firstTarget;
flat out vec3 part;
void main() {
  int k = int(round(gl_TessCoord.x * ${patch - 1}.0));
  part = sums[k];
  gl_Position = placeOf(firstTarget + k);
}`,
  fragment: passOn,
});

/** Each draw call covers so many tiles of sources, as instances. */
export function patchDrawing(graphics: Graphics, job: Job, tilesPerCall: number): Drawing {
  const pipeline = graphics.pipeline('tiles', patchStages(job));
  const tiles = Math.ceil(job.sources / patch);
  const pass = { additive: true, primitive: { patchOf: patch }, count: patch * Math.ceil(job.n / patch) };
  return (bodies, acceleration) => {
    for (let firstTile = 0; firstTile < tiles; firstTile += tilesPerCall) {
      const [instances, uniforms] = [
        Math.min(tilesPerCall, tiles - firstTile),
        { bodies, firstTile, ...scalarsOf(job) },
      ];
      graphics.draw(pipeline, { ...pass, targets: [acceleration], instances, uniforms });
    }
  };
}

export const tessellation = drawnTechnique({
  name: 'tessellation',
  summary: 'a patch stands in for shared memory, with a draw call for each tile',
  obstacle: (_, n) => upTo(2 ** 17, n, 'as every 32 pairs are a point to be drawn'),
  pipelines: (physics) => ({ tiles: patchStages(physics) }),
  drawing: (graphics, job) => patchDrawing(graphics, job, 1),
});
