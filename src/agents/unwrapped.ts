import type { ProcessInfo } from '../engine/table.js';
import { processes } from '../system/processes.js';

/** A call's first shell is no call yet for the few milliseconds in which it reaches the wrapper. */
const WRAPPED_WITHIN_MS = 2000;

export function hasHadTimeToBeWrapped(process: ProcessInfo): boolean {
  return Date.now() - processes.startedAt(process.start) > WRAPPED_WITHIN_MS;
}

/** Agents start each command in a kernel session of its own, with a variable that their other children lack. */
export function isUnwrappedCall(process: ProcessInfo, agentPid: number | undefined, variable: string): boolean {
  if (process.sid !== process.pid || process.ppid !== agentPid || !hasHadTimeToBeWrapped(process)) return false;
  return variable in processes.environment(process.pid, [variable]);
}

export function describeGap(title: string): string {
  return `${title} ran a command outside the call wrapper, so only the tree's ceiling covered it. See the known gaps in Berth's docs/agents.md.`;
}
