/**
 * What the spherical, isotropic models share: star masses, and the scaling from N-body units (G = M = 1, E = -1/4;
 * Heggie & Mathieu 1986) to a chosen mass and size. A model supplies only its radii and speeds.
 */
import { VirialError } from '../../errors.js';
import type { KeysOf } from '../../keys.js';
import type { Bodies } from '../bodies/bodies.js';
import { checkUnits, solarMass, type Units, unitsNamed } from '../bodies/units.js';
import { type BinaryOptions, pairingOf } from './binaries.js';
import { massFunction, type MassFunctionOptions } from './imf.js';
import { Random } from './random.js';
import { checkPositive, checkSample, type DrawnBody, sample, sampleKeys, type SampleOptions } from './sample.js';

export interface SphereOptions extends SampleOptions, MassFunctionOptions, BinaryOptions {
  /** Default: N-body units. Physical units need `halfMassRadius`, and `mass` or `imf`. */
  units?: Units;
  /** The total mass, in `units`. Default 1; with `imf` in physical units, n times the mean star's. */
  mass?: number;
  /** The radius that holds half of the mass, in `units`. Default: the one that makes the virial radius 1. */
  halfMassRadius?: number;
}

export const sphereKeys: KeysOf<SphereOptions> = {
  ...sampleKeys,
  imf: true,
  minMass: true,
  maxMass: true,
  units: true,
  mass: true,
  halfMassRadius: true,
  binaries: true,
  binaryA: true,
};

/** A model in N-body units. */
export interface Sphere {
  readonly halfMassRadius: number;
  /** The radius that holds this fraction of the mass. */
  radius(massFraction: number): number;
  speed(random: Random, radius: number): number;
}

export function sampleSphere(options: SphereOptions, sphere: Sphere): Bodies {
  const { n, halfMassRadius, units = unitsNamed('nbody') } = options;
  checkUnits(units);
  checkPositive({ mass: options.mass, 'half-mass radius': halfMassRadius });
  const stars = massFunction(options);
  if (units.si && (halfMassRadius === undefined || (options.mass === undefined && !stars))) {
    throw new VirialError(`a cluster in ${units.name} units needs --half-mass-radius, and --mass or --imf`);
  }
  const mass = options.mass ?? (stars && units.si ? (n * stars.mean * solarMass) / units.si.mass : 1);
  const lengthScale = halfMassRadius === undefined ? 1 : halfMassRadius / sphere.halfMassRadius;
  const speedScale = Math.sqrt((units.G * mass) / lengthScale);

  checkSample(options);
  const pairing = pairingOf(options, lengthScale * sphere.halfMassRadius, units.G);
  const drawMass = (random: Random): number => (stars ? stars.quantile(random.uniform()) : mass / n);

  /** The star, or the centre of mass of its pair. Gives the masses of such a pair. */
  function drawCenter(random: Random, body: DrawnBody, index: number): [number, number] | undefined {
    const isPaired = index < pairing.end;
    if (isPaired) random.seek(index - (index % 2));
    const radius = sphere.radius(random.uniform());
    random.isotropic(lengthScale * radius, body.position);
    random.isotropic(speedScale * sphere.speed(random, radius), body.velocity);
    body.mass = drawMass(random);
    if (!isPaired) return undefined;
    const masses: [number, number] = [body.mass, drawMass(random)];
    body.mass = masses[index % 2];
    return masses;
  }

  /** Drawn masses are scaled to their total at the end, but a pair's orbit needs them at once. */
  function massScale(): number {
    const random = new Random(options.seed ?? 1);
    const body = { mass: 0, type: 0, position: new Float64Array(3), velocity: new Float64Array(3) };
    let drawn = 0;
    for (let index = 0; index < n; index++) {
      random.seek(index);
      drawCenter(random, body, index);
      drawn += body.mass;
    }
    return mass / drawn;
  }
  const scale = stars && pairing.end > 0 ? massScale() : 1;

  const bodies = sample(options, {
    totalMass: stars ? mass : undefined,
    draw(random, body, index) {
      const masses = drawCenter(random, body, index);
      if (masses) pairing.place(random, body, [scale * masses[0], scale * masses[1]], index % 2 === 1);
    },
  });
  // Equal masses may be stars or samples of a smooth mass, so by themselves they state no regime.
  return stars || pairing.end > 0 ? { ...bodies, units, regime: 'collisional' } : { ...bodies, units };
}
