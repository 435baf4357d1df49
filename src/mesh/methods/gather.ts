/**
 * The default method. A thread per face computes each fit once and stores its three shares side by side; a thread per
 * vertex then gathers its own in a fixed order. There are no atomics and no barriers, so it suits every device.
 */
import { gridFor } from '../../device/device.js';
import type { Capabilities, Real, U32 } from '../../kernel/index.js';
import { flatten, input, kernel, lanesOf, loop, mapScalars, output, packOf } from '../../kernel/index.js';
import { u32, variable, vec3u, vec4f, when } from '../../kernel/index.js';
import type { Four, Stage } from '../stages.js';
import type { Method, ReadField } from './method.js';
import { forEachStage, readFields, requireShortSums } from './method.js';

/** On a CPU a thread fits four faces at once, one in each SIMD lane. */
const facesPerThread = ({ simd }: Capabilities): number => (simd ? 4 : 1);

function sharesInLanes(stage: Stage, faces: Four[][][]): Four[][] {
  const scalars = faces.map((vertices) => flatten(vertices) as Real[]);
  const shares = stage.shares(mapScalars(faces[0], (_, k) => packOf(scalars.map((face) => face[k]))));
  const lanes = (flatten(shares) as Real[]).map(lanesOf);
  return faces.map((_, lane) => mapScalars(shares, (_, k) => lanes[k][lane]));
}

const overFaces = forEachStage((stage) =>
  kernel(
    `${stage.name}Shares`,
    { ...readFields, triangles: input(vec3u), shares: output(vec4f), count: u32 },
    (args, { id, capabilities }) => {
      const width = facesPerThread(capabilities);
      when(id.mul(width).lt(args.count), () => {
        // Lanes past the end repeat the last face.
        const faces = Array.from({ length: width }, (_, lane) => id.mul(width).add(lane).min(args.count.sub(1)));
        const fieldsAt = (vertex: U32): Four[] => stage.reads.map((field) => args[field as ReadField].at(vertex));
        const vertices = faces.map((face) => args.triangles.at(face).components.map(fieldsAt));
        const shares = width > 1 ? sharesInLanes(stage, vertices) : [stage.shares(vertices[0])];
        faces.forEach((face, lane) => shares[lane].forEach((share, k) => args.shares.set(face.mul(3).add(k), share)));
      });
    },
  ),
);

const overVertices = forEachStage((stage) =>
  kernel(
    `${stage.name}Gather`,
    { starts: input(u32), corners: input(u32), shares: input(vec4f), field: output(vec4f), count: u32 },
    ({ starts, corners, shares, field, count }, { id: vertex }) =>
      when(vertex.lt(count), () => {
        const sum = variable(vec4f(0), 'sum');
        loop(starts.at(vertex), starts.at(vertex.add(1)), (k) => sum.increase(shares.at(corners.at(k))));
        field.set(vertex, stage.finish(sum));
      }),
  ),
);

export const gather: Method = (workspace) => {
  const { device, links, fields, buffer } = workspace;
  requireShortSums(workspace, links.starts);
  const [triangles, shares] = [buffer(vec3u, links.triangles), buffer(vec4f, links.triangles.length)];
  const [starts, corners] = [buffer(u32, links.starts), buffer(u32, links.corners)];
  const faceGrid = gridFor(triangles.length / facesPerThread(device.capabilities));
  return (stage) => {
    const field = fields[stage.name];
    const [faces, count] = [triangles.length, field.length];
    device.launch(overFaces.get(stage)!, faceGrid, { ...fields, triangles, shares, count: faces });
    device.launch(overVertices.get(stage)!, gridFor(count), { starts, corners, shares, field, count });
  };
};
