/**
 * Cells: what the walk knows of each node.
 *
 * A cell's mass and centre of mass are a point, kept after the bodies' own, so that it can serve as a plain source.
 * Its second moments are per unit mass, and keep their trace, since a softened law is not harmonic. Its test holds what
 * the opening rule reads. All three are made from its children's, or in a leaf from its bodies.
 */
import { DeviceBuffer } from '../../../device/buffer.js';
import type { Bool, Kernel, Real, Type, U32, ValueOf, Vec2, Vec3 } from '../../../kernel/index.js';
import {
  dot,
  f32,
  input,
  kernel,
  length,
  loop,
  output,
  record,
  select,
  square,
  tuple,
  u32,
  variable,
  vec3,
  vec3f,
  when,
  zeroLike,
} from '../../../kernel/index.js';
import type { Quantity, Term } from '../interaction.js';
import { laws } from '../laws.js';
import type { Physics, Point } from '../points.js';
import { pairOf, zeros } from '../points.js';
import type { Forces } from '../solver.js';
import type { Node } from './octree.js';
import { childCount, firstChild, nodeType } from './octree.js';

/**
 * `radius` bounds the distance of the cell's bodies from `center`. The errors of its quadrupole and of its monopole
 * alone are about (`reach` / d)⁵ and (`plainReach` / d)⁴ at distance d. `link` is a node's `children`, or with `bodies`
 * above 0 the first body of a leaf. A massless cell has a radius below 0.
 */
export const testType = record({ center: vec3f, radius: f32, reach: f32, plainReach: f32, link: u32, bodies: u32 });
export type Test = ValueOf<typeof testType>;

/**
 * xx, yy, zz, xy, xz, yz, half the trace, and the share of the mass that has the greatest softening. Then the least and
 * the greatest softening, and the two reaches that the cell has where the difference between those does not matter.
 */
export const momentsType = ({ real }: Physics, ownSoftening: boolean): Type<Real[]> =>
  tuple(real, ownSoftening ? 12 : 8);
export const halfTrace = 6;
const softShare = 7;
export const leastSoftening = 8;

const products = ({ x, y, z }: Vec3<Real>): Real[] => [x.mul(x), y.mul(y), z.mul(z), x.mul(y), x.mul(z), y.mul(z)];
const root = (x: Real, degree: number): ReturnType<typeof f32> =>
  select(
    f32(x).gt(1e-37),
    f32(x)
      .log()
      .mul(1 / degree)
      .exp(),
    f32(1e-37 ** (1 / degree)),
  );
/** A reach that no distance is beyond. */
const never = 1e30;

const parametersOf = (physics: Physics, ownSoftening: boolean) => ({
  nodes: input(nodeType),
  points: output(physics.points.type),
  moments: output(momentsType(physics, ownSoftening)),
  tests: output(testType),
  n: u32,
  first: u32,
  end: u32,
});
export type CellKernel = Kernel<ReturnType<typeof parametersOf>>;

/** A tree's cells, and its bodies among the points. */
export interface Cells {
  readonly nodes: DeviceBuffer<Node>;
  readonly tests: DeviceBuffer<Test>;
  readonly points: DeviceBuffer;
  readonly moments: DeviceBuffer<Real[]>;
  readonly nodeCount: number;
  readonly generations: number;
}

