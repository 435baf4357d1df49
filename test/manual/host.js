// Runs one main module after another, each as `node MODULE ARGS` would. Loading and warming up the library costs a
// second, which would be most of the time of the manual's small jobs.
import { syncBuiltinESMExports } from 'node:module';
import os from 'node:os';
import { pathToFileURL } from 'node:url';
import { Command } from 'commander';

// Other test files have the other cores.
os.availableParallelism = () => 1;
syncBuiltinESMExports();

for (const stream of ['stdout', 'stderr']) {
  process[stream].write = (text) => process.send({ stream, text: String(text) });
}

const { action } = Command.prototype;
function actionThatDoesNothing() {
  return action.call(this, () => {});
}

let count = 0;
process.on('message', async ({ folder, module, args, parseOnly }) => {
  Command.prototype.action = parseOnly ? actionThatDoesNothing : action;
  process.chdir(folder);
  process.argv = [process.execPath, module, ...args];
  process.exitCode = 0;
  try {
    await import(`${pathToFileURL(module)}?${count++}`);
  } catch (error) {
    console.error(error);
    process.exitCode = 1;
  }
  // A command that was interrupted would take the next one's Ctrl-C for a second press.
  process.removeAllListeners('SIGINT');
  process.send({ status: process.exitCode });
});
