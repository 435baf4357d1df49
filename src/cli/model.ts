/** The options that choose a built-in model, for `make` and for `--model`. A model's code loads only when it is made. */
import { totalmem } from 'node:os';
import { type Command, InvalidArgumentError } from 'commander';
import { VirialError } from '../errors.js';
import type { Bodies } from '../nbody/bodies/bodies.js';
import type { Ranks } from '../session/ranks.js';
import type { SampleOptions } from '../nbody/models/sample.js';
import type { SampledModel } from '../nbody/models/sampled.js';
import { type Units, unitsNamed } from '../nbody/bodies/units.js';
import { type CommonFlags, counting, finite, nonNegative, positive, whole } from './options.js';
import { measured, measuredVector, settleUnits } from './quantities.js';

interface Parameters {
  n?: number;
  seed?: number;
  imf?: string;
  minMass?: number;
  maxMass?: number;
  mass?: number;
  halfMassRadius?: number;
  binaries?: number;
  binaryA?: [number, number];
  w0?: number;
  virialRatio?: number;
  discMass?: number;
  scaleLength?: number;
  bulgeRatio?: number;
  haloRatio?: number;
  toomreQ?: number;
  massRatio?: number;
  pericenter?: number;
  eccentricity?: number;
  separation?: number;
  inclinations?: [number, number];
  pericenterArguments?: [number, number];
  asteroids?: number;
  box?: number;
  redshift?: number;
  omegaM?: number;
  omegaB?: number;
  hubble?: number;
  sigma8?: number;
  ns?: number;
  power?: string;
  fixedAmplitudes?: boolean;
}

/** `--units` and `--G` belong to the command; a model is made to be in equilibrium under them. */
export interface ModelFlags extends Parameters {
  units?: string;
  G?: number;
}

type Parameter = keyof Parameters;

export function twoAngles(text: string): number[] {
  const angles = text.split(',');
  if (angles.length !== 2) throw new InvalidArgumentError('Give two angles in degrees, such as 15,45.');
  return angles.map(finite);
}

