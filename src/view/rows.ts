import { basename } from 'node:path';
import type { ListedCall, ListedProcess, ListedSession, Overview } from '../client/messages/listing.js';
import { plural } from '../text/printable.js';
import { formatDuration, formatSize } from '../text/units.js';
import { brokerRow } from './broker-rows.js';
import { shortPath, type Tone } from './format.js';
import { keptRow } from './kept-rows.js';
import { addUp, sum } from './listing.js';
import { type Branch, flatten, type Row } from './tree.js';

export const LONG_IDLE_MS: number = 30 * 60_000;
/** A shorter pause is only the model thinking. */
const PAUSE_MS = 60_000;

export const ORDERS = {
  age: (row: Row): number => row.ageMs,
  memory: (row: Row): number => row.memory ?? 0,
  idle: (row: Row): number => row.idleMs ?? 0,
} as const;
export type Order = keyof typeof ORDERS;

export interface RowOptions {
  order: Order;
  longIdleMs: number;
  /** Whether to list the session's last few calls that have left nothing running. */
  finished(session: ListedSession): boolean;
  /** How many processes to list under the session or call with this id. */
  processes(id: string): number;
}

export function processLabel({ name, script }: Pick<ListedProcess, 'name' | 'script'>): string {
  return script && !script.startsWith(name) ? `${name} ${script}` : (script ?? name);
}

function ageOf(startedAt: string): number {
  return Date.now() - Date.parse(startedAt);
}

function processBranch(process: ListedProcess & { reason?: string }, stop: Row['stop']): Branch {
  const { pid, memory, tasks, cpuMs, ports, reason } = process;
  const text = processLabel(process);
  const row: Row = {
    ...{ kind: 'process', id: String(pid), pid, text, memory, tasks, cpuMs, ports, ageMs: ageOf(process.startedAt) },
    ...{ state: reason ? 'kept' : '', tone: 'good', stop, keep: reason ? [] : [pid] },
    detail: `pid ${pid}${reason ? `, outlives the session: ${reason}` : `, child of ${process.ppid}`}`,
  };
  return { row, children: [] };
}

/** Past the limit, the listeners and the largest stay, and one row stands for the rest. */
function processBranches(all: readonly ListedProcess[], owner: string, limit: number, stop?: Row['stop']): Branch[] {
  if (limit === 0) return [];
  const ranked = [...all].sort((a, b) => b.ports.length - a.ports.length || b.memory - a.memory);
  const rest = new Set(all.length > limit ? ranked.slice(limit - 1) : []);
  const branches = all.filter((one) => !rest.has(one)).map((one) => processBranch(one, stop));
  if (rest.size === 0) return branches;
  const [memory, tasks] = [sum([...rest], (one) => one.memory), sum([...rest], (one) => one.tasks)];
  const text = `and ${rest.size} more`;
  const row: Row = { kind: 'rest', id: `${owner}+`, text, memory, tasks, ports: [], ageMs: 0, detail: '' };
  return [...branches, { row, children: [] }];
}

function callState({ state, status, capped }: ListedCall): { state: string; tone: Tone } {
  if (capped) return { state: 'capped', tone: 'bad' };
  if (state === 'running') return { state, tone: 'good' };
  if (state === 'background') return { state, tone: 'accent' };
  return { state: status === null ? 'ended' : `exit ${status}`, tone: 'faint' };
}

function callBranch(session: ListedSession, call: ListedCall, options: RowOptions): Branch {
  const { id, cpuMs, ports, peakMemory, peakTasks, processes } = call;
  const live = call.state !== 'finished';
  // A call that returned at once may have ended unseen, and is then known by what it left.
  const text = call.command ?? (processes[0] ? processLabel(processes[0]) : '(a short call)');
  const peak = peakMemory === null ? '' : `, peak ${formatSize(peakMemory)} and ${plural(peakTasks ?? 0, 'task')}`;
  const stop = live ? { id, subject: `call ${id} (${text})` } : undefined;
  const pids = new Set(processes.map(({ pid }) => pid));
  const row: Row = {
    ...{ kind: 'call', id, text: `$ ${text}`, cpuMs, ports, peakMemory, peakTasks, stop, ...callState(call) },
    ...(live && { memory: call.memory, tasks: call.tasks, cap: session.limits.callMemory }),
    ageMs: call.state === 'background' ? ageOf(call.startedAt) : call.durationMs,
    keep: processes.filter(({ ppid }) => !pids.has(ppid)).map(({ pid }) => pid),
    detail: `call ${id}, CPU ${formatDuration(cpuMs)}${peak}`,
  };
  return { row, children: processBranches(processes, id, options.processes(id), stop) };
}

