import { known } from './reading.js';
import { sourceOf, system } from './source.js';
import type { Identity, ProcessSource, ProcessStat } from './types.js';

const all = sourceOf(system);
export const processes: ProcessSource = {
  ...all,
  pids: () => known(all.pids()) ?? [],
  lockHolders: (pids) => known(all.lockHolders?.(pids)) ?? [],
  servers: (pids) => known(all.servers(pids)) ?? new Map(),
  listeners: () => known(all.listeners()) ?? [],
  streams: all.streams && ((pids) => known(all.streams?.(pids)) ?? new Map()),
  channels: all.channels && ((pids) => known(all.channels?.(pids)) ?? new Map()),
};

/** Whether a process can be asked to stop before it is made to. */
export const HAS_POLITE_STOP: boolean = all.hasSignals;

export function identify(pid: number, source: ProcessSource = processes): Identity | undefined {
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
export function isAlive(identity: Identity, source: ProcessSource = processes): boolean {
  const found = source.stat(identity.pid);
  return found ? found.start === identity.start : !source.gone(identity.pid);
}

/** The process itself, then its parent, and so on. */
export function lineage(pid: number, source: ProcessSource = processes): ProcessStat[] {
  const chain: ProcessStat[] = [];
  for (let next = source.stat(pid); next && chain.length < 1024; ) {
    chain.push(next);
    const parent = next.ppid === next.pid ? undefined : source.stat(next.ppid);
    // A parent that is younger than its child is a reused pid.
    next = parent && parent.start <= next.start ? parent : undefined;
  }
  return chain;
}
