/**
 * A rank's boxes of targets as a hierarchy along its curve, each holding four of the level below.
 *
 * It travels as a list of `linkedBox`, each box before those inside it, and with a link that counts the boxes from
 * itself to the next that is not inside. All ranks get a coarse *outline*. Each then gets the boxes that are fine only
 * near its own outline, so a distant rank gets a few and a neighbour those along their common border.
 */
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

/** In the order of their links, by a radix sort. */
function alongCurve(words: Uint32Array): Float32Array {
  const count = words.length / width;
  let order = new Uint32Array(count);
  for (let box = 0; box < count; box++) order[box] = width * box;
  for (let shift = 0; shift < 32; shift += 11) {
    const starts = new Uint32Array(2049);
    const sorted = new Uint32Array(count);
    for (let k = 0; k < count; k++) starts[((words[order[k] + link] >>> shift) & 2047) + 1]++;
    for (let digit = 1; digit < 2048; digit++) starts[digit] += starts[digit - 1];
    for (let k = 0; k < count; k++) sorted[starts[(words[order[k] + link] >>> shift) & 2047]++] = order[k];
    order = sorted;
  }
  const numbers = numbersOf(words);
  const boxes = new Float32Array(words.length);
  for (let box = 0; box < count; box++) {
    for (let k = 0; k < link; k++) boxes[width * box + k] = numbers[order[box] + k];
  }
  return boxes;
}

function levelAbove(inner: Float32Array): Float32Array {
  const outer = new Float32Array(width * Math.ceil(inner.length / width / branching));
  for (let at = 0; at < outer.length; at += width) {
    const first = branching * at;
    const end = Math.min(inner.length, first + branching * width);
    for (let axis = 0; axis < 3; axis++) {
      let low = Infinity;
      let high = -Infinity;
      for (let box = first + axis; box < end; box += width) {
        low = Math.min(low, inner[box] - inner[box + halfSides]);
        high = Math.max(high, inner[box] + inner[box + halfSides]);
      }
      outer[at + axis] = (low + high) / 2;
      outer[at + halfSides + axis] = (high - low) / 2 + (Math.abs(low) + Math.abs(high)) * 2 ** -22;
    }
    let least = Infinity;
    for (let box = first; box < end; box += width) least = Math.min(least, inner[box + allowance]);
    outer[at + allowance] = least;
    outer[at + farAllowance] = inner[first + farAllowance];
    for (let box = first; box < end; box += width) {
      outer[at + farAllowance] = Math.min(outer[at + farAllowance], inner[box + farAllowance]);
    }
  }
  return outer;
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
  private readonly levels: Float32Array[];
  private readonly room: Uint32Array;

  /** `words` are those of `boxesOf`. There may be none. */
  constructor(words: Uint32Array) {
    const levels = (this.levels = [alongCurve(words)]);
    while (levels[levels.length - 1].length > width) levels.push(levelAbove(levels[levels.length - 1]));
    this.room = new Uint32Array(levels.reduce((sum, { length }) => sum + length, 0));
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
    if (room.length > 0) list(levels.length - 1, 0);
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
