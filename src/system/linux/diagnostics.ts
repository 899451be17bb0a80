import { readText } from '../files.js';
import type { Allowance, Diagnostics, Wait } from '../interface/diagnostics.js';
import { orUnknown } from '../reading.js';
import { descriptorsOf, targetOf } from './open-files.js';
import { stat, text } from './proc.js';
import { displayClients } from './socket-tables.js';

/** The kernel function in which a process sleeps, as /proc/PID/wchan names it. */
const SLEEPS: readonly [RegExp, Wait][] = [
  [/pipe_(read|write|wait)|wait_for_partner/, 'pipe'],
  [/tty_read/, 'terminal'],
  [/lock_inode_wait|setlk|locks_/, 'lock'],
  [/^(do_wait|kernel_wait4)/, 'child'],
  [/nanosleep/, 'timer'],
  [/^(sk_wait_data|inet_|unix_|__skb_wait)/, 'socket'],
];
const TARGETS: readonly [RegExp, Wait][] = [
  [/^\/dev\/(tty|pts\/)/, 'terminal'],
  [/^pipe:/, 'pipe'],
  [/^socket:/, 'socket'],
];
/** The number of `read`, which differs between processors. */
const READ_CALL: Record<string, string> = { x64: '0', arm64: '63' };

function waitsOn(pid: number): Wait | undefined {
  const found = stat(pid);
  if (!found || found.running) return undefined;
  // The kernel stops a background process that touches its terminal.
  if (found.stopped) return found.terminal === 'background' ? 'terminal' : undefined;
  if (new RegExp(`-> \\w+ +\\w+ +\\w+ +${pid} `).test(readText('/proc/locks') ?? '')) return 'lock';
  const sleep = text(`/proc/${pid}/wchan`);
  const named = SLEEPS.find(([pattern]) => pattern.test(sleep));
  if (named) return named[1];
  // Terminals and sockets share one function. This file tells them apart, but only to a user who may trace the process.
  const [call, fd] = text(`/proc/${pid}/syscall`).split(' ');
  const target = call === READ_CALL[process.arch] ? targetOf(pid, Number(fd)) : '';
  return TARGETS.find(([pattern]) => pattern.test(target))?.[1];
}

function bytesMoved(pid: number): { read: number; written: number } | undefined {
  const [, read, written] = /^rchar: (\d+)\nwchar: (\d+)/.exec(text(`/proc/${pid}/io`)) ?? [];
  return written === undefined ? undefined : { read: Number(read), written: Number(written) };
}

function descriptors(pid: number): Allowance | undefined {
  const limit = /^Max open files +(\d+)/m.exec(text(`/proc/${pid}/limits`))?.[1];
  return limit === undefined ? undefined : { used: descriptorsOf(pid).length, limit: Number(limit) };
}

function handles(pid: number): { inotify: number; pseudoTerminals: number } {
  const targets = descriptorsOf(pid).map((fd) => targetOf(pid, fd));
  return {
    inotify: targets.filter((target) => target === 'anon_inode:inotify').length,
    pseudoTerminals: targets.filter((target) => /^\/dev\/(pts\/)?ptmx$/.test(target)).length,
  };
}

function setting(name: string): number | undefined {
  const value = text(`/proc/sys/${name}`);
  return value ? Number(value) : undefined;
}

function pseudoTerminals(): Allowance | undefined {
  const [used, most, reserve = 0] = ['nr', 'max', 'reserve'].map((name) => setting(`kernel/pty/${name}`));
  return used === undefined || most === undefined ? undefined : { used, limit: most - reserve };
}

function hasNoNewPrivileges(pid: number): boolean | undefined {
  const flag = /^NoNewPrivs:\s*(\d)/m.exec(text(`/proc/${pid}/status`))?.[1];
  return flag === undefined ? undefined : flag === '1';
}

export const linuxDiagnostics: Diagnostics = {
  waitsOn: (pid) => orUnknown(() => waitsOn(pid)),
  bytesMoved: (pid) => orUnknown(() => bytesMoved(pid)),
  descriptors: (pid) => orUnknown(() => descriptors(pid)),
  handles: (pid) => orUnknown(() => handles(pid)),
  pseudoTerminals: () => orUnknown(pseudoTerminals),
  inotifyLimit: () => orUnknown(() => setting('fs/inotify/max_user_instances')),
  displayClients: (pids) => orUnknown(() => displayClients(pids)),
  hasNoNewPrivileges: (pid) => orUnknown(() => hasNoNewPrivileges(pid)),
};
