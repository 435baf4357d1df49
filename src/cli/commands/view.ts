/** `virial view`: runs or replays bodies in the browser, or shows a mesh's curvature. */
import { once } from 'node:events';
import { stat } from 'node:fs/promises';
import { basename, resolve } from 'node:path';
import type { Command } from 'commander';
import { VirialError } from '../../errors.js';
import type { Site } from '../../viewer/serve/site.js';
import type { Bodies } from '../../nbody/bodies/bodies.js';
import { unitsNamed } from '../../nbody/bodies/units.js';
import { measuringSeconds, withDevice } from '../device.js';
import { addInputOptions, type InputFlags, loadInput, loadSeries, readOptions, givenFileOption } from '../input.js';
import { interruptible } from '../../session/signals.js';
import { withBodiesOnDevice } from '../job.js';
import { givenModelOptions, modelSize } from '../model.js';
import { type CommonFlags, defineCommand, finite } from '../options.js';
import {
  addIntegratorOptions,
  addPhysicsOptions,
  describeForces,
  type IntegratorFlags,
  type PhysicsFlags,
  physicsOptions,
} from '../physics.js';
import { measured, settleUnits } from '../quantities.js';
import { note, report, warn } from '../report.js';
import { addServeOptions, type ServeFlags, serveSite } from '../viewing.js';

type ViewFlags = CommonFlags &
  InputFlags &
  PhysicsFlags &
  IntegratorFlags &
  ServeFlags & { native?: boolean; until?: number; export?: string };

/** The options of a run that were given, by their names and in their form in the page's URL. */
function pageSettings(flags: ViewFlags): Record<string, string> {
  const { regime, integrator, dt, eta, gravity, theta, softening, softeningKind, precision, external, force } = flags;
  const lengths = typeof softening === 'object' ? Object.entries(softening).map((pair) => pair.join('=')) : softening;
  const entries = Object.entries({
    ...{ regime, integrator, dt, eta, theta, softeningKind, precision },
    gravity: gravity === 'auto' ? undefined : gravity,
    softening: lengths,
    external: external?.join(';'),
    force: force?.join(';'),
  });
  return Object.fromEntries(entries.flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]])));
}

async function seriesIn(folder: string, flags: ViewFlags): Promise<Site> {
  const others = [flags.model && 'model', flags.mesh && 'mesh'];
  const stray = [...Object.keys(pageSettings(flags)), ...givenModelOptions(flags), ...others].find(Boolean);
  if (stray)
    throw new VirialError(`${folder} is a saved series, which is only replayed; leave out the option ${stray}`);
  const { seriesSite } = await import('../../viewer/serve/saved.js');
  const { boundBodies } = await import('../../nbody/run/measure.js');
  const findBound = (bodies: Bodies): Promise<Uint8Array> =>
    withDevice(
      { ...flags, cpuSeconds: measuringSeconds(bodies.n) },
      async (device) => (await boundBodies(device, bodies)).isBound,
    );
  return seriesSite(basename(resolve(folder)), await loadSeries(folder, flags), findBound);
}

/** The page makes a model itself where it has controls for all the options. Other bodies are made here and sent. */
async function simulationOf(inputs: string[], flags: ViewFlags): Promise<Site> {
  const { models } = await import('../../viewer/models.js');
  const { simulationSite } = await import('../../viewer/serve/saved.js');
  const { requireRoom, trySettings } = await import('../../viewer/serve/trial.js');
  const model = flags.model?.toLowerCase() ?? (inputs.length === 0 ? 'merger' : undefined);
  if (model !== undefined) requireRoom(modelSize(model, flags), flags.precision);
  const { n, seed, units, G } = flags;
  const isInPage = model !== undefined && Object.hasOwn(models, model) && inputs.length === 0;
  const hasControls = givenModelOptions(flags).every((flag) => flag === '--n' || flag === '--seed');
  if (isInPage && hasControls && (units ?? G ?? givenFileOption(flags)) === undefined) {
    settleUnits(flags, model === 'solar-system' ? unitsNamed('solar') : undefined);
    const settings = { ...pageSettings(flags), model, n: String(n ?? ''), seed: String(seed ?? '') };
    await trySettings(settings);
    return simulationSite(settings);
  }
  // A file's header can tell that it is too large, before its bodies are read.
  const { openBodyFiles } = await import('../../nbody/formats/files.js');
  const filesAlone = model === undefined && givenModelOptions(flags).length === 0;
  const reader = filesAlone ? await openBodyFiles(inputs, readOptions(flags)) : undefined;
  if (reader) requireRoom(reader.n, flags.precision);
  const bodies = await (reader?.read() ?? loadInput(inputs, { ...flags, model }));
  const name = model ?? inputs.map((path) => basename(path)).join(', ');
  settleUnits(flags, bodies.units);
  const settings = { ...pageSettings(flags), model: 'file' };
  for (const warning of await trySettings(settings, bodies)) warn(warning);
  return simulationSite(settings, { name, bodies });
}

