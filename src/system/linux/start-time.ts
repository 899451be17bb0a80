// Linux gives a process's start in ticks since the boot. The boot's own time moves whenever the wall clock is set.
import { readText } from '../files.js';
import { TICK_MS } from './proc.js';
import { ranProgramBy } from './threads.js';

/** Two clocks that differ by less than this are taken to agree. */
const SLACK_MS = 1000;

let uptimeLagMs: number | undefined;
let boot: { at: number; clockOffset: number } | undefined;

/** Under lxcfs, /proc/uptime counts from the container's start. Node's first threads, which began with it, show the lag. */
function sinceBoot(): number {
  const uptime = Number.parseFloat(readText('/proc/uptime') ?? '0') * 1000;
  uptimeLagMs ??= (ranProgramBy(process.pid) ?? 0) * TICK_MS + performance.now() - uptime;
  return uptimeLagMs > SLACK_MS ? uptime + uptimeLagMs : uptime;
}

/** A delay between the two clocks can only make the result later, so the earliest of a few readings is the truest. */
function readBootTime(): number {
  const read = (): number => {
    const uptime = sinceBoot();
    return Date.now() - uptime;
  };
  return Math.min(read(), read(), read());
}

export function startedAt(start: number): number {
  // This offset changes only when the clock is set or the machine has slept.
  const clockOffset = Date.now() - performance.now();
  if (!boot || Math.abs(clockOffset - boot.clockOffset) > SLACK_MS) boot = { at: readBootTime(), clockOffset };
  return Math.round(boot.at + start * TICK_MS);
}
