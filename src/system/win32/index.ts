import { availableParallelism } from 'node:os';
import type { System } from '../interface/system.js';
import { raiseNice } from '../priority.js';
import { orUnknown } from '../reading.js';
import type { Writes } from '../types.js';
import { commands } from './commands.js';
import { disks } from './disks.js';
import { host } from './host.js';
import { Job } from './job.js';
import { locks } from './locks.js';
import { machineMemory } from './memory.js';
import { pipes } from './pipes.js';
import { readSockets } from './ports.js';
import { isConsoleHost, processes } from './processes.js';

/** Windows does not say where the bytes went. */
function writes(pid: number): Writes | undefined {
  const toAnything = disks.written(pid)?.toAnything;
  const never = (): boolean => false;
  return toAnything === undefined ? undefined : { toDisk: 0, toAnything, awaitsDisk: never, changedFileSince: never };
}

export const system: System = {
  host,
  localSockets: pipes,
  commands,
  locks,
  processes,
  resources: {
    kernelLimits: { kind: 'jobs', jobObjects: { Job, isConsoleHost }, reason: 'Windows has Job Objects' },
    proportionalMemory: (pid) => processes.stat(pid)?.rss,
    anonymousMemory: ({ rss }) => rss,
    swapped: undefined,
    machineMemory,
    pulse: () => undefined,
    writes,
    processesPerUser: undefined,
    coreCount: availableParallelism,
    coresOf: undefined,
    confineToCores: undefined,
    raiseNice,
    sessionNice: undefined,
    watchExit: undefined,
    watchExitStatus: undefined,
    ignoresHangup: undefined,
    ranProgramBy: undefined,
  },
  descriptors: {
    sockets: (query) => orUnknown(() => readSockets(query)),
    mayHoldSocket: () => true,
    channels: undefined,
    lockHolders: undefined,
    filesHeldBy: undefined,
    isOutputOf: undefined,
    hasLostTerminal: undefined,
  },
  disks,
  diagnostics: undefined,
};
