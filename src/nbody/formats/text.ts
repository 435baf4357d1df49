/** Reads bodies from a text table. Opening it only counts the rows; each is parsed and checked when it is read. */
import { VirialError } from '../../errors.js';
import { looksNumeric, quoted } from '../../io/cells.js';
import { quotedText, textOfCell } from '../../io/csv.js';
import type { ByteSource } from '../../io/source.js';
import { type Row, type Table, openTable } from '../../io/table.js';
import { type Role, type Roles, columnsCure, extrasAmong } from './columns.js';
import { type Columns, type Part, allocate } from './part.js';
import { readTextHeader } from './text-header.js';

/** A spreadsheet's row of sums would otherwise pass for one more body. */
const totalsLabel = /^(?:(?:grand |sub)?totals?|sum|mean|average):?$/i;

function parseId(name: string, row: Row, column: number): bigint {
  if (row.isPlain && Number.isSafeInteger(row.number(column, 'id'))) return BigInt(row.number(column, 'id'));
  const [cell, line] = [row.cells()[column], row.line];
  // Digits alone go straight to a BigInt, since a float64 would round ids above 2^53.
  const digits = /^[+-]?\d+$/.test(cell);
  const value = digits ? 0 : row.number(column, 'id');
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

/** A body with no radius has an empty cell, or NaN. */
function radiusIn(row: Row, column: number): number {
  const isAbsent = column >= row.width || (!row.isPlain && /^(?:nan?)?$/i.test(row.cells()[column]));
  return isAbsent ? 0 : row.number(column, 'radius');
}

function refuseTotals(name: string, row: Row, nameColumn?: number): void {
  // A body may have such a name, which we write last and in quotes.
  const isName = (cell: string, column: number): boolean =>
    column === nameColumn && row.text.endsWith(quotedText(cell));
  const label = row.cells().find((cell, column) => totalsLabel.test(cell) && !isName(cell, column));
  if (!label) return;
  throw new VirialError(
    `${name}, line ${row.line}: ${quoted(label)} marks a summary, not a body; remove the row or start it with #`,
  );
}

/** Catalogues often have names under "id" and classes under "type", which bodies cannot carry. */
function withoutWords(table: Table, roles: Roles, notes: string[]): Roles {
  const kept = { ...roles };
  for (const role of ['id', 'type', 'time', 'radius', 'origin'] as const) {
    const column = roles[role];
    if (column === undefined || table.sample.some(({ cells }) => looksNumeric(cells[column] ?? ''))) continue;
    if (role === 'radius' && table.sample.every(({ cells }) => !cells[column])) continue;
    notes.push(`the ${role} column holds no numbers, and is left out`);
    delete kept[role];
  }
  const { origin } = kept;
  const isByte = (cell = ''): boolean =>
    /^\d/.test(cell) && Number.isInteger(Number(cell.replace(',', '.'))) && parseFloat(cell) < 256;
  if (origin !== undefined && !table.sample.every(({ cells }) => isByte(cells[origin]?.trim()))) {
    notes.push('the origin column does not hold whole numbers from 0 to 255, and is left out');
    delete kept.origin;
  }
  return kept;
}

export async function openText(source: ByteSource, columns?: string | readonly string[]): Promise<Part> {
  const { name } = source;
  const table = await openTable(source);
  const rows = await table.indexRows();
  const n = rows.count;
  const header = readTextHeader(name, table, n, columns);
  const notes = [...header.notes];
  const roles = withoutWords(table, header.roles, notes);
  const has = { name, extras: extrasAmong(roles) };

  let time = roles.time === undefined ? header.time : undefined;
  // Among the rows that have been read.
  let lowestId = 0n;
  let highestId = 0n;
  const value = (row: Row, column: number | undefined, role: Role): number =>
    column === undefined ? 0 : row.number(column, role);

  const byteIn = (row: Row, column: number, role: Role): number => {
    const found = row.number(column, role);
    if (found === (found & 255)) return found;
    throw new VirialError(`${name}, line ${row.line}: ${role} is ${found}, not a whole number from 0 to 255`);
  };

  const putId = (row: Row, column: number, ids: BigInt64Array, i: number): void => {
    // Most ids are small, and need no arithmetic on BigInts.
    const plain = row.isPlain ? row.number(column, 'id') : -1;
    if (plain >= 0 && plain === (plain | 0)) {
      ids[i] = BigInt(plain | 0);
      return;
    }
    const parsed = parseId(name, row, column);
    if (parsed < lowestId) lowestId = parsed;
    if (parsed > highestId) highestId = parsed;
    ids[i] = parsed;
  };
  const putRow = (row: Row, target: Columns, i: number): void => {
    const { line } = row;
    if (!row.isPlain) refuseTotals(name, row, roles.name);
    const { id, mass, position, velocity, type, softening } = target;
    if (roles.id !== undefined) putId(row, roles.id, id, i);
    mass[i] = value(row, roles.mass, 'mass');
    if (mass[i] < 0 && !header.hasHeadings && columns === undefined) {
      throw new VirialError(
        `${name}, line ${line}: the mass is negative (${mass[i]}); if column ${roles.mass! + 1} is not the mass, ${columnsCure}`,
      );
    }
    position[3 * i] = value(row, roles.x, 'x');
    position[3 * i + 1] = value(row, roles.y, 'y');
    position[3 * i + 2] = value(row, roles.z, 'z');
    velocity[3 * i] = value(row, roles.vx, 'vx');
    velocity[3 * i + 1] = value(row, roles.vy, 'vy');
    velocity[3 * i + 2] = value(row, roles.vz, 'vz');
    if (softening) softening[i] = value(row, roles.softening, 'softening');
    if (roles.radius !== undefined) target.radius![i] = radiusIn(row, roles.radius) * header.radiusScale;
    if (roles.name !== undefined) target.name![i] = textOfCell(row.cells()[roles.name] ?? '');
    if (header.origin) {
      for (let k = 0; k < 3; k++) {
        position[3 * i + k] += header.origin[k];
        velocity[3 * i + k] += header.origin[3 + k];
      }
    }
    if (type && roles.type !== undefined) type[i] = byteIn(row, roles.type, 'type');
    if (roles.origin !== undefined) target.origin![i] = byteIn(row, roles.origin, 'origin');
    if (target.system && roles.system !== undefined) {
      const system = row.number(roles.system, 'system');
      if (!Number.isSafeInteger(system))
        throw new VirialError(`${name}, line ${line}: system is ${system}, not a whole number`);
      target.system[i] = system;
    }
    if (roles.time !== undefined) {
      const rowTime = value(row, roles.time, 'time');
      time ??= rowTime;
      if (rowTime !== time) {
        throw new VirialError(
          `${name}, line ${line}: the time is ${rowTime}, but ${time} in the first row; keep the rows of one time, or skip that column with --columns`,
        );
      }
    }
  };
  // Between spaces a missing value shifts all that follow, so there every row must be full.
  const needed = Object.values({ ...roles, radius: 0, name: 0, system: 0 });
  const fewest = table.separator === ' ' ? table.width : Math.max(...needed) + 1;
  const read = async (start: number, target: Columns): Promise<void> => {
    let i = 0;
    await rows.scan(start, start + target.mass.length, (row) => putRow(row, target, i++), fewest, header.width);
    if (highestId >= 2n ** 63n && lowestId < 0n)
      throw new VirialError(`${name}: the ids ${lowestId} and ${highestId} do not fit in one 64-bit type`);
  };
  // The first row sets the time.
  const oneRow = allocate(1, has);
  await read(0, oneRow);

  if (header.count && header.count.n !== n) {
    // A line that is no row of numbers is the better thing to report.
    await rows.scan(0, n, (row) => putRow(row, oneRow, 0), fewest, header.width);
    throw new VirialError(
      `${name}, line ${header.count.line} announces ${header.count.n} bodies, but the file holds ${n}`,
    );
  }
  // This spares a pass to find that one value, such as NBabel's -1, stands for every id.
  const hasIds = roles.id !== undefined && !(roles.id === 0 && rows.sharesFirstCell && n > 1);
  return {
    ...has,
    format: [' ', '\t'].includes(table.separator) ? 'text' : 'csv',
    n,
    time,
    ...header.facts,
    get ids() {
      return !hasIds ? 'none' : highestId >= 2n ** 63n ? 'unsigned' : 'signed';
    },
    hasSystems: roles.system !== undefined,
    notes,
    read,
    locate: (body) => `line ${rows.lineOf(body)}`,
  };
}
