/** Prints one traced function as GLSL, so that a hand-written shader stage can share a formula with the kernels. */
import { Recorder, fail, identifier, record } from '../kernel/recorder.js';
import { Scalar } from '../kernel/scalar.js';
import type { Type, ValueOf } from '../kernel/types.js';
import { lines, nameOf } from './dialect.js';
import { glsl } from './dialects/glsl.js';
import { functionsFor, printStatements } from './printer.js';
import { typicalGpu } from './source.js';

type Types = Record<string, Type>;
type Values<T extends Types> = { [K in keyof T]: ValueOf<T[K]> };

/**
 * `void name(PARAMETERS, out RESULTS)`, or with one result, a function that returns it. Each is a number or a vector.
 * Their keys become names in the source, so they must not be words of GLSL's own.
 */
export function glslFunction<P extends Types, R extends Types>(
  name: string,
  parameters: P,
  results: R,
  body: (args: Values<P>) => Values<R>,
): string {
  const recorder = new Recorder(name, { ...typicalGpu, subgroupWidth: 0 }, 1);
  const spellings = new Map<string, string>();
  const scalarsOf = (key: string, { label, scalar, width }: Type): Scalar[] => {
    if (!/^(\w32|f64|vec\d<(\w32|f64)>)$/.test(label)) fail(`${key} must be a number or a vector, not ${label}`);
    return Array.from({ length: width }, (_, k) => {
      const register = recorder.register(scalar, { name: identifier(key) });
      spellings.set(nameOf(register), width > 1 ? `${key}.${'xyzw'[k]}` : key);
      return new Scalar(register);
    });
  };

  record(recorder, () => {
    const args = Object.entries(parameters).map(([key, type]) => [key, type.assemble(scalarsOf(key, type))]);
    const values = body(Object.fromEntries(args) as Values<P>);
    for (const [key, type] of Object.entries(results)) {
      const parts = type.disassemble(values[key]);
      scalarsOf(key, type).forEach(({ register: target }, k) => {
        recorder.emit({ kind: 'assign', target, results: [], operands: [parts[k].register] });
      });
    }
    if (recorder.arrays.length > 0) fail('a function for a shader stage cannot have arrays');
  });

  const statements = printStatements(recorder.body, glsl).replace(/\w+/g, (word) => spellings.get(word) ?? word);
  const typeOf = ({ scalar, width }: Type): string => glsl.type(scalar, width);
  const inputs = Object.entries(parameters).map(([key, type]) => `${typeOf(type)} ${key}`);
  const outputs = Object.entries(results).map(([key, type]) => `out ${typeOf(type)} ${key}`);
  const [[key, type], ...others] = Object.entries(results);
  const [head, tail] =
    others.length > 0
      ? [`void ${name}(${[...inputs, ...outputs].join(', ')}) {`, '}']
      : [`${typeOf(type)} ${name}(${inputs.join(', ')}) {\n  ${typeOf(type)} ${key};`, `  return ${key};\n}`];
  return lines(functionsFor(statements, glsl), head, statements, tail);
}
