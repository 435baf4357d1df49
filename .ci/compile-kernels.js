// Compiles the kernels that the tests left in a folder: with NVRTC for an H100, and with hiprtc for three AMD chips.
// Fails if a kernel that the source defines for GPUs is not among them.
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { hiprtc } from '../dist/device/cuda/amd.js';
import { nvrtc } from '../dist/device/cuda/nvidia.js';

const [folder, architecture] = process.argv.slice(2);
const language = { sm_90: 'cuda', gfx90a: 'hip64', gfx1030: 'hip32', gfx1100: 'hip32' }[architecture];
const compiler = language === 'cuda' ? nvrtc() : hiprtc();

/** A kernel has a variant for each precision, law and size. Its shortest and its longest stand for the rest. */
const variants = new Map();
for (const file of readdirSync(folder).filter((name) => name.startsWith(`${language}.`))) {
  const name = file.split('.')[1];
  variants.set(name, [...(variants.get(name) ?? []), readFileSync(join(folder, file), 'utf8')]);
}
const sources = [...variants.values()].flatMap((all) => {
  all.sort((a, b) => a.length - b.length);
  return [...new Set([all[0], all.at(-1)])];
});

// One unit holds many, since hiprtc takes longer over its headers than over a kernel.
for (let first = 0; first < sources.length; first += 40) {
  const unit = sources
    .slice(first, first + 40)
    .map((source, k) => `namespace k${k} {\n${source.replace('_kernel(', `_kernel${k}(`)}}\n`);
  if (compiler.compile(unit.join(''), architecture).length === 0) throw new Error(`${architecture}: no code came out`);
}

const defined = readdirSync('src', { recursive: true })
  .filter((file) => file.endsWith('.ts'))
  .flatMap((file) =>
    [...readFileSync(join('src', file), 'utf8').matchAll(/\bkernel\(\s*'(\w+)'/g)].map(([, name]) => name),
  );
const cpuOnly = readFileSync(new URL('not-for-cuda.txt', import.meta.url), 'utf8')
  .replace(/#.*/g, '')
  .split(/\s+/);
const missed = defined.filter((name) => !variants.has(name) && !cpuOnly.includes(name));
if (missed.length > 0)
  throw new Error(`${architecture}: no test ran these kernels in the interpreter: ${[...new Set(missed)].join(', ')}`);
console.log(`${architecture}: ${sources.length} variants of ${variants.size} kernels compile with ${compiler.version}`);
