import { closeSync } from 'node:fs';
import type { Socket } from 'node:net';
import { constants } from 'node:os';
import { bestEffort } from '../errors.js';
import { killByPid } from '../kill.js';
import { koffi, libc } from '../native.js';
import { encodeTag } from '../tag.js';
import type { Delivery, Identity, Tag } from '../types.js';
import { stat } from './proc.js';

const syscall = libc('long syscall(long number, long a, long b, long c, long d)');
const prlimit = libc('int prlimit(int pid, int resource, void *wanted, void *current)');
const getsockopt = libc('int getsockopt(int fd, int level, int name, void *value, void *length)');

const PIDFD_SEND_SIGNAL = 424;
const PIDFD_OPEN = 434;
const RLIMIT_LOCKS = 10;
const SOL_SOCKET = 1;
const SO_PEERCRED: number = process.arch === 'ppc64' ? 21 : 17;

/** Nothing if the process has gone, or the kernel is older than 5.3. */
export function openPidfd(pid: number): number | undefined {
  const pidfd = bestEffort([], () => Number(syscall(PIDFD_OPEN, pid, 0, 0, 0))) ?? -1;
  return pidfd < 0 ? undefined : pidfd;
}

export function signal(target: Identity, name: NodeJS.Signals): Delivery {
  const pidfd = openPidfd(target.pid);
  try {
    // Checked after the open: the descriptor then names this very process, whatever becomes of its pid.
    if (stat(target.pid)?.start !== target.start) return 'gone';
    if (pidfd === undefined) return killByPid(target.pid, name);
    if (Number(syscall(PIDFD_SEND_SIGNAL, pidfd, constants.signals[name], 0, 0)) === 0) return 'sent';
    return koffi().errno() === constants.errno.ESRCH ? 'gone' : 'denied';
  } finally {
    if (pidfd !== undefined) closeSync(pidfd);
  }
}

/** Linux does not enforce RLIMIT_LOCKS, and it survives setsid, a double fork, `env -i` and a new title. */
export function setTag(target: Identity, tag: Tag): boolean {
  // A 32-bit limit has no room for a tag.
  if (!process.arch.includes('64') || stat(target.pid)?.start !== target.start) return false;
  const softAndHard = new BigUint64Array(2);
  if (prlimit(target.pid, RLIMIT_LOCKS, null, softAndHard) !== 0) return false;
  softAndHard[0] = BigInt(encodeTag(tag));
  return prlimit(target.pid, RLIMIT_LOCKS, softAndHard, null) === 0;
}

export function peerPid(socket: Socket): number | undefined {
  const fd = (socket as Socket & { _handle?: { fd?: number } })._handle?.fd;
  const credentials = new Int32Array(3);
  if (fd === undefined || getsockopt(fd, SOL_SOCKET, SO_PEERCRED, credentials, Uint32Array.of(12)) !== 0) {
    return undefined;
  }
  // Zero is a peer outside this pid namespace.
  return credentials[0] || undefined;
}
