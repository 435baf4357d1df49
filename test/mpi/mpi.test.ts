import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { readBodies } from '../../src/entries/index-node.js';
import { ownSeat, threadsFor } from '../../src/ranks/cores.js';
import { distance } from '../nbody/cases/stepping.js';
import { program, requireAll, scratch, slow, virial } from '../support.js';

/** The launchers, by the names that Debian gives them so that both can be installed. */
const launchers = { 'Open MPI': ['mpirun.openmpi', '--oversubscribe', '--quiet'], MPICH: ['mpirun.mpich'] };
const otherLibrary = { 'Open MPI': 'libmpich.so.12', MPICH: 'libmpi.so.40' };
const env = { ...process.env, OMPI_ALLOW_RUN_AS_ROOT: '1', OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: '1' };
/** What Open MPI chooses by itself on InfiniBand. Debian's MPICH always goes through UCX. */
const overUcx = { OMPI_MCA_pml: 'ucx', OMPI_MCA_pml_ucx_tls: 'any', OMPI_MCA_pml_ucx_devices: 'any' };
const cpu = ['--device', 'cpu', '--threads', '1'];
const errorsIn = (text: string) => text.split('\n').filter((line) => line.includes('error:'));
const isHere = (command: string) => requireAll || !spawnSync(command, ['--version']).error;

function under(family: string, ranks: number, args: string[], more = {}) {
  const [command, ...flags] = launchers[family];
  const options = { encoding: 'utf8', env: { ...env, ...more }, timeout: 170_000 } as const;
  const result = spawnSync(command, [...flags, '-n', String(ranks), process.execPath, ...args], options);
  if (result.error) throw result.error; // MPICH's launcher exits with 0 when the time limit ends it.
  return result;
}

/** MPICH's ranks spin while they wait, so the many are Open MPI's. */
const agreements = {
  'Open MPI': [
    [3, 'scenarios, boxes, planets, files'],
    [8, 'boxes'],
  ],
  MPICH: [
    [1, 'scenarios'],
    [2, 'scenarios, boxes, planets, files'],
  ],
};