const parameters: Record<Parameter, [flag: string, description: string, parse: (text: string) => unknown]> = {
  n: ['--n <count>', 'the number of bodies (default: 1024; disc 16384; merger and cosmo 32768)', counting],
  seed: ['--seed <number>', 'the same seed gives the same bodies (default: 1)', whole],
  imf: ['--imf <name>', 'clusters: salpeter or kroupa star masses (default: equal masses)', String],
  minMass: ['--min-mass <Msun>', 'with --imf: the lightest star (default: 0.1 Salpeter, 0.08 Kroupa)', positive],
  maxMass: ['--max-mass <Msun>', 'with --imf: the heaviest star (default: 100)', positive],
  mass: ['--mass <M>', 'clusters: the total mass, in --units', measured('mass', positive)],
  halfMassRadius: [
    '--half-mass-radius <R>',
    'clusters: the half-mass radius, in --units',
    measured('length', positive),
  ],
  binaries: ['--binaries <F>', 'clusters: the fraction of the stars that are in pairs (default: 0)', nonNegative],
  binaryA: [
    '--binary-a <MIN,MAX>',
    'with --binaries: the range of semi-major axes (default: 0.01 to 1 times 2 / n half-mass radii)',
    measuredVector('length', 2),
  ],
  w0: ['--w0 <W0>', 'king: the depth of the central potential, 0.1 to 16 (default: 6)', positive],
  virialRatio: ['--virial-ratio <Q>', 'uniform: K/|W|, 0 for a cold collapse (default: 0.5)', nonNegative],
  discMass: [
    '--disc-mass <M>',
    "galaxies: the disc's mass, in --units (default: 1, or 3e10 Msun)",
    measured('mass', positive),
  ],
  scaleLength: [
    '--scale-length <R>',
    "galaxies: the disc's scale length, in --units (default: 1, or 3 kpc)",
    measured('length', positive),
  ],
  bulgeRatio: ['--bulge-ratio <X>', "galaxies: the bulge's mass over the disc's (default: 0.25)", positive],
  haloRatio: ['--halo-ratio <X>', "galaxies: the halo's mass over the disc's (default: 6)", positive],
  toomreQ: ['--toomre-q <Q>', "galaxies: the disc's stability parameter (default: 1.5)", positive],
  massRatio: ['--mass-ratio <X>', "merger: the second galaxy's mass over the first's (default: 1)", positive],
  pericenter: ['--pericenter <R>', 'merger: the closest approach, in scale lengths (default: 4)', positive],
  eccentricity: ['--eccentricity <e>', "merger: the orbit's eccentricity (default: 1)", nonNegative],
  separation: ['--separation <R>', 'merger: the distance at the start, in scale lengths (default: 30)', positive],
  inclinations: ['--inclinations <A,B>', 'merger: the tilts of the discs, in degrees (default: 15,45)', twoAngles],
  pericenterArguments: [
    '--pericenter-arguments <A,B>',
    "merger: the angles from each disc's node to pericentre (default: 30,-30)",
    twoAngles,
  ],
  asteroids: ['--asteroids <count>', 'solar-system: massless bodies in the main belt (default: 0)', whole],
  box: ['--box <L>', 'cosmo: the side of the periodic cube, in Mpc/h (default: 50)', positive],
  redshift: ['--redshift <Z>', 'cosmo: the redshift of the start (default: 49)', nonNegative],
  omegaM: ['--omega-m <X>', 'cosmo: the density of all matter, in a flat universe (default: 0.308)', positive],
  omegaB: ['--omega-b <X>', 'cosmo: that of baryons (default: 0.0482)', positive],
  hubble: ['--hubble <h>', 'cosmo: the Hubble constant over 100 km/s/Mpc (default: 0.678)', positive],
  sigma8: ['--sigma8 <X>', "cosmo: the spectrum's amplitude (default: 0.81, or a table's own)", positive],
  ns: ['--ns <X>', 'cosmo: the primordial slope (default: 0.965)', positive],
  power: ['--power <file>', 'cosmo: a table of k in h/Mpc and P(k) at z = 0 (default: Eisenstein and Hu)', String],
  fixedAmplitudes: ['--fixed-amplitudes', 'cosmo: draw only the phases of the modes', () => true],
};

type ModelOptions = Parameters & SampleOptions & { units?: Units };
type Make = (options: ModelOptions, flags: Partial<CommonFlags>, ranks?: Ranks) => Bodies | Promise<Bodies>;

interface Model {
  takes: readonly Parameter[];
  /** The number of bodies when no option changes it. */
  n: number;
  load(): Promise<Make>;
}

const cluster: readonly Parameter[] = [
  'n',
  'seed',
  'imf',
  'minMass',
  'maxMass',
  'mass',
  'halfMassRadius',
  'binaries',
  'binaryA',
];
const galaxy: readonly Parameter[] = ['n', 'seed', 'discMass', 'scaleLength', 'bulgeRatio', 'haloRatio', 'toomreQ'];
const orbit: readonly Parameter[] = ['pericenter', 'eccentricity', 'separation', 'inclinations', 'pericenterArguments'];

const onThreads = (name: SampledModel) => async (): Promise<Make> => {
  const { drawOnThreads } = await import('../nbody/models/threads.js');
  return (options) => drawOnThreads(name, options);
};

