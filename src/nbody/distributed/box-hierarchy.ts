/**
 * A rank's boxes of targets as a hierarchy along its curve, each holding four of the level below.
 *
 * It travels as a list of `linkedBox`, each box before those inside it, and with a link that counts the boxes from
 * itself to the next that is not inside. All ranks get a coarse *outline*. Each then gets the boxes that are fine only
 * near its own outline, so a distant rank gets a few and a neighbour those along their common border.
 */
import { startsOf } from '../../ranks/communicator.js';
import { linkedBox } from './boxes.js';

const { width } = linkedBox;
const halfSides = 3;
const allowance = 6;
const farAllowance = 7;
const link = 8;

const branching = 4;
const mostInOutline = 32;
/** A box is replaced by those inside it if its radius is more than this times its distance from an outline. */
const widestAngle = 1;
/** Nor is a box refined that is this small beside the outline's own, since those bodies are then far sparser. */
const finestShare = 1 / 32;

const numbersOf = (words: Uint32Array): Float32Array => new Float32Array(words.buffer, words.byteOffset, words.length);

function radiusAt(boxes: Float32Array, at: number): number {
  return Math.sqrt(boxes[at + halfSides] ** 2 + boxes[at + halfSides + 1] ** 2 + boxes[at + halfSides + 2] ** 2);
}

const digitBits = 11;
const radix = 2 ** digitBits;

/** Copies boxes in the order of their links, by a radix sort. `spare` has two words for each. */
function sortAlongCurve(words: Uint32Array, into: Uint32Array, spare: Uint32Array): void {
  const count = words.length / width;
  let order = spare.subarray(0, count);
  let sorted = spare.subarray(count, 2 * count);
  let allBits = 0;
  for (let box = 0; box < count; box++) {
    order[box] = width * box;
    allBits |= words[width * box + link];
  }
  for (let shift = 0; shift < 32 - Math.clz32(allBits); shift += digitBits) {
    const starts = new Uint32Array(radix + 1);
    for (let at = link; at < words.length; at += width) starts[((words[at] >>> shift) & (radix - 1)) + 1]++;
    for (let digit = 1; digit < radix; digit++) starts[digit] += starts[digit - 1];
    for (let k = 0; k < count; k++) sorted[starts[(words[order[k] + link] >>> shift) & (radix - 1)]++] = order[k];
    const done = sorted;
    sorted = order;
    order = done;
  }
  for (let box = 0; box < count; box++) {
    const from = order[box];
    for (let k = 0; k < link; k++) into[width * box + k] = words[from + k];
  }
}

function fillLevel(outer: Float32Array, inner: Float32Array): void {
  for (let at = 0; at < outer.length; at += width) {
    const first = branching * at;
    const end = Math.min(inner.length, first + branching * width);
    for (let axis = 0; axis < 3; axis++) {
      let low = Infinity;
      let high = -Infinity;
      for (let box = first + axis; box < end; box += width) {
        const center = inner[box];
        const half = inner[box + halfSides];
        if (center - half < low) low = center - half;
        if (center + half > high) high = center + half;
      }
      outer[at + axis] = (low + high) / 2;
      outer[at + halfSides + axis] = (high - low) / 2 + (Math.abs(low) + Math.abs(high)) * 2 ** -22;
    }
    for (let k = allowance; k <= farAllowance; k++) {
      let least = Infinity;
      for (let box = first + k; box < end; box += width) if (inner[box] < least) least = inner[box];
      outer[at + k] = least;
    }
  }
}

export class Outline {
  private readonly boxes: Float32Array;

  constructor(private readonly words: Uint32Array) {
    this.boxes = numbersOf(words);
  }

  /** Whether a box is so large and so near that the boxes inside it would ask for much less. */
  resolves(others: Float32Array, at: number): boolean {
    const { boxes, words } = this;
    const radius = radiusAt(others, at);
    for (let own = 0; own < boxes.length;) {
      let squaredGap = 0;
      for (let axis = 0; axis < 3; axis++) {
        const between = Math.abs(boxes[own + axis] - others[at + axis]);
        const gap = between - boxes[own + halfSides + axis] - others[at + halfSides + axis];
        if (gap > 0) squaredGap += gap * gap;
      }
      const isNear = radius * radius > widestAngle ** 2 * squaredGap;
      if (isNear && words[own + link] === 1 && radius > finestShare * radiusAt(boxes, own)) return true;
      own += width * (isNear ? 1 : words[own + link]);
    }
    return false;
  }
}

export class BoxHierarchy {
  /** From the finest boxes up to the one about all. */
  private levels: Float32Array[] = [];
  /** For the levels, and for a list. Fresh memory at every step would cost more than the work on it. */
  private memory = new Uint32Array();
  private room = new Uint32Array();

  /** `words` are those of `boxesOf`. There may be none. */
  build(words: Uint32Array): void {
    const lengths = [words.length];
    for (let count = words.length / width; count > 1; lengths.push(width * count)) count = Math.ceil(count / branching);
    const starts = startsOf(lengths);
    const total = starts[lengths.length];
    if (this.memory.length < total) {
      this.memory = new Uint32Array(2 * total);
      this.room = new Uint32Array(2 * total);
    }
    sortAlongCurve(words, this.memory, this.room);
    const levels = lengths.map((_, level) => numbersOf(this.memory).subarray(starts[level], starts[level + 1]));
    for (let level = 1; level < levels.length; level++) fillLevel(levels[level], levels[level - 1]);
    this.levels = levels;
  }

  private listed(isRefined: (boxes: Float32Array, at: number) => boolean): Uint32Array {
    const { levels, room } = this;
    const numbers = numbersOf(room);
    let length = 0;
    const list = (level: number, at: number): void => {
      const boxes = levels[level];
      const start = length;
      for (let k = 0; k < link; k++) numbers[start + k] = boxes[at + k];
      length += width;
      if (level > 0 && isRefined(boxes, at)) {
        const end = Math.min(levels[level - 1].length, branching * (at + width));
        for (let inner = branching * at; inner < end; inner += width) list(level - 1, inner);
      }
      room[start + link] = (length - start) / width;
    };
    if (levels[0].length > 0) list(levels.length - 1, 0);
    return room.slice(0, length);
  }

  outline(): Uint32Array {
    const { levels } = this;
    return this.listed((boxes) => levels[levels.indexOf(boxes) - 1].length <= width * mostInOutline);
  }

  near(outline: Outline): Uint32Array {
    return this.listed((boxes, at) => outline.resolves(boxes, at));
  }
}
