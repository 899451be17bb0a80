// What memory is left, on the machine and in any cgroup that limits all of the agents, as a container's does.
import { join } from 'node:path';
import { readText } from '../files.js';
import type { MachineMemory } from '../types.js';
import { bytesIn, cgroup, text } from './proc.js';

const ROOT = '/sys/fs/cgroup';
/** Limits rarely change, and memory is read many times a second. */
const LIMITS_FRESH_MS = 10_000;

/** A container on a host with cgroup v1 sees its own group here. */
const VERSION_1 = {
  group: join(ROOT, 'memory'),
  limit: 'memory.limit_in_bytes',
  held: /^total_(?:rss|shmem) (\d+)/gm,
} as const;
const VERSION_2 = { limit: 'memory.max', held: /^(?:anon|shmem|kernel_stack|pagetables) (\d+)/gm } as const;

interface LimitedGroup {
  group: string;
  limit: number;
  /** Matches the lines of `memory.stat` that count what the kernel can't reclaim. */
  held: RegExp;
}

let known: { agents: string; at: number; groups: LimitedGroup[] } | undefined;

/** Not a number where the file is missing, or says "max". */
function numberIn(group: string, file: string): number {
  return Number.parseInt(readText(join(group, file)) ?? '', 10);
}

/** The groups that hold every one of these processes, from the root in. */
function groupsAround(pids: readonly number[]): string[] {
  const [first = [], ...others] = pids.flatMap((pid) => cgroup(pid) ?? []).map((path) => path.split('/'));
  const parting = first.findIndex((name, depth) => others.some((other) => other[depth] !== name));
  const shared = (parting < 0 ? first : first.slice(0, parting)).filter(Boolean);
  return [ROOT, ...shared.map((_, depth) => join(ROOT, ...shared.slice(0, depth + 1)))];
}

function limitedGroups(agents: readonly number[], total: number): LimitedGroup[] {
  const at = performance.now();
  if (known?.agents !== agents.join() || at - known.at > LIMITS_FRESH_MS) {
    const groups = [VERSION_1, ...groupsAround(agents).map((group) => ({ ...VERSION_2, group }))]
      .map(({ group, limit, held }) => ({ group, limit: numberIn(group, limit), held }))
      .filter(({ limit }) => limit < total);
    known = { agents: agents.join(), at, groups };
  }
  return known.groups;
}

function within(outer: MachineMemory, { group, limit, held }: LimitedGroup): MachineMemory {
  const counts = [...(readText(join(group, 'memory.stat')) ?? '').matchAll(held)];
  if (counts.length === 0) return outer;
  const used = counts.reduce((sum, [, bytes]) => sum + Number(bytes), 0);
  const swapUsed = numberIn(group, 'memory.swap.current') || 0;
  const swapLeft = numberIn(group, 'memory.swap.max') - swapUsed;
  return {
    total: Math.min(outer.total, limit),
    available: Math.min(outer.available, Math.max(0, limit - used)),
    swapFree: Number.isNaN(swapLeft) ? outer.swapFree : Math.min(outer.swapFree, Math.max(0, swapLeft)),
    swapUsed,
  };
}

function hostMemory(): MachineMemory | undefined {
  const figures = text('/proc/meminfo');
  if (!figures.includes('MemAvailable')) return undefined;
  const swapFree = bytesIn(figures, 'SwapFree');
  return {
    total: bytesIn(figures, 'MemTotal'),
    available: bytesIn(figures, 'MemAvailable'),
    swapFree,
    swapUsed: bytesIn(figures, 'SwapTotal') - swapFree,
  };
}

export function machineMemory(agents: readonly number[]): MachineMemory | undefined {
  const host = hostMemory();
  return host && limitedGroups(agents, host.total).reduce(within, host);
}
