/** `virial/kernel` on any platform: the language, and what is done with a device once it is open. */
export type { Language } from './codegen/source.js';
export { kernelSource } from './codegen/source.js';
export type { DeviceBuffer } from './device/buffer.js';
export type { Device, Grid } from './device/device.js';
export { gridFor } from './device/device.js';
export { openInterpreter } from './device/interpreter.js';
export { RunError, VirialError } from './errors.js';
export type { Bool, Capabilities, F32, F64, I32, InputArray, Kernel, Numeric, OutputArray } from './kernel/index.js';
export type { Real, Thread, TwoFloat, Type, U32, Uint64, Variable, Vec2, Vec3, Vec4, Wide } from './kernel/index.js';
export { input, kernel, local, output, shared, subgroup, uniform } from './kernel/index.js';
export { barrier, breakLoop, loop, loopWhile, select, variable, when } from './kernel/index.js';
export { bool, decode, encode, f32, f64, i32, record, tuple, twoFloat, u32, u64, wideType } from './kernel/index.js';
export { vec2d, vec2f, vec2u, vec3, vec3d, vec3f, vec3Of, vec3u, vec4d, vec4f, vec4u } from './kernel/index.js';
export { cross, cube, dot, length, rsqrt, sqrt, square } from './kernel/index.js';
export { lanesOf, packOf, splat, sumOfLanes } from './kernel/index.js';
