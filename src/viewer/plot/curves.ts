/** A chart of a run's log: one panel for each group of its columns, against time. */
import type { EChartsOption, LineSeriesOption } from 'echarts';
import { VirialError } from '../../errors.js';
import type { Units } from '../../nbody/bodies/units.js';
import { lossTimes, spellLossTimes } from '../../nbody/diagnostics/lifetime.js';
import { shownUnits } from '../wording.js';
import { type Axis, axis, drawSvg, gridLine, ink, label, palette, spellTick, withUnit } from './figure.js';
import type { Columns } from './results.js';
import type { ThemeOptions } from './theme.js';

export interface CurveOptions extends ThemeOptions {
  title?: string;
  units?: Units;
  /** The keys of the panels to draw. Default: all that the log has columns for, less those of a cluster if the bodies are few. */
  panels?: readonly string[];
}

export interface Panel {
  key: string;
  name: string;
  curves: [name: string, values: readonly number[] | undefined][];
  logarithmic?: boolean;
  whole?: boolean;
  /** Drawn only if it is asked for. */
  isOptional?: boolean;
  /** A finding, which stands where the legend would. Such a panel comes first. */
  remark?: string;
}

function panelsOf(log: Columns, units?: Units): Panel[] {
  const column = (name: string, legend = name): Panel['curves'][number] => [legend, log.get(name)];
  const drift = (prefix: string): number[] | undefined => {
    const [x, y, z] = ['x', 'y', 'z'].map((name) => log.get(prefix + name));
    return x && y && z && x.map((_, k) => Math.hypot(x[k] - x[0], y[k] - y[0], z[k] - z[0]));
  };
  const radii = [...log.keys()].filter((name) => /^r\d+$/.test(name));
  // Once the bound mass moves by a hundredth, the figures of all bodies say little of the cluster.
  const bound = log.get('boundMass')?.filter(Number.isFinite) ?? [];
  const hasLosses = bound.some((mass) => Math.abs(mass - bound[0]) > 0.01 * bound[0]);
  // Of a cluster that dissolves, the bound stars say more than the escapers.
  const lifetime = lossTimes(log.get('time') ?? [], log.get('boundCount') ?? []);
  const dissolves = lifetime?.half !== undefined;
  const kinetic = log.get('kinetic')?.[0] ?? Infinity;
  const hasHardBinaries = log.has('coreRadius') && log.get('binaryEnergy')?.some((energy) => energy > 0.05 * kinetic);
  const panels: Panel[] = [
    {
      key: 'energy',
      name: withUnit('energy', units, energyUnit),
      curves: [column('kinetic'), column('potential'), column('energy', 'total')],
    },
    {
      key: 'error',
      name: log.has('comoving') ? 'Layzer-Irvine error' : '|relative energy error|',
      curves: [['', log.get('energyError')?.map(Math.abs)]],
      logarithmic: true,
    },
    {
      key: 'radii',
      name: withUnit('Lagrangian radii', units, ({ length }) => length),
      curves: [...radii.map((name) => column(name, `${name.slice(1)}%`)), column('coreRadius', 'core')],
      logarithmic: true,
    },
    {
      key: 'virial',
      name: hasLosses ? 'virial ratio of the bound part' : 'virial ratio',
      curves: [column(hasLosses ? 'boundVirialRatio' : 'virialRatio', '')],
    },
    {
      key: 'bound',
      name: withUnit('bound mass', units, ({ mass }) => mass),
      curves: [column('boundMass', '')],
      isOptional: !hasLosses,
      ...(dissolves && { remark: `bodies lost: ${spellLossTimes(lifetime, units?.labels?.time)}` }),
    },
    {
      key: 'bound-radii',
      name: withUnit('radii of the bound part', units, ({ length }) => length),
      curves: [10, 50, 90].map((share) => column(`boundR${share}`, `${share}%`)),
      logarithmic: true,
      isOptional: !hasLosses,
    },
    {
      key: 'momenta',
      name: 'change since the start',
      curves: [
        ['momentum', drift('p')],
        ['angular momentum', drift('l')],
      ],
      logarithmic: true,
    },
    {
      key: 'counts',
      name: 'number',
      curves: [column('binaries'), dissolves ? column('boundCount', 'bound') : column('escapers')],
      whole: true,
    },
    {
      key: 'binaries',
      name: withUnit("the binaries' binding energy", units, energyUnit),
      curves: [column('binaryEnergy', '')],
      isOptional: !hasHardBinaries,
    },
  ];
  return panels
    .map((panel) => ({ ...panel, curves: panel.curves.filter(([, values]) => values) }))
    .filter(({ curves }) => curves.length > 0)
    .sort((a, b) => Number('remark' in b) - Number('remark' in a));
}

const energyUnit = ({ mass, length, time }: Record<'mass' | 'length' | 'time', string>): string =>
  `${mass} ${time.endsWith('/(km/s)') ? 'km²/s²' : `${length}²/${time}²`}`;

/** The rows to draw: of each run of rows that shares a pixel, the lowest and the highest, so that no spike is lost. */
export function thinned(values: readonly number[]): number[] {
  const run = Math.ceil(values.length / 1000);
  const rows = new Set([0]);
  for (let start = 0; start < values.length; start += run) {
    let [low, high] = [start, start];
    for (let k = start; k < Math.min(start + run, values.length); k++) {
      if (values[k] < values[low] || Number.isNaN(values[low])) low = k;
      if (values[k] > values[high] || Number.isNaN(values[high])) high = k;
    }
    rows.add(Math.min(low, high)).add(Math.max(low, high));
  }
  return [...rows.add(values.length - 1)];
}

