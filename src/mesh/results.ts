/** The estimate as users get it: in the mesh's own vertex order and units. */
import { cross, f32, input, kernel, output, select, tuple, u32, vec4f, when, zeroLike } from '../kernel/index.js';
import { tangentFrame } from './face.js';

/** One entry a vertex, or three or four side by side. Convex is positive. */
export interface Curvature {
  /** Unit normals, x, y, z. */
  readonly normals: Float32Array;
  /** The principal curvatures, with |k1| >= |k2|, in 1 / length. */
  readonly k1: Float32Array;
  readonly k2: Float32Array;
  /** Their unit directions, with d2 = n x d1. The sign of d1 is arbitrary. */
  readonly d1: Float32Array;
  readonly d2: Float32Array;
  /** c111, c112, c122 and c222 in the frame (d1, d2), in 1 / length², if they were asked for. */
  readonly derivatives?: Float32Array;
  /** The area that belongs to the vertex. Where it is 0, so is all else. */
  readonly areas: Float32Array;
  /** (k1 + k2) / 2, and k1 k2. */
  readonly mean: Float32Array;
  readonly gaussian: Float32Array;
}

/** On the device a vertex has (n, area), (d1, k1), (d2, k2) and (c111, c112, c122, c222). */
export const resultType = tuple(vec4f, 4);

const published = { normal: input(vec4f), shape: input(vec4f), derivative: input(vec4f), order: input(u32) };

export const publish = kernel(
  'publishCurvature',
  { ...published, results: output(resultType), unit: f32, count: u32 },
  (args, { id: vertex }) =>
    when(vertex.lt(args.count), () => {
      const { xyz: normal, w: weight } = args.normal.at(vertex);
      const [k1, k2, cosine, sine] = args.shape.at(vertex).components;
      const { u, v } = tangentFrame(normal);
      const d1 = u.mul(cosine).add(v.mul(sine));
      const area = weight.mul(args.unit).mul(args.unit);
      const result = [
        vec4f(normal, area),
        vec4f(d1, k1.div(args.unit)),
        vec4f(cross(normal, d1), k2.div(args.unit)),
        args.derivative.at(vertex).mul(f32(1).div(area)),
      ];
      args.results.set(args.order.at(vertex), select(weight.gt(0), result, zeroLike(result)));
    }),
);

export function unpack(results: Float32Array, withDerivatives: boolean): Curvature {
  const count = results.length / resultType.width;
  const column = (offset: number, width: number): Float32Array => {
    const values = new Float32Array(width * count);
    for (let vertex = 0; vertex < count; vertex++) {
      for (let k = 0; k < width; k++) values[width * vertex + k] = results[16 * vertex + offset + k];
    }
    return values;
  };
  const [k1, k2] = [column(7, 1), column(11, 1)];
  return {
    normals: column(0, 3),
    k1,
    k2,
    d1: column(4, 3),
    d2: column(8, 3),
    derivatives: withDerivatives ? column(12, 4) : undefined,
    areas: column(3, 1),
    mean: k1.map((k, vertex) => (k + k2[vertex]) / 2),
    gaussian: k1.map((k, vertex) => k * k2[vertex]),
  };
}
