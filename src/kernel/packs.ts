/** Packs: 128-bit SIMD registers of floats, for schedules on devices with the `simd` capability. */
import { laneCount } from './ir.js';
import { fail } from './recorder.js';
import type { Real, Scalar } from './scalar.js';
import { compute, constant, lift } from './scalar.js';
import { mapScalars } from './values.js';

function packTypeOf({ type }: Scalar): 'f32x4' | 'f64x2' {
  if (type !== 'f32' && type !== 'f64') fail(`a pack holds f32 or f64, not ${type}`);
  return type === 'f32' ? 'f32x4' : 'f64x2';
}

/** A value of the same shape, with each float repeated across a pack. */
export function splat<V extends object>(value: V): V {
  return mapScalars(value, (part) => {
    const known = part.register.constant;
    return known === undefined ? compute('splat', packTypeOf(part), [part]) : constant(packTypeOf(part), known);
  });
}

/** A pack of four f32 or of two f64. */
export function packOf(floats: Real[]): Real {
  const type = packTypeOf(floats[0]);
  if (floats.length !== laneCount(type)) fail(`a ${type} takes ${laneCount(type)} floats, not ${floats.length}`);
  const checked = floats.map((float) => lift(floats[0].type, float));
  return compute('pack', type, checked);
}

/** The floats in a pack. */
export function lanesOf(pack: Real): Real[] {
  if (laneCount(pack.type) === 1) fail(`expected a pack but got ${pack.type}`);
  const type = pack.type === 'f32x4' ? 'f32' : 'f64';
  return Array.from({ length: laneCount(pack.type) }, (_, k) => compute('lane', type, [pack, constant('u32', k)]));
}

export const sumOfLanes = (pack: Real): Real => lanesOf(pack).reduce((sum, lane) => sum.add(lane));
