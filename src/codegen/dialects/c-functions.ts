/**
 * The types and functions that a kernel in C may need, for gcc and clang on x86-64 and ARM64.
 * They include no header, since `immintrin.h` takes longer to read than most kernels take to compile.
 */
import type { PackType } from '../../kernel/ir.js';
import { laneCount, laneType, maskFor, maskSize, maskTypes, packSize, packTypes } from '../../kernel/ir.js';
import { cType } from '../dialect.js';

const inline = 'static inline __attribute__((always_inline))';

/** By name. A pack may lie at any float's address. */
export const vectorTypes: Record<string, string> = Object.fromEntries([
  ...packTypes.map((type): [string, string] => {
    const attributes = `vector_size(${packSize(type)}), aligned(4)`;
    return [type, `typedef ${cType(laneType(type))} ${type} __attribute__((${attributes}));`];
  }),
  ...maskTypes.map((type): [string, string] => [
    type,
    `typedef int ${type} __attribute__((vector_size(${maskSize(type)})));`,
  ]),
]);

/** An instruction with one or two operands, as each processor spells it. SSE2 is all that an x86-64 must have. */
function instruction(type: PackType, x86: string, arm: string, binary = false): string {
  const isSingle = laneType(type) === 'f32';
  const name = `${x86}${isSingle ? 'ps' : 'pd'}`;
  const avx = `__asm__("v${name} ${binary ? '%2, ' : ''}%1, %0" : "=v"(y) : "v"(a)${binary ? ', "v"(b)' : ''});`;
  if (packSize(type) > 16) return `  ${avx}`;
  const shape = isSingle ? '4s' : '2d';
  return `#if defined __aarch64__
  ${arm.replaceAll('.T', `.${shape}`)}
#elif defined __AVX__
  ${avx}
#else
  __asm__("${name} %2, %0" : "=x"(y) : "0"(a), "x"(${binary ? 'b' : 'a'}));
#endif`;
}

/** clang fuses where a pragma lets it. gcc has a built-in function for each size. */
function multiplyAdd(type: PackType): string {
  const isSingle = laneType(type) === 'f32';
  const x86 = `__builtin_ia32_vfmadd${isSingle ? 'ps' : 'pd'}`;
  const call = { 16: `${x86}(a, b, c)`, 32: `${x86}256(a, b, c)`, 64: `${x86}512_mask(a, b, c, -1, 4)` };
  return `#if defined __clang__
#pragma STDC FP_CONTRACT ON
  return a * b + c;
#elif defined __aarch64__
  return __builtin_aarch64_fma${isSingle ? 'v4sf' : 'v2df'}(a, b, c);
#elif !defined __FMA__
  return a * b + c;
#else
  return ${call[packSize(type) as keyof typeof call]};
#endif`;
}

/**
 * x^(-power/2), for a power of 1 or 3. From the processor's estimate y of 1 / sqrt(x) and its error e = 1 - x y², that
 * is y^power (1 - e)^(-power/2), by as many terms of the binomial series as reach rounding.
 */
function inversePower(type: PackType, power: 1 | 3): string {
  const isSingle = laneType(type) === 'f32';
  const divided = `  return 1 / ${power === 3 ? `(a * sqrt_${type}(a))` : `sqrt_${type}(a)`};`;
  const refined = (estimate: string, terms: number): string => {
    const coefficients = [power / 2];
    for (let k = 1; k < terms; k++) coefficients.push((coefficients[k - 1] * (power / 2 + k)) / (k + 1));
    const series = coefficients
      .map((coefficient) => `splat_${type}(${coefficient})`)
      .reduceRight((sum, coefficient) => `fma_${type}(${sum}, e, ${coefficient})`);
    return `  ${type} y;
  ${estimate}
  const ${type} squared = y * y;
  const ${type} e = fma_${type}(-a, squared, splat_${type}(1));
  const ${type} first = ${power === 3 ? 'y * squared' : 'y'};
  return fma_${type}(first * e, ${series}, first);`;
  };
  if (packSize(type) === 64) {
    return refined(`__asm__("vrsqrt14${isSingle ? 'ps' : 'pd'} %1, %0" : "=v"(y) : "v"(a));`, isSingle ? 1 : 4);
  }
  // On a Xeon this is a tenth quicker than the divider, and on an EPYC as quick.
  if (type === 'f32x8') return refined('__asm__("vrsqrtps %1, %0" : "=x"(y) : "x"(a));', 2);
  if (type !== 'f32x4') return divided;
  const onArm = refined('__asm__("frsqrte %0.4s, %1.4s" : "=w"(y) : "w"(a));', 3);
  return `#if defined __aarch64__\n${onArm}\n#else\n${divided}\n#endif`;
}

