/**
 * The estimator of Rusinkiewicz, "Estimating Curvatures and Their Derivatives on Triangle Meshes" (2004), as three
 * stages of one form: each face gives four numbers to each of its corners, and a vertex finishes their sum.
 * The methods differ only in how they make that sum.
 *
 * Both of the paper's least-squares fits are solved in closed form. A triangle's edges add up to zero, and so do the
 * changes along them, so the plain gradient fits exactly; the symmetric tensor is the gradient plus the least
 * correction that the edges' moments allow. Unlike the normal equations, this stays accurate on thin triangles.
 */
import type { F32, Vec2 } from '../kernel/index.js';
import { Vec4, dot, f32, select, square, vec3f, vec4f, zeroLike } from '../kernel/index.js';
import type { Face, Point, Turn } from './face.js';
import { addTurns, before, faceOf, like, pair, tangentFrame, turnInto, turnOf } from './face.js';

export type Four = Vec4<F32>;

/** What is known of each vertex, four numbers a field. A stage reads the fields before its own. */
export const fields = [
  'position',
  // The unit normal, and the area.
  'normal',
  // k1, k2, and the turn from u of the tangent frame to d1.
  'shape',
  // c111, c112, c122 and c222, times the area.
  'derivative',
] as const;
export type Field = (typeof fields)[number];

export interface Stage {
  readonly name: Field;
  readonly reads: readonly Field[];
  /** From the fields of a face's three vertices, in the order of `reads`, its share for each. They may be packs. */
  shares(vertices: readonly (readonly Four[])[]): Four[];
  finish(sum: Four): Four;
}

/** A symmetric 2 by 2 tensor: its entries 11, 12 and 22. */
type Form = readonly [F32, F32, F32];

/** The same tensor in a frame that is turned by an angle. */
function turned([e, f, g]: Form, { x: cosine, y: sine }: Turn): Form {
  const [mean, half] = [e.add(g).mul(0.5), e.sub(g).mul(0.5)];
  const [doubleCosine, doubleSine] = [square(cosine).sub(square(sine)), cosine.mul(sine).mul(2)];
  const along = half.mul(doubleCosine).add(f.mul(doubleSine));
  return [mean.add(along), f.mul(doubleCosine).sub(half.mul(doubleSine)), mean.sub(along)];
}

/** The second fundamental form that best maps the edges to the changes of the normal along them. */
function fitCurvature(face: Face, normals: readonly Point[]): Form {
  const [toFirst, toSecond] = [normals[1].sub(normals[0]), normals[2].sub(normals[0])];
  const [ofU, ofV] = [face.frame.u, face.frame.v].map((axis) => face.gradient(dot(toFirst, axis), dot(toSecond, axis)));
  const { uu, uv, vv } = face.moments;
  const twist = ofU.y.sub(ofV.x);
  return [ofU.x.add(twist.mul(uv)), ofU.y.mul(vv).add(ofV.x.mul(uu)), ofV.y.sub(twist.mul(uv))];
}

/** The symmetric third-order tensor that best maps the edges to the changes of the form, whose entry 12 counts twice. */
function fitDerivative(face: Face, forms: readonly Form[]): F32[] {
  const [ofE, ofF, ofG] = [0, 1, 2].map((k) =>
    face.gradient(forms[1][k].sub(forms[0][k]), forms[2][k].sub(forms[0][k])),
  );
  const { uu, uv, vv } = face.moments;
  // Symmetry asks for F_u = E_v and G_u = F_v. Each has a Lagrange multiplier.
  const [firstGap, secondGap] = [ofF.x.sub(ofE.y), ofG.x.sub(ofF.y)];
  const [first, mixed, second] = [uu.add(vv.mul(0.5)), uv.mul(0.5), vv.add(uu.mul(0.5))];
  const inverseDeterminant = like(first, 1).div(first.mul(second).sub(square(mixed)));
  const lambda = second.mul(firstGap).sub(mixed.mul(secondGap)).mul(inverseDeterminant);
  const mu = first.mul(secondGap).sub(mixed.mul(firstGap)).mul(inverseDeterminant);
  return [ofE.x.sub(uv.mul(lambda)), ofE.y.add(uu.mul(lambda)), ofG.x.sub(vv.mul(mu)), ofG.y.add(uv.mul(mu))];
}

