import type { Overview, ShownSession } from '../base/protocol/messages/listing.js';
import { plural } from '../system/printable.js';
import { callBranch } from './call-rows.js';
import { ageOf, folderName, shortPath } from './format.js';
import { brokerRow, containerRow, fileRows, keptContainerRow, keptRow } from './leaf-rows.js';
import { addUp, familyOf } from './listing.js';
import { processBranch, processBranches, serverBranches } from './process-rows.js';
import { sessionState } from './session-state.js';
import { type Branch, flatten, type Order, type Row, type RowOptions, wrapPorts } from './tree.js';

export const LONG_IDLE_MS: number = 30 * 60_000;

export const ORDERS: Record<Order, (row: Row, session: ShownSession) => number> = {
  // Each row's age is from a reading of the clock of its own, by which two sessions could change places.
  age: (_, { startedAt }): number => -Date.parse(startedAt),
  memory: (row): number => row.memory ?? 0,
  idle: (row): number => row.idleMs ?? 0,
};

function sessionDetail({ id, pid, protection, cwd, branch, pane, port }: ShownSession): string {
  const extras = [branch && `on ${branch}`, pane && `pane ${pane}`, port && `ports from ${port}`].filter(Boolean);
  return [`session ${id}`, `pid ${pid}`, `${protection} caps`, `in ${shortPath(cwd)}`, ...extras].join(', ');
}

/** Any other command is known only by its words, and may itself be the server that the user wants. */
function isKnownAgent({ agent }: ShownSession): boolean {
  return agent !== 'generic';
}

/** A person sees each port once, on the row of its server. An agent's own ports serve only its UI. */
function extrasForPerson(session: ShownSession, parent: ShownSession | undefined): Partial<Row> {
  const { workspace, branch, pane, port, calls, processes, activitySince } = session;
  const below = new Set([...calls, ...processes].flatMap(({ ports }) => ports));
  return {
    ports: isKnownAgent(session) ? [] : session.ports.filter((one) => !below.has(one)),
    ...(workspace !== parent?.workspace && { branch: branch ?? undefined, firstPort: port }),
    ...(pane !== parent?.pane && { pane: pane ?? undefined }),
    ...(activitySince && { idleMs: ageOf(activitySince) }),
  };
}

/** A session's figures include those of the sessions nested in it, since stopping it would free them too. */
function sessionRow(listing: Overview, session: ShownSession, options: RowOptions): Row {
  const { id, pid, command, workspace, limits } = session;
  const { sessions, memory, tasks, cpuMs, ports, idleMs } = addUp(id, familyOf(listing, session));
  const wholeCommand = command.replace(/^\S*[\\/](?=\S)/, '') || session.agent;
  const place = session.name ? `${folderName(workspace)} (${session.name})` : folderName(workspace);
  const fullText = `${place}: ${wholeCommand}`;
  const isBare = options.reader === 'person' && isKnownAgent(session);
  const text = isBare ? `${place}: ${session.agent}` : fullText;
  const nested = sessions.length > 1 ? ` and ${plural(sessions.length - 1, 'nested session')}` : '';
  const parent = listing.sessions.find((one) => one.id === session.parent);
  return {
    ...{ kind: 'session', id, pid, text, memory, tasks, cpuMs, ports, idleMs, ageMs: ageOf(session.startedAt) },
    ...sessionState(session, idleMs, options),
    ...(options.reader === 'person' && extrasForPerson(session, parent)),
    cap: session.tree === id ? limits.treeMemory : undefined,
    stop: { id, subject: `session ${id}${nested} (${text})` },
    keep: session.parent ? [pid] : [],
    detail: sessionDetail(session),
    fullText,
    essential: isBare ? text : `${place}: ${wholeCommand.split(' ', 1)[0]}`,
  };
}

function sessionBranch(listing: Overview, session: ShownSession, options: RowOptions): Branch {
  const { id, processes } = session;
  const limit = options.processes(id);
  const isOwn = (item: { session: string | null }): boolean => item.session === id;
  const calls = session.calls.filter(({ state }) => state !== 'finished' || options.finished(session));
  const kept = listing.kept.filter(isOwn);
  const spared = session.spared.filter((process) => !kept.some(({ pids }) => pids.includes(process.pid)));
  const leaves = [
    ...kept.map(keptRow),
    ...(listing.containers ?? []).filter(isOwn).map(containerRow),
    ...fileRows((listing.filesInMemory ?? []).filter(isOwn), limit),
  ];
  const children = [
    ...calls.map((call) => callBranch(session, call, options)),
    ...(limit > 0 ? processBranches(processes, id, limit) : serverBranches(processes)),
    ...spared.map((process) => processBranch(process, undefined)),
    ...leaves.map((row) => ({ row, children: [] })),
    ...listing.sessions.filter(({ parent }) => parent === id).map((child) => sessionBranch(listing, child, options)),
  ];
  return { row: sessionRow(listing, session, options), children };
}

export function rowsOf(listing: Overview, options: RowOptions): Row[] {
  const { sessions, brokers, kept, containers = [], filesInMemory = [] } = listing;
  const ids = new Set(sessions.map(({ id }) => id));
  const rank = ORDERS[options.order];
  const trees = sessions
    .filter(({ parent }) => parent === null || !ids.has(parent))
    .map((root) => ({ ...sessionBranch(listing, root, options), root }))
    .sort((a, b) => rank(b.row, b.root) - rank(a.row, a.root));
  const orphansLast = brokers.toSorted((a, b) => Number(a.origin === 'orphan') - Number(b.origin === 'orphan'));
  const hasNoSession = ({ session }: { session: string | null }): boolean => session === null || !ids.has(session);
  const leftFiles = filesInMemory.filter(hasNoSession);
  // The row of the largest file opens into one for each, as a session's row does for its own files.
  const filesListed = options.processes(fileRows(leftFiles, 1)[0]?.id ?? '');
  const rows = [
    ...flatten(trees),
    ...kept.filter(hasNoSession).map(keptRow),
    ...containers.filter(hasNoSession).map(keptContainerRow),
    ...fileRows(leftFiles, filesListed),
    ...orphansLast.map(brokerRow),
  ];
  return options.reader === 'person' ? rows.flatMap(wrapPorts) : rows;
}
