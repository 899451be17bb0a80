import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { DISK_REFUSALS, logEvent, readLog } from '../../base/log/events.js';
import { trace } from '../../base/log/trace.js';
import { connect, connectIfRunning } from '../../base/protocol/connect.js';
import type { Connection } from '../../base/protocol/connection.js';
import { recordedSupervisor, startingSupervisor } from '../../base/protocol/supervisor-record.js';
import { BerthError, bestEffort, errorCode } from '../../system/errors.js';
import { tryLock } from '../../system/locks.js';
import type { Paths } from '../../system/paths.js';
import { isAlive, processes, sameProcess } from '../../system/processes.js';
import type { Identity, ProcessStat } from '../../system/types.js';
import { killOwnProcess, resumeOwnProcess } from '../reaper.js';
import { addSample, diagnose, type Hang, SAMPLE_MS, type Silence } from './hang.js';

const EXIT_MS = 10_000;
const RECENT_MS = 3600_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
/** Starting Node and one of Berth's programs takes less CPU time than this on an ordinary machine, but not an emulated one. */
const USUAL_START_CPU_MS = 150;
const SLOWNESS = Math.max(1, process.cpuUsage().user / 1000 / USUAL_START_CPU_MS);
const SYMPTOMS: Record<Hang, string> = {
  suspended: 'was suspended',
  spinning: 'kept computing and did not answer',
  blocked: 'neither ran nor answered',
};

export async function hasExited(supervisor: Identity, waitMs: number): Promise<boolean> {
  for (const deadline = performance.now() + waitMs; isAlive(supervisor) && performance.now() < deadline; )
    await pause(10);
  return !isAlive(supervisor);
}

/**
 * Ends a supervisor. `supervisor` must be the identity on record, which proves whose the
 * process is. It is built to be killed at any point, and a hung one could not act on TERM.
 */
export async function killSupervisor(paths: Paths, supervisor: Identity, why: string, hang?: Hang): Promise<void> {
  const { pid } = supervisor;
  if (killOwnProcess(processes, supervisor) === 'sent') {
    const message = `ended the supervisor (pid ${pid}), which ${why}. The next one takes over its sessions`;
    logEvent(paths.state, { event: 'replaced', pid, hang, message });
  }
  if (await hasExited(supervisor, EXIT_MS)) return;
  throw new BerthError('stuck', `the supervisor (pid ${pid}) does not exit. Check for a hung file system.`);
}

function countRecentReplacements({ state }: Paths): number {
  return readLog(state, 'events').filter(
    (entry) =>
      entry.event === 'replaced' &&
      (entry.hang === 'spinning' || entry.hang === 'blocked') &&
      Date.now() - Date.parse(entry.time) < RECENT_MS,
  ).length;
}

/** Watches the supervisor until it answers, exits, or proves to be hung. */
async function findHang(paths: Paths, supervisor: ProcessStat, firstCpuMs: number): Promise<Hang | undefined> {
  const recentReplacements = countRecentReplacements(paths);
  let silence: Silence = { firstCpuMs, lastCpuMs: supervisor.cpuMs, suspended: 0, motionless: 0 };
  let connection: Connection | undefined;
  let answered = false;
  const noteAnswer = (): void => {
    answered = true;
  };
  try {
    for (let samples = 1; ; samples++) {
      // A supervisor that is still starting has no socket yet. A refusal shows as well as an answer that it runs.
      if (!connection) {
        connection = await connectIfRunning(paths);
        connection?.request('daemon.status', {}, LONGEST_TIMER_MS).then(noteAnswer, noteAnswer);
      }
      const before = Date.now();
      await pause(SAMPLE_MS);
      // An answer that is already here must be read before the verdict.
      await new Promise(setImmediate);
      const now = processes.stat(supervisor.pid);
      if (answered || !now || !sameProcess(now, supervisor)) return undefined;
      silence = addSample(silence, now, Date.now() - before);
      const hang = diagnose(silence, recentReplacements, SLOWNESS);
      // CPU time from before the question is no reason to deny it a moment for the answer.
      if (hang && samples >= 4) return hang;
    }
  } finally {
    connection?.close();
  }
}

/**
 * Replaces the supervisor on record if it is hung, and otherwise returns once it has answered or gone.
 * `lastWell` is its identity and CPU time at its last sign of life, where the caller knows them.
 */
export async function replaceIfHung(paths: Paths, lastWell?: Identity & { cpuMs: number }): Promise<void> {
  const supervisor = recordedSupervisor(paths) ?? startingSupervisor(paths);
  // A suspended one that is not on record has lost its state directory, so its memory is the only record of its
  // sessions. Once it runs again it writes them back, or hands them to the one that has taken its place.
  if (lastWell && !sameProcess(lastWell, supervisor)) resumeOwnProcess(processes, lastWell);
  if (!supervisor) return;
  // One observer is enough. Where no lock file can be made, each goes ahead.
  const turn = bestEffort(DISK_REFUSALS, () => ({ lock: tryLock(join(paths.state, 'replace.lock')) }));
  if (turn && !turn.lock) return;
  try {
    const firstCpuMs = lastWell && sameProcess(lastWell, supervisor) ? lastWell.cpuMs : supervisor.cpuMs;
    const hang = await findHang(paths, supervisor, firstCpuMs);
    trace(hang ? 'replace the supervisor' : 'leave the supervisor alone', { pid: supervisor.pid, hang });
    if (!hang) return;
    await killSupervisor(paths, supervisor, SYMPTOMS[hang], hang);
    (await connect({ paths })).close();
  } catch (error) {
    if (!(error instanceof BerthError)) throw error;
    trace('the replacement failed', { code: errorCode(error) });
  } finally {
    turn?.lock?.release();
  }
}
