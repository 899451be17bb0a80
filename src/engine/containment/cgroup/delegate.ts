import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { readText } from '../../../system/files.js';
import { processes } from '../../../system/processes.js';
import { makeBranch, makeGroup, put } from './files.js';
import { Groups } from './groups.js';
import { attach, startScope, systemdObstacle } from './systemd.js';

export interface Delegation {
  /** Absent where the watchdog must enforce the caps. */
  groups?: Groups;
  reason: string;
}

const MOVE_DEADLINE_MS = 15_000;

/** The path of the scope, once this process is in it. systemd answers before the move is done. */
async function awaitScope(unit: string): Promise<string | undefined> {
  for (const deadline = Date.now() + MOVE_DEADLINE_MS; Date.now() < deadline; await sleep(10)) {
    const parts = processes.cgroup(process.pid)?.split('/') ?? [];
    if (parts.includes(unit)) return join('/sys/fs/cgroup', ...parts.slice(0, parts.indexOf(unit) + 1));
  }
  return undefined;
}

function prepare(root: string, unit: string | undefined, reason: string): Delegation {
  const controllers = readText(join(root, 'cgroup.controllers'))?.trim().split(' ');
  if (!controllers) return { reason: `${root} is not a cgroup v2 directory` };
  if (!controllers.includes('memory') || !controllers.includes('pids')) {
    return { reason: `${root} lacks the memory or pids controller` };
  }
  makeGroup(join(root, 'supervisor'));
  if (!put(join(root, 'supervisor'), 'cgroup.procs', process.pid)) {
    return { reason: `this account may not move a process from here into ${root}` };
  }
  // A group can't have both processes and limited children, and a container's first processes start in its root.
  // The machine's own root has no such rule, nor a `cgroup.type`.
  const residents = readText(join(root, 'cgroup.type'))
    ? readText(join(root, 'cgroup.procs'))?.match(/[1-9]\d*/g)
    : null;
  for (const pid of residents ?? []) {
    makeGroup(join(root, 'outside'));
    put(join(root, 'outside'), 'cgroup.procs', pid);
  }
  if (!makeBranch(root) || !makeBranch(join(root, 'work'))) return { reason: `limits can't be enabled in ${root}` };
  for (const name of ['agents', 'kept']) makeGroup(join(root, name));
  return { groups: new Groups(root, unit), reason };
}

/** Takes the subtree that the config names or that systemd delegates, and never one that is merely writable. */
export async function acquireGroups(setting: string, unit: string): Promise<Delegation> {
  if (setting === 'off') return { reason: 'cgroups are turned off in the config' };
  if (setting !== 'auto') return prepare(setting.replace(/(.)\/+$/, '$1'), undefined, `the config names ${setting}`);
  const obstacle = systemdObstacle();
  if (obstacle) return { reason: obstacle };
  // The scope is still there if an earlier supervisor left sessions or kept processes in it.
  let started = await startScope(unit);
  if (started.status !== 0 && !(await attach(unit, '/supervisor', process.pid))) {
    started = await startScope(unit);
    if (started.status !== 0)
      return { reason: `systemd refused a scope: ${started.stderr.trim() || 'busctl did not run'}` };
  }
  const root = await awaitScope(unit);
  return root
    ? prepare(root, unit, `systemd delegates ${basename(root)}`)
    : { reason: 'systemd did not move Berth in time' };
}
