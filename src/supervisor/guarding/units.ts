// Sorts the processes of one survey into units. This is the one place that groups them by call.
import { isFixed, OFF } from '../../base/config/memory-limit.js';
import type { KeptEntry } from '../../daemons/kept/store.js';
import type { Survey } from '../../engine/census.js';
import { sessionOwner } from '../../engine/owner.js';
import { oldestFirst, type ProcessInfo } from '../../engine/table.js';
import type { Unit } from '../../engine/unit.js';
import type { Call } from '../../sessions/calls/calls.js';
import { recordForCall } from '../../sessions/live-limits.js';
import type { SessionsAndKept } from '../../sessions/parts.js';
import { callId, type Session } from '../../sessions/session.js';
import { sameProcess } from '../../system/processes.js';

/** A session's calls, and then its MCP servers and hooks. Wrappers and the agent's starter are in no unit. */
function groupsIn({ record, calls }: Session, { judgement }: Survey): { call?: Call; processes: ProcessInfo[] }[] {
  const ofCalls = new Map([...calls.all].map(([number, call]) => [number, { call, processes: [] as ProcessInfo[] }]));
  /** The family of each of those, under the pid of every process in it, where that one's children find it. */
  const families = new Map<number, ProcessInfo[]>();
  const members = judgement.membersOf(record.id).sort((a, b) => oldestFirst(a.process, b.process));
  for (const { process: member, call } of members) {
    if (sameProcess(member, record.starter)) continue;
    if (call === undefined) {
      const family = families.get(member.ppid) ?? [];
      family.push(member);
      families.set(member.pid, family);
    } else if (!sameProcess(member, calls.all.get(call)?.wrapper)) ofCalls.get(call)?.processes.push(member);
  }
  return [...ofCalls.values(), ...[...new Set(families.values())].map((processes) => ({ processes }))];
}

/**
 * A command that is no agent is itself the work, so a limit that the user has set on its tree covers it too. One that is
 * nested in a tree is taken for an agent that Berth does not know.
 */
function commandOf({ record }: Session, { table }: Survey): { call?: Call; processes: ProcessInfo[] }[] {
  const { id, tree, kind, state, agent, caps, flags } = record;
  if (kind !== 'generic' || tree !== id || state !== 'running') return [];
  const own = table.get(agent.pid);
  const isLimited = isFixed(caps.treeMemory) || flags.treeTasks !== undefined;
  return own && isLimited && sameProcess(own, agent) ? [{ processes: [own] }] : [];
}

function unitsInSession({ engine }: SessionsAndKept, session: Session, survey: Survey, totalMemory: number): Unit[] {
  const { enforcer, source } = engine;
  return [...groupsIn(session, survey), ...commandOf(session, survey)].map(({ call, processes }): Unit => {
    const record = recordForCall(session.record, call);
    const owner = sessionOwner(record.id, call?.number);
    const [first] = processes;
    const isCommand = sameProcess(first, record.agent);
    return {
      id: call ? callId(session, call.number) : `${record.id}/${first?.pid}`,
      owner,
      session: record,
      call: call?.number,
      agent: record.kind,
      workspace: record.workspace,
      startedAt: call?.startedAt ?? source.startedAt(first?.start ?? 0),
      wrapper: call?.wrapper,
      command: call?.command,
      processes,
      isCommand,
      isGuarded: !isCommand && ![record.caps.callMemory, record.caps.treeMemory, totalMemory].includes(OFF),
      breached: !!call?.breach,
      stopping: enforcer.isStoppingAtLimit(owner, first),
      isEnding: !!call?.breach || record.state === 'stopping' || enforcer.isStopping(owner),
    };
  });
}

function unitOfLeftover(
  { engine: { enforcer } }: SessionsAndKept,
  { record, family }: KeptEntry,
  totalMemory: number,
): Unit {
  const owner = { kind: 'kept', mark: record.mark } as const;
  return {
    id: `kept/${record.mark}`,
    owner,
    session: undefined,
    call: undefined,
    agent: undefined,
    workspace: record.workspace,
    startedAt: record.startedAt,
    keptName: record.name,
    processes: family,
    isGuarded: record.caps?.memory !== OFF && totalMemory !== OFF,
    breached: false,
    stopping: enforcer.isStoppingAtLimit(owner),
    isEnding: enforcer.isStopping(owner),
  };
}

/** What was kept on request has no caps, but may not fill the machine. Only what was spared is under no guard. */
export function guardedLeftovers({ kept }: SessionsAndKept): KeptEntry[] {
  return kept.all.filter(({ record }) => record.stay.kind !== 'spared');
}

export function unitsIn(parts: SessionsAndKept, survey: Survey, totalMemory: number): Unit[] {
  return [
    ...parts.store.all.flatMap((session) => unitsInSession(parts, session, survey, totalMemory)),
    ...guardedLeftovers(parts).map((entry) => unitOfLeftover(parts, entry, totalMemory)),
  ];
}
