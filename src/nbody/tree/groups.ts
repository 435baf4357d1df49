/**
 * Groups, the targets that share a walk, and the rule by which they open cells.
 *
 * A region is a largest node of at most `regionSize` bodies. Its targets are cut along the curve into equal groups, so
 * that groups are nearly full, and none in the outskirts can span the dense parts.
 *
 * A cell is accepted when its estimated error is a small part of the pull on the group, and the group is well outside
 * the sphere that holds the cell's bodies, wherever their centre of mass lies. So the cells that dominate the pull are
 * opened at an angle near theta, and light ones at a wider angle. The pull is estimated from the group's ancestors, and so
 * depends on no earlier step. For a cell at distance d it counts as no more than that of the whole mass at d, or a dense
 * clump's pull on itself would excuse large errors in its orbit.
 */
import type { Bool, F32, U32, Vec3, Kernel, ValueOf } from '../../kernel/index.js';
import {
  bool,
  dot,
  f32,
  input,
  kernel,
  loop,
  loopWhile,
  output,
  record,
  select,
  square,
  u32,
  variable,
  vec3f,
  vec4f,
  when,
} from '../../kernel/index.js';
import type { Physics } from '../gravity/points.js';
import type { Test } from './cells.js';
import { momentsType } from './cells.js';
import { nodeType } from './octree.js';
import { cellCost, errorScale, plainShare, regionSize, steepParent, stragglerGroup, widestAngle } from './tuning.js';

/** `first` and `count` are a range of the list of targets. The allowances are the errors that a cell may have: one for any
 * cell, and one for a cell at unit distance, which falls with its square. A box around other boxes has their number in `inner`. */
export const groupType = record({
  center: vec3f,
  allowance: f32,
  halfSides: vec3f,
  farAllowance: f32,
  first: u32,
  count: u32,
  region: u32,
  inner: u32,
});
export type Group = ValueOf<typeof groupType>;

/** `ranks` counts the targets before each body. The number of groups gathers in `counter`. */
export const cutRegions = kernel(
  'cutRegions',
  {
    nodes: input(nodeType),
    ranks: input(u32),
    groups: output(groupType),
    counter: output(u32),
    nodeCount: u32,
    groupSize: u32,
  },
  (args, { id }) => {
    when(id.lt(args.nodeCount), () => {
      const node = args.nodes.at(id);
      const around = args.nodes.at(node.parent).count;
      when(node.count.le(regionSize).and(id.eq(0).or(around.gt(regionSize))), () => {
        const size = select(around.gt(steepParent), u32(stragglerGroup), args.groupSize);
        const first = args.ranks.at(node.start);
        const targets = args.ranks.at(node.start.add(node.count)).sub(first);
        const count = targets.add(size).sub(1).div(size);
        const slot = args.counter.atomic('add', 0, count);
        loop(0, count, (k) => {
          const [from, to] = [k, k.add(1)].map((edge) => edge.mul(targets).div(count));
          const blank = {
            center: vec3f(0),
            allowance: f32(0),
            halfSides: vec3f(0),
            farAllowance: f32(0),
            inner: u32(0),
          };
          args.groups.set(slot.add(k), { ...blank, first: first.add(from), count: to.sub(from), region: id });
        });
      });
    });
  },
);

/**
 * The kernel that gives each group its box and its allowances.
 * `anchors` are masses beyond the tree, each as its centre and mass, then its mean squared radius.
 */
export function measureKernel(physics: Physics, ownSoftening: boolean): Kernel {
  const { points } = physics;
  const tree = {
    nodes: input(nodeType),
    points: input(points.type),
    moments: input(momentsType(physics, ownSoftening)),
  };
  const parameters = {
    ...tree,
    targets: input(u32),
    groups: output(groupType),
    counter: input(u32),
    n: u32,
    anchors: input(vec4f),
    anchorCount: u32,
    massOfAll: f32,
    theta: f32,
    softening: f32,
  };
  return kernel('measureGroups', parameters, (args, { id }) => {
    when(id.lt(args.counter.at(0)), () => {
      const group = args.groups.at(id);
      const positionAt = (slot: U32): Vec3<F32> => points.load(args.points, args.targets.at(slot)).motion[0].map(f32);
      const [low, high] = [variable(positionAt(group.first), 'low'), variable(positionAt(group.first), 'high')];
      const include = (slot: U32): void => {
        const position = positionAt(slot);
        low.set(low.map((x, axis) => x.min(position.components[axis])));
        high.set(high.map((x, axis) => x.max(position.components[axis])));
      };
      loop(group.first, group.first.add(group.count), include, { unroll: 8 });
      const center = low.add(high).mul(0.5);
      const halfSides = high
        .sub(low)
        .mul(0.5)
        .add(center.map((x) => x.abs()).mul(2 ** -22));

      const pull = variable(f32(0), 'pull');
      const feel = (mass: F32, at: Vec3<F32>, squaredRadius: F32, softening: F32): void => {
        const farthest = at
          .sub(center)
          .map((x) => x.abs())
          .add(halfSides);
        pull.set(pull.max(mass.div(dot(farthest, farthest, squaredRadius.add(square(softening))).max(1e-30))));
      };
      const ancestor = variable(group.region, 'ancestor');
      const more = variable(bool(true), 'more');
      loopWhile(
        () => more,
        () => {
          const [node, cell] = [args.nodes.at(ancestor), points.load(args.points, ancestor.add(args.n))];
          feel(
            f32(cell.mass),
            cell.motion[0].map(f32),
            f32(args.moments.at(ancestor)[6].mul(2)),
            f32(cell.softening ?? args.softening),
          );
          more.set(ancestor.ne(0));
          ancestor.set(node.parent);
        },
      );
      loop(0, args.anchorCount, (k) => {
        const [{ xyz, w: mass }, { x: squaredRadius }] = [args.anchors.at(k.mul(2)), args.anchors.at(k.mul(2).add(1))];
        feel(mass, xyz, squaredRadius, args.softening);
      });
      const tolerance = square(square(args.theta)).mul(args.theta).mul(errorScale);
      const totalMass = f32(points.load(args.points, args.n).mass).max(args.massOfAll);
      args.groups.set(id, {
        ...group,
        center,
        halfSides,
        allowance: pull.mul(tolerance),
        farAllowance: totalMass.mul(tolerance),
      });
    });
  });
}

/** At most one holds: take the cell as a point; take it with its moments; open it. None does for a massless cell. */
export function judge(group: Group, cell: Test): { asPoint: Bool; asCell: Bool; open: Bool } {
  const gap = cell.center
    .sub(group.center)
    .map((x) => x.abs())
    .sub(group.halfSides)
    .map((x) => x.max(0));
  const distanceSquared = dot(gap, gap);
  const inverse = distanceSquared.max(1e-36).rsqrt();
  const allowance = group.allowance.min(group.farAllowance.mul(square(inverse)));
  const [reach, plainReach] = [cell.reach.mul(inverse), cell.plainReach.mul(inverse)];
  const massive = cell.radius.ge(0);
  const outside = massive.and(distanceSquared.mul(widestAngle ** 2).gt(square(cell.radius)));
  const asPoint = outside.and(square(square(plainReach)).le(allowance.mul(plainShare)));
  const worthwhile = cell.bodies.eq(0).or(cell.bodies.gt(cellCost));
  const asCell = outside
    .and(asPoint.not())
    .and(worthwhile)
    .and(square(square(reach)).mul(reach).le(allowance));
  return { asPoint, asCell, open: massive.and(asPoint.or(asCell).not()) };
}
