// Run by mpi.test.ts under a launcher: node agree.js DEVICE FOLDER PART... Each part is a script beside this one.
import { withRanks } from 'virial/mpi';

const [choice, folder, ...parts] = process.argv.slice(2);
await withRanks(async (ranks) => {
  const device = await ranks.openDevice(choice, { threads: 1 });
  for (const part of parts) await (await import(`./${part}.js`)).default(ranks, device, folder);
  device.close();
  if (ranks.rank === 0) console.log(`${ranks.size} ranks agree`);
});
