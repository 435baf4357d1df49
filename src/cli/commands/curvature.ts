/** `virial curvature`: the curvature of a mesh at each vertex, as a table, a coloured mesh or a picture. */
import { basename, extname } from 'node:path';
import type { Command } from 'commander';
import { VirialError } from '../../errors.js';
import type { Chunks } from '../../io/files.js';
import { type Quantity, colorLimit, quantities } from '../../mesh/color.js';
import type { Curvature, CurvatureEstimator, Mesh } from '../../mesh/index.js';
import { type MethodName, namedMethods } from '../../mesh/methods/named.js';
import type { Projection, Surface } from '../../mesh/picture/projection.js';
import { withDevice } from '../device.js';
import { type CommonFlags, defineCommand, nonNegative, positive } from '../options.js';
import { note, report, warn } from '../report.js';

interface Flags extends CommonFlags {
  out: string;
  derivative?: boolean;
  method: MethodName;
  weld?: number;
  color: Quantity;
  limit?: number;
  plane: string;
}

interface Estimate {
  readonly path: string;
  readonly mesh: Mesh;
  readonly estimator: CurvatureEstimator;
  readonly curvature: Curvature;
}

/** OpenGL draws what is already in its memory, and what the ring kernel can put there from CUDA. */
async function drawn({ estimator, curvature }: Estimate, projection: Projection, flags: Flags): Promise<Surface> {
  const { device } = estimator;
  const drawOn = async (opengl: typeof device): Promise<Surface> => {
    const { drawWithOpengl } = await import('../../mesh/opengl/drawing.js');
    const drawing = drawWithOpengl(opengl, estimator, projection, flags.color);
    drawing.frame();
    return drawing.read().finally(() => drawing.free());
  };
  if (namedMethods[flags.method].opengl) return drawOn(device);
  if (flags.method === 'rings' && device.backend === 'cuda') {
    note('drawing with OpenGL, from a buffer that CUDA fills; --method gather needs no OpenGL');
    return withDevice({ device: 'opengl' }, drawOn);
  }
  return (await import('../../mesh/picture/raster.js')).rasterizeMesh(projection, curvature, flags.color);
}

const writers: Record<string, (estimate: Estimate, flags: Flags) => Promise<Chunks>> = {
  '.csv': async ({ curvature }) => (await import('../../mesh/index.js')).curvatureCsv(curvature),
  '.ply': async ({ mesh, curvature }, { color, limit }) =>
    (await import('../../mesh/index.js')).curvaturePly(mesh, curvature, color, limit),
  async '.png'(estimate, flags) {
    const { projectMesh } = await import('../../mesh/picture/projection.js');
    const { meshPicture, samplesAcross } = await import('../../viewer/mesh/picture.js');
    const axes = [...flags.plane].map((axis) => 'xyz'.indexOf(axis));
    const projection = projectMesh(estimate.mesh, axes, samplesAcross);
    const limit = flags.limit ?? colorLimit(estimate.curvature, flags.color);
    const caption = { name: basename(estimate.path), quantity: flags.color, limit };
    return meshPicture(await drawn(estimate, projection, flags), projection, caption);
  },
};

async function estimate(path: string, flags: Flags): Promise<void> {
  const encode = writers[extname(flags.out).toLowerCase()];
  if (!encode) throw new VirialError(`cannot write ${flags.out}: name it ${Object.keys(writers).join(' or ')}`);
  const { opengl, load } = namedMethods[flags.method];
  if (opengl && !/^(auto|opengl)/.test(flags.device))
    throw new VirialError(`--method ${flags.method} is a render pipeline, so it needs --device opengl`);
  const { checkWritable, openSource, writeAtomically } = await import('../../io/files.js');
  const { readMeshFrom } = await import('../../mesh/formats/read.js');
  const { CurvatureEstimator } = await import('../../mesh/index.js');
  const { describeDefects } = await import('../../mesh/defects.js');
  const { surfaceArea } = await import('../../mesh/mesh.js');
  await checkWritable(flags.out, [path]);
  const mesh = await readMeshFrom(await openSource(path), { weld: flags.weld });

  // WebAssembly takes some 0.4 s for a million vertices.
  const cpuSeconds = (4e-7 * mesh.positions.length) / 3;
  await withDevice(
    { ...flags, device: opengl && flags.device === 'auto' ? 'opengl' : flags.device, cpuSeconds },
    async (device) => {
      const estimator = new CurvatureEstimator(device, mesh, { derivative: flags.derivative, method: await load() });
      const { defects } = estimator;
      for (const line of describeDefects(defects)) warn(`${path} has ${line}`);
      if (mesh.format === 'stl' && defects.boundaryEdges > 0 && flags.weld === undefined)
        note('only equal corners were joined; if the surface should be closed, try --weld with a small distance');
      const curvature = await estimator.read();
      await writeAtomically(flags.out, await encode({ path, mesh, estimator, curvature }, flags));

      const [vertices, triangles, area] = [mesh.positions.length / 3, mesh.triangles.length / 3, surfaceArea(mesh)];
      const { format, stored } = mesh;
      report(
        flags,
        { format, stored, vertices, triangles, area, ...defects, method: flags.method, device: device.backend },
        `wrote ${flags.out}: ${vertices} vertices, ${triangles} triangles, area ${Number(area.toPrecision(7))}, ` +
          `by ${flags.method} on ${device.name} (${device.backend})`,
      );
    },
  );
}

export function register(program: Command): void {
  const example = 'virial curvature bunny.ply --derivative --out bunny.csv';
  const command = defineCommand(program, 'curvature', 'Estimate the curvature of a triangle mesh', example);
  const choice = (flags: string, description: string, choices: string[]): ReturnType<Command['createOption']> =>
    command.createOption(flags, description).choices(choices).default(choices[0]);
  command
    .argument('<mesh>', 'OBJ, PLY, OFF or STL')
    .requiredOption('--out <file>', 'a table (.csv), the mesh with values and colours (.ply), or a picture (.png)')
    .option('--derivative', 'add the derivative of curvature: c111, c112, c122, c222')
    .addOption(choice('--method <name>', "how each vertex's ring is summed", Object.keys(namedMethods)))
    .option('--weld <distance>', "join vertices this close (default: only STL's, where they are equal)", nonNegative)
    .addOption(choice('--color <quantity>', 'the curvature that colours show', Object.keys(quantities)))
    .option('--limit <X>', 'colours run from -X to X (default: 95% of the vertices lie within)', positive)
    .addOption(
      choice('--plane <axes>', "a picture's horizontal and vertical axes", ['xy', 'xz', 'yz', 'yx', 'zx', 'zy']),
    )
    .action(estimate);
}
