// The functions of macOS's C library, as koffi would hand them to Berth. Paths in comments are in Apple's xnu repository.
import koffi from 'koffi';
import { call, figure, refuse, thread } from './call.js';
import { fileInfo, listDescriptors, pipeInfo } from './descriptors.js';
import { procNumbers } from './linux.js';
import { KERNEL_PAGE, memoryStatistics, pressureLevel, regionAt } from './memory.js';
import * as processes from './processes.js';
import { settings } from './settings.js';
import { peerPid, socketInfo, tcpTable } from './sockets.js';
import { integer } from './structures.js';

type Questions = Record<string, [name: string, answer: (...args: number[]) => Buffer]>;

/** bsd/kern/kern_mib.c and kern_sysctl.c, bsd/vm/vm_unix.c, bsd/netinet/tcp_subr.c. */
const NAMED_SYSCTLS: Record<string, () => Buffer> = {
  'hw.tbfrequency': () => integer(figure(processes.TICKS_PER_SECOND), 8),
  'kern.argmax': () => integer(figure(2 ** 20)),
  'kern.bootsessionuuid': () => Buffer.from(`${settings().boot ?? 'FIRST-BOOT'}\0`),
  'kern.maxprocperuid': () => integer(figure(2666)),
  'kern.memorystatus_vm_pressure_level': () => integer(figure(pressureLevel())),
  'net.inet.tcp.pcblist64': tcpTable,
  'vm.pagesize': () => integer(figure(KERNEL_PAGE)),
};
/** By the words of the name that come before a pid. */
const NUMBERED_SYSCTLS: Questions = {
  '1.14.0': ['KERN_PROC_ALL', () => processes.processTable()],
  '1.14.1': ['KERN_PROC_PID', (pid) => processes.processTable([pid])],
  '1.49': ['KERN_PROCARGS2', processes.processStrings],
};
/** bsd/sys/proc_info.h, by flavor. */
const PROCESS_QUESTIONS: Questions = {
  1: ['PROC_PIDLISTFDS', listDescriptors],
  4: ['PROC_PIDTASKINFO', processes.taskInfo],
  8: ['PROC_PIDREGIONPATHINFO', regionAt],
  9: ['PROC_PIDVNODEPATHINFO', processes.directories],
  17: ['PROC_PIDUNIQIDENTIFIERINFO', processes.uniqueIds],
};
const DESCRIPTOR_QUESTIONS: Questions = {
  2: ['PROC_PIDFDVNODEPATHINFO', fileInfo],
  3: ['PROC_PIDFDSOCKETINFO', socketInfo],
  6: ['PROC_PIDFDPIPEINFO', pipeInfo],
};

/** The caller's memory. An answer that would not fit in it would corrupt a real process. */
function give(answer: Buffer, into: ArrayBufferView): number {
  if (answer.length > into.byteLength) throw new RangeError(`${answer.length} bytes overrun ${into.byteLength}`);
  return answer.copy(Buffer.from(into.buffer, into.byteOffset, into.byteLength));
}

/** bsd/kern/kern_newsysctl.c, sysctl_old_user: without a buffer it gives the size, and a small one is refused. */
function answerSysctl(answer: Buffer, into: Buffer | null, size: BigUint64Array): number {
  if (into && answer.length > size[0]) refuse('ENOMEM');
  size[0] = BigInt(into ? give(answer, into) : answer.length);
  return 0;
}

/** libsyscall/wrappers/libproc/libproc.c: these return the size of the answer, and 0 for a failure. */
function askLibproc(name: string, question: Questions[string], args: number[], into: Buffer | null, size: number) {
  const [flavor, answer] = question ?? ['an unknown flavor', () => refuse('EINVAL')];
  return call([name, flavor], 0, () => {
    const bytes = answer(...args.map(Number));
    // bsd/kern/proc_info.c, proc_pidfdlist: the list alone has a size of its own, and is cut to fit without an error.
    if (flavor === 'PROC_PIDLISTFDS') return into ? give(bytes.subarray(0, size), into) : figure(bytes.length + 160);
    return bytes.length > size ? refuse('ENOMEM') : give(bytes, into);
  });
}

/** A function that returns 0 once it has filled its caller's buffer, and -1 for a failure. */
const fill = (name: string, into: Buffer, answer: () => Buffer) => call([name], -1, () => 0 * give(answer(), into));

const linux = koffi.load(null);

