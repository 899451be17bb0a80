import { existsSync } from 'node:fs';
import { type Executed, execute } from '../../../system/execute.js';
import { readText } from '../../../system/files.js';

/** Generous, because giving up costs the kernel caps for as long as this supervisor lives. */
const CALL_DEADLINE_MS = 20_000;

function runtimeDirectory(): string {
  // Not XDG_RUNTIME_DIR, which `su` and cron leave unset.
  return `/run/user/${process.getuid?.()}`;
}

function callManager(method: string, signature: string, ...values: string[]): Promise<Executed> {
  const manager = ['org.freedesktop.systemd1', '/org/freedesktop/systemd1', 'org.freedesktop.systemd1.Manager'];
  const argv = ['busctl', '--user', 'call', ...manager, method, signature, ...values];
  return execute(argv, { XDG_RUNTIME_DIR: runtimeDirectory() }, CALL_DEADLINE_MS);
}

/** Why systemd can't delegate a group here, if it can't. */
export function systemdObstacle(): string | undefined {
  if (!existsSync('/sys/fs/cgroup/cgroup.controllers')) return 'this machine has no cgroup v2';
  // In another pid namespace, our pids would name other processes to systemd.
  if (readText('/proc/1/comm')?.trim() !== 'systemd' && readText('/proc/1/comm') !== undefined) {
    return 'systemd does not run this machine or container';
  }
  return existsSync(`${runtimeDirectory()}/bus`) ? undefined : 'no systemd user manager is running for this account';
}

/** A scope, not a service: it must outlive the supervisor, and one call's OOM kill must not fail it. */
export async function startScope(unit: string): Promise<Executed> {
  const properties = [
    ['Description', 's', 'Berth: coding-agent sessions'],
    ['PIDs', 'au', '1', String(process.pid)],
    // Asking for `cpu` too would turn that controller on beside this scope, and change how other programs are scheduled.
    ['DelegateControllers', 'as', '2', 'memory', 'pids'],
    ['TasksMax', 't', '18446744073709551615'],
    ['CollectMode', 's', 'inactive-or-failed'],
  ];
  const start = (all: string[][]): Promise<Executed> =>
    callManager('StartTransientUnit', 'ssa(sv)a(sa(sv))', unit, 'fail', String(all.length), ...all.flat(), '0');
  const started = await start([...properties, ['OOMPolicy', 's', 'continue']]);
  // Older systemd has no OOM policy for scopes, and leaves them running anyway.
  return /OOMPolicy/.test(started.stderr) ? start(properties) : started;
}

/** For a process outside the user manager's part of the hierarchy, which only systemd may move. */
export async function attach(unit: string, subgroup: string, pid: number): Promise<boolean> {
  return (await callManager('AttachProcessesToUnit', 'ssau', unit, subgroup, '1', String(pid))).status === 0;
}
