// `berth keep` of what runs already. Every target is checked before any is changed, and one survey serves them all.

import type { KeptUnderName } from '../../base/protocol/messages/kept.js';
import type { KeepRequest, KeepTerms } from '../../base/protocol/messages/kept-requests.js';
import type { Kept } from '../../base/protocol/messages/sessions.js';
import { describeKept } from '../../daemons/kept/listing.js';
import { isLeftover } from '../../daemons/kept/record.js';
import type { KeptEntry } from '../../daemons/kept/store.js';
import { checkKeptName, ON_REQUEST } from '../../daemons/kept/terms.js';
import { serverAmong } from '../../engine/evidence.js';
import { readMark } from '../../engine/marks.js';
import { knownName } from '../../engine/names.js';
import { sessionOf } from '../../engine/owner.js';
import { indexChildren, oldestFirst, type ProcessInfo, withDescendants } from '../../engine/table.js';
import { BerthError } from '../../system/errors.js';
import { lineage } from '../../system/processes.js';
import { known } from '../../system/reading.js';
import type { SessionsAndKept } from '../parts.js';
import { callId, type Session } from '../session.js';
import { asFamilies, detach, keepSession, release, releaseUnrecorded } from '../sparing/release.js';
import { entryOf, findCall, findEntry, findServer, refreshKept, type SessionProcesses } from './targets.js';

type Request = Omit<KeepRequest, 'target'>;

/** `pid` is set where the target was given as one. */
type Plan = { pid?: number } & (
  | (SessionProcesses & { callId?: string })
  | { kind: 'entry'; entry: KeptEntry }
  | { kind: 'agent'; session: Session; pid: number }
  | { kind: 'stranger'; pid: number }
);

const PID = /^\d+$/;

/** The most that a kernel group accepts as its limits. */
const HIGHEST_CAPS = { memory: Number.MAX_SAFE_INTEGER, tasks: 4_194_304 } as const;

function requireFreeName({ kept }: SessionsAndKept, name: string | undefined, workspace: string): void {
  const holder = name === undefined ? undefined : kept.named(name, workspace);
  if (!holder) return;
  const { pid } = holder.record.process;
  throw new BerthError(
    'taken',
    `process ${pid} has the name ${name} in this workspace. Choose another, or stop that one.`,
  );
}

function checkEntry(parts: SessionsAndKept, { record }: KeptEntry, { name, until }: KeepTerms): void {
  if (record.state === 'stopping') {
    throw new BerthError('stopping', `${record.name} is being stopped, because ${record.reason}. Start it again.`);
  }
  if (record.stay.kind === 'spared' && until !== undefined) {
    throw new BerthError('refused', `${record.name} may serve others, so Berth sets it no end. Leave out --until.`);
  }
  if (name === undefined || name === record.name) return;
  // Its output is found by its name.
  if (record.output) throw new BerthError('taken', `it is kept as ${record.name} already. Use that name.`);
  requireFreeName(parts, name, record.workspace);
}

/** Makes an entry a kept one, off its caps. One that is kept already changes only in what is asked. */
export function keepEntry(parts: SessionsAndKept, entry: KeptEntry, terms: KeepTerms): KeptUnderName {
  const { kept, containment, engine } = parts;
  const { record } = entry;
  const { name = record.name, until } = terms;
  checkEntry(parts, entry, terms);
  kept.followClock();
  kept.ended.clear(name, record.workspace);
  kept.update(entry, { name });
  if (until !== undefined || isLeftover(record.stay)) {
    // A group can't be removed while it has processes, so its limits are lifted.
    if (record.caps) containment.encloseDaemon({ ...kept.containedAs(entry), terms: HIGHEST_CAPS }, []);
    kept.update(entry, { ...kept.stayFor(record.workspace, until), caps: null });
    kept.log(record, { event: 'kept', reason: record.reason, message: `${record.name} is now ${record.reason}` });
    engine.wake();
  }
  return describeKept(entry);
}

/** A process is judged as it is now, and not as it was when it was first seen. */
function surveyAfresh(parts: SessionsAndKept, targets: readonly string[]): void {
  const { engine, store, kept } = parts;
  const pids = targets.filter((target) => PID.test(target)).map(Number);
  if (kept.all.length > 0 || pids.length < targets.length) refreshKept(parts);
  const marked = pids.flatMap((pid) => sessionOf(readMark(engine.source, pid)) ?? []);
  // A supervisor that lost its directory may have only just written the record.
  if (marked.some((id) => !store.has(id))) store.recover();
  for (const { pid } of pids.flatMap((one) => lineage(one, engine.source))) engine.census.forget(pid);
  if (pids.length > 0) engine.census.survey();
}