function packFunctions(type: PackType): [string, string][] {
  const mask = maskFor(type);
  const lane = cType(laneType(type));
  const everyLane = (each: (k: number) => string): string =>
    `  return (${type}){${Array.from({ length: laneCount(type) }, (_, k) => each(k)).join(', ')}};`;
  const define = (name: string, parameters: string, body: string): [string, string] => [
    `${name}_${type}`,
    `${inline} ${type} ${name}_${type}(${parameters}) {\n${body}\n}`,
  ];
  const result = (statement: string): string => `  ${type} y;\n${statement}\n  return y;`;
  const extreme = (name: string, beats: string): [string, string] => {
    const onArm = `y = select_${type}((${mask})(a ${beats} b), a, b);`;
    return define(name, `${type} b, ${type} a`, result(instruction(type, name, onArm, true)));
  };
  const magnitude = laneType(type) === 'f32' ? '-0.0f' : '-0.0';
  return [
    define(
      'splat',
      `${lane} a`,
      everyLane(() => 'a'),
    ),
    define('select', `${mask} m, ${type} a, ${type} b`, `  return (${type})((m & (${mask})a) | (~m & (${mask})b));`),
    define('abs', `${type} a`, `  return (${type})((${mask})a & ~(${mask})splat_${type}(${magnitude}));`),
    define(
      'floor',
      `${type} a`,
      everyLane((k) => `__builtin_floor${lane === 'float' ? 'f' : ''}(a[${k}])`),
    ),
    extreme('min', '<'),
    extreme('max', '>'),
    define('fma', `${type} a, ${type} b, ${type} c`, multiplyAdd(type)),
    define('sqrt', `${type} a`, result(instruction(type, 'sqrt', '__asm__("fsqrt %0.T, %1.T" : "=w"(y) : "w"(a));'))),
    define('rsqrt', `${type} a`, inversePower(type, 1)),
    define('rsqrtCubed', `${type} a`, inversePower(type, 3)),
  ];
}

/** Where C leaves a result undefined, or the processor would end the process, these do as the other devices. */
function scalarFunctions(): [string, string][] {
  const define = (result: string, name: string, parameters: string, body: string): [string, string] => [
    name,
    `${inline} ${result} ${name}(${parameters}) { ${body} }`,
  ];
  const functions: [string, string][] = [];
  for (const scalar of ['f32', 'f64', 'i32', 'u32'] as const) {
    const type = cType(scalar);
    const pair = `${type} a, ${type} b`;
    functions.push(define(type, `min_${scalar}`, pair, 'return b < a ? b : a;'));
    functions.push(define(type, `max_${scalar}`, pair, 'return b > a ? b : a;'));
    if (scalar === 'f32' || scalar === 'f64') {
      const unsigned = 'return a >= 0x1p32f ? ~0u : a > 0 ? (uint)a : 0;';
      const signed = 'return a >= 0x1p31f ? 2147483647 : a > -0x1p31f ? (int)a : a < 0 ? -2147483647 - 1 : 0;';
      functions.push(define('uint', `u32_of_${scalar}`, `${type} a`, unsigned));
      functions.push(define('int', `i32_of_${scalar}`, `${type} a`, signed));
      continue;
    }
    // Given `?:`, gcc often branches, and on keys and digits the processor cannot guess which way.
    functions.push(define(type, `select_${scalar}`, `bool m, ${pair}`, `return b ^ ((a ^ b) & -(${type})m);`));
    const refuseZero = 'if (__builtin_expect(b == 0, 0)) return dividedByZero = 1;';
    const byMinusOne = (result: string): string => (scalar === 'i32' ? `b == -1 ? ${result} : ` : '');
    functions.push(define(type, `div_${scalar}`, pair, `${refuseZero} return ${byMinusOne('-a')}a / b;`));
    functions.push(define(type, `rem_${scalar}`, pair, `${refuseZero} return ${byMinusOne('0')}a % b;`));
    for (const [name, beats] of Object.entries({ min: '<', max: '>' })) {
      const body = `${type} old = __atomic_load_n(cell, __ATOMIC_RELAXED);
  while (a ${beats} old && !__atomic_compare_exchange_n(cell, &old, a, 1, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED));
  return old;`;
      functions.push(define(type, `${name}_atomic_${scalar}`, `${type} *cell, ${type} a`, body));
    }
  }
  return [
    ...functions,
    define('uint', 'leading_zeros', 'uint a', 'return a ? __builtin_clz(a) : 32;'),
    define('uint', 'bits_of', 'float a', 'return (union { float f; uint u; }){.f = a}.u;'),
    define('float', 'float_of', 'uint a', 'return (union { float f; uint u; }){.u = a}.f;'),
  ];
}

/** By name, each after those that it calls. */
export const cFunctions: Record<string, string> = Object.fromEntries([
  ...scalarFunctions(),
  ...packTypes.flatMap(packFunctions),
]);
