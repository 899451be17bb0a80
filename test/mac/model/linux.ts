// The truth that the model answers from: this Linux machine's /proc, which Berth itself is kept from seeing.
import fs from 'node:fs';
import { refuse } from './call.js';

// These are taken before disguise.ts replaces them.
const { closeSync, openSync, readdirSync, readFileSync, readlinkSync, statSync } = fs;

/** A process can end at any moment, and another user's can't be read. */
function unlessGone<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (['ENOENT', 'ESRCH', 'EACCES', 'EPERM', 'ELOOP', 'ENOTDIR'].includes(error.code)) return undefined;
    throw error;
  }
}

/** Given a path, `readFileSync` would open it through the function that hides /proc. */
function readFile(path: string): Buffer {
  const fd = openSync(path, 'r');
  try {
    return readFileSync(fd);
  } finally {
    closeSync(fd);
  }
}

export const procBytes = (path: string) => unlessGone(() => readFile(`/proc/${path}`)) ?? Buffer.alloc(0);
export const procText = (path: string) => procBytes(path).toString();
export const procLink = (path: string) => unlessGone(() => readlinkSync(`/proc/${path}`))?.replace(/ \(deleted\)$/, '');
export const procStat = (path: string) => unlessGone(() => statSync(`/proc/${path}`));
export const procOpen = (path: string) => unlessGone(() => openSync(`/proc/${path}`, 'r'));
export const procNames = (path: string) => unlessGone(() => readdirSync(`/proc/${path}`)) ?? [];
export const procNumbers = (path: string) => procNames(path).map(Number).filter(Number.isInteger);

/** The number after a name in a file such as `status` or `meminfo`. */
export const numberIn = (text: string, name: string) =>
  Number(new RegExp(`^${name}:\\s*(\\d+)`, 'm').exec(text)?.[1] ?? 0);
export const bytesIn = (text: string, ...names: string[]) =>
  names.reduce((sum, name) => sum + 1024 * numberIn(text, name), 0);

/** A delay between the two readings can only make the boot look later, so the earliest of a few is the best. */
export function measureBoot(): number {
  const once = () => -Number.parseFloat(procText('uptime')) * 1000 + Date.now();
  return Math.round(Math.min(once(), once(), once())) - 10;
}

/** Times are in milliseconds, and `start` counts from the boot. */
export function linuxProcess(pid: number) {
  const line = procText(`${pid}/stat`);
  if (!line) return undefined;
  const [state, ...rest] = line.slice(line.lastIndexOf(')') + 2).split(' ');
  // The numbers are those of proc_pid_stat(5).
  const field = (number: number) => Number(rest[number - 4]);
  return {
    pid,
    state,
    isZombie: 'ZX'.includes(state) && field(20) <= 1,
    name: line.slice(line.indexOf('(') + 1, line.lastIndexOf(')')),
    ppid: field(4),
    group: field(5),
    session: field(6),
    terminal: field(7),
    terminalGroup: field(8),
    // XNU times a child exactly, so even the shortest shows. A microsecond for each of its page faults stands for that.
    cpu: {
      user: field(14) * 10,
      system: field(15) * 10,
      childUser: field(16) * 10,
      childSystem: field(17) * 10 + field(11) / 1000,
    },
    threads: field(20),
    start: field(22) * 10,
    ignoredSignals: field(33),
    uid: numberIn(procText(`${pid}/status`), 'Uid'),
  };
}
export type LinuxProcess = NonNullable<ReturnType<typeof linuxProcess>>;

/** bsd/kern/proc_info.c, proc_security_policy: most questions are answered only for the caller's own live processes. */
export function ownProcess(pid: number): LinuxProcess {
  const found = linuxProcess(pid);
  if (!found || found.isZombie) refuse('ESRCH');
  return found.uid === process.getuid() ? found : refuse('EPERM');
}
