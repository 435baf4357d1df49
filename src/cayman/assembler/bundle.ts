/** Makes a legal group of the instructions written for it: orders the slots, places literals, picks bank swizzles. */
import { type Group, type Source, inlineSelector, selectors } from '../isa/groups.js';
import { checkSlots, fitPorts } from '../isa/rules.js';
import { fail } from './tokens.js';
import type { Draft } from './vectorize.js';

export interface Bundle extends Group {
  instructions: Draft[];
}

/** Turns each number into an inline constant or a literal, and returns the literals. */
function placeLiterals(instructions: Draft[]): number[] {
  const literals: (number | undefined)[] = [undefined, undefined, undefined, undefined];
  for (const { sources, at } of instructions) {
    for (const { number, literal = -1 } of sources) {
      if (!number || literal < 0) continue;
      if ((literals[literal] ??= number.value) !== number.value) {
        fail(at, `literal rule: two different numbers are both placed at position ${literal}`);
      }
    }
  }
  for (const instruction of instructions) {
    instruction.sources = instruction.sources.map((source): Source => {
      const { number, literal, relative, negate, absolute } = source;
      if (!number) return { selector: source.selector, channel: source.channel, relative, negate, absolute };
      const inline = literal === undefined ? inlineSelector(number.value) : undefined;
      if (inline) return { selector: inline, channel: 0, relative, negate, absolute };
      let channel = literal !== undefined && literal >= 0 ? literal : literals.indexOf(number.value);
      if (channel < 0) channel = literals.indexOf(undefined);
      if (channel < 0) fail(instruction.at, 'literal rule: a group can hold four different literals; this is a fifth');
      literals[channel] = number.value;
      return { selector: selectors.literal, channel, relative, negate, absolute };
    });
  }
  const pairs = Math.ceil((literals.findLastIndex((bits) => bits !== undefined) + 1) / 2);
  return literals.slice(0, 2 * pairs).map((bits) => bits ?? 0);
}

export function bundle(drafts: Draft[]): Bundle {
  const instructions = drafts.toSorted((a, b) => a.slot - b.slot);
  const literals = placeLiterals(instructions);
  const free = new Set(instructions.filter(({ fixedSwizzle }) => !fixedSwizzle));
  const violation = checkSlots(instructions) ?? fitPorts(instructions, free);
  if (violation) fail((violation.instruction as Draft).at, violation.message);
  return { instructions, literals };
}
