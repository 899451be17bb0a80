import type { Values } from '../config/setting.js';
import type { LIMIT_SETTINGS } from '../limits/settings.js';
import { trace } from '../log/trace.js';
import { HELPER_NAME } from '../platform/anchor.js';
import { identify, processes, sameProcess } from '../platform/processes.js';
import { newSessionId, RELEASED } from '../platform/tag.js';
import type { Identity } from '../platform/types.js';
import { BerthError } from '../text/errors.js';
import { hasAgent } from './lifecycle.js';
import { type Caps, LEDGER_VERSION, type SessionRecord } from './record.js';
import type { Registry } from './registry.js';
import type { Session } from './session.js';
import type { CLEANUP_SETTINGS } from './settings.js';
import { gatesOf } from './spare.js';

export interface Applicant {
  /** `berth run` before it starts the agent, or an agent that is already running. */
  process: Identity;
  role: 'launcher' | 'agent';
  /** An id that the applicant chose, because its agent may have to start before the answer comes. */
  id?: string;
  /** The agent of a launcher that started it without waiting for the supervisor. */
  started?: Identity;
  kind: string;
  command: string;
  cwd: string;
  workspace: string;
  env: Record<string, string>;
  imported?: SessionRecord['env'];
  flags: Partial<Caps>;
  /** The agent manages cgroups of its own, which Berth must not fight. */
  ownCgroups: boolean;
  settings: { limits: Values<typeof LIMIT_SETTINGS>; cleanup: Values<typeof CLEANUP_SETTINGS> };
}

export interface Nesting {
  parent: Session;
  call: number;
}

function depthOf(registry: Registry, session: Session): number {
  let depth = 1;
  for (let at = session.record.parent; at && depth <= registry.sessions.size; depth++) {
    at = registry.sessions.get(at.session)?.record.parent ?? null;
  }
  return depth;
}

/** A session that a supervisor opened for this launcher, and died before it could answer. */
function isFalseStart({ record }: Session, pid: number): boolean {
  return record.state === 'starting' && record.launcher?.pid === pid;
}

function enclosing(registry: Registry, pid: number): Nesting | undefined {
  const owner = registry.ownerOf(pid);
  if (!owner) return undefined;
  const { session, verdict } = owner;
  if (!isFalseStart(session, pid)) return { parent: session, call: verdict.role === 'member' ? verdict.call : 0 };
  const parent = registry.sessions.get(session.record.parent?.session ?? '');
  return parent && { parent, call: session.record.parent?.call ?? 0 };
}

/** Where a new session would sit. Throws the refusal if its tree is too deep or too full. */
export function findNesting(registry: Registry, pid: number): Nesting | undefined {
  const nesting = enclosing(registry, pid);
  if (!nesting) return undefined;
  const { id, tree, maxDepth, maxAgents } = nesting.parent.record;
  const refuse = (fact: string, key: string): never => {
    const message = `refused to start another agent: ${fact}. Do the work in this session, or ask the user to raise limits.${key} in Berth's config.`;
    registry.log({ event: 'refused', session: id, message });
    throw new BerthError('refused', message);
  };
  if (depthOf(registry, nesting.parent) >= maxDepth)
    refuse(`the nesting depth limit of ${maxDepth} is reached`, 'max_depth');
  const agents = [...registry.sessions.values()].filter(({ record }) => record.tree === tree && hasAgent(record.state));
  if (agents.length >= maxAgents) refuse(`this tree has reached its limit of ${maxAgents} live agents`, 'max_agents');
  return nesting;
}

/** A tag names the parent even while that one's record is missing. The link takes effect if the record comes back. */
function unrecordedParent(registry: Registry, pid: number, id: string): SessionRecord['parent'] {
  const tag = processes.tag(pid);
  // A launcher that joins late has tagged itself.
  return tag && tag.session !== RELEASED && tag.session !== id && !registry.sessions.has(tag.session) ? tag : null;
}

function newRecord(registry: Registry, applicant: Applicant, nesting: Nesting | undefined): SessionRecord {
  const { process, role, kind, command, cwd, workspace, settings } = applicant;
  const { limits, cleanup } = settings;
  const above = nesting?.parent.record;
  const id = applicant.id && !registry.sessions.has(applicant.id) ? applicant.id : newSessionId();
  const flags = { ...above?.flags, ...applicant.flags };
  return {
    version: LEDGER_VERSION,
    realm: registry.ledger.realm,
    id,
    tree: above?.tree ?? id,
    parent: nesting
      ? { session: nesting.parent.record.id, call: nesting.call }
      : unrecordedParent(registry, process.pid, id),
    state: role === 'launcher' ? 'starting' : 'running',
    changedAt: Date.now(),
    reason: '',
    kind,
    agent: process,
    launcher: role === 'launcher' ? process : null,
    starter: null,
    since: process.start,
    startedAt: Date.now(),
    command,
    cwd,
    workspace,
    caps: {
      callMemory: flags.callMemory ?? limits.call_memory,
      callTasks: flags.callTasks ?? limits.call_tasks,
      treeMemory: above?.caps.treeMemory ?? flags.treeMemory ?? limits.tree_memory,
      treeTasks: above?.caps.treeTasks ?? flags.treeTasks ?? limits.tree_tasks,
    },
    flags,
    maxDepth: above?.maxDepth ?? limits.max_depth,
    maxAgents: above?.maxAgents ?? limits.max_agents,
    graceMs: cleanup.grace,
    // A guess from the supervisor's own tag, until the session's has been set.
    tagged: !!processes.tag(globalThis.process.pid),
    grouped: false,
    gates: gatesOf(applicant.env),
    spare: cleanup.spare,
    kept: [],
    known: [],
    notes: {},
    env: applicant.imported,
  };
}

