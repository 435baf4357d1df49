/** What a way of summing over each vertex's ring must do, and the parts that the compute methods share. */
import type { DeviceBuffer } from '../../device/buffer.js';
import type { Device } from '../../device/device.js';
import { VirialError } from '../../errors.js';
import type { StorageType } from '../../kernel/ir.js';
import type { HostArray, Type } from '../../kernel/index.js';
import { input, vec4f } from '../../kernel/index.js';
import type { Connectivity } from '../connectivity.js';
import type { Field, Four, Stage } from '../stages.js';
import { stages } from '../stages.js';

/** A buffer for each field, in the connectivity's order. */
export type Fields = Readonly<Record<Field, DeviceBuffer<Four, 'f32'>>>;

export interface Workspace {
  readonly device: Device;
  readonly links: Connectivity;
  readonly fields: Fields;
  /** As `device.buffer`, but freed with the estimator. */
  readonly buffer: <V, T extends StorageType>(type: Type<V, T>, content: number | HostArray<T>) => DeviceBuffer<V, T>;
  readonly own: <R extends { free(): void }>(resource: R) => R;
}

/** Prepares for a mesh, and gives the function that queues one stage and so fills that stage's field. */
export type Method = (workspace: Workspace) => (stage: Stage) => void;

/** The kernel parameters for all that any stage reads. */
export const readFields = { position: input(vec4f), normal: input(vec4f), shape: input(vec4f) };
export type ReadField = keyof typeof readFields;

export const forEachStage = <T>(make: (stage: Stage) => T): Map<Stage, T> =>
  new Map(stages.map((stage) => [stage, make(stage)]));

const mostTurns = 30_000;

/** One thread adds up a vertex's parts, and some drivers end a long loop early without a word. */
export function requireShortSums({ device, links }: Workspace, starts: Uint32Array): void {
  if (!device.capabilities.watchdog) return;
  const vertex = links.order.findIndex((_, k) => starts[k + 1] - starts[k] > mostTurns);
  if (vertex < 0) return;
  const faces = links.starts[vertex + 1] - links.starts[vertex];
  throw new VirialError(
    `vertex ${links.order[vertex]} is in ${faces} faces, and ${device.name} can sum ${mostTurns}; use --device cpu`,
  );
}
