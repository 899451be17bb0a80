// Sorts what an ended session has left into sets that live or go together, and reads how each came about.

import { parseDuration } from '../../base/text/units.js';
import { isConnectedOutside, type Leftover, type LeftoverReadings } from '../../daemons/kept/review.js';
import { isShell } from '../../engine/cut-short.js';
import { inseparableSets, serverAmong } from '../../engine/evidence.js';
import type { Member } from '../../engine/session-verdicts.js';
import type { ProcessInfo } from '../../engine/table.js';
import { known, UNKNOWN } from '../../system/reading.js';
import { repositoryOf } from '../../system/repository.js';
import type { ProcessSource } from '../../system/source.js';
import type { Stream } from '../../system/types.js';
import type { Origin } from '../profile.js';
import type { Session } from '../session.js';
import { predecessorAt } from './listeners.js';

/** A process that says nothing of its origin may be a hook's if it started this shortly before the end. */
const JUST_STARTED_MS = 10_000;
/** What a hook started longer before the end than this, and than `cleanup.finish`, is no longer that hook's work. */
const RECENT_MS = 60_000;
/** A script's `sleep` is a pause between two steps if it is within these bounds. Watching outlasts a shorter one. */
const PAUSE_MS = { least: 1000, most: 30_000 } as const;
/** A process can clear its variables, so a few of its relatives are read too. */
const MOST_READ = 4;
/** git gives this variable to all that it runs. */
const GIT_VARIABLE = 'GIT_EXEC_PATH';
const GIT_HOOK = /(\.git\/hooks|\.githooks|\.husky)\//;

/** What all of a session's processes inherit from its agent, and what therefore says nothing about one of them. */
export interface Inherited {
  sid: number;
  isUnderNohup: boolean;
  isUnderGit: boolean;
}

/** One ended session, with what must be known of it before its leftovers are read. */
export interface Remains {
  session: Session;
  members: readonly Member[];
  endedAt: number;
  inherited: Inherited | undefined;
  /** Whether a process is part of a call that was running when it ended, or is a plugin's job. */
  isTied(member: Member): boolean;
}

export interface SessionLeftover extends Leftover {
  session: Session;
  call: number | undefined;
}

/** Node undoes what `nohup` did, so there the shell's note of the program that it started must tell. */
function isUnderNohup(source: ProcessSource, pid: number): boolean {
  return !!source.ignoresHangup?.(pid) || /\bnohup$/.test(source.environment(pid, ['_'])._ ?? '');
}

export function readInherited(source: ProcessSource, { pid, sid }: ProcessInfo): Inherited {
  const isUnderGit = GIT_VARIABLE in source.environment(pid, [GIT_VARIABLE]);
  return { sid, isUnderNohup: isUnderNohup(source, pid), isUnderGit };
}

/** How long each `sleep` that one of these processes waits for is to last. */
function pausesIn(processes: readonly ProcessInfo[]): number[] {
  const pids = new Set(processes.map(({ pid }) => pid));
  const sleeps = processes.filter(({ name, ppid }) => name === 'sleep' && pids.has(ppid));
  return sleeps.map(({ argv }) => parseDuration(argv[1] ?? '') ?? Number.POSITIVE_INFINITY);
}

/** Whether there is nothing but `sleep`, and shells that will wait long for one. Such a leftover needs no watching. */
export function isAsleep(processes: readonly ProcessInfo[]): boolean {
  const parents = new Set(processes.map(({ ppid }) => ppid));
  const waits = (one: ProcessInfo): boolean =>
    one.name === 'sleep' || (isShell(one) && !one.running && parents.has(one.pid));
  return processes.every(waits) && pausesIn(processes).every((ms) => ms > PAUSE_MS.most);
}

/**
 * An agent may start each call in a kernel session of its own, which is no detaching. That session is at least as old as
 * the call's helper, whose pid is the call's number.
 */
function hasOwnSession({ inherited }: Remains, { process: { pid, sid }, call }: Member): boolean {
  const beganInCall = call !== undefined && call < sid && sid < pid && sid !== inherited?.sid;
  return sid === pid || beganInCall;
}

function ranUnderNohup(source: ProcessSource, { session, inherited }: Remains, { process, call }: Member): boolean {
  if (inherited?.isUnderNohup) return false;
  const command = call === undefined ? session.shownCommand : session.calls.all.get(call)?.shownCommand;
  // dash leaves no note of what it started, so for Node only the command's text is left.
  const isNodeUnderNohup = /^(node|MainThread|npm\b)/.test(process.name) && /\bnohup\b/.test(command ?? '');
  return isNodeUnderNohup || isUnderNohup(source, process.pid);
}

