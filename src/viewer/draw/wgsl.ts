/** The stages of `painter.ts` for WebGPU. `glsl.ts` has the same for WebGL2. */
import { rampLength, spreading } from './painter.js';

export const stages = /* wgsl */ `
struct Look {
  right: vec4f, up: vec4f, middleHigh: vec4f, middleLow: vec4f,
  perKnee: f32, stretch: f32, coloring: f32, perSpeed: f32,
  ramp: array<vec4f, ${rampLength}>,
}
@group(0) @binding(0) var<uniform> look: Look;
@group(0) @binding(1) var fine: texture_2d<f32>;
@group(0) @binding(2) var coarse: texture_2d<f32>;
@group(0) @binding(3) var bilinear: sampler;

fn ramp(value: f32) -> vec3f {
  let place = saturate(value) * ${rampLength - 1}.0;
  let below = min(u32(place), ${rampLength - 2}u);
  return mix(look.ramp[below].rgb, look.ramp[below + 1].rgb, place - f32(below));
}

struct Body { @builtin(position) clip: vec4f, @location(0) @interpolate(flat) light: vec4f }

fn project(offset: vec3f, speed: f32, weight: f32, paint: vec3f) -> Body {
  var color = paint;
  if (look.coloring == 1) { color = ramp(speed * look.perSpeed); }
  let depth = select(2.0, 0.5, weight > 0);
  return Body(vec4f(dot(offset, look.right.xyz), dot(offset, look.up.xyz), depth, 1), vec4f(color, 1) * weight);
}

@vertex fn sampled(@location(0) weight: f32, @location(1) paint: vec4f, @location(2) point: vec4f) -> Body {
  return project(point.xyz - look.middleHigh.xyz - look.middleLow.xyz, point.w, weight, paint.rgb);
}

// A simulation's own state: the high and low floats of x and y, then those of z, and the same for the velocity.
@vertex fn resident(
  @location(0) weight: f32, @location(1) paint: vec4f,
  @location(2) xy: vec4f, @location(3) z: vec2f, @location(4) vxy: vec4f, @location(5) vz: vec2f,
) -> Body {
  let offset = (vec3f(xy.xz, z.x) - look.middleHigh.xyz) + (vec3f(xy.yw, z.y) - look.middleLow.xyz);
  return project(offset, length(vec3f(vxy.xz, vz.x)), weight, paint.rgb);
}

@fragment fn shine(body: Body) -> @location(0) vec4f { return body.light; }

struct Cell { @builtin(position) at: vec4f, @location(0) @interpolate(flat) level: u32 }

// One triangle over the whole image. The instance is the level of the fine image.
@vertex fn cover(@builtin(vertex_index) corner: u32, @builtin(instance_index) level: u32) -> Cell {
  return Cell(vec4f(f32(corner & 1) * 4 - 1, f32(corner >> 1) * 4 - 1, 0, 1), level);
}

fn lightAt(at: vec2i) -> vec4f { return min(textureLoad(fine, at, 0), vec4f(6e4)); }

fn leaving(light: vec4f, level: u32) -> vec4f {
  let most = select(select(1.0, ${spreading.next}, level == 1), ${spreading.finest}, level == 0);
  return light * (most / (1 + light.a / ${spreading.crowd}));
}

@fragment fn spread(cell: Cell) -> @location(0) vec4f {
  let corner = 2 * vec2i(cell.at.xy) - 1;
  let last = vec2i(textureDimensions(fine)) - 1;
  const tent = vec4f(0.25, 0.75, 0.75, 0.25);
  var sum = vec4f(0);
  for (var y = 0; y < 4; y++) {
    for (var x = 0; x < 4; x++) {
      sum += tent[x] * tent[y] * leaving(lightAt(clamp(corner + vec2i(x, y), vec2i(0), last)), cell.level);
    }
  }
  return sum;
}

fn glowAt(at: vec2f) -> vec4f {
  return textureSampleLevel(coarse, bilinear, at / vec2f(textureDimensions(fine)), 0) / 4;
}

@fragment fn gather(cell: Cell) -> @location(0) vec4f {
  let at = cell.at.xy;
  let light = lightAt(vec2i(at));
  let glow = glowAt(at + vec2f(1, 1)) + glowAt(at + vec2f(1, -1)) + glowAt(at - vec2f(1, 1)) + glowAt(at - vec2f(1, -1));
  return light - leaving(light, cell.level) + glow / 4;
}

@fragment fn develop(cell: Cell) -> @location(0) vec4f {
  let own = lightAt(vec2i(cell.at.xy));
  let light = own - leaving(own, 0) + glowAt(cell.at.xy);
  let level = saturate(asinh(light.a * look.perKnee) * look.stretch);
  if (look.coloring == 2) { return vec4f(ramp(level), 1); }
  let tint = saturate(light.rgb / max(light.a, 1e-9));
  return vec4f(saturate(1.45 * level) * mix(tint, vec3f(1), level * level), 1);
}
`;
