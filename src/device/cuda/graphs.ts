/**
 * CUDA graphs: a run of launches that the host queues with one call, and that follow each other more closely on the card.
 * On an H200, Hermite's block steps gain nothing more if each kernel may start before the last has ended.
 */
import type { Handle, Native } from '../native.js';
import { handleFrom } from '../native.js';

/** Each call's name and its parameters. */
// prettier-ignore
export const graphCalls = {
  createStream:  ['cuStreamCreate', 'void *, unsigned int'],
  destroyStream: ['cuStreamDestroy_v2', 'void *'],
  beginCapture:  ['cuStreamBeginCapture_v2', 'void *, int'],
  endCapture:    ['cuStreamEndCapture', 'void *, void *'],
  instantiate:   ['cuGraphInstantiateWithFlags', 'void *, void *, uint64_t'],
  destroyDraft:  ['cuGraphDestroy', 'void *'],
  launch:        ['cuGraphLaunch', 'void *, void *'],
  destroy:       ['cuGraphExecDestroy', 'void *'],
} as const;

export type GraphApi = Record<keyof typeof graphCalls, Native<void>>;

/** The flag, in HIP too, for a stream that does not wait for the default one. */
export const nonBlocking = 1;

/** The mode of a capture that holds up no other thread. */
export const threadLocal = 1;

/** A launch that has not been queued. Those with the same `key` do the same. */
export interface Launch {
  readonly key: string;
  queue(stream: Handle | null): void;
}

/** A graph holds so many turns. More take longer to make, and fewer leave more gaps between graphs. */
const turnsInGraph = 8;

export class Graphs {
  private last?: { key: string; graph: Handle };

  constructor(private readonly api: GraphApi) {}

  private graphOf(launches: readonly Launch[]): Handle {
    const { api } = this;
    const key = launches.map((launch) => launch.key).join(';');
    if (this.last?.key === key) return this.last.graph;
    this.free();
    const stream = handleFrom((out) => api.createStream(out, nonBlocking));
    api.beginCapture(stream, threadLocal);
    for (let turn = 0; turn < turnsInGraph; turn++) for (const launch of launches) launch.queue(stream);
    const draft = handleFrom((out) => api.endCapture(stream, out));
    const graph = handleFrom((out) => api.instantiate(out, draft, 0));
    api.destroyDraft(draft);
    api.destroyStream(stream);
    this.last = { key, graph };
    return graph;
  }

  /** Queues the launches so many times over, on the default stream. */
  repeat(launches: readonly Launch[], turns: number): void {
    const graph = turns >= turnsInGraph ? this.graphOf(launches) : undefined;
    for (let done = turnsInGraph; done <= turns; done += turnsInGraph) this.api.launch(graph, null);
    for (let turn = 0; turn < turns % turnsInGraph; turn++) for (const launch of launches) launch.queue(null);
  }

  /** A graph that is still queued runs to its end. */
  free(): void {
    if (this.last) this.api.destroy(this.last.graph);
    this.last = undefined;
  }
}