describe.each(Object.keys(launchers).filter((family) => isHere(launchers[family][0])))('under %s', (family) => {
  test.each(agreements[family])('%d ranks agree with one in %s', slow, (ranks, parts) => {
    const { status, stdout, stderr } = under(family, ranks, [
      'test/mpi/agree.js',
      'cpu',
      scratch(),
      ...parts.split(', '),
    ]);
    expect([status, stdout.trim()], stderr).toEqual([0, `${ranks} ranks agree`]);
  });

  test('long messages go in pieces', () => {
    const { status, stderr } = under(family, 3, ['test/mpi/pieces.js']);
    expect(status, stderr).toBe(0);
  });

  test('over UCX, a heap that cannot grow stays whole, and the ranks exit cleanly', slow, () => {
    const { status, stdout, stderr } = under(family, 2, ['test/mpi/full-heap.js'], overUcx);
    expect([status, stdout, stderr]).toEqual([0, '', '']);
  });

  test('bad input on one rank ends all with one message, and so does a library of the other family', slow, () => {
    const [input, out] = ['bodies.csv', 'forces.csv'].map((name) => join(scratch(), name));
    writeFileSync(input, 'mass,x,y,z,vx,vy,vz\n1,0,0,0,0,0,0\n1,1,0,0,0,0,0\n1,2,0,0,0,0,0\n-1,3,0,0,0,0,0\n');
    const args = [program, 'forces', input, ...cpu, '--out', out];
    const bad = under(family, 2, args);
    expect([bad.status, errorsIn(bad.stderr)]).toEqual([2, [expect.stringMatching(/line 5.*mass is negative/)]]);
    expect(existsSync(out)).toBe(false);
    if (!Object.values(launchers).every(([command]) => isHere(command))) return;
    const mixed = under(family, 2, args, { VIRIAL_MPI: otherLibrary[family] });
    expect([mixed.status, errorsIn(mixed.stderr)]).toEqual([
      2,
      [expect.stringContaining('does not belong to the library')],
    ]);
    expect(existsSync(out)).toBe(false);
  });

  test('a rank that is killed ends the run, which then resumes on another number of ranks', slow, async () => {
    const [whole, resumed, checkpoint] = ['whole.csv', 'resumed.csv', 'run.checkpoint'].map((name) =>
      join(scratch(), name),
    );
    const [command, ...flags] = launchers[family];
    const run = ['run', '--model', 'plummer', '--n', '600', '--dt', '0.001', '--precision', 'double', ...cpu];
    const keep = ['--until', '1000', '--checkpoint', checkpoint, '--checkpoint-every', '0'];
    const child = spawn(command, [...flags, '-n', '2', process.execPath, program, ...run, ...keep], {
      env,
      stdio: 'ignore',
    });
    const ended = once(child, 'exit');
    while (!existsSync(checkpoint) && child.exitCode === null) await sleep(5);
    const childrenOf = (pid) =>
      execFileSync('ps', ['-o', 'pid=,comm=', '--ppid', String(pid)], { encoding: 'utf8' })
        .trim()
        .split('\n');
    const lastRank = (pid) => {
      const [id, name] = childrenOf(pid).at(-1).trim().split(/\s+/);
      return name.startsWith('hydra') ? lastRank(id) : Number(id);
    };
    process.kill(lastRank(child.pid), 'SIGKILL');
    expect((await ended)[0]).not.toBe(0);

    const { stdout } = under(family, 3, [
      program,
      'resume',
      checkpoint,
      ...cpu,
      '--steps',
      '3',
      '--out',
      resumed,
      '--json',
    ]);
    const { time, ranks, n } = JSON.parse(stdout);
    expect([ranks, n]).toEqual([3, 600]);
    virial(...run, '--until', String(time), '--out', whole);
    expect(distance(await readBodies(resumed), await readBodies(whole)).worst).toBeLessThan(1e-10);
  });
});

