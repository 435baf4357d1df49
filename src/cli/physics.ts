/** The options that say how bodies pull on each other, and how they are stepped. */
import { type Command, InvalidArgumentError } from 'commander';
import type { Device } from '../device/device.js';
import { type Bodies, type Regime, regimes } from '../nbody/bodies/bodies.js';
import { collisionRules } from '../nbody/events/events.js';
import { methodNames, methods } from '../nbody/integrators/methods.js';
import type { EventRules } from '../nbody/integrators/stepper.js';
import type { Gravity, PhysicsOptions, SofteningLengths } from '../nbody/run/options.js';
import { softeningKinds, solverNames } from '../nbody/run/options.js';
import type { ForceSettings } from '../nbody/run/settings.js';
import { type Units, unitsNamed } from '../nbody/bodies/units.js';
import { counting, nonNegative, positive, whole } from './options.js';
import { measured } from './quantities.js';

export interface PhysicsFlags {
  softening?: SofteningLengths;
  softeningKind?: (typeof softeningKinds)[number];
  gravity: Gravity['solver'];
  theta?: number;
  box?: number;
  mesh?: number;
  precision?: PhysicsOptions['precision'];
  external?: string[];
  force?: string[];
}

export interface IntegratorFlags {
  regime?: Regime;
  integrator?: string;
  dt?: number;
  eta?: number;
  regularize?: boolean;
}

const lengthOrZero = measured('length', nonNegative);

function softeningLengths(text: string): SofteningLengths {
  if (text.toLowerCase() === 'own') return 'own';
  if (!text.includes('=')) return lengthOrZero(text);
  const pairs = text.split(',').map((pair) => pair.split('='));
  if (pairs.some((pair) => pair.length !== 2))
    throw new InvalidArgumentError('Give TYPE=LENGTH for each type, as in 1=1.0,2=0.4.');
  return Object.fromEntries(pairs.map(([type, length]) => [whole(type), lengthOrZero(length)]));
}

const repeated = (text: string, earlier: string[] = []): string[] => [...earlier, text];

export function addPrecisionOption(command: Command): Command {
  const description = "a pair's arithmetic (default: the fastest that does not spoil the result)";
  return command.addOption(
    command.createOption('--precision <kind>', description).choices(['single', 'mixed', 'double']),
  );
}

export function addPhysicsOptions(command: Command): Command {
  addPrecisionOption(command.optionsGroup('Physics:'))
    .option(
      '--softening <E>',
      "a length; one for each type, as in 1=1.0,2=0.4; or own, for the file's",
      softeningLengths,
    )
    .addOption(
      command
        .createOption('--softening-kind <kind>', 'the law at short range (default: plummer)')
        .choices(softeningKinds),
    )
    .addOption(
      command
        .createOption('--gravity <solver>', 'auto takes the faster, or in a box treepm')
        .choices(solverNames)
        .default('auto'),
    )
    .option('--theta <X>', "the tree's opening angle, from 0 (exact) to 1", nonNegative)
    .option('--box <L>', 'a periodic cube from 0 to L (default: that of a cosmological file)', positive)
    .option('--mesh <M>', 'cells along a side of the box (default: two for each mean spacing)', counting);
  return addForceOptions(command);
}

export function addForceOptions(command: Command): Command {
  return command
    .option(
      '--external <potential>',
      'a potential, such as milky-way, nfw:mass=10,a=20, bar or satellite; may be repeated',
      repeated,
    )
    .option(
      '--force <force>',
      'a further force, such as relativity, j2:j2=J,radius=R, migration:id=I,a=TA,e=TE, radiation:beta=B, friction or drag:time=T; may be repeated',
      repeated,
    );
}

export function addIntegratorOptions(command: Command): Command {
  const regime = 'what the bodies are, which sets the defaults (default: found from them)';
  const integrator = 'how to step (default: by the regime; leapfrog with --dt or --steps)';
  const list = methods.map(({ name, summary }) => `  ${name.padEnd(14)} ${summary}`);
  return command
    .optionsGroup('Physics:')
    .addOption(command.createOption('--regime <name>', regime).choices(regimes))
    .addOption(command.createOption('--integrator <name>', integrator).choices(methodNames()))
    .option(
      '--dt <X>',
      'the step; for Hermite and ias15 the largest (default: chosen, or a step for each body)',
      measured('time', positive),
    )
    .option('--eta <X>', "the accuracy of steps for each body (default: the integrator's)", positive)
    .addHelpText('after', ['', 'Integrators:', ...list].join('\n'));
}

export function addGroupOptions(command: Command): Command {
  return command
    .option('--regularize', 'take binaries and close encounters as groups (default: for stars, under Hermite)')
    .option('--no-regularize', 'follow every orbit with block steps');
}

export type EventFlags = EventRules;

export function addEventOptions(command: Command): Command {
  const collisions = 'what bodies do whose distance is the sum of their radii';
  return command
    .optionsGroup('Events:')
    .addOption(command.createOption('--collisions <rule>', collisions).choices(collisionRules))
    .option('--escape <R>', 'remove a body beyond R from the centre of mass', measured('length', positive))
    .option('--encounter <D>', 'record each pass closer than D', measured('length', positive));
}

export const eventRules = ({ collisions, escape, encounter }: EventFlags): EventRules => ({
  collisions,
  escape,
  encounter,
});

export function physicsOptions(flags: PhysicsFlags): PhysicsOptions {
  const { gravity, theta, box, mesh, softening, softeningKind, precision, external, force } = flags;
  return {
    gravity: { solver: gravity, theta, mesh, softening, softeningKind },
    box,
    precision,
    external,
    forces: force,
  };
}

export const short = (value: number, digits = 6): string => String(Number(value.toPrecision(digits)));

export const withUnit = (number: string, unit?: string): string => (unit ? `${number} ${unit}` : number);

export const describeUnits = ({ name, G }: Units): string => `${name} units (G = ${short(G)})`;

/** What a job is about to do, in two lines. */
export function describeForces(
  device: Device,
  bodies: Pick<Bodies, 'n' | 'softening'> & { units?: Units },
  settings: ForceSettings,
  ranks = 1,
): string {
  const { gravity, theta, softening, softeningKind, precision, external, forces, unsoftenedFrom } = settings;
  const spared = unsoftenedFrom === undefined ? '' : ` but for masses from ${short(unsoftenedFrom, 3)}`;
  const lengths =
    typeof softening === 'object'
      ? Object.entries(softening)
          .map((pair) => pair.join('='))
          .join(',')
      : softening;
  const unused = softening === 0 && bodies.softening ? " (--softening own takes the file's)" : '';
  const parts = [
    `${gravity} gravity${theta === undefined ? '' : ` (theta ${theta})`}`,
    ...(settings.space ? [`a ${settings.mesh}³ mesh on a box of ${short(settings.space.box)}`] : []),
    softening === 0 ? `no softening${unused}` : `${String(softeningKind)} softening ${lengths}${spared}`,
    ...external.map((potential) => `external ${String(potential)}`),
    ...forces.map((force) => `force ${String(force)}`),
    `${precision} precision`,
  ];
  const units = describeUnits(bodies.units ?? unitsNamed('nbody'));
  return `${bodies.n.toLocaleString('en')} bodies in ${units}, on ${ranks > 1 ? `${ranks} ranks of ` : ''}${device.name} (${device.backend})\n${parts.join(', ')}`;
}
