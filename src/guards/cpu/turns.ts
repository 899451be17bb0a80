// A command that is known to want most of the cores waits while others fill them, if that costs it no more than sharing.
import type { Action, Guard, Ruling } from '../guard.js';
import type { Snapshot } from '../snapshot.js';
import { hostsAmong, type Turn } from '../turns/turn.js';
import { isMostOf } from './demand.js';

/** The cores count as filled from this part of them. */
const FILLED = 0.8;
/** Runs of one command differ, so a wait may be expected to end it this much later than sharing would. */
const TOLERANCE = 1.1;
/** A call that has taken this many times its usual CPU time is doing something else, and may never end. */
const OVERRUN = 1.5;
/** A call that has used no CPU for this long may be waiting for the very call that waits for it. */
const IDLE_MS = 2000;
/** A call's end brings on a pass at once. These passes only find one that has gone idle or overrun, and take CPU from it. */
const LOOK_MS = 1000;

interface State {
  /** By the turn's serial number: until when each waiting call may wait, and when each running one last worked. */
  deadlines: ReadonlyMap<number, number>;
  worked: ReadonlyMap<number, { cpuMs: number; at: number }>;
}

/** A call that is expected to end. */
interface Job {
  cores: number;
  /** How long it would still take if it had the machine to itself. */
  aloneMs: number;
}

const NONE: State = { deadlines: new Map(), worked: new Map() };

function cpuMsOf({ processes }: Turn): number {
  return processes.reduce((total, { cpuMs }) => total + cpuMs, 0);
}

function jobOf(turn: Turn, allCores: number): Job | undefined {
  const demand = turn.known?.cpu;
  const usedMs = cpuMsOf(turn);
  if (!demand || usedMs > OVERRUN * demand.ms) return undefined;
  const cores = Math.min(allCores, demand.cores);
  return { cores, aloneMs: Math.max(0, demand.ms - usedMs) / cores };
}

/**
 * How long a job may wait for those ahead, which is how much longer it would take if it shared the cores with them. It
 * is 0 if they would not be done by about then, as when a short job meets a long build.
 */
export function allowedWaitMs(job: Job, ahead: readonly Job[], allCores: number): number {
  const machineMs = (timeOf: (other: Job) => number): number =>
    ahead.reduce((total, other) => total + (other.cores * timeOf(other)) / allCores, 0);
  const sharedMs = machineMs(({ aloneMs }) => Math.min(aloneMs, job.aloneMs)) + (job.cores * job.aloneMs) / allCores;
  const inTurnMs = machineMs(({ aloneMs }) => aloneMs) + job.aloneMs;
  return inTurnMs <= TOLERANCE * sharedMs ? Math.max(0, sharedMs - job.aloneMs) : 0;
}

function judge(snapshot: Snapshot, before: State): Ruling<State> {
  const { elapsed, cores } = snapshot;
  const known = snapshot.turns.filter(({ known, unit }) => known?.cpu && !unit.isEnding);
  if (known.length === 0) return { state: NONE };
  const hosts = hostsAmong(snapshot.turns, snapshot.sessions);
  const worked = new Map<number, { cpuMs: number; at: number }>();
  const ahead: Job[] = [];
  for (const turn of known.filter(({ id, phase }) => phase === 'running' && !hosts.has(id))) {
    const [last, cpuMs] = [before.worked.get(turn.serial), cpuMsOf(turn)];
    const latest = last?.cpuMs === cpuMs ? last : { cpuMs, at: elapsed };
    worked.set(turn.serial, latest);
    const job = jobOf(turn, cores);
    if (job && elapsed - latest.at < IDLE_MS) ahead.push(job);
  }

  let busyCores = ahead.reduce((total, job) => total + job.cores, 0);
  const deadlines = new Map<number, number>();
  const actions: Action[] = [];
  const queue = known.filter(({ phase, heldFor }) => phase === 'waiting' && heldFor !== 'memory');
  for (const turn of queue.sort((a, b) => a.since - b.since)) {
    const job = jobOf(turn, cores) as Job;
    const mayWait = turn.canBeHeld && isMostOf(cores, job.cores) && busyCores >= FILLED * cores;
    const deadline = before.deadlines.get(turn.serial) ?? elapsed + allowedWaitMs(job, ahead, cores);
    if (mayWait && elapsed < deadline) {
      deadlines.set(turn.serial, deadline);
      actions.push({
        do: 'hold',
        call: turn.id,
        cause: { kind: 'cpu', ahead: ahead.length, mostMs: deadline - elapsed },
      });
    } else busyCores += job.cores;
    ahead.push(job);
  }
  const passInMs = deadlines.size > 0 ? Math.min(LOOK_MS, Math.min(...deadlines.values()) - elapsed) : undefined;
  return { actions, state: { deadlines, worked }, passInMs };
}

/** It only holds calls back before they start. The guard of the turns for memory starts those that nobody holds. */
export const cpuTurnsGuard: Guard<State> = { name: 'the turns for the CPU', initial: NONE, judge };
