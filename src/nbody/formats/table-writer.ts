/** Writes bodies a row each, in their own order and with every digit: as CSV, as text with comments, or as .npy records. */
import { csvChunks, rowChunks } from '../../io/csv.js';
import { type NpyCode, encodeNpyHeader } from '../../io/npy.js';
import type { Bodies } from '../bodies.js';
import { batchSize } from './part.js';
import { encodeUnits } from './stated-units.js';

function headingsOf({ type, softening }: Bodies): string[] {
  return [
    'id',
    'mass',
    'x',
    'y',
    'z',
    'vx',
    'vy',
    'vz',
    ...(type ? ['type'] : []),
    ...(softening ? ['softening'] : []),
  ];
}

function rowsOf({ id, mass, position: r, velocity: v, type, softening }: Bodies): (i: number) => (number | bigint)[] {
  return (i) => {
    const row = [id[i], mass[i], r[3 * i], r[3 * i + 1], r[3 * i + 2], v[3 * i], v[3 * i + 1], v[3 * i + 2]];
    if (type) row.push(type[i]);
    if (softening) row.push(softening[i]);
    return row;
  };
}

export function bodyCsvChunks(bodies: Bodies): Iterable<string> {
  return csvChunks(headingsOf(bodies), bodies.n, rowsOf(bodies));
}

export function* bodyTsvChunks(bodies: Bodies): Generator<string> {
  yield headingsOf(bodies).join('\t') + '\n';
  yield* rowChunks(bodies.n, rowsOf(bodies), '\t');
}

/** Comment lines hold the rest, so `numpy.loadtxt` reads the file as it is. `provenance` is one line of JSON. */
export function* bodyTextChunks(bodies: Bodies, provenance: string): Generator<string> {
  yield `# provenance = ${provenance}\n# time = ${bodies.time}\n`;
  if (bodies.units) yield `# units = ${encodeUnits(bodies.units)}\n`;
  yield `# ${headingsOf(bodies).join(' ')}\n`;
  yield* rowChunks(bodies.n, rowsOf(bodies), ' ');
}

export function* bodyNpyChunks(bodies: Bodies): Generator<Uint8Array> {
  const idCode = bodies.id instanceof BigUint64Array ? 'u8' : 'i8';
  const fields = headingsOf(bodies).map((name): [string, NpyCode] => [
    name,
    name === 'id' ? idCode : name === 'type' ? 'i8' : 'f8',
  ]);
  yield encodeNpyHeader([bodies.n], fields);
  const row = rowsOf(bodies);
  for (let start = 0; start < bodies.n; start += batchSize) {
    const count = Math.min(batchSize, bodies.n - start);
    const reals = new Float64Array(count * fields.length);
    const integers = new BigInt64Array(reals.buffer);
    for (let i = 0; i < count; i++) {
      row(start + i).forEach((value, k) => {
        if (fields[k][1] === 'f8') reals[i * fields.length + k] = Number(value);
        else integers[i * fields.length + k] = BigInt(value);
      });
    }
    yield new Uint8Array(reals.buffer);
  }
}
