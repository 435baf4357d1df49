// A model of a tree step on many GPUs, which docs/mpi.md explains. It measures nothing.
//   node bench/ranks-model.js [FILE]
// The file has the last line of bench/ranks.js on a GPU, and lines of bench/ranks-growth.js for 2 ranks and for more.
import { readFileSync } from 'node:fs';

/** Bytes a millisecond each way, and milliseconds for each doubling of the ranks in a call. */
const network = { bandwidth: 25e6, latency: 0.01 };
/** In a step, counting roll calls. */
const calls = 12;
const stepsPerDivision = 32;
const earlyShare = 0.35;

const path = process.argv[2] ?? new URL('ranks-measured.jsonl', import.meta.url);
const lines = readFileSync(path, 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));
const measured = lines.find(({ phases }) => phases);
const growths = lines.filter(({ walk }) => walk).sort((a, b) => a.ranks - b.ranks);

/** Over that on two ranks. Beyond the last measurement it goes on as the power of the last two, but does not fall. */
function growthOf(key, ranks) {
  const known = growths.find((row) => row.ranks === ranks);
  if (known) return known[key] / growths[0][key];
  const [before, last] = growths.slice(-2);
  const power = Math.log(last[key] / before[key]) / Math.log(last.ranks / before.ranks);
  return (last[key] / growths[0][key]) * (ranks / last.ranks) ** Math.max(0, power);
}

function modelOf(ranks, each) {
  const { build, group, prune, cut, download, finish } = measured.phases;
  const volume = each / measured.each;
  const surface = volume ** (2 / 3);
  const parts = surface * growthOf('parts', ranks);
  const walk = volume * growthOf('walk', ranks);
  // Neighbours list the boxes along a border. The lists of distant ranks hardly depend on the number of bodies.
  const ofNeighbors = prune.bytes * parts;
  const ofOthers =
    growths[0].boxes * (growthOf('boxes', ranks) - 1) + growths[0].outlines * growthOf('outlines', ranks);
  const boxBytes = ofNeighbors + ofOthers;

  const lateWalk = download.host + download.queued;
  const earlyWalk = (lateWalk * earlyShare) / (1 - earlyShare);
  const grouping = group.host + group.queued - earlyWalk;
  const tradingBoxes = volume * earlyWalk + (prune.host * boxBytes) / prune.bytes + boxBytes / network.bandwidth;
  const tradingParts = parts * (2 * download.host + download.bytes / network.bandwidth);
  const times = {
    build: volume * (build.host + grouping),
    boxes: Math.max(walk * earlyWalk, tradingBoxes),
    cut: parts * cut.host,
    parts: Math.max(walk * lateWalk, tradingParts),
    finish: walk * finish.host,
    rest: (parts * measured.migration) / stepsPerDivision + calls * network.latency * Math.log2(ranks),
  };
  const step = Object.values(times).reduce((sum, time) => sum + time);
  const alone = (volume * measured.alone) / measured.ranks;
  const rounded = Object.entries({ ...times, step }).map(([name, time]) => [name, Number(time.toFixed(1))]);
  return {
    ...{ ranks, each, megabytes: Math.round((parts * download.bytes) / 1e6) },
    ...Object.fromEntries(rounded),
    efficiency: `${Math.round((100 * alone) / step)}%`,
  };
}

console.log(`modelled from ${measured.device}, in milliseconds`);
console.table([...growths.map(({ ranks }) => ranks), 256].map((ranks) => modelOf(ranks, 2 ** 24)));
