/**
 * Groups, the targets that share a walk.
 *
 * A region is a largest node of a few thousand bodies at most. Its targets are cut into equal groups (`slices.ts`), so
 * that groups are nearly full, and none in the outskirts can span the dense parts. The pull on a group, of which its
 * allowances are a part, is estimated from its ancestors, and so depends on no earlier step.
 */
import type { Capabilities, F32, Kernel, U32, ValueOf, Vec3 } from '../../../kernel/index.js';
import {
  barrier,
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
  subgroup,
  u32,
  variable,
  vec3f,
  vec4f,
  when,
} from '../../../kernel/index.js';
import type { Physics } from '../points.js';
import type { Forces, Screening } from '../solver.js';
import { halfTrace, momentsType } from './cells.js';
import { countsOnSoftening } from './lengths.js';
import { nodeType } from './octree.js';
import { boxType } from './opening.js';
import { regionType } from './slices.js';
import {
  errorScale,
  groupSize,
  narrowBonus,
  softenedShare,
  widestGroup,
  widthPenalty,
  regionSizeFor,
  steepParent,
  stragglerGroup,
} from './tuning.js';

/**
 * `first` and `count` are a range of the list of targets. The `run` groups from this one on are neighbours. `lengths` begins
 * with the least and the greatest of the targets' own softening lengths; the rest keeps groups aligned.
 */
export const groupType = record({ box: boxType, first: u32, count: u32, region: u32, run: u32, lengths: vec4f });
export type Group = ValueOf<typeof groupType>;

/** Runs do not overlap, and a group that starts none has a `run` of 0. */
const longestRun = 16;

/** `ranks` counts the targets before each body. The number of groups gathers in `counter`, and that of the regions with several in `regionCount`. */
export const cutRegions = kernel(
  'cutRegions',
  {
    nodes: input(nodeType),
    ranks: input(u32),
    groups: output(groupType),
    counter: output(u32),
    regions: output(regionType),
    regionCount: output(u32),
    nodeCount: u32,
  },
  (args, { id, capabilities }) => {
    const regionSize = regionSizeFor(capabilities);
    when(id.lt(args.nodeCount), () => {
      const node = args.nodes.at(id);
      const around = args.nodes.at(node.parent).count;
      when(node.count.le(regionSize).and(id.eq(0).or(around.gt(regionSize))), () => {
        const size = select(around.gt(steepParent), u32(stragglerGroup), groupSize);
        const first = args.ranks.at(node.start);
        const targets = args.ranks.at(node.start.add(node.count)).sub(first);
        const count = targets.add(size).sub(1).div(size);
        const slot = args.counter.atomic('add', 0, count);
        when(count.gt(1), () =>
          args.regions.set(args.regionCount.atomic('add', 0, 1), { first, targets, groups: count }),
        );
        loop(0, count, (k) => {
          const [from, to] = [k, k.add(1)].map((edge) => edge.mul(targets).div(count));
          const box = { center: vec3f(0), allowance: f32(0), halfSides: vec3f(0), farAllowance: f32(0) };
          const run = select(k.rem(longestRun).eq(0), count.sub(k).min(longestRun), 0);
          args.groups.set(slot.add(k), {
            box,
            first: first.add(from),
            count: to.sub(from),
            region: id,
            run,
            lengths: vec4f(0),
          });
        });
      });
    });
  },
);

/** The mean density of a box pulls nobody. A node counts with what it has beyond twice that, in a cube of its mean squared radius. */
function excessMass(mass: F32, squaredRadius: F32, { meanDensity }: Screening): F32 {
  return mass.sub(squaredRadius.mul(squaredRadius.sqrt()).mul(16 * meanDensity));
}

const parametersOf = (physics: Physics, ownSoftening: boolean) => ({
  nodes: input(nodeType),
  points: input(physics.points.type),
  moments: input(momentsType(physics, ownSoftening)),
  targets: input(u32),
  groups: output(groupType),
  counter: input(u32),
  first: u32,
  n: u32,
  anchors: input(vec4f),
  anchorCount: u32,
  massOfAll: f32,
  theta: f32,
  softening: f32,
});
export type MeasureKernel = Kernel<ReturnType<typeof parametersOf>>;

/** So many threads share the reading of a group's targets, which lie scattered over its region. */
export const measuringLanes = ({ subgroupWidth }: Capabilities): number => Math.min(8, subgroupWidth || 1);

/**
 * The kernel that gives each group its box and its allowances. With a `first` above 0 it takes only the pieces of split groups.
 * `anchors` are masses beyond the tree, each as its centre and mass, then its mean squared radius.
 */
export function measureKernel(forces: Forces, physics: Physics): MeasureKernel {
  const { screening } = forces;
  const { ownSoftening } = forces.system;
  const { points } = physics;
  const greatestBonus = narrowBonus * (countsOnSoftening(forces) ? softenedShare : 1);
  return kernel('measureGroups', parametersOf(physics, ownSoftening), (args, thread) => {
    const lanes = measuringLanes(thread.capabilities);
    const id = thread.id.div(lanes).add(args.first);
    const lane = thread.id.rem(lanes);
    const isPresent = id.lt(args.counter.at(0));
    // The least of a number is the greatest of its opposite.
    const greatest = variable(
      Array.from({ length: 8 }, () => f32(-3e38)),
      'greatest',
    );
    const widened = (a: F32[], b: F32[]): F32[] => a.map((x, k) => x.max(b[k]));
    const include = (slot: U32): void => {
      const { motion, softening } = points.load(args.points, args.targets.at(slot));
      const numbers = [...motion[0].components, softening ?? args.softening].map((x) => f32(x));
      greatest.set(widened(greatest, [...numbers, ...numbers.map((x) => x.neg())]));
    };
    when(isPresent, () => {
      const { first, count } = args.groups.at(id);
      loop(first.add(lane), first.add(count), include, { step: lanes, unroll: 4 });
    });
    for (let distance = 1; distance < lanes; distance *= 2) {
      greatest.set(widened(greatest, subgroup.shuffle(greatest.get(), subgroup.lane().xor(distance))));
    }
    // The others have read the group before one writes it.
    if (lanes > 1) barrier();
    when(isPresent.and(lane.eq(0)), () => {
      const group = args.groups.at(id);
      const high = vec3f(greatest[0], greatest[1], greatest[2]);
      const low = vec3f(greatest[4], greatest[5], greatest[6]).neg();
      const lengths = vec4f(greatest[7].neg(), greatest[3], 0, 0);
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
        const pulling = screening ? excessMass(mass, squaredRadius, screening) : mass;
        pull.set(pull.max(pulling.div(dot(farthest, farthest, squaredRadius.add(square(softening))).max(1e-30))));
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
            f32(args.moments.at(ancestor)[halfTrace].mul(2)),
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
      // Most of a group's targets are well inside its box, and so have less error than it allows. A piece has no such slack.
      const slack = select(args.first.gt(0), f32(group.count).div(groupSize).sqrt(), 1);
      const tolerance = square(square(args.theta)).mul(args.theta).mul(errorScale).mul(slack);
      const totalMass = f32(points.load(args.points, args.n).mass).max(args.massOfAll);
      const width = dot(halfSides, halfSides)
        .mul(pull.div(totalMass.max(1e-30)))
        .sqrt();
      const bonus = f32(greatestBonus).div(width.min(widestGroup).mul(widthPenalty).add(1));
      const box = {
        center,
        allowance: pull.mul(tolerance).mul(bonus),
        halfSides,
        farAllowance: totalMass.mul(tolerance),
      };
      args.groups.set(id, { ...group, box, lengths });
    });
  });
}
