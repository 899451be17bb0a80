import { readdirSync } from 'node:fs';
import { bestEffort, UNREACHABLE } from '../errors.js';
import { stat } from './proc.js';

export function threadsOf(pid: number): number[] {
  return (bestEffort(UNREACHABLE, () => readdirSync(`/proc/${pid}/task`)) ?? []).map(Number);
}

/** Linux does not record when a process last called exec. An exec ends all other threads, so each is younger than it. */
export function ranProgramBy(pid: number): number | undefined {
  const threads = threadsOf(pid).filter((id) => id !== pid);
  const starts = threads.flatMap((id) => stat(id)?.start ?? []);
  return starts.length > 0 ? Math.min(...starts) : undefined;
}
