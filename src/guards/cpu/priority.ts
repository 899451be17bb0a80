// Busy calls give way to the user's programs and to the agents. A process can't get a lowered nice value back, and its
// children inherit it, so only work that will end gets one. Other busy calls give way by means that can be undone.
import { knownName } from '../../engine/names.js';
import type { ProcessInfo } from '../../engine/table.js';
import type { Unit } from '../../engine/unit.js';
import type { Action, Guard, Ruling } from '../guard.js';
import type { Snapshot } from '../snapshot.js';
import type { Turn } from '../turns/turn.js';

const LOOK_MS = 400;
/** A call gives way once it has been busy for this long, which leaves quick commands as they are. */
const BUSY_MS = 1000;
/** A known heavy command keeps its priority this long, so that it ends no later beside a long build than by plain sharing. */
const HEAD_START_MS = 500;
/** A server that works hard as it starts has usually begun to listen by this time. */
const PARALLEL_MS = 2000;
/** How long a busy call is taken not to have begun to listen, or to be still listening. */
const LISTENING_MS = 3000;

/** A call that was busy at the last look. */
interface Busy {
  since: number;
  /** Since when it has had several workers. */
  parallelSince: number | undefined;
  listening?: { mayServe: boolean; at: number };
}

interface State {
  at: number;
  /** The CPU time of the calls' processes at the last look, by pid. */
  cpuMs: ReadonlyMap<number, number>;
  /** By the unit's id. */
  busy: ReadonlyMap<string, Busy>;
}

const NONE: State = { at: Number.NEGATIVE_INFINITY, cpuMs: new Map(), busy: new Map() };

/** Busy processes of one program are the workers of a compiler or a test runner. Their parent may go on to serve. */
function workersAmong(busy: readonly ProcessInfo[]): ProcessInfo[] {
  const names = busy.map(knownName);
  return busy.filter((_, index) => names.indexOf(names[index] ?? '') !== names.lastIndexOf(names[index] ?? ''));
}

function isKnownToEnd(turn: Turn | undefined): turn is Turn {
  const demand = turn?.known?.cpu;
  return !!demand?.hasSucceeded && !demand.leavesProcesses;
}

function look(
  snapshot: Snapshot,
  calls: readonly Unit[],
  before: State,
): { state: State; workers: Map<Unit, ProcessInfo[]> } {
  const { elapsed, diagnosis, cores } = snapshot;
  // Where there are far more busy processes than cores, each gets little time, but is always found waiting for more.
  const isBusy = ({ pid, cpuMs, running }: ProcessInfo): boolean =>
    !!running || cpuMs - (before.cpuMs.get(pid) ?? 0) >= (elapsed - before.at) / 4;
  const found = calls.map((unit) => ({ unit, atWork: unit.processes.filter(isBusy) }));
  const isFilled = found.reduce((total, { atWork }) => total + atWork.length, 0) >= cores;
  const busy = new Map<string, Busy>();
  const workers = new Map<Unit, ProcessInfo[]>();
  for (const { unit, atWork } of found.filter(({ atWork }) => atWork.length > 0)) {
    const last = before.busy.get(unit.id);
    const since = last?.since ?? elapsed;
    const own = workersAmong(atWork);
    const parallelSince = own.length > 0 ? (last?.parallelSince ?? elapsed) : undefined;
    const isDue = elapsed - since >= BUSY_MS && elapsed - (last?.listening?.at ?? since - LISTENING_MS) >= LISTENING_MS;
    const pids = unit.processes.map(({ pid }) => pid);
    const listening = isDue ? { mayServe: diagnosis.mayServe(pids), at: elapsed } : last?.listening;
    busy.set(unit.id, { since, parallelSince, listening });
    if (isFilled && unit.wrapper && elapsed - (parallelSince ?? elapsed) >= PARALLEL_MS) workers.set(unit, own);
  }
  const cpuMs = new Map(calls.flatMap(({ processes }) => processes.map((one) => [one.pid, one.cpuMs])));
  return { state: { at: elapsed, cpuMs, busy }, workers };
}

function judge(snapshot: Snapshot, before: State): Ruling<State> {
  const isOpenToIt = ({ call, agent, workspace, isEnding }: Unit): boolean =>
    call !== undefined && !isEnding && snapshot.settingsOf(agent, workspace).sharing.enabled;
  const calls = snapshot.units.filter(isOpenToIt);
  if (calls.length === 0) return { state: NONE };
  const turns = new Map(snapshot.turns.map((turn) => [turn.id, turn]));
  const unknown = calls.filter(({ id }) => !isKnownToEnd(turns.get(id)));
  const { state, workers } =
    snapshot.elapsed - before.at < LOOK_MS ? { state: before, workers: undefined } : look(snapshot, unknown, before);
  let passInMs = Number.POSITIVE_INFINITY;
  const actions = calls.flatMap((unit): Action[] => {
    const turn = turns.get(unit.id);
    if (isKnownToEnd(turn)) {
      // Another guard may let a held call go on in this very pass, so that one is looked at again too.
      const leftMs = turn.phase === 'running' ? HEAD_START_MS - turn.ranMs : BUSY_MS;
      if (leftMs <= 0) return [{ do: 'yield', unit, forGood: turn.processes }];
      passInMs = Math.min(passInMs, leftMs);
      return [];
    }
    const givesWay = state.busy.get(unit.id)?.listening?.mayServe === false;
    return givesWay ? [{ do: 'yield', unit, forGood: workers?.get(unit) ?? [] }] : [];
  });
  return { actions, state, passInMs };
}

export const priorityGuard: Guard<State> = { name: "the user's share of the CPU", initial: NONE, judge };
