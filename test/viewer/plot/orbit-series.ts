import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratch } from '../../support.js';

/** A folder of eight snapshots, half a time unit apart, in which body 5 goes round body 3 on the unit circle. */
export function orbitSeries(): string {
  const folder = scratch();
  const times = Array.from({ length: 8 }, (_, k) => {
    const [x, y] = [Math.cos((k * Math.PI) / 4), Math.sin((k * Math.PI) / 4)];
    const name = `snapshot_000${k}.csv`;
    writeFileSync(join(folder, name), `id,mass,x,y,z,vx,vy,vz\n3,1,0,0,0,0,0,0\n5,0.1,${x},${y},0,0,0,0\n`);
    return `${name},${k / 2}\n`;
  });
  writeFileSync(join(folder, 'times.csv'), `file,time\n${times.join('')}`);
  return folder;
}
