// Who runs, who is held and who is stopped when calls compete for memory. Nothing here reads or changes anything.
import { TAKEN_TO_LEFT } from '../../engine/containment/memory-room.js';
import type { Phase } from './turn.js';

/** One limit that calls share: a tree's ceiling, the ceiling for all trees, or the machine's real memory. */
export interface Room {
  scope: 'tree' | 'total' | 'machine';
  /** Set where the room is one tree's. */
  tree?: string;
  limit: number;
  used: number;
  /** The part of `used` that is being stopped already. */
  leaving: number;
  /** The kernel kills at this limit, and picks its own victim. */
  isHard: boolean;
  /** What swap adds to the machine's room. It is better than a pause, but no reason to start a call. */
  swap: number;
  /** The machine's last reserve, in which the memory guard stops a call. A ceiling has none. */
  reserve: number;
}

/** A call whose command has not returned. */
export interface Contender {
  id: string;
  session: string;
  tree: string;
  phase: Phase;
  /** When it started, or for a waiting call when it took its place in the queue. */
  since: number;
  memory: number;
  /** How much more memory its earlier runs took. */
  need: number;
  /** How fast it grows, or grew when it was paused, in bytes a millisecond. It is 0 for a light call. */
  speed: number;
  isHeavy: boolean;
  /** How much longer it is expected to run, where earlier runs tell. */
  remainingMs?: number;
  mayHold: boolean;
  mayStop: boolean;
  /** Whether it can be expected to end by itself, so that waiting for it is of use. */
  willEnd: boolean;
}

export interface Hold {
  action: 'hold';
  room: Room;
  /** How many heavy calls run in that room. */
  behind: number;
}
export type TurnDecision = { action: 'run' } | Hold | { action: 'stop'; room: Room };

export interface Decision {
  verdicts: Map<Contender, TurnDecision>;
  /** The least that any room has left. */
  slack: number;
}

/** A waiting call is let in only with this part of a limit to spare, since runs of one command differ. */
const MARGIN = 0.04;
/** Calls race if they would fill the room within this time. */
const RACE_MS = 10_000;
/** A paused call keeps its memory. So in a race the younger calls are paused once they hold this part of the room. */
const YOUNGER_SHARE = 0.4;
/** On a busy machine a pause can come this late. */
const REACTION_MS = 150;
/** A room is at its brink with this much left: the least, and the most that a fast call's growth can make of it. */
const BRINK = { share: 0.05, most: 256 * 1024 ** 2, mostShare: 0.15 } as const;

export function isIn(room: Room, { tree }: { tree: string }): boolean {
  return room.tree === undefined || room.tree === tree;
}

function sum(calls: readonly Contender[], amount: (call: Contender) => number): number {
  return calls.reduce((total, call) => total + amount(call), 0);
}

function leftIn({ limit, used, swap }: Room): number {
  return limit - used + swap;
}

function brinkOf({ limit }: Room): number {
  return Math.min(BRINK.most, BRINK.share * limit);
}

/** Started calls by age, and then the queue. Each session's first waiting call comes before any session's second. */
function inTurn(calls: readonly Contender[]): Contender[] {
  const byAge = [...calls].sort((a, b) => a.since - b.since);
  const waiting = byAge.filter(({ phase }) => phase === 'waiting');
  const rank = new Map<Contender, number>();
  const queued = new Map<string, number>();
  for (const call of waiting) {
    rank.set(call, queued.get(call.session) ?? 0);
    queued.set(call.session, (queued.get(call.session) ?? 0) + 1);
  }
  waiting.sort((a, b) => (rank.get(a) ?? 0) - (rank.get(b) ?? 0));
  return [...byAge.filter(({ phase }) => phase !== 'waiting'), ...waiting];
}

/** Whether these growing calls, the oldest first, are about to leave that one too little to finish in. */
function isRace(growing: readonly Contender[], room: Room): boolean {
  const left = leftIn(room);
  const areKnownToFit = growing.every(({ need }) => need > 0) && sum(growing, ({ need }) => need) < left;
  if (areKnownToFit || sum(growing, ({ speed }) => speed) * RACE_MS < left) return false;
  const younger = sum(growing.slice(1), ({ memory, speed }) => memory + speed * REACTION_MS);
  return younger > YOUNGER_SHARE * (left + sum(growing, ({ memory }) => memory));
}

/** Whether this growing call is about to be stopped for lack of room. */
function isAtBrink({ memory, need, speed }: Contender, room: Room): boolean {
  const margin = Math.max(brinkOf(room), Math.min(speed * REACTION_MS, BRINK.mostShare * room.limit));
  return leftIn(room) < Math.min(room.reserve, memory / TAKEN_TO_LEFT) + Math.min(need || margin, margin);
}

/**
 * The started calls to pause in one room. Only a growing call is paused, and only for a call that runs on and will end,
 * which rules out a deadlock.
 */
