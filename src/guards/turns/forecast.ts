// What a call is expected to do next, from its earlier runs and from how it has grown. These functions are pure.
import type { CpuDemand } from '../cpu/demand.js';
import type { Contender } from './decide.js';

const MIB = 1024 ** 2;

/** What earlier runs of a command took. */
export interface Known {
  peak: number;
  durationMs: number;
  /** Set for a command that keeps the CPU busy. */
  cpu?: CpuDemand;
}

/** How a call has done so far. Times count only while it ran, so that a paused call stays as it was. */
export interface Progress {
  memory: number;
  peak: number;
  ranMs: number;
  /** Its last step of growth, with the bytes that it then gained in a millisecond. */
  grown: { to: number; atMs: number; speed: number };
  /** The last time that it was seen to work. */
  worked: { cpuMs: number; atMs: number };
  /** The CPU time that it has used, and what it would have used if it had never had to wait for a core. */
  cpu: { usedMs: number; wantedMs: number };
}

export const NO_PROGRESS: Progress = {
  memory: 0,
  peak: 0,
  ranMs: 0,
  grown: { to: 0, atMs: 0, speed: 0 },
  worked: { cpuMs: 0, atMs: 0 },
  cpu: { usedMs: 0, wantedMs: 0 },
};

const STEP = { least: 2 * MIB, part: 0.02 } as const;
/** Two samples that are closer than this say little about speed. */
const LEAST_INTERVAL_MS = 50;
/** A call counts as growing for a quarter of its age after its last step, within these bounds. */
const GROWING_MS = { least: 750, most: 5000 } as const;
/** A call that has used less CPU than this in that time is idle. It may be a server, or wait for a paused call's lock. */
const IDLE = { cpuMs: 300, afterMs: 30_000 } as const;
/** An idle call is still waited for if it usually ends within this time. A dev server is known to run for hours. */
const SOON_MS = 120_000;
/** Runs of one command differ a little, and sampling can miss the very top. */
const PEAK_MARGIN = 1.05;

function clamp(value: number, least: number, most: number): number {
  return Math.min(most, Math.max(least, value));
}

/** The size under which a call is light: it is never held, and nobody waits for it. */
export function lightLimit(ceiling: number): number {
  return clamp(ceiling / 32, 8 * MIB, 256 * MIB);
}

/** `runnable` counts the processes that are on a core or waiting for one, up to the number of cores. */
export function advance(
  before: Progress,
  sample: { memory: number; cpuMs: number; runnable: number },
  ranMs: number,
): Progress {
  const { memory, cpuMs, runnable } = sample;
  const wantedMs = Math.max(0, cpuMs - before.cpu.usedMs, runnable * (ranMs - before.ranMs));
  const hasGrown = memory - before.grown.to >= Math.max(STEP.least, STEP.part * before.grown.to);
  // The sum falls when a process exits without being waited for, which is work too.
  const hasWorked = hasGrown || Math.abs(cpuMs - before.worked.cpuMs) >= IDLE.cpuMs;
  // After a call has given most of its memory back, its next phase is new growth.
  const low = memory < before.grown.to / 2 ? { ...before.grown, to: memory } : before.grown;
  const speed = (memory - before.grown.to) / Math.max(LEAST_INTERVAL_MS, ranMs - before.grown.atMs);
  return {
    memory,
    peak: Math.max(before.peak, memory),
    ranMs,
    grown: hasGrown ? { to: memory, atMs: ranMs, speed } : low,
    worked: hasWorked ? { cpuMs, atMs: ranMs } : before.worked,
    cpu: { usedMs: cpuMs, wantedMs: before.cpu.wantedMs + wantedMs },
  };
}

export type Forecast = Pick<Contender, 'memory' | 'need' | 'speed' | 'isHeavy' | 'remainingMs' | 'willEnd'>;

export function forecast(
  { memory, ranMs, grown, worked }: Progress,
  known: Known | undefined,
  { light, cap }: { light: number; cap: number },
): Forecast {
  const remainingMs = known && Math.max(0, known.durationMs - ranMs);
  const endsSoon = !!remainingMs && remainingMs < SOON_MS;
  const willEnd = endsSoon || ranMs - worked.atMs < IDLE.afterMs;
  const usual = known && known.peak >= light ? known.peak * PEAK_MARGIN : 0;
  const isGrowing = ranMs - grown.atMs < clamp(ranMs / 4, GROWING_MS.least, GROWING_MS.most);
  const need = willEnd ? Math.max(0, Math.min(cap, usual) - memory) : 0;
  const isHeavy = memory + need >= light;
  return { memory, need, speed: isGrowing && isHeavy ? grown.speed : 0, isHeavy, remainingMs, willEnd };
}

/**
 * How long a call may be held in all. The time counts against its agent's time-out, so it gets half of that at most, and
 * less if the command is known to need the rest.
 */
export function holdBudget(maxWaitMs: number, timeoutMs: number | undefined, known: Known | undefined): number {
  if (timeoutMs === undefined) return maxWaitMs;
  const spare = timeoutMs - 1.25 * (known?.durationMs ?? 0);
  // A command that is known to outlast the default must have been given a longer time-out.
  const outlasts = (known?.durationMs ?? 0) > timeoutMs;
  return Math.min(maxWaitMs, timeoutMs / 2, outlasts ? timeoutMs : Math.max(0, spare));
}

/**
 * Some agents give a call back to the model while it still runs, and stop it when they exit. A command that would have
 * ended before then must not be held past that time, since the model may take it for done and end its turn.
 */
export function budgetBeforeYield(yieldMs: number | undefined, known: Known | undefined): number {
  const endsInTime = yieldMs !== undefined && known && known.durationMs < yieldMs;
  return endsInTime ? holdBudget(yieldMs, yieldMs, known) : Number.POSITIVE_INFINITY;
}
