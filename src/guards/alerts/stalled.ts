// A call that is no server and no watcher has used no CPU and moved no data for minutes.
import { formatDuration } from '../../base/text/units.js';
import { stopsContainersOnTerm } from '../../engine/container-clients.js';
import { knownName } from '../../engine/names.js';
import type { ProcessInfo } from '../../engine/table.js';
import { printable } from '../../system/printable.js';
import type { Diagnosis } from '../diagnosis.js';
import type { Guard } from '../guard.js';
import type { Snapshot } from '../snapshot.js';
import { hostsAmong, type Turn } from '../turns/turn.js';
import { alerting, type Look, nameOf, type Raised, stopCommandFor, whose } from './alerting.js';

const STALLED_MS = 120_000;
/** An idle runtime still wakes for its timers, so this much CPU time over the whole stall is no work. */
const IDLE_CPU_MS = 100;
/** The waits that are worth naming, the most telling first. */
const WAITS = [
  ['terminal', 'input from a terminal'],
  ['lock', 'a file lock'],
  ['pipe', 'a pipe'],
  ['socket', 'a socket'],
] as const;

/** A call as it was when it was last seen to do something. */
interface Still {
  since: number;
  pids: string;
  cpuMs: number;
  bytes: number;
  /** Reading every idle process's counters is dear, so they are compared only at the two ends of a possible stall. */
  compareAt: number;
  /** Set once it has been still for long enough: what it waits on, and whether it is meant to. */
  finding?: { isMeant: boolean; wait: string };
}

/** Only on Linux can a watch on files be seen. Elsewhere a watcher is known by its command line. */
function isWatcher({ pid, name, argv }: ProcessInfo, diagnosis: Diagnosis): boolean {
  const handles = diagnosis.handles(pid);
  return handles ? handles.inotify > 0 : name === 'tail' || argv.some((word) => /watch|nodemon/.test(word));
}

function examine(processes: readonly ProcessInfo[], diagnosis: Diagnosis): NonNullable<Still['finding']> {
  const parents = new Set(processes.map(({ ppid }) => ppid));
  const isAsleep = processes.every(({ pid, name }) => name === 'sleep' || parents.has(pid));
  // A container's client is idle while the container, which is its engine's, works or serves.
  const waitsForOthers = processes.some((one) => isWatcher(one, diagnosis) || stopsContainersOnTerm(one));
  const isMeant = isAsleep || waitsForOthers || diagnosis.mayServe(processes.map(({ pid }) => pid));
  for (const [wait, words] of WAITS) {
    const waiter = processes.findLast(({ pid }) => diagnosis.waitsOn(pid) === wait);
    if (waiter) return { isMeant, wait: `, and ${printable(knownName(waiter))} waits on ${words}` };
  }
  return { isMeant, wait: '' };
}

function follow({ elapsed, diagnosis }: Snapshot, { processes }: Turn, before: Still | undefined): Still {
  const pids = processes.map(({ pid }) => pid).join();
  const cpuMs = processes.reduce((total, one) => total + one.cpuMs, 0);
  // A call that is at work costs no further reading.
  if (before && (pids !== before.pids || cpuMs - before.cpuMs > IDLE_CPU_MS))
    return { since: elapsed, pids, cpuMs, bytes: Number.NaN, compareAt: elapsed };
  if (before && elapsed < before.compareAt) return before;
  const moved = processes.flatMap(({ pid }) => diagnosis.bytesMoved(pid) ?? []);
  const bytes = moved.reduce((total, { read, written }) => total + read + written, 0);
  if (bytes !== before?.bytes) return { since: elapsed, pids, cpuMs, bytes, compareAt: elapsed + STALLED_MS };
  const finding = before.finding ?? examine(processes, diagnosis);
  return { ...before, finding, compareAt: finding.isMeant ? elapsed + STALLED_MS : elapsed };
}

function look(snapshot: Snapshot, before: ReadonlyMap<number, Still>): Look<ReadonlyMap<number, Still>> {
  // A call that runs an agent or another call is as busy as that one is.
  const hosts = hostsAmong(snapshot.turns, snapshot.sessions);
  const running = snapshot.turns.filter(
    ({ id, phase, unit, processes }) => phase === 'running' && !unit.isEnding && processes.length > 0 && !hosts.has(id),
  );
  const memory = new Map(running.map((turn) => [turn.serial, follow(snapshot, turn, before.get(turn.serial))]));
  const raised = running.flatMap(({ serial, unit }): Raised[] => {
    const { since, finding } = memory.get(serial) as Still;
    if (!finding || finding.isMeant) return [];
    const message = `${nameOf(unit)} has done nothing for ${formatDuration(snapshot.elapsed - since)}${finding.wait}`;
    const remedy = `If it hangs, interrupt the agent, or stop the command with ${stopCommandFor(unit)}.`;
    return [{ alert: { kind: 'stalled', ...whose(unit), message, remedy } }];
  });
  return { raised, memory };
}

export const stalledGuard: Guard<unknown> = alerting<ReadonlyMap<number, Still>>({
  name: 'against stalled calls',
  everyMs: STALLED_MS / 12,
  initial: new Map(),
  look,
});
