/** Which products join the sums that read them. Deciding that here keeps a kernel's bits out of any compiler's hands. */
import type { Block, Instruction, Register, ScalarType } from '../kernel/ir.js';
import { instructionsOf, readersOf } from '../kernel/ir.js';

export type Compute = Instruction & { kind: 'compute' };

/** For each sum or difference of a type that `fuses`, the product that it can take in, if there is one. */
export function fusions(body: Block, fuses: (type: ScalarType) => boolean): Map<Instruction, Compute> {
  const readers = readersOf(body);
  const ordered = instructionsOf(body);
  const fused = new Map<Instruction, Compute>();
  ordered.forEach((product, position) => {
    if (product.kind !== 'compute' || product.op !== 'mul' || !fuses(product.results[0].type)) return;
    const [reader, ...more] = readers.get(product.results[0]) ?? [];
    if (more.length > 0 || reader.kind !== 'compute' || (reader.op !== 'add' && reader.op !== 'sub')) return;
    if (reader.results[0].scope !== product.results[0].scope) return;
    const between = ordered.slice(position, ordered.indexOf(reader, position));
    if (!between.some((step) => step.kind === 'assign' && product.operands.includes(step.target)))
      fused.set(reader, product);
  });
  return fused;
}

/** A sum and its product as one operation. The product's register is free, and takes the term whose sign changes. */
export function multiplyAdd(sum: Compute, product: Compute): Instruction[] {
  const [spare] = product.results;
  const [left, right] = product.operands;
  const productFirst = sum.operands[0] === spare;
  const other = sum.operands[productFirst ? 1 : 0];
  const fused = (...operands: Register[]): Instruction => ({ ...sum, op: 'multiplyAdd', operands });
  const negate = (term: Register): Instruction => ({ kind: 'compute', op: 'neg', results: [spare], operands: [term] });
  if (sum.op === 'add') return [fused(left, right, other)];
  return productFirst ? [negate(other), fused(left, right, spare)] : [negate(left), fused(spare, right, other)];
}
