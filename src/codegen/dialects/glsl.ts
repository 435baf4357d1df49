/** GLSL 4.30 compute shaders. Buffers are bound in order from 0, and scalars are uniforms. */
import type { Memory, ScalarType } from '../../kernel/ir.js';
import { accessWidth, instructionsOf } from '../../kernel/ir.js';
import type { Dialect } from '../dialect.js';
import { cSpellings, cType, camelAtomic, lines, nameOf } from '../dialect.js';

const vectorPrefixes: Partial<Record<ScalarType, string>> = { f32: '', f64: 'd', i32: 'i', u32: 'u' };
const type: Dialect['type'] = (scalar, width = 1) =>
  width > 1 ? `${vectorPrefixes[scalar]}vec${width}` : cType(scalar);

function array(memory: Memory): string {
  const length = memory.length ? (memory.length * memory.width) / accessWidth(memory) : '';
  return `${type(memory.scalar, accessWidth(memory))} ${nameOf(memory)}[${length}];`;
}

/** NVIDIA's compiler reads a long decimal a unit off in the last place, so those go as their bits. */
function wideLiteral(value: number): string | undefined {
  if (Math.fround(value) === value && String(value).length < 12) return undefined;
  const words = [...new Uint32Array(Float64Array.of(value).buffer)].map((word) => `0x${word.toString(16)}u`);
  return `packDouble2x32(uvec2(${words.join(', ')})/* ${value} */)`;
}

/** GLSL has no transcendental functions of doubles. These reduce the argument and sum a series. */
const wideFunctions = {
  wide_exp: `double wide_exp(double x) {
  double twos = round(x * ${wideLiteral(Math.LOG2E)});
  precise double rest = (x - twos * ${wideLiteral(0.6931471803691238)}) - twos * ${wideLiteral(1.9082149292705877e-10)};
  double sum = 1.0lf;
  for (int k = 14; k > 0; k--) sum = 1.0lf + sum * rest / double(k);
  return ldexp(sum, int(twos));
}`,
  wide_log: `double wide_log(double x) {
  int twos;
  double fraction = frexp(x, twos);
  if (fraction < ${wideLiteral(Math.SQRT1_2)}) { fraction *= 2.0lf; twos--; }
  double ratio = (fraction - 1.0lf) / (fraction + 1.0lf), sum = 0.0lf;
  for (int k = 23; k > 0; k -= 2) sum = 1.0lf / double(k) + sum * ratio * ratio;
  return 2.0lf * ratio * sum + double(twos) * ${wideLiteral(Math.LN2)};
}`,
  wide_sine: `double wide_sine(double x, int quarterTurns) {
  double quarters = round(x * ${wideLiteral(2 / Math.PI)});
  precise double rest = (x - quarters * ${wideLiteral(1.5707963267341256)}) - quarters * ${wideLiteral(6.077100506506192e-11)};
  int quadrant = int(quarters) + quarterTurns, odd = 1 - (quadrant & 1);
  double sum = 1.0lf;
  for (int k = 18 + odd; k > 1; k -= 2) sum = 1.0lf - sum * rest * rest / double(k * (k - 1));
  return (odd == 1 ? sum * rest : sum) * double(1 - (quadrant & 2));
}`,
};

export const glsl: Dialect = {
  type,
  vector: (scalar, components) => `${type(scalar, components.length)}(${components.join(', ')})`,
  suffixes: { u32: 'u', f64: 'lf' },
  wideLiteral,
  // prettier-ignore
  spellings: {
    ...cSpellings,
    // The remainder of negative numbers is undefined in GLSL.
    'rem.i32': '$0 - $0 / $1 * $1',
    rsqrtCubed: 'inversesqrt($0) * inversesqrt($0) * inversesqrt($0)',
    rsqrt: 'inversesqrt($0)', convert: '$T($0)', countOnes: 'uint(bitCount($0))', leadingZeros: 'uint(31 - findMSB($0))',
    'exp.f64': 'wide_exp($0)', 'log.f64': 'wide_log($0)', 'sin.f64': 'wide_sine($0, 0)', 'cos.f64': 'wide_sine($0, 1)',
    'bitcast.f32': 'uintBitsToFloat(uint($0))', 'bitcast.u32': 'floatBitsToUint($0)', 'bitcast.i32': 'floatBitsToInt($0)',
    localIndex: 'gl_LocalInvocationIndex', groupIndex: 'gl_WorkGroupID.x',
    shuffle: 'subgroupShuffle($0, $1)', ballotLow: 'subgroupBallot($0).x', ballotHigh: 'subgroupBallot($0).y',
  },
  declare: (type, name, { exact }) => `${exact ? 'precise ' : ''}${type} ${name}`,
  atomic: (op, cell, value) => `${camelAtomic(op)}(${cell}, ${value})`,
  barrier: 'groupMemoryBarrier(); barrier();',
  endlessLoop: 'for (;;)',
  functions: wideFunctions,
  frame({ buffers, scalars, arrays, threads, subgroupWidth, body }, functions, statements) {
    const inSpace = (space: Memory['space']): Memory[] => arrays.filter((memory) => memory.space === space);
    const waits = instructionsOf(body).some(({ kind }) => kind === 'barrier' || kind === 'uniformLoad');
    const access = (memory: Memory): string => (memory.writable ? (waits ? 'coherent ' : '') : 'readonly ');
    return lines(
      '#version 430',
      ...(subgroupWidth
        ? ['shuffle', 'ballot'].map((part) => `#extension GL_KHR_shader_subgroup_${part} : require`)
        : []),
      `layout(local_size_x = ${threads}) in;`,
      ...buffers.map((memory, slot) => {
        if (memory.constant) return `layout(std140, binding = ${slot}) uniform Buffer${slot} { ${array(memory)} };`;
        return `layout(std430, binding = ${slot}) restrict ${access(memory)}buffer Buffer${slot} { ${array(memory)} };`;
      }),
      ...scalars.map((register) => `uniform ${cType(register.type)} ${nameOf(register)};`),
      ...inSpace('shared').map((memory) => `shared ${array(memory)}`),
      functions,
      'void main() {',
      ...inSpace('private').map((memory) => `  ${array(memory)}`),
      statements,
      '}',
    );
  },
};
