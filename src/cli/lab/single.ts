/** `virial lab TECHNIQUE --out` and `--until`: one technique on one device, for its result. */
import type { Device } from '../../device/device.js';
import { RunError } from '../../errors.js';
import { csvChunks } from '../../io/csv.js';
import { checkWritable, writeAtomically } from '../../io/files.js';
import { isWrong, measure } from '../../lab/compare.js';
import { evolveWith } from '../../lab/nbody/evolve.js';
import type { ForceTechnique, NbodyInput } from '../../lab/nbody/force-technique.js';
import { requireFit } from '../../lab/technique.js';
import { outputFormat, writeBodies } from '../../nbody/formats/files.js';
import { withDevice } from '../device.js';
import { short } from '../physics.js';
import { note, report, table } from '../report.js';
import { deviceFor, forceTechniqueNamed } from '../technique.js';
import { spellSeconds } from './comparison.js';
import type { Request } from './flags.js';
import { loadOwnBodies } from './flags.js';

async function accelerate(
  { flags, problem, options }: Request,
  technique: ForceTechnique,
  device: Device,
  input: NbodyInput,
  out: string,
): Promise<void> {
  const { n, id } = input.bodies;
  const { row, result } = await measure(problem, { technique, options, device }, input, n);
  const { seconds = 0, speed = 0, error = 0 } = row;
  if (isWrong(row)) throw new RunError(`${row.technique} is ${row.reason}; float32 may be too coarse for these bodies`);
  const rowOf = (body: number): (number | bigint)[] => [id[body], ...[0, 1, 2].map((axis) => result[3 * body + axis])];
  await writeAtomically(out, csvChunks(['id', 'ax', 'ay', 'az'], n, rowOf));
  const rows = [
    ['time', `${spellSeconds(seconds)}, ${speed.toExponential(2)} ${problem.unit}`],
    ['error', error.toExponential(1)],
    ['out', out],
  ];
  report(flags, row, table(rows));
}

async function evolve(
  { flags, options }: Request,
  technique: ForceTechnique,
  device: Device,
  input: NbodyInput,
  until: number,
): Promise<void> {
  const { bodies, steps, energy } = await evolveWith(technique, device, input, { ...flags, until }, options);
  if (flags.out !== undefined) await writeBodies(flags.out, bodies, { onNote: note });
  const rows = [
    ['time', `${short(until, 12)}, after ${steps.toLocaleString('en')} steps`],
    ['energy error', energy.relativeError.toExponential(2)],
    ...(flags.out === undefined ? [] : [['out', flags.out]]),
  ];
  report(
    flags,
    { technique: technique.name, device: device.backend, n: bodies.n, time: until, steps, energy },
    table(rows),
  );
}

export async function runOne(request: Request): Promise<void> {
  const { flags, inputs, options, problem, ownBodies } = request;
  const { out, until, n } = flags;
  const technique = await forceTechniqueNamed(request.techniques[0].name, options);
  if (out !== undefined && until !== undefined) outputFormat(out);
  if (out !== undefined) await checkWritable(out, inputs);
  await withDevice({ ...flags, device: deviceFor(technique, flags) }, async (device) => {
    requireFit(technique, device, n ?? 1, options);
    const input = ownBodies ? await loadOwnBodies(request) : (problem.make(n ?? 1024) as NbodyInput);
    const { bodies, softening, softeningKind } = input;
    requireFit(technique, device, bodies.n, options);
    const softened = softening === 0 ? 'no softening' : `${softeningKind} softening ${softening}`;
    note(
      `${bodies.n.toLocaleString('en')} bodies, G = ${short(bodies.units?.G ?? 1)}, ${softened}, on ${device.name} (${device.backend})`,
    );
    if (until !== undefined) await evolve(request, technique, device, input, until);
    else if (out !== undefined) await accelerate(request, technique, device, input, out);
  });
}
