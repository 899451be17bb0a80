import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { oldestFirst } from '../engine/table.js';
import { listedPids, processes } from '../system/processes.js';

const SAMPLE_MS = 500;
/** A command that uses less CPU time than this in one sample has come to rest. */
const RESTING_CPU_MS = 15;
/** A command that never rests counts as started after this much work, or after this long. */
const MOST_CPU_MS = 2000;
const LONGEST_MS = 8000;

function cpuOfTree(root: number): number {
  const tree = new Set([root]);
  let total = 0;
  const all = listedPids().flatMap((pid) => processes.stat(pid) ?? []);
  for (const { pid, ppid, cpuMs } of all.sort(oldestFirst)) {
    if (pid !== root && !tree.has(ppid)) continue;
    tree.add(pid);
    total += cpuMs;
  }
  return total;
}

/**
 * Watches a command until it has ended or got going, and says how it failed if it did. The measure is the command's own
 * work, since a fixed time would be too long for most commands and too short on a busy machine.
 */
export async function watchForEarlyFailure(child: ChildProcess): Promise<string | undefined> {
  const hasEnded = (): boolean => child.exitCode !== null || child.signalCode !== null;
  const exit = once(child, 'exit');
  const deadline = performance.now() + LONGEST_MS;
  for (let before = 0; !hasEnded() && before < MOST_CPU_MS && performance.now() < deadline; ) {
    await Promise.race([exit, sleep(SAMPLE_MS, undefined, { ref: false })]);
    const used = hasEnded() ? before : cpuOfTree(child.pid as number);
    // No time at all is what a command shows that has just exited, so its end gets a moment to arrive.
    if (Math.abs(used - before) < RESTING_CPU_MS) {
      await Promise.race([exit, sleep(1)]);
      break;
    }
    before = used;
  }
  return describeFailure(child);
}

/** Nothing while it runs, or if it has ended well. */
export function describeFailure(child: ChildProcess): string | undefined {
  if (child.signalCode) return `was ended by ${child.signalCode}`;
  return child.exitCode ? `exited with ${child.exitCode}` : undefined;
}
