/** Every problem of the lab, and through them every technique. */
import { VirialError } from '../errors.js';
import { choleskyProblem, matmulProblem } from './matrix/problems.js';
import { curvatureProblem } from './mesh/problem.js';
import { nbodyProblem } from './nbody/problem.js';
import type { Options, Problem, Technique } from './technique.js';
import { spellOptions, takesAll } from './technique.js';

export const problems: readonly Problem[] = [nbodyProblem, matmulProblem, choleskyProblem, curvatureProblem];

/** The technique of this name, which must take all the options. */
export function techniqueNamed(name: string, options: Options = {}): { problem: Problem; technique: Technique } {
  const all = problems.flatMap((problem) => problem.techniques.map((technique) => ({ problem, technique })));
  const found = all.find(({ technique }) => technique.name === name);
  if (!found) throw new VirialError(`there is no technique "${name}"; virial lab --list shows them all`);
  const stray = Object.entries(options).find((option) => !takesAll(found.technique, Object.fromEntries([option])));
  if (stray) throw new VirialError(`${spellOptions(Object.fromEntries([stray]))[0]} does not apply to ${name}`);
  return found;
}
