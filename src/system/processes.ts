import type { Processes } from './interface/processes.js';
import { linuxProcesses } from './linux/processes.js';
import { partOfSystem } from './other-system.js';
import { known } from './reading.js';
import type { Identity, ProcessStat } from './types.js';

export const processes: Processes = partOfSystem('processes', linuxProcesses);

/** For code that only looks a process up or shows it. If the system gives no list, none is found. */
export function listedPids(source: Processes = processes): number[] {
  return known(source.pids()) ?? [];
}

/** Whether a process is confined in a way that `other` is not. */
export function isSandboxed(pid: number, other: number = process.pid): boolean {
  return processes.isSandboxed(pid, other);
}

export function identify(pid: number, source: Processes = processes): Identity | undefined {
  const found = source.stat(pid);
  return found && { pid, start: found.start };
}

/** Drops what a table's row carries besides, which must not be stored. */
export function identityOf({ pid, start }: Identity): Identity {
  return { pid, start };
}

export function identityKey({ pid, start }: Identity): string {
  return `${pid}@${start}`;
}

export function sameProcess(a: Identity | null | undefined, b: Identity | null | undefined): boolean {
  return !!a && !!b && a.pid === b.pid && a.start === b.start;
}

/** True unless the process is known to have ended. */
export function isAlive(identity: Identity, source: Processes = processes): boolean {
  const found = source.stat(identity.pid);
  return found ? found.start === identity.start : !source.gone(identity.pid);
}

/** The process itself, then its parent, and so on. */
export function lineage(pid: number, source: Processes = processes): ProcessStat[] {
  const chain: ProcessStat[] = [];
  for (let next = source.stat(pid); next && chain.length < 1024; ) {
    chain.push(next);
    const parent = next.ppid === next.pid ? undefined : source.stat(next.ppid);
    // A parent that is younger than its child is a reused pid.
    next = parent && parent.start <= next.start ? parent : undefined;
  }
  return chain;
}
