// Who really wants a process of an ended session. These rules are written from the docs, and share no code with the engine.
import type { Process } from './machine.js';
import { isOwed, NEVER, sessionIn, stoppableSince, type TrueSession } from './truth.js';
import type { World } from './world.js';

export const LINGER_MS = 3000;
export const FINISH_MS = 2000;
/** The model's agents say in this variable what started a process. */
export const ORIGIN = 'ORIGIN';
/** Berth looks ten times in a linger period, so it may miss a want that is shorter than this. */
const NOTICED_MS = LINGER_MS / 10;
/** What a process computes in its first second is no work. */
const START_UP_MS = 1100;
/** What a hook started longer before the end than this is no end hook's work. */
const RECENT_MS = 60_000;

/** A process's right to outlive its session. A child inherits its parent's. */
export interface Standing {
  /** At some moment Berth was free to stop it, and no later want takes that back. */
  lapsed: boolean;
  /** Since when somebody has used it without a break. */
  usedSince: number | undefined;
  /** The end of the linger period that the last use has earned it. */
  safeUntil: number;
  /** When the hook that it comes from ran. */
  hookRanAt?: number;
}

export const FRESH_STANDING: Standing = { lapsed: false, usedSince: undefined, safeUntil: 0 };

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

/** An MCP server, or part of a call that had not returned in peace by its session's end. */
function isBornTied({ env, truth }: Process): boolean {
  if (truth.kind !== 'call') return env[ORIGIN] === 'mcp';
  return (truth.returnedAt ?? NEVER) >= stoppableSince(truth) || truth.stoppableAt !== NEVER;
}

/** The processes that live or go together with this one. */
function setAround(one: Process, all: readonly Process[]): Process[] {
  const set = [one];
  for (const member of set) set.push(...all.filter((other) => !set.includes(other) && areTied(member, other)));
  return set;
}

function isTiedToAgent(world: World, one: Process): boolean {
  return setAround(
    one,
    world.machine.all.filter((other) => hasEnded(world, other)),
  ).some(isBornTied);
}

/** `used` are those that have a client from outside, and so earn a linger period. */
function findWanted(world: World, leftovers: readonly Process[]): { wanted: Set<Process>; used: Set<Process> } {
  const running = world.sessions.filter(
    ({ id, agent }) => agent?.alive && !hasEnded(world, agent) && world.disk.records.has(id),
  );
  const isOutside = (client: Process) => client.alive && !hasEnded(world, client);
  const used = new Set(
    leftovers.filter(({ clients }) => clients?.some(isOutside)).flatMap((one) => setAround(one, leftovers)),
  );
  const wanted = new Set(used);
  const hasReason = (one: Process): boolean => {
    const { workspace, agentKind } = sessionIn(one.truth) as TrueSession;
    if (one.clients?.some((client) => client.alive && wanted.has(client))) return true;
    if (one.clients && running.some((other) => other.workspace === workspace)) return true;
    return !!one.env[ORIGIN]?.endsWith('hook') && running.some((other) => other.agentKind === agentKind);
  };
  const free = leftovers.filter((one) => !isTiedToAgent(world, one));
  for (let size = -1; size < wanted.size; ) {
    size = wanted.size;
    for (const one of free.filter(hasReason)) for (const member of setAround(one, leftovers)) wanted.add(member);
  }
  return { wanted, used };
}

function isFinishing(world: World, one: Process): boolean {
  const { env, standing, truth, busySince = NEVER } = one;
  const { now } = world.machine;
  if (now >= stoppableSince(truth) + FINISH_MS) return false;
  const isHooksWork = env[ORIGIN] === 'later-hook' && now - (standing.hookRanAt ?? 0) < RECENT_MS;
  return (isHooksWork || busySince + START_UP_MS < stoppableSince(truth)) && !isTiedToAgent(world, one);
}

/**
 * Called around each operation and before each signal. Wants begin only between operations, so one that holds at both
 * ends of an operation held at each of its reads. `afterCalmPass` says that Berth has just had the chance to see them.
 */
export function reviewWants(world: World, afterCalmPass = false): void {
  if (!world.lingers) return;
  const { now, all } = world.machine;
  const leftovers = all.filter((one) => hasEnded(world, one) && mayStay(one));
  const { wanted, used } = findWanted(world, leftovers);
  for (const one of leftovers) {
    const { standing } = one;
    if (!wanted.has(one)) standing.lapsed = now >= standing.safeUntil && !isFinishing(world, one);
    standing.usedSince = used.has(one) ? (standing.usedSince ?? now) : undefined;
    const wasNoticed = afterCalmPass && now - (standing.usedSince ?? now) >= NOTICED_MS;
    // Until the session's end is settled, a process that leaves its set has no share in what the set has earned.
    const session = sessionIn(one.truth) as TrueSession;
    if (wasNoticed && isOwed(session) && !world.disk.records.has(session.id))
      standing.safeUntil = now + LINGER_MS - NOTICED_MS;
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
    machine.all.some((other) => isInTree(other) && other.busySince !== undefined) ||
    recorded.some((other) => tree.some((own) => own.workspace === other.workspace || own.agentKind === other.kind)) ||
    machine.all
      .filter(isInTree)
      .some(({ clients }) => clients?.some((client) => client.alive && !(isInTree(client) && isHeld(client))))
  );
}
