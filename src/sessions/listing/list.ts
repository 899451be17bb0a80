import { capsInBytes } from '../../base/config/memory-limit.js';
import type { ListedCall, ListedProcess, ListedSession } from '../../base/protocol/messages/listing.js';
import { knownName } from '../../engine/names.js';
import { namesOf } from '../../engine/spare.js';
import type { ProcessInfo } from '../../engine/table.js';
import { descriptors } from '../../system/descriptors.js';
import { processes, sameProcess } from '../../system/processes.js';
import type { Call } from '../calls/calls.js';
import type { SessionControl } from '../parts.js';
import { callId, type Session } from '../session.js';
import { reportedActivity } from './activity.js';

function listProcess(process: ProcessInfo): ListedProcess {
  const { pid, ppid, name, argv, start, rss, threads, cpuMs } = process;
  const script = (argv.length > 1 && namesOf(process)[2]?.slice(0, 60)) || null;
  const startedAt = new Date(processes.startedAt(start)).toISOString();
  const knownAs = knownName(process);
  return { pid, ppid, name, script, knownAs, startedAt, memory: rss, tasks: threads, cpuMs, ports: [] };
}

function listCall(session: Session, call: Call, members: ProcessInfo[]): ListedCall {
  const sampled = call.peakTasks > 0;
  const live = members.filter((member) => !sameProcess(member, call.wrapper));
  return {
    id: callId(session, call.number),
    state: call.wrapper ? 'running' : live.length > 0 ? 'background' : 'finished',
    command: call.shownCommand ?? null,
    status: call.status ?? null,
    startedAt: new Date(call.startedAt).toISOString(),
    durationMs: Math.max(0, Math.round((call.endedAt ?? Date.now()) - call.startedAt)),
    cpuMs: call.cpuMs,
    memory: live.length > 0 ? call.memory : 0,
    tasks: live.length > 0 ? call.tasks : 0,
    peakMemory: sampled ? call.peakMemory : null,
    peakTasks: sampled ? call.peakTasks : null,
    capped: !!call.breach || !!call.filledDisk,
    ...(call.hold && { hold: call.hold }),
    ports: [],
    processes: live.map(listProcess),
  };
}

function readTmux(agentPid: number): ListedSession['tmux'] {
  const { TMUX = '', TMUX_PANE: pane = '' } = processes.environment(agentPid, ['TMUX', 'TMUX_PANE']);
  // The socket's path is followed by the server's pid and a session's number.
  const socket = /^(.+),\d+,-?\d+$/.exec(TMUX)?.[1];
  return socket && /^%\d+$/.test(pane) ? { pane, socket } : null;
}

/** A session as of the last pass. The client fills in the ports, so that finding them never delays the watchdog. */
export function listSession(parts: SessionControl, session: Session): ListedSession {
  const { engine, store, containment } = parts;
  const { record } = session;
  const { table, judgement } = engine.census.latest;
  const members = judgement.membersOf(record.id);
  const inCall = (number: number | undefined): ProcessInfo[] =>
    members.filter(({ call }) => call === number).map(({ process }) => process);
  const owned = judgement
    .verdictsOf(record.id)
    .filter(({ role }) => role === 'agent' || role === 'member')
    .map(({ process }) => process);
  const agent = table.get(record.agent.pid);
  const isAgentAlive = sameProcess(agent, record.agent);
  return {
    id: record.id,
    tree: record.tree,
    parent: store.parentOf(session)?.record.id ?? null,
    agent: record.kind,
    name: record.name,
    pid: record.agent.pid,
    state: record.state,
    command: session.shownCommand ?? record.command,
    cwd: record.cwd,
    workspace: record.workspace,
    port: record.ports?.first,
    startedAt: new Date(record.startedAt).toISOString(),
    idleMs: Math.max(0, Math.round(Date.now() - session.activeAt)),
    terminalClosed: isAgentAlive && !!descriptors.hasLostTerminal?.(record.agent.pid),
    suspended: isAgentAlive && !!agent?.stopped,
    agentIdleMs: Math.max(0, Math.round(Date.now() - session.agentActiveAt)),
    tmux: isAgentAlive ? readTmux(record.agent.pid) : null,
    reported: reportedActivity(parts, session),
    protection: containment.levelOf(record),
    limits: capsInBytes(record.caps),
    memory: owned.reduce((total, { rss }) => total + rss, 0),
    tasks: owned.reduce((total, { threads }) => total + threads, 0),
    cpuMs: owned.reduce((total, { cpuMs }) => total + cpuMs, 0),
    ports: [],
    calls: [
      ...session.finished.map((call) => listCall(session, call, [])),
      ...[...session.calls.all.values()].map((call) => listCall(session, call, inCall(call.number))),
    ],
    processes: inCall(undefined).map(listProcess),
    spared: record.kept.flatMap(({ pid, why }) => {
      const process = table.get(pid);
      return process && why ? [{ ...listProcess(process), reason: why }] : [];
    }),
  };
}
