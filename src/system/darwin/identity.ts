// XNU numbers every process for good, and every exec as a new version of its pid. Both interfaces are private.
import { constants } from 'node:os';
import { killByPid } from '../kill.js';
import { libc } from '../native.js';
import type { Delivery, Identity } from '../types.js';
import { askProcess } from './libsystem.js';
import { readRow } from './process-table.js';

const signalWithToken = libc('int proc_signal_with_audittoken(void *token, int signal)');

const UNIQUE_IDS = { flavor: 17, size: 56, own: 16, parent: 24, version: 32 } as const;

export function uniqueIdsOf(pid: number): { own: bigint; parent: bigint; version: number } | undefined {
  const info = askProcess(pid, UNIQUE_IDS);
  if (!info) return undefined;
  const [own, parent] = [info.readBigUInt64LE(UNIQUE_IDS.own), info.readBigUInt64LE(UNIQUE_IDS.parent)];
  return { own, parent, version: info.readInt32LE(UNIQUE_IDS.version) };
}

/** True if the signal reached that very version of the pid. */
function signalVersion(pid: number, version: number, name: NodeJS.Signals): boolean {
  try {
    // An audit token is eight words, of which the kernel reads only the pid and its version here.
    return signalWithToken(Int32Array.of(0, 0, 0, 0, 0, pid, 0, version), constants.signals[name]) === 0;
  } catch {
    // Older systems have no such function.
    return false;
  }
}

export function signal({ pid, start }: Identity, name: NodeJS.Signals): Delivery {
  function isSame(): boolean {
    const row = readRow(pid);
    return row?.start === start && !row.isZombie;
  }
  // The version is read before the start time is checked, so it can't be that of a later process with this pid.
  const version = uniqueIdsOf(pid)?.version;
  if (!isSame()) return 'gone';
  if (version !== undefined && signalVersion(pid, version, name)) return 'sent';
  // An exec may have changed the version.
  return isSame() ? killByPid(pid, name) : 'gone';
}
