/** Where compiled kernels are kept between runs. Node only. */
import envPaths from 'env-paths';

export const cacheFolder = (): string => process.env.VIRIAL_CACHE || envPaths('virial', { suffix: '' }).cache;