/** What an agent started before it registered, such as its MCP servers, leaving out what was released. */
function earlierChildren(registry: Registry, session: Session, agent: Identity, from: string | undefined): Identity[] {
  registry.survey(false);
  const family = new Map([[agent.pid, agent]]);
  const inherited = processes.tag(agent.pid)?.session;
  for (const one of [...registry.processes.values()].sort((a, b) => a.start - b.start || a.pid - b.pid)) {
    if (!family.has(one.ppid) || one.start < session.record.since || one.argv.includes(HELPER_NAME)) continue;
    const verdict = registry.verdicts.get(one.pid);
    if (one.pid === process.pid || verdict?.role === 'agent' || verdict?.role === 'launcher') continue;
    // A child of an agent that was started from a spared tmux carries that same released tag.
    const theirs = one.tag?.session === inherited || (one.tag?.session !== RELEASED && verdict?.session === from);
    if (theirs) family.set(one.pid, { pid: one.pid, start: one.start });
  }
  return [...family.values()].slice(1);
}

/** The processes besides the applicant that are running already, and so can't inherit its marks. */
function runningMembers(
  registry: Registry,
  session: Session,
  applicant: Applicant,
  from: string | undefined,
): Identity[] {
  const { role, started } = applicant;
  if (role === 'agent') return earlierChildren(registry, session, applicant.process, from);
  const agent = started && processes.stat(started.pid);
  if (!started || !sameProcess(agent, started) || agent?.ppid !== applicant.process.pid) return [];
  return [started, ...earlierChildren(registry, session, started, from)];
}

/** Registers a session and marks its first processes, so that all they start is marked too. */
export async function admit(
  registry: Registry,
  applicant: Applicant,
  totalMemory: number,
): Promise<{ session: Session; notices: string[] }> {
  const nesting = findNesting(registry, applicant.process.pid);
  const record = newRecord(registry, applicant, nesting);
  const falseStarts = [...registry.sessions.values()].filter((other) => isFalseStart(other, applicant.process.pid));
  const session = registry.add(record);
  // The record comes before the tag, which replaces the only mark that ties the process to its parent session.
  registry.save(session);
  const notices: string[] = [];
  const children = runningMembers(registry, session, applicant, nesting?.parent.record.id);
  for (const one of [applicant.process, ...children]) {
    const tagged = processes.setTag(one, { session: record.id, call: 0 });
    if (one === applicant.process) record.tagged = tagged || registry.inJob(session);
    registry.table.forget(one.pid);
  }
  if (!record.tagged) record.known = children.map((child) => ({ ...child, call: 0 }));

  // A tree has one enforcer, so that its ceiling counts every session in it.
  const groups = nesting ? registry.groupsOf(nesting.parent) : registry.groups;
  const ceiling = { memory: record.caps.treeMemory, tasks: record.caps.treeTasks };
  if (groups && (nesting || !applicant.ownCgroups)) {
    record.grouped =
      groups.create(record, ceiling, totalMemory) && (await groups.admit(applicant.process, groups.agent(record)));
    if (!record.grouped)
      notices.push('this session could not join a cgroup, so its caps are enforced by polling. Run `berth doctor`.');
    else for (const child of children) await groups.admit(child, groups.agent(record));
  }
  if (nesting && (applicant.flags.treeMemory ?? applicant.flags.treeTasks)) {
    notices.push(
      "a nested session shares its tree's ceiling, so --tree-memory and --tree-tasks are ignored. Give them to the root session.",
    );
  }
  if (!registry.save(session)) {
    notices.push(
      `nothing can be written in ${registry.options.state}, so the caps per call are off. Free some disk space.`,
    );
  }
  if (nesting && ['stopping', 'ended'].includes(nesting.parent.record.state)) {
    registry.apply(session, 'stop', `it was started by session ${nesting.parent.record.id}, which had ended`);
  }
  for (const other of falseStarts) registry.apply(other, 'agent-ended', 'its agent never started');
  trace('admit a session', {
    session: record.id,
    role: applicant.role,
    parent: record.parent?.session,
    tagged: record.tagged,
    grouped: record.grouped,
    running: children.length,
  });
  registry.poke();
  return { session, notices };
}

/** Names the agent of a session that `berth run` opened. */
export function startAgent(registry: Registry, session: Session, agent: Identity | undefined): void {
  if (session.record.state !== 'starting' || !agent) return;
  session.record.agent = { pid: agent.pid, start: agent.start };
  registry.apply(session, 'started');
}

/** The session that a running agent already has, whoever registered it. */
export function sessionOfAgent(registry: Registry, pid: number): Session | undefined {
  const owner = registry.ownerOf(pid);
  if (!owner) return undefined;
  const { session, verdict } = owner;
  const { record, profile } = session;
  if (verdict.role === 'agent' || record.starter?.pid === pid) return session;
  if (verdict.role !== 'member' || verdict.call !== 0) return undefined;
  // The agent's first hook can overtake its launcher's report.
  if (record.state === 'starting' && verdict.process.ppid === record.launcher?.pid) {
    startAgent(registry, session, identify(pid));
    return session;
  }
  const launched = record.state === 'starting' ? verdict.process.ppid : record.agent.pid;
  return !record.starter && profile.isRealAgent?.(verdict.process, registry.processes.get(launched))
    ? session
    : undefined;
}
