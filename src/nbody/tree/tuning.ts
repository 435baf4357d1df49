/** The tree's measured constants. */
import type { Capabilities } from '../../kernel/index.js';

export const defaultTheta = 0.6;

/** Whether a step of so many massive bodies is quicker by the tree than by direct summation. */
export function treeIsFaster(_: Capabilities, massive: number): boolean {
  return massive > Infinity;
}
