/**
 * The scene of bodies. One loop does all that touches the source, a job at a time, so nothing is freed while in use.
 * A new source replaces the old one only once it has started: a bad file or setting costs a message and nothing else.
 */
import type { BodiesManifest } from '../../manifest.js';
import type { Address } from '../address.js';
import { parsePose, poseText } from '../camera.js';
import { type Graphics, openGraphics } from '../graphics.js';
import type { Scene, Shell } from '../shell.js';
import { Captions } from './captions.js';
import { Curves } from './curves.js';
import { type Input, readFiles, readServed, saveBodies } from './files.js';
import { follow, pickAt } from './follow.js';
import { type Actions, Panel } from './panel.js';
import { liveSource, seriesSource } from './remote.js';
import { fromFile, readAddress, runDefaults, type Settings } from './settings.js';
import { Sky } from './sky.js';
import type { Source } from './source.js';

/** Milliseconds of extra steps in a frame that keep fast trails smooth. */
const trailTime = 30;

/** What belongs to one model or file, and so does not pass to the next. */
const { n, integrator, gravity, theta, dt, eta, softening, precision } = runDefaults;
const unsettled = { n, integrator, gravity, theta, dt, eta, softening, precision, hide: '', follow: 'off', camera: '' };

class BodiesScene implements Scene, Actions {
  private readonly settings: Settings;
  private readonly sky: Sky;
  private readonly panel: Panel;
  private readonly captions: Captions;
  private readonly curves = new Curves();
  private source?: Source;
  private input?: Input;
  /** Whether the source has failed, and can only be replaced. */
  private broken = false;
  private followed = 'off';
  /** By kind, so that only the last of several alike is done. */
  private readonly jobs = new Map<string, () => Promise<void>>();
  private interruption = new AbortController();
  private wake?: () => void;

  constructor(
    private readonly shell: Shell,
    private readonly graphics: Graphics,
    private readonly address: Address<Settings>,
  ) {
    const settings = (this.settings = address.settings);
    const { camera, surface } = shell;
    this.sky = new Sky(graphics, settings);
    this.panel = new Panel(shell, settings, this);
    this.captions = new Captions(shell);
    camera.onMove = (how) => {
      settings.camera = how === 'reset' ? '' : poseText(camera.pose);
      if (how === 'pan' || how === 'reset') settings.follow = 'off';
      this.refresh();
    };
    surface.addEventListener('dblclick', ({ x, y }) => {
      if (!this.source) return;
      const whom = pickAt(camera, this.source.sample, x, y);
      camera.pan(innerWidth / 2 - x, innerHeight / 2 - y);
      settings.follow = whom;
      this.refresh();
    });
  }

  get length(): Scene['length'] {
    const sample = this.source?.sample;
    return sample && { scale: sample.scales.length, unit: sample.labels?.length ?? '' };
  }

  draw(overlay: CanvasRenderingContext2D): void {
    const { shell, source } = this;
    if (!source) return;
    this.sky.draw(shell.canvas, overlay, shell.camera);
    this.captions.update(source, !this.settings.paused);
    shell.caption('census', this.sky.census(source));
    this.curves.resize(shell.narrow.matches);
    this.curves.show(source.readings, source.sample.labels?.length);
  }

  refresh(): void {
    const { settings, source, shell } = this;
    if (source && settings.follow !== this.followed)
      follow(shell.camera, source.sample, (this.followed = settings.follow), 1);
    this.address.save();
    this.panel.update();
    this.wake?.();
    void shell.redraw();
  }

  private queue(kind: string, job: () => Promise<void>): void {
    this.jobs.set(kind, job);
    if (kind === 'load') this.interruption.abort();
    this.refresh();
  }

  /** Takes up a source. The camera is set afresh unless these are the same bodies again. */
  private adopt(source: Source): void {
    const { shell, graphics, settings, source: old } = this;
    const { camera } = shell;
    [this.source, this.broken, this.followed] = [source, false, 'off'];
    camera.home = this.sky.adopt(source);
    camera.pose = parsePose(settings.camera) ?? camera.home;
    this.panel.adopt(source, this.sky);
    const drawing = source.resident ? 'drawn from the same buffers' : `drawn with ${graphics.api}`;
    this.captions.adopt(source, graphics.api === 'WebGL2' ? `${drawing}, since this browser has no WebGPU` : drawing);
    old?.free?.();
    this.moved(source, 1);
    this.refresh();
  }

