/** The fields of a control-flow, memory-write or fetch statement, apart from any address that waits for a label. */
import { type ControlOpcode, fetchInto, layouts, operandFields } from '../isa/control.js';
import type { Fields, Layout } from '../isa/fields.js';
import { type Names, type Target, discard, evaluateInteger, evaluateTarget } from './expressions.js';
import { type Statement, type Token, expectOperands, fail, spelling } from './tokens.js';

function register(tokens: Token[], names: Names): Target {
  const target = evaluateTarget(tokens, names);
  return target.register === discard || target.relative ? fail(tokens[0], 'expected a plain register') : target;
}

function memoryFields({ form }: ControlOpcode, statement: Statement, names: Names): Fields {
  expectOperands(statement, 2, 'a data register and an address');
  const [dataTokens, addressTokens] = statement.operands;
  const { register: data, channels } = register(dataTokens, names);
  const { register: index, channels: addressChannels } = register(addressTokens, names);
  if (addressChannels.length > 1) fail(addressTokens[0], 'an address is one channel, such as r1.x');
  if (form === 'fetch') return { data, index, channel: addressChannels[0], ...fetchInto(channels) };
  if (addressChannels[0] !== 0) fail(addressTokens[0], 'a memory write takes its address from channel x');
  if (channels.some((channel, position) => channel < channels[position - 1])) {
    fail(dataTokens[0], 'a memory write cannot reorder channels');
  }
  return { data, index, mask: channels.reduce((mask, channel) => mask | (1 << channel), 0) };
}

export function controlFields(opcode: ControlOpcode, statement: Statement, names: Names): Fields {
  const accessesMemory = opcode.form === 'fetch' || opcode.form === 'store';
  const fields = { ...opcode.defaults, ...(accessesMemory ? memoryFields(opcode, statement, names) : {}) };
  const layout: Layout = layouts[opcode.form];
  const known = Object.keys(layout).filter((name) => !operandFields.has(name));
  for (const { key, value } of statement.options) {
    const name = key.text;
    if (!known.includes(name)) fail(key, `${opcode.name} has no option ${spelling(key)}; it has ${known.join(', ')}`);
    const width = layout[name][2];
    if (!value && width > 1) fail(key, `write ${name}=VALUE`);
    fields[name] = value ? evaluateInteger(value, names, name, 2 ** width - 1) : 1;
  }
  return fields;
}
