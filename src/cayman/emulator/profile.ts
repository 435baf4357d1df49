/**
 * Slot occupancy and estimated cycles. The estimate counts issue time on one SIMD, with no overlap and no latency:
 * it ranks variants of a kernel, and has not been compared with a card.
 */
import type { Step } from './decoded.js';

/** A SIMD has 16 VLIW units and 4 fetch units for the 64 threads of a wavefront. */
const cycles = { group: 64 / 16, memory: 64 / 4, control: 4 };

/** Counts of what was executed, summed over wavefronts. */
export interface Usage {
  /** ALU instruction groups. */
  groups: number;
  /** Slots of those groups that held an instruction other than NOP. */
  slots: number;
  /** `slots / (4 * groups)`, or 0 with no groups. */
  occupancy: number;
  fetches: number;
  writes: number;
  cycles: number;
}

export interface Profile extends Usage {
  wavefronts: number;
  steps: number;
  /** Each ALU or fetch clause, by the address of its control-flow instruction. */
  clauses: (Usage & { address: number; name: string; executions: number })[];
  /** Each loop, with the loops inside it, by the addresses of its first instruction and of its LOOP_END. */
  loops: (Usage & { start: number; end: number; turns: number })[];
}

function usage(steps: readonly Step[]): Usage {
  const total = (count: (step: Step) => number): number =>
    steps.reduce((sum, step) => sum + step.executions * count(step), 0);
  const groups = total((step) => step.groups.length);
  const slots = total(
    (step) => step.groups.flatMap((group) => group.instructions).filter(({ opcode }) => opcode.name !== 'NOP').length,
  );
  const fetches = total((step) => step.fetches.length);
  const writes = total((step) => Number(step.opcode.form === 'store'));
  return {
    groups,
    slots,
    occupancy: groups > 0 ? slots / (4 * groups) : 0,
    fetches,
    writes,
    cycles: cycles.group * groups + cycles.memory * (fetches + writes) + total(() => cycles.control),
  };
}

export function profileOf(executed: Iterable<Step>, wavefronts: number, stepCount: number): Profile {
  const steps = [...executed].sort((a, b) => a.address - b.address);
  const clauses = steps
    .filter(({ opcode }) => opcode.target === 'clause')
    .map((step) => ({ address: step.address, name: step.opcode.name, executions: step.executions, ...usage([step]) }));
  const loops = steps
    .filter(({ opcode }) => opcode.name === 'LOOP_END')
    .map(({ address: end, fields: { address: start }, executions: turns }) => {
      return { start, end, turns, ...usage(steps.filter(({ address }) => address >= start && address <= end)) };
    });
  return { wavefronts, steps: stepCount, ...usage(steps), clauses, loops };
}
