/**
 * Packs: SIMD registers of floats, for schedules on devices with the `simd` capability. Every such device has those of
 * 16 bytes, which a kernel gets unless it asks for more lanes.
 */
import type { PackType, ScalarType } from './ir.js';
import { byteSize, isPack, laneCount, laneType, packTypes } from './ir.js';
import { fail } from './recorder.js';
import type { Real } from './scalar.js';
import { compute, constant, lift } from './scalar.js';
import { mapScalars } from './values.js';

export function packTypeOf(type: ScalarType, lanes?: number): PackType {
  if (type !== 'f32' && type !== 'f64') fail(`a pack holds f32 or f64, not ${type}`);
  const fewest = 16 / byteSize(type);
  const pack = packTypes.find((known) => known === `${type}x${lanes ?? fewest}`);
  return (
    pack ?? fail(`a pack takes ${fewest} ${type}, or on some devices ${2 * fewest} or ${4 * fewest}, not ${lanes}`)
  );
}

/** A value of the same shape, with each float repeated across a pack of so many lanes. */
export function splatAcross<V extends object>(lanes: number | undefined, value: V): V {
  return mapScalars(value, (part) => {
    const type = packTypeOf(part.type, lanes);
    const known = part.register.constant;
    return known === undefined ? compute('splat', type, [part]) : constant(type, known);
  });
}

/** The same for a pack of 16 bytes. */
export const splat = <V extends object>(value: V): V => splatAcross(undefined, value);

/** A pack of four f32 or of two f64, or of as many more as the device has lanes for. */
export function packOf(floats: Real[]): Real {
  const type = packTypeOf(floats[0].type, floats.length);
  const checked = floats.map((float) => lift(floats[0].type, float));
  return compute('pack', type, checked);
}

/** The floats in a pack. */
export function lanesOf(pack: Real): Real[] {
  const { type } = pack;
  if (!isPack(type)) fail(`expected a pack but got ${type}`);
  return Array.from({ length: laneCount(type) }, (_, k) => compute('lane', laneType(type), [pack, constant('u32', k)]));
}

/** A wide pack's halves are added first, down to 16 bytes. */
export function sumOfLanes(pack: Real): Real {
  const lanes = lanesOf(pack);
  if (pack.type === packTypeOf(lanes[0].type)) return lanes.reduce((sum, lane) => sum.add(lane));
  const type = packTypeOf(lanes[0].type, lanes.length / 2);
  return sumOfLanes(compute('lowHalf', type, [pack]).add(compute('highHalf', type, [pack])));
}
