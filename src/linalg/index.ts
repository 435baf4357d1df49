/** `virial/linalg`: dense matrix products and Cholesky factors on any device. */
export type { Cholesky, CholeskyOptions, Likelihood } from './cholesky.js';
export { cholesky } from './cholesky.js';
export { solveTriangular } from './factor/triangular.js';
export { readMatrix } from './formats/read.js';
export type { MatmulOptions } from './matmul.js';
export { StripedMatrix, matmul } from './matmul.js';
export type { Matrix } from './matrix.js';
export { DeviceMatrix } from './matrix.js';
export type { Precision } from './precision.js';
export { freeWorkspace } from './product/workspace.js';
