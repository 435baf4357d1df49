/** What is costly to make and outlives a migration, as it does not depend on which bodies a rank holds: trees, meshes, pinned memory. */
import type { Device } from '../../device/device.js';
import type { Resource } from '../../device/scope.js';
import { Scope } from '../../device/scope.js';
import type { Communicator } from '../../ranks/communicator.js';
import type { Courier } from '../../ranks/courier.js';

export class Lasting implements Resource {
  readonly scope: Scope;
  private readonly made = new Map<string, unknown>();

  constructor(
    device: Device,
    private readonly communicator: Communicator,
  ) {
    this.scope = new Scope(device);
  }

  /** The thing of this name, which is made on first use. */
  get<T>(name: string, make: (scope: Scope) => T): T {
    if (!this.made.has(name)) this.made.set(name, make(this.scope));
    return this.made.get(name) as T;
  }

  get courier(): Courier {
    return this.get('courier', (scope) => scope.own(this.communicator.courierFor(scope.device)));
  }

  free(): void {
    this.scope.free();
    this.made.clear();
  }
}
