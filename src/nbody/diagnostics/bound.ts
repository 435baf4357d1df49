/**
 * The bodies that are bound to each other, by repeated unbinding.
 *
 * A pass keeps those whose energy is negative, in the field of the bodies that the last pass kept and in the frame of
 * their centre of mass. The first takes the field of all, and the frame of the core, since tidal tails may outweigh the
 * cluster and move otherwise. No external potential counts. The field is the run's own solver, given masses of zero for
 * the bodies that are out.
 *
 * The density centre of two clusters may lie between them, and move with neither. So a search that finds less than half
 * the mass is followed by another, from the most deeply bound clump, and the heavier part is taken.
 */
import type { DeviceBuffer } from '../../device/buffer.js';
import type { U32, Wide } from '../../kernel/index.js';
import { dot, f32, input, kernel, length, output, select, u32, vec3f, when } from '../../kernel/index.js';
import { clear } from '../../parallel/clear.js';
import { sumOverRanks } from '../../ranks/communicator.js';
import type { Field, Forces } from '../gravity/solver.js';
import { gridOver } from '../gravity/solver.js';
import type { Triple } from '../state/frame.js';
import { massUnit, originAt, speedUnit } from '../state/frame.js';
import type { Binary } from './binaries.js';
import type { Motions, Pairer } from './paired.js';
import { Pairing } from './paired.js';
import { summer } from './sums.js';

/** The shares of the bound mass within each of `radii`. */
const boundFractions: readonly number[] = [0.1, 0.5, 0.9];

/** In the user's units. With no bound bodies the mass and the count are 0, and the rest is NaN. */
export interface BoundPart {
  readonly mass: number;
  /** With the test particles that they hold. */
  readonly count: number;
  /** Of their centre of mass. */
  readonly position: Triple;
  readonly velocity: Triple;
  /** K / |W| of their own motion and gravity. */
  readonly virialRatio: number;
  /** About the density centre, or if that lies outside them about `position`; for each of `boundFractions`. */
  readonly radii: number[];
}

/** Where the search starts, in the user's units. */
export interface Core {
  readonly center: Triple;
  readonly coreRadius: number;
  /** Unless gravity is softened, each of these is bound or not as a whole, with its companions. */
  readonly binaries?: readonly Binary[];
}

/** In so many passes a body may come back, which mends a poor first frame. From then on the set only shrinks. */
const openPasses = 3;
/** The search ends when a pass moves no more than this share of the bodies, which is about a tree's error. */
const settledShare = 1e-4;

/** The clump is halved so many times, along each axis in turn, while it has enough bodies to give a velocity. */
const halvings = 6;
const leastClump = 24;
/** The density centre lies outside a bound part whose centre of mass is this share of the half-mass radius from it. */
const offCenter = 0.8;

/** In internal units. */
interface Members {
  readonly mass: number;
  readonly count: number;
  /** Those that the last pass let in or out. */
  readonly moved: number;
  readonly position: Triple;
  readonly velocity: Triple;
  readonly kinetic: number;
  readonly potential: number;
}

/** The bits of a body's mark. */
const isIn = 1;
const hasMoved = 2;

export class Unbinding {
  /** Each body's mark, and its properties with no mass if it is out. */
  private readonly marks: DeviceBuffer<U32>;
  private readonly kept: DeviceBuffer<Wide[]>;
  private keptField?: Field;
  private readonly pairing: Pairing;
  private readonly markCore;
  private readonly markBox;
  private readonly sumEnclosed;
  /** By the type of the potential, which for the first pass may be another. */
  private readonly passes = new Map<string, ReturnType<Unbinding['passFor']>>();

  constructor(private readonly forces: Forces) {
    const { system } = forces;
    const { scope, properties, vector, wide, n } = system;
    this.pairing = new Pairing(system);
    this.marks = scope.buffer(u32, n);
    this.kept = scope.buffer(properties.type, n);
    const about = { position: input(vector), center: vector };
    const ofCore = { ...about, marks: output(u32), radius: wide, n: u32 };
    this.markCore = kernel('markCore', ofCore, (args, { id }) => {
      when(id.lt(args.n), () =>
        args.marks.set(id, u32(length(args.position.at(id).sub(args.center)).gt(args.radius).not())),
      );
    });
    const ofBox = { position: input(vector), marks: output(u32), low: vec3f, high: vec3f, n: u32 };
    this.markBox = kernel('markBox', ofBox, (args, { id }) => {
      when(id.lt(args.n), () => {
        const { components } = args.position.at(id).map(f32);
        const within = components.map((x, axis) =>
          x.ge(args.low.components[axis]).and(x.lt(args.high.components[axis])),
        );
        args.marks.set(id, u32(within.reduce((a, b) => a.and(b))));
      });
    });
    const trials = { ...about, kept: input(properties.type), inner: f32, middle: f32, outer: f32 };
    this.sumEnclosed = summer(system, 'sumEnclosed', trials, 3, (args, place) => {
      const distance = length(args.position.at(place).sub(args.center).map(f32));
      const [mass] = args.kept.at(place);
      return [args.inner, args.middle, args.outer].map((radius) => select(distance.le(radius), mass, wide(0)));
    });
  }

