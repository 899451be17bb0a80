// `berth keep` of something that runs already.
import type { KeptUnderName } from '../../client/messages/kept.js';
import type { KeepRequest, KeepTerms } from '../../client/messages/kept-requests.js';
import type { Kept } from '../../client/messages/sessions.js';
import { describeKept } from '../../kept/listing.js';
import { isLeftover, type KeptRecord } from '../../kept/record.js';
import { containedAs, type KeptEntry } from '../../kept/store.js';
import { checkKeptName, stayFor } from '../../kept/terms.js';
import { serverAmong } from '../../ownership/evidence.js';
import { knownName } from '../../ownership/names.js';
import { oldestFirst, type ProcessInfo } from '../../ownership/table.js';
import { BerthError } from '../../text/errors.js';
import { findOwner } from '../lookup.js';
import type { SessionParts } from '../parts.js';
import { descendsFrom, keep } from '../release.js';
import { callId } from '../session.js';
import { presences } from '../weighing.js';
import { findCall, findNamed, findServer, refreshKept, type SessionTarget, type Target } from './targets.js';

/** The most that a kernel group accepts as its limits. */
const HIGHEST_CAPS = { memory: Number.MAX_SAFE_INTEGER, tasks: 4_194_304 } as const;

export function stayIn(
  { store, engine }: SessionParts,
  workspace: string,
  until: KeepTerms['until'],
): Pick<KeptRecord, 'stay' | 'reason'> {
  return stayFor(until, workspace, presences(store), engine.clock.now());
}

function requireFreeName({ kept }: SessionParts, name: string | undefined, workspace: string): void {
  const holder = name === undefined ? undefined : kept.named(name, workspace);
  if (!holder) return;
  const { pid } = holder.record.process;
  throw new BerthError(
    'taken',
    `process ${pid} has the name ${name} in this workspace. Choose another, or stop that one.`,
  );
}

/** Makes an entry a kept one, off its caps. One that is kept already changes only in what is asked. */
export function keepEntry(parts: SessionParts, entry: KeptEntry, { name, until }: KeepTerms): KeptUnderName {
  const { kept, containment, engine } = parts;
  const { record } = entry;
  if (record.state === 'stopping') {
    throw new BerthError('stopping', `${record.name} is being stopped, because ${record.reason}. Start it again.`);
  }
  if (name !== undefined && name !== record.name) {
    // Its output is found by its name.
    if (record.output) throw new BerthError('taken', `it is kept as ${record.name} already. Use that name.`);
    requireFreeName(parts, name, record.workspace);
    kept.update(entry, { name });
  }
  if (record.stay.kind === 'spared' && until !== undefined) {
    throw new BerthError('refused', `${record.name} may serve others, so Berth sets it no end. Leave out --until.`);
  }
  if (until !== undefined || isLeftover(record.stay)) {
    const contained = containedAs(record);
    // A group can't be removed while it has processes, so its limits are lifted.
    if (contained) containment.encloseBroker({ ...contained, terms: HIGHEST_CAPS }, []);
    kept.update(entry, { ...stayIn(parts, record.workspace, until), caps: null });
    kept.log(record, { event: 'kept', reason: record.reason, message: `${record.name} is now ${record.reason}` });
    engine.wake();
  }
  return describeKept(entry);
}

function keepMembers(
  parts: SessionParts,
  { session, processes }: SessionTarget,
  { name, until }: KeepTerms,
  { main, call }: { main?: ProcessInfo; call?: string },
): KeptUnderName {
  const { kept, commands, engine } = parts;
  const { id, workspace, graceMs } = session.record;
  requireFreeName(parts, name, workspace);
  const pids = processes.map(({ pid }) => pid);
  const server = serverAmong(processes, engine.source.servers?.(pids) ?? new Map());
  const first = main ?? server ?? (processes[0] as ProcessInfo);
  const command = commands.storedOf(first.pid) || first.name;
  for (const top of processes.filter(({ pid, ppid }) => !pids.includes(ppid) && !engine.source.gone(pid))) {
    keep(parts, top.pid);
  }
  const fields = { name: name ?? knownName(server ?? first), workspace, session: id, command, graceMs, call };
  const entry = kept.add({ ...fields, process: first, ...stayIn(parts, workspace, until) }, processes);
  kept.confine(entry, processes);
  return describeKept(entry);
}

/** Keeps a process with its children. A nested agent stays a session, and so gets no entry. */
export function keepProcess(parts: SessionParts, pid: number, terms: KeepTerms = {}): Kept | KeptUnderName {
  const { engine, kept } = parts;
  if (kept.all.length > 0) refreshKept(parts);
  const owner = findOwner(parts, pid);
  if (owner?.verdict.role === 'member') {
    const { session, verdict } = owner;
    const members = engine.census.latest.judgement.membersOf(session.record.id).map((member) => member.process);
    const family = members.filter((member) => member.pid === pid || descendsFrom(engine.source, member.pid, pid));
    const target: SessionTarget = { kind: 'members', session, call: verdict.call, processes: family.sort(oldestFirst) };
    return keepMembers(parts, target, terms, { main: verdict.process });
  }
  const found = owner ? undefined : engine.source.stat(pid);
  const entry = found && kept.holding(found);
  if (entry && (entry.record.stay.kind !== 'spared' || entry.record.process.pid === pid)) {
    return { ...keepEntry(parts, entry, terms), pid };
  }
  if ((owner || found) && (terms.name !== undefined || terms.until !== undefined)) {
    const what = owner ? 'an agent, which ends only by itself' : "not Berth's to name or to end";
    throw new BerthError('refused', `process ${pid} is ${what}. Leave out --name and --until.`);
  }
  return keep(parts, pid);
}

function findTarget(parts: SessionParts, { target, workspace, anywhere }: KeepRequest): Target {
  if (target.startsWith(':')) return findServer(parts, target);
  const call = findCall(parts, target);
  if (call) return call;
  const entry = anywhere ? findNamed(parts, target, workspace) : parts.kept.named(target, workspace);
  if (entry) return { kind: 'entry', entry };
  throw new BerthError('not-found', `${target} is no running call and no kept name. Find it with \`berth ps\`.`);
}

export function keepTarget(parts: SessionParts, request: KeepRequest): Kept | KeptUnderName {
  checkKeptName(request.name);
  if (/^\d+$/.test(request.target)) return keepProcess(parts, Number(request.target), request);
  refreshKept(parts);
  const target = findTarget(parts, request);
  if (target.kind === 'entry') return keepEntry(parts, target.entry, request);
  const isCall = target.call !== undefined && callId(target.session, target.call) === request.target;
  return keepMembers(parts, target, request, { call: isCall ? request.target : undefined });
}
