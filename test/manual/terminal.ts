/** Runs commands and programs in a folder, as someone would who has installed virial. */
import { type ChildProcess, execFileSync, fork, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { transformWithOxc } from 'vite';
import { program, scratch } from '../support.js';

export interface Printed {
  status?: number | null;
  stdout: string;
  stderr: string;
}

/** Is asked every few milliseconds whether to press Ctrl-C. */
export type Finger = (soFar: Printed) => boolean | Promise<boolean>;

export const python = process.env.VIRIAL_TEST_PYTHON ?? 'python3';

/** Compiling C takes longer than these small jobs do, and its rounding depends on the processor. */
const withoutCompiler = { VIRIAL_CC: 'false' };

let host: ChildProcess | undefined;

export async function closeHost(): Promise<void> {
  const child = host?.removeAllListeners('exit');
  host = undefined;
  if (child?.kill('SIGKILL')) await once(child, 'exit');
}

export class Terminal {
  readonly folder = scratch();
  readonly file = (name: string) => join(this.folder, name);
  private readonly env = {
    ...process.env,
    PATH: this.file('node_modules/.bin') + delimiter + process.env.PATH,
    PYTHONPATH: resolve('python'),
    FORCE_COLOR: '0',
    OMPI_ALLOW_RUN_AS_ROOT: '1',
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: '1',
    OMPI_MCA_rmaps_base_oversubscribe: '1',
  };

  constructor() {
    mkdirSync(this.file('node_modules/.bin'), { recursive: true });
    symlinkSync(resolve('.'), this.file('node_modules/virial'));
    symlinkSync(resolve('examples'), this.file('examples'));
    const script = `#!/bin/sh\nexec "${process.execPath}" "${program}" "$@"\n`;
    writeFileSync(this.file('node_modules/.bin/virial'), script, { mode: 0o755 });
  }

  /** A line for `sh`, in processes of its own. */
  shell(line: string): Printed {
    return this.spawn('sh', ['-c', line], this.env);
  }

  python(source: string): Printed {
    return this.spawn(python, ['-c', source], { ...this.env, ...withoutCompiler });
  }

  /** `virial` with these arguments, which the shell splits. */
  virial(args: string, finger?: Finger): Promise<Printed> {
    return this.inHost({ module: program, args: this.split(args) }, finger);
  }

  /** The program's own parser reads these words, and the command then does nothing. */
  parse(args: string[]): Promise<Printed> {
    return this.inHost({ module: program, args, parseOnly: true });
  }

  async typescript(source: string, args = ''): Promise<Printed> {
    const module = this.file('node_modules/program.mjs');
    writeFileSync(module, (await transformWithOxc(source, 'program.ts')).code);
    return this.inHost({ module, args: this.split(args) });
  }

  private spawn(command: string, args: string[], env): Printed {
    const { status, stdout, stderr } = spawnSync(command, args, {
      cwd: this.folder,
      env,
      encoding: 'utf8',
      timeout: 170_000,
    });
    return { status, stdout, stderr };
  }

  private split(line: string): string[] {
    const script = `for word in ${line}; do printf '%s\\n' "$word"; done`;
    return execFileSync('sh', ['-c', script], { cwd: this.folder, encoding: 'utf8' }).split('\n').slice(0, -1);
  }

  private async inHost(
    job: { module: string; args: string[]; parseOnly?: boolean },
    finger?: Finger,
  ): Promise<Printed> {
    const env = { ...process.env, ...withoutCompiler, FORCE_COLOR: '0' };
    const child = (host ??= fork(resolve('test/manual/host.js'), { env, execArgv: [] }));

    const printed: Printed = { stdout: '', stderr: '' };
    const done = new Promise<void>((finish, fail) => {
      child.removeAllListeners('message').removeAllListeners('exit');
      child.on('exit', (status, signal) =>
        fail(new Error(`${job.args.join(' ')}: ended with ${status ?? signal}\n${printed.stderr}`)),
      );
      child.on('message', ({ stream, text, status }: { stream?: string; text?: string; status?: number }) => {
        if (stream) return void (printed[stream] += text);
        printed.status = status;
        finish();
      });
    });
    child.send({ folder: this.folder, ...job });

    while (finger && printed.status === undefined) {
      await Promise.race([done, new Promise((wake) => setTimeout(wake, 5))]);
      if (printed.status !== undefined || !(await finger(printed))) continue;
      child.kill('SIGINT');
      break;
    }
    await done;
    return printed;
  }
}
