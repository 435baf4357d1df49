/** Writes GADGET's binary formats 1 and 2. gadget.ts describes them. */
import type { Bodies } from '../bodies.js';
import { gadgetHeader, gadgetTypes } from './gadget.js';
import type { Groups } from './grouping.js';
import { batchSize, sum } from './part.js';

export interface GadgetFile {
  readonly named: boolean;
  readonly littleEndian: boolean;
  /** Bytes a value. */
  readonly realWidth: 4 | 8;
  readonly idWidth: 4 | 8;
  readonly files: number;
  /** By type, for the whole snapshot. */
  readonly totals: readonly number[];
  readonly massTable: readonly number[];
}

function headerOf(bodies: Bodies, groups: Groups, { littleEndian, files, totals, massTable }: GadgetFile): Uint8Array {
  const header = new DataView(new ArrayBuffer(gadgetHeader.size));
  for (const type of gadgetTypes) {
    header.setUint32(gadgetHeader.counts + 4 * type, groups[type].length, littleEndian);
    header.setFloat64(gadgetHeader.massTable + 8 * type, massTable[type], littleEndian);
    header.setUint32(gadgetHeader.totals + 4 * type, totals[type], littleEndian);
  }
  header.setFloat64(gadgetHeader.time, bodies.time, littleEndian);
  header.setUint32(gadgetHeader.files, files, littleEndian);
  header.setFloat64(gadgetHeader.hubble, 1, littleEndian);
  return new Uint8Array(header.buffer);
}

export function* gadgetChunks(bodies: Bodies, groups: Groups, file: GadgetFile): Generator<Uint8Array> {
  const { named, littleEndian, realWidth, idWidth, massTable } = file;
  const marker = (length: number): Uint8Array => {
    const view = new DataView(new ArrayBuffer(4));
    view.setUint32(0, length % 2 ** 32, littleEndian);
    return new Uint8Array(view.buffer);
  };
  function* record(label: string, length: number, content: Iterable<Uint8Array>): Generator<Uint8Array> {
    if (named) yield* [marker(8), new TextEncoder().encode(label.padEnd(4)), marker(length + 8), marker(8)];
    yield marker(length);
    yield* content;
    yield marker(length);
  }
  type Put = (view: DataView, offset: number, body: number) => void;
  function* values(among: Groups, size: number, put: Put): Generator<Uint8Array> {
    for (const group of among) {
      for (let start = 0; start < group.length; start += batchSize) {
        const batch = group.subarray(start, start + batchSize);
        const view = new DataView(new ArrayBuffer(batch.length * size));
        for (let k = 0; k < batch.length; k++) put(view, k * size, batch[k]);
        yield new Uint8Array(view.buffer);
      }
    }
  }
  function* block(label: string, among: Groups, size: number, put: Put): Generator<Uint8Array> {
    const count = sum(among.map(({ length }) => length));
    if (count > 0) yield* record(label, count * size, values(among, size, put));
  }
  const reals = (label: string, among: Groups, column: Float64Array, width: number): Generator<Uint8Array> =>
    block(label, among, width * realWidth, (view, offset, body) => {
      for (let k = 0; k < width; k++) {
        if (realWidth === 4) view.setFloat32(offset + 4 * k, column[width * body + k], littleEndian);
        else view.setFloat64(offset + 8 * k, column[width * body + k], littleEndian);
      }
    });

  yield* record('HEAD', gadgetHeader.size, [headerOf(bodies, groups, file)]);
  yield* reals('POS', groups, bodies.position, 3);
  yield* reals('VEL', groups, bodies.velocity, 3);
  yield* block('ID', groups, idWidth, (view, offset, body) => {
    if (idWidth === 4) view.setUint32(offset, Number(bodies.id[body]), littleEndian);
    else view.setBigUint64(offset, bodies.id[body], littleEndian);
  });
  yield* reals(
    'MASS',
    groups.filter((_, type) => massTable[type] === 0),
    bodies.mass,
    1,
  );
  // GADGET expects an internal energy for gas. Zero asks it to use its initial temperature.
  yield* block('U', [groups[0]], realWidth, () => undefined);
}
