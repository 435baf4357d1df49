/** How much of this machine the process may use. A container or a batch system may allow it far less than is there. */
import { readFileSync } from 'node:fs';
import { availableParallelism, cpus, totalmem } from 'node:os';
import { dirname, join } from 'node:path';

export const processorName = (): string => cpus()[0]?.model.trim() || 'CPU';

/** The numbers in a file of the kernel's. One that is absent has none, and `max` is not a number. */
function numbersIn(path: string): number[] {
  return textOf(path).split(/\s/).filter(Boolean).map(Number);
}

function textOf(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

/** The least limit that the process's control group or any above it sets, in version 1 or 2. */
function leastLimit(root: string, controller: string, limitsIn: (folder: string) => number[]): number {
  const limits: number[] = [];
  for (const line of textOf(join(root, 'proc/self/cgroup')).split('\n')) {
    const [, controllers, own] = /^\d+:([^:]*):(\/.*)$/.exec(line) ?? [];
    if (!own || (controllers && !controllers.split(',').includes(controller))) continue;
    for (let group = own; ; group = dirname(group)) {
      limits.push(...limitsIn(join(root, 'sys/fs/cgroup', controllers && controller, group)));
      if (group === '/') break;
    }
  }
  return Math.min(...limits.filter((limit) => limit > 0));
}

/** The cores' worth of time that the process may take, or Infinity. Node.js 20 does not look at this. */
export function cpuQuota(root = '/'): number {
  return leastLimit(root, 'cpu', (folder) => {
    const [quota, period] = ['cpu.max', 'cpu.cfs_quota_us', 'cpu.cfs_period_us'].flatMap((file) => {
      return numbersIn(join(folder, file));
    });
    return [quota / period];
  });
}

export function memoryLimit(root = '/'): number {
  const files = ['memory.max', 'memory.limit_in_bytes'];
  return leastLimit(root, 'memory', (folder) => files.flatMap((file) => numbersIn(join(folder, file))));
}

/** The cores that the process is bound to, as far as its quota can keep them busy. */
export const usableCores = (): number => Math.max(1, Math.min(availableParallelism(), Math.round(cpuQuota())));

export const usableMemory = (): number => Math.min(totalmem(), memoryLimit());
