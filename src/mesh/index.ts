/** `virial/mesh`: the curvature of triangle meshes on any device, and mesh files. */
export type { Defects } from './defects.js';
export type { CurvatureOptions } from './estimator.js';
export { CurvatureEstimator, estimateCurvature } from './estimator.js';
export type { ReadMeshOptions, StoredMesh } from './formats/read.js';
export { readMesh } from './formats/read.js';
export { curvatureCsv, curvaturePly } from './formats/write.js';
export type { Mesh } from './mesh.js';
export { gather } from './methods/gather.js';
export { rings } from './methods/rings.js';
export type { Curvature } from './results.js';