const models: Record<string, Model> = {
  plummer: { takes: cluster, n: 1024, load: onThreads('plummer') },
  king: { takes: [...cluster, 'w0'], n: 1024, load: onThreads('king') },
  hernquist: { takes: cluster, n: 1024, load: onThreads('hernquist') },
  uniform: {
    takes: [...cluster, 'virialRatio'],
    n: 1024,
    load: onThreads('uniform'),
  },
  disc: { takes: galaxy, n: 16_384, load: onThreads('disc') },
  merger: {
    takes: [...galaxy, 'massRatio', ...orbit],
    n: 32_768,
    load: onThreads('merger'),
  },
  cosmo: {
    takes: ['n', 'seed', 'box', 'redshift', 'omegaM', 'omegaB', 'hubble', 'sigma8', 'ns', 'power', 'fixedAmplitudes'],
    n: 32_768,
    load: async () => (await import('./cosmo.js')).cosmoFromFlags,
  },
  'solar-system': {
    takes: ['asteroids', 'seed'],
    n: 9,
    load: async () => (await import('../nbody/models/solar-system.js')).solarSystem,
  },
  'figure-eight': { takes: [], n: 3, load: async () => (await import('../nbody/models/three-body.js')).figureEight },
  pythagorean: { takes: [], n: 3, load: async () => (await import('../nbody/models/three-body.js')).pythagorean },
};

export const modelNames: readonly string[] = Object.keys(models);

export function addModelOptions(command: Command): Command {
  for (const [flag, description, parse] of Object.values(parameters)) {
    if (command.options.some((option) => option.flags === flag)) continue;
    command.addOption(command.createOption(flag, description).argParser(parse).helpGroup('Model options:'));
  }
  return command;
}

/** The model options that were given, as typed. A command that reads a file instead can refuse them. */
export function givenModelOptions(flags: ModelFlags): string[] {
  return (Object.keys(parameters) as Parameter[]).filter((key) => flags[key] !== undefined).map(flagOf);
}

function flagOf(key: Parameter): string {
  return parameters[key][0].split(' ')[0];
}

/** An id, a mass, a position and a velocity. */
const bytesPerBody = 64;

function modelNamed(name: string, flags: ModelFlags): Model {
  if (!Object.hasOwn(models, name.toLowerCase())) {
    throw new VirialError(`there is no model called "${name}"; choose one of ${modelNames.join(', ')}`);
  }
  const model = models[name.toLowerCase()];
  const accepted = model.takes.map(flagOf);
  const stray = givenModelOptions(flags).find((flag) => !accepted.includes(flag));
  if (stray) {
    throw new VirialError(`${stray} does not apply to ${name}, which takes ${accepted.join(', ') || 'no parameters'}`);
  }
  return model;
}

/** The number of bodies that the model will have, found without making it. */
export function modelSize(name: string, flags: ModelFlags): number {
  const model = modelNamed(name, flags);
  return flags.n ?? model.n + (flags.asteroids ?? 0);
}

/** Makes the named model, or only a range of its bodies. */
export async function modelFromFlags(
  name: string,
  flags: ModelFlags,
  part: Pick<SampleOptions, 'range'> = {},
  ranks?: Ranks,
): Promise<Bodies> {
  const n = modelSize(name, flags);
  const bytes = bytesPerBody * (part.range ? part.range.end - part.range.start : n);
  if (bytes > totalmem()) {
    const [needed, present] = [bytes, totalmem()].map((size) => Math.round(size / 1e9));
    throw new VirialError(`${n} bodies need ${needed} GB of memory and this machine has ${present}; ask for fewer`);
  }
  const model = modelNamed(name, flags);
  // The solar system has units of its own, so only other models' flags can be settled before it is made.
  if (model.takes.includes('n')) settleUnits(flags, unitsFromFlags(flags));
  const given = Object.fromEntries(model.takes.map((key) => [key, key === 'n' ? n : flags[key]]));
  const make = await model.load();
  // A model that takes no `n` does not ask for it.
  return make(
    { ...given, ...part, units: unitsFromFlags(flags) } as ModelOptions,
    flags as Partial<CommonFlags>,
    ranks,
  );
}

export function unitsFromFlags({ units, G }: ModelFlags): Units | undefined {
  if (units !== undefined && G !== undefined) throw new VirialError('give --units or --G, not both');
  if (G !== undefined) return { name: 'custom', G };
  return units === undefined ? undefined : unitsNamed(units);
}
