/**
 * Geometry shader: a point for each target and each batch of sources becomes a point for each pair. All of a target's
 * points land on its texel, where additive blending sums them.
 */
import type { Stages } from '../../graphics/opengl/stages.js';
import { upTo } from '../technique.js';
import { scalarsOf } from './classic.js';
import { drawnTechnique, passOn, preamble } from './drawn.js';
import type { PairPhysics } from './pull.js';
import { pullInGlsl } from './pull.js';

const batch = 32;

const stagesFor = (physics: PairPhysics): Stages => ({
  vertex: `
flat out int target;
void main() { target = gl_VertexID; }`,
  geometry: `${preamble}
${pullInGlsl(physics)}
layout(points) in;
layout(points, max_vertices = ${batch}) out;
uniform int first;
flat in int target[];
flat out vec3 part;
void main() {
  vec3 self = bodyAt(target[0]).xyz;
  vec4 place = placeOf(target[0]);
  for (int source = first; source < min(first + ${batch}, sources); source++) {
    part = pull(self, bodyAt(source), softening, source - target[0]);
    gl_Position = place;
    EmitVertex();
  }
}`,
  fragment: passOn,
});

export const geometry = drawnTechnique({
  name: 'geometry',
  summary: 'a geometry shader emits a point for each pair, and blending sums them',
  obstacle: (_, n) => upTo(2 ** 16, n, 'as every pair is a point to be drawn'),
  pipelines: (physics) => ({ pairs: stagesFor(physics) }),
  drawing(graphics, job) {
    const pipeline = graphics.pipeline('pairs', stagesFor(job));
    return (bodies, acceleration) => {
      const pass = { targets: [acceleration], additive: true, primitive: 'points', count: job.n } as const;
      for (let first = 0; first < job.sources; first += batch)
        graphics.draw(pipeline, { ...pass, uniforms: { bodies, first, ...scalarsOf(job) } });
    };
  },
});
