import { statSync } from 'node:fs';
import { bestEffort } from '../errors.js';
import { readText } from '../files.js';
import type { Processes } from '../interface/processes.js';
import { killByPid } from '../kill.js';
import { orUnknown } from '../reading.js';
import { argv, cgroup, environment, figure, link, pids, realm, stat, tag, text, UNREADABLE } from './proc.js';
import { startedAt } from './start-time.js';
import { peerPid, setTag, signal } from './syscalls.js';

/** A failed read is not death: `hidepid` hides a process that changed its user, and descriptors can run out. */
function gone(pid: number): boolean {
  return killByPid(pid, 0) === 'gone' || /\) [ZX] /.test(text(`/proc/${pid}/stat`));
}

function isNeighbour(pid: number): boolean {
  const owner = bestEffort(UNREADABLE, () => statSync(`/proc/${pid}`).uid);
  return owner === process.getuid?.() && link(`/proc/${pid}/ns/pid`) === link('/proc/self/ns/pid');
}

function confinement(pid: number): { locked: boolean; filters: number; mounts: string | undefined } | undefined {
  const status = readText(`/proc/${pid}/status`);
  if (status === undefined) return undefined;
  return {
    locked: figure(status, 'NoNewPrivs') === 1,
    filters: figure(status, 'Seccomp') + figure(status, 'Seccomp_filters'),
    mounts: link(`/proc/${pid}/ns/mnt`),
  };
}

/** Bubblewrap, Landlock and seccomp all need no_new_privs, but some editors leave that set, so it is not enough alone. */
function isSandboxed(pid: number, other: number): boolean {
  const [ours, theirs] = [confinement(other), confinement(pid)];
  if (!ours || !theirs) return !!ours;
  return theirs.locked && (theirs.mounts !== ours.mounts || theirs.filters > ours.filters);
}

export const linuxProcesses: Processes = {
  realm,
  isOtherBoot: (stored) => stored.split(' ')[0] !== realm().split(' ')[0],
  pids: () => orUnknown(pids),
  stat,
  gone,
  startedAt,
  argv,
  environment,
  workingDirectory: (pid) => link(`/proc/${pid}/cwd`),
  programPath: (pid) => link(`/proc/${pid}/exe`),
  tag,
  setTag,
  cgroup,
  isNeighbour,
  isSandboxed,
  peerPid,
  signal,
  hasSignals: true,
};
