/**
 * Spreads one ALU statement over slots. An ordinary operation goes to each channel of its destination; one that needs
 * several slots for one result, such as a square root or a float64 product, gets its copies and its operand order.
 */
import { doubleBits, floatBits } from '../isa/fields.js';
import { type AluInstruction, aluFlags, channelNames, selectors } from '../isa/groups.js';
import { type AluOpcode, type OperandType, lacksDestination, setsPredicate } from '../isa/opcodes.js';
import {
  type Component,
  type Names,
  type Numeric,
  type Target,
  type Vector,
  asVector,
  discard,
  evaluate,
  evaluateInteger,
  evaluateTarget,
} from './expressions.js';
import { type Statement, type Token, expectOperands, fail, spelling } from './tokens.js';

/** An instruction whose numbers are bits but not yet literals, and whose bank swizzle may be open. */
export interface Draft extends AluInstruction {
  sources: Component[];
  at: Token;
  fixedSwizzle: boolean;
}

interface Operand extends Vector {
  at: Token;
  type: OperandType;
}

interface Part {
  slot: number;
  write: boolean;
  sources: Component[];
  register?: number;
}

function bitsOf({ kind, value }: Numeric, { type, at }: Operand): number {
  if (type === 'i' && kind === 'float') fail(at, `this operand is an integer, but ${value} is written as a float`);
  if (type === 'd' && kind !== 'bits') fail(at, 'write one word of a float64 in hexadecimal');
  if (kind === 'float' || (kind === 'integer' && type === 'f')) {
    const rounded = Math.fround(value);
    if (!Number.isFinite(rounded) || (rounded === 0 && value !== 0)) fail(at, `${value} is out of float32's range`);
    return floatBits(value);
  }
  if (value < (type === 'f' ? 0 : -(2 ** 31)) || value >= 2 ** 32) fail(at, `${value} does not fit in 32 bits`);
  return value >>> 0;
}

function withBits({ selector, channel, relative, negate, absolute, literal }: Component, value: number): Component {
  return { selector, channel, relative, negate, absolute, number: { kind: 'bits', value }, literal };
}

/** The component for the channel at `position` among the destination's `channels`. */
function pick(operand: Operand, channels: readonly number[], position: number): Component {
  const { components, whole, at } = operand;
  if (!whole && components.length !== 1 && components.length !== channels.length) {
    fail(at, `this source has ${components.length} components, where 1 or ${channels.length} would fit`);
  }
  const item = components[whole ? channels[position] : position % components.length];
  return item.number ? withBits(item, bitsOf(item.number, operand)) : item;
}

/** The two words of a float64 operand. Its sign is in the high one, so minus and abs() apply there alone. */
function words(operand: Operand, firstSlot: number): { low: Component; high: Component } {
  const { components, whole, at } = operand;
  const [first] = components;
  let pair: Component[];
  if (components.length === 1 && first.number && first.number.kind !== 'bits') {
    pair = doubleBits(first.number.value).map((bits) => withBits(first, bits));
  } else {
    if (!whole && components.length !== 2) fail(at, 'a float64 is two channels, such as r1.xy, or a decimal number');
    pair = [0, 1].map((position) => pick(operand, [firstSlot, firstSlot + 1], position));
  }
  return { low: { ...pair[0], negate: 0, absolute: 0 }, high: pair[1] };
}

function spreadDouble(opcode: AluOpcode, target: Target, operands: Operand[], at: Token, spare?: number): Part[] {
  const { name, shape, result } = opcode;
  const allowed =
    name === 'FMA_64' ? ['xy', 'zw', 'xyzw'] : result !== 'd' ? ['x', 'z'] : shape === 'pair' ? ['xy', 'zw'] : ['xy'];
  const mask = target.channels.map((channel) => channelNames[channel]).join('');
  if (!allowed.includes(mask)) fail(at, `slot rule: the result of ${name} goes to .${allowed.join(' or .')}`);
  if (name === 'FMA_64' && mask !== 'xyzw' && spare === undefined) {
    fail(at, 'FMA_64 writes all four channels: give it a whole register, or {spare=REGISTER} for the other pair');
  }
  const [first] = target.channels;
  const split = operands.map((operand) => {
    if (operand.type === 'd') return words(operand, first);
    const zero = asVector({ kind: 'bits', value: 0 }).components[0];
    return { high: pick(operand, [first], 0), low: zero };
  });
  const slots = shape === 'pair' ? [first, first + 1] : shape === 'root' ? [0, 1, 2] : [0, 1, 2, 3];
  return slots.map((slot) => {
    const word = slot === slots.at(-1) ? 'low' : 'high';
    const sources = shape === 'root' ? [split[0].high, split[0].low] : split.map((pair) => pair[word]);
    const wanted = target.channels.includes(slot);
    return { slot, sources, write: wanted || name === 'FMA_64', register: wanted ? undefined : spare };
  });
}

