// Bundles the viewer's page into dist/page, with relative addresses so that it works from any folder of a site.
import { defineConfig } from 'vite';

export default defineConfig({
  root: 'src/viewer/page',
  base: './',
  logLevel: 'error',
  build: {
    outDir: '../../../dist/page',
    emptyOutDir: true,
    target: 'es2023',
    reportCompressedSize: false,
    license: { fileName: 'licenses.txt' },
  },
});
