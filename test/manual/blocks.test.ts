// @module-tag slow
// @module-tag posix
/** Every command and program of the manual runs, page by page in an empty folder. A new block needs no line here. */
import { afterAll, afterEach, test } from 'vitest';
import { blocksOf, pages } from './pages.js';
import { hasToolsFor, read } from './reader.js';
import { results } from './results.js';
import { closeHost } from './terminal.js';

// A page that has failed may have left its command running.
afterEach(({ task }) => (task.result?.state === 'fail' ? closeHost() : undefined));
afterAll(closeHost);

test.for(pages.filter((page) => blocksOf(page).length > 0))('%s works as it says', async (page, { skip }) => {
  if (!hasToolsFor(page)) skip('it calls for Python, MPI or ffmpeg, which is not here');
  const reading = await read(page);
  for (const check of results[page] ?? []) await check(reading);
});
