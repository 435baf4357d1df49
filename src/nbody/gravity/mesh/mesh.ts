/** Gravity in a periodic box, whose mean density exerts no force: by a mesh alone, or by a mesh and the tree. */
import { gridFor } from '../../../device/device.js';
import { input, kernel, output, u32, when } from '../../../kernel/index.js';
import type { Quantity } from '../interaction.js';
import type { ForestMaker } from '../listed-trees.js';
import type { Field, Forces, Subset } from '../solver.js';
import { longRangeField } from './long-range.js';
import { shortRangeField } from './short-range.js';
import { cutoffCells } from './split.js';

export interface MeshChoice {
  /** Cells along a side. */
  readonly mesh: number;
  /** The tree's opening angle, if there is a tree. */
  readonly theta?: number;
  /** Brings in the trees of other ranks. */
  readonly forestOf?: ForestMaker;
}

/** An integrator may evaluate the two ranges by themselves, and give the slowly changing one longer steps. */
export class MeshField implements Field {
  readonly longRange: Field;
  readonly shortRange?: Field;
  readonly values: Field['values'];
  readonly cells: number;
  private readonly addLongRange: () => void;

  constructor(forces: Forces, quantities: readonly Quantity[], { mesh, theta, forestOf }: MeshChoice) {
    const { system, arithmetic } = forces;
    const { device, n } = system;
    this.cells = mesh;
    this.longRange = longRangeField(system, quantities, mesh, theta !== undefined);
    if (theta !== undefined) this.shortRange = shortRangeField(forces, quantities, cutoffCells / mesh, theta, forestOf);
    const long = this.longRange.values;
    const sums = (this.values = this.shortRange?.values ?? long);
    const add = kernel('addRanges', { sums: output(sums.type), long: input(long.type), n: u32 }, (args, { id }) => {
      when(id.lt(args.n), () => {
        const parts = args.long.at(id).map(arithmetic.sum);
        const totals = args.sums.at(id).map((sum, k) => sum.add(parts[k]));
        args.sums.set(id, totals);
      });
    });
    this.addLongRange = () => device.launch(add, gridFor(n), { sums, long, n });
  }

  async evaluate(subset?: Subset): Promise<void> {
    await this.longRange.evaluate();
    if (!this.shortRange) return;
    await this.shortRange.evaluate(subset);
    this.addLongRange();
  }
}
