/** The stages of `painter.ts` for WebGL2. `wgsl.ts` has the same for WebGPU. */
import { rampLength, spreading } from './painter.js';

const preamble = /* glsl */ `#version 300 es
precision highp float;
precision highp int;
precision highp sampler2D;
layout(std140) uniform Look {
  vec4 right, up, middleHigh, middleLow;
  float perKnee, stretch, coloring, perSpeed;
  vec2 size, padded;
  vec4 ramp[${rampLength}];
} look;

vec3 ramp(float value) {
  float place = clamp(value, 0.0, 1.0) * ${rampLength - 1}.0;
  int below = min(int(place), ${rampLength - 2});
  return mix(look.ramp[below].rgb, look.ramp[below + 1].rgb, place - float(below));
}
`;

export const sampled = /* glsl */ `${preamble}
layout(location = 0) in float weight;
layout(location = 1) in vec4 paint;
layout(location = 2) in vec4 point;
flat out vec4 light;
void main() {
  vec3 offset = point.xyz - look.middleHigh.xyz - look.middleLow.xyz;
  light = vec4(look.coloring == 1.0 ? ramp(point.w * look.perSpeed) : paint.rgb, 1) * weight;
  gl_Position = vec4(dot(offset, look.right.xyz), dot(offset, look.up.xyz), weight > 0.0 ? 0.0 : 2.0, 1);
  gl_PointSize = 1.0;
}`;

export const shine = /* glsl */ `${preamble}
flat in vec4 light;
out vec4 result;
void main() { result = light; }`;

export const cover = /* glsl */ `${preamble}
void main() { gl_Position = vec4((gl_VertexID & 1) * 4 - 1, (gl_VertexID >> 1) * 4 - 1, 0, 1); }`;

const pyramid = /* glsl */ `${preamble}
uniform sampler2D fine, coarse;
uniform int fineLevel;
out vec4 result;

vec4 lightAt(ivec2 at) { return min(texelFetch(fine, at, 0), 6e4); }

vec4 leaving(vec4 light) {
  float most = fineLevel == 0 ? ${spreading.finest} : fineLevel == 1 ? ${spreading.next} : 1.0;
  return light * (most / (1.0 + light.a / ${spreading.crowd}));
}

vec4 glowAt(vec2 at) { return textureLod(coarse, at / vec2(textureSize(fine, 0)), 0.0) / 4.0; }
`;

export const spread = /* glsl */ `${pyramid}
void main() {
  ivec2 corner = 2 * ivec2(gl_FragCoord.xy) - 1;
  ivec2 last = textureSize(fine, 0) - 1;
  const vec4 tent = vec4(0.25, 0.75, 0.75, 0.25);
  result = vec4(0);
  for (int y = 0; y < 4; y++) {
    for (int x = 0; x < 4; x++) result += tent[x] * tent[y] * leaving(lightAt(clamp(corner + ivec2(x, y), ivec2(0), last)));
  }
}`;

export const gather = /* glsl */ `${pyramid}
void main() {
  vec2 at = gl_FragCoord.xy;
  vec4 light = lightAt(ivec2(at));
  vec4 glow = glowAt(at + vec2(1, 1)) + glowAt(at + vec2(1, -1)) + glowAt(at - vec2(1, 1)) + glowAt(at - vec2(1, -1));
  result = light - leaving(light) + glow / 4.0;
}`;

export const develop = /* glsl */ `${pyramid}
void main() {
  vec4 own = lightAt(ivec2(gl_FragCoord.xy));
  vec4 light = own - leaving(own) + glowAt(gl_FragCoord.xy);
  float level = clamp(asinh(light.a * look.perKnee) * look.stretch, 0.0, 1.0);
  vec3 tint = clamp(light.rgb / max(light.a, 1e-9), 0.0, 1.0);
  result = vec4(look.coloring == 2.0 ? ramp(level) : min(1.45 * level, 1.0) * mix(tint, vec3(1), level * level), 1);
}`;