function choose(present: readonly Panel[], key: string): Panel {
  const panel = present.find((candidate) => candidate.key === key);
  if (panel) return panel;
  throw new VirialError(`this log has no panel "${key}"; choose from ${present.map((other) => other.key).join(', ')}`);
}

/** One body holds a tenth of the mass, so that the inner Lagrangian radii are all its own. */
function isOfFewBodies(log: Columns): boolean {
  const tenth = log.get('r10');
  return log.get('r1')?.every((radius, row) => Object.is(radius, tenth?.[row])) ?? false;
}

/** The structure of a cluster says nothing about a few bodies. */
function usualPanels(log: Columns, present: readonly Panel[]): readonly Panel[] {
  const general = present.filter(({ key }) => key !== 'radii' && key !== 'counts');
  return isOfFewBodies(log) && general.length > 0 ? general : present;
}

const heading = 40;

export function curvesSvg(log: Columns, { title = '', units, panels: keys }: CurveOptions): string {
  const time = log.get('time');
  const isComoving = log.has('comoving');
  const all = panelsOf(log, isComoving ? shownUnits({ units, cosmology: { redshift: 0, boxSize: 0 } }) : units);
  const present = isComoving ? all.filter(({ key }) => ['energy', 'error', 'virial'].includes(key)) : all;
  if (!time || present.length === 0) throw new VirialError('a log needs a time column and one such as energy or r50');
  const panels = keys
    ? [...new Set(keys)].map((key) => choose(present, key))
    : usualPanels(
        log,
        present.filter((panel) => !panel.isOptional),
      );
  const name = isComoving ? 'scale factor' : withUnit('time', units, (labels) => labels.time);
  return panelsSvg(panels, { name, values: time }, title);
}

/** What all panels have along the bottom. */
export interface Abscissa {
  readonly name: string;
  readonly values: readonly number[];
  readonly logarithmic?: boolean;
}

/** A legend takes its colours from the first series of each name, in whichever panel that is. */
const seriesName = (panel: number, curve: string): string => `${panel} ${curve}`;

export function panelsSvg(panels: readonly Panel[], abscissa: Abscissa, title: string): string {
  const along = abscissa.logarithmic ? abscissa.values.map(Math.log10) : abscissa.values;
  const cell = panels.length === 1 ? { width: 800, height: 520 } : { width: 560, height: 320 };
  const [width, height] = [cell.width - 130, cell.height - 90];
  const corner = (k: number): { left: number; top: number } => ({
    left: (k % 2) * cell.width + 100,
    top: heading + (k >> 1) * cell.height + 34,
  });
  const lines = panels.map(({ curves, logarithmic }, k) =>
    curves.map(([name, values], c): Omit<LineSeriesOption, 'data'> & { data: (number | null)[][] } => {
      // The axis holds logarithms, on which 0 is a gap.
      const heights = values!.map((value) => (!logarithmic ? value : value > 0 ? Math.log10(value) : NaN));
      const data = thinned(heights).map((row) => [along[row], Number.isFinite(heights[row]) ? heights[row] : null]);
      const dots = { showSymbol: along.length <= 40, symbol: 'circle', showAllSymbol: true };
      const color = palette[c % palette.length];
      return {
        type: 'line',
        name: seriesName(k, name),
        data,
        xAxisIndex: k,
        yAxisIndex: k,
        color,
        lineStyle: { width: 1.5 },
        ...dots,
      };
    }),
  );
  const vertical = ({ name, logarithmic, whole }: Panel): Axis => {
    const base = axis(name, 72);
    const formatter = (value: number): string => spellTick(logarithmic ? 10 ** value : value);
    return {
      ...base,
      ...((logarithmic ?? whole) && { minInterval: 1, scale: !whole }),
      axisLabel: { ...base.axisLabel, formatter },
      splitLine: { show: true, lineStyle: { color: gridLine } },
    };
  };
  const plain = axis(abscissa.name, 28);
  const inDecades = { ...plain.axisLabel, formatter: (value: number) => spellTick(10 ** value) };
  const horizontal = abscissa.logarithmic ? { ...plain, minInterval: 1, axisLabel: inDecades } : plain;
  const empty = [...lines.keys()].filter((k) => lines[k].every(({ data }) => data.every(([, y]) => y === null)));
  const option: EChartsOption = {
    grid: panels.map((_, k) => ({ ...corner(k), width, height, outerBoundsMode: 'none' })),
    xAxis: panels.map((_, k) => ({ ...horizontal, gridIndex: k })),
    yAxis: panels.map((panel, k) => ({ ...vertical(panel), gridIndex: k })),
    legend: panels.map(({ curves }, k) => ({
      left: corner(k).left,
      top: corner(k).top - 28,
      data: curves.flatMap(([name]) => (name ? [seriesName(k, name)] : [])),
      formatter: (name: string) => name.slice(seriesName(k, '').length),
      ...{ icon: 'rect', itemWidth: 12, itemHeight: 3, itemGap: curves.length > 3 ? 9 : 24, textStyle: { color: ink } },
    })),
    series: lines.flat(),
    graphic: [
      label(title, 100, 14, { fontSize: 18 }),
      ...panels.flatMap(({ remark }, k) => (remark ? [label(remark, corner(k).left, corner(k).top - 24)] : [])),
      ...empty.map((k) =>
        label('no value above 0', corner(k).left + width / 2, corner(k).top + height / 2 - 10, { align: 'center' }),
      ),
    ],
  };
  const columns = Math.min(panels.length, 2);
  return drawSvg({ width: columns * cell.width, height: heading + Math.ceil(panels.length / 2) * cell.height }, option);
}
