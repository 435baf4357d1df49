/**
 * Operations among the lanes of a subgroup: `capabilities.subgroupWidth` consecutive threads of a group.
 * All lanes must reach each operation together. Sums go in a fixed order, so they give the same bits on every run.
 */
import type { ScalarType, SubgroupOperation } from './ir.js';
import { fail, recorder } from './recorder.js';
import type { Bool, F64, U32 } from './scalar.js';
import { Scalar, compute, constant, lift } from './scalar.js';
import { Uint64 } from './uint64.js';
import { mapScalars, select } from './values.js';

function width(): number {
  const { capabilities, threads } = recorder();
  const { subgroupWidth } = capabilities;
  if (subgroupWidth === 0) fail('this device has no subgroups; check capabilities.subgroupWidth and use shared memory');
  if (threads % subgroupWidth) fail(`subgroup operations need groups of a multiple of ${subgroupWidth} threads`);
  return subgroupWidth;
}

function exchange<T extends ScalarType>(op: SubgroupOperation, type: T, operands: Scalar[]): Scalar<T> {
  width();
  const result = recorder().register(type);
  recorder().emit({ kind: 'subgroup', op, results: [result], operands: operands.map((operand) => operand.register) });
  return new Scalar(result);
}

/** This thread's place in its subgroup. */
function lane(): U32 {
  return compute('localIndex', 'u32', []).and(width() - 1);
}

/** The `value` of the thread in lane `from`. */
function shuffle<V extends object>(value: V, from: U32 | number): V {
  const source = lift('u32', from);
  const move = (part: Scalar): Scalar => exchange('shuffle', part.type, [part, source]);
  return mapScalars(value, (part) => (part.type === 'bool' ? move(part.to('u32')).ne(0) : move(part)));
}

/** One bit per lane, set where the condition holds. */
function ballot(condition: Bool): Uint64 {
  const word = (op: SubgroupOperation): U32 => exchange(op, 'u32', [lift('bool', condition)]);
  return new Uint64(word('ballotLow'), width() > 32 ? word('ballotHigh') : constant('u32', 0));
}

/** How many lanes of a ballot are set. */
function count(votes: Uint64): U32 {
  return width() > 32 ? votes.low.countOnes().add(votes.high.countOnes()) : votes.low.countOnes();
}

/** How many lanes of a ballot below this one are set. */
function rank(votes: Uint64): U32 {
  if (width() <= 32) return count(Uint64.from(votes.low.and(constant('u32', 1).shl(lane()).sub(1))));
  return count(votes.and(Uint64.from(1).shl(lane()).sub(Uint64.from(1))));
}

/** Combines the values of all lanes, and gives each the result. `combine` must not depend on the order of its arguments. */
function reduce<V extends object>(value: V, combine: (a: V, b: V) => V): V {
  let result = value;
  for (let distance = 1; distance < width(); distance *= 2) {
    result = combine(result, shuffle(result, lane().xor(distance)));
  }
  return result;
}

/** The sum over this lane and those below it. */
function inclusiveSum<T extends ScalarType>(value: Scalar<T>): Scalar<T> {
  let sum = value;
  for (let distance = 1; distance < width(); distance *= 2) {
    const below = shuffle(
      sum,
      lane()
        .sub(distance)
        .and(width() - 1),
    );
    sum = select(lane().ge(distance), sum.add(below), sum);
  }
  return sum;
}

/**
 * C + A B, for float64 matrices spread over 32 lanes: A is 16 by 4, B 4 by 8 and C 16 by 8. Lane 4 g + t gives
 * A[g][t] and A[g + 8][t], and B[t][g]; its part of C is C[g][2t], C[g][2t + 1], C[g + 8][2t] and C[g + 8][2t + 1].
 */
function multiplyMatrices(a: readonly F64[], b: F64, c: readonly F64[]): F64[] {
  if (!recorder().capabilities.float64Matrix || width() !== 32) {
    fail('this device has no float64 matrix instruction; check capabilities.float64Matrix');
  }
  if (a.length !== 2 || c.length !== 4) fail('multiplyMatrices takes two entries of A, one of B and four of C');
  const operands = [...a, b, ...c].map((entry) => lift('f64', entry).register);
  const results = c.map(() => recorder().register('f64'));
  recorder().emit({ kind: 'subgroup', op: 'multiplyMatrices', results, operands });
  return results.map((result) => new Scalar(result));
}

export const subgroup = {
  lane,
  shuffle,
  ballot,
  count,
  rank,
  reduce,
  inclusiveSum,
  multiplyMatrices,
  sum: <T extends ScalarType>(value: Scalar<T>): Scalar<T> => reduce(value, (a, b) => a.add(b)),
  any: (condition: Bool): Bool => count(ballot(condition)).ne(0),
  all: (condition: Bool): Bool => count(ballot(condition)).eq(width()),
};
