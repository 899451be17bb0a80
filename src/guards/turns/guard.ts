import { hasSession, type Unit } from '../../engine/unit.js';
import type { Action, Guard, Ruling } from '../guard.js';
import type { Snapshot } from '../snapshot.js';
import { contendersOf, type Measured } from './contenders.js';
import { type Contender, type Decision, decide, lastResort, type Room } from './decide.js';
import { advance, NO_PROGRESS } from './forecast.js';
import { lessonFrom } from './lessons.js';
import { CEILING, roomsOf, type Share } from './rooms.js';
import { firstStepFor, isSharedCeiling, lightFor, NO_TURNS, type TurnsState } from './state.js';

/** The time between passes while calls grow in a room that is nearly spoken for, and while calls are only held. */
const LOOK_MS = { pressed: 100, holding: 500 } as const;
const NEARLY_SPOKEN_FOR = 512 * 1024 ** 2;
/** A call that has used this much CPU time counts as heavy where cores are shared out. */
const BUSY_CPU_MS = 1000;

type Measure = (unit: Unit, nearEnough: number) => number;

/** The calls as one kind of reading shows them, and the decision that follows from it. */
interface Assessment extends Decision {
  /** By the call's id. */
  calls: ReadonlyMap<string, Measured>;
  /** A call that is leaving is none. */
  contenders: Contender[];
  shares: Share[];
}

/** What calls have left running, and the agents' MCP servers and hooks. */
function measureRest(snapshot: Snapshot, state: TurnsState, measure: Measure): Share[] {
  const inFront = new Set(snapshot.turns.map(({ id }) => id));
  const lights = new Map(snapshot.sessions.map((session) => [session.id, lightFor(snapshot, state, session)]));
  return snapshot.units
    .filter(hasSession)
    .filter(({ id }) => !inFront.has(id))
    .map((unit) => ({
      tree: unit.session.tree,
      memory: measure(unit, (lights.get(unit.session.id) ?? 0) / 4),
      isLeaving: unit.isEnding,
    }));
}

/** Takes the calls that others depend on out of the decision's reach: servers with clients, and holders of locks. */
function withExemptions(snapshot: Snapshot, contenders: readonly Contender[]): Contender[] {
  const turnsOf = (some: readonly Contender[]): Snapshot['turns'] =>
    snapshot.turns.filter((turn) => some.some(({ id }) => id === turn.id));
  const serving = snapshot.servingAmong(turnsOf(contenders));
  const locking = snapshot.lockingAmong(turnsOf(contenders.filter(({ speed }) => speed > 0)));
  return contenders.map((one) => {
    if (serving.has(one.id)) return { ...one, mayHold: false, mayStop: false, willEnd: false };
    return locking.has(one.id) ? { ...one, mayHold: false } : one;
  });
}

function assess(snapshot: Snapshot, state: TurnsState, measure: Measure): Assessment {
  const measured = snapshot.turns.map((turn) => {
    const light = lightFor(snapshot, state, turn.session);
    const memory = measure(turn.unit, light);
    const cpuMs = turn.processes.reduce((total, one) => total + one.cpuMs, 0);
    const runnable = Math.min(snapshot.cores, turn.processes.filter(({ running }) => running).length);
    const before = state.progress.get(turn.serial) ?? NO_PROGRESS;
    const progress = turn.phase === 'waiting' ? before : advance(before, { memory, cpuMs, runnable }, turn.ranMs);
    const isLeaving = turn.unit.isEnding || memory > turn.unit.session.caps.callMemory;
    return { turn, light, progress, tree: turn.session.tree, memory, isLeaving };
  });
  const contenders = contendersOf(
    snapshot,
    measured.filter(({ isLeaving }) => !isLeaving),
  );
  const heavy = contenders.filter(({ isHeavy }) => isHeavy).length;
  const inFront = measured.map(({ tree, memory, isLeaving }) => ({ tree, memory, isLeaving }));
  const shares = heavy > 0 ? [...inFront, ...measureRest(snapshot, state, measure)] : inFront;
  // A heavy call that is alone is never held.
  const rooms = heavy > 1 ? roomsOf(snapshot, snapshot.sessions, shares) : [];
  const first = decide(contenders, rooms);
  // Sockets and locks are slow to read, so they are read only once something is at stake.
  const isAtStake = [...first.verdicts.values()].some(({ action }) => action !== 'run');
  const decision = isAtStake ? decide(withExemptions(snapshot, contenders), rooms) : first;
  return { ...decision, calls: new Map(measured.map((one) => [one.turn.id, one])), contenders, shares };
}

/**
 * The calls to stop at a full ceiling. The watchdog, which would stop the largest, takes its own readings and may find a
 * ceiling passed that these did not. The youngest heavy calls go in that case too.
 */
function stopsAtCeilings({ inspection }: Snapshot, { verdicts, contenders, calls }: Assessment): Action[] {
  const found = inspection.findings.filter((one) => one.mustStop && !one.kernelKilled && isSharedCeiling(one.breach));
  const victims = [...verdicts].flatMap(([call, one]) => (one.action === 'stop' ? [{ call, room: one.room }] : []));
  for (const { unit, session, breach } of found) {
    const { scope, limit } = breach;
    if (victims.length > 0 || scope === 'call' || !contenders.some((one) => one.id === unit?.id && one.mayStop))
      continue;
    const tree = scope === 'tree' ? session.tree : undefined;
    const room: Room = { scope, tree, limit, used: limit + 1, leaving: 0, isHard: false, ...CEILING };
    victims.push(...lastResort(room, contenders, false).map((call) => ({ call, room })));
  }
  return victims.map(({ call, room: { scope, limit } }) => ({
    do: 'stop',
    unit: (calls.get(call.id) as Measured).turn.unit,
    cause: { kind: 'crowded', breach: { kind: 'memory', scope, limit, peak: call.memory } },
    insteadOf: found.map(({ breach }) => breach),
  }));
}

