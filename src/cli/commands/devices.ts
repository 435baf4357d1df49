/** `virial devices`: what is here, what each can do, and why the rest is missing. */
import type { Command } from 'commander';
import type { Capabilities } from '../../kernel/index.js';
import { type CommonFlags, defineCommand } from '../options.js';
import { report, table } from '../report.js';

export function register(program: Command): void {
  defineCommand(program, 'devices', 'List the devices here', 'virial devices --json').action(
    async (flags: CommonFlags) => {
      const [{ listDevices, openDevice }, { formatBytes }] = await Promise.all([
        import('../../device/open.js'),
        import('../../device/driver.js'),
      ]);
      const { devices: found, missing } = await listDevices();
      const devices: ((typeof found)[number] & { capabilities: Capabilities })[] = [];
      for (const entry of found) {
        try {
          const device = await openDevice(`${entry.backend}:${entry.index}`, { threads: flags.threads });
          devices.push({ ...entry, capabilities: device.capabilities });
          device.close();
        } catch (error) {
          missing.push({ backend: entry.backend, reason: `${entry.name}: ${(error as Error).message}` });
        }
      }
      const rows = devices.map(({ backend, index, name, software, capabilities }) => [
        `${backend}:${index}`,
        `${name}${software ? ' [software]' : ''}`,
        capabilities.float64 ? 'yes' : 'no',
        capabilities.simd ? `${capabilities.processors} threads, SIMD` : String(capabilities.subgroupWidth || 'none'),
        capabilities.memoryBytes < Infinity ? formatBytes(capabilities.memoryBytes) : 'not told',
      ]);
      const reasons = missing.map(({ backend, reason }) => `\n${backend}: ${reason}`).join('');
      const text = table([['device', 'name', 'float64', 'subgroup', 'memory'], ...rows]);
      report(flags, { devices, missing }, reasons ? `${text}\n\nNot available${reasons}` : text);
    },
  );
}
