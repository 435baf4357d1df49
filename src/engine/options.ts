/** Python's keywords are the command line's options, so both come from the same lists, with the same help. */
import { Command, type Option } from 'commander';
import type { EventFlags, IntegratorFlags, PhysicsFlags } from '../cli/physics.js';
import {
  addEventOptions,
  addGroupOptions,
  addIntegratorOptions,
  addPhysicsOptions,
  eventRules,
  physicsOptions,
} from '../cli/physics.js';
import { checkKeys } from '../keys.js';
import { unitNames } from '../nbody/bodies/units.js';
import { methods } from '../nbody/integrators/methods.js';
import type { PhysicsOptions, SimulationOptions } from '../nbody/run/options.js';

export { unitsOfSize } from '../nbody/formats/stated-units.js';

type Terms = string | string[];
type Keywords = Partial<Omit<PhysicsFlags, 'external' | 'force'>> &
  IntegratorFlags &
  EventFlags & { external?: Terms; forces?: Terms };

const ofForces = addPhysicsOptions(new Command()).options;
const ofSimulation = addEventOptions(addGroupOptions(addIntegratorOptions(addPhysicsOptions(new Command())))).options;

/** Where the library's name is not the flag's. */
const libraryNames: Partial<Record<string, string>> = { force: 'forces', omegaM: 'omegaMatter', omegaB: 'omegaBaryon' };
const keywordOf = (option: Option): string => libraryNames[option.attributeName()] ?? option.attributeName();

function check(owner: string, keywords: object, options: readonly Option[], more: readonly string[]): void {
  const names = [...options.map(keywordOf), ...more];
  checkKeys(owner, keywords, Object.fromEntries(names.map((name) => [name, true])));
}

function physicsOf({ gravity = 'auto', external, forces, ...rest }: Keywords): PhysicsOptions {
  const listOf = (terms?: Terms): string[] | undefined => (terms === undefined ? undefined : [terms].flat());
  return physicsOptions({ ...rest, gravity, external: listOf(external), force: listOf(forces) });
}

/** The library's options for `forces`, from keywords. */
export function forceOptions(keywords: Keywords): PhysicsOptions {
  check('forces()', keywords, ofForces, ['jerk', 'device', 'threads']);
  return physicsOf(keywords);
}

/** The library's options for a job that takes only `gravity`, from keywords. */
export function gravityOptions(keywords: Keywords): Pick<PhysicsOptions, 'gravity'> {
  checkKeys('boundBodies()', keywords as object, { gravity: true, softening: true, softeningKind: true, theta: true });
  return { gravity: physicsOf(keywords).gravity };
}

/** The library's options for a simulation or an ensemble, from keywords. */
export function simulationOptions(owner: string, keywords: Keywords): SimulationOptions {
  check(owner, keywords, ofSimulation, ['device', 'threads']);
  const { regime, integrator: name, dt, eta, regularize } = keywords;
  return {
    ...physicsOf(keywords),
    ...(regime && { regime }),
    ...(regularize !== undefined && { regularize }),
    integrator: { name, dt, eta },
    events: eventRules(keywords),
  };
}

interface Described {
  readonly name: string;
  readonly help: string;
  readonly choices?: readonly string[];
}

/** What may be chosen, by topic. */
export async function describeOptions(): Promise<Record<string, Described[]>> {
  const [{ addModelOptions }, { addOutputOptions }, { addFileOptions }] = await Promise.all([
    import('../cli/model.js'),
    import('../cli/run-options.js'),
    import('../cli/input.js'),
  ]);
  const described = (options: readonly Option[]): Described[] =>
    options
      .filter(({ negate }) => !negate)
      .map((option) => ({ name: keywordOf(option), help: option.description, choices: option.argChoices }));
  const outputs = described(addOutputOptions(new Command()).options);
  return {
    simulation: described(ofSimulation),
    forces: described(ofForces),
    run: outputs.filter(({ name }) => name !== 'steps'),
    models: described(addModelOptions(new Command()).options),
    read: described(addFileOptions(new Command()).options),
    integrators: methods.map(({ name, summary }) => ({ name, help: summary })),
    units: unitNames.map((name) => ({ name, help: '' })),
  };
}
