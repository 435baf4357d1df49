/**
 * The CPU device's worker threads in Node.js.
 *
 * A launch is cut into tickets, each a run of groups. The calling thread posts the launch and then the number of
 * tickets; it and the workers draw tickets until none is left. A thread reads the launch only after it has drawn a
 * ticket, and the caller waits until all are done, so a late worker can never act on a stale launch.
 */
import type * as WorkerThreads from 'node:worker_threads';
import { Worker } from 'node:worker_threads';
import type { Adapter } from '../driver.js';
import type { Run, Team } from './driver.js';
import { argumentBytes, instantiate, openCpu, threadArrayBytes } from './driver.js';
import { processorName, usableCores } from './machine.js';
import { compileOptimized, prepareV8 } from './v8.js';

/** Cells of the control array. Those that threads contend for have a cache line each. */
const cell = { tickets: 0, unfinished: 16, kernel: 32, groups: 33, perTicket: 34, failed: 35, end: 48 };
type Cells = typeof cell;

/** Polls before sleeping, about 0.1 ms: longer than the gap between launches, and short beside a time slice. */
const spins = 20_000;

/** Draws and runs tickets until none is left. Workers get this function as text, so it uses nothing outside itself. */
function drain(control: Int32Array, cell: Cells, arrays: number, kernelAt: (index: number) => Run): void {
  for (let ticket; (ticket = Atomics.sub(control, cell.tickets, 1)) > 0;) {
    const end = control[cell.groups] - (ticket - 1) * control[cell.perTicket];
    try {
      kernelAt(control[cell.kernel])(0, arrays, Math.max(0, end - control[cell.perTicket]), end);
    } catch {
      Atomics.store(control, cell.failed, 1);
    }
    if (Atomics.sub(control, cell.unfinished, 1) === 1) Atomics.notify(control, cell.unfinished);
  }
}

interface WorkerData {
  readonly control: Int32Array;
  readonly cell: Cells;
  readonly spins: number;
  readonly arrays: number;
  readonly memory: WebAssembly.Memory;
}

/** A worker's whole life. It too travels as text. */
function serve(threads: typeof WorkerThreads, work: typeof drain, load: typeof instantiate): void {
  const { control, cell, spins, arrays, memory } = threads.workerData as WorkerData;
  const port = threads.parentPort as WorkerThreads.MessagePort;
  const kernels: Run[] = [];
  for (;;) {
    for (let spin = 0; spin < spins && Atomics.load(control, cell.tickets) <= 0; spin++);
    const tickets = Atomics.load(control, cell.tickets);
    if (tickets <= 0) Atomics.wait(control, cell.tickets, tickets);
    else {
      work(control, cell, arrays, (index) => {
        while (kernels.length <= index)
          kernels.push(load(threads.receiveMessageOnPort(port)?.message as WebAssembly.Module, memory));
        return kernels[index];
      });
    }
  }
}

function startTeam(threads: number): Team {
  const memory = new WebAssembly.Memory({ initial: 1, maximum: 65_536, shared: true });
  const control = new Int32Array(new SharedArrayBuffer(4 * cell.end));
  const script = `(${String(serve)})(require('node:worker_threads'), ${String(drain)}, ${String(instantiate)})`;
  const workers = Array.from({ length: threads - 1 }, (_, k) => {
    const workerData: WorkerData = { control, cell, spins, memory, arrays: argumentBytes + (k + 1) * threadArrayBytes };
    const worker = new Worker(script, { eval: true, execArgv: [], workerData });
    worker.unref();
    return worker;
  });
  const kernels: Run[] = [];

  function share(index: number, groups: number): void {
    const perTicket = Math.ceil(groups / (64 * threads));
    const tickets = Math.ceil(groups / perTicket);
    control.set([index, groups, perTicket, 0], cell.kernel);
    Atomics.store(control, cell.unfinished, tickets);
    Atomics.store(control, cell.tickets, tickets);
    Atomics.notify(control, cell.tickets, tickets - 1);
    drain(control, cell, argumentBytes, (which) => kernels[which]);
    for (let spin = 0, left; (left = Atomics.load(control, cell.unfinished)) > 0; spin++) {
      if (spin > spins) Atomics.wait(control, cell.unfinished, left);
    }
    if (Atomics.load(control, cell.failed))
      throw new Error('it reached outside the memory or divided an integer by zero');
  }

  return {
    threads,
    memory,
    sharedMemory: true,
    load(binary) {
      const module = compileOptimized(binary);
      const index = kernels.push(instantiate(module, memory)) - 1;
      for (const worker of workers) worker.postMessage(module);
      return (groups) =>
        groups === 1 || threads === 1 ? kernels[index](0, argumentBytes, 0, groups) : share(index, groups);
    },
    close() {
      for (const worker of workers) void worker.terminate();
    },
  };
}

export function threadedAdapters(): Adapter[] {
  const open: Adapter['open'] = ({ threads = usableCores() }) => {
    prepareV8();
    return openCpu(startTeam(threads));
  };
  return [{ name: processorName(), software: false, open }];
}
