/** Curvature with derivatives on a shuffled torus: four ways to sum over the ring of faces round each vertex. */
import type { Stages } from '../../graphics/opengl/stages.js';
import { CurvatureEstimator } from '../../mesh/estimator.js';
import type { Mesh } from '../../mesh/mesh.js';
import type { MethodName } from '../../mesh/methods/named.js';
import { namedMethods } from '../../mesh/methods/named.js';
import { geometryPipelines } from '../../mesh/opengl/geometry.js';
import { tessellationPipelines } from '../../mesh/opengl/tessellation.js';
import { sampledError } from '../../mesh/reference.js';
import { unpack } from '../../mesh/results.js';
import { stages } from '../../mesh/stages.js';
import { shuffled, torus } from '../../mesh/torus.js';
import type { Problem, Technique } from '../technique.js';

function technique(name: MethodName, summary: string, pipelinesOf?: typeof geometryPipelines): Technique<Mesh> {
  const texts = (of: typeof geometryPipelines): [string, Stages][] =>
    stages.flatMap((stage) =>
      Object.entries(of(stage)).map(([job, text]): [string, Stages] => [`${stage.name} ${job}`, text]),
    );
  return {
    name: `curvature-${name}`,
    summary,
    runsOn: pipelinesOf ? 'pipeline' : 'kernels',
    stages: pipelinesOf && (() => Object.fromEntries(texts(pipelinesOf))),
    async prepare(device, mesh) {
      const estimator = new CurvatureEstimator(device, mesh, {
        derivative: true,
        method: await namedMethods[name].load(),
      });
      return {
        run: () => estimator.update(estimator.positions),
        result: () => estimator.results.read(),
        free: () => estimator.free(),
      };
    },
  };
}

export const curvatureProblem: Problem<Mesh> = {
  name: 'curvature',
  techniques: [
    technique('geometry', 'a geometry shader fits each face, and blending sums the ring', geometryPipelines),
    technique('tessellation', 'a tessellation patch for each ring', tessellationPipelines),
    technique('rings', 'a kernel walks rings that are staged in shared memory'),
    technique('gather', 'a kernel fits each face, and a second gathers the ring'),
  ],
  unit: 'vertices/s',
  sizes: { gpu: [10_000, 100_000, 1_000_000], software: [1000, 10_000, 100_000] },
  tolerance: 1e-4,
  make: (size) => shuffled(torus(size)),
  work: (size) => size,
  error: (mesh, result) => sampledError(mesh, unpack(new Float32Array(result), true)),
};