function planPid(parts: SessionsAndKept, pid: number, children: ReturnType<typeof indexChildren>): Plan {
  const { engine, store } = parts;
  const { verdicts } = engine.census.latest.judgement;
  const found = engine.source.stat(pid);
  if (!found) throw new BerthError('not-found', `there is no process ${pid}. Find its pid with \`berth ps\`.`);
  const verdict = verdicts.get(pid);
  const session = store.get(verdict?.session);
  if (session && verdict?.role === 'member') {
    const isMember = (one: ProcessInfo): boolean =>
      verdicts.get(one.pid)?.role === 'member' && verdicts.get(one.pid)?.session === verdict.session;
    const processes = withDescendants([verdict.process], children).filter(isMember).sort(oldestFirst);
    return { kind: 'members', session, call: verdict.call, processes, pid };
  }
  if (session && (verdict?.role === 'agent' || verdict?.role === 'launcher')) return { kind: 'agent', session, pid };
  const entry = entryOf(parts, found);
  return entry ? { kind: 'entry', entry, pid } : { kind: 'stranger', pid };
}

function planWord(parts: SessionsAndKept, target: string, { workspace, anywhere }: Request): Plan {
  if (target.startsWith(':')) return findServer(parts, target);
  const call = findCall(parts, target, { directory: workspace });
  if (call) return { ...call, callId: callId(call.session, call.call ?? 0) === target ? target : undefined };
  const entry = findEntry(parts, target, { directory: workspace, anywhere: !!anywhere });
  if (entry) return { kind: 'entry', entry };
  throw new BerthError('not-found', `${target} is no running call and no kept name. Find it with \`berth ps\`.`);
}

function check(parts: SessionsAndKept, plan: Plan, terms: KeepTerms): void {
  if (plan.kind === 'entry') checkEntry(parts, plan.entry, terms);
  else if (plan.kind === 'members') requireFreeName(parts, terms.name, plan.session.record.workspace);
  else if (terms.name !== undefined || terms.until !== undefined) {
    const what = plan.kind === 'agent' ? 'an agent, which ends only by itself' : "not Berth's to name or to end";
    throw new BerthError('refused', `process ${plan.pid} is ${what}. Leave out --name and --until.`);
  } else if (plan.kind === 'agent' && !plan.session.record.parent) {
    throw new BerthError(
      'agent',
      `process ${plan.pid} is the agent of session ${plan.session.record.id}, which ends only when it does. Give the pid of one of its processes.`,
    );
  }
}

/** Frees the processes, with any agent that runs under them. The session's record is written once. */
function freeMembers(parts: SessionsAndKept, session: Session, processes: ReadonlySet<ProcessInfo>): void {
  const pids = new Set([...processes].map(({ pid }) => pid));
  for (const child of parts.store.childrenOf(session)) {
    if (lineage(child.record.agent.pid, parts.engine.source).some(({ pid }) => pids.has(pid))) detach(parts, child);
  }
  release(parts, session, asFamilies([...processes], ON_REQUEST));
}

/** Gives each process's entry, by pid. One that several targets take in goes with the first. */
function keepMembers(
  parts: SessionsAndKept,
  plans: readonly Plan[],
  { name, until }: KeepTerms,
): Map<number, KeptEntry> {
  const { kept, commands, engine } = parts;
  const targets = plans.filter((plan) => plan.kind === 'members');
  for (const session of new Set(targets.map((target) => target.session))) {
    const own = targets.filter((target) => target.session === session);
    freeMembers(parts, session, new Set(own.flatMap(({ processes }) => processes)));
  }
  const pids = targets.flatMap(({ processes }) => processes.map(({ pid }) => pid));
  const servers = (pids.length > 0 && known(engine.source.servers([...new Set(pids)]))) || new Map();
  const entries = new Map<number, KeptEntry>();
  for (const target of targets) {
    const { id: session, workspace, graceMs } = target.session.record;
    const processes = target.processes.filter(({ pid }) => !entries.has(pid));
    const server = serverAmong(processes, servers);
    const main = processes.find(({ pid }) => pid === target.pid) ?? server ?? processes[0];
    if (!main) continue;
    const command = commands.storedOf(main.pid) || main.name;
    const fields = {
      name: name ?? knownName(server ?? main),
      workspace,
      session,
      command,
      graceMs,
      call: target.callId,
    };
    const entry = kept.add({ ...fields, process: main, ...kept.stayFor(workspace, until) }, processes);
    kept.confine(entry, processes);
    for (const { pid } of processes) entries.set(pid, entry);
  }
  return entries;
}

/** Each target is a pid, a call's id, `:PORT` or a name. The answers are in the same order. */
export function keepTargets(
  parts: SessionsAndKept,
  targets: readonly string[],
  request: Request,
): (Kept | KeptUnderName)[] {
  checkKeptName(request.name);
  surveyAfresh(parts, targets);
  const children = indexChildren(parts.engine.census.latest.table);
  const plans = targets.map((one) =>
    PID.test(one) ? planPid(parts, Number(one), children) : planWord(parts, one, request),
  );
  for (const plan of plans) check(parts, plan, request);
  const entries = keepMembers(parts, plans, request);
  return plans.map((plan) => {
    if (plan.kind === 'agent') return keepSession(parts, plan.session, plan.pid);
    if (plan.kind === 'stranger') return { pid: plan.pid, session: releaseUnrecorded(parts.engine.source, plan.pid) };
    const kept =
      plan.kind === 'entry'
        ? keepEntry(parts, plan.entry, request)
        : describeKept(entries.get(plan.pid ?? plan.processes[0]?.pid ?? 0) as KeptEntry);
    return { ...kept, pid: plan.pid ?? kept.pid };
  });
}
