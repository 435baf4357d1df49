/** CUDA C++, and HIP, which differs from it only in its intrinsics. */
import type { Memory } from '../../kernel/ir.js';
import { accessWidth } from '../../kernel/ir.js';
import type { Dialect } from '../dialect.js';
import { cDeclare, cSpellings, cType, camelAtomic, entryName, lines, nameOf } from '../dialect.js';

const elementType = (memory: Memory): string => cType(memory.scalar, accessWidth(memory));

export function cArray(memory: Memory): string {
  return `${elementType(memory)} ${nameOf(memory)}[${((memory.length ?? 0) * memory.width) / accessWidth(memory)}];`;
}

/**
 * The hardware's reciprocal root; the library's own spends three more instructions on subnormal inputs.
 * In float64 it is a guess of 20 good bits, which two terms of the series in its error take to all 53.
 */
export function ptxRsqrt(qualifier: string): Record<string, string> {
  return {
    fast_rsqrt: `${qualifier} float fast_rsqrt(float x) {
  float y;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x));
  return y;
}`,
    wide_rsqrt: `${qualifier} double wide_rsqrt(double x) {
  double guess;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(x));
  const double error = fma(-x, guess * guess, 1.0);
  return fma(guess * error, fma(error, 0.375, 0.5), guess);
}`,
    wide_rsqrt_cubed: `${qualifier} double wide_rsqrt_cubed(double x) {
  double guess;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(x));
  const double square = guess * guess, error = fma(-x, square, 1.0);
  return square * guess * fma(error, fma(error, 1.875, 1.5), 1.0);
}`,
  };
}

/** Arithmetic that Clang will not fuse with what is around it. */
export function unfused(qualifier: string, pragma: string): Pick<Dialect, 'spellings' | 'functions'> {
  const spellings: Record<string, string> = {};
  const functions: Record<string, string> = {};
  for (const [op, sign] of Object.entries({ Add: '+', Sub: '-', Mul: '*' })) {
    for (const scalar of ['f32', 'f64'] as const) {
      const [name, type] = [`exact${op}_${scalar}`, cType(scalar)];
      spellings[`exact${op}.${scalar}`] = `${name}($0, $1)`;
      functions[name] = `${qualifier} ${type} ${name}(${type} a, ${type} b) {\n${pragma}\n  return a ${sign} b;\n}`;
    }
  }
  return { spellings, functions };
}

const inline = '__device__ __forceinline__';

const multiplyMatrices = `${inline} double4 multiply_matrices(
    double a0, double a1, double b, double c0, double c1, double c2, double c3) {
  asm volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
      : "+d"(c0), "+d"(c1), "+d"(c2), "+d"(c3) : "d"(a0), "d"(a1), "d"(b));
  return make_double4(c0, c1, c2, c3);
}`;

export const cuda: Dialect = {
  type: cType,
  vector: (scalar, components) => `make_${cType(scalar, components.length)}(${components.join(', ')})`,
  suffixes: { f32: 'f', u32: 'u' },
  // prettier-ignore
  spellings: {
    ...cSpellings,
    'exactAdd.f32': '__fadd_rn($0, $1)', 'exactSub.f32': '__fsub_rn($0, $1)', 'exactMul.f32': '__fmul_rn($0, $1)',
    'exactAdd.f64': '__dadd_rn($0, $1)', 'exactSub.f64': '__dsub_rn($0, $1)', 'exactMul.f64': '__dmul_rn($0, $1)',
    'rsqrt.f32': 'fast_rsqrt($0)', 'rsqrt.f64': 'wide_rsqrt($0)', rsqrtCubed: 'wide_rsqrt_cubed($0)',
    'abs.f32': 'fabsf($0)', 'abs.f64': 'fabs($0)', 'min.f32': 'fminf($0, $1)', 'min.f64': 'fmin($0, $1)',
    'max.f32': 'fmaxf($0, $1)', 'max.f64': 'fmax($0, $1)', 'sqrt.f32': 'sqrtf($0)', 'floor.f32': 'floorf($0)',
    'exp.f32': 'expf($0)', 'log.f32': 'logf($0)', 'sin.f32': 'sinf($0)', 'cos.f32': 'cosf($0)',
    countOnes: '(uint)__popc($0)', leadingZeros: '(uint)__clz($0)',
    'bitcast.f32': '__uint_as_float($0)', 'bitcast.u32': '__float_as_uint($0)', 'bitcast.i32': '__float_as_int($0)',
    localIndex: '(uint)threadIdx.x', groupIndex: '(uint)blockIdx.x',
    shuffle: '__shfl_sync(0xffffffffu, $0, $1)', ballotLow: '__ballot_sync(0xffffffffu, $0)',
    multiplyMatrices: 'multiply_matrices($0, $1, $2, $3, $4, $5, $6)',
  },
  declare: cDeclare,
  widenIndex: (index) => `(size_t)${index}`,
  atomic: (op, cell, value) => `${op === 'exchange' ? 'atomicExch' : camelAtomic(op)}(&${cell}, ${value})`,
  barrier: '__syncthreads();',
  endlessLoop: 'for (;;)',
  unroll: (turns) => `#pragma unroll ${turns}`,
  functions: { ...ptxRsqrt(inline), multiply_matrices: multiplyMatrices },
  frame({ buffers, scalars, arrays, threads, residentGroups, ...rest }, functions, statements) {
    const pointer = (memory: Memory): string =>
      memory.writable ? `${elementType(memory)}*` : `const ${elementType(memory)}* __restrict__`;
    const parameters = [
      // Before each launch the driver copies a constant buffer to the array of its name.
      ...buffers.map((memory) => `${pointer(memory)} ${nameOf(memory)}${memory.constant ? '_unused' : ''}`),
      ...scalars.map((register) => `${cType(register.type)} ${nameOf(register)}`),
    ];
    const bounds = residentGroups ? `${threads}, ${residentGroups}` : threads;
    return lines(
      'typedef unsigned int uint;',
      ...buffers.map((memory) => memory.constant && `__constant__ ${cArray(memory)}`),
      functions,
      `extern "C" __global__ void __launch_bounds__(${bounds}) ${entryName(rest)}(`,
      `    ${parameters.join(',\n    ')}) {`,
      ...arrays.map((memory) => `  ${memory.space === 'shared' ? '__shared__ ' : ''}${cArray(memory)}`),
      statements,
      '}',
    );
  },
};

// HIP's __fadd_rn and its like are plain operators, which the compiler may fuse.
const hipExact = unfused(inline, '#pragma clang fp contract(off)');

export const hip: Dialect = {
  ...cuda,
  // prettier-ignore
  spellings: {
    ...cuda.spellings, ...hipExact.spellings,
    'rsqrt.f32': '__builtin_amdgcn_rsqf($0)', 'rsqrt.f64': 'rsqrt($0)', rsqrtCubed: 'rsqrt($0) * rsqrt($0) * rsqrt($0)',
    shuffle: '__shfl($0, (int)$1)', ballotLow: '(uint)__ballot($0)', ballotHigh: '(uint)(__ballot($0) >> 32)',
  },
  functions: hipExact.functions,
  // HIP reads the second launch bound as wavefronts per execution unit, not as groups.
  frame: (program, functions, statements) =>
    cuda.frame({ ...program, residentGroups: undefined }, functions, statements),
};
