// Two ranks as threads of this process, which costs far less than a launcher. The threads run the built library.
import { once } from 'node:events';
import {
  MessageChannel,
  Worker,
  isMainThread,
  parentPort,
  receiveMessageOnPort,
  workerData,
} from 'node:worker_threads';
import { Courier } from '../../dist/ranks/courier.js';
import { shareOf } from './shares.js';

/** `run(job)` gives each rank's outcome of `work` below. */
export function startRanks() {
  const { port1, port2 } = new MessageChannel();
  const sent = new Int32Array(new SharedArrayBuffer(8));
  const workers = [port1, port2].map(
    (port, rank) => new Worker(new URL(import.meta.url), { workerData: { rank, port, sent }, transferList: [port] }),
  );
  return {
    run(job) {
      for (const worker of workers) worker.postMessage(job);
      return Promise.all(workers.map(async (worker) => (await once(worker, 'message'))[0]));
    },
    close: () => Promise.all(workers.map((worker) => worker.terminate())),
  };
}

function communicatorOf({ rank, port, sent }) {
  const other = 1 - rank;
  let received = 0;
  const swap = (message) => {
    port.postMessage(message);
    Atomics.add(sent, rank, 1);
    Atomics.notify(sent, rank);
    while (Atomics.load(sent, other) === received) {
      if (Atomics.wait(sent, other, received, 60_000) === 'timed-out') throw new Error(`rank ${other} never came`);
    }
    received++;
    return receiveMessageOnPort(port).message;
  };
  // A view would take its whole buffer along.
  const copy = (bytes = []) => Uint8Array.from(bytes);
  const exchange = (outgoing) => [0, 1].map((to) => (to === rank ? copy(outgoing[to]) : swap(copy(outgoing[to]))));
  return {
    rank,
    size: 2,
    exchange,
    gather: (bytes) => exchange([bytes, bytes]),
    transpose(numbers) {
      const runs = [0, 1].map((to) => numbers.slice((to * numbers.length) / 2, ((to + 1) * numbers.length) / 2));
      return Float64Array.from(runs.flatMap((run, to) => [...(to === rank ? run : swap(run))]));
    },
    transfer(outgoing, incoming) {
      swap(outgoing.map(({ payload }) => copy(payload))).forEach((bytes, k) => incoming[k].payload.set(bytes));
    },
    takesAddresses: () => false,
    courierFor(device) {
      return new Courier(this, device);
    },
  };
}

if (!isMainThread && workerData?.sent) {
  const { Session, VirialError, writeCheckpoint } = await import('../../dist/entries/index-node.js');
  const { Ranks } = await import('../../dist/session/ranks.js');
  const ranks = new Ranks(communicatorOf(workerData));
  const device = await ranks.openDevice('cpu', { threads: 1 });

  /** Writes a checkpoint at `pause`, and gives the rank's share at `until`, or why the run was refused. */
  const work = async ({ start, options, view, pause, path, until }) => {
    let simulation;
    try {
      (await Session.open({ view }, ranks.communicator)).close();
      simulation = await ranks.simulation(device, await shareOf(ranks, start), options);
    } catch (error) {
      if (error instanceof VirialError) return { refusal: error.message };
      throw error;
    }
    await simulation.advance(pause);
    await writeCheckpoint(path, simulation);
    await simulation.advance(until);
    const { position } = await simulation.bodies();
    simulation.free();
    return { position };
  };
  parentPort.on('message', async (job) => parentPort.postMessage(await work(job)));
}