function holdsAndReleases({ verdicts, contenders, calls }: Assessment): Action[] {
  const judged = new Set(contenders.map(({ id }) => id));
  // A call that is leaving must run in order to end.
  const leaving = [...calls.values()].filter(({ turn }) => turn.phase === 'paused' && !judged.has(turn.id));
  return [
    ...leaving.map(({ turn }): Action => ({ do: 'release', call: { id: turn.id, isHeavy: false } })),
    ...[...verdicts].flatMap(([call, verdict]): Action[] => {
      if (verdict.action === 'hold')
        return [{ do: 'hold', call: call.id, cause: { kind: 'memory', contender: call, hold: verdict } }];
      return verdict.action === 'run' && call.phase !== 'running' ? [{ do: 'release', call }] : [];
    }),
  ];
}

function nextState(before: TurnsState, { verdicts, contenders, calls, shares }: Assessment): TurnsState {
  const started = contenders.filter(({ isHeavy, phase }) => isHeavy && phase !== 'waiting');
  // A call that the kernel has just killed is no longer heavy, and must keep what was true of it before.
  const crowded = new Set([...before.crowded].filter((id) => calls.has(id)));
  for (const { id, isHeavy, mayStop } of verdicts.keys()) {
    if (isHeavy && mayStop && started.some((other) => other.id !== id)) crowded.add(id);
    else if (isHeavy) crowded.delete(id);
  }
  const isBusy = ({ id, phase, isHeavy, willEnd }: Contender): boolean =>
    phase === 'running' && willEnd && (isHeavy || (calls.get(id)?.progress.worked.cpuMs ?? 0) >= BUSY_CPU_MS);
  return {
    progress: new Map([...calls.values()].map(({ turn, progress }) => [turn.serial, progress])),
    contenders,
    shares,
    held: shares.reduce((total, { memory }) => total + memory, 0),
    crowded,
    busyCalls: contenders.filter(isBusy).length,
  };
}

function timeToNextPass({ verdicts, calls, slack }: Assessment): number | undefined {
  const judged = [...verdicts].map(([call, { action }]) => ({ ...call, isHeld: action === 'hold' }));
  const isPressed = slack < NEARLY_SPOKEN_FOR && judged.some(({ isHeld, need, speed }) => !isHeld && need + speed > 0);
  const budgets = judged.filter(({ isHeld }) => isHeld).map(({ id }) => calls.get(id)?.turn.budgetMs ?? 0);
  if (isPressed) return LOOK_MS.pressed;
  return budgets.length > 0 ? Math.max(LOOK_MS.pressed, Math.min(LOOK_MS.holding, ...budgets)) : undefined;
}

/** How much the machine's memory in use may grow before a pass is due. */
function growthToNextPass(snapshot: Snapshot, state: TurnsState, { contenders, calls, slack }: Assessment): number {
  // A server that sits idle for hours must not keep the supervisor on the alert.
  const active = contenders.filter(({ willEnd }) => willEnd);
  if (active.length === 0) return Number.POSITIVE_INFINITY;
  const firstStep = Math.min(...snapshot.turns.map(({ session }) => firstStepFor(snapshot, state, session)));
  // A heavy call is sampled as it grows, so that its peak is learned. One that is alone has no race to be seen in.
  const steps = active.filter(({ isHeavy }) => isHeavy).map(({ memory }) => memory / 8);
  if (calls.size === 1) return Math.max(firstStep, ...steps.map((step) => 2 * step));
  const light = Math.min(...[...calls.values()].map((one) => one.light));
  return Math.max(light, Math.min(firstStep, slack / 4, ...steps));
}

function judge(snapshot: Snapshot, before: TurnsState): Ruling<TurnsState> {
  const lessons = snapshot.finishedTurns.flatMap((finished) => lessonFrom(snapshot, before, finished));
  if (snapshot.turns.length === 0) return { actions: lessons, state: NO_TURNS };
  const quick = assess(snapshot, before, (unit, nearEnough) => snapshot.memoryOf(unit, nearEnough));
  // A stop must rest on exact readings.
  const wouldStop = [...quick.verdicts.values()].some(({ action }) => action === 'stop');
  const assessment = wouldStop ? assess(snapshot, before, (unit) => snapshot.exactMemoryOf(unit)) : quick;
  const state = nextState(before, assessment);
  return {
    actions: [...holdsAndReleases(assessment), ...stopsAtCeilings(snapshot, assessment), ...lessons],
    state,
    passInMs: timeToNextPass(assessment),
    headroom: { memory: growthToNextPass(snapshot, state, assessment), tasks: Number.POSITIVE_INFINITY },
  };
}

/** Learns what calls take, and makes those that do not fit together take turns. */
export const turnsGuard: Guard<TurnsState> = { name: 'the turns of heavy calls', initial: NO_TURNS, judge };
