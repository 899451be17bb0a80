// What a command asks of the CPU. These functions are pure.

/** A command that takes less CPU time than this is over before it is in anybody's way. */
export const LEAST_CPU_MS = 2000;
/** A command that keeps fewer cores busy than this, on average, mostly waits for something else. */
export const LEAST_CORES = 0.5;
const MOST_CORES = 0.6;

/** What the runs of a command that came to their end have taken. */
export interface CpuDemand {
  /** The CPU time of a whole run. */
  ms: number;
  /** How many cores it keeps busy, or would if it got them. */
  cores: number;
  /** A command that has only ever failed may be a server whose build or start went wrong. */
  hasSucceeded: boolean;
  /** Some run has left a process behind, such as a build daemon. */
  leavesProcesses: boolean;
}

export function isMostOf(allCores: number, cores: number = 0): boolean {
  return cores >= MOST_CORES * allCores;
}
