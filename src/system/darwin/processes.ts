import type { Socket } from 'node:net';
import { bestEffort } from '../errors.js';
import type { Processes } from '../interface/processes.js';
import { killByPid } from '../kill.js';
import { libc } from '../native.js';
import { orUnknown } from '../reading.js';
import type { ProcessStat } from '../types.js';
import { signal } from './identity.js';
import { askProcess, cString, fill, sysctl } from './libsystem.js';
import { environment } from './marks.js';
import { listPids, readRow, takeRow } from './process-table.js';
import { parseArguments, readStrings } from './strings.js';
import { threadsOf, usageOf } from './usage.js';

const getsid = libc('int getsid(int pid)');
const getsockopt = libc('int getsockopt(int fd, int level, int name, void *value, void *length)');
const pidPath = libc('int proc_pidpath(int pid, void *buffer, uint32_t size)');
// It is variadic, but takes no further arguments for this question.
const sandboxCheck = libc('int sandbox_check(int pid, const char *operation, int filter)');

const [SOL_LOCAL, LOCAL_PEERPID, PROC_PIDPATHINFO_MAXSIZE] = [0, 2, 4096];
const DIRECTORIES = { flavor: 9, size: 2352, working: 152 } as const;

function stat(pid: number): ProcessStat | undefined {
  const row = takeRow(pid);
  if (!row || row.isZombie) return undefined;
  const { start, ppid, name, stopped, terminal } = row;
  const { footprint: rss = 0, cpuMs = 0 } = usageOf(pid) ?? {};
  return { pid, start, ppid, sid: getsid(pid), name, stopped, terminal, threads: threadsOf(pid) ?? 1, rss, cpuMs };
}

let boot: string | undefined;

function readBoot(): string | undefined {
  const id = sysctl('kern.bootsessionuuid', Buffer.alloc(64));
  return id && cString(id);
}

/** Stored records hold this very text. */
function realmOf(bootId: string = ''): string {
  return `darwin ${bootId}`;
}

function realm(): string {
  boot ??= readBoot();
  return realmOf(boot);
}

/** Whether Seatbelt confines a process. */
function isInSandbox(pid: number): boolean {
  return bestEffort([], () => sandboxCheck(pid, null, 0)) === 1;
}

export const processes: Processes = {
  realm,
  // An id that could not be read, then or now, proves nothing.
  isOtherBoot: (stored) => stored !== realm() && ![stored, realm()].includes(realmOf()),
  pids: () => orUnknown(listPids),
  stat,
  gone: (pid) => killByPid(pid, 0) === 'gone' || !!readRow(pid)?.isZombie,
  startedAt: (start) => Math.round(start / 1000),
  argv: (pid) => parseArguments(readStrings(pid)),
  environment,
  workingDirectory(pid): string | undefined {
    const info = askProcess(pid, DIRECTORIES);
    return (info && cString(info, DIRECTORIES.working)) || undefined;
  },
  programPath(pid): string | undefined {
    const path = fill(PROC_PIDPATHINFO_MAXSIZE, (into) => pidPath(pid, into, into.length) > 0);
    return path && cString(path);
  },
  tag: () => undefined,
  setTag: () => false,
  cgroup: () => undefined,
  isNeighbour: (pid) => killByPid(pid, 0) === 'sent',
  isSandboxed: (pid, other) => isInSandbox(pid) && !isInSandbox(other),
  peerPid(socket): number | undefined {
    const fd = (socket as Socket & { _handle?: { fd?: number } })._handle?.fd;
    if (fd === undefined) return undefined;
    const peer = fill(4, (into) => getsockopt(fd, SOL_LOCAL, LOCAL_PEERPID, into, Uint32Array.of(4)) === 0);
    return peer?.readInt32LE() || undefined;
  },
  signal,
  hasSignals: true,
};
