import type { ListedContainer, Overview } from '../base/protocol/messages/listing.js';
import { knownName } from '../engine/names.js';
import { BerthError } from '../system/errors.js';
import { stopHint } from '../system/host.js';
import { shellQuote } from '../system/printable.js';
import { lineage, listedPids, processes } from '../system/processes.js';
import { UNKNOWN } from '../system/reading.js';
import { listeningPorts } from '../system/sockets.js';
import { shortPath } from './format.js';
import { processesOf } from './listing.js';
import { processLabel } from './process-rows.js';

export interface PortOwner {
  pid: number;
  name: string;
  /** Null for a process that Berth will not stop with any session. */
  session: string | null;
  call: string | null;
  broker: string | null;
  /** The name of the kept, lingering, finishing or spared process that it goes with. */
  kept: string | null;
  /** The whole answer, for a person. */
  message: string;
}

export interface PortAnswer {
  port: number;
  listening: boolean;
  /** Empty, though something listens, if that is another user's. */
  owners: PortOwner[];
  /** The session's container that publishes the port. The owners are then its engine's processes. */
  container?: ListedContainer;
}

function ownerOf({ sessions, brokers, kept }: Overview, pid: number): PortOwner {
  const session = sessions.find((one) => one.pid === pid || processesOf(one).some((process) => process.pid === pid));
  const listed = session && processesOf(session).find((process) => process.pid === pid);
  const name = processes.stat(pid)?.name ?? listed?.name ?? '';
  const who = `${listed ? processLabel(listed) : knownName({ name, argv: processes.argv(pid) })} (pid ${pid})`;
  const nobody = { pid, name, session: null, call: null, broker: null, kept: null };
  const broker = brokers.find((one) => lineage(pid).some((ancestor) => ancestor.pid === one.pid));
  if (broker) {
    const message = `${who}, of broker ${broker.name} in ${shortPath(broker.workspace)}. Stop it with \`berth broker stop ${broker.pid}\`.`;
    return { ...nobody, broker: broker.name, message };
  }
  const entry = kept.find(({ pids }) => pids.includes(pid));
  // An agent that runs under an entry answers for its own ports.
  if (entry && (!session || session.spared.some((process) => process.pid === pid))) {
    const isJob = entry.state === 'spared' && entry.pid !== pid;
    const next = isJob ? stopHint(pid) : `berth stop ${shellQuote(entry.name)}`;
    const message = `${who}, of ${entry.name} in ${shortPath(entry.workspace)}: ${entry.reason}. Stop it with \`${next}\`.`;
    return { ...nobody, kept: entry.name, message };
  }
  if (!session)
    return { ...nobody, message: `${who}, which belongs to no session. Stop it with \`${stopHint(pid)}\`.` };
  const where = `session ${session.id} (${session.agent} in ${shortPath(session.cwd)})`;
  const spared = session.spared.find((process) => process.pid === pid);
  if (spared) {
    return {
      ...nobody,
      message: `${who}, which outlives ${where}: ${spared.reason}. Stop it with \`${stopHint(pid)}\`.`,
    };
  }
  const call = session.calls.find((one) => one.processes.some((process) => process.pid === pid));
  const role = call
    ? `started by ${call.command ? `\`${call.command}\`` : 'a call'} in`
    : `${session.pid === pid ? 'the agent' : 'a helper'} of`;
  const next = `Stop the ${call ? 'call' : 'session'} with \`berth stop ${call?.id ?? session.id}\`.`;
  return { ...nobody, session: session.id, call: call?.id ?? null, message: `${who}, ${role} ${where}. ${next}` };
}

/** Looks at every process that the user can see, since a port in the way is often not a session's. */
export function findPortOwners(listing: Overview, port: number): PortAnswer {
  const found = listeningPorts(listedPids(), port);
  if (found === UNKNOWN) throw new BerthError('unavailable', 'the system did not say who listens. Run `berth doctor`.');
  const { all, byPid } = found;
  const owners = [...byPid.keys()].map((pid) => ownerOf(listing, pid));
  // An engine can publish a port by firewall rules alone, with no process that listens.
  const container = listing.containers?.find(({ ports }) => ports.includes(port));
  return { port, listening: all.has(port) || !!container, owners, container };
}

export function describeContainer({ name, image, session, workspace }: ListedContainer): string {
  const origin = `started by session ${session} in ${shortPath(workspace)}`;
  return `container ${name} (${image}), ${origin}. Stop it with \`berth stop ${shellQuote(name)}\`.`;
}
