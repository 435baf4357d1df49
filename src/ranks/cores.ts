/** How the ranks of a node divide its cores. A scheduler may allow them only some, and a launcher bind each to fewer. */
import { readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { usableCores } from '../device/cpu/machine.js';

export interface Seat {
  readonly host: string;
  /** The cores that a rank may run on: their number, and a mask of them in hexadecimal. */
  readonly cores: number;
  readonly mask: string;
}

/** Only Linux tells the mask. Elsewhere all ranks of a node count as sharing their cores. */
export function ownSeat(): Seat {
  const status = process.platform === 'linux' ? readFileSync('/proc/self/status', 'utf8') : '';
  const mask = /^Cpus_allowed:\s*(\S+)/m.exec(status)?.[1].replaceAll(',', '') ?? '1';
  return { host: hostname(), cores: usableCores(), mask };
}

/** A rank's cores over the number of ranks that may run on any of them. */
export function threadsFor(own: Seat, all: readonly Seat[]): number {
  const rivals = all.filter(({ host, mask }) => host === own.host && BigInt(`0x${mask}`) & BigInt(`0x${own.mask}`));
  return Math.max(1, Math.floor(own.cores / rivals.length));
}
