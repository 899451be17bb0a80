import { availableParallelism } from 'node:os';
import type { System } from '../interface/system.js';
import { posixCommands } from '../posix/commands.js';
import { posixLocalSockets } from '../posix/local-sockets.js';
import { posixLocks } from '../posix/locks.js';
import { raiseNice } from '../priority.js';
import { known, orUnknown } from '../reading.js';
import type { Channel, Writes } from '../types.js';
import { disks } from './disks.js';
import { host } from './host.js';
import { sysctlNumber } from './libsystem.js';
import { machineMemory } from './memory.js';
import { filesHeldBy, hasWriter, isOutputOf } from './open-files.js';
import { readRow } from './process-table.js';
import { processes } from './processes.js';
import { proportionalMemory } from './shared-memory.js';
import { channelsOf, readSockets } from './sockets.js';
import { writesOf } from './usage.js';

const FIONCLEX = 0x2000_6602;

/** macOS refuses a connection to a full queue in the same words as one to a socket that nobody holds. */
function mayBeHeld(address: string): boolean {
  return known(orUnknown(() => readSockets({ unix: [address] })))?.unix.length !== 0;
}

function writes(pid: number): Writes | undefined {
  const counts = writesOf(pid);
  if (!counts) return undefined;
  const toDisk = counts.logical + counts.stored;
  return {
    toDisk,
    toAnything: toDisk,
    endedChildren: counts.childTicks,
    awaitsDisk: () => false,
    changedFileSince: () => false,
  };
}

function readChannels(pids: readonly number[], fds?: readonly number[]): Map<number, Channel[]> {
  return new Map(pids.map((pid) => [pid, channelsOf(pid, fds)] as const).filter(([, open]) => open.length > 0));
}

export const system: System = {
  host,
  localSockets: posixLocalSockets(mayBeHeld),
  commands: posixCommands(FIONCLEX, processes),
  locks: posixLocks((path) => known(orUnknown(() => hasWriter(path)))),
  processes,
  resources: {
    kernelLimits: { kind: 'none', reason: 'macOS has no cgroups' },
    proportionalMemory,
    anonymousMemory: ({ rss }) => rss,
    swapped: undefined,
    machineMemory,
    pulse: () => undefined,
    writes,
    // It is 1,333 on a Mac with 8 GB.
    processesPerUser: () => sysctlNumber('kern.maxprocperuid'),
    coreCount: availableParallelism,
    coresOf: undefined,
    confineToCores: undefined,
    raiseNice,
    sessionNice: undefined,
    watchExit: undefined,
    watchExitStatus: undefined,
    ignoresHangup: (pid) => !!readRow(pid)?.ignoresHangup,
    ranProgramBy: undefined,
  },
  descriptors: {
    sockets: (query) => orUnknown(() => readSockets(query)),
    mayHoldSocket: () => true,
    channels: (pids, fds) => orUnknown(() => readChannels(pids, fds)),
    lockHolders: undefined,
    filesHeldBy: (pid) => orUnknown(() => filesHeldBy(pid)),
    isOutputOf: (pid, file) => orUnknown(() => isOutputOf(pid, file)),
    hasLostTerminal: undefined,
  },
  disks,
  diagnostics: undefined,
};
