// Who really wants a process of an ended session. These rules are written from the docs, and share no code with the engine.
import type { Process } from './machine.js';
import { isOwed, sessionIn, stoppableSince, type TrueSession } from './truth.js';
import type { World } from './world.js';

export const LINGER_MS = 3000;
export const FINISH_MS = 2000;
/** The model's agents say in this variable what started a process. */
export const ORIGIN = 'ORIGIN';
/** Berth looks ten times in a linger period, so it may miss a want that is shorter than this. */
const NOTICED_MS = LINGER_MS / 10;
/** What a hook started longer before the end than this is no end hook's work. */
const RECENT_MS = 60_000;

/** A process's right to outlive its session. A child inherits its parent's. */
export interface Standing {
  /** At some moment Berth was free to stop it, and no later want takes that back. */
  lapsed: boolean;
  /** Since when somebody has wanted it without a break. */
  wantedSince: number | undefined;
  /** The end of the linger period that the last want has earned it. */
  safeUntil: number;
  /** When the hook that it comes from ran. */
  hookRanAt?: number;
}

export const FRESH_STANDING: Standing = { lapsed: false, wantedSince: Number.NEGATIVE_INFINITY, safeUntil: 0 };

/** The session, and those that it is nested in. */
export function lineageOf(session: TrueSession | undefined): TrueSession[] {
  return session ? [session, ...lineageOf(sessionIn(session.origin))] : [];
}

export function hasEnded({ machine }: World, { truth }: Process): boolean {
  return stoppableSince(truth) <= machine.now;
}

function mayStay({ role, truth, standing }: Process): boolean {
  const lineage = lineageOf(sessionIn(truth));
  const isMember = lineage.length > 0 && (role === 'plain' || role === 'wrapper');
  return isMember && !standing.lapsed && !lineage.some(({ stoppedOnRequest }) => stoppedOnRequest);
}

function areTied(one: Process, other: Process): boolean {
  return one.ppid === other.pid || other.ppid === one.pid || one.pipesTo === other || other.pipesTo === one;
}

function findWanted(world: World, leftovers: readonly Process[]): Set<Process> {
  const running = world.sessions.filter(
    ({ id, agent }) => agent?.alive && !hasEnded(world, agent) && world.disk.records.has(id),
  );
  const wanted = new Set<Process>();
  const counts = (client: Process) => client.alive && (!hasEnded(world, client) || wanted.has(client));
  const hasReason = (one: Process): boolean => {
    const { workspace, agentKind } = sessionIn(one.truth) as TrueSession;
    const origin = one.env[ORIGIN];
    if (one.clients?.some(counts)) return true;
    if (one.clients && origin !== 'mcp' && running.some((other) => other.workspace === workspace)) return true;
    if (origin?.endsWith('hook') && running.some((other) => other.agentKind === agentKind)) return true;
    return [...wanted].some((other) => areTied(one, other));
  };
  for (let size = -1; size < wanted.size; ) {
    size = wanted.size;
    for (const one of leftovers) if (!wanted.has(one) && hasReason(one)) wanted.add(one);
  }
  return wanted;
}

function isFinishing({ machine }: World, { env, standing, truth }: Process): boolean {
  const isRecent = machine.now - (standing.hookRanAt ?? 0) < RECENT_MS;
  return env[ORIGIN] === 'later-hook' && isRecent && machine.now < stoppableSince(truth) + FINISH_MS;
}

/**
 * Called around each operation and before each signal. Wants begin only between operations, so one that holds at both
 * ends of an operation held at each of its reads. `afterCalmPass` says that Berth has just had the chance to see them.
 */
export function reviewWants(world: World, afterCalmPass = false): void {
  if (!world.lingers) return;
  const { now, all } = world.machine;
  const leftovers = all.filter((one) => hasEnded(world, one) && mayStay(one));
  const wanted = findWanted(world, leftovers);
  for (const one of leftovers) {
    const { standing } = one;
    if (!wanted.has(one)) {
      standing.wantedSince = undefined;
      standing.lapsed = now >= standing.safeUntil && !isFinishing(world, one);
      continue;
    }
    standing.wantedSince ??= now;
    // An end hook's work has its own deadline, at which only a want of that moment counts.
    const earnsPeriod = one.env[ORIGIN] !== 'later-hook' && isOwed(sessionIn(one.truth) as TrueSession);
    if (afterCalmPass && earnsPeriod && now - standing.wantedSince >= NOTICED_MS) standing.safeUntil = now + LINGER_MS;
  }
}

export function mustStay(world: World, one: Process): boolean {
  reviewWants(world);
  return world.lingers && mayStay(one);
}

/**
 * The generous view, for the other half: whether anything at all could speak for some process of this one's tree.
 * A client that is not `isHeld` has got away from Berth, which must take it for somebody else's.
 */
export function mayBeWanted(world: World, one: Process, isHeld: (client: Process) => boolean): boolean {
  const { machine, sessions, disk } = world;
  const rootOf = (session: TrueSession | undefined) => lineageOf(session).at(-1);
  const root = rootOf(sessionIn(one.truth));
  const tree = sessions.filter((session) => rootOf(session) === root);
  const isInTree = ({ truth }: Process) => rootOf(sessionIn(truth)) === root;
  const recorded = [...disk.records.values()].map((text) => JSON.parse(text));
  return (
    recorded.some((other) => tree.some((own) => own.workspace === other.workspace || own.agentKind === other.kind)) ||
    machine.all
      .filter(isInTree)
      .some(({ clients }) => clients?.some((client) => client.alive && !(isInTree(client) && isHeld(client))))
  );
}
