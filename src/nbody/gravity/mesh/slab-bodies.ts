/** Over ranks, bodies visit the rank that has their plane of the mesh, and what is read for them there comes back. */
import type { DeviceBuffer } from '../../../device/buffer.js';
import type { Scope } from '../../../device/scope.js';
import { withSpare } from '../../../device/scope.js';
import type { Kernel, U32 } from '../../../kernel/index.js';
import { input, kernel, output, u32, when } from '../../../kernel/index.js';
import { gatherRows, scatterRows } from '../../../parallel/rows.js';
import { lastNotBeyond } from '../../../parallel/search.js';
import { RadixSort } from '../../../parallel/sort.js';
import { totalOf } from '../../../ranks/communicator.js';
import type { Shipment } from '../../../ranks/courier.js';
import { ownerOf } from '../../../ranks/planes.js';
import type { System } from '../../state/system.js';
import { gridOver } from '../solver.js';
import { cellOf } from './clouds.js';

/** The bodies that a mesh works on. Those from `massive` on have no mass. */
export type MeshBodies = Pick<System, 'position' | 'properties' | 'n' | 'massive'>;

export interface Visit extends MeshBodies {
  /** Takes an element for each visitor back to its body. */
  sendBack(from: DeviceBuffer, to: DeviceBuffer): Promise<void>;
}

const parametersOf = ({ vector }: System) => ({
  position: input(vector),
  owners: output(u32),
  places: output(u32),
  ranks: u32,
  n: u32,
});

/** For each rank, how many of the sorted owners are it or an earlier one. */
const countOwners = kernel(
  'countOwners',
  { owners: input(u32), ends: output(u32), ranks: u32, n: u32 },
  (args, { id }) => {
    when(id.lt(args.ranks), () =>
      args.ends.set(
        id,
        lastNotBeyond(args.n.add(1), (count) => args.owners.at(count.sub(1)).le(id)),
      ),
    );
  },
);

export class SlabBodies {
  private readonly findOwners: Kernel<ReturnType<typeof parametersOf>>;
  private sorting?: { scope: Scope; sort: RadixSort<U32> };

  constructor(
    private readonly scope: Scope,
    system: System,
    cells: number,
  ) {
    const { wide } = system;
    this.findOwners = kernel('findPlaneOwners', parametersOf(system), (args, { id }) => {
      when(id.lt(args.n), () => {
        args.owners.set(id, ownerOf(cellOf(wide, args.position.at(id).x, cells).cell, u32(cells), args.ranks));
        args.places.set(id, id);
      });
    });
  }

  private sortFor(n: number): RadixSort<U32> {
    if (this.sorting && this.sorting.sort.capacity >= n) return this.sorting.sort;
    this.sorting?.scope.free();
    const scope = this.scope.nest();
    this.sorting = { scope, sort: scope.own(new RadixSort(scope.device, u32, withSpare(n))) };
    return this.sorting.sort;
  }

  /** Gives the bodies of all ranks that lie in this rank's slab. */
  async visit({ device, communicator, lasting, position, properties, n }: System): Promise<Visit> {
    const { scratch } = this.scope;
    const ranks = communicator.size;
    const owners = scratch.buffer('plane owners', u32, withSpare(n));
    const places = scratch.buffer('places by owner', u32, withSpare(n));
    const ends = scratch.buffer('owner ends', u32, ranks);
    device.launch(this.findOwners, gridOver(n), { position, owners, places, ranks, n });
    this.sortFor(n).sort(owners, places, n, { toBit: Math.ceil(Math.log2(ranks)) });
    device.launch(countOwners, gridOver(ranks), { owners, ends, ranks, n });
    const sent = Float64Array.from(await ends.read()).map((end, rank, all) => end - (all[rank - 1] ?? 0));
    const received = communicator.transpose(sent);
    const count = totalOf(received);

    const shipmentOf = <V>(column: DeviceBuffer<V>): Shipment & { to: DeviceBuffer<V> } => {
      const from = scratch.buffer('leaving', column.type, withSpare(n));
      gatherRows(device, { from: column, to: from, places, n });
      return { from, to: scratch.buffer('visiting', column.type, withSpare(count)), sent, received };
    };
    const shipments = [shipmentOf(position), shipmentOf(properties)] as const;
    await lasting.courier.ship(shipments);
    return {
      position: shipments[0].to,
      properties: shipments[1].to,
      n: count,
      massive: count,
      async sendBack(from, to) {
        const back = scratch.buffer('come back', from.type, withSpare(n));
        await lasting.courier.ship([{ from, to: back, sent: received, received: sent }]);
        scatterRows(device, { from: back, to, places, n });
      },
    };
  }
}
