// A shell that becomes the agent hands its children on to it: `sleep 800 & exec claude`, or `claude > >(filter)`.

import { childrenIn, type ProcessInfo, type Table } from '../../engine/table.js';
import { UNKNOWN } from '../../system/reading.js';
import type { ProcessSource } from '../../system/source.js';
import { STANDARD_DESCRIPTORS } from '../../system/streams.js';
import type { Channel, Identity } from '../../system/types.js';

function isStandard({ fd }: Channel): boolean {
  return STANDARD_DESCRIPTORS.some((standard) => standard === fd);
}

/** An agent talks to an MCP server or a hook over a socket or over several pipes. A shell's process substitution has just one pipe. */
function talksToAgent(child: readonly Channel[], agent: readonly Channel[]): boolean {
  const agentsOwn = new Set(agent.filter(isStandard).map(({ end }) => end));
  const held = new Set(agent.map(({ end }) => end).filter((end) => !agentsOwn.has(end)));
  const lines = child.filter((channel) => isStandard(channel) && held.has(channel.farEnd ?? ''));
  return lines.some(({ kind }) => kind === 'socket') || new Set(lines.map(({ end }) => end)).size > 1;
}

/** The pids of the processes that bear the session's marker, and of all above them. */
function markedLines(table: Table, session: string): Set<number> {
  const pids = new Set<number>();
  for (const marked of table.values()) {
    if (marked.env.BERTH_SESSION !== session) continue;
    for (let one = table.get(marked.pid); one && !pids.has(one.pid); one = table.get(one.ppid)) pids.add(one.pid);
  }
  return pids;
}

/** The children that a running agent has when it registers, and that nothing shows it to have started. */
export function findShellJobs(source: ProcessSource, table: Table, agent: Identity, session: string): ProcessInfo[] {
  // A system that can't show this has no exec either, so there every child is the agent's.
  if (!source.channels) return [];
  const ranBy = source.ranProgramBy?.(agent.pid) ?? Number.POSITIVE_INFINITY;
  const marked = markedLines(table, session);
  const doubtful = childrenIn(table, agent).filter(({ pid, start }) => start <= ranBy && !marked.has(pid));
  if (doubtful.length === 0) return [];
  const channels = source.channels([agent, ...doubtful].map(({ pid }) => pid));
  if (channels === UNKNOWN) return doubtful;
  return doubtful.filter(({ pid }) => !talksToAgent(channels.get(pid) ?? [], channels.get(agent.pid) ?? []));
}
