/** The questions put to XNU, answered in its own byte layouts. Nothing where the call fails. */
export interface Kernel {
  /** proc_listallpids. */
  pids(): number[];
  /** `struct kinfo_proc`, from KERN_PROC_PID. Unlike libproc, it answers for other users' processes too. */
  process(pid: number): Buffer | undefined;
  /** `struct proc_taskinfo`. */
  task(pid: number): Buffer | undefined;
  /** `struct rusage_info_v1`. */
  usage(pid: number): Buffer | undefined;
  /** `struct rusage_info_v4`. */
  writes(pid: number): Buffer | undefined;
  /** KERN_PROCARGS2. The next call may overwrite the answer. */
  strings(pid: number): Buffer | undefined;
  /** A `struct proc_fdinfo` for each descriptor. It is empty where the call fails. */
  descriptors(pid: number): Buffer;
  /** `struct vnode_fdinfowithpath`. */
  descriptor(pid: number, fd: number): Buffer | undefined;
  /** `struct proc_uniqidentifierinfo`, which is a private interface. */
  uniqueIds(pid: number): Buffer | undefined;
  /** proc_signal_with_audittoken, which older systems lack. True if it reached that very version of the pid. */
  signalVersion(pid: number, version: number, signal: number): boolean;
  /** getsid. */
  session(pid: number): number;
  /** LOCAL_PEERPID. */
  peer(fd: number): number | undefined;
  /** `struct vm_statistics64`. */
  pages(): Buffer | undefined;
  /** vm.pagesize: the kernel's own, which under Rosetta is not the process's. */
  pageSize(): number | undefined;
  /** kern.bootsessionuuid. */
  boot(): string;
  /** Nanoseconds in a unit of CPU time: 1 on Intel, 125/3 on Apple silicon. */
  tick(): number;
}

// Sizes and offsets in bytes, which are the same on x86-64 and arm64.
export const KINFO_PROC = {
  size: 648,
  seconds: 0,
  microseconds: 8,
  state: 36,
  ignoredSignals: 232,
  name: 243,
  ppid: 560,
  group: 564,
  terminal: 572,
  terminalGroup: 576,
} as const;
export const TASK_INFO = { size: 96, threads: 84 } as const;
export const USAGE = { size: 144, user: 16, system: 24, footprint: 72, childUser: 96, childSystem: 104 } as const;
export const WRITES = { size: 296, stored: 152, logical: 232 } as const;
export const VM_STATISTICS = {
  size: 152,
  free: 0,
  purgeable: 88,
  speculative: 92,
  fileBacked: 136,
  compressed: 144,
} as const;
export const UNIQUE_IDS = { size: 56, own: 16, parent: 24, version: 32 } as const;
export const LISTED_DESCRIPTOR = { size: 8, fd: 0, type: 4 } as const;
export const DESCRIPTOR = { size: 1200, path: 176 } as const;

export function cString(bytes: Buffer, offset: number = 0): string {
  const end = bytes.indexOf(0, offset);
  return bytes.toString('utf8', offset, end < 0 ? bytes.length : end);
}
