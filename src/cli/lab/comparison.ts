/** `virial lab` itself: a table of techniques for each size, and a chart of them all. */
import type { Device } from '../../device/device.js';
import { isCpu } from '../../device/device.js';
import { RunError } from '../../errors.js';
import { checkWritable } from '../../io/files.js';
import type { Entrant, Row } from '../../lab/compare.js';
import { compare, isWrong } from '../../lab/compare.js';
import type { Problem, Technique } from '../../lab/technique.js';
import { obstacleTo, requireFit } from '../../lab/technique.js';
import { checkPicture, plotSpeeds } from '../../viewer/plot/files.js';
import { note, report, table } from '../report.js';
import { namesOf, sweepFor, withDevices } from './devices.js';
import type { Request } from './flags.js';
import { loadOwnBodies } from './flags.js';

export function spellSeconds(seconds: number): string {
  const [unit, scale] = seconds >= 1 ? ['s', 1] : seconds >= 1e-3 ? ['ms', 1e3] : ['µs', 1e6];
  return `${Number((seconds * scale).toPrecision(3))} ${unit}`;
}

/** The devices come in the order of preference, so the first is the one that was asked for. */
function entrantsOf({ techniques, options }: Request, devices: Device[]): Entrant[] {
  function devicesFor({ runsOn }: Technique): Device[] {
    if (runsOn === 'cpu') return devices.filter(isCpu);
    const able = devices.filter((device) => (runsOn === 'pipeline' ? device.backend === 'opengl' : !isCpu(device)));
    return able.length > 0 ? able : devices.slice(0, 1);
  }
  return techniques.flatMap((technique) => {
    const variants = Object.keys(options).length > 0 ? [options] : (technique.variants ?? [{}]);
    return variants.flatMap((variant) =>
      devicesFor(technique).map((device) => ({ technique, options: variant, device })),
    );
  });
}

type Ranked = Row & { readonly ratio?: number };

function tableOf({ unit }: Problem, n: number, rows: readonly Ranked[]): string {
  const timed = rows.flatMap(({ technique, device, seconds, speed = 0, error = 0, ratio = 0 }) => {
    if (seconds === undefined) return [];
    const times = ratio < 100 ? ratio.toPrecision(3) : ratio.toFixed(0);
    return [[technique, device, spellSeconds(seconds), speed.toExponential(2), error.toExponential(1), times]];
  });
  const others = rows.flatMap(({ technique, device, reason }) => (reason ? [[technique, device, reason]] : []));
  return [
    `N = ${n.toLocaleString('en')}`,
    table([['technique', 'device', 'time', unit, 'error', 'time / best'], ...timed]),
    ...(others.length > 0 ? ['No time for:', table(others)] : []),
  ].join('\n');
}

async function run(request: Request, devices: Device[]): Promise<void> {
  const { flags, named, ownBodies } = request;
  const entrants = entrantsOf(request, devices);
  const refuseIfNoneFits = (n: number): void => {
    const fits = ({ technique, device, options }: Entrant): boolean => !obstacleTo(technique, device, n, options);
    if (!entrants.some(fits)) requireFit(entrants[0].technique, entrants[0].device, n, entrants[0].options);
  };
  if (flags.n) refuseIfNoneFits(flags.n);
  const own = ownBodies ? await loadOwnBodies(request) : undefined;
  const problem: Problem = own ? { ...request.problem, make: () => own } : request.problem;
  const single = own?.bodies.n ?? flags.n;
  const usual = async (): Promise<readonly number[]> => {
    const sweep = await sweepFor(problem, devices);
    return flags.plot === undefined ? [sweep[sweep.length >> 1]] : sweep;
  };
  const sizes = flags.sizes ?? (single === undefined ? await usual() : [single]);
  refuseIfNoneFits(sizes[0]);

  for (const { backend, name } of new Set(entrants.map(({ device }) => device))) note(`${backend}: ${name}`);
  const rows: Row[] = [];
  for await (const row of compare(problem, entrants, sizes)) {
    rows.push(row);
    if (process.stderr.isTTY) process.stderr.write(`\r${rows.length} of ${entrants.length * sizes.length} done`);
  }
  if (process.stderr.isTTY) process.stderr.write('\r\x1b[K');
  const bySize = sizes.map((n): Ranked[] => {
    const all = rows.filter((row) => row.n === n);
    const best = Math.min(...all.map(({ seconds = Infinity }) => seconds));
    return all.map((row) => ({ ...row, ratio: row.seconds && row.seconds / best }));
  });

  if (flags.plot !== undefined) {
    const points = rows.flatMap(({ technique, device, n, speed }) =>
      speed ? [{ name: technique, device, n, speed }] : [],
    );
    await plotSpeeds(flags.plot, points, { title: `${problem.name} on ${devices[0].name}`, unit: problem.unit });
  }
  const result = { problem: problem.name, unit: problem.unit, devices: namesOf(devices), results: bySize.flat() };
  report(flags, result, bySize.map((ranked, k) => tableOf(problem, sizes[k], ranked)).join('\n\n'));
  const wrong = rows.find(isWrong);
  if (wrong) throw new RunError(`${wrong.technique} on ${wrong.device} is ${wrong.reason}`);
  if (flags.plot === undefined && !named && !flags.json)
    note('--plot lab.png sweeps over N, and draws speed against it');
}

export async function showComparison(request: Request): Promise<void> {
  const { flags, inputs } = request;
  if (flags.plot !== undefined) {
    checkPicture(flags.plot);
    await checkWritable(flags.plot, inputs);
  }
  await withDevices(flags, (devices) => run(request, devices));
}
