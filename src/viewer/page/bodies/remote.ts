/** The sources that fetch their samples: a native run, and a saved series. */
import type { LiveManifest, News, SeriesManifest } from '../../manifest.js';
import { decodeSample } from '../../sample.js';
import { fetchData } from '../data.js';
import type { Source } from './source.js';

export async function liveSource({ device }: LiveManifest): Promise<Source> {
  const after = async (serial: number, signal?: AbortSignal): Promise<ReturnType<typeof decodeSample<News>>> =>
    decodeSample<News>(await fetchData(`live.bin?after=${serial}`, signal));
  const first = await after(0);
  const source = {
    title: 'native run',
    engine: `computed on ${device}`,
    sample: first,
    ...first.extra,
    async advance(_: number, signal: AbortSignal) {
      const sample = await after(source.serial, signal);
      Object.assign(source, { sample }, sample.extra);
    },
  };
  return source;
}

/** Milliseconds that a snapshot stays at the usual pace. */
const dwell = 50;

export async function seriesSource({ name, count, timed }: SeriesManifest, start: number): Promise<Source> {
  const read = async (index: number): Promise<Source['sample']> => decodeSample(await fetchData(`sample-${index}.bin`));
  const series = { index: Math.min(start, count - 1), count, timed };
  let shownAt = performance.now();
  const source = {
    title: name,
    engine: 'replayed',
    sample: await read(series.index),
    series,
    async seek(index: number) {
      shownAt = performance.now();
      source.sample = await read(index);
      series.index = index;
    },
    async advance(pace: number) {
      if (count > 1 && performance.now() - shownAt >= dwell / pace) await source.seek((series.index + 1) % count);
    },
  };
  return source;
}