  /** The kernels of a pass: one marks the bodies, and one sums over those that are marked. */
  private passFor({ type }: Field['values']): {
    mark(motions: Motions, drift: Triple, from: 'all' | 'any' | 'members'): void;
    sum(potential: Field['values'], marked?: DeviceBuffer<U32>): Promise<Members>;
  } {
    const { marks, kept } = this;
    const { system } = this.forces;
    const { device, position, velocity, properties, vector, wide, n } = system;
    const state = { velocity: input(vector), properties: input(properties.type), potential: input(type) };
    const outputs = { marks: output(u32), kept: output(properties.type) };
    const given = { drift: vector, wereAllIn: u32, mayReturn: u32, n: u32 };
    const markBound = kernel('markBound', { ...state, ...outputs, ...given }, (args, { id }) => {
      when(id.lt(args.n), () => {
        const motion = args.velocity.at(id).sub(args.drift);
        const energy = dot(motion, motion)
          .mul(0.5)
          .add(wide(args.potential.at(id)[0]));
        const wasIn = args.marks.at(id).and(isIn).or(args.wereAllIn);
        const stays = energy.lt(0).and(wasIn.or(args.mayReturn).ne(0));
        const [mass, ...rest] = args.properties.at(id);
        args.marks.set(id, u32(stays).or(u32(stays).xor(wasIn).mul(hasMoved)));
        args.kept.set(id, [select(stays, mass, wide(0)), ...rest]);
      });
    });
    const summed = { ...state, position: input(vector), marks: input(u32) };
    const sumMembers = summer(system, 'sumMembers', summed, 11, (args, place) => {
      const mark = args.marks.at(place);
      const flag = (bit: number): Wide => select(mark.and(bit).ne(0), wide(1), wide(0));
      const mass = args.properties.at(place)[0].mul(flag(isIn));
      const v = args.velocity.at(place);
      const energies = [dot(v, v).mul(0.5), wide(args.potential.at(place)[0]).mul(0.5)];
      const perUnitMass = [...energies, ...args.position.at(place).components, ...v.components];
      return [mass, flag(isIn), flag(hasMoved), ...perUnitMass.map((value) => value.mul(mass))];
    });
    return {
      mark(motions, drift, from) {
        const rule = { wereAllIn: Number(from === 'all'), mayReturn: Number(from !== 'members') };
        device.launch(markBound, gridOver(n), { ...motions, properties, marks, kept, drift, ...rule, n });
      },
      async sum(potential, marked = marks) {
        const own = await sumMembers(n, { position, velocity, properties, potential, marks: marked });
        const sums = sumOverRanks(system.communicator, own);
        const [mass, count, moved, motion, binding] = sums;
        const mean = (at: number): Triple => [0, 1, 2].map((axis) => sums[at + axis] / mass) as Triple;
        const kinetic = motion - (mass * Math.hypot(...mean(8)) ** 2) / 2;
        return { mass, count, moved, position: mean(5), velocity: mean(8), kinetic, potential: binding };
      },
    };
  }

  private passWith(potential: Field['values']): ReturnType<Unbinding['passFor']> {
    const pass = this.passes.get(potential.type.label) ?? this.passFor(potential);
    this.passes.set(potential.type.label, pass);
    return pass;
  }

  private async potentialOfKept(): Promise<Field['values']> {
    const { forces } = this;
    const system = { ...forces.system, properties: this.kept, equalMasses: false };
    this.keptField ??= forces.gravity({ ...forces, system }, ['potential']);
    await this.keptField.evaluate();
    return this.keptField.values;
  }

  private inBall(ofAll: Field['values'], center: Triple, radius: number): Promise<Members> {
    const { device, position, n } = this.forces.system;
    device.launch(this.markCore, gridOver(n), { position, center, marks: this.marks, radius, n });
    return this.passWith(ofAll).sum(ofAll);
  }

  private async inBox(
    ofAll: Field['values'],
    low: Triple,
    high: Triple,
  ): Promise<Members & { low: Triple; high: Triple }> {
    const { device, scope, position, n } = this.forces.system;
    const marks = scope.scratch.buffer('clump marks', u32, n);
    device.launch(this.markBox, gridOver(n), { position, marks, low, high, n });
    return { ...(await this.passWith(ofAll).sum(ofAll, marks)), low, high };
  }

  /** Cuts the bodies at their centre of mass again and again, and keeps the side with more binding energy. */
  private async deepestClump(ofAll: Field['values'], all: Members & { low: Triple; high: Triple }): Promise<Members> {
    let clump = all;
    for (let cut = 0; cut < halvings && (cut < 3 || clump.count > leastClump); cut++) {
      const axis = cut % 3;
      const { low, high, position } = clump;
      const below = await this.inBox(ofAll, low, high.with(axis, position[axis]) as Triple);
      const above = await this.inBox(ofAll, low.with(axis, position[axis]) as Triple, high);
      const deeper = below.potential < above.potential ? below : above;
      if (deeper.mass > 0) clump = deeper;
    }
    return clump;
  }

