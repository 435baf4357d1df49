/**
 * The isotropic equilibrium of a tabulated density ρ in a spherical potential well of depth Ψ (Eddington 1916), G = 1.
 *
 * Between grid points ρ is taken as linear in Ψ, which makes it a sum of ramps: ρ = Σ c_j max(Ψ - Ψ_j, 0). Eddington's
 * formula turns a ramp into f ∝ (E - Ψ_j)^-1/2, whose speeds have a closed form. So a body picks a ramp by its share of
 * the local density and draws from that; no integral is done. The c_j must not be negative: ρ must be convex in Ψ.
 */
import { VirialError } from '../../errors.js';
import type { Random } from './random.js';
import type { Sphere } from './sphere.js';
import { cellOf, interpolate, runningIntegral } from './tables.js';

/** Tables on rising radii. The depth is zero at the last one, where the density has vanished. */
export interface Profile {
  readonly radii: Float64Array;
  readonly density: Float64Array;
  /** The mass of this component within each radius. */
  readonly mass: Float64Array;
  /** Ψ, from all the mass that is present. */
  readonly depth: Float64Array;
}

export function enclosedMass(radii: Float64Array, density: Float64Array): Float64Array {
  const shells = radii.map((r, k) => 4 * Math.PI * r * r * density[k]);
  return runningIntegral(radii, shells);
}

export function wellDepth(radii: Float64Array, mass: Float64Array): Float64Array {
  const pull = radii.map((r, k) => mass[k] / (r * r));
  const rise = runningIntegral(radii, pull);
  return rise.map((value) => rise[rise.length - 1] - value);
}

/** Radii and speeds in the units of the profile. */
export function equilibrium({ radii, density, mass, depth }: Profile): Sphere {
  const cells = radii.length - 1;
  const slope = Float64Array.from(
    { length: cells },
    (_, k) => (density[k] - density[k + 1]) / (depth[k] - depth[k + 1]),
  );
  // The first cells hold next to no mass, and feel the start of the integration.
  const negligible = cellOf(mass, 1e-8 * mass[cells]);
  if (slope.some((value, k) => k > negligible && !(value <= slope[k - 1] * 1.001))) {
    throw new VirialError('these parameters have no isotropic equilibrium; choose ones nearer to the defaults');
  }
  /** The density that ramps k + 1 and beyond give at depth `here`: the line through cell k. */
  const outerRamps = (k: number, here: number): number => density[k] + slope[k] * (here - depth[k]);
  const radius = (massFraction: number): number => interpolate(mass, radii, massFraction * mass[cells]);

  return {
    halfMassRadius: radius(0.5),
    radius,
    speed(random, r) {
      let inner = cellOf(radii, r);
      const here = interpolate(radii, depth, r, inner);
      const share = random.uniform() * outerRamps(inner, here);
      let ramp = cells;
      while (ramp - inner > 1) {
        const middle = (inner + ramp) >> 1;
        if (outerRamps(middle, here) >= share) inner = middle;
        else ramp = middle;
      }
      return Math.sqrt(2 * (here - depth[ramp])) * rampSpeed(random);
    },
  };
}

/** q in (0, 1) with density q² / √(1 - q²). Then √(1 - q²) has the density of x in a uniform quarter disc. */
function rampSpeed(random: Random): number {
  for (;;) {
    const x = random.uniform();
    const y = random.uniform();
    if (x * x + y * y < 1) return Math.sqrt(1 - x * x);
  }
}

/** The equilibrium of a profile that is held by its own gravity alone, in N-body units. */
export function selfGravitating(profile: Profile): Sphere {
  const { radii, mass } = profile;
  const total = mass[mass.length - 1];
  const potentialOfInterior = radii.map((r, k) => mass[k] / r);
  const bindingEnergy = runningIntegral(mass, potentialOfInterior)[mass.length - 1];
  const virialRadius = (total * total) / (2 * bindingEnergy);
  const speedUnit = Math.sqrt(total / virialRadius);
  const sphere = equilibrium(profile);
  return {
    halfMassRadius: sphere.halfMassRadius / virialRadius,
    radius: (massFraction) => sphere.radius(massFraction) / virialRadius,
    speed: (random, r) => sphere.speed(random, r * virialRadius) / speedUnit,
  };
}
