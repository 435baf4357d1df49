// Snapshots in a file for each rank, and checkpoints.
import assert from 'node:assert/strict';
import { existsSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Session, leapfrog, plummer, readBodies, readCheckpoint, tree, writeBodies } from 'virial';
import { barrier } from '../../dist/ranks/communicator.js';
import { shareOf } from './shares.js';

export default async function (ranks, device, folder) {
  const inFolder = (name) => join(folder, name);
  const n = 90;
  // Only the last rank has the last type, an id beyond 32 bits, and a mass that differs.
  const bodies = {
    ...plummer({ n }),
    type: new Uint8Array(n)
      .fill(1)
      .fill(2, 40)
      .fill(4, n - 2),
  };
  bodies.id[n - 1] = 2n ** 40n;
  bodies.mass[n - 3] *= 2;
  const share = await shareOf(ranks, bodies);
  const arraysOf = ({ id, mass, type, position, velocity }) => ({ id, mass, type, position, velocity });

  for (const [name, first, options] of [
    ['split.hdf5', 'split.0.hdf5', {}],
    ['split.gadget', 'split.0', { floatBits: 64 }],
  ]) {
    if (ranks.rank === 0) await writeBodies(inFolder(name), plummer({ n: 5 }));
    await ranks.writeBodies(inFolder(name), share, { ...options, split: true });
    assert.ok(existsSync(inFolder(first)) && !existsSync(inFolder(name)));
    assert.deepEqual(arraysOf(await readBodies(inFolder(name))), arraysOf(bodies));
  }

  const options = { gravity: tree({ softening: 0.05 }), integrator: leapfrog({ dt: 0.01 }) };
  const checkpoint = inFolder('run.checkpoint');
  const outputs = { checkpoint, snapshots: inFolder('series'), every: 0.02, split: true };
  const first = await ranks.simulation(device, share, options);
  await Session.run(first, { ...outputs, until: 0.02 });
  barrier(ranks.communicator);
  const whole = await readCheckpoint(device, checkpoint);
  assert.deepEqual(arraysOf(await shareOf(ranks, await whole.bodies())), arraysOf(await first.bodies()));
  const second = await ranks.readCheckpoint(device, checkpoint);
  await Session.run(second, { ...outputs, until: 0.04 });
  barrier(ranks.communicator);
  assert.equal(readdirSync(outputs.snapshots).length, 3 * ranks.size + 1);
  assert.match(readFileSync(join(outputs.snapshots, 'times.csv'), 'utf8'), /^snapshot_0002\.0\.hdf5,0\.04/m);

  // Any damage is found: to the header, to the last rank's rows, and to the checksum.
  const sound = readFileSync(checkpoint);
  for (const at of [24, sound.indexOf('"parts":[0,') + 11, sound.length - 40, sound.length - 1]) {
    const damaged = inFolder(`damaged-${ranks.rank}`);
    writeFileSync(damaged, sound.with(at, sound[at] ^ 1));
    await assert.rejects(readCheckpoint(device, damaged), /checksum is wrong/);
  }
}
