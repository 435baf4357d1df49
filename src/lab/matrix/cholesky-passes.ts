/**
 * K = L Lᵀ in place by render passes, with a fragment for each 4 x 4 block. For each column of blocks, one pass factors
 * the diagonal block, one solves the strip below it, and one updates the rest of the lower triangle.
 * A fragment writes its own block, and reads besides only blocks that its pass leaves alone.
 */
import type { Graphics, Pass, Rectangle } from '../../graphics/opengl/graphics.js';
import type { Stages } from '../../graphics/opengl/stages.js';
import { paddedSize } from './texels.js';

type Passes = Record<'factor' | 'solve' | 'update', Stages>;

/** `storage` is GLSL for `mat4 load(int i, int j)` and `void store(int i, int j, mat4)`. A block's m[r] is its row r. */
export function choleskyStages(storage: string): Passes {
  const pass = (body: string): Stages => ({
    fragment: `${storage}
uniform int k;
void main() {
  int i = int(gl_FragCoord.y), j = int(gl_FragCoord.x);
  if (j > i) discard;
  mat4 m = load(i, j);${body}
  store(i, j, m);
}`,
  });
  return {
    factor: pass(`
  for (int c = 0; c < 4; c++) {
    for (int r = c; r < 4; r++) {
      for (int t = 0; t < c; t++) m[r][c] -= m[r][t] * m[c][t];
      m[r][c] = r == c ? sqrt(m[c][c]) : m[r][c] / m[c][c];
    }
  }`),
    solve: pass(`
  mat4 diagonal = load(k, k), columns = transpose(m);
  for (int c = 0; c < 4; c++) {
    for (int t = 0; t < c; t++) columns[c] -= columns[t] * diagonal[c][t];
    columns[c] /= diagonal[c][c];
  }
  m = transpose(columns);`),
    update: pass(`
  m -= transpose(load(j, k)) * load(i, k);`),
  };
}

/** A function that queues all the passes. They leave what is above the diagonal undefined. */
export function factorization(graphics: Graphics, stages: Passes, n: number, common: Pass): () => void {
  const [factor, solve, update] = Object.entries(stages).map(([name, each]) => graphics.pipeline(name, each));
  const blocks = paddedSize(n) / 4;
  return () => {
    for (let k = 0; k < blocks; k++) {
      const over = (...viewport: Rectangle): Pass => ({ ...common, viewport, uniforms: { ...common.uniforms, k } });
      const rest = blocks - k - 1;
      graphics.draw(factor, over(k, k, 1, 1));
      if (rest === 0) return;
      graphics.draw(solve, over(k, k + 1, 1, rest));
      graphics.draw(update, over(k + 1, k + 1, rest, rest));
    }
  };
}
