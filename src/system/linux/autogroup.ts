// Outside a cgroup with the `cpu` controller, Linux may share the CPU among kernel sessions first. Each has a nice value
// of its own, which unlike a process's can be set back to 0 without privilege.
import { writeFileSync } from 'node:fs';
import { bestEffort, errorCode, UNREACHABLE } from '../errors.js';
import type { SessionNice } from '../interface/resources.js';
import { text } from './proc.js';

function read(pid: number): number | undefined {
  const nice = / nice (-?\d+)/.exec(text(`/proc/${pid}/autogroup`))?.[1];
  return nice === undefined ? undefined : Number(nice);
}

function write(pid: number, nice: number): boolean {
  let isPutOff = false;
  bestEffort([...UNREACHABLE, 'EINVAL'], () => {
    try {
      writeFileSync(`/proc/${pid}/autogroup`, String(nice), { flag: 'r+' });
    } catch (error) {
      isPutOff = errorCode(error) === 'EAGAIN';
      if (!isPutOff) throw error;
    }
  });
  return !isPutOff;
}

export const sessionNice: SessionNice = { read, write };
