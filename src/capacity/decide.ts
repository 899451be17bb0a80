// Who runs, who is held and who is stopped when calls compete for memory. Nothing here reads or changes anything.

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
}

export type Phase = 'waiting' | 'running' | 'paused';

/** A call whose command has not returned. */
export interface Contender {
  id: string;
  session: string;
  tree: string;
  phase: Phase;
  /** When it started, or for a waiting call when it took its place in the queue. */
  since: number;
  memory: number;
  /** How much more memory it is expected to take. */
  need: number;
  /** Whether `need` is guessed from its growth, and not known from earlier runs. */
  isGuess: boolean;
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
export type Verdict = { action: 'run' } | Hold | { action: 'stop'; room: Room };

export interface Decision {
  verdicts: Map<Contender, Verdict>;
  /** The least that any room has left once the running calls have taken what they need. It can be negative. */
  slack: number;
}

/** A held call is let in only with this part of a limit to spare, so that noise does not hold it again at once. */
const MARGIN = 0.04;
/** A guess grows as soon as its call goes on, so it must fit with some to spare. */
const GUESS_MARGIN = 1.25;
/** How full a room may get before the kernel, which would kill the largest call, is forestalled. */
const BRINK = 0.95;

export function isIn(room: Room, { tree }: { tree: string }): boolean {
  return room.tree === undefined || room.tree === tree;
}

/** A room's account while the calls are gone through in turn. */
interface Tally {
  room: Room;
  free: number;
  /** What the calls that are held here need. Later calls must leave it to them. */
  promised: number;
  /** The heavy calls that run here and will end. */
  ahead: Contender[];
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

/** A call that ends before any of those ahead does takes nothing from the calls that wait for them. */
function slipsThrough(call: Contender, { ahead }: Tally): boolean {
  const { phase, remainingMs } = call;
  return phase === 'waiting' && remainingMs !== undefined && ahead.every((one) => remainingMs < (one.remainingMs ?? 0));
}

/** With nobody ahead there is nothing to wait for. That keeps the oldest call running, and rules out a deadlock. */
function isKeptOut(call: Contender, tally: Tally): boolean {
  if (tally.ahead.length === 0 || call.need === 0) return false;
  const free = tally.free - (slipsThrough(call, tally) ? 0 : tally.promised);
  if (call.phase === 'running') return call.need > free;
  return call.need * (call.isGuess ? GUESS_MARGIN : 1) > free - MARGIN * tally.room.limit;
}

/** The youngest heavy calls whose end would bring a full room under its limit. The oldest is never among them. */
export function lastResort(room: Room, calls: readonly Contender[]): Contender[] {
  // The machine may have swap, so only the kernel knows when it is really full.
  if (room.scope === 'machine') return [];
  const heavy = calls
    .filter((call) => isIn(room, call) && call.isHeavy && call.phase !== 'waiting')
    .sort((a, b) => a.since - b.since);
  // Where helpers and background processes have most of the room, one of those is the runaway.
  if (heavy.reduce((total, { memory }) => total + memory, 0) < room.limit / 2) return [];
  const isPressed =
    heavy.some(({ phase }) => phase === 'paused') && heavy.some(({ phase, need }) => phase === 'running' && need > 0);
  let excess = room.used - room.leaving - room.limit * (room.isHard && isPressed ? BRINK : 1);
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

export function decide(contenders: readonly Contender[], rooms: readonly Room[]): Decision {
  const calls = inTurn(contenders);
  const verdicts = new Map<Contender, Verdict>();
  for (const room of rooms) {
    const stopped = [...verdicts.keys()].filter((call) => isIn(room, call));
    const leaving = stopped.reduce((total, { memory }) => total + memory, room.leaving);
    const standing = calls.filter((call) => !verdicts.has(call));
    for (const victim of lastResort({ ...room, leaving }, standing)) verdicts.set(victim, { action: 'stop', room });
  }

  const tallies = rooms.map((room): Tally => ({ room, free: room.limit - room.used, promised: 0, ahead: [] }));
  const talliesOf = (call: Contender): Tally[] => tallies.filter(({ room }) => isIn(room, call));
  const standing = calls.filter((call) => !verdicts.has(call));
  // A call that can't be held takes what it needs, wherever it stands in the order.
  for (const call of standing) if (!call.mayHold) for (const tally of talliesOf(call)) tally.free -= call.need;
  for (const call of standing) {
    const own = talliesOf(call);
    const full = call.mayHold ? own.filter((tally) => isKeptOut(call, tally)) : [];
    for (const tally of full) tally.promised += call.need;
    const [first] = full;
    verdicts.set(call, first ? { action: 'hold', room: first.room, behind: first.ahead.length } : { action: 'run' });
    for (const tally of first ? [] : own) {
      if (call.mayHold) tally.free -= call.need;
      if (call.isHeavy && call.willEnd) tally.ahead.push(call);
    }
  }
  return { verdicts, slack: Math.min(...tallies.map(({ free }) => free)) };
}