  private moved({ sample, series, ending }: Source, ease: number): void {
    this.sky.markers.record(sample);
    follow(this.shell.camera, sample, this.settings.follow, ease);
    if (ending !== undefined) this.shell.say(ending);
    if (series && !this.jobs.has('seek')) this.panel.showSnapshot((this.settings.snapshot = series.index));
  }

  private async compute(changes: Partial<Settings> = {}, input = this.input): Promise<void> {
    const { computedSource } = await import('./computed.js');
    const source = await computedSource(this.graphics, { ...this.settings, ...changes }, input);
    Object.assign(this.settings, changes);
    this.input = input;
    this.adopt(source);
  }

  start(manifest: BodiesManifest): void {
    this.queue('load', async () => {
      if (manifest.kind === 'live') return this.adopt(await liveSource(manifest));
      if (manifest.kind === 'series') return this.adopt(await seriesSource(manifest, this.settings.snapshot));
      this.input = manifest.input && (await readServed(manifest.input));
      await this.compute();
    });
  }

  open(files: File[]): void {
    this.queue('load', async () => {
      const input = await readFiles(files);
      await this.compute({ ...unsettled, model: fromFile, snapshot: 0 }, input);
      this.shell.say(input.notes.join('\n'));
    });
  }

  restart(afresh = false): void {
    if (this.source?.series) return this.seek(0);
    this.queue('load', async () => {
      await this.compute(afresh ? unsettled : {});
      this.shell.say('');
    });
  }

  step(): void {
    const series = this.source?.series;
    if (series) return this.seek((this.settings.snapshot + 1) % series.count);
    this.settings.paused = true;
    this.queue('step', () => this.advance(1));
  }

  seek(index: number): void {
    Object.assign(this.settings, { snapshot: index, paused: true });
    this.queue('seek', async () => {
      const { source } = this;
      if (!source?.series) return;
      if (index !== source.series.index + 1) this.sky.markers.clear();
      await source.seek?.(index);
      this.moved(source, 1);
    });
  }

  save(format: 'txt' | 'hdf5'): void {
    this.queue('save', async () => {
      if (this.source?.bodies) await saveBodies(await this.source.bodies(), format);
    });
  }

  private async advance(pace: number): Promise<void> {
    const { source } = this;
    if (!source || this.broken || source.ending !== undefined) return;
    const { signal } = (this.interruption = new AbortController());
    const parts = source.bodies && source.sample.marked.length > 0 ? Math.ceil(pace) : 1;
    const start = performance.now();
    try {
      for (let part = 0; part < parts && !signal.aborted && performance.now() - start < trailTime; part++) {
        const before = source.sample;
        await source.advance(pace / parts, signal);
        if (source.series?.index === 0 && source.sample !== before) this.sky.markers.clear();
        if (source.sample !== before) this.moved(source, 0.3);
      }
    } catch (error) {
      if (signal.aborted) return;
      // A series can go on from another snapshot; a run that has failed cannot.
      [this.broken, this.settings.paused] = [source.bodies !== undefined, source.bodies ? this.settings.paused : true];
      this.refresh();
      throw error;
    }
  }

  /** Works until `lost` fires. */
  async run(lost: AbortSignal): Promise<void> {
    const { jobs, settings, shell, graphics } = this;
    while (!lost.aborted) {
      const [kind, job] = jobs.entries().next().value ?? ['play', () => this.advance(2 ** settings.pace)];
      const idle = settings.paused || !this.source || this.broken || this.source.ending !== undefined;
      if (!jobs.delete(kind) && idle) {
        if (this.source?.ending === undefined) this.captions.rest();
        await new Promise<void>((resolve) => (this.wake = resolve));
        continue;
      }
      document.body.ariaBusy = String(kind !== 'play');
      if (kind === 'load') shell.caption('time', 'starting…');
      try {
        await job();
        await shell.redraw();
        if (graphics.api === 'WebGPU') await graphics.device.finish();
      } catch (error) {
        if (!lost.aborted) shell.fail(error);
        shell.caption('time', '');
        await shell.redraw();
      }
      document.body.ariaBusy = String(jobs.size > 0);
    }
  }
}

export async function showBodies(shell: Shell, manifest: BodiesManifest): Promise<void> {
  const address = readAddress(manifest.kind === 'simulation' ? manifest.settings : {});
  shell.say(address.problems.slice(0, 4).join('\n'), true);
  const loss = new AbortController();
  const graphics = await openGraphics(shell.canvas, (error) => {
    loss.abort();
    shell.fail(error);
  });
  const scene = (shell.scene = new BodiesScene(shell, graphics, address));
  scene.start(manifest);
  await scene.run(loss.signal);
}
