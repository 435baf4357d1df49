/** What `matmul` and `cholesky` share: the choice of precision, and messages that name the file. */
import { Option } from 'commander';
import type { Device } from '../device/device.js';
import { VirialError } from '../errors.js';
import type { Matrix, Precision } from '../linalg/index.js';
import { warn } from './report.js';

export const precisionOption = (): Option =>
  new Option('--precision <name>', "the arithmetic (default: the input's type; text is double)").choices([
    'single',
    'two-float',
    'double',
  ]);

/** The precision that was asked for, or else the widest of the inputs', as near as the device has it. */
export function choosePrecision(asked: Precision | undefined, inputs: readonly Matrix[], device: Device): Precision {
  if (asked) return asked;
  if (inputs.every(({ data }) => data instanceof Float32Array)) return 'single';
  if (device.capabilities.float64) return 'double';
  warn(`${device.name} (${device.backend}) has no float64, so the precision is two-float: about 14 digits`);
  return 'two-float';
}

/** Runs `work`, and puts `path` before any complaint of its. */
export async function about<T>(path: string, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw error instanceof VirialError ? new VirialError(`${path}: ${error.message}`) : error;
  }
}

/** About what one core in WebAssembly takes to lay out these matrices and do so many multiplications. */
export function algebraSeconds(matrices: readonly { rows: number; columns: number }[], products: number): number {
  return matrices.reduce((sum, { rows, columns }) => sum + 2e-8 * rows * columns, 2e-10 * products);
}