function onFace(sharesOf: (face: Face, vertices: readonly (readonly Four[])[]) => Four[]): Stage['shares'] {
  return (vertices) => {
    const face = faceOf(vertices.map(([position]) => position.xyz));
    const shares = sharesOf(face, vertices);
    return select(face.hasArea, shares, zeroLike(shares));
  };
}

/** The weights are those of Max (1999), which are exact for vertices on a sphere. */
const normals: Stage = {
  name: 'normal',
  reads: fields.slice(0, 1),
  shares: onFace(({ areaVector, squaredLengths, cornerAreas }) =>
    cornerAreas.map((area, k) => {
      const weight = like(area, 1).div(squaredLengths[k].mul(squaredLengths[before(k)]));
      return new Vec4([...areaVector.mul(weight).components, area]);
    }),
  ),
  finish({ xyz: sum, w: area }) {
    const squared = dot(sum, sum);
    return vec4f(select(squared.gt(1e-36), sum.div(squared.sqrt()), vec3f(0, 0, 1)), area);
  },
};

const curvatures: Stage = {
  name: 'shape',
  reads: fields.slice(0, 2),
  shares: onFace((face, vertices) => {
    const normals = vertices.map(([, normal]) => normal.xyz);
    const form = fitCurvature(face, normals);
    return normals.map((normal, k) => {
      const atVertex = turned(form, turnInto(face.frame, tangentFrame(normal)));
      const area = face.cornerAreas[k];
      return new Vec4([...atVertex.map((entry) => entry.mul(area)), area]);
    });
  }),
  finish({ xyz: sum, w: area }) {
    const [e, f, g] = sum.mul(select(area.gt(0), f32(1).div(area), 0)).components;
    const mean = e.add(g).mul(0.5);
    // The curvature of the larger magnitude lies on the mean's side of zero.
    const side = select(mean.lt(0), f32(-1), 1);
    const [half, shear] = [e.sub(g).mul(0.5).mul(side), f.mul(side)];
    const radius = square(half).add(square(shear)).sqrt();
    const halfAngle = select(half.ge(0), pair(radius.add(half), shear), pair(shear, radius.sub(half)));
    return vec4f(mean.add(side.mul(radius)), mean.sub(side.mul(radius)), turnOf(halfAngle));
  },
};

const derivatives: Stage = {
  name: 'derivative',
  reads: fields.slice(0, 3),
  shares: onFace((face, vertices) => {
    const directions = vertices.map(([, normal, shape]) =>
      addTurns(turnInto(face.frame, tangentFrame(normal.xyz)), pair(shape.z, shape.w)),
    );
    const forms = vertices.map(([, , { x: k1, y: k2 }], k): Form => {
      const { x, y } = directions[k];
      const gap = k1.sub(k2);
      return [k2.add(gap.mul(square(x))), gap.mul(x).mul(y), k2.add(gap.mul(square(y)))];
    });
    const tensor = fitDerivative(face, forms);
    const contract = (entries: readonly F32[], { x, y }: Vec2<F32>): F32[] =>
      entries.slice(1).map((next, k) => entries[k].mul(x).add(next.mul(y)));
    return directions.map((d1, k) => {
      const d2 = pair(d1.y.neg(), d1.x);
      const [twiceAlong1, twiceAlong2] = [d1, d2].map((d) => contract(contract(tensor, d), d));
      const entries = [twiceAlong1, twiceAlong2].flatMap((rest) => [...contract(rest, d1), ...contract(rest, d2)]);
      return new Vec4(entries).mul(face.cornerAreas[k]);
    });
  }),
  finish: (sum) => sum,
};

export const stages: readonly Stage[] = [normals, curvatures, derivatives];
