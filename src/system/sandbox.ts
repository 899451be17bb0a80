import { readlinkSync } from 'node:fs';
import { attempt } from './errors.js';
import { readText } from './files.js';
import { macos } from './systems.js';

function confinement(pid: number): { locked: boolean; filters: number; mounts: string | undefined } | undefined {
  const status = readText(`/proc/${pid}/status`);
  if (status === undefined) return undefined;
  const field = (name: string): number => Number(new RegExp(`^${name}:\\s*(\\d+)`, 'm').exec(status)?.[1] ?? 0);
  return {
    locked: field('NoNewPrivs') === 1,
    filters: field('Seccomp') + field('Seccomp_filters'),
    mounts: attempt(() => readlinkSync(`/proc/${pid}/ns/mnt`)),
  };
}

/**
 * Whether a process is confined in a way that `other` is not. Bubblewrap, Landlock and seccomp all need no_new_privs,
 * but some editors leave that set in their terminals, so it is not enough alone. False where the system can't tell.
 */
export function isSandboxed(pid: number, other: number = process.pid): boolean {
  if (macos) return macos.isInSandbox(pid) && !macos.isInSandbox(other);
  const [ours, theirs] = [confinement(other), confinement(pid)];
  if (!ours || !theirs) return !!ours;
  return theirs.locked && (theirs.mounts !== ours.mounts || theirs.filters > ours.filters);
}
