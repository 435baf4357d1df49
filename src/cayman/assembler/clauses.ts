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
import { fail } from './tokens.js';
import type { Draft } from './vectorize.js';

const maxClauseUnits = 128;
/** A window spans two lines of 16 constants, and starts on an even line, as LLVM's do. */
const windowSize = 32;

const isBarrier = ({ opcode }: Draft): boolean => opcode.name === 'GROUP_BARRIER';
const endsClause = (draft: Draft): boolean => isBarrier(draft) || draft.updateExec === 1;
const usesIndex = ({ relative, sources }: Draft): boolean => relative === 1 || sources.some((item) => item.relative);
const shunsBarrier = (draft: Draft): boolean => draft.updateExec + draft.updatePred > 0 || usesIndex(draft);

const lifetime = 'a label, control flow, a fetch, a barrier and update_exec each end a clause';

function tieIntoBlocks(groups: readonly Bundle[]): Bundle[][] {
  const starts: number[] = [];
  let index = -1;
  let predicate = -1;
  let previous: Draft[] = [];
  const queues: Draft[][] = [[], []];

  groups.forEach(({ instructions }, position) => {
    let needs = queues[0].length + queues[1].length > 0 ? position - 1 : position;
    const dependOn = (producer: number, { at }: Draft, lack: string): void => {
      if (producer < 0) fail(at, `${lack}; ${lifetime}`);
      needs = Math.min(needs, producer);
    };
    for (const draft of instructions) {
      if (usesIndex(draft)) dependOn(index, draft, 'no earlier MOVA_INT in this clause loads ar');
      if (draft.predicate) dependOn(predicate, draft, 'no earlier update_pred in this clause sets the predicate');
      for (const source of draft.sources) {
        if (isQueue(source) && queues[queueOf(source)].length === 0) {
          fail(draft.at, `LDS queue rule: no earlier group of this clause has filled the queue; ${lifetime}`);
        }
        if (source.selector !== selectors.previous) continue;
        const computed = previous.some(({ slot, opcode }) => slot === source.channel && opcode.result);
        const lack = `the previous group of this clause computes no pv.${channelNames[source.channel]}`;
        dependOn(computed ? position - 1 : -1, draft, lack);
      }
    }
    starts.push(position);
    while (starts[starts.length - 1] > needs) starts.pop();

    for (const { sources } of instructions)
      for (const source of sources) if (pops(source)) queues[queueOf(source)].pop();
    for (const draft of instructions) {
      for (let queue = 0; queue < queuesFilled(draft.opcode); queue++) queues[queue].push(draft);
      if (draft.opcode.name === 'MOVA_INT') index = position;
      if (draft.updatePred) predicate = position;
    }
    previous = instructions;
    if (instructions.some(endsClause) || position === groups.length - 1) {
      const unread = queues[0][0] ?? queues[1][0];
      if (unread) fail(unread.at, `LDS queue rule: the clause ends with a value left in the queue; ${lifetime}`);
      [index, predicate, previous] = [-1, -1, []];
    }
  });
  return starts.map((start, block) => groups.slice(start, starts[block + 1]));
}

/** What a clause must provide for its groups. */
interface Needs {
  units: number;
  windows: number[];
  barrier: boolean;
  shunsBarrier: boolean;
}

const nothing: Needs = { units: 0, windows: [], barrier: false, shunsBarrier: false };
const windowOf = (selector: number): number => Math.floor((selector - selectors.constant) / windowSize);

function adding(before: Needs, groups: readonly Bundle[]): Needs {
  const needs = { ...before, windows: [...before.windows] };
  for (const group of groups) {
    needs.units += unitsOf(group);
    for (const draft of group.instructions) {
      needs.barrier ||= isBarrier(draft);
      needs.shunsBarrier ||= shunsBarrier(draft);
      for (const { selector } of draft.sources) {
        const missing = selector >= selectors.constant && !needs.windows.includes(windowOf(selector));
        if (missing) needs.windows.push(windowOf(selector));
      }
    }
  }
  return needs;
}

function excess(needs: Needs): string | undefined {
  if (needs.units > maxClauseUnits) return `take ${needs.units} units, where a clause holds ${maxClauseUnits}`;
  if (needs.windows.length > 2) return `read more than two blocks of ${windowSize} constants`;
  if (needs.barrier && needs.shunsBarrier) return 'mix a barrier with ar, update_pred or update_exec';
  return undefined;
}

export interface Clause {
  fields: Fields;
  words: number[];
}

function encodeClause(groups: readonly Bundle[], { units, windows }: Needs): Clause {
  const fields: Fields = { count: units - 1 };
  const windowsPerBuffer = constantsPerBuffer / windowSize;
  windows.forEach((window, index) => {
    fields[`bank${index}`] = Math.floor(window / windowsPerBuffer);
    fields[`line${index}`] = 2 * (window % windowsPerBuffer);
    fields[`mode${index}`] = 2;
  });
  for (const source of groups.flatMap(({ instructions }) => instructions.flatMap(({ sources }) => sources))) {
    const { selector } = source;
    if (selector < selectors.constant) continue;
    source.selector = selectors.window + windowSize * windows.indexOf(windowOf(selector)) + (selector % windowSize);
  }
  return { fields, words: groups.flatMap(encodeGroup) };
}

export function formClauses(groups: readonly Bundle[]): Clause[] {
  const clauses: { groups: Bundle[]; needs: Needs; closed: boolean }[] = [];
  for (const block of tieIntoBlocks(groups)) {
    let clause = clauses.at(-1);
    let needs = adding(clause?.needs ?? nothing, block);
    if (!clause || clause.closed || excess(needs)) {
      needs = adding(nothing, block);
      const problem = excess(needs);
      const tie = 'groups from here on are tied together by pv, ar, the predicate or the LDS queue';
      if (problem) fail(block[0].instructions[0].at, `clause rule: ${tie}, and ${problem}`);
      clauses.push((clause = { groups: [], needs, closed: false }));
    }
    clause.groups.push(...block);
    clause.needs = needs;
    clause.closed = block[block.length - 1].instructions.some(endsClause);
  }
  return clauses.map((clause) => encodeClause(clause.groups, clause.needs));
}
