// A process has one cgroup, so moving an agent into Berth's would free it of the limits that its user had put on it.
import { dirname, join } from 'node:path';
import { readText } from '../../../system/files.js';
import { readNumber } from './files.js';

const ROOT = '/sys/fs/cgroup';
/** Each of these is empty or starts with "max" unless somebody has set it. */
const LIMIT_FILES = ['memory.max', 'memory.high', 'memory.swap.max', 'cpu.max', 'cpuset.cpus', 'io.max'];
/** systemd gives every unit 15% of the system's tasks, which is no choice of the user's. */
const DEFAULT_TASK_SHARE = 0.14;

/**
 * A unit of the system's manager can have restrictions that no file of its group shows, such as IPAddressDeny or
 * DeviceAllow. A user's manager can't set those, and nobody sets them on a login session or on WSL's init.scope.
 */
function isSystemUnit(group: string): boolean {
  return !/\/user@\d+\.service/.test(group) && /\/(?!session-|init\.)[^/]+\.(service|scope)$/.test(group);
}

function isLimited(group: string): boolean {
  if (LIMIT_FILES.some((file) => /^\d/.test(readText(join(group, file)) ?? ''))) return true;
  const systemTasks = Math.min(...['pid_max', 'threads-max'].map((name) => readNumber('/proc/sys/kernel', name) ?? 0));
  return (readNumber(group, 'pids.max') ?? Number.POSITIVE_INFINITY) < DEFAULT_TASK_SHARE * systemTasks;
}

/** Whether a process in the cgroup `path` has a limit, or may have a restriction, that it would not have in Berth's subtree. */
export function hasOwnLimits(path: string | undefined, subtree: string): boolean {
  const start = join(ROOT, path ?? '');
  if (start.startsWith(`${subtree}/`)) return false;
  for (
    let group = start;
    group.length > ROOT.length && !`${subtree}/`.startsWith(`${group}/`);
    group = dirname(group)
  ) {
    if (isSystemUnit(group) || isLimited(group)) return true;
  }
  return false;
}
