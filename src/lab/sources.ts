/** The text of a technique's shaders or kernels, with no GPU needed. */
import type { Dialect } from '../codegen/dialect.js';
import { printC } from '../codegen/dialects/c.js';
import { cuda, hip } from '../codegen/dialects/cuda.js';
import { glsl } from '../codegen/dialects/glsl.js';
import { opencl } from '../codegen/dialects/opencl.js';
import { wgsl } from '../codegen/dialects/wgsl.js';
import { printProgram } from '../codegen/printer.js';
import { printWasm } from '../codegen/wasm.js';
import { Device } from '../device/device.js';
import type { BackendName } from '../device/driver.js';
import { openInterpreter } from '../device/interpreter.js';
import { sourcesOf } from '../graphics/opengl/stages.js';
import type { Capabilities, Program } from '../kernel/ir.js';
import { isCooperative } from '../kernel/ir.js';
import type { Options, Technique } from './technique.js';
import { requireFit } from './technique.js';

const targets: Record<BackendName, [Dialect | undefined, Partial<Capabilities>]> = {
  cuda: [cuda, {}],
  hip: [hip, { subgroupWidth: 64 }],
  opencl: [opencl, { subgroupWidth: 0 }],
  webgpu: [wgsl, { float64: false }],
  opengl: [glsl, {}],
  native: [undefined, { subgroupWidth: 0, simd: true, packBytes: 32, constantBytes: 0 }],
  cpu: [undefined, { subgroupWidth: 0, simd: true, constantBytes: 0 }],
};

/** Texts by title. Kernels are those that a run on `input`, which should be tiny, compiles on the interpreter. */
export async function sourcesFor(
  technique: Technique,
  input: unknown,
  options: Options,
  backend: BackendName,
): Promise<Record<string, string>> {
  const sources: Record<string, string> = {};
  if (technique.stages) {
    for (const [name, stages] of Object.entries(technique.stages(input)))
      for (const [stage, source] of sourcesOf(stages)) sources[`pipeline ${name}, ${stage} stage`] = source;
    return sources;
  }
  const [dialect, capabilities] = targets[technique.runsOn === 'cpu' && backend !== 'native' ? 'cpu' : backend];
  const print = (program: Program): string => {
    if (dialect) return printProgram(program, dialect);
    if (isCooperative(program)) return 'It has barriers, so the CPU interprets it.\n';
    if (backend === 'native') return printC(program, { fusedMultiplyAdd: true });
    return printWasm(program, { sharedMemory: true, fusedMultiplyAdd: true });
  };
  const { driver } = openInterpreter(capabilities);
  const device = new Device(backend, 'a typical device', {
    ...driver,
    compile(program) {
      sources[`kernel ${program.name}`] = print(program);
      return driver.compile(program);
    },
  });
  requireFit(technique, device, 1, options);
  await (await technique.prepare(device, input, options)).run();
  return sources;
}