function findPauses(started: readonly Contender[], room: Room): Contender[] {
  const ending = started.filter(({ isHeavy, willEnd }) => isHeavy && willEnd);
  const growing = ending.filter(({ speed }) => speed > 0);
  const isRacing = growing.length > 1 && isRace(growing, room);
  const hasSteady = growing.length < ending.length;
  const mustPause = (call: Contender, rank: number): boolean =>
    (rank > 0 && isRacing) || ((rank > 0 || hasSteady) && isAtBrink(call, room));
  return growing.filter((call, rank) => call.mayHold && mustPause(call, rank));
}

/** A room's account while the queue is gone through. */
interface Tally {
  room: Room;
  /** What is left once the calls that have started have taken what they are known to need. */
  free: number;
  /** What the calls that wait here need. Later calls must leave it to them. */
  promised: number;
  /** The heavy calls that have started here and will end. */
  ahead: Contender[];
}

/** With nobody ahead there is nothing to wait for. A short call may jump the queue if it ends before any of those do. */
function mustWait({ need, remainingMs }: Contender, { room, free, promised, ahead }: Tally): boolean {
  if (ahead.length === 0 || need === 0) return false;
  const endsFirst = remainingMs !== undefined && ahead.every((one) => remainingMs < (one.remainingMs ?? 0));
  return need > free - (endsFirst ? 0 : promised) - MARGIN * room.limit;
}

/**
 * The youngest heavy calls whose end would bring a full ceiling under its limit. The oldest is never among them. With
 * `isPressed`, a call still grows while others are paused, and the kernel is about to kill the largest.
 */
export function lastResort(room: Room, calls: readonly Contender[], isPressed: boolean): Contender[] {
  // The memory guard decides when the machine itself is full.
  if (room.scope === 'machine') return [];
  const heavy = calls
    .filter((call) => isIn(room, call) && call.isHeavy && call.phase !== 'waiting')
    .sort((a, b) => a.since - b.since);
  // Where MCP servers and background processes have most of the room, one of those is the runaway.
  if (sum(heavy, ({ memory }) => memory) < room.limit / 2) return [];
  let excess = room.used - room.leaving - room.limit + (room.isHard && isPressed ? brinkOf(room) : 0);
  const victims: Contender[] = [];
  for (const call of heavy.slice(1).reverse()) {
    if (excess <= 0) break;
    if (!call.mayStop || call.memory === 0) continue;
    victims.push(call);
    excess -= call.memory;
  }
  // If they would not be enough, the fault lies elsewhere, and the caps find it.
  return excess <= 0 ? victims : [];
}

function decideOnStarted(started: readonly Contender[], rooms: readonly Room[]): Map<Contender, TurnDecision> {
  const verdicts = new Map<Contender, TurnDecision>(started.map((call) => [call, { action: 'run' }]));
  const whose = (action: TurnDecision['action'], room: Room): Contender[] =>
    started.filter((call) => isIn(room, call) && verdicts.get(call)?.action === action);
  for (const room of rooms) {
    const here = started.filter((call) => isIn(room, call));
    const paused = findPauses(here, room);
    const behind = here.filter((call) => call.isHeavy && call.willEnd && !paused.includes(call)).length;
    for (const call of paused) verdicts.set(call, { action: 'hold', room, behind });
  }
  for (const room of rooms) {
    const [running, held] = [whose('run', room), whose('hold', room)];
    const isPressed = held.length > 0 && running.some(({ speed }) => speed > 0);
    const leaving = room.leaving + sum(whose('stop', room), ({ memory }) => memory);
    for (const victim of lastResort({ ...room, leaving }, [...running, ...held], isPressed)) {
      verdicts.set(victim, { action: 'stop', room });
    }
  }
  return verdicts;
}

export function decide(contenders: readonly Contender[], rooms: readonly Room[]): Decision {
  const calls = inTurn(contenders);
  const started = calls.filter(({ phase }) => phase !== 'waiting');
  const verdicts = decideOnStarted(started, rooms);
  const tallies = rooms.map((room): Tally => {
    const free = room.limit - room.used - Math.min(room.reserve, room.limit / (TAKEN_TO_LEFT + 1));
    return { room, free, promised: 0, ahead: [] };
  });
  const talliesOf = (call: Contender): Tally[] => tallies.filter(({ room }) => isIn(room, call));
  const admit = (call: Contender): void => {
    for (const tally of talliesOf(call)) {
      tally.free -= call.need;
      if (call.isHeavy && call.willEnd) tally.ahead.push(call);
    }
  };
  for (const call of started) if (verdicts.get(call)?.action !== 'stop') admit(call);
  for (const call of calls.slice(started.length)) {
    const full = call.mayHold ? talliesOf(call).filter((tally) => mustWait(call, tally)) : [];
    for (const tally of full) tally.promised += call.need;
    const [first] = full;
    verdicts.set(call, first ? { action: 'hold', room: first.room, behind: first.ahead.length } : { action: 'run' });
    if (!first) admit(call);
  }
  return { verdicts, slack: Math.min(...rooms.map(leftIn)) };
}
