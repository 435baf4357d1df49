/**
 * Cuts a run of groups into ALU clauses and opens their constant windows.
 * PV, the index register, the predicate and the LDS queues do not outlive a clause, so groups that pass a value
 * through one of them are tied into a block, and cuts fall only between blocks.
 */
import type { Fields } from '../isa/fields.js';
import { channelNames, constantsPerBuffer, encodeGroup, selectors, unitsOf } from '../isa/groups.js';
import { queuesFilled } from '../isa/opcodes.js';
import { isQueue, pops, queueOf } from '../isa/rules.js';
import type { Bundle } from './bundle.js';
import { type Token, fail } from './tokens.js';
import type { Draft } from './vectorize.js';

const maxClauseUnits = 128;
/** A window spans two lines of 16 constants, and starts on an even line, as LLVM's do. */
const windowSize = 32;

const isBarrier = ({ opcode }: Draft): boolean => opcode.name === 'GROUP_BARRIER';
const endsClause = (draft: Draft): boolean => isBarrier(draft) || draft.updateExec === 1;
const usesIndex = ({ relative, sources }: Draft): boolean => relative === 1 || sources.some((item) => item.relative);
const shunsBarrier = (draft: Draft): boolean => draft.updateExec + draft.updatePred > 0 || usesIndex(draft);

const lifetime = 'a label, control flow, a fetch, a barrier and update_exec each end a clause';

/** What a clause must provide for some groups. */
interface Needs {
  units: number;
  windows: readonly number[];
  barrier: boolean;
  shunsBarrier: boolean;
}

/** Groups that must share a clause. Each is already encoded, unless it waits for a constant window. */
interface Block extends Needs {
  at: Token;
  groups: (number[] | Bundle)[];
  endsClause: boolean;
}

export interface Clause {
  fields: Fields;
  words: number[];
}

const windowOf = (selector: number): number => Math.floor((selector - selectors.constant) / windowSize);

function blockOf(group: Bundle): Block {
  const { instructions } = group;
  const windows: number[] = [];
  for (const { sources } of instructions) {
    for (const { selector } of sources) {
      if (selector >= selectors.constant && !windows.includes(windowOf(selector))) windows.push(windowOf(selector));
    }
  }
  return {
    units: unitsOf(group),
    windows,
    barrier: instructions.some(isBarrier),
    shunsBarrier: instructions.some(shunsBarrier),
    at: instructions[0].at,
    groups: [windows.length > 0 ? group : encodeGroup(group)],
    endsClause: instructions.some(endsClause),
  };
}

function combined(a: Needs, b: Needs): Needs {
  return {
    units: a.units + b.units,
    windows: b.windows.length > 0 ? [...new Set([...a.windows, ...b.windows])] : a.windows,
    barrier: a.barrier || b.barrier,
    shunsBarrier: a.shunsBarrier || b.shunsBarrier,
  };
}

function excess(needs: Needs): string | undefined {
  if (needs.units > maxClauseUnits) return `take ${needs.units} units, where a clause holds ${maxClauseUnits}`;
  if (needs.windows.length > 2) return `read more than two blocks of ${windowSize} constants`;
  if (needs.barrier && needs.shunsBarrier) return 'mix a barrier with ar, update_pred or update_exec';
  return undefined;
}

/** Appends `next` to `block`, if one clause can hold both, and otherwise returns why not. */
function absorb(block: Block, next: Block): string | undefined {
  const needs = combined(block, next);
  const problem = excess(needs);
  if (problem) return problem;
  Object.assign(block, needs);
  block.groups.push(...next.groups);
  block.endsClause = next.endsClause;
  return undefined;
}

