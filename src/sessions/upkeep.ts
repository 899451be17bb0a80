import { describeBreach } from '../limits/breach.js';
import { removeGroup } from '../limits/cgroup/files.js';
import { sameProcess } from '../platform/processes.js';
import { plural, printable } from '../text/printable.js';
import { formatDuration, formatSize } from '../text/units.js';
import type { Call } from './calls.js';
import type { Reaper } from './reaper.js';
import type { Registry } from './registry.js';
import { callId, firstTime, membersOf, type Session } from './session.js';

const FINISHED_CALLS_LISTED = 5;
const ACTIVITY_WINDOW_MS = 10_000;
/** An agent's terminal UI uses a little CPU even when nobody is there. */
const WORKING_CPU_SHARE = 0.05;

/** Stops one call, and the agents that it started. */
export function stopCall(
  registry: Registry,
  reaper: Reaper,
  session: Session,
  call: number,
  reason: string,
): ReturnType<Reaper['stop']> {
  for (const child of registry.children(session)) {
    if (child.record.parent?.call === call) registry.apply(child, 'stop', `the call that started it was stopped`);
  }
  return reaper.stop({ session, call, reason });
}

function reportBreach(registry: Registry, session: Session, call: Call): void {
  if (!call.breach) return;
  const id = callId(session, call.number);
  if (!call.logged) {
    const message = `capped ${call.command ?? `call ${id}`}: ${describeBreach(call.breach)}`;
    registry.log({
      event: 'capped',
      session: session.record.id,
      call: id,
      command: call.command,
      ...call.breach,
      message,
    });
    call.logged = true;
  }
  if (call.told || call.wrapper) return;
  const which = call.command ? ` (${printable(call.command.slice(0, 60))})` : '';
  session.calls.leaveNotice(`a background process of an earlier command${which}`, call.breach);
  call.told = true;
}

function retire(registry: Registry, session: Session, call: Call): void {
  const { number, command = null, status = null, cpuMs } = call;
  // The watchdog never sampled a call that ended between two looks.
  const [peakMemory, peakTasks] = call.peakTasks > 0 ? [call.peakMemory, call.peakTasks] : [null, null];
  const durationMs = Math.max(0, Math.round((call.endedAt ?? Date.now()) - call.startedAt));
  const peaks = peakMemory === null ? '' : `, peak ${formatSize(peakMemory)} and ${plural(call.peakTasks, 'task')}`;
  const ending = status === null ? 'was ended' : `exited with ${status}`;
  const message = `${command ?? 'a short call'} ${ending} after ${formatDuration(durationMs)}, CPU ${formatDuration(cpuMs)}${peaks}`;
  const account = { command, status, durationMs, cpuMs, peakMemory, peakTasks };
  registry.log({ event: 'call', session: session.record.id, call: callId(session, number), ...account, message });
  session.calls.remove(call);
  session.finished = [...session.finished.slice(1 - FINISHED_CALLS_LISTED), call];
  const groups = registry.groupsOf(session);
  if (groups) removeGroup(groups.call(session.record, number));
}

/** Follows up each call after a survey: stops an interrupted one, tells of a cap, and accounts for one that is over. */
export function tendCalls(registry: Registry, reaper: Reaper, session: Session): void {
  const occupied = new Set(membersOf(session).map(({ call }) => call));
  const over = session.record.state === 'ended';
  for (const call of session.calls.all.values()) {
    if (call.sighting) call.command = registry.describe(call.sighting) || undefined;
    call.sighting = undefined;
    session.activeAt = Math.max(session.activeAt, call.endedAt ?? Date.now());
    reportBreach(registry, session, call);
    if (call.interrupted && session.record.state === 'running') {
      void stopCall(registry, reaper, session, call.number, 'the agent stopped the call that started it');
    }
    call.interrupted = false;
    const idle = call.endedAt !== undefined && !occupied.has(call.number) && !reaper.covers(session, call.number);
    if (idle || over) retire(registry, session, call);
  }
}

/** Follows up the processes that no call started, and remembers those that only ancestry proves. */
export function tendProcesses(registry: Registry, session: Session): void {
  const { record, profile } = session;
  const members = membersOf(session);
  const unmarked = members.filter(({ proof }) => proof === 'ancestry' || proof === 'marker');
  record.known = unmarked.map(({ process: { pid, start }, call }) => ({ pid, start, call }));
  if (record.state !== 'running') return;

  const groups = registry.groupsOf(session);
  for (const { process, call } of members) {
    if (call !== 0 || sameProcess(process, record.starter)) continue;
    if (groups && process.cgroup?.endsWith(`/agents/session-${record.id}`)) {
      groups.move(process, groups.call(record, 0));
      registry.table.forget(process.pid);
    }
    const gap = profile.gap?.(process, record.agent.pid);
    if (gap && firstTime(session, gap)) {
      session.report.notices.push(gap);
      registry.log({ event: 'problem', session: record.id, message: gap });
    }
  }

  const now = Date.now();
  const cpuMs = registry.processes.get(record.agent.pid)?.cpuMs;
  const { at, cpuMs: before } = session.sample;
  if (cpuMs === undefined || now - at < ACTIVITY_WINDOW_MS) return;
  if (at > 0 && cpuMs - before > WORKING_CPU_SHARE * (now - at)) session.activeAt = now;
  session.sample = { at: now, cpuMs };
}
