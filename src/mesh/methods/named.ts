/** The methods by name. Those on OpenGL load on first use. Node only. */
import type { Method } from './method.js';

export const namedMethods = {
  gather: { opengl: false, load: async () => (await import('./gather.js')).gather },
  geometry: { opengl: true, load: async () => (await import('../opengl/geometry.js')).geometry },
  tessellation: { opengl: true, load: async () => (await import('../opengl/tessellation.js')).tessellation },
  rings: { opengl: false, load: async () => (await import('./rings.js')).rings },
} satisfies Record<string, { opengl: boolean; load(): Promise<Method> }>;

export type MethodName = keyof typeof namedMethods;
