/**
 * Counter-based random numbers: Threefry-4x32-20 (Salmon, Moraes, Dror & Shaw 2011). The key is the seed and the
 * counter is the body's index, so a body's numbers do not depend on which other bodies are made, or in what order.
 */

const rotate = (word: number, bits: number): number => (word << bits) | (word >>> (32 - bits));

/** Encrypts the four words of `block` in place. `key` has four words and, fifth, their parity word. */
function threefry(key: Int32Array, block: Int32Array): void {
  let a = (block[0] + key[0]) | 0;
  let b = (block[1] + key[1]) | 0;
  let c = (block[2] + key[2]) | 0;
  let d = (block[3] + key[3]) | 0;
  for (let injection = 1; injection <= 5; injection++) {
    if (injection & 1) {
      b = rotate(b, 10) ^ (a = (a + b) | 0);
      d = rotate(d, 26) ^ (c = (c + d) | 0);
      d = rotate(d, 11) ^ (a = (a + d) | 0);
      b = rotate(b, 21) ^ (c = (c + b) | 0);
      b = rotate(b, 13) ^ (a = (a + b) | 0);
      d = rotate(d, 27) ^ (c = (c + d) | 0);
      d = rotate(d, 23) ^ (a = (a + d) | 0);
      b = rotate(b, 5) ^ (c = (c + b) | 0);
    } else {
      b = rotate(b, 6) ^ (a = (a + b) | 0);
      d = rotate(d, 20) ^ (c = (c + d) | 0);
      d = rotate(d, 17) ^ (a = (a + d) | 0);
      b = rotate(b, 11) ^ (c = (c + b) | 0);
      b = rotate(b, 25) ^ (a = (a + b) | 0);
      d = rotate(d, 10) ^ (c = (c + d) | 0);
      d = rotate(d, 18) ^ (a = (a + d) | 0);
      b = rotate(b, 20) ^ (c = (c + b) | 0);
    }
    a = (a + key[injection]) | 0;
    b = (b + key[injection + 1]) | 0;
    c = (c + key[injection + 2]) | 0;
    d = (d + key[injection + 3] + injection) | 0;
  }
  block[0] = a;
  block[1] = b;
  block[2] = c;
  block[3] = d;
}

export class Random {
  /** The five key words, then the first four again, so that an injection needs no remainder. */
  private readonly key = new Int32Array(9);
  private readonly block = new Int32Array(4);
  private index = 0;
  private blocksDrawn = 0;
  private wordsUsed = 4;

  constructor(seed: number) {
    this.key.set([seed, Math.floor(seed / 2 ** 32)]);
    this.key[4] = 0x1bd11bda ^ this.key[0] ^ this.key[1];
    this.key.copyWithin(5, 0, 4);
  }

  /** Goes to the start of the sequence that belongs to body `index`. */
  seek(index: number): void {
    this.index = index;
    this.blocksDrawn = 0;
    this.wordsUsed = 4;
  }

  /** One of 2^32 evenly spaced numbers between 0 and 1, never either end. */
  uniform(): number {
    const { block } = this;
    if (this.wordsUsed === 4) {
      block[0] = this.index;
      block[1] = this.blocksDrawn++;
      block[2] = block[3] = 0;
      threefry(this.key, block);
      this.wordsUsed = 0;
    }
    return ((block[this.wordsUsed++] >>> 0) + 0.5) * 2 ** -32;
  }

  /** Mean 0 and variance 1 (Box & Muller 1958). */
  normal(): number {
    return Math.sqrt(-2 * Math.log(this.uniform())) * Math.cos(2 * Math.PI * this.uniform());
  }

  /** Sets `vector` to one of the given length in a random direction (Marsaglia 1972). */
  isotropic(length: number, vector: Float64Array): void {
    for (;;) {
      const u = 2 * this.uniform() - 1;
      const v = 2 * this.uniform() - 1;
      const square = u * u + v * v;
      if (square >= 1) continue;
      const scale = 2 * length * Math.sqrt(1 - square);
      vector[0] = u * scale;
      vector[1] = v * scale;
      vector[2] = length * (1 - 2 * square);
      return;
    }
  }
}
