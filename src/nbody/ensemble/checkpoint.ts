/** An ensemble's checkpoint. It is the same container as a run's: each rank writes a row for each of its bodies. */
import type { Device } from '../../device/device.js';
import { VirialError } from '../../errors.js';
import type { Communicator } from '../../ranks/communicator.js';
import { alone, barrier } from '../../ranks/communicator.js';
import { version } from '../../version.js';
import type { BodyFacts } from '../bodies/bodies.js';
import { factsOf } from '../bodies/bodies.js';
import type { Parcel } from '../distributed/parcel.js';
import type { ResumeOptions } from '../run/checkpoint/checkpoint.js';
import { resumedSettings } from '../run/checkpoint/checkpoint.js';
import type { StoredArray } from '../run/checkpoint/file.js';
import { peekAtHeader, readCheckpointFile, writeCheckpointFile } from '../run/checkpoint/file.js';
import type { BatchState } from './batch.js';
import type { Hand } from './dealing.js';
import { dealRows, handIn, parcelOfHand, undealt } from './dealing.js';
import type { SavedEnsemble } from './ensemble.js';
import { Ensemble } from './ensemble.js';
import type { StateRows } from './kinds.js';
import { kindsOf, stateByBody, stateKeys, stateRowBytes } from './kinds.js';
import type { Systems } from './systems.js';

interface Header extends Omit<SavedEnsemble, 'hand' | 'rows'> {
  readonly kind: 'ensemble';
  readonly program: string;
  readonly until?: number;
  readonly bodies: { readonly n: number };
  readonly facts: BodyFacts & Pick<Systems, 'n' | 'name' | 'parameters'>;
  /** The number of kinds, in a file of the earlier layout. Only there do the facts hold names and parameters. */
  readonly groups?: number;
}

function parcelOfSaved(hand: Hand, rows: StateRows): Parcel {
  const state = stateKeys.flatMap((key) =>
    rows[key] ? [[key, { data: rows[key], rowBytes: stateRowBytes(key) }]] : [],
  );
  return { ...parcelOfHand(hand), ...(Object.fromEntries(state) as Parcel) };
}

/** Replaces the file, whole or not at all. `until` is where the ensemble was heading. */
export async function writeEnsembleCheckpoint(path: string, ensemble: Ensemble, until?: number): Promise<void> {
  const { hand, rows, ...rest } = await ensemble.save();
  const header: Header = {
    kind: 'ensemble',
    program: `virial ${version}`,
    ...rest,
    until,
    bodies: { n: hand.total },
    facts: { ...factsOf(hand.systems), n: hand.total },
  };
  const arrays = Object.entries(parcelOfSaved(hand, rows)).map(([name, column]) => {
    const data = column.data as StoredArray['data'];
    return { name, data, width: column.rowBytes / data.BYTES_PER_ELEMENT };
  });
  await writeCheckpointFile(path, header, arrays, hand.communicator);
  // Only now has rank 0 given the file its name.
  barrier(hand.communicator);
}

export async function isEnsembleCheckpoint(path: string): Promise<boolean> {
  return ((await peekAtHeader(path))?.header as Partial<Header> | undefined)?.kind === 'ensemble';
}

const parcelOfArrays = (arrays: readonly StoredArray[]): Parcel =>
  Object.fromEntries(arrays.map(({ name, data, width }) => [name, { data, rowBytes: width * data.BYTES_PER_ELEMENT }]));

/** The earlier layout is one row, which one rank gets: all the bodies, and then the state of each kind. */
function parcelOfOneRow(communicator: Communicator, header: Header, stored: readonly StoredArray[]): Parcel {
  const arrays = Object.fromEntries(stored.map(({ name, data }) => [name, data]));
  const n = arrays.mass.length;
  const systems = { ...header.facts, ...arrays, n, name: header.facts.name?.slice(0, n) } as Systems;
  const kinds = kindsOf(systems, header);
  const states = kinds.map(
    (_, k) => Object.fromEntries(stateKeys.map((key) => [key, arrays[`${key} ${k}`]])) as BatchState,
  );
  return parcelOfSaved(undealt(communicator, systems), stateByBody(kinds, states, n, header.megno));
}

/** Gives this rank its hand, whatever number of ranks wrote the file. */
export async function readSavedEnsemble(
  path: string,
  options: ResumeOptions,
  communicator: Communicator,
): Promise<SavedEnsemble & { until?: number }> {
  const file = await readCheckpointFile(path, communicator);
  const header = file.header as Header;
  const { kind, facts, groups, run, frame, megno, time, direction, steps, until, writtenOn } = header;
  if (kind !== 'ensemble') throw new VirialError(`${path} is the checkpoint of one run, not of an ensemble`);
  const settings = resumedSettings(path, header.settings, options);
  const shared = groups === undefined ? parcelOfArrays(file.arrays) : parcelOfOneRow(communicator, header, file.arrays);
  const own = dealRows(communicator, shared);
  const rows = Object.fromEntries(stateKeys.map((key) => [key, own[key]?.data])) as StateRows;
  const hand = handIn(communicator, own, facts);
  return { run, frame, settings, megno, time, direction, steps, until, writtenOn, hand, rows };
}

/** Goes on with an ensemble. On the same device it gives the bits that the unbroken one would have. */
export async function readEnsembleCheckpoint(
  device: Device,
  path: string,
  options: ResumeOptions = {},
  communicator: Communicator = alone,
): Promise<Ensemble> {
  return Ensemble.restore(device, await readSavedEnsemble(path, options, communicator));
}
