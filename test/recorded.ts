import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cuda, hip } from '../src/codegen/dialects/cuda.js';
import { printProgram } from '../src/codegen/printer.js';
import { openInterpreter } from '../src/device/interpreter.js';
import { instructionsOf } from '../src/kernel/ir.js';

/**
 * The interpreter, which under CI also leaves each kernel in a folder as CUDA and as HIP, for `.ci/compile-kernels.js`.
 * A kernel with no subgroup operation suits wavefronts of either width.
 */
export function openRecorded(capabilities = {}) {
  const device = openInterpreter(capabilities);
  const folder = process.env.VIRIAL_TEST_SOURCES;
  if (!folder || device.capabilities.simd || !device.capabilities.float64) return device;
  const compile = device.driver.compile.bind(device.driver);
  device.driver.compile = (program) => {
    const usesMatrix = instructionsOf(program.body).some((step) => 'op' in step && step.op === 'multiplyMatrices');
    const [narrow, wide] = [program.subgroupWidth !== 64, program.subgroupWidth !== 32];
    const languages = { cuda: narrow && cuda, hip32: narrow && !usesMatrix && hip, hip64: wide && hip };
    for (const [language, dialect] of Object.entries(languages).filter(([, dialect]) => dialect)) {
      const source = printProgram(program, dialect);
      writeFileSync(
        join(folder, `${language}.${program.name}.${createHash('sha1').update(source).digest('hex')}`),
        source,
      );
    }
    return compile(program);
  };
  return device;
}
