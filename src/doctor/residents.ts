import type { Finding } from '../agents/finding.js';
import type { Overview } from '../base/protocol/messages/listing.js';
import { formatDuration, formatSize } from '../base/text/units.js';
import type { ProcessInfo } from '../engine/table.js';
import { descriptors } from '../system/descriptors.js';
import { stopHint } from '../system/host.js';
import { plural } from '../system/printable.js';
import { shortPath } from '../view/format.js';
import { sum } from '../view/listing.js';
import { LONG_IDLE_MS } from '../view/rows.js';
import { agentNameOf, isDaemon, type Machine } from './machine.js';

function describeClosed(pid: number, who: string, cpuMs: number, command: string): Finding {
  return {
    check: 'closed-terminal',
    level: 'problem',
    pids: [pid],
    message: `${who} still runs, though its terminal has closed. It has used ${formatDuration(cpuMs)} of CPU`,
    remedy: `If you no longer want it, run \`${command}\`.`,
  };
}

export function checkSessions({ trees, sessions }: Overview): Finding[] {
  const findings = sessions
    .filter(({ terminalClosed }) => terminalClosed)
    .map(({ id, pid, agent, cwd, cpuMs }) =>
      describeClosed(pid, `session ${id} (${agent} in ${shortPath(cwd)})`, cpuMs, `berth stop ${id}`),
    );
  const idle = trees.filter(({ idleMs }) => idleMs >= LONG_IDLE_MS).sort((a, b) => b.memory - a.memory);
  if (idle.length === 0) return findings;
  const span = formatDuration(LONG_IDLE_MS);
  const note: Finding = {
    check: 'idle-sessions',
    level: 'note',
    message: `${plural(idle.length, 'tree')} idle for ${span} or more, holding ${formatSize(sum(idle, ({ memory }) => memory))}`,
    items: idle.map(({ id, idleMs, memory }) => `${id}: idle ${formatDuration(idleMs)}, ${formatSize(memory)}`),
    remedy: `List them with \`berth ps --idle ${span}\`, and end those that you are done with by \`berth stop ID\`.`,
  };
  return [...findings, note];
}

/** Agents that have no session. With no supervisor to ask, their variables have to tell. */
export function checkOutsiders(machine: Machine, listing: Overview | undefined): Finding[] {
  const supervised = new Set(listing?.sessions.map(({ pid }) => pid));
  // An agent's launcher, and the copies of itself that it starts, go by its name too.
  const isOutermost = (one: ProcessInfo): boolean => agentNameOf(machine.parentOf(one)) !== agentNameOf(one);
  const agents = machine.all
    .filter((one) => agentNameOf(one) && isOutermost(one) && !isDaemon(one))
    .filter((one) => listing || !one.env.BERTH_STATE)
    .filter((one) => !machine.familyOf(one).some(({ pid }) => supervised.has(pid)));
  const findings = agents
    .filter(({ pid }) => !!descriptors.hasLostTerminal?.(pid))
    .map((one) => describeClosed(one.pid, `${agentNameOf(one)} (pid ${one.pid})`, one.cpuMs, stopHint(one.pid)));
  if (agents.length === 0) return findings;
  const memory = sum([...new Set(agents.flatMap((one) => machine.familyOf(one)))], ({ rss }) => rss);
  const note: Finding = {
    check: 'unsupervised',
    level: 'note',
    pids: agents.map(({ pid }) => pid),
    message: `${plural(agents.length, 'agent')} running unsupervised, holding ${formatSize(memory)}`,
    items: agents.map((one) => machine.describe(one)),
    remedy: 'Quit those that you are done with. Start the others again with `berth run`, or after `berth setup`.',
  };
  return [...findings, note];
}
