/** The pair formula of every classic technique, in float32, from the same interaction as the rest of the program. */
import { glslFunction } from '../../codegen/function.js';
import type { Bool, Numeric, Real, Vec2, Vec3, Vec4 } from '../../kernel/index.js';
import { f32, i32, select, vec2f, vec3, vec3f, vec4f } from '../../kernel/index.js';
import { interactionOf } from '../../nbody/gravity/interaction.js';
import type { Law } from '../../nbody/gravity/laws.js';

export interface PairPhysics {
  readonly law: Law;
  /** The length, in internal units. */
  readonly softening: number;
  /** All bodies have z = 0, so that the arithmetic can leave it out. */
  readonly planar?: boolean;
}

/** Below this 1 / ε³ nears the end of float32, and a body's pair with itself no longer vanishes unaided. */
const leastSafeSoftening = 2 ** -30;

/** The argument for a `softening` of type vec2f: the length and its square. */
export const softeningOf = ({ softening }: PairPhysics): [number, number] => [softening, softening ** 2];

/** The acceleration of a target toward a source, whose w is its mass. `distinct` costs nothing when there is softening. */
export function pull<R extends Real & Numeric<R>>(
  physics: PairPhysics,
  target: Vec3<R>,
  source: Vec4<R>,
  softening: Vec2<R>,
  distinct: Bool,
): Vec3<R> {
  const { x, y, z } = source.xyz.sub(target);
  const separation = vec3<Real>(x, y, physics.planar ? f32(0) : z);
  const pair = { motion: [separation], softening: { length: softening.x, squared: softening.y } };
  const [{ strength, direction = separation }] = interactionOf(physics.law, ['acceleration']).terms(pair);
  const weight = strength.mul(source.w);
  const safe = physics.softening > leastSafeSoftening;
  return direction.mul(safe ? weight : select(distinct.and(source.w.gt(0)), weight, 0)) as Vec3<R>;
}

/** `vec3 pull(vec3 target, vec4 source, vec2 softening, int apart)`, where `apart` is 0 for a body and itself. */
export function pullInGlsl(physics: PairPhysics): string {
  const parameters = { target: vec3f, source: vec4f, softening: vec2f, apart: i32 };
  return glslFunction('pull', parameters, { acceleration: vec3f }, ({ target, source, softening, apart }) => ({
    acceleration: pull(physics, target, source, softening, apart.ne(0)),
  }));
}

/** `void pullAndJerk(vec3 separation, vec3 velocity, float mass, vec2 softening, out vec4, out vec4)` */
export function pullAndJerkInGlsl({ law }: PairPhysics): string {
  const parameters = { separation: vec3f, velocity: vec3f, mass: f32, softening: vec2f };
  return glslFunction('pullAndJerk', parameters, { accelerationAndPotential: vec4f, jerk: vec4f }, (args) => {
    const softening = { length: args.softening.x, squared: args.softening.y };
    const [acceleration, jerk, potential] = interactionOf(law, ['acceleration', 'jerk', 'potential'])
      .terms({ motion: [args.separation, args.velocity], softening })
      .map(({ strength, direction }) => direction?.mul(strength.mul(args.mass)) ?? strength.mul(args.mass));
    return { accelerationAndPotential: vec4f(acceleration, potential), jerk: vec4f(jerk, 0) };
  });
}
