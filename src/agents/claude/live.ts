import { join } from 'node:path';
import { readJson } from '../../base/store/files.js';
import { listIfPresent, readText } from '../../system/files.js';
import { processes } from '../../system/processes.js';
import { UNKNOWN } from '../../system/reading.js';
import { notesDirectory, sessionsRoot } from './layout.js';
import { mayBeAlive, readWatch } from './reload.js';
import { AGENT_NAME } from './settings.js';

export interface Live {
  /** Conversations that a process has open, or might have. */
  ids: Set<string>;
  pids: Set<number>;
}

/** CONFIG/sessions/PID.json, which Claude Code keeps for each of its processes. */
type ProcessRecord = { pid: number; pidDomain?: unknown; sessionId?: unknown };

/** From Claude Code's own records, which cover sessions that Berth never saw, and from Berth's notes. */
export function findLive(config: string): Live {
  const live: Live = { ids: new Set(), pids: new Set() };
  const add = (pid: number, ...ids: unknown[]): void => {
    live.pids.add(pid);
    for (const id of ids) if (typeof id === 'string') live.ids.add(id);
  };
  for (const name of list(join(config, 'sessions'), '.json')) {
    const record = readJson<ProcessRecord>(join(config, 'sessions', `${name}.json`));
    if (record && !hasEnded(record)) add(record.pid, record.sessionId);
  }
  const root = sessionsRoot(config);
  for (const id of list(notesDirectory(root), '.reload')) {
    const watch = readWatch(join(root, id));
    if (watch && mayBeAlive(watch)) add(watch.agent.pid, id, watch.writtenUnder);
  }
  return live;
}

/** Whether a Claude Code is running whose conversation is unknown, as an old version's is. */
export function hasUnrecorded({ pids }: Live): boolean {
  // A launcher has its agent's name.
  const known = new Set([...pids].flatMap((pid) => [pid, processes.stat(pid)?.ppid]));
  const all = processes.pids();
  return all === UNKNOWN || all.some((pid) => !known.has(pid) && AGENT_NAME.test(processes.stat(pid)?.name ?? ''));
}

function hasEnded({ pid, pidDomain }: ProcessRecord): boolean {
  if (!Number.isInteger(pid) || pid <= 0) return false;
  const [, machine, namespace] = /^linux:(\w*):(pid:\[\d+\])$/.exec(String(pidDomain)) ?? [];
  const ownMachine = readText('/etc/machine-id')?.trim() || machine;
  if (namespace && (machine !== ownMachine || !processes.realm().includes(namespace))) return false;
  return !processes.stat(pid) && processes.gone(pid);
}

function list(directory: string, suffix: string): string[] {
  const names = listIfPresent(directory);
  return names.filter((name) => name.endsWith(suffix)).map((name) => name.slice(0, -suffix.length));
}
