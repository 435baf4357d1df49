/** The kernel language, as the rest of the source uses it. The package's public part of it is in `toolkit.ts`. */
export { barrier, breakLoop, loop, loopWhile, when } from './control.js';
export type { Capabilities } from './ir.js';
export { widestLanes } from './ir.js';
export type { Arguments, BufferParameter, Kernel, Parameters, Thread, Traced } from './kernel.js';
export { constantInput, input, kernel, output } from './kernel.js';
export type { InputArray, OutputArray } from './memory.js';
export { local, shared, uniform } from './memory.js';
export { lanesOf, packOf, splat, splatAcross, sumOfLanes } from './packs.js';
export type { Bool, F32, F64, I32, Numeric, Real, Scalar, U32, Wide } from './scalar.js';
export { subgroup } from './subgroup.js';
export { TwoFloat, twoProduct, twoSum } from './two-float.js';
export type { HostArray, NumberType, Type, ValueOf, VectorType } from './types.js';
export { bool, decode, encode, f32, f64, i32, record, tuple, twoFloat, u32, u64, wideType } from './types.js';
export { vec2d, vec2f, vec2Of, vec2u, vec3d, vec3f, vec3Of, vec3u, vec4d, vec4f, vec4Of, vec4u } from './types.js';
export { Uint64 } from './uint64.js';
export type { Variable } from './values.js';
export { allFinite, cube, flatten, mapScalars, rsqrt, select, sqrt, square, variable, zeroLike } from './values.js';
export { Vec2, Vec3, Vec4, cross, dot, length, vec3 } from './vector.js';
