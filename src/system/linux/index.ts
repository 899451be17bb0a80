import { existsSync } from 'node:fs';
import { readText } from '../files.js';
import { killByPid } from '../kill.js';
import type { ProcessSource } from '../types.js';
import { channels, streams } from './descriptors.js';
import { watchExit } from './exit-watch.js';
import { lockHolders } from './locks.js';
import { machineMemory } from './memory.js';
import * as proc from './proc.js';
import { listeners, servers } from './servers.js';
import { startedAt } from './start-time.js';
import { peerPid, setTag, signal } from './syscalls.js';
import { ranProgramBy } from './threads.js';
import { writes } from './writes.js';

/** A failed read is not death: `hidepid` hides a process that changed its user, and descriptors can run out. */
function gone(pid: number): boolean {
  if (killByPid(pid, 0) === 'gone') return true;
  return existsSync(`/proc/${pid}`) && /\) [ZX] /.test(readText(`/proc/${pid}/stat`) ?? '');
}

export const linux: ProcessSource = {
  ...proc,
  peerPid,
  setTag,
  signal,
  gone,
  machineMemory,
  lockHolders,
  watchExit,
  servers,
  listeners,
  startedAt,
  streams,
  channels,
  writes,
  ranProgramBy,
};
