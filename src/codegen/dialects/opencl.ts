/** OpenCL C 1.2, and its variant for NVIDIA's driver, which has no subgroup extension but takes inline PTX. */
import type { Memory } from '../../kernel/ir.js';
import { accessWidth } from '../../kernel/ir.js';
import type { Dialect } from '../dialect.js';
import { cDeclare, cSpellings, cType, entryName, lines, nameOf } from '../dialect.js';
import { cArray, ptxRsqrt, unfused } from './cuda.js';

const exact = unfused('static inline', '#pragma OPENCL FP_CONTRACT OFF');

export const opencl: Dialect = {
  type: cType,
  vector: (scalar, components) => `(${cType(scalar, components.length)})(${components.join(', ')})`,
  suffixes: { f32: 'f', u32: 'u' },
  // prettier-ignore
  spellings: {
    ...cSpellings, ...exact.spellings,
    rsqrt: 'rsqrt($0)', rsqrtCubed: 'rsqrt($0) * rsqrt($0) * rsqrt($0)', abs: 'fabs($0)', 'abs.i32': '(int)abs($0)',
    'min.f32': 'fmin($0, $1)', 'min.f64': 'fmin($0, $1)', 'max.f32': 'fmax($0, $1)', 'max.f64': 'fmax($0, $1)',
    countOnes: 'popcount($0)', leadingZeros: 'clz($0)', bitcast: 'as_$T($0)',
    localIndex: '(uint)get_local_id(0)', groupIndex: '(uint)get_group_id(0)',
  },
  declare: cDeclare,
  widenIndex: (index) => `(size_t)${index}`,
  atomic: (op, cell, value) => `atomic_${op === 'exchange' ? 'xchg' : op}(&${cell}, ${value})`,
  barrier: 'barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);',
  endlessLoop: 'for (;;)',
  unroll: (turns) => `#pragma unroll ${turns}`,
  functions: exact.functions,
  frame(program, functions, statements) {
    const pointer = ({ writable, ...memory }: Memory): string => {
      const type = cType(memory.scalar, accessWidth(memory));
      if (memory.constant) return `__constant ${type}*`;
      return writable ? `__global ${type}*` : `__global const ${type}* restrict`;
    };
    const parameters = [
      ...program.buffers.map((memory) => `${pointer(memory)} ${nameOf(memory)}`),
      ...program.scalars.map((register) => `${cType(register.type)} ${nameOf(register)}`),
    ];
    return lines(
      '#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif',
      functions,
      `__kernel __attribute__((reqd_work_group_size(${program.threads}, 1, 1))) void ${entryName(program)}(`,
      `    ${parameters.join(',\n    ')}) {`,
      ...program.arrays.map((memory) => `  ${memory.space === 'shared' ? '__local ' : ''}${cArray(memory)}`),
      statements,
      '}',
    );
  },
};

/** NVIDIA's assembler fuses whatever the pragma leaves apart, unless an instruction names its rounding. */
const roundedOnce = Object.fromEntries(
  ['Add', 'Sub', 'Mul'].flatMap((op) =>
    (['f32', 'f64'] as const).map((scalar) => {
      const [name, type] = [`exact${op}_${scalar}`, cType(scalar)];
      const source = `static inline ${type} ${name}(${type} a, ${type} b) {
  ${type} y;
  asm("${op.toLowerCase()}.rn.${scalar} %0, %1, %2;" : "=${type[0]}"(y) : "${type[0]}"(a), "${type[0]}"(b));
  return y;
}`;
      return [name, source];
    }),
  ),
);

export const openclOnNvidia: Dialect = {
  ...opencl,
  // prettier-ignore
  spellings: {
    ...opencl.spellings,
    'rsqrt.f32': 'fast_rsqrt($0)', 'rsqrt.f64': 'wide_rsqrt($0)', 'rsqrtCubed.f64': 'wide_rsqrt_cubed($0)', ballotLow: 'warp_ballot($0)',
    shuffle: 'as_$T(warp_shuffle(as_uint($0), $1))', 'shuffle.f64': 'warp_shuffle_wide($0, $1)',
  },
  functions: {
    ...roundedOnce,
    ...ptxRsqrt('static inline'),
    warp_shuffle: `static inline uint warp_shuffle(uint x, uint lane) {
  uint y;
  asm volatile("shfl.sync.idx.b32 %0, %1, %2, 31, 0xffffffff;" : "=r"(y) : "r"(x), "r"(lane));
  return y;
}`,
    warp_shuffle_wide: `static inline double warp_shuffle_wide(double x, uint lane) {
  const uint2 words = as_uint2(x);
  return as_double((uint2)(warp_shuffle(words.x, lane), warp_shuffle(words.y, lane)));
}`,
    warp_ballot: `static inline uint warp_ballot(uint vote) {
  uint y;
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, 0xffffffff; }" : "=r"(y) : "r"(vote));
  return y;
}`,
  },
};
