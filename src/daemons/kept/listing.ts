import { limitInBytes } from '../../base/config/memory-limit.js';
import { lastLines } from '../../base/log/output-files.js';
import type { KeptUnderName, ListedKept } from '../../base/protocol/messages/kept.js';
import type { ProcessInfo } from '../../engine/table.js';
import { describeEnd, type Ended } from './ended.js';
import { deadlineOf } from './record.js';
import type { KeptEntry, KeptStore } from './store.js';

export function describeKept({ record }: KeptEntry): KeptUnderName {
  const { process: first, session, name, workspace, reason, output } = record;
  return { pid: first.pid, session, name, workspace, reason, output };
}

function listEntry(entry: KeptEntry): ListedKept {
  const { record, family } = entry;
  const { stay, command, caps } = record;
  const total = (amount: (member: ProcessInfo) => number): number => family.reduce((sum, one) => sum + amount(one), 0);
  const deadline = deadlineOf(stay);
  const kind = stay.kind === 'kept-for-workspace' ? 'kept' : stay.kind;
  return {
    ...describeKept(entry),
    pids: family.map(({ pid }) => pid),
    state: record.state === 'stopping' ? 'stopping' : kind,
    until: deadline === undefined ? null : new Date(deadline).toISOString(),
    command,
    startedAt: new Date(record.startedAt).toISOString(),
    memory: total(({ rss }) => rss),
    memoryCap: caps ? limitInBytes(caps.memory) : null,
    tasks: total(({ threads }) => threads),
    cpuMs: total(({ cpuMs }) => cpuMs),
    ports: [],
  };
}

function listEnded({ exit, stoppedBecause, startedAt, endedAt, ...ended }: Ended): ListedKept {
  return {
    ...ended,
    pids: [],
    state: 'ended',
    reason: describeEnd({ exit, stoppedBecause }),
    until: null,
    startedAt: new Date(startedAt).toISOString(),
    endedAt: new Date(endedAt).toISOString(),
    status: typeof exit === 'number' ? exit : null,
    signal: typeof exit === 'string' ? exit : null,
    lastLines: ended.output ? lastLines(ended.output) : [],
    memory: 0,
    memoryCap: null,
    tasks: 0,
    cpuMs: 0,
    ports: [],
  };
}

/** The entries as of the last pass. The client fills in the ports, as it does for sessions. */
export function listKept(store: KeptStore): ListedKept[] {
  return [...store.all.filter(({ family }) => family.length > 0).map(listEntry), ...store.ended.all.map(listEnded)];
}
