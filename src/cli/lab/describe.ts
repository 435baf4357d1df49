/** `virial lab --list` and `--source`, neither of which opens a device. */
import { backendNames } from '../../device/driver.js';
import { VirialError } from '../../errors.js';
import { problems } from '../../lab/registry.js';
import { sourcesFor } from '../../lab/sources.js';
import { report, table } from '../report.js';
import type { Request } from './flags.js';

export async function describe({ flags, named, problem, options }: Request): Promise<void> {
  if (flags.source && named) {
    const backend = backendNames.find((name) => name === flags.device.replace(/:\d+$/, '').replace('auto', 'cuda'));
    if (!backend)
      throw new VirialError(`there is no device "${flags.device}"; choose one of ${backendNames.join(', ')}`);
    const sources = await sourcesFor(named, problem.make(4), options, backend);
    const texts = Object.entries(sources).map(([title, source]) => `// ${title}\n${source}`);
    return report(flags, { technique: named.name, sources }, texts.join('\n').trimEnd());
  }
  const techniques = problems.flatMap(({ name: problem, techniques }) =>
    techniques.map(({ name, summary, runsOn }) => ({ name, problem, runsOn, summary })),
  );
  report(flags, { techniques }, table(techniques.map(({ name, problem, summary }) => [name, problem, summary])));
}
