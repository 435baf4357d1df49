/** A binary search inside a kernel. */
import type { Bool, U32 } from '../kernel/index.js';
import { loopWhile, select, u32, variable } from '../kernel/index.js';

/** The last index below `count` that is not beyond what is sought. Index 0 is taken not to be. */
export function lastNotBeyond(count: U32, isNotBeyond: (index: U32) => Bool): U32 {
  const low = variable(u32(0), 'low');
  const high = variable(count, 'high');
  loopWhile(
    () => high.sub(low).gt(1),
    () => {
      const middle = low.add(high.sub(low).shr(1));
      const holds = isNotBeyond(middle);
      low.set(select(holds, middle, low.get()));
      high.set(select(holds, high.get(), middle));
    },
  );
  return low;
}
