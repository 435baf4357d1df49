/**
 * The fast path for the rows that big tables are made of: nothing but numbers with decimal points. It makes no string
 * for a cell, and gives exactly what `Number` would. Any other row is left to cells.ts.
 */

const tab = 9;
const space = 32;
const plus = 43;
const minus = 45;
const point = 46;
const zero = 48;
const nine = 57;
const lowerE = 101;
/** Every power of ten that a float64 holds exactly. */
const powersOfTen = Float64Array.from({ length: 23 }, (_, k) => Number(`1e${k}`));

/**
 * Puts the numbers of a line in `values`, and returns how many; -1 if the line holds anything else, or too many.
 * `separator` is a character code; a space stands for any run of spaces and tabs. The line may be given as part of a
 * longer text, `from` up to `end`, whose characters are quicker to reach than those of a slice.
 */
export function scanPlainRow(
  line: string,
  separator: number,
  values: Float64Array,
  from = 0,
  end = line.length,
): number {
  // The code 0 stands for the end of the line, which keeps reads in bounds and the loops fast.
  const at = (i: number): number => (i < end ? line.charCodeAt(i) : 0);
  let count = 0;
  let i = from;
  let code = at(i);
  for (;;) {
    while (code === space || (code === tab && separator === space)) code = at(++i);
    if (i === end) return count;
    if (count === values.length) return -1;

    const start = i;
    const negative = code === minus;
    if (negative || code === plus) code = at(++i);
    let significand = 0;
    let digits = 0;
    let exponent = 0;
    for (; code >= zero && code <= nine; code = at(++i), digits++) significand = 10 * significand + (code - zero);
    if (code === point) {
      for (code = at(++i); code >= zero && code <= nine; code = at(++i), digits++, exponent--) {
        significand = 10 * significand + (code - zero);
      }
    }
    if (digits === 0) return -1;
    if ((code | 32) === lowerE) {
      code = at(++i);
      const sign = code === minus ? -1 : 1;
      if (code === minus || code === plus) code = at(++i);
      if (code < zero || code > nine) return -1;
      let power = 0;
      for (; code >= zero && code <= nine; code = at(++i)) power = 10 * power + (code - zero);
      exponent += sign * power;
    }

    // One operation on two exact numbers rounds correctly (Clinger 1990).
    if (significand < 2 ** 53 && exponent >= -22 && exponent <= 22) {
      const size = exponent < 0 ? significand / powersOfTen[-exponent] : significand * powersOfTen[exponent];
      values[count++] = negative ? -size : size;
    } else if (!Number.isFinite((values[count++] = Number(line.slice(start, i))))) return -1;

    if (separator === space) {
      if (i < end && code !== space && code !== tab) return -1;
    } else {
      while (code === space) code = at(++i);
      if (code === separator) code = at(++i);
      else if (i < end) return -1;
    }
  }
}
