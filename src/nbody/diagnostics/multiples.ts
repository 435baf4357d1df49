/** Binaries with their companions: neighbours that are each other's nearest, and bound, are joined until no more are. */

/** In internal units, in which the system's mass and size are about 1. */
export interface Knot {
  places: number[];
  mass: number;
  /** The position and then the velocity of the centre of mass. */
  motion: number[];
}

/** A companion counts if it is held by more than the system's potential over this. */
const reachPerMass = 100;
const mostStars = 8;

const gap = (a: Knot, b: Knot, at: number): number =>
  Math.hypot(a.motion[at] - b.motion[at], a.motion[at + 1] - b.motion[at + 1], a.motion[at + 2] - b.motion[at + 2]);

/** Along a unit vector to which no disc or lattice is square. */
const depthOf = ({ motion: [x, y, z] }: Knot): number => 0.36 * x + 0.48 * y + 0.8 * z;

/** The nearest within `reach` of one of some knots, which are in order of depth. */
function nearestTo(knots: readonly Knot[], index: number, reach: number): number | undefined {
  const own = knots[index];
  let nearest: number | undefined;
  for (const way of [-1, 1]) {
    for (let k = index + way; knots[k] && Math.abs(depthOf(knots[k]) - depthOf(own)) < reach; k += way) {
      const distance = gap(own, knots[k], 0);
      if (distance < reach) [nearest, reach] = [k, distance];
    }
  }
  return nearest;
}

/** `pairs` are indices of `stars`. Those with most of the mass are the system itself, and are not joined. */
export function findMultiples(stars: Knot[], pairs: readonly number[][]): number[][] {
  const halfMass = stars.reduce((sum, { mass }) => sum + mass, 0) / 2;
  let knots = stars;
  for (let joins = pairs; joins.length > 0;) {
    const count = knots.length;
    for (const [a, b] of joins.map((pair) => pair.map((k) => knots[k]))) {
      const mass = a.mass + b.mass;
      if (mass > halfMass || a.places.length * b.places.length === 0) continue;
      a.motion = a.motion.map((x, k) => x + ((b.motion[k] - x) * b.mass) / mass);
      a.mass = mass;
      a.places.push(...b.places.splice(0));
    }
    knots = knots.filter(({ places }) => places.length > 0).sort((a, b) => depthOf(a) - depthOf(b));
    if (knots.length === count) break;
    joins = knots.flatMap((own, index) => {
      const other = own.places.length > 1 ? nearestTo(knots, index, reachPerMass * own.mass) : undefined;
      if (other === undefined || own.places.length + knots[other].places.length > mostStars) return [];
      const distance = gap(own, knots[other], 0);
      const isBound = gap(own, knots[other], 3) ** 2 * distance < 2 * (own.mass + knots[other].mass);
      return isBound && nearestTo(knots, other, 2 * distance) === index ? [[index, other]] : [];
    });
  }
  return knots.map(({ places }) => places).filter(({ length }) => length > 1);
}
