/**
 * The structure of a cluster: its centre, core and Lagrangian radii, binaries and escapers, in O(N log N) on the device.
 * Sums are wide and in a fixed order, so the bits are the same on every run. Buffers that grow with N live only during
 * `measure`; the rest are freed with the system.
 */
import type { DeviceBuffer } from '../../device/buffer.js';
import { VirialError } from '../../errors.js';
import type { Wide } from '../../kernel/index.js';
import type { Triple } from '../state/frame.js';
import { originAt } from '../state/frame.js';
import type { System } from '../state/system.js';
import type { Binary } from './binaries.js';
import { binaryFinder } from './binaries.js';
import { surveyor, weighers } from './density.js';
import type { EscaperCounter } from './escapers.js';
import { escaperCounter } from './escapers.js';
import { lagrangianFractions, radiusFinder } from './lagrangian.js';
import { memberCount } from './members.js';
import { neighborFinder, neighborhood } from './neighbors.js';

export type { Binary };
export { lagrangianFractions };

/** Positions and lengths are in the user's units. */
export interface StructureReport {
  /** The density centre; with fewer than seven massive bodies, the centre of mass. */
  readonly center: Triple;
  readonly coreRadius: number;
  /** About `center`, one for each of `lagrangianFractions`. */
  readonly lagrangianRadii: number[];
  readonly binaries: Binary[];
  /** Bodies with positive energy, farther from `center` than ten half-mass radii of the others, or less as those dwindle. */
  readonly escapers: number;
  /** Bodies whose search for neighbours was cut short. If it is 0, nothing in the report is an estimate. */
  readonly inexactNeighbors: number;
}

export class Structure {
  private readonly findNeighbors;
  private readonly findBinaries;
  private readonly findRadii;
  private readonly survey;
  private readonly weigh;
  /** By the type of the potential, which follows the precision of the run. */
  private readonly escaperCounters: Record<string, EscaperCounter | undefined> = {};

  constructor(private readonly system: System) {
    this.findNeighbors = neighborFinder(system);
    this.findBinaries = binaryFinder(system);
    this.findRadii = radiusFinder(system);
    this.survey = surveyor(system);
    this.weigh = weighers(system);
  }

  /**
   * Measures the state as it is on the device, which must be that of the user's `time` and stay so until this is done.
   * `potential` holds, for each body, that of the bodies' own gravity in internal units.
   */
  async measure(time: number, potential: DeviceBuffer<Wide[]>): Promise<StructureReport> {
    const { system } = this;
    if (potential.length < system.n)
      throw new VirialError(`${system.n} bodies have only ${potential.length} potentials`);
    return system.scope.within(async (scope) => {
      const neighborhoods = scope.buffer(neighborhood, memberCount(system));
      await this.findNeighbors(neighborhoods);
      const { leastReach, inexact } = await this.survey(neighborhoods);
      const middle = await this.weigh.middle(neighborhoods, leastReach);
      const radii = await this.findRadii(middle.center, lagrangianFractions);
      const coreRadius = await this.weigh.coreRadius(neighborhoods, middle);
      const countEscapers = (this.escaperCounters[potential.type.label] ??= escaperCounter(
        system,
        potential,
        this.findRadii,
      ));
      const escapers = await countEscapers(neighborhoods, middle, radii[lagrangianFractions.indexOf(0.5)], potential);
      const { length } = system.frame;
      return {
        center: originAt(system.frame, time).map((origin, axis) => origin + length * middle.center[axis]) as Triple,
        coreRadius: length * coreRadius,
        lagrangianRadii: radii.map((radius) => length * radius),
        binaries: await this.findBinaries(neighborhoods),
        escapers,
        inexactNeighbors: inexact,
      };
    });
  }
}
