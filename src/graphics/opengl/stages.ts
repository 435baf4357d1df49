/** The text of a render pipeline. It needs no device, so a browser or a machine without OpenGL can print it. */

/** GLSL 4.30 for each stage, without the `#version` line. */
export interface Stages {
  /** By default one triangle that covers the viewport, so that the fragment stage runs once for each texel. */
  readonly vertex?: string;
  readonly control?: string;
  readonly evaluation?: string;
  readonly geometry?: string;
  readonly fragment: string;
}

const order = ['vertex', 'control', 'evaluation', 'geometry', 'fragment'] as const;

const coveringTriangle = `
void main() {
  gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1);
}`;

/** Each stage's whole source, in the order in which they run. */
export function sourcesOf(stages: Stages): [stage: keyof Stages, source: string][] {
  const all = { ...stages, vertex: stages.vertex ?? coveringTriangle };
  return order.flatMap((stage) => (all[stage] ? [[stage, `#version 430\n${all[stage].trim()}\n`]] : []));
}
