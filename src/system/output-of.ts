import { spawnSync } from 'node:child_process';
import { type BigIntStats, statSync } from 'node:fs';
import { attempt } from './errors.js';
import { macos, windows } from './systems.js';

const LSOF_MS = 3000;

/** Whether this file is a process's standard output or error. Nothing where the system can't tell. */
export function isOutputOf(pid: number, file: BigIntStats): boolean | undefined {
  if (windows) return undefined;
  if (macos) {
    const words = ['-nP', '-a', '-p', String(pid), '-d', '1,2', '-F', 'i'];
    const { stdout } = spawnSync('/usr/sbin/lsof', words, { encoding: 'utf8', timeout: LSOF_MS });
    return stdout ? stdout.split('\n').includes(`i${file.ino}`) : undefined;
  }
  const outputs = [1, 2].flatMap((fd) => attempt(() => statSync(`/proc/${pid}/fd/${fd}`, { bigint: true })) ?? []);
  return outputs.length > 0 ? outputs.some(({ dev, ino }) => dev === file.dev && ino === file.ino) : undefined;
}
