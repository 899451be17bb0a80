import type { ListedCall, ListedSession } from '../base/protocol/messages/listing.js';
import { formatDuration, formatSize } from '../base/text/units.js';
import { plural } from '../system/printable.js';
import { ageOf } from './format.js';
import { familiarName, processBranches, processLabel, serverBranches } from './process-rows.js';
import type { Branch, Row, RowOptions, State } from './tree.js';

/** A server's name that comes later in a command than this many words is easily cut off. */
const WORDS_SEEN = 2;

function callState({ state, status, capped, hold, ports }: ListedCall): State {
  if (capped) return { state: 'capped', tone: 'bad' };
  if (hold && state !== 'finished') return { state: hold.state, tone: 'accent' };
  // Green is for work, which a column of dev servers would drown.
  if (state === 'running') return { state, tone: ports.length > 0 ? 'plain' : 'good' };
  if (state === 'background') return { state, tone: 'accent' };
  return { state: status === null ? 'ended' : `exit ${status}`, tone: 'faint' };
}

/** A call that returned at once may have ended unseen, and is then known by what it left. */
function commandOf({ command, processes: [first] }: ListedCall): string {
  return command ?? (first ? processLabel(first) : '(a short call)');
}

/** The name of a call's one server goes first, as in `vite $ npm run dev`, unless the command begins with it. */
function textForPerson(call: ListedCall): string {
  const command = commandOf(call);
  const [server, ...others] = call.processes.filter(({ ports }) => ports.length > 0);
  if (!server || others.length > 0) return `$ ${command}`;
  const name = familiarName(server);
  if (call.command === null) return name;
  return command.split(' ', WORDS_SEEN).includes(name) ? `$ ${command}` : `${name} $ ${command}`;
}

export function callBranch(session: ListedSession, call: ListedCall, options: RowOptions): Branch {
  const { id, cpuMs, ports, peakMemory, peakTasks, processes, hold } = call;
  const live = call.state !== 'finished';
  const text = options.reader === 'person' ? textForPerson(call) : `$ ${commandOf(call)}`;
  const peak = peakMemory === null ? '' : `, peak ${formatSize(peakMemory)} and ${plural(peakTasks ?? 0, 'task')}`;
  const held = hold ? `${hold.state} for ${formatDuration(ageOf(hold.since))}: ${hold.reason}; ` : '';
  const stop = live ? { id, subject: `call ${id} (${commandOf(call)})` } : undefined;
  const pids = new Set(processes.map(({ pid }) => pid));
  const row: Row = {
    ...{ kind: 'call', id, cpuMs, ports, peakMemory, peakTasks, stop, ...callState(call) },
    ...(live && { memory: call.memory, tasks: call.tasks, cap: session.limits.callMemory }),
    text: hold ? `${text} (${hold.reason})` : text,
    ageMs: call.state === 'background' ? ageOf(call.startedAt) : call.durationMs,
    keep: processes.filter(({ ppid }) => !pids.has(ppid)).map(({ pid }) => pid),
    detail: `${held}call ${id}, CPU ${formatDuration(cpuMs)}${peak}`,
  };
  const limit = options.processes(id);
  if (limit > 0) return { row, children: processBranches(processes, id, limit, stop) };
  // Several servers of one call get a row each, so that it is clear which port is whose.
  const servers = serverBranches(processes, stop);
  return servers.length > 1 ? { row: { ...row, ports: [] }, children: servers } : { row, children: [] };
}
