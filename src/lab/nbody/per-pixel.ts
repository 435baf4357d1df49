/** Per-pixel sum, as in BrookGPU (2006): a fragment for each body, which loops over all sources in a texture. */
import type { Stages } from '../../graphics/opengl/stages.js';
import { longLoopObstacle, scalarsOf } from './classic.js';
import { drawnTechnique, preamble } from './drawn.js';
import type { PairPhysics } from './pull.js';
import { pullInGlsl } from './pull.js';

const stagesFor = (physics: PairPhysics): Stages => ({
  fragment: `${preamble}
${pullInGlsl(physics)}
out vec4 acceleration;
void main() {
  int target = indexOf(gl_FragCoord);
  vec3 self = bodyAt(target).xyz, sum = vec3(0);
  for (int source = 0; source < sources; source++) sum += pull(self, bodyAt(source), softening, source - target);
  acceleration = vec4(sum, 0);
}`,
});

export const perPixel = drawnTechnique({
  name: 'per-pixel',
  summary: 'each fragment loops over all sources (BrookGPU, 2006)',
  obstacle: longLoopObstacle,
  pipelines: (physics) => ({ sum: stagesFor(physics) }),
  drawing(graphics, job) {
    const pipeline = graphics.pipeline('sum', stagesFor(job));
    return (bodies, acceleration) =>
      graphics.draw(pipeline, { targets: [acceleration], uniforms: { bodies, ...scalarsOf(job) } });
  },
});
