// How a process ended that is not this one's child. Linux 6.15 and later keep that for whoever holds a pidfd of it.
import { closeSync } from 'node:fs';
import { constants } from 'node:os';
import type { ExitStatusWatch } from '../interface/resources.js';
import { libc } from '../native.js';
import type { Identity } from '../types.js';
import { stat, text } from './proc.js';
import { openPidfd } from './syscalls.js';

const ioctl = libc('int ioctl(int fd, unsigned long request, void *argument)');

const PIDFD_GET_INFO = 0xc040_ff0b;
const PIDFD_INFO_EXIT = 8;
/** Positions in `struct pidfd_info`, in bytes. */
const INFO = { mask: 0, exitCode: 60, size: 64 } as const;

function statusOfReaped(pidfd: number): number | undefined {
  const info = Buffer.alloc(INFO.size);
  info.writeUInt8(PIDFD_INFO_EXIT, INFO.mask);
  const isKnown = ioctl(pidfd, PIDFD_GET_INFO, info) === 0 && info.readUInt8(INFO.mask) & PIDFD_INFO_EXIT;
  return isKnown ? info.readInt32LE(INFO.exitCode) : undefined;
}

/** Until its parent has waited for it, the status is field 52 of /proc/PID/stat. Field 22 is the start. */
function statusOfZombie({ pid, start }: Identity): number | undefined {
  const line = text(`/proc/${pid}/stat`);
  const fields = line.slice(line.lastIndexOf(')') + 2).split(' ');
  return fields[0] === 'Z' && Number(fields[22 - 3]) === start ? Number(fields[52 - 3]) : undefined;
}

export function watchExitStatus(target: Identity): ExitStatusWatch | undefined {
  const pidfd = openPidfd(target.pid);
  if (pidfd === undefined) return undefined;
  if (stat(target.pid)?.start !== target.start) return void closeSync(pidfd);
  return {
    read(): number | string | undefined {
      // In this order, a process that is reaped between the two readings is found by the second.
      const status = statusOfZombie(target) ?? statusOfReaped(pidfd);
      if (status === undefined) return undefined;
      const signal = status & 0x7f;
      const name = Object.entries(constants.signals).find(([, number]) => number === signal)?.[0];
      return signal === 0 ? status >> 8 : (name ?? `signal ${signal}`);
    },
    close: (): void => closeSync(pidfd),
  };
}
