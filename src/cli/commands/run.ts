/** `virial run`: evolves bodies. */
import type { Command } from 'commander';
import type { SimulationOptions } from '../../nbody/run/options.js';
import { isComoving, suitingSteps } from '../box.js';
import { onRanks } from '../device.js';
import { showFirst } from '../help.js';
import { type InputFlags, addInputOptions } from '../input.js';
import { withBodiesOnDevice } from '../job.js';
import { defineCommand } from '../options.js';
import type { EventFlags, IntegratorFlags, PhysicsFlags } from '../physics.js';
import {
  addEventOptions,
  addGroupOptions,
  addIntegratorOptions,
  addPhysicsOptions,
  eventRules,
  physicsOptions,
} from '../physics.js';
import { type OutputFlags, addOutputOptions } from '../run-options.js';
import { type TechniqueFlags, addTechniqueOption, withTechnique } from '../technique.js';

type RunFlags = InputFlags & PhysicsFlags & IntegratorFlags & EventFlags & OutputFlags & TechniqueFlags;

async function simulationOptions(flags: RunFlags): Promise<SimulationOptions> {
  const { regime, dt, eta, steps, regularize } = flags;
  const options = { ...(await withTechnique(physicsOptions(flags), flags)), regime, events: eventRules(flags) };
  const { planetWorkIn } = await import('../../nbody/run/method-choice.js');
  const counted = planetWorkIn(options) ? 'hybrid' : 'leapfrog';
  const name = flags.integrator ?? (steps !== undefined && eta === undefined ? counted : undefined);
  return { ...options, regularize, integrator: { name, dt, eta } };
}

export function register(program: Command): void {
  const example = 'virial run --model plummer --n 4096 --until 1 --out end.csv';
  const command = defineCommand(program, 'run', 'Evolve bodies from files or a model', example);
  addTechniqueOption(
    addInputOptions(
      addEventOptions(addPhysicsOptions(addGroupOptions(addIntegratorOptions(addOutputOptions(command))))),
    ),
  );
  showFirst(command, [
    '--model',
    '--n',
    '--until',
    '--out',
    '--plot',
    '--every',
    '--log',
    '--snapshots',
    '--checkpoint',
    '--view',
  ]);
  command.action(async (inputs: string[], flags: RunFlags) => {
    const { drive, withSession } = await import('../drive.js');
    const options = await simulationOptions(flags);
    await onRanks((ranks) =>
      withSession(flags, inputs, ranks.communicator, async (session) => {
        await session.requireUnused();
        await withBodiesOnDevice(ranks, inputs, flags, options, async (device, takeBodies) => {
          const simulation = await ranks.simulation(device, suitingSteps(takeBodies(), flags.steps), options);
          const { time, dynamicalTime } = simulation;
          const until = isComoving(simulation) ? Math.max(time, 1) : time + Number(dynamicalTime.toPrecision(1));
          await drive(session, simulation, flags, { until });
        });
      }),
    );
  });
}