function encodeClause({ groups, units, windows }: Block): Clause {
  const fields: Fields = { count: units - 1 };
  const windowsPerBuffer = constantsPerBuffer / windowSize;
  windows.forEach((window, index) => {
    fields[`bank${index}`] = Math.floor(window / windowsPerBuffer);
    fields[`line${index}`] = 2 * (window % windowsPerBuffer);
    fields[`mode${index}`] = 2;
  });
  const throughWindows = (group: Bundle): number[] => {
    for (const { sources } of group.instructions) {
      for (const source of sources) {
        if (source.selector < selectors.constant) continue;
        const window = windows.indexOf(windowOf(source.selector));
        source.selector = selectors.window + windowSize * window + (source.selector % windowSize);
      }
    }
    return encodeGroup(group);
  };
  const encoded = groups.map((group) => (Array.isArray(group) ? group : throughWindows(group)));
  return { fields, words: ([] as number[]).concat(...encoded) };
}

/** Consecutive groups, with no label or other instruction between them. */
export class Run {
  private readonly blocks: Block[] = [];
  // The blocks that last loaded ar and set the predicate, or -1.
  private index = -1;
  private predicate = -1;
  private previous: Draft[] = [];
  private readonly queues: Draft[][] = [[], []];

  add(group: Bundle): void {
    const { instructions } = group;
    const { blocks, queues } = this;
    const first = this.firstBlockNeeded(instructions);
    blocks.push(blockOf(group));
    let problem = excess(blocks[blocks.length - 1]);
    for (const next of blocks.splice(first + 1)) problem ??= absorb(blocks[first], next);
    const tie = 'groups from here on are tied together by pv, ar, the predicate or the LDS queue';
    if (problem) fail(blocks[first].at, `clause rule: ${tie}, and ${problem}`);
    this.index = Math.min(this.index, first);
    this.predicate = Math.min(this.predicate, first);

    for (const { sources } of instructions) {
      for (const source of sources) if (pops(source)) queues[queueOf(source)].pop();
    }
    for (const draft of instructions) {
      for (let queue = 0; queue < queuesFilled(draft.opcode); queue++) queues[queue].push(draft);
      if (draft.opcode.name === 'MOVA_INT') this.index = first;
      if (draft.updatePred) this.predicate = first;
    }
    this.previous = instructions;
    if (blocks[first].endsClause) this.endClause();
  }

  /** The clauses of the groups added since the last call. */
  takeClauses(): Clause[] {
    this.endClause();
    const clauses: Block[] = [];
    for (const block of this.blocks.splice(0)) {
      const open = clauses.at(-1);
      if (!open || open.endsClause || absorb(open, block)) clauses.push(block);
    }
    return clauses.map(encodeClause);
  }

  private endClause(): void {
    const unread = this.queues[0][0] ?? this.queues[1][0];
    if (unread) fail(unread.at, `LDS queue rule: the clause ends with a value left in the queue; ${lifetime}`);
    [this.index, this.predicate, this.previous] = [-1, -1, []];
  }

  /** The earliest block that these instructions take a value from, or a new block if there is none. */
  private firstBlockNeeded(instructions: readonly Draft[]): number {
    const { queues, previous } = this;
    const last = this.blocks.length - 1;
    let first = queues[0].length + queues[1].length > 0 ? last : last + 1;
    const dependOn = (producer: number, { at }: Draft, lack: string): void => {
      if (producer < 0) fail(at, `${lack}; ${lifetime}`);
      first = Math.min(first, producer);
    };
    for (const draft of instructions) {
      if (usesIndex(draft)) dependOn(this.index, draft, 'no earlier MOVA_INT in this clause loads ar');
      if (draft.predicate) dependOn(this.predicate, draft, 'no earlier update_pred in this clause sets the predicate');
      for (const source of draft.sources) {
        if (isQueue(source) && queues[queueOf(source)].length === 0) {
          fail(draft.at, `LDS queue rule: no earlier group of this clause has filled the queue; ${lifetime}`);
        }
        if (source.selector !== selectors.previous) continue;
        const computed = previous.some(({ slot, opcode }) => slot === source.channel && opcode.result);
        const lack = `the previous group of this clause computes no pv.${channelNames[source.channel]}`;
        dependOn(computed ? last : -1, draft, lack);
      }
    }
    return first;
  }
}