/** For a function that means the same on Linux. */
function sameOnLinux(prototype: string) {
  const [name, real] = [/(\w+)\(/.exec(prototype)[1], linux.func(prototype)];
  return (...args: unknown[]) =>
    call([name], -1, () => {
      const result = real(...args);
      thread.errno = koffi.errno();
      return result;
    });
}
const ioctl = sameOnLinux('int ioctl(int fd, unsigned long request)');
/** bsd/sys/filio.h has FIONCLEX, whose number differs on Linux. */
const [FIONCLEX, FIONCLEX_ON_LINUX] = [0x2000_6602, 0x5450];

const FUNCTIONS = {
  sysctl(words: Int32Array, count: number, into, size) {
    const name = [...words.subarray(0, count)];
    const found = NUMBERED_SYSCTLS[name.join('.')] ?? NUMBERED_SYSCTLS[name.slice(0, -1).join('.')];
    const [question, answer] = found ?? ['an unknown name', () => refuse('ENOENT')];
    return call(['sysctl', question], -1, () => answerSysctl(answer(name.at(-1)), into, size));
  },
  sysctlbyname: (name: string, into, size) =>
    call(['sysctlbyname', name], -1, () => answerSysctl(NAMED_SYSCTLS[name]?.() ?? refuse('ENOENT'), into, size)),
  proc_pidinfo: (pid, flavor, argument, into, size) =>
    askLibproc('proc_pidinfo', PROCESS_QUESTIONS[flavor], [pid, argument], into, size),
  proc_pidfdinfo: (pid, fd, flavor, into, size) =>
    askLibproc('proc_pidfdinfo', DESCRIPTOR_QUESTIONS[flavor], [pid, fd], into, size),
  proc_pid_rusage: (pid, version, into) => fill('proc_pid_rusage', into, () => processes.resourceUsage(pid, version)),
  proc_pidpath: (pid, into) => call(['proc_pidpath'], 0, () => give(Buffer.from(processes.programPath(pid)), into)),
  proc_signal_with_audittoken: (token, signal) =>
    call(['proc_signal_with_audittoken'], 'errno', () => processes.signalByToken(token, signal)),
  getsid: (pid) => call(['getsid'], -1, () => processes.sessionOf(pid)),
  getsockopt: (fd, level, name, into) =>
    fill('getsockopt', into, () => (level === 0 && name === 2 ? peerPid(fd) : refuse('ENOPROTOOPT'))),
  gethostuuid: (into) => fill('gethostuuid', into, () => Buffer.alloc(16, 0xab)),
  sandbox_check: (pid) => call(['sandbox_check'], -1, () => Number(processes.isInSandbox(pid))),
  mach_host_self: () => call(['mach_host_self'], 0, () => 1),
  host_statistics64: (host, flavor, into) =>
    fill('host_statistics64', into, () => (host === 1 && flavor === 4 ? memoryStatistics() : refuse('EINVAL'))),
  flock: sameOnLinux('int flock(int fd, int operation)'),
  fcntl: sameOnLinux('int fcntl(int fd, int command)'),
  execv: sameOnLinux('int execv(str path, void **argv)'),
  signal: sameOnLinux('intptr_t signal(int signal, intptr_t handler)'),
  ioctl: (fd, request) => (request === FIONCLEX ? ioctl(fd, FIONCLEX_ON_LINUX) : -1),

  // Only earlier releases call these two. They run on the model in the tests of an upgrade.
  proc_listallpids: (into) =>
    call(['proc_listallpids'], 0, () => give(Buffer.from(Int32Array.from(procNumbers('')).buffer), into) / 4),
  mach_timebase_info: (into) =>
    fill('mach_timebase_info', into, () =>
      Buffer.concat((settings().rosetta ? [1, 1] : [125, 3]).map((n) => integer(n))),
    ),
};

function bind(prototype: string) {
  const [, name, parameters] = /(\w+)\((.*)\)/.exec(prototype);
  if (!FUNCTIONS[name]) throw new Error(`Cannot find function '${name}' in shared library`);
  const count = parameters ? parameters.split(',').length : 0;
  return (...args: unknown[]) => {
    if (args.length !== count) throw new TypeError(`${name} expected ${count} arguments, and got ${args.length}`);
    return FUNCTIONS[name](...args);
  };
}

/** As much of koffi as Berth uses on macOS. */
export const koffiOnMac = {
  load: () => ({ func: bind }),
  errno(value = thread.errno) {
    thread.errno = value;
    return value;
  },
};