/** The kernel that makes the cells of nodes `first` up to `end`, whose children's are made already. */
export function cellKernel({ system, law }: Forces, physics: Physics): CellKernel {
  const { points, real, sum: wide, softeningType } = physics;
  const { ownSoftening } = system;
  const moments = momentsType(physics, ownSoftening);
  return kernel('makeCells', parametersOf(physics, ownSoftening), (args, { id, capabilities }) => {
    const unroll = capabilities.simd || capabilities.processors < 32 ? 1 : 4;
    const index = args.first.add(id);
    when(index.lt(args.end), () => {
      const node = args.nodes.at(index);
      const isLeaf = node.children.eq(0);
      const from = select(isLeaf, node.start, firstChild(node.children).add(args.n));
      const to = from.add(select(isLeaf, node.count, childCount(node.children)));
      const offset = (a: Point, b: Point): Vec3<Real> => pairOf(a, b, softeningType(0)).motion[0];
      // The loops have no branches, so that a GPU has several members' loads under way at once.
      const eachMember = (visit: (member: Point, isMassive: Bool, place: U32) => void): void => {
        const visitAt = (place: U32): void => {
          const member = points.load(args.points, place);
          visit(member, member.mass.gt(0), place);
        };
        loop(from, to, visitAt, { unroll });
      };

      // Offsets from the heaviest member stay small, however far off the lighter ones are.
      const anchor = variable(points.load(args.points, from), 'anchor');
      const mass = variable(real(0), 'mass');
      const greatest = variable(real(0), 'greatest');
      const least = variable(real(never), 'least');
      // A leaf reads its own cell here and ignores it, since any other might be in the making.
      const innerOf = (place: U32): Real[] =>
        select(isLeaf, zeros(real, moments.width), args.moments.at(select(isLeaf, index, place.sub(args.n))));
      eachMember((member, isMassive, place) => {
        mass.increase(member.mass);
        anchor.set(select(member.mass.gt(anchor.mass), member, anchor));
        if (!member.softening) return;
        const ownLeast = select(isLeaf, member.softening, innerOf(place)[leastSoftening]);
        greatest.set(select(isMassive, greatest.max(member.softening), greatest));
        least.set(select(isMassive, least.min(ownLeast), least));
      });
      // A division would branch. The root keeps the least masses' reciprocals within range.
      const inverseRoot = real(1).div(select(mass.gt(0), mass, 1).sqrt());
      const shareOf = (member: Point): Real => member.mass.mul(inverseRoot).mul(inverseRoot);
      /** A massless member stands at `point`, since it may be too far off for float32 to square. */
      const offsetIf = (point: Point, member: Point, isMassive: Bool): Vec3<Real> =>
        select(isMassive, offset(point, member), zeroLike(point.motion[0]));
      const shift = variable(zeroLike(anchor.motion[0]), 'shift');
      eachMember((member, isMassive) => shift.increase(offsetIf(anchor, member, isMassive).mul(shareOf(member))));
      const position = anchor.motion[0].map((x, axis) =>
        anchor.lows.length > 0 ? wide(x).add(wide(anchor.lows[0].components[axis])) : wide(x),
      );
      const cell = points.narrow([mass, greatest], [position.add(shift.map(wide))]);

      const second = variable(zeros(real, 6), 'second');
      const radius = variable(f32(0), 'radius');
      const softSquares = variable(real(0), 'softSquares');
      eachMember((member, isMassive, place) => {
        const apart = offsetIf(cell, member, isMassive);
        const inner = innerOf(place);
        const share = shareOf(member);
        second.set(products(apart).map((product, k) => second[k].add(product.add(inner[k]).mul(share))));
        const innerRadius = select(isLeaf, f32(0), args.tests.at(select(isLeaf, index, place.sub(args.n))).radius);
        const squared = dot(apart.map(f32), apart.map(f32), f32(1e-37));
        radius.set(radius.max(squared.mul(squared.rsqrt()).add(innerRadius)));
        if (!member.softening) return;
        const mean = blend(
          square(member.softening),
          square(inner[leastSoftening]),
          select(isLeaf, real(1), inner[softShare]),
        );
        softSquares.increase(select(isMassive, mean.mul(share), 0));
      });

      const trace = second[0].add(second[1]).add(second[2]);
      const spread = ownSoftening ? square(greatest).sub(square(least)).max(0) : real(0);
      const isBlend = spread.gt(0);
      const share = select(isBlend, softSquares.sub(square(least)).div(spread).max(0).min(1), 1);
      points.store(args.points, index.add(args.n), cell);
      const shape = [...second, trace.mul(0.5), share];
      if (!ownSoftening) args.moments.set(index, shape);

      // The test is in float32, so the radius allows for the rounding of positions. The mean of ε² stands for a blend of
      // lengths only in a law that is smooth in ε².
      const center = cell.motion[0].map(f32);
      const bound = radius.mul(1 + 2 ** -20).add(length(center).mul(2 ** -21));
      const size = f32(trace.add(spread));
      const blends = law === laws.plummer || law === laws.spline;
      const reach = root(mass, 5)
        .mul(root(size, 5))
        .mul(root(bound.add(f32(spread).sqrt()), 5));
      if (ownSoftening) {
        const sharpReach = root(mass, 5).mul(root(trace, 5)).mul(root(bound, 5));
        const sharpPlainReach = root(mass, 4).mul(root(trace, 4));
        args.moments.set(index, [...shape, least, greatest, real(sharpReach), real(sharpPlainReach)]);
      }
      args.tests.set(index, {
        center,
        radius: select(mass.gt(0), bound, -1),
        reach: blends ? reach : select(isBlend, f32(never), reach),
        plainReach: select(isBlend, f32(never), root(mass, 4).mul(root(size, 4))),
        link: select(isLeaf, node.start, node.children),
        bodies: select(isLeaf, node.count, 0),
      });
    });
  });
}

const blend = (a: Real, b: Real, shareOfA: Real): Real => a.sub(b).mul(shareOfA).add(b);

/** The mean ε² of a target's pairs with a cell's bodies, of which `greatest` is the greatest length. */
export const meanSquaredLength = (greatest: Real, target: Real, moments: Real[]): Real =>
  blend(square(greatest), square(target.max(moments[leastSoftening])), moments[softShare]);

/**
 * A cell's terms per unit mass, to second order in its size. With S its second moments and d its centre less the target:
 * φ = D0 + (tr S D1 + d·S·d D2) / 2, and a = (D1 + (tr S D2 + d·S·d D3) / 2) d + D2 S d.
 */
export function cellTerms(
  { law }: Pick<Forces, 'law'>,
  quantities: readonly Quantity[],
  target: Point,
  cell: Point,
  moments: Real[],
  shared: Vec2<Real>,
): Term[] {
  const pair = pairOf(target, cell, shared);
  const [separation] = pair.motion;
  let { softening } = pair;
  if (target.softening) {
    const squared = meanSquaredLength(softening.length, target.softening, moments);
    softening = { length: squared.sqrt(), squared };
  }
  const { potential, strength, ratios } = law(separation, softening);
  const [xx, yy, zz, xy, xz, yz] = moments;
  const scaled = separation.mul(ratios[0]);
  const tidal = vec3(dot(vec3(xx, xy, xz), scaled), dot(vec3(xy, yy, yz), scaled), dot(vec3(xz, yz, zz), scaled));
  const along = dot(separation, tidal).mul(0.5);
  const stretch = moments[halfTrace].mul(ratios[0]).add(1).add(along.mul(ratios[1]));
  return quantities.map((quantity) =>
    quantity === 'potential'
      ? { strength: potential.add(moments[halfTrace].add(along).mul(strength)) }
      : { strength, direction: tidal.add(separation.mul(stretch)) },
  );
}