function sessionState(session: ListedSession, idleMs: number, longIdleMs: number): { state: string; tone: Tone } {
  if (session.state !== 'running') return { state: session.state, tone: 'warning' };
  if (session.terminalClosed) return { state: 'no terminal', tone: 'bad' };
  if (idleMs >= longIdleMs) return { state: `IDLE ${formatDuration(idleMs)}`, tone: 'warning' };
  return idleMs < PAUSE_MS
    ? { state: 'active', tone: 'good' }
    : { state: `idle ${formatDuration(idleMs)}`, tone: 'faint' };
}

/** A session's figures include those of the sessions nested in it, since stopping it would free them too. */
function sessionBranch(listing: Overview, session: ListedSession, options: RowOptions): Branch {
  const { id, pid, command, workspace, limits } = session;
  const below = (one: ListedSession): ListedSession[] => listing.sessions.filter(({ parent }) => parent === one.id);
  const family = (one: ListedSession): ListedSession[] => [one, ...below(one).flatMap(family)];
  const { sessions, memory, tasks, cpuMs, ports, idleMs } = addUp(id, family(session));
  const text = `${basename(workspace) || workspace}: ${command.replace(/^\S*[\\/](?=\S)/, '') || session.agent}`;
  const nested = sessions.length > 1 ? ` and ${plural(sessions.length - 1, 'nested session')}` : '';
  const row: Row = {
    ...{ kind: 'session', id, pid, text, memory, tasks, cpuMs, ports, idleMs, ageMs: ageOf(session.startedAt) },
    ...sessionState(session, idleMs, options.longIdleMs),
    cap: session.tree === id ? limits.treeMemory : undefined,
    stop: { id, subject: `session ${id}${nested} (${text})` },
    keep: session.parent ? [pid] : [],
    detail: `session ${id}, pid ${pid}, ${session.protection} caps, in ${shortPath(session.cwd)}`,
  };
  const calls = session.calls.filter(({ state }) => state !== 'finished' || options.finished(session));
  const kept = listing.kept.filter((entry) => entry.session === id);
  const spared = session.spared.filter((process) => !kept.some(({ pids }) => pids.includes(process.pid)));
  const children = [
    ...calls.map((call) => callBranch(session, call, options)),
    ...processBranches(session.processes, id, options.processes(id)),
    ...spared.map((process) => processBranch(process, undefined)),
    ...kept.map((entry) => ({ row: keptRow(entry), children: [] })),
    ...below(session).map((child) => sessionBranch(listing, child, options)),
  ];
  return { row, children };
}

export function rowsOf(listing: Overview, options: RowOptions): Row[] {
  const { sessions, brokers, kept } = listing;
  const ids = new Set(sessions.map(({ id }) => id));
  const rank = ORDERS[options.order];
  const trees = sessions
    .filter(({ parent }) => parent === null || !ids.has(parent))
    .map((root) => sessionBranch(listing, root, options))
    .sort((a, b) => rank(b.row) - rank(a.row));
  const orphansLast = brokers.toSorted((a, b) => Number(a.origin === 'orphan') - Number(b.origin === 'orphan'));
  const withoutSession = kept.filter(({ session }) => session === null || !ids.has(session));
  return [...flatten(trees), ...withoutSession.map(keptRow), ...orphansLast.map(brokerRow)];
}

/** One line on the whole machine. */
export function summarise({ trees, sessions, brokers, kept }: Overview, longIdleMs: number): string {
  const idle = trees.filter(({ idleMs }) => idleMs >= longIdleMs);
  const calls = sum(sessions, (session) => session.calls.filter(({ state }) => state !== 'finished').length);
  const memory = formatSize(sum([...trees, ...brokers, ...kept], (one) => one.memory));
  const helpers = brokers.length > 0 ? ` ${plural(brokers.length, 'broker')},` : '';
  const staying = kept.length > 0 ? ` ${kept.length} staying,` : '';
  const all = `${plural(sessions.length, 'session')}, ${plural(calls, 'call')},${helpers}${staying} ${memory}`;
  const held = formatSize(sum(idle, (tree) => tree.memory));
  return idle.length > 0 ? `${all}; ${sum(idle, (tree) => tree.sessions.length)} long idle, holding ${held}` : all;
}
