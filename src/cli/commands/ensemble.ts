/** `virial ensemble`: evolves many independent planetary systems. */
import { type Command, InvalidArgumentError } from 'commander';
import { VirialError } from '../../errors.js';
import type { Scan, Systems } from '../../nbody/ensemble/systems.js';
import { methods } from '../../nbody/integrators/methods.js';
import type { Communicator } from '../../ranks/communicator.js';
import { onRanks } from '../device.js';
import { type FileFlags, addFileOptions, loadInput, readOptions } from '../input.js';
import { defineCommand, finite, nonNegative, positive, whole } from '../options.js';
import { measured, settleUnits } from '../quantities.js';
import type { EventFlags, IntegratorFlags, PhysicsFlags } from '../physics.js';
import { addEventOptions, addForceOptions, addPrecisionOption, eventRules } from '../physics.js';
import { type OutputFlags, addCheckpointOptions } from '../run-options.js';

interface Flags extends FileFlags, PhysicsFlags, IntegratorFlags, EventFlags, OutputFlags {
  until: number;
  clones?: number;
  jitter?: number;
  seed?: number;
  scan?: Scan[];
  megno?: boolean;
}

function addScan(text: string, earlier: Scan[] = []): Scan[] {
  const parts = /^(-?\d+):(\w+)=([^:]+):([^:]+):([^:]+)$/.exec(text.replaceAll(' ', ''));
  if (!parts) throw new InvalidArgumentError('Give ID:ELEMENT=FROM:TO:COUNT, as in 2:a=1.2:1.6:100.');
  const [, id, element, from, to, count] = parts;
  return [...earlier, { id: BigInt(id), element, from: finite(from), to: finite(to), count: whole(count) }];
}

/** This rank's run of the systems' bodies. */
async function loadSystems(input: string, flags: Flags, communicator: Communicator): Promise<Systems> {
  const { clones, scanned } = await import('../../nbody/ensemble/systems.js');
  const { jitter, seed, scan } = flags;
  if (flags.clones === undefined && (jitter ?? seed) !== undefined)
    throw new VirialError('--jitter and --seed need --clones K');
  if (flags.clones !== undefined)
    return clones(await loadInput([input], flags), { count: flags.clones, jitter, seed }, communicator);
  if (scan) return scanned(await loadInput([input], flags), scan, communicator);
  return (await import('../../nbody/formats/files.js')).readWithSystems(input, readOptions(flags), communicator);
}

export function register(program: Command): void {
  const example = 'virial ensemble planets.csv --clones 1000 --until 1000 --megno --summary summary.csv';
  const command = defineCommand(program, 'ensemble <input>', 'Evolve many independent planetary systems', example);
  const names = methods.filter(({ forPlanets }) => forPlanets).map(({ name }) => name);
  addFileOptions(command)
    .optionsGroup('Systems (default: those of the column "system"):')
    .option('--clones <K>', "so many copies of the input's one system", whole)
    .option('--jitter <X>', 'the relative scatter of their positions and velocities (default: 1e-8)', nonNegative)
    .option('--seed <N>', 'of that scatter (default: 1)', whole)
    .addOption(
      command
        .createOption('--scan <ID:ELEMENT=FROM:TO:COUNT>', "or a grid over a body's elements; once or twice")
        .argParser(addScan)
        .conflicts('clones'),
    )
    .optionsGroup('Physics:')
    .addOption(command.createOption('--integrator <name>', 'how to step (default: hybrid)').choices(names))
    .option('--dt <X>', 'the step, which all systems share (default: chosen)', measured('time', positive));
  addEventOptions(addForceOptions(addPrecisionOption(command)))
    .optionsGroup('End and outputs:')
    .requiredOption('--until <T>', 'the end time; a system ends sooner at its first event', measured('time', finite))
    .option('--megno', 'measure how chaotic each system is')
    .option('--summary <file.csv>', "each system's outcome, which plot draws")
    .option('--out <file.csv>', 'the final bodies')
    .option('--events <file.csv>', 'the event that ended each system');
  addCheckpointOptions(command).option('--overwrite', "replace another run's checkpoint");

  command.action(async (input: string, flags: Flags) => {
    const { Ensemble } = await import('../../nbody/ensemble/ensemble.js');
    const { deal, firstSystem } = await import('../../nbody/ensemble/dealing.js');
    const { ensembleSeconds } = await import('../../nbody/run/cost.js');
    const { withOutputs } = await import('../../session/ensemble.js');
    const { driveEnsemble, withEnsembleDevice } = await import('../drive-ensemble.js');
    const { integrator: name, dt, precision, external, force: forces, megno } = flags;
    const options = { integrator: { name, dt }, precision, external, forces, events: eventRules(flags), megno };
    await onRanks((ranks) =>
      withOutputs(ranks.communicator, { ...flags, inputs: [input] }, undefined, async () => {
        const hand = deal(ranks.communicator, await loadSystems(input, flags, ranks.communicator));
        settleUnits([flags, options], hand.systems.units);
        const one = firstSystem(hand);
        const first = { ...one, system: new Float64Array(one.n) };
        const job = { cpuSeconds: () => (ensembleSeconds(first, flags.until, flags.dt) * hand.total) / one.n };
        await withEnsembleDevice(ranks, flags, hand, job, (device) =>
          driveEnsemble(Ensemble.ofHand(device, hand, options), hand, flags, flags.until),
        );
      }),
    );
  });
}
