/** Finds AMD's HIP runtime and hiprtc. */
import { join } from 'node:path';
import { hip } from '../../codegen/dialects/cuda.js';
import { RunError } from '../../errors.js';
import type { Adapter } from '../driver.js';
import type { LibraryNames, Native } from '../native.js';
import { loadLibrary } from '../native.js';
import type { Compiler } from './compiler.js';
import { runtimeCompiler } from './compiler.js';
import type { Vendor } from './driver.js';
import { adaptersOf, checked } from './driver.js';

const advice = 'HIP needs an AMD card and ROCm 5 or newer (on Windows, the HIP SDK)';

function search(linux: string[], win32: string[]): LibraryNames {
  const root = process.env.ROCM_PATH ?? process.env.HIP_PATH ?? '/opt/rocm';
  const inRoot = (files: string[], folder: string): string[] =>
    files.flatMap((file) => [file, join(root, folder, file)]);
  return { linux: inRoot(linux, 'lib'), win32: inRoot(win32, 'bin'), darwin: [] };
}

const versions = (name: string): string[] => [7, 6, 5].map((major) => `${name}.so.${major}`);

/** hiprtc by itself, which needs no card. Early in ROCm 5 it was part of the runtime. */
export function hiprtc(): Compiler {
  const { VIRIAL_HIPRTC } = process.env;
  const releases = ['0701', '0700', '0604', '0602', '0601', '0507', '0505'].map((release) => `hiprtc${release}.dll`);
  const names = search([...versions('libhiprtc'), 'libamdhip64.so.5'], releases);
  const chosen = VIRIAL_HIPRTC ? { linux: [VIRIAL_HIPRTC], win32: [VIRIAL_HIPRTC], darwin: [] } : names;
  return runtimeCompiler(
    loadLibrary('hiprtc', chosen, `${advice}; VIRIAL_HIPRTC can give the library's path`),
    'hiprtc',
  );
}

/** The layout of hipDeviceProp_t changes between releases, so the architecture's name is found in it by its form. */
export function architectureIn(properties: Buffer): string {
  const [name] = /gfx[0-9a-f]+(:[a-z]+[+-])*(?=\0)/.exec(properties.toString('latin1', 256)) ?? [];
  if (!name) throw new RunError('hipGetDeviceProperties names no gfx architecture');
  return name;
}

export function hipAdapters(): Adapter[] {
  const names = search(versions('libamdhip64'), ['amdhip64_7.dll', 'amdhip64_6.dll', 'amdhip64.dll']);
  const library = loadLibrary('the HIP runtime', names, advice);
  const vendor: Vendor = {
    column: 1,
    library,
    dialect: hip,
    describe: library.func('const char *hipGetErrorString(int)') as Native<string>,
    attach(_, device) {
      const compiler = hiprtc();
      const properties = Buffer.alloc(16_384);
      checked(vendor, 'hipGetDeviceProperties', 'void *, int')(properties, device);
      const architecture = architectureIn(properties);
      return {
        makeCurrent: () => checked(vendor, 'hipSetDevice', 'int')(device),
        release: () => {},
        target: `${compiler.version} ${architecture}`,
        compile: (source) => compiler.compile(source, architecture),
      };
    },
  };
  return adaptersOf(vendor, advice);
}
