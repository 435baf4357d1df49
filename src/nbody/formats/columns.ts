/** Which column of a table holds what: from its header, from `--columns`, or, where only one reading fits, from its values. */
import { VirialError } from '../../errors.js';
import type { Units } from '../bodies/units.js';
import { type Extra, extrasIn } from './part.js';
import { unitSize, unitsOfSize } from './stated-units.js';
import { isTag } from './tags.js';

const spellings = {
  id: /^(?:ids?|(?:particle|body|star)ids?|pid|iord)$/,
  mass: /^(?:m|mass|masses)$/,
  x: /^(?:x|(?:r|pos|positions?|coordinates)x|xpos(?:ition)?)$/,
  y: /^(?:y|(?:r|pos|positions?|coordinates)y|ypos(?:ition)?)$/,
  z: /^(?:z|(?:r|pos|positions?|coordinates)z|zpos(?:ition)?)$/,
  vx: /^(?:(?:v|vel|velocity|velocities)x|x(?:dot|vel|velocity))$/,
  vy: /^(?:(?:v|vel|velocity|velocities)y|y(?:dot|vel|velocity))$/,
  vz: /^(?:(?:v|vel|velocity|velocities)z|z(?:dot|vel|velocity))$/,
  type: /^(?:type|ptype|parttype|particletype)$/,
  softening: /^(?:softenings?|softeninglength|eps|epsilon|soft)$/,
  radius: /^(?:radius|radii)$/,
  origin: /^(?:origins?)$/,
  name: /^(?:names?)$/,
  time: /^(?:t|time)$/,
  system: /^system$/,
};

export type Role = keyof typeof spellings;
/** The index of each column that is used. */
export type Roles = Partial<Record<Role, number>>;

export const positionRoles = ['x', 'y', 'z'] as const;
export const velocityRoles = ['vx', 'vy', 'vz'] as const;
export const columnsCure = 'name the columns with --columns, such as --columns mass,x,y,z,vx,vy,vz (- skips one)';

export function extrasAmong(roles: Roles): Extra[] {
  return extrasIn(Object.fromEntries(Object.keys(roles).map((role) => [role, true])));
}

