/** The options that choose a built-in model, for `make` and for `--model`. A model's code loads only when it is made. */
import { totalmem } from 'node:os';
import type { Command } from 'commander';
import { VirialError } from '../errors.js';
import type { Bodies } from '../nbody/bodies.js';
import type { SampleOptions } from '../nbody/models/sample.js';
import { type Units, unitsNamed } from '../nbody/units.js';
import { counting, positive, whole } from './options.js';

interface Parameters {
  n?: number;
  seed?: number;
  imf?: string;
  minMass?: number;
  maxMass?: number;
  mass?: number;
  halfMassRadius?: number;
}

/** `--units` and `--G` belong to the command; a model is made to be in equilibrium under them. */
export interface ModelFlags extends Parameters {
  units?: string;
  G?: number;
}

type Parameter = keyof Parameters;

const parameters: Record<Parameter, [flag: string, description: string, parse: (text: string) => unknown]> = {
  n: ['--n <count>', 'the number of bodies', counting],
  seed: ['--seed <number>', 'the same seed gives the same bodies (default: 1)', whole],
  imf: ['--imf <name>', 'clusters: salpeter or kroupa star masses (default: equal masses)', String],
  minMass: ['--min-mass <Msun>', 'with --imf: the lightest star (default: 0.1 Salpeter, 0.08 Kroupa)', positive],
  maxMass: ['--max-mass <Msun>', 'with --imf: the heaviest star (default: 100)', positive],
  mass: ['--mass <M>', 'clusters: the total mass, in --units', positive],
  halfMassRadius: ['--half-mass-radius <R>', 'clusters: the half-mass radius, in --units', positive],
};

interface Model {
  takes: readonly Parameter[];
  defaultCount: number;
  load(): Promise<(options: Parameters & SampleOptions & { units?: Units }) => Bodies>;
}

const cluster: readonly Parameter[] = ['n', 'seed', 'imf', 'minMass', 'maxMass', 'mass', 'halfMassRadius'];

const models: Record<string, Model> = {
  plummer: {
    takes: cluster,
    defaultCount: 1024,
    load: async () => (await import('../nbody/models/plummer.js')).plummer,
  },
};

export const modelNames: readonly string[] = Object.keys(models);

export function addModelOptions(command: Command): Command {
  for (const [flag, description, parse] of Object.values(parameters)) {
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

/** Makes the named model, or only a range of its bodies. */
export async function modelFromFlags(
  name: string,
  flags: ModelFlags,
  part: Pick<SampleOptions, 'range' | 'center'> = {},
): Promise<Bodies> {
  if (!Object.hasOwn(models, name.toLowerCase())) {
    throw new VirialError(`there is no model called "${name}"; choose one of ${modelNames.join(', ')}`);
  }
  const model = models[name.toLowerCase()];
  const accepted = model.takes.map(flagOf);
  const stray = givenModelOptions(flags).find((flag) => !accepted.includes(flag));
  if (stray) {
    throw new VirialError(`${stray} does not apply to ${name}, which takes ${accepted.join(', ') || 'no parameters'}`);
  }
  const n = flags.n ?? model.defaultCount;
  const bytes = bytesPerBody * (part.range ? part.range.end - part.range.start : n);
  if (bytes > totalmem()) {
    const [needed, present] = [bytes, totalmem()].map((size) => Math.round(size / 1e9));
    throw new VirialError(
      `${n} bodies need ${needed} GB of memory and this machine has ${present}; give a smaller --n`,
    );
  }
  return (await model.load())({ ...flags, ...part, n, units: unitsFromFlags(flags) });
}

function unitsFromFlags({ units, G }: ModelFlags): Units | undefined {
  if (units !== undefined && G !== undefined) throw new VirialError('give --units or --G, not both');
  if (G !== undefined) return { name: 'custom', G };
  return units === undefined ? undefined : unitsNamed(units);
}
