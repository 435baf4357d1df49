/** Starts the built program as a server, for as long as a test lasts. */
import { spawn } from 'node:child_process';
import { onTestFinished } from 'vitest';
import { program } from '../support.js';

export async function serving(...args: string[]) {
  const child = spawn(process.execPath, [program, ...args]);
  onTestFinished(() => void child.kill('SIGKILL'));
  const output = { stdout: '', stderr: '' };
  const status = new Promise<number | null>((resolve) => child.once('close', resolve));
  const url = await new Promise<string>((resolve, reject) => {
    for (const stream of ['stdout', 'stderr'] as const) {
      child[stream].on('data', (chunk) => {
        const found = /http:\/\/[^/]+\//.exec((output[stream] += chunk));
        if (found) resolve(found[0]);
      });
    }
    void status.then(() => reject(new Error(output.stderr)));
  });
  return { url, output, status, stop: () => (child.kill('SIGINT'), status) };
}
