// The only code that needs a Mac to run: each function makes one call and decodes nothing.
import { attempt } from '../errors.js';
import { libc } from '../native.js';
import {
  cString,
  DESCRIPTOR,
  type Kernel,
  KINFO_PROC,
  TASK_INFO,
  UNIQUE_IDS,
  USAGE,
  VM_STATISTICS,
  WRITES,
} from './kernel.js';

const sysctl = libc('int sysctl(void *name, uint32_t words, void *old, void *size, void *wanted, size_t length)');
const sysctlbyname = libc('int sysctlbyname(const char *name, void *old, void *size, void *wanted, size_t length)');
const listAllPids = libc('int proc_listallpids(void *buffer, int size)');
const pidInfo = libc('int proc_pidinfo(int pid, int flavor, uint64_t argument, void *buffer, int size)');
const pidFdInfo = libc('int proc_pidfdinfo(int pid, int fd, int flavor, void *buffer, int size)');
const pidRusage = libc('int proc_pid_rusage(int pid, int flavor, void *buffer)');
const getsid = libc('int getsid(int pid)');
const getsockopt = libc('int getsockopt(int fd, int level, int name, void *value, void *length)');
const timebase = libc('int mach_timebase_info(void *fraction)');
const hostSelf = libc('uint32_t mach_host_self()');
const hostStatistics = libc('int host_statistics64(uint32_t host, int flavor, void *info, void *words)');
const gethostuuid = libc('int gethostuuid(void *id, void *wait)');
const signalWithToken = libc('int proc_signal_with_audittoken(void *token, int signal)');
// It is variadic, but takes no further arguments for this question.
const sandboxCheck = libc('int sandbox_check(int pid, const char *operation, int filter)');

const [CTL_KERN, KERN_PROC, KERN_PROC_PID, KERN_PROCARGS2] = [1, 14, 1, 49];
const [PROC_PIDTASKINFO, PROC_PIDFDVNODEPATHINFO, RUSAGE_INFO_V1, RUSAGE_INFO_V4] = [4, 2, 1, 4];
const [SOL_LOCAL, LOCAL_PEERPID] = [0, 2];
const PROC_PIDUNIQIDENTIFIERINFO = 17;
const PROC_PIDLISTFDS = 1;
const HOST_VM_INFO64 = 4;
const PID_MAX = 99_999;

let pidList: Int32Array | undefined;
/** Each call of mach_host_self adds a reference to the port, so it is called once. */
let host: number | undefined;
let strings: Buffer | undefined;

/** A sysctl about a process that has gone succeeds, with a size of zero. */
function read(name: string | number[], into: Buffer): Buffer | undefined {
  const size = BigUint64Array.of(BigInt(into.length));
  const status = attempt(() =>
    typeof name === 'string'
      ? sysctlbyname(name, into, size, null, 0)
      : sysctl(Int32Array.from(name), name.length, into, size, null, 0),
  );
  return status === 0 && size[0] ? into.subarray(0, Number(size[0])) : undefined;
}

function fill(size: number, call: (buffer: Buffer) => boolean): Buffer | undefined {
  const buffer = Buffer.alloc(size);
  return attempt(() => call(buffer)) ? buffer : undefined;
}

export const kernel: Kernel = {
  pids(): number[] {
    pidList ??= new Int32Array(PID_MAX + 1);
    return [...pidList.subarray(0, Math.max(0, listAllPids(pidList, pidList.byteLength)))];
  },
  process: (pid) => read([CTL_KERN, KERN_PROC, KERN_PROC_PID, pid], Buffer.alloc(KINFO_PROC.size)),
  task: (pid) => fill(TASK_INFO.size, (into) => pidInfo(pid, PROC_PIDTASKINFO, 0, into, into.length) > 0),
  usage: (pid) => fill(USAGE.size, (into) => pidRusage(pid, RUSAGE_INFO_V1, into) === 0),
  writes: (pid) => fill(WRITES.size, (into) => pidRusage(pid, RUSAGE_INFO_V4, into) === 0),
  strings(pid): Buffer | undefined {
    // A smaller buffer gets the end of the strings without their start, and a larger one is refused.
    strings ??= Buffer.alloc(read('kern.argmax', Buffer.alloc(4))?.readInt32LE() ?? 256 * 1024);
    return read([CTL_KERN, KERN_PROCARGS2, pid], strings);
  },
  descriptors(pid): Buffer {
    const into = Buffer.allocUnsafe(32 * 1024);
    return into.subarray(0, Math.max(0, attempt(() => pidInfo(pid, PROC_PIDLISTFDS, 0, into, into.length)) ?? 0));
  },
  descriptor: (pid, fd) =>
    fill(DESCRIPTOR.size, (into) => pidFdInfo(pid, fd, PROC_PIDFDVNODEPATHINFO, into, into.length) > 0),
  uniqueIds: (pid) =>
    fill(UNIQUE_IDS.size, (into) => pidInfo(pid, PROC_PIDUNIQIDENTIFIERINFO, 0, into, into.length) === into.length),
  // An audit token is eight words, of which the kernel reads only the pid and its version here.
  signalVersion: (pid, version, signal) =>
    attempt(() => signalWithToken(Int32Array.of(0, 0, 0, 0, 0, pid, 0, version), signal)) === 0,
  session: (pid) => getsid(pid),
  peer: (fd) =>
    fill(4, (into) => getsockopt(fd, SOL_LOCAL, LOCAL_PEERPID, into, Uint32Array.of(4)) === 0)?.readInt32LE(),
  pages: () =>
    fill(VM_STATISTICS.size, (into) => {
      host ??= hostSelf();
      return hostStatistics(host, HOST_VM_INFO64, into, Uint32Array.of(into.length / 4)) === 0;
    }),
  pageSize: () => read('vm.pagesize', Buffer.alloc(8))?.readInt32LE(),
  boot: () => cString(read('kern.bootsessionuuid', Buffer.alloc(64)) ?? Buffer.alloc(0)),
  tick(): number {
    const fraction = fill(8, (into) => timebase(into) === 0);
    return fraction ? fraction.readUInt32LE(0) / fraction.readUInt32LE(4) : 1;
  },
};

/** Whether Seatbelt confines a process. */
export function isInSandbox(pid: number): boolean {
  return attempt(() => sandboxCheck(pid, null, 0)) === 1;
}

/** How many processes one user may have: 1,333 on a Mac with 8 GB. */
export function processesPerUser(): number | undefined {
  return read('kern.maxprocperuid', Buffer.alloc(4))?.readInt32LE();
}

/** The hardware's id. A Mac's host name changes with the network that it is on. */
export function machineId(): string | undefined {
  return fill(16, (into) => gethostuuid(into, BigInt64Array.of(1n, 0n)) === 0)?.toString('hex');
}
