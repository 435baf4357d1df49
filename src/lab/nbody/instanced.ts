/**
 * Tessellation with instancing (Camillo, SIBGRAPI 2017): the stages of plain tessellation, but the loop over tiles of
 * sources moves from the host into the card, as the instances of one draw call.
 */
import { upTo } from '../technique.js';
import { drawnTechnique } from './drawn.js';
import { patchDrawing, patchStages } from './tessellation.js';

export const instanced = drawnTechnique({
  name: 'tessellation-instanced',
  summary: 'the same in one draw call, with an instance for each tile (Camillo 2017)',
  obstacle: (_, n) => upTo(2 ** 16, n, 'as a longer draw call may make the system reset the card'),
  pipelines: (physics) => ({ tiles: patchStages(physics) }),
  drawing: (graphics, job) => patchDrawing(graphics, job, Infinity),
});
