// A protection is switched off at its source: the readings that it acts on show nothing to act on.
import type { Mount } from '../disk-types.js';
import type { System } from '../interface/system.js';
import { UNKNOWN } from '../reading.js';
import { type ProcessSource, sourceOf } from '../source.js';
import type { ProcessStat } from '../types.js';
import type { Protection } from './protections.js';

const NO_MOUNTS: readonly Mount[] = [];

/** `onFailure` hears the name of each reading that comes back unknown. */
export function switchedSource(
  system: System,
  isOff: (protection: Protection) => boolean,
  onFailure: (reading: string) => void,
): ProcessSource {
  const source = sourceOf(system);
  const { channels, streams, lockHolders, swapped, disks } = source;

  function reported<T>(name: string, reading: T): T {
    if (reading === UNKNOWN) onFailure(name);
    return reading;
  }

  function stat(pid: number): ProcessStat | undefined {
    const found = source.stat(pid);
    if (found && isOff('memory')) found.rss = 0;
    if (found && isOff('threads')) found.threads = 1;
    return found;
  }

  return {
    ...source,
    stat,
    pids: () => reported('the list of processes', source.pids()),
    // What has been paused must still be woken.
    signal: (target, signal) => (signal !== 'SIGCONT' && isOff('signals') ? 'denied' : source.signal(target, signal)),
    anonymousMemory: (one) => (isOff('memory') ? 0 : source.anonymousMemory(one)),
    proportionalMemory: (pid) => (isOff('memory') ? 0 : source.proportionalMemory(pid)),
    swapped: swapped && ((pid) => (isOff('memory') ? 0 : swapped(pid))),
    machineMemory: (agents) => (isOff('memory') ? undefined : source.machineMemory(agents)),
    sockets: (query) => (isOff('idle-stops') ? UNKNOWN : reported('the table of sockets', source.sockets(query))),
    // A leftover stays while it is not known whether it serves somebody.
    servers: (pids) => (isOff('clean-up') ? UNKNOWN : reported('the table of sockets', source.servers(pids))),
    listeners: () => reported('the table of sockets', source.listeners()),
    channels: channels && ((pids, fds) => reported("processes' pipes", channels(pids, fds))),
    streams: streams && ((pids) => reported("processes' pipes", streams(pids))),
    // A call is not paused while it may hold a lock.
    lockHolders: (pids) => (isOff('pausing') ? UNKNOWN : reported('the table of locks', lockHolders?.(pids) ?? [])),
    disks: { ...disks, mounts: () => (isOff('disk') ? NO_MOUNTS : reported('the list of disks', disks.mounts())) },
  };
}
