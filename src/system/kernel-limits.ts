import { macos, type Windows, windows } from './systems.js';

export type JobObjects = Pick<Windows, 'Job' | 'isConsoleHost'>;

/** What this system's kernel offers for capping a set of processes. `reason` is shown to the user. */
export type KernelLimits =
  { kind: 'cgroups' } | { kind: 'jobs'; jobObjects: JobObjects; reason: string } | { kind: 'none'; reason: string };

export function kernelLimits(): KernelLimits {
  if (windows) return { kind: 'jobs', jobObjects: windows, reason: 'Windows has Job Objects' };
  return macos ? { kind: 'none', reason: 'macOS has no cgroups' } : { kind: 'cgroups' };
}

/** How many processes a user may have, on a system where that is low enough to matter. */
export function processesPerUser(): number | undefined {
  return macos?.processesPerUser();
}
