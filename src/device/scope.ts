/** Lifetimes on a device. Whatever a scope owns is freed together with it. */
import type { Type } from '../kernel/types.js';
import type { DeviceBuffer } from './buffer.js';
import type { Device } from './device.js';

export interface Resource {
  free(): void;
}

export class Scope implements Resource {
  private readonly owned = new Set<Resource>();
  private parent?: Scope;
  private ownScratch?: Scratch;

  constructor(readonly device: Device) {}

  /** A buffer of so many elements, all zero. */
  buffer<V>(type: Type<V>, length: number): DeviceBuffer<V> {
    return this.own(this.device.buffer(type, length));
  }

  own<R extends Resource>(resource: R): R {
    this.owned.add(resource);
    return resource;
  }

  /** Lets something that it owns outlive it. */
  release(resource: Resource): void {
    this.owned.delete(resource);
  }

  /** A scope that ends with this one, unless it is freed before. */
  nest(): Scope {
    const inner = this.own(new Scope(this.device));
    inner.parent = this;
    return inner;
  }

  /** Runs `work` in a nested scope, which is freed however the work ends. */
  async within<T>(work: (scope: Scope) => Promise<T>): Promise<T> {
    const inner = this.nest();
    try {
      return await work(inner);
    } finally {
      inner.free();
    }
  }

  get scratch(): Scratch {
    return (this.ownScratch ??= this.own(new Scratch(this.device)));
  }

  free(): void {
    for (const resource of this.owned) resource.free();
    this.owned.clear();
    this.ownScratch = undefined;
    this.parent?.owned.delete(this);
  }
}

/**
 * Working memory, shared by role among those who take turns: the field of accelerations and the field of potentials
 * sort their bodies into the same buffer. Ask for it at each use, since a larger request replaces it.
 */
export class Scratch implements Resource {
  private readonly byRole = new Map<string, DeviceBuffer>();

  constructor(private readonly device: Device) {}

  /** A buffer of at least this length. It is all zero when new, and otherwise as its last user left it. */
  buffer<V>(role: string, type: Type<V>, length: number): DeviceBuffer<V> {
    const key = `${role} ${type.label}`;
    const known = this.byRole.get(key) as DeviceBuffer<V> | undefined;
    if (known && known.length >= length) return known;
    known?.free();
    const made = this.device.buffer(type, length);
    this.byRole.set(key, made);
    return made;
  }

  /** One of these buffers at no less than this length, with its content. */
  enlarge<V>(buffer: DeviceBuffer<V>, length: number): DeviceBuffer<V> {
    if (buffer.length >= length) return buffer;
    const larger = this.device.buffer(buffer.type, withSpare(length));
    buffer.copyTo(larger);
    for (const [key, known] of this.byRole) {
      if (known === buffer) this.byRole.set(key, larger);
    }
    buffer.free();
    return larger;
  }

  free(): void {
    for (const buffer of this.byRole.values()) buffer.free();
    this.byRole.clear();
  }
}

/** Up to an eighth more, for a length that changes at every step, so that its buffer is seldom made anew. */
export function withSpare(length: number): number {
  const grain = 2 ** Math.max(4, Math.floor(Math.log2(length)) - 3);
  return grain * Math.max(1, Math.ceil(length / grain));
}
