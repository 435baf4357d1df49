/** The survey of a snapshot of which each rank writes its own file. All its files must agree on the totals, types and widths. */
import type { Communicator } from '../../ranks/communicator.js';
import { gatherValues } from '../../ranks/communicator.js';
import { sum } from './part.js';
import type { Masses, Survey } from './survey.js';
import { IdSurvey, NameSurvey } from './survey.js';

function pooledMasses(parts: readonly Masses[]): Masses {
  return {
    common: parts.every(({ common }) => common === parts[0].common) ? parts[0].common : 0,
    largest: Math.max(...parts.map(({ largest }) => largest)),
    fitsFloat32: parts.every(({ fitsFloat32 }) => fitsFloat32),
    tiny: parts.find(({ tiny }) => tiny)?.tiny,
  };
}

/** Its `bodies` and `countsByRange` stay those of this rank. */
export function pooledSurvey(communicator: Communicator, own: Survey): Survey {
  const all = gatherValues(communicator, { ...own, bodies: null, groupOfType: null, countsByRange: null });
  const groups = Math.max(...all.map(({ totals }) => totals.length));
  const totals = Array.from({ length: groups }, (_, group) => sum(all.map((each) => each.totals[group] ?? 0)));
  const masses: Masses[] = [];
  for (let group = 0; group < groups; group++) {
    const parts = all.flatMap((each) => each.masses[group] ?? []);
    if (parts.length > 0) masses[group] = pooledMasses(parts);
  }
  const ids = new IdSurvey();
  const names = new NameSurvey();
  for (const each of all) {
    ids.include(each.ids);
    names.include(each.names);
    for (const key of ['position', 'velocity', 'softening', 'radius'] as const)
      own.extents[key].include(each.extents[key]);
  }
  const types = [...new Set(all.flatMap((each) => each.types))];
  return { ...own, totals, masses, ids, names, types, inOrder: all.every(({ inOrder }) => inOrder) };
}
