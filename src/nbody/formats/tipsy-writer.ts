/** Writes tipsy files, in float32 and with a padded header. tipsy.ts describes them. */
import type { Bodies } from '../bodies.js';
import type { Groups } from './grouping.js';
import { batchSize } from './part.js';
import { tipsyFamilies } from './tipsy.js';

/** GADGET's disc and bulge are made of stars, and its boundary bodies of dark matter. */
export function tipsyFamilyOf(type: number): number {
  return type === 0 ? 0 : type >= 2 && type <= 4 ? 2 : 1;
}

export function* tipsyChunks(bodies: Bodies, families: Groups, littleEndian: boolean): Generator<Uint8Array> {
  const header = new DataView(new ArrayBuffer(32));
  header.setFloat64(0, bodies.time, littleEndian);
  [bodies.n, 3, ...families.map(({ length }) => length)].forEach((count, k) =>
    header.setUint32(8 + 4 * k, count, littleEndian),
  );
  yield new Uint8Array(header.buffer);

  for (const [family, { extras, softening }] of tipsyFamilies.entries()) {
    const fields = 7 + extras;
    for (let start = 0; start < families[family].length; start += batchSize) {
      const batch = families[family].subarray(start, start + batchSize);
      const view = new DataView(new ArrayBuffer(4 * fields * batch.length));
      const put = (field: number, value: number): void => view.setFloat32(4 * field, value, littleEndian);
      batch.forEach((body, row) => {
        const record = row * fields;
        put(record, bodies.mass[body]);
        for (let k = 0; k < 3; k++) {
          put(record + 1 + k, bodies.position[3 * body + k]);
          put(record + 4 + k, bodies.velocity[3 * body + k]);
        }
        put(record + 7 + softening, bodies.softening?.[body] ?? 0);
      });
      yield new Uint8Array(view.buffer);
    }
  }
}
