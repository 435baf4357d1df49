/** The files that a page expects its reader to have. */
import { writeFileSync } from 'node:fs';
import { readBodies, writeBodies } from '../../src/entries/index-node.js';
import { encodeNpy } from '../../src/io/npy.js';
import { dataPath, hasData } from '../support.js';
import type { Terminal } from './terminal.js';

/** Every fiftieth body of GADGET-2's galaxies. */
async function gadgetGalaxies({ file }: Terminal) {
  if (!hasData) return;
  const whole = await readBodies(dataPath('nbody/gadget/galaxy_littleendian.dat'));
  const share = 50;
  const thinned = (values, width = 1) => values.filter((_, k) => Math.floor(k / width) % share === 0);
  const bodies = {
    ...whole,
    n: whole.n / share,
    id: thinned(whole.id),
    type: thinned(whole.type),
    mass: thinned(whole.mass).map((mass) => mass * share),
    position: thinned(whole.position, 3),
    velocity: thinned(whole.velocity, 3),
  };
  await writeBodies(file('galaxy_littleendian.dat'), bodies, { format: 'gadget1' });
}

/** Made-up tables in the layout of Horizons. */
function horizonsTables({ file }: Terminal) {
  for (const [k, name] of ['sun', 'earth', 'moon'].entries()) {
    const lines = [
      `Target body name: ${name} (${100 + k})    {source: none}`,
      'Center body name: Sun (10)    {source: none}',
      'Output units    : KM-S',
      'Output type     : GEOMETRIC cartesian states',
      'Reference frame : ICRF',
      'JDTDB, Calendar Date (TDB), X, Y, Z, VX, VY, VZ,',
      '$$SOE',
      `2451545.5, A.D. 2000-Jan-02, ${k}.0E+08, 0.0E+00, 0.0E+00, 0.0E+00, ${k}.0E+01, 0.0E+00,`,
      '$$EOE\n',
    ];
    writeFileSync(file(`${name}.txt`), lines.join('\n'));
  }
}

function octahedron({ file }: Terminal) {
  const lines = [
    ...['ply', 'format ascii 1.0', 'element vertex 6', 'property float x', 'property float y', 'property float z'],
    ...['element face 8', 'property list uchar int vertex_indices', 'end_header'],
    ...['1 0 0', '0 1 0', '-1 0 0', '0 -1 0', '0 0 1', '0 0 -1'],
    ...[0, 1, 2, 3].flatMap((k) => [`3 ${k} ${(k + 1) % 4} 4`, `3 ${(k + 1) % 4} ${k} 5`]),
  ];
  writeFileSync(file('scan.ply'), `${lines.join('\n')}\n`);
}

function squares({ file }: Terminal) {
  const values = Float64Array.from({ length: 100 }, (_, k) => (k + 1) ** 2);
  writeFileSync(file('a.npy'), Buffer.concat(encodeNpy([100], values)));
}

export const inputs: Record<string, (terminal: Terminal) => unknown> = {
  'docs/galaxies.md': gadgetGalaxies,
  'docs/performance.md': gadgetGalaxies,
  'docs/reference/cayman.md': squares,
  'docs/reference/formats.md': horizonsTables,
  'docs/reference/mesh.md': octahedron,
};
