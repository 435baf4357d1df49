/** The assembly text of one instruction. Options appear only where they differ from what the assembler would choose. */
import { type Control, fetchInto, fetchOpcode, operandFields, selectFields, unchanged } from '../isa/control.js';
import { type Fields, floatBits, floatOf, hex } from '../isa/fields.js';
import {
  type AluInstruction,
  type Group,
  type Source,
  aluFlags,
  channelNames,
  inlineConstants,
  inlineSelector,
  selectors,
} from '../isa/groups.js';
import { type OperandType, lacksDestination, setsPredicate } from '../isa/opcodes.js';
import { isConstant, isQueue, isRegister } from '../isa/rules.js';

function statement(name: string, operands: string[], options: string[]): string {
  return [name, operands.join(', '), options.length > 0 ? `{${options.join(', ')}}` : ''].filter(Boolean).join(' ');
}

const mask = (channels: number[]): string => channels.map((channel) => channelNames[channel]).join('');

function changedFields(fields: Fields, defaults: Fields): string[] {
  return Object.entries(fields)
    .filter(([name, value]) => !operandFields.has(name) && value !== (defaults[name] ?? 0))
    .map(([name, value]) => `${name}=${value}`);
}

/** `operands` are the target of a branch, or the address and length of a clause. */
export function spellControl({ opcode, fields }: Control, operands: string[]): string {
  if (opcode.form === 'store') {
    const channels = [0, 1, 2, 3].filter((channel) => fields.mask & (1 << channel));
    operands = [`r${fields.data}.${mask(channels)}`, `r${fields.index}.x`];
  }
  return statement(opcode.name, operands, changedFields(fields, opcode.defaults));
}

export function spellFetch(fields: Fields): string {
  const element = (channel: number): number => fields[selectFields[channel]];
  const written = [0, 1, 2, 3].filter((channel) => element(channel) !== unchanged);
  const channels = written.length > 0 ? written.sort((a, b) => element(a) - element(b)) : [0];
  const operands = [`r${fields.data}.${mask(channels)}`, `r${fields.index}.${channelNames[fields.channel]}`];
  return statement('FETCH', operands, changedFields(fields, { ...fetchOpcode.defaults, ...fetchInto(channels) }));
}

/** Decimal where that is readable and gives the same bits, and otherwise hexadecimal. */
function spellNumber(bits: number, type: OperandType): string {
  if ((type === 'i' || type === 'b') && Math.abs(bits | 0) < 2 ** 23) return String(bits | 0);
  const value = floatOf(bits);
  const ordinary = bits === 0 || (Math.abs(value) >= 2 ** -126 && Number.isFinite(value));
  for (let digits = 1; ordinary && (type === 'f' || type === 'b') && digits <= 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (floatBits(short) === bits) return /[.e]/.test(String(short)) ? String(short) : `${short}.0`;
  }
  return `0x${hex(bits)}`;
}

/** Whether the assembler, which numbers distinct literals as it meets them, would put them where they are. */
function literalsInOrder({ instructions, literals }: Group): boolean {
  const used = instructions.flatMap(({ sources }) => sources.filter(({ selector }) => selector === selectors.literal));
  const distinct = [...new Set(used.map(({ channel }) => literals[channel]))];
  return used.every(({ channel }) => distinct.indexOf(literals[channel]) === channel);
}

function spellLocation(source: Source, type: OperandType, group: Group, windows?: Fields): string {
  const { selector, channel } = source;
  const suffix = `${source.relative ? '[ar]' : ''}.${channelNames[channel]}`;
  if (isRegister(source)) return `r${selector}${suffix}`;
  if (selector === selectors.previous) return `pv${suffix}`;
  if (isConstant(source)) {
    const [window, index] = [(selector - selectors.window) >> 5, selector & 31];
    if (!windows) return `kc${window}[${index}]${suffix}`;
    return `cb${windows[`bank${window}`]}[${16 * windows[`line${window}`] + index}]${suffix}`;
  }
  if (selector === selectors.literal) {
    const bits = group.literals[channel];
    if (!literalsInOrder(group)) return `lit(${spellNumber(bits, type)}, ${channel})`;
    return inlineSelector(bits) ? `lit(${spellNumber(bits, type)})` : spellNumber(bits, type);
  }
  if (channel !== 0) return `sel(${selector}, ${channel})`;
  if (isQueue(source)) return ['oqa', 'oqb', 'oqa_pop', 'oqb_pop'][selector - selectors.queueA];
  const bits = inlineConstants.get(selector);
  return bits !== undefined && inlineSelector(bits) === selector ? spellNumber(bits, type) : `sel(${selector})`;
}

/** `windows` are the fields of the clause's ALU instruction. With them, constants are named by buffer. */
export function spellAlu(instruction: AluInstruction, group: Group, windows?: Fields): string {
  const { opcode, slot, register, relative, write, offset } = instruction;
  const operands = instruction.sources.map((source, index) => {
    const location = spellLocation(source, opcode.operands[index], group, windows);
    const magnitude = source.absolute ? `abs(${location})` : location;
    if (!source.negate) return magnitude;
    return /^[-\d]/.test(magnitude) ? `neg(${magnitude})` : `-${magnitude}`;
  });
  const options = opcode.shape === 'single' ? [] : ['slot'];
  const named = write || register || relative;
  if (!lacksDestination(opcode)) {
    operands.unshift(`${named ? `r${register}${relative ? '[ar]' : ''}` : '_'}.${channelNames[slot]}`);
  }
  if (named && !write) options.push('nowrite');
  for (const [name, [setting, value]] of aluFlags) {
    const applies = setting !== 'modifier' || name.startsWith('fail_') === setsPredicate(opcode);
    if (applies && value !== 0 && instruction[setting] === value) options.push(name);
  }
  if (offset) options.push(`offset=${offset}`);
  return statement(opcode.name, operands, options);
}