  /** Leaves the marks of the part that it gives. */
  private async heaviestPart(ofAll: Field['values'], center: Triple, radius: number, paired: Pairer): Promise<Members> {
    const core = await this.inBall(ofAll, center, radius);
    const first = await this.search(ofAll, core, paired);
    const all = await this.inBox(ofAll, [-3e38, -3e38, -3e38], [3e38, 3e38, 3e38]);
    if (!(2 * first.mass < all.mass)) return first;
    const clump = await this.deepestClump(ofAll, all);
    // A clump that moves with the part is in it.
    const speed = Math.hypot(...clump.velocity.map((v, axis) => v - first.velocity[axis]));
    if (first.mass * speed ** 2 < -first.potential) return first;
    const second = await this.search(ofAll, clump, paired);
    return second.mass >= first.mass ? second : this.search(ofAll, core, paired);
  }

  /** Unbinds, starting in the frame of some bodies. */
  private async search(ofAll: Field['values'], seed: Members, paired: Pairer): Promise<Members> {
    let members = seed;
    let potential = ofAll;
    for (let count = 0; members.mass > 0; count++) {
      const pass = this.passWith(potential);
      const motions = paired(potential, potential === ofAll ? this.forces.system.properties : this.kept);
      pass.mark(motions, members.velocity, count === 0 ? 'all' : count < openPasses ? 'any' : 'members');
      members = await pass.sum(potential);
      // The first pass is never the last, as its frame was only the core's.
      if (count > 0 && members.moved <= settledShare * members.count) break;
      if (members.moved > 0 && members.mass > 0) potential = await this.potentialOfKept();
    }
    return members;
  }

  /** Bisects on the bits of float32, which are in the order of its numbers. That needs no sort, and so spans ranks. */
  private async radiiAbout(center: Triple, mass: number): Promise<number[]> {
    const { position, communicator, n } = this.forces.system;
    const bits = new Uint32Array(3);
    const trials = new Float32Array(bits.buffer);
    for (let bit = 2 ** 30; bit >= 2 ** 6; bit /= 2) {
      bits.forEach((known, k) => (bits[k] = known + bit));
      const [inner, middle, outer] = trials.map((radius) => (Number.isFinite(radius) ? radius : 3e38));
      const own = await this.sumEnclosed(n, { position, center, kept: this.kept, inner, middle, outer });
      const enclosed = sumOverRanks(communicator, own);
      boundFractions.forEach((fraction, k) => (bits[k] -= enclosed[k] >= fraction * mass * (1 - 1e-11) ? bit : 0));
    }
    return [...trials];
  }

  private async radiiOf({ mass, position }: Members, center: Triple): Promise<number[]> {
    const radii = await this.radiiAbout(center, mass);
    const apart = Math.hypot(...position.map((x, axis) => x - center[axis]));
    return apart > offCenter * radii[boundFractions.indexOf(0.5)] ? this.radiiAbout(position, mass) : radii;
  }

  /** `potential` is that of all bodies, which the device must hold at the user's `time`. */
  async measure(time: number, potential: Field['values'], core: Core): Promise<BoundPart> {
    const { system, softening } = this.forces;
    const { frame, scope, communicator, ownSoftening } = system;
    const binaries = softening > 0 || ownSoftening || communicator.size > 1 ? [] : (core.binaries ?? []);
    const origin = originAt(frame, time);
    const center = core.center.map((x, axis) => (x - origin[axis]) / frame.length) as Triple;
    // The core radius is a mean of distances from the centre, so twice that holds some body.
    const members = await scope.within(async (own) =>
      this.heaviestPart(
        potential,
        center,
        (2 * core.coreRadius) / frame.length,
        await this.pairing.pairerFor(binaries, own),
      ),
    );
    const isEmpty = !(members.mass > 0);
    if (isEmpty) clear(system.device, this.marks);
    const radii = isEmpty ? boundFractions.map(() => NaN) : await this.radiiOf(members, center);
    return {
      mass: members.mass * massUnit(frame),
      count: isEmpty ? 0 : members.count,
      position: members.position.map((x, axis) => origin[axis] + x * frame.length) as Triple,
      velocity: members.velocity.map((v, axis) => frame.drift[axis] + v * speedUnit(frame)) as Triple,
      virialRatio: isEmpty ? NaN : members.kinetic / -members.potential,
      radii: radii.map((radius) => radius * frame.length),
    };
  }

  /** After `measure`: 1 for each bound body and 0 for the rest, in the user's order. */
  async membership(): Promise<Uint8Array> {
    const marks = await this.forces.system.table.download(this.marks, 1, { scale: 1 });
    return Uint8Array.from(marks, (mark) => mark & isIn);
  }
}
