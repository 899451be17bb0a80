// The kernel's table of processes. Unlike libproc, it answers for other users' processes too.
import type { ProcessStat } from '../types.js';
import { cString, entriesOf, sysctl, sysctlTable } from './libsystem.js';

const [CTL_KERN, KERN_PROC, KERN_PROC_ALL, KERN_PROC_PID] = [1, 14, 0, 1];
const [SSTOP, SZOMB, P_TRANSLATED, NODEV] = [4, 5, 0x20000, -1];
const KINFO_PROC = {
  size: 648,
  seconds: 0,
  microseconds: 8,
  flags: 32,
  state: 36,
  pid: 40,
  ignoredSignals: 232,
  name: 243,
  uid: 420,
  ppid: 560,
  group: 564,
  terminal: 572,
  terminalGroup: 576,
} as const;

/** A `start` is in microseconds since 1970, and is fixed at the fork. */
export interface Row extends Pick<ProcessStat, 'pid' | 'start' | 'ppid' | 'name' | 'stopped' | 'terminal'> {
  /** Whether it runs as this user. libproc answers for no other process, unless root asks. */
  isOwn: boolean;
  isZombie: boolean;
  /** An Intel program that runs under Rosetta. */
  isTranslated: boolean;
  ignoresHangup: boolean;
}

function terminalOf(info: Buffer): ProcessStat['terminal'] {
  if (info.readInt32LE(KINFO_PROC.terminal) === NODEV) return 'none';
  const inFront = info.readInt32LE(KINFO_PROC.terminalGroup) === info.readInt32LE(KINFO_PROC.group);
  return inFront ? 'foreground' : 'background';
}

function decode(info: Buffer): Row {
  return {
    pid: info.readInt32LE(KINFO_PROC.pid),
    start: Number(info.readBigInt64LE(KINFO_PROC.seconds)) * 1e6 + info.readInt32LE(KINFO_PROC.microseconds),
    ppid: info.readInt32LE(KINFO_PROC.ppid),
    name: cString(info, KINFO_PROC.name),
    stopped: info[KINFO_PROC.state] === SSTOP,
    terminal: terminalOf(info),
    isOwn: info.readUInt32LE(KINFO_PROC.uid) === process.geteuid?.(),
    isZombie: info[KINFO_PROC.state] === SZOMB,
    isTranslated: !!(info.readInt32LE(KINFO_PROC.flags) & P_TRANSLATED),
    // HUP is signal 1, and so the mask's lowest bit.
    ignoresHangup: !!(info.readUInt32LE(KINFO_PROC.ignoredSignals) & 1),
  };
}

/** The kernel walks its whole list to find one process, so this is no way to read them all. */
export function readRow(pid: number): Row | undefined {
  const info = pid > 0 && sysctl([CTL_KERN, KERN_PROC, KERN_PROC_PID, pid], Buffer.alloc(KINFO_PROC.size));
  return info ? decode(info) : undefined;
}

/** Every process but the kernel itself, by its pid. It throws if the table can't be read. */
function readTable(): Map<number, Buffer> {
  const entries = entriesOf(sysctlTable([CTL_KERN, KERN_PROC, KERN_PROC_ALL]), KINFO_PROC.size);
  const table = new Map(entries.map((info) => [info.readInt32LE(KINFO_PROC.pid), info]));
  table.delete(0);
  return table;
}

export function ownPids(): number[] {
  return [...readTable().values()].map(decode).flatMap(({ pid, isOwn }) => (isOwn ? pid : []));
}

/** What `listPids` has read and `takeRow` has not yet given out. It is dropped as soon as the caller yields. */
let listed = new Map<number, Buffer>();

export function listPids(): number[] {
  listed = readTable();
  queueMicrotask(() => listed.clear());
  return [...listed.keys()].sort((a, b) => a - b);
}

/** A scan's first look at each process is answered from its listing. A second look is a check, and so is read anew. */
export function takeRow(pid: number): Row | undefined {
  const info = listed.get(pid);
  listed.delete(pid);
  return info ? decode(info) : readRow(pid);
}