function spreadSingle(opcode: AluOpcode, { channels }: Target, operands: Operand[], wide: boolean): Part[] {
  const all = [0, 1, 2, 3];
  const slots = opcode.shape === 'transcendental' && !wide && !channels.includes(3) ? [0, 1, 2] : all;
  const scalar = (operand: Operand): Component => {
    if (operand.components.length > 1 && (!operand.whole || channels.length > 1)) {
      fail(operand.at, `slot rule: ${opcode.name} takes several slots for one result, so a source is one channel`);
    }
    return pick(operand, channels, 0);
  };
  return slots.map((slot) => ({
    slot,
    write: channels.includes(slot),
    sources: operands.map((operand) => (opcode.shape === 'dot' ? pick(operand, all, slot) : scalar(operand))),
  }));
}

function readOptions(opcode: AluOpcode, { options }: Statement, names: Names): Map<string, number> {
  const settings = new Map<string, number>();
  for (const { key, value } of options) {
    const flag = aluFlags.get(key.text);
    const scale = flag?.[0] === 'modifier';
    const wide = key.text === 'wide' && opcode.shape === 'transcendental';
    if (flag && !value && (!scale || key.text.startsWith('fail_') === setsPredicate(opcode))) {
      if (settings.has(flag[0])) fail(key, `${spelling(key)} contradicts an earlier option`);
      settings.set(...flag);
    } else if (!value && (wide || key.text === 'slot' || key.text === 'nowrite')) settings.set(key.text, 1);
    else if (value && key.text === 'offset' && opcode.name === 'LDS_WRITE_REL') {
      settings.set('offset', evaluateInteger(value, names, 'the offset', 63));
    } else if (value && key.text === 'spare' && opcode.name === 'FMA_64') {
      const { register, relative } = evaluateTarget(value, names);
      settings.set('spare', register === discard || relative ? fail(value[0], 'expected a register') : register);
    } else fail(key, `${opcode.name} has no option ${spelling(key)}${value ? '=VALUE' : ''}`);
  }
  return settings;
}

export function vectorize(opcode: AluOpcode, statement: Statement, names: Names): Draft[] {
  const { head } = statement;
  const settings = readOptions(opcode, statement, names);
  const setting = (name: string): number => settings.get(name) ?? 0;
  const shape = setting('slot') ? 'single' : opcode.shape;
  const count = shape === 'root' ? 1 : opcode.operands.length;
  const first = lacksDestination(opcode) ? 0 : 1;
  expectOperands(statement, first + count, `${first ? 'a destination and ' : ''}${count} source(s)`);

  const target = first
    ? evaluateTarget(statement.operands[0], names)
    : { register: discard, relative: 0, channels: [0] };
  const operands = statement.operands.slice(first).map((tokens, index): Operand => {
    const { components, whole } = asVector(evaluate(tokens, names));
    if (components.some(({ selector }) => selector === discard)) fail(tokens[0], '_ is only a destination');
    if (whole && !first && components[0].selector < selectors.window) fail(tokens[0], 'name one channel, as in r1.x');
    return { kind: 'vector', components, whole, at: tokens[0], type: opcode.operands[index] };
  });

  let parts: Part[];
  if (shape === 'single') {
    parts = target.channels.map((slot, position) => {
      return { slot, write: true, sources: operands.map((operand) => pick(operand, target.channels, position)) };
    });
  } else if (shape === 'pair' || shape === 'quad' || shape === 'root') {
    parts = spreadDouble(opcode, target, operands, statement.operands[0][0], settings.get('spare'));
  } else parts = spreadSingle(opcode, target, operands, settings.has('wide'));

  const writes = target.register !== discard && !setting('nowrite');
  return parts.map(({ slot, write, sources, register }, position) => {
    const leads = shape === 'single' || position === 0;
    return {
      opcode,
      sources,
      slot,
      register: register ?? Math.max(target.register, 0),
      relative: register === undefined ? target.relative : 0,
      write: Number(write && writes),
      clamp: setting('clamp'),
      modifier: setting('modifier'),
      updateExec: leads ? setting('updateExec') : 0,
      updatePred: leads ? setting('updatePred') : 0,
      predicate: setting('predicate'),
      swizzle: setting('swizzle'),
      offset: setting('offset'),
      at: head,
      fixedSwizzle: settings.has('swizzle'),
    };
  });
}
