/** Reads bodies from a .npy file: records with named fields, or a plain array with a row for each body. */
import { VirialError } from '../../errors.js';
import { type NpyField, gatherField, readNpyHeader, textAt } from '../../io/npy.js';
import type { NumberArray } from '../../io/number-arrays.js';
import type { ByteSource } from '../../io/source.js';
import {
  type Meaning,
  type Role,
  type Roles,
  extrasAmong,
  meaningOfHeadings,
  meaningOfOption,
  meaningOfValues,
  positionRoles,
  velocityRoles,
} from './columns.js';
import { type Part, batchSize, overlaps } from './part.js';
import { readTags } from './tags.js';

interface Column {
  readonly heading: string;
  readonly field: NpyField;
  /** The byte of the first body's value, and the bytes from one body to the next. */
  readonly offset: number;
  readonly stride: number;
}

async function columnsOf(source: ByteSource): Promise<{ n: number; isRecord: boolean; columns: Column[] }> {
  const { shape, fortranOrder, fields, isRecord, itemSize, dataOffset } = await readNpyHeader(source);
  const [n, width] = shape;
  if (shape.length !== (isRecord ? 1 : 2) || width > 1000) {
    throw new VirialError(`${source.name} has the shape (${shape.join(', ')}); bodies need one row or one record each`);
  }
  if (!isRecord) {
    const [across, stride] = fortranOrder ? [n * itemSize, itemSize] : [itemSize, width * itemSize];
    const columns = Array.from({ length: width }, (_, k) => ({
      heading: '',
      field: fields[0],
      offset: dataOffset + k * across,
      stride,
    }));
    return { n, isRecord, columns };
  }
  // A field "pos" of three values stands for the columns "pos_x", "pos_y" and "pos_z".
  const columns = fields
    .filter(({ name }) => name !== '')
    .flatMap((field) => {
      const isVector = field.count === 2 || field.count === 3;
      const usable = isVector || field.count === 1 ? field : { ...field, code: undefined, text: undefined };
      const headings = isVector
        ? positionRoles.slice(0, field.count).map((axis) => `${field.name}_${axis}`)
        : [field.name];
      return headings.map((heading, k) => ({
        heading,
        field: usable,
        offset: dataOffset + field.offset + k * field.size,
        stride: itemSize,
      }));
    });
  return { n, isRecord, columns };
}

/** Catalogues often have names under "id" or dates under "time", which bodies cannot carry. */
function usableRoles(name: string, columns: readonly Column[], roles: Roles, notes: string[]): Roles {
  const kept = { ...roles };
  for (const role of Object.keys(roles) as Role[]) {
    const { field, heading } = columns[roles[role]!];
    if (role === 'system') {
      notes.push(`columns left out: ${heading}`);
      delete kept.system;
      continue;
    }
    if (field.code || (role === 'name' && field.text)) continue;
    if (!['id', 'type', 'time', 'radius', 'origin', 'name'].includes(role)) {
      throw new VirialError(
        `${name}: the field ${heading} does not hold one float32, float64 or integer a body; skip it with --columns`,
      );
    }
    notes.push(`the field ${heading} does not hold one number a body, and is left out`);
    delete kept[role];
  }
  return kept;
}

export async function openNpy(source: ByteSource, option?: string | readonly string[]): Promise<Part> {
  const { name } = source;
  const { n, isRecord, columns } = await columnsOf(source);
  if (n === 0) throw new VirialError(`${name} holds no bodies`);
  const all = [...columns.keys()];

  /** Several columns of a range of bodies, with one read where they are interleaved. */
  const gather = async (wanted: readonly Column[], first: number, count: number): Promise<NumberArray[]> => {
    if (wanted.length > 1 && wanted[0].stride === wanted[0].field.size) {
      return (await Promise.all(wanted.map((column) => gather([column], first, count)))).flat();
    }
    const [{ stride }] = wanted;
    const low = Math.min(...wanted.map(({ offset }) => offset));
    const high = Math.max(...wanted.map(({ offset, field }) => offset + field.size));
    const bytes = await source.read(low + first * stride, high - low + (count - 1) * stride);
    return wanted.map(({ field, offset }) => gatherField(bytes, field, offset - low, stride, count));
  };
  const firstRows = async (): Promise<number[][]> =>
    columns.length === 0 ? [] : (await gather(columns, 0, Math.min(n, 1000))).map((values) => [...values].map(Number));

  const headings = columns.map(({ heading }) => heading);
  let meaning: Meaning;
  if (option !== undefined) meaning = meaningOfOption(name, option, all);
  else if (isRecord) meaning = meaningOfHeadings(name, headings);
  else meaning = meaningOfValues(name, await firstRows(), all);
  const { notes, radiusScale } = meaning;
  const roles = usableRoles(name, columns, meaning.roles, notes);
  const facts = readTags(name, headings);
  const withRoles = (Object.keys(roles) as Role[]).map((role) => ({ role, ...columns[roles[role]!] }));
  const used = withRoles.filter(({ field }) => field.code);
  const names = withRoles.find(({ field }) => field.text);
  const clock = used.filter(({ role }) => role === 'time');
  const time = clock.length > 0 ? Number((await gather(clock, 0, 1))[0][0]) : undefined;

  return {
    name,
    format: 'npy',
    n,
    time,
    ...facts,
    units: facts.units ?? meaning.units,
    ids: roles.id === undefined ? 'none' : columns[roles.id].field.code === 'u8' ? 'unsigned' : 'signed',
    extras: extrasAmong(roles),
    notes,
    async read(start, target) {
      const longest = Math.min(batchSize, Math.ceil(2 ** 24 / columns[0].stride));
      for (const { first, at, count } of overlaps([n], start, target.mass.length, longest)) {
        if (names) {
          const { field, offset, stride } = names;
          const bytes = await source.read(offset + first * stride, (count - 1) * stride + field.size);
          for (let i = 0; i < count; i++) target.name![at + i] = textAt(bytes, field, i * stride);
        }
        for (const [k, values] of (await gather(used, first, count)).entries()) {
          const { role } = used[k];
          const refuse = (i: number, cause: string): never => {
            throw new VirialError(`${name}, row ${first + i}: ${role} is ${values[i]}, ${cause}`);
          };
          const axis = Math.max(positionRoles.indexOf(role as 'x'), velocityRoles.indexOf(role as 'vx'));
          const vectors = role.startsWith('v') ? target.velocity : target.position;
          for (let i = 0; i < count; i++) {
            const value = values[i];
            if (axis >= 0) vectors[3 * (at + i) + axis] = Number(value);
            else if (role === 'mass' || role === 'softening') target[role]![at + i] = Number(value);
            // A body with no radius has NaN.
            else if (role === 'radius') target.radius![at + i] = Number(value) * radiusScale || 0;
            else if (role === 'name') target.name![at + i] = String(value);
            else if (role === 'id') {
              if (typeof value === 'number' && !Number.isSafeInteger(value)) refuse(i, 'not a whole number below 2^53');
              target.id[at + i] = BigInt(value);
            } else if (role === 'type' || role === 'origin') {
              target[role]![at + i] = Number(value);
              if (target[role]![at + i] !== Number(value)) refuse(i, 'not a whole number from 0 to 255');
            } else if (Number(value) !== time) refuse(i, `but ${time} in row 0`);
          }
        }
      }
    },
    locate: (body) => `row ${body}`,
  };
}
