/** An ensemble's checkpoint. It is the same container as a run's, whose arrays are all taken whole. */
import type { Device } from '../../device/device.js';
import { VirialError } from '../../errors.js';
import type { Communicator } from '../../ranks/communicator.js';
import { alone, barrier } from '../../ranks/communicator.js';
import { version } from '../../version.js';
import type { BodyFacts } from '../bodies/bodies.js';
import { attributeArrays, factsOf } from '../bodies/bodies.js';
import type { ResumeOptions } from '../run/checkpoint/checkpoint.js';
import { resumedSettings } from '../run/checkpoint/checkpoint.js';
import type { StoredArray } from '../run/checkpoint/file.js';
import { peekAtHeader, readCheckpointFile, writeCheckpointFile } from '../run/checkpoint/file.js';
import type { BatchState } from './batch.js';
import type { SavedEnsemble } from './ensemble.js';
import { Ensemble } from './ensemble.js';
import type { Systems } from './systems.js';

interface Header extends Omit<SavedEnsemble, 'systems' | 'states'> {
  readonly kind: 'ensemble';
  readonly program: string;
  readonly until?: number;
  /** The container divides its arrays among so many rows. */
  readonly bodies: { readonly n: 1 };
  readonly facts: BodyFacts & Pick<Systems, 'n' | 'name' | 'parameters'>;
  readonly groups: number;
}

const stateNames = ['orbits', 'twins', 'fates'] as const;

/** Replaces the file, whole or not at all. `until` is where the ensemble was heading. */
export async function writeEnsembleCheckpoint(path: string, ensemble: Ensemble, until?: number): Promise<void> {
  const { systems, states, ...rest } = await ensemble.save();
  const { n, name, parameters } = systems;
  const facts = { ...factsOf(systems), n, name, parameters };
  const header: Header = {
    kind: 'ensemble',
    program: `virial ${version}`,
    ...rest,
    until,
    bodies: { n: 1 },
    facts,
    groups: states.length,
  };
  const arrays: StoredArray[] = [];
  for (const key of [...attributeArrays, 'position', 'velocity', 'system'] as const) {
    const data = key === 'name' ? undefined : systems[key];
    if (data) arrays.push({ name: key, data, width: data.length });
  }
  states.forEach((state, k) => {
    for (const key of stateNames) arrays.push({ name: `${key} ${k}`, data: state[key], width: state[key].length });
  });
  if (ensemble.communicator.rank === 0) await writeCheckpointFile(path, header, arrays, alone);
  barrier(ensemble.communicator);
}

export async function isEnsembleCheckpoint(path: string): Promise<boolean> {
  return ((await peekAtHeader(path))?.header as Partial<Header> | undefined)?.kind === 'ensemble';
}

export async function readSavedEnsemble(
  path: string,
  options: ResumeOptions = {},
): Promise<SavedEnsemble & { until?: number }> {
  const file = await readCheckpointFile(path, alone);
  const { kind, facts, groups, run, frame, settings, megno, time, direction, steps, until, writtenOn } =
    file.header as Header;
  if (kind !== 'ensemble') throw new VirialError(`${path} is the checkpoint of one run, not of an ensemble`);
  const arrays = Object.fromEntries(file.arrays.map(({ name, data }) => [name, data]));
  const states = Array.from(
    { length: groups },
    (_, k) => Object.fromEntries(stateNames.map((key) => [key, arrays[`${key} ${k}`]])) as BatchState,
  );
  const ofBodies = Object.entries(arrays).filter(([name]) => !name.includes(' '));
  const systems = { ...facts, ...Object.fromEntries(ofBodies) } as Systems;
  return {
    run,
    frame,
    settings: resumedSettings(path, settings, options),
    megno,
    time,
    direction,
    steps,
    until,
    writtenOn,
    systems,
    states,
  };
}

/** Goes on with an ensemble. On the same device it gives the bits that the unbroken one would have. */
export async function readEnsembleCheckpoint(
  device: Device,
  path: string,
  options: ResumeOptions = {},
  communicator: Communicator = alone,
): Promise<Ensemble> {
  return Ensemble.restore(device, await readSavedEnsemble(path, options), communicator);
}