describe.runIf(isHere('mpirun.openmpi'))('over ranks', slow, () => {
  test.each([
    ['Hermite', '--n 100 --until 0.05', 1e-8],
    ['the tree', '--n 3000 --gravity tree --theta 0.3 --dt 0.01 --until 0.05', 1e-6],
  ])('%s gives one of each output, and a checkpoint that one process resumes', async (_, options, allowed) => {
    const folders = [scratch(), scratch()];
    const run = (folder: string) => {
      const outputs = { out: 'end.hdf5', log: 'log.csv', snapshots: 'series', checkpoint: 'run.checkpoint' };
      const named = Object.entries(outputs).flatMap(([flag, name]) => [`--${flag}`, join(folder, name)]);
      return ['run', '--model', 'king', ...options.split(' '), ...cpu, '--every', '0.025', ...named, '--json'];
    };
    const [alone, spread] = [virial(...run(folders[0])), under('Open MPI', 3, [program, ...run(folders[1])])];
    expect(JSON.parse(spread.stdout), spread.stderr).toMatchObject({ ranks: 3, steps: JSON.parse(alone.stdout).steps });
    expect(readdirSync(folders[1], { recursive: true }).sort()).toEqual(
      readdirSync(folders[0], { recursive: true }).sort(),
    );
    const [ends, logs] = [[], []];
    for (const folder of folders) {
      virial('resume', join(folder, 'run.checkpoint'), ...cpu, '--until', '0.07', '--out', join(folder, 'later.csv'));
      ends.push([await readBodies(join(folder, 'end.hdf5')), await readBodies(join(folder, 'later.csv'))]);
      logs.push(readFileSync(join(folder, 'log.csv'), 'utf8').trim().split('\n').at(-1).split(',').map(Number));
    }
    for (const k of [0, 1]) expect(distance(ends[1][k], ends[0][k]).worst).toBeLessThan(allowed);
    // The last column is each run's own number.
    expect(logs[1].slice(0, -1)).toEqual(logs[0].slice(0, -1).map((value) => expect.closeTo(value, 3)));
  });

  test('a box that is made, run, split and measured over ranks gives the tables of one process', () => {
    const tablesIn = (folder: string, run: (...args: string[]) => { status: number; stderr: string }) => {
      const at = (name: string) => join(folder, name);
      for (const args of [
        [
          'run',
          '--model',
          'cosmo',
          '--n',
          '1000',
          '--redshift',
          '9',
          '--until',
          '0.11',
          '--split',
          '--out',
          at('end.hdf5'),
        ],
        ['power', at('end.hdf5'), '--out', at('power.csv')],
      ]) {
        const { status, stderr } = run(...args, ...cpu);
        expect(status, stderr).toBe(0);
      }
      return readFileSync(at('power.csv'), 'utf8').trim().split(/[,\n]/).slice(3).map(Number);
    };
    const [alone, spread] = [scratch(), scratch()];
    const expected = tablesIn(alone, virial);
    const found = tablesIn(spread, (...args) => under('Open MPI', 2, [program, ...args]));
    expect(readdirSync(spread).sort()).toEqual(['end.0.hdf5', 'end.1.hdf5', 'power.csv']);
    expect(found.map((value, k) => value / expected[k])).toEqual(expected.map(() => expect.closeTo(1, 4)));
  });

  describe('an ensemble', () => {
    /** The tables and the totals of a command. No rank may hold more than its share of `n` bodies, and a fifth. */
    function outputsOf(ranks: number, n: number, ...args: string[]) {
      const folder = scratch();
      const tables = ['out', 'summary', 'events'].map((flag) => [`--${flag}`, join(folder, `${flag}.csv`)]);
      const command = [...args, ...cpu, ...tables.flat(), '--json'];
      const { status, stdout, stderr } =
        ranks === 1
          ? virial(...command)
          : under('Open MPI', ranks, ['--import', './test/mpi/count-bodies.js', program, ...command]);
      expect(status, stderr).toBe(0);
      const held = [...stderr.matchAll(/held (\d+) bodies/g)].map(([, count]) => (count * ranks) / n);
      expect(held).toEqual(Array(ranks > 1 ? ranks : 0).fill(expect.toSatisfy((part) => part > 0.9 && part < 1.2)));
      const { systems, outcomes, energyError, dt } = JSON.parse(stdout);
      return { tables: tables.map(([, path]) => readFileSync(path, 'utf8')), systems, outcomes, energyError, dt };
    }
    const physics = ['--escape', '2.3', '--integrator', 'wisdom-holman'];

    test('from a file is shared among the ranks, and resumes on another number to the tables of one process', () => {
      // The stars come first and then the planets, of which some systems have two. The tables take two pieces.
      const numbers = Array.from({ length: 1800 }, (_, k) => 3000 - 6 * k);
      const rows = [
        ...numbers.map((number) => `${number},${9000 + number},1,0,0,0,0,0,0,"α ${number}, A"`),
        ...numbers.map((number, k) => `${number},1,1e-5,1,0,0,0,${1 + k / 1800},0,b`),
        ...numbers.filter((_, k) => k % 2).map((number) => `${number},2,1e-5,0,2,0,-0.7,0,0,c`),
      ];
      const [input, checkpoint] = ['systems.csv', 'checkpoint'].map((name) => join(scratch(), name));
      writeFileSync(input, ['system,id,mass,x,y,z,vx,vy,vz,name', ...rows].join('\n'));
      const start = ['ensemble', input, ...physics];
      const expected = outputsOf(1, rows.length, ...start, '--until', '1.5');
      expect(expected.outcomes.escape * expected.outcomes.survived).toBeGreaterThan(0);
      outputsOf(3, rows.length, ...start, '--until', '1.3', '--checkpoint', checkpoint);
      expect(outputsOf(2, rows.length, 'resume', checkpoint, '--until', '1.5')).toEqual(expected);
    });

    test('of clones is made in shares, and gives the tables of one process', () => {
      const input = join(scratch(), 'pair.csv');
      writeFileSync(input, 'mass,x,y,z,vx,vy,vz\n1,0,0,0,0,0,0\n1e-3,1,0,0,0,1.4,0\n');
      const args = ['ensemble', input, '--clones', '301', '--jitter', '0.1', ...physics, '--until', '3'];
      expect(outputsOf(2, 602, ...args)).toEqual(outputsOf(1, 602, ...args));
    });
  });

  test('a rank that cannot write ends all with one message, and leaves the last checkpoint whole', () => {
    const folder = scratch();
    const checkpoint = join(folder, 'run.checkpoint');
    virial(
      'run',
      '--model',
      'plummer',
      '--n',
      '2000',
      '--dt',
      '0.01',
      '--steps',
      '1',
      '--checkpoint',
      checkpoint,
      ...cpu,
    );
    const before = readFileSync(checkpoint);
    const resume = [program, 'resume', checkpoint, '--steps', '1', '--checkpoint', checkpoint, ...cpu];
    const { status, stderr } = under('Open MPI', 2, ['--import', './test/mpi/full-disk.js', ...resume]);
    expect([status, errorsIn(stderr)]).toEqual([
      2,
      [expect.stringMatching(/on rank 1: cannot write .*run.checkpoint/)],
    ]);
    expect([readdirSync(folder), before.equals(readFileSync(checkpoint))]).toEqual([['run.checkpoint'], true]);
  });

  test('the GPU kernels agree with one rank in the interpreter, with no race', () => {
    const { status, stderr } = under('Open MPI', 2, ['--import', 'tsx', 'test/mpi/interpreted.ts']);
    expect(status, stderr).toBe(0);
  });

  test('the ring with its larger tiles matches a direct sum', () => {
    const options = ['--model', 'plummer', '--n', '8300', '--gravity', 'direct', '--check', '100', '--json'];
    const { stdout } = under('Open MPI', 2, [program, 'forces', ...cpu, ...options]);
    expect(JSON.parse(stdout).check.worst).toBeLessThan(1e-13);
  });

  test.runIf(requireAll)('the force texture drives a run', async () => {
    const [whole, spread] = ['whole.csv', 'spread.csv'].map((name) => join(scratch(), name));
    const run = ['run', '--model', 'plummer', '--n', '101', '--softening', '0.05', '--dt', '0.1', '--steps', '2'];
    virial(...run, ...cpu, '--out', whole);
    const { status, stderr } = under('Open MPI', 3, [program, ...run, '--technique', 'force-texture', '--out', spread]);
    expect(status, stderr).toBe(0);
    expect(distance(await readBodies(spread), await readBodies(whole)).worst).toBeLessThan(1e-6);
  });
});

test('ranks divide the cores that they are allowed, however they are bound', () => {
  const threads = (...seats) => seats.map((seat) => threadsFor(seat, seats));
  const on = (host, cores, mask) => ({ host, cores, mask });
  const [low, high] = [on('a', 32, 'ffffffff'), on('a', 32, 'ffffffff00000000')];
  expect(threads(low, high, low), 'bound to sockets').toEqual([16, 32, 16]);
  expect(threads(on('a', 2, '3'), on('a', 6, 'fc')), 'bound to cores').toEqual([2, 6]);
  expect(threads(on('a', 4, 'f0'), on('b', 4, 'f0'), on('a', 4, 'f0')), 'in part of a node').toEqual([2, 4, 2]);
  expect(threads(on('a', 1, '1'), on('a', 1, '1')), 'more ranks than cores').toEqual([1, 1]);
  expect(threads(ownSeat())).toEqual([availableParallelism()]);
});
