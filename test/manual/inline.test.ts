// @module-tag slow
// @module-tag posix
/** The commands and options that the manual's sentences and tables name are real. A new one needs no line here. */
import { afterAll, afterEach, beforeEach, expect, test } from 'vitest';
import { type Helps, faultIn, helpsOf, treatmentOf } from './inline.js';
import { inputs } from './inputs.js';
import { pages, spansOf } from './pages.js';
import { Terminal, closeHost } from './terminal.js';

let helps: Helps;
beforeEach(async () => void (helps ??= await helpsOf(new Terminal())));
afterEach(({ task }) => (task.result?.state === 'fail' ? closeHost() : undefined));
afterAll(closeHost);

test.for(pages)('the commands in the text of %s work', async (page) => {
  const terminal = new Terminal();
  const spans = spansOf(page);
  if (spans.some((span) => treatmentOf(helps, span) === 'run')) await inputs[page]?.(terminal);
  const faults: string[] = [];
  for (const span of spans) {
    const fault = await faultIn(terminal, helps, page, span);
    if (fault) faults.push(`${span}: ${fault}`);
  }
  expect(faults).toEqual([]);
});

test.for([
  ['virial evolve', /no command evolve/],
  ['virial cayman link', /unknown command 'link'/],
  ['virial bench trees', /'trees' is invalid/],
  ['virial bench draw --device webgl', /--device has no webgl/],
  ['virial forces --model plummer --until 1', /no option --until/],
  ['virial run --model plummer --n 1e6.5 --steps 1', /'1e6.5' is invalid/],
  ['virial run --model plummer --n 8 --external nfw:mas=1', /^status 2/],
  ['virial run --log FILE --gravity fmm', /'fmm' is invalid/],
  ['convert --plot', /no option --plot/],
  ['--softening-kind cubic', /'cubic' is invalid/],
  ['--until 500Myrs', /'500Myrs' is invalid/],
  ['--jerk --megno', /no option --megno/],
  ['--teta X', /no option --teta/],
] as const)('`%s` would be found wrong', async ([span, fault]) => {
  expect(await faultIn(new Terminal(), helps, 'README.md', span)).toMatch(fault);
});