/** Nothing, if the input is no mesh. A pipe can be read only once, so it is taken for bodies. */
async function meshIn(path: string, command: Command): Promise<Site | undefined> {
  const [{ openSource }, { isMesh, readMeshFrom }] = await Promise.all([
    import('../../io/files.js'),
    import('../../mesh/formats/read.js'),
  ]);
  const status = await stat(path).catch(() => undefined);
  const source = status?.isFile() && (await openSource(path));
  if (!source || !(await isMesh(source))) return undefined;
  const given = command.options.filter((option) => command.getOptionValueSource(option.attributeName()) === 'cli');
  const stray = given.find((option) => !['port', 'host', 'export', 'json'].includes(option.name()));
  if (stray) throw new VirialError(`${path} is a mesh, whose curvature the page computes; leave out ${stray.long}`);
  return (await import('../../viewer/mesh/site.js')).meshSite(await readMeshFrom(source), basename(path));
}

/** Serves until Ctrl-C or SIGTERM, which `meanwhile` hears as a signal. */
async function serveUntilStopped(
  site: Site,
  flags: ViewFlags,
  meanwhile?: (signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const served = await serveSite(site, flags);
  await interruptible(async (interrupted) => {
    const stopped = once(interrupted, 'abort');
    report(flags, { url: served.url, source: site.manifest.kind }, served.url);
    note('open that address in a browser; Ctrl-C stops the server');
    await meanwhile?.(interrupted);
    await stopped;
  }).finally(() => served.close());
}

async function exportTo(folder: string, site: Site, flags: ViewFlags): Promise<void> {
  const { exportSite } = await import('../../viewer/serve/export.js');
  await interruptible((interrupted) => exportSite(folder, site, interrupted));
  const result = { export: folder, source: site.manifest.kind };
  report(flags, result, `wrote ${folder}; any server of static files can show it`);
}

async function runNatively(inputs: string[], flags: ViewFlags): Promise<void> {
  if (flags.export !== undefined)
    throw new VirialError('a native run cannot be exported; save it with run --snapshots, and export that folder');
  const [{ Simulation }, { LiveRun }] = await Promise.all([
    import('../../nbody/run/simulation.js'),
    import('../../viewer/serve/live.js'),
  ]);
  const { regime, integrator: name, dt, eta } = flags;
  const options = { ...physicsOptions(flags), regime, integrator: { name, dt, eta } };
  const ranks = new (await import('../../session/ranks.js')).Ranks();
  const given = inputs.length === 0 ? { model: 'merger', ...flags } : flags;
  await withBodiesOnDevice(
    ranks,
    inputs,
    { ...given, until: flags.until ?? Infinity },
    options,
    async (device, takeBodies) => {
      const bodies = takeBodies();
      const simulation = await Simulation.create(device, bodies, options);
      settleUnits(flags, bodies.units);
      const { time: start, settings } = simulation;
      const until = flags.until ?? (bodies.cosmology ? Math.max(start, 1) : start + 2 ** 31 * settings.dt);
      simulation.requireReachable(until);
      note(describeForces(device, bodies, simulation.settings));
      for (const warning of simulation.warnings) warn(warning);
      const run = await LiveRun.of(simulation);
      const evolve = async (signal: AbortSignal): Promise<void> => {
        for await (const time of run.evolve({ until, signal })) note(`the run has reached t = ${time}`);
      };
      await serveUntilStopped(run.site, flags, (signal) => run.until(evolve(signal)));
    },
  );
}

export function register(program: Command): void {
  const description = "Run bodies in the browser, watch a native run, replay snapshots, or show a mesh's curvature";
  const command = defineCommand(program, 'view', description, 'virial view --model merger --n 65536')
    .option('--native', 'compute here and stream to the page; --device, --threads, --box and --mesh imply it')
    .option(
      '--until <T>',
      'the end of a native run (default: none; for a cosmological one, today)',
      measured('time', finite),
    )
    .option('--export <folder>', 'write the page and its data as a static site, and serve nothing');
  addInputOptions(addPhysicsOptions(addIntegratorOptions(addServeOptions(command))));
  command.action(async (inputs: string[], flags: ViewFlags) => {
    const { isFolder } = await import('../../viewer/plot/series.js');
    const replay = inputs.length === 1 && (await isFolder(inputs[0]));
    const mesh = inputs.length === 1 ? await meshIn(inputs[0], command) : undefined;
    const needsNative = flags.device !== 'auto' || flags.threads || flags.box || flags.mesh;
    if (!replay && (flags.native || needsNative)) return runNatively(inputs, flags);
    if (flags.until !== undefined) throw new VirialError('--until ends a native run; the page runs until it is paused');
    if (flags.native)
      throw new VirialError(`${inputs[0]} is a saved series, which is only replayed; leave out --native`);
    const site = mesh ?? (await (replay ? seriesIn(inputs[0], flags) : simulationOf(inputs, flags)));
    if (flags.export === undefined) return serveUntilStopped(site, flags);
    await exportTo(flags.export, site, flags);
  });
}
