/** Short vectors over any kind of number. They exist only while tracing: back ends see their components. */
import type { Numeric, Scalar } from './scalar.js';
import { Composite } from './scalar.js';

export abstract class Vector<S extends Numeric<S>, Self> extends Composite {
  constructor(readonly components: readonly S[]) {
    super();
  }

  protected abstract make(components: S[]): Self & Composite;

  get x(): S {
    return this.components[0];
  }
  get y(): S {
    return this.components[1];
  }

  parts(): Scalar[] {
    return this.components.flatMap((component) => component.parts());
  }
  withParts(parts: Scalar[]): Composite {
    const each = parts.length / this.components.length;
    return this.make(this.components.map((old, k) => old.withParts(parts.slice(k * each, (k + 1) * each)) as S));
  }

  private zip(other: Self | S | number, combine: (a: S, b: S | number) => S): Self {
    const partner = (k: number): S | number => (other instanceof Vector ? other.components[k] : other) as S | number;
    return this.make(this.components.map((component, k) => combine(component, partner(k))));
  }

  /** Arithmetic goes component by component, with another vector or with one number for all. */
  add(other: Self | S | number): Self {
    return this.zip(other, (a, b) => a.add(b));
  }
  sub(other: Self | S | number): Self {
    return this.zip(other, (a, b) => a.sub(b));
  }
  mul(other: Self | S | number): Self {
    return this.zip(other, (a, b) => a.mul(b));
  }
  div(other: Self | S | number): Self {
    return this.zip(other, (a, b) => a.div(b));
  }
  neg(): Self {
    return this.make(this.components.map((component) => component.neg()));
  }
}

export class Vec2<S extends Numeric<S>> extends Vector<S, Vec2<S>> {
  protected make(components: S[]): Vec2<S> {
    return new Vec2(components);
  }
}

export class Vec3<S extends Numeric<S>> extends Vector<S, Vec3<S>> {
  protected make(components: S[]): Vec3<S> {
    return new Vec3(components);
  }
  get z(): S {
    return this.components[2];
  }
  map<R extends Numeric<R>>(change: (component: S, axis: number) => R): Vec3<R> {
    return new Vec3(this.components.map(change));
  }
}

export class Vec4<S extends Numeric<S>> extends Vector<S, Vec4<S>> {
  protected make(components: S[]): Vec4<S> {
    return new Vec4(components);
  }
  get z(): S {
    return this.components[2];
  }
  get w(): S {
    return this.components[3];
  }
  get xyz(): Vec3<S> {
    return new Vec3(this.components.slice(0, 3));
  }
}

export const vec3 = <S extends Numeric<S>>(x: S, y: S, z: S): Vec3<S> => new Vec3([x, y, z]);

/** `start + a · b`. Giving the start here rather than adding it afterwards makes every term one fused multiply-add. */
export function dot<S extends Numeric<S>>(a: Vector<S, unknown>, b: Vector<S, unknown>, start?: NoInfer<S>): S {
  const products = a.components.map((component, k) => component.mul(b.components[k]));
  return (start ? [start, ...products] : products).reduce((sum, product) => sum.add(product));
}

export function cross<S extends Numeric<S>>(a: Vec3<S>, b: Vec3<S>): Vec3<S> {
  const minor = (p: S, q: S, r: S, s: S): S => p.mul(q).sub(r.mul(s));
  return vec3(minor(a.y, b.z, a.z, b.y), minor(a.z, b.x, a.x, b.z), minor(a.x, b.y, a.y, b.x));
}

export const length = <S extends Numeric<S>>(v: Vector<S, unknown>): S => dot(v, v).sqrt();