function roleOf(name: string): Role | undefined {
  const bare = name.toLowerCase().replace(/[\s_.'"-]/g, '');
  return (Object.keys(spellings) as Role[]).find((role) => spellings[role].test(bare));
}

export function isUnit(text: string): boolean {
  return (['mass', 'length', 'speed'] as const).some((quantity) => unitSize(quantity, text) > 0);
}

/** Understands a heading such as "vx", "Mass_[Msun]", "x (pc)", "x/pc" or "vx_kms". */
export function parseHeading(heading: string): { role?: Role; unit?: string } {
  const text = heading.normalize('NFKC').replace(/^\(?\d+[:.)]\s*/, '');
  const [, name, unit] = /^(.*?)[[(](.*)[\])]$/.exec(text) ?? [];
  if (name !== undefined) return { role: roleOf(name), unit };
  const role = roleOf(text);
  if (role) return { role };
  for (const { index } of text.matchAll(/[\s_/]/g)) {
    const suffix = text.slice(index + 1);
    if (roleOf(text.slice(0, index)) && isUnit(suffix)) return { role: roleOf(text.slice(0, index)), unit: suffix };
  }
  return {};
}

export interface Meaning {
  readonly roles: Roles;
  readonly units?: Units;
  /** The unit of the radii, in that of the positions. */
  readonly radiusScale: number;
  readonly notes: string[];
}

function unitsOfColumns(
  place: string,
  roles: Roles,
  unitOf: readonly (string | undefined)[],
  notes: string[],
): Units | undefined {
  const sizeOf = (quantity: 'mass' | 'length' | 'speed', among: readonly Role[]): number => {
    const names = among.flatMap((role) => (roles[role] === undefined ? [] : (unitOf[roles[role]] ?? [])));
    const sizes = names.map((name) => unitSize(quantity, name));
    if (new Set(sizes).size > 1)
      throw new VirialError(`${place}: ${among.join(', ')} must share one unit, but have ${names.join(', ')}`);
    return sizes[0] ?? NaN;
  };
  const mass = sizeOf('mass', ['mass']);
  const length = sizeOf('length', [...positionRoles, 'softening']);
  const speed = sizeOf('speed', velocityRoles);
  if (mass > 0 && length > 0 && speed > 0) return unitsOfSize({ mass, length, time: length / speed });
  if (unitOf.some((unit) => unit && isUnit(unit))) {
    notes.push('the header does not give known units for all of mass, position and velocity, so it does not settle G');
  }
  return undefined;
}

/** Radii are often in km where positions are in au. NaN where they have a unit that cannot be converted. */
function radiusScaleOf(roles: Roles, unitOf: readonly (string | undefined)[]): number {
  const own = unitOf[roles.radius ?? -1];
  const ofPositions = unitOf[roles.x!];
  if (own === undefined || own === ofPositions) return 1;
  return unitSize('length', own) / unitSize('length', ofPositions ?? '');
}

/** The meaning of named columns. `place` starts each message; `unitsRow` is a row of units below the names. */
export function meaningOfHeadings(
  place: string,
  headings: readonly string[],
  unitsRow: readonly string[] = [],
): Meaning {
  const parsed = headings.map(parseHeading);
  const roles: Roles = {};
  for (const [column, { role }] of parsed.entries()) {
    if (!role) continue;
    if (roles[role] !== undefined) {
      throw new VirialError(`${place}: columns ${roles[role] + 1} and ${column + 1} both mean ${role}; ${columnsCure}`);
    }
    roles[role] = column;
  }
  const unused = headings.filter(
    (heading, column) => !parsed[column].role && !isTag(heading) && !['', '-'].includes(heading),
  );
  const has = (role: Role): boolean => roles[role] !== undefined;
  // A column that is not understood may be the very one that seems to be absent.
  const atRest = !velocityRoles.some(has) && unused.length === 0;
  const flat = !has('z') && !has('vz');
  const needed: Role[] = ['mass', ...positionRoles, ...(atRest ? [] : velocityRoles)];
  const missing = needed.filter((role) => !has(role) && !(flat && role.endsWith('z')));
  if (missing.length > 0)
    throw new VirialError(`${place}: there is no column for ${missing.join(', ')}; ${columnsCure}`);

  const notes: string[] = [];
  if (atRest) notes.push('there are no velocities, so the bodies start at rest');
  if (unused.length > 0) notes.push(`columns left out: ${unused.join(', ')}${flat ? '; z and vz are taken as 0' : ''}`);
  const unitOf = parsed.map(
    ({ unit }, column) => unit ?? (unitsRow[column]?.replace(/^[[(]|[\])]$/g, '') || undefined),
  );
  const radiusScale = radiusScaleOf(roles, unitOf);
  if (Number.isNaN(radiusScale)) {
    notes.push(
      `the radii are left out, since ${unitOf[roles.radius!]} cannot be converted to the unit of the positions`,
    );
    delete roles.radius;
  }
  return { roles, units: unitsOfColumns(place, roles, unitOf, notes), radiusScale, notes };
}

/** The meaning that the user gave to the columns at the indices `filled`. */
export function meaningOfOption(name: string, option: string | readonly string[], filled: readonly number[]): Meaning {
  const given = typeof option === 'string' ? option.trim().split(/\s*,\s*|\s+/) : option;
  const unknown = given.find((heading) => !parseHeading(heading).role && !['-', '_', 'skip'].includes(heading));
  if (unknown !== undefined) {
    throw new VirialError(
      `--columns: "${unknown}" is not one of ${Object.keys(spellings).join(', ')}, or - to skip a column`,
    );
  }
  if (given.length !== filled.length) {
    throw new VirialError(
      `--columns names ${given.length} columns, but ${name} has ${filled.length}; give - for each one to skip`,
    );
  }
  return meaningOfHeadings(
    '--columns',
    spread(
      given.map((heading) => (parseHeading(heading).role ? heading : '-')),
      filled,
    ),
  );
}

/** Puts one heading over each of the columns at the indices `filled`. */
export function spread(headings: readonly string[], filled: readonly number[]): string[] {
  const all = new Array<string>(filled[filled.length - 1] + 1).fill('');
  filled.forEach((column, k) => (all[column] = headings[k]));
  return all;
}

/**
 * The meaning of unnamed columns: the field's usual `m x y z vx vy vz`, perhaps after an id, unless the first rows
 * suggest something else. `columns` holds those rows' values for each of the indices `filled`.
 */
export function meaningOfValues(
  name: string,
  columns: readonly (readonly number[])[],
  filled: readonly number[],
): Meaning {
  const ambiguous = (cause: string): VirialError =>
    new VirialError(`${name} has no header, and its columns are ambiguous: ${cause}; ${columnsCure}`);
  if (columns.length !== 7 && columns.length !== 8)
    throw ambiguous(`there are ${columns.length}, not the usual 7 or 8`);
  const known = columns.map((values) => values.filter(Number.isFinite));
  const rows = columns[0].length;
  const constant = (values: readonly number[]): boolean => values.every((value) => value === values[0]);
  const positive = (values: readonly number[]): boolean => values.every((value) => value > 0);

  const [first] = known;
  const hasId = columns.length === 8;
  if (hasId) {
    const distinct = new Set(first).size > first.length / 2 || first.some((id) => id > 2 ** 53);
    const placeholder = constant(first) && first[0] <= 0;
    if (!first.every(Number.isInteger) || !(distinct || placeholder))
      throw ambiguous('there are 8, and the first does not look like ids');
  } else if (
    rows > 2 &&
    first[0] <= 1 &&
    first.every((value, row) => Number.isInteger(value) && value === first[0] + row)
  ) {
    throw ambiguous('the first may hold ids or masses');
  }
  const mass = known[hasId ? 1 : 0];
  const looksLikeMass = (values: readonly number[], column: number): boolean => {
    if (values === mass || column === 0) return false;
    if (rows > 2 && constant(mass) && positive(mass)) return false;
    if (column < columns.length - 1)
      return (
        rows > 2 && positive(values) && (constant(values) || (rows > 8 && !positive(mass) && mass.some((m) => m < 0)))
      );
    return positive(values) || (rows > 8 && values.every((value) => value >= 0) && !constant(values));
  };
  const rival = known.findIndex(looksLikeMass);
  if (rival >= 0) throw ambiguous(`the masses may be in column ${hasId ? 2 : 1} or ${rival + 1}`);
  return meaningOfHeadings(
    name,
    spread([...(hasId ? ['id'] : []), 'mass', ...positionRoles, ...velocityRoles], filled),
  );
}
