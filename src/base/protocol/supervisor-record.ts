import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bestEffort } from '../../system/errors.js';
import { listIfPresent, replaceFile } from '../../system/files.js';
import type { Paths } from '../../system/paths.js';
import { identify, processes, sameProcess } from '../../system/processes.js';
import type { ProcessStat } from '../../system/types.js';
import { isOlder, VERSION } from '../../version.js';
import { readJson, removeIfPossible, UNWRITABLE } from '../store/files.js';

const CLAIM = /^starting-(\d+)\.json$/;

function file({ state }: Paths): string {
  return join(state, 'supervisor.json');
}

function describeSelf(): string {
  return JSON.stringify({ version: 1, release: VERSION, realm: processes.realm(), ...identify(process.pid) });
}

type SupervisorRecord = { release?: string; realm: string; pid: number; start: number };

function processIn(record: SupervisorRecord | undefined): ProcessStat | undefined {
  const found =
    record?.realm === processes.realm() && Number.isInteger(record.pid) ? processes.stat(record.pid) : undefined;
  return sameProcess(found, record) ? found : undefined;
}

function listClaims({ state }: Paths): { path: string; pid: number }[] {
  return listIfPresent(state).flatMap((name) => {
    const pid = Number(CLAIM.exec(name)?.[1]);
    return pid ? [{ path: join(state, name), pid }] : [];
  });
}

export function recordSupervisor(paths: Paths): void {
  bestEffort(UNWRITABLE, () => replaceFile(file(paths), describeSelf()));
}

/**
 * Puts this process on record as the supervisor if `takeLock` gives it the lock. A claim names it meanwhile. Without
 * one, a process that was suspended just after it took the lock could not be found, and would keep all others out.
 */
export function becomeSupervisor<Lock>(paths: Paths, takeLock: () => Lock | undefined): Lock | undefined {
  const claim = join(paths.state, `starting-${process.pid}.json`);
  bestEffort(UNWRITABLE, () => writeFileSync(claim, describeSelf(), { mode: 0o600 }));
  try {
    const lock = takeLock();
    if (!lock) return undefined;
    recordSupervisor(paths);
    const abandoned = listClaims(paths).filter(({ pid }) => !identify(pid));
    for (const { path } of abandoned) removeIfPossible(path);
    return lock;
  } finally {
    removeIfPossible(claim);
  }
}

/** The supervisor's process, for when it does not answer on its socket. */
export function recordedSupervisor(paths: Paths): ProcessStat | undefined {
  return processIn(readJson<SupervisorRecord>(file(paths)));
}

/** The running supervisor, if it is of an earlier release than this code. */
export function olderSupervisor(paths: Paths): ProcessStat | undefined {
  const record = readJson<SupervisorRecord>(file(paths));
  return isOlder(record?.release) ? processIn(record) : undefined;
}

/** The process that has been trying to become the supervisor for longest. It may hold the lock already. */
export function startingSupervisor(paths: Paths): ProcessStat | undefined {
  const claimants = listClaims(paths).flatMap(({ path }) => processIn(readJson<SupervisorRecord>(path)) ?? []);
  return claimants.sort((a, b) => a.start - b.start)[0];
}