function readOrigin(
  source: ProcessSource,
  { session: { record, profile }, inherited }: Remains,
  set: readonly ProcessInfo[],
  facts: { call: number | undefined; justStarted: boolean; hasInput: boolean },
): Origin | 'git' | undefined {
  const { call, justStarted, hasInput } = facts;
  const names = call === undefined ? undefined : [GIT_VARIABLE];
  const environments = set.slice(0, MOST_READ).map(({ pid }) => source.environment(pid, names));
  // macOS hides the variables of its own programs, /bin/sh among them.
  const isGits = environments.some((env) => GIT_VARIABLE in env) || GIT_HOOK.test(set[0]?.argv[1] ?? '');
  const otherwise = isGits && !inherited?.isUnderGit ? 'git' : undefined;
  if (call !== undefined || !profile.originOf) return otherwise;
  const readable = environments.filter((env) => Object.keys(env).length > 0);
  if (readable.length === 0) return justStarted && !set[0]?.mark ? 'hook' : otherwise;
  const origins = readable.map((env) => profile.originOf?.(env, { agentPid: record.agent.pid, justStarted, hasInput }));
  return origins.find((origin) => origin !== undefined) ?? otherwise;
}

/**
 * A detached job that is silent may only be waiting. Programs call setsid for ends of their own, so that takes a sign:
 * a script's short pause, or a connection. Somebody typed `nohup`, so there anything but `sleep` is a job.
 */
function mayBeWaiting(set: readonly ProcessInfo[], hasNohup: boolean, readings: LeftoverReadings): boolean {
  if (isAsleep(set)) return false;
  if (pausesIn(set).some((ms) => ms > PAUSE_MS.least && ms <= PAUSE_MS.most)) return true;
  // What has been sampled only once, or is running, may be about to become `sleep`.
  const [work] = readings.activity.workOf(set);
  const hasSettled = !!work && work.sampledAt > work.firstSampledAt && !set[0]?.running;
  return (hasNohup && hasSettled) || isConnectedOutside(set, readings);
}

/** `members` are oldest first. */
function readLeftover(
  remains: Remains,
  members: readonly Member[],
  streams: ReadonlyMap<number, readonly Stream[]>,
  readings: LeftoverReadings,
): SessionLeftover | undefined {
  const [top] = members;
  if (!top) return undefined;
  const { process: first, call } = top;
  const set = members.map((member) => member.process);
  const { session, endedAt } = remains;
  const { source } = readings.engine;
  const { workspace, kind, onRequest, noLinger } = session.record;
  const { lingerMs, finishMs } = onRequest || noLinger ? { lingerMs: 0, finishMs: 0 } : session.record;
  const ageMs = endedAt - source.startedAt(first.start);
  const hasInput = !!streams.get(first.pid)?.some(({ fd }) => fd === 0);
  const origin = readOrigin(source, remains, set, { call, hasInput, justStarted: ageMs < JUST_STARTED_MS });
  const isServer = !!serverAmong(set, readings.servers);
  // An agent may run its calls through a subshell or a worker. A job that a call left may make calls of its own.
  const isTied = origin === 'mcp' || (call === undefined ? members : [top]).some(remains.isTied);
  const hasNohup = !isTied && ranUnderNohup(source, remains, top);
  const detached = !isTied && hasOwnSession(remains, top) ? 'session' : hasNohup ? 'nohup' : null;
  // Where the agent does not say which hook it was, a server is taken for a start hook's.
  const isWorker = origin === 'git' || origin === 'later-hook' || (origin === 'hook' && !isServer);
  const isWaitingJob = detached && !isServer && mayBeWaiting(set, hasNohup, readings);
  const addresses = set.flatMap(({ pid }) => readings.servers.get(pid)?.addresses ?? []);
  return {
    session,
    call,
    processes: set,
    workspace,
    lingerMs,
    isTied,
    servesWorkspace: origin !== 'mcp',
    hookOf: origin?.endsWith('hook') ? kind : null,
    replaces: predecessorAt(session, addresses),
    history: {
      endedAt,
      finishMs,
      detached,
      repository: repositoryOf(workspace),
      isHooksWork: isWorker && ageMs <= Math.max(finishMs, RECENT_MS),
      server: null,
      usedAt: null,
      isReturnedTo: false,
      workedAt: isWaitingJob ? endedAt : null,
    },
  };
}

/** The streams of all are read together, because a reading takes in every socket of the machine. */
export function readLeftovers(all: readonly Remains[], readings: LeftoverReadings): SessionLeftover[] {
  const pids = all.flatMap(({ members }) => members.map((member) => member.process.pid));
  const reading = readings.engine.source.streams?.(pids);
  const streams = known(reading) ?? new Map<number, Stream[]>();
  return all.flatMap((remains) => {
    const members = new Map(remains.members.map((member) => [member.process, member]));
    return inseparableSets([...members.keys()], streams).flatMap((set) => {
      const parts = set.flatMap((one) => members.get(one) ?? []);
      const leftover = readLeftover(remains, parts, streams, readings);
      return leftover ? { ...leftover, hasUnreadStreams: reading === UNKNOWN } : [];
    });
  });
}
