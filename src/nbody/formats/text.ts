/** Reads bodies from a text table. Lines cannot be found by number, so the whole table is parsed when it is opened. */
import { VirialError } from '../../errors.js';
import { looksNumeric, quoted } from '../../io/cells.js';
import type { ByteSource } from '../../io/source.js';
import { type Table, openTable } from '../../io/table.js';
import { type Role, type Roles, columnsCure } from './columns.js';
import { type Columns, type Part, allocate, copyColumns, overlaps, sliceOf } from './part.js';
import { readTextHeader } from './text-header.js';

const rowsPerBlock = 1 << 14;

function parseId(table: Table, name: string, cell: string, line: number): bigint {
  // Digits alone go straight to a BigInt, since a float64 would round ids above 2^53.
  const digits = /^[+-]?\d+$/.test(cell);
  const value = digits ? 0 : table.number(cell, line, 'id');
  if (!Number.isSafeInteger(value)) {
    throw new VirialError(
      `${name}, line ${line}: id is ${quoted(cell)}, which is not a whole number with all its digits`,
    );
  }
  const id = BigInt(digits ? cell : value);
  if (cell.length > 18 && (id < -(2n ** 63n) || id >= 2n ** 64n)) {
    throw new VirialError(`${name}, line ${line}: id is ${quoted(cell)}, which does not fit in 64 bits`);
  }
  return id;
}

/** Catalogues often have names under "id" and classes under "type", which bodies cannot carry. */
function withoutWords(table: Table, roles: Roles, notes: string[]): Roles {
  const kept = { ...roles };
  for (const role of ['id', 'type', 'time'] as const) {
    const column = roles[role];
    if (column === undefined || table.sample.some(({ cells }) => looksNumeric(cells[column] ?? ''))) continue;
    notes.push(`the ${role} column holds no numbers, and is left out`);
    delete kept[role];
  }
  return kept;
}

export async function openText(source: ByteSource, columns?: string | readonly string[]): Promise<Part> {
  const { name } = source;
  const table = await openTable(source);
  const header = readTextHeader(name, table, columns);
  const notes = [...header.notes];
  const roles = withoutWords(table, header.roles, notes);
  const has = { name, hasTypes: roles.type !== undefined, hasSoftening: roles.softening !== undefined };

  const blocks: Columns[] = [];
  const lines: Float64Array[] = [];
  let [n, time, lowestId, highestId] = [0, header.time, 0n, 0n];
  const value = (cells: string[], column: number | undefined, role: Role, line: number): number =>
    column === undefined ? 0 : table.number(cells[column], line, role);

  const addRow = (cells: string[], line: number): void => {
    const i = n++ % rowsPerBlock;
    if (i === 0) {
      blocks.push(allocate(rowsPerBlock, has));
      lines.push(new Float64Array(rowsPerBlock));
    }
    const { id, mass, position, velocity, type, softening } = blocks[blocks.length - 1];
    lines[lines.length - 1][i] = line;
    if (roles.id !== undefined) {
      const parsed = parseId(table, name, cells[roles.id], line);
      if (parsed < lowestId) lowestId = parsed;
      if (parsed > highestId) highestId = parsed;
      id[i] = parsed;
    }
    mass[i] = value(cells, roles.mass, 'mass', line);
    if (mass[i] < 0 && !header.hasHeadings && columns === undefined) {
      throw new VirialError(
        `${name}, line ${line}: the mass is negative (${mass[i]}); if column ${roles.mass! + 1} is not the mass, ${columnsCure}`,
      );
    }
    position[3 * i] = value(cells, roles.x, 'x', line);
    position[3 * i + 1] = value(cells, roles.y, 'y', line);
    position[3 * i + 2] = value(cells, roles.z, 'z', line);
    velocity[3 * i] = value(cells, roles.vx, 'vx', line);
    velocity[3 * i + 1] = value(cells, roles.vy, 'vy', line);
    velocity[3 * i + 2] = value(cells, roles.vz, 'vz', line);
    if (softening) softening[i] = value(cells, roles.softening, 'softening', line);
    if (type) {
      const kind = value(cells, roles.type, 'type', line);
      type[i] = kind;
      if (type[i] !== kind)
        throw new VirialError(`${name}, line ${line}: type is ${kind}, not a whole number from 0 to 255`);
    }
    if (roles.time !== undefined) {
      const rowTime = value(cells, roles.time, 'time', line);
      if (n === 1) time = rowTime;
      if (rowTime !== time) {
        throw new VirialError(
          `${name}, line ${line}: the time is ${rowTime}, but ${time} in the first row; keep the rows of one time, or skip that column with --columns`,
        );
      }
    }
  };
  // Between spaces a missing value shifts all that follow, so there every row must be full.
  const fewest = table.separator === ' ' ? table.width : Math.max(...Object.values(roles)) + 1;
  await table.forEachRow(addRow, fewest, header.width);

  if (header.count && header.count.n !== n) {
    throw new VirialError(
      `${name}, line ${header.count.line} announces ${header.count.n} bodies, but the file holds ${n}`,
    );
  }
  const unsigned = highestId >= 2n ** 63n;
  if (unsigned && lowestId < 0n)
    throw new VirialError(`${name}: the ids ${lowestId} and ${highestId} do not fit in one 64-bit type`);
  return {
    ...has,
    format: [' ', '\t'].includes(table.separator) ? 'text' : 'csv',
    n,
    time,
    units: header.units,
    ids: roles.id === undefined ? 'none' : unsigned ? 'unsigned' : 'signed',
    notes,
    read(start, target) {
      for (const { group, first, at, count } of overlaps(
        blocks.map(() => rowsPerBlock),
        start,
        target.mass.length,
      )) {
        copyColumns(sliceOf(blocks[group], first, count), sliceOf(target, at, count));
      }
    },
    locate: (body) => `line ${lines[Math.floor(body / rowsPerBlock)][body % rowsPerBlock]}`,
  };
}
