// The whole macOS back end, against a stand-in for the C library. The structures are declared field by field and laid
// out by koffi, so they owe nothing to the back end's own offsets.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import koffi from 'koffi';
import { expect, onTestFinished, test, vi } from 'vitest';
import { isInSandbox, machineId, processes, processesPerUser } from '../../src/system/darwin/index.js';
import { parseArguments, parseVariables } from '../../src/system/darwin/marks.js';

const fields = (type: unknown, names: string) => Object.fromEntries(names.split(' ').map((name) => [name, type]));
const bytes = (count: number) => koffi.array('uint8_t', count);
const text = (count: number) => koffi.array('char', count, 'String');
const Timeval = koffi.struct({ tv_sec: 'int64_t', tv_usec: 'int32_t' });
const KinfoProc = koffi.struct({
  p_starttime: Timeval,
  ...fields('uint64_t', 'p_vmspace p_sigacts'),
  p_flag: 'int',
  p_stat: 'int8_t',
  ...fields('int', 'p_pid p_oppid p_dupfd'),
  ...fields('uint64_t', 'user_stack exit_thread'),
  ...fields('int', 'p_debugger sigwait p_estcpu p_cpticks p_pctcpu'),
  ...fields('uint64_t', 'p_wchan p_wmesg'),
  ...fields('int', 'p_swtime p_slptime'),
  ...fields(Timeval, 'it_interval it_value p_rtime'),
  ...fields('uint64_t', 'p_uticks p_sticks p_iticks'),
  p_traceflag: 'int',
  p_tracep: 'uint64_t',
  p_siglist: 'int',
  p_textvp: 'uint64_t',
  ...fields('int', 'p_holdcnt p_sigmask p_sigignore p_sigcatch'),
  ...fields('int8_t', 'p_priority p_usrpri p_nice'),
  p_comm: text(17),
  ...fields('uint64_t', 'p_pgrp p_addr'),
  ...fields('uint16_t', 'p_xstat p_acflag'),
  ...fields('uint64_t', 'p_ru e_paddr e_sess'),
  e_pcred: koffi.struct({ pc_lock: bytes(72), pc_ucred: 'uint64_t', ids: koffi.array('int', 5) }),
  e_ucred: koffi.struct({ cr_ref: 'int', cr_uid: 'int', cr_ngroups: 'short', cr_groups: koffi.array('int', 16) }),
  e_vm: koffi.struct({ a: 'int', b: 'uint64_t', c: koffi.array('int', 5), d: koffi.array('uint64_t', 3) }),
  ...fields('int', 'e_ppid e_pgid'),
  e_jobc: 'short',
  ...fields('int', 'e_tdev e_tpgid'),
  e_tsess: 'uint64_t',
  e_wmesg: bytes(8),
  e_xsize: 'int',
  ...fields('short', 'e_xrssize e_xccount e_xswrss'),
  e_flag: 'int',
  e_login: bytes(12),
  e_spare: koffi.array('int', 4),
});
const TaskInfo = koffi.struct({
  ...fields('uint64_t', 'virtual_size resident_size total_user total_system threads_user threads_system'),
  ...fields('int', 'policy faults pageins cow_faults sent received mach unix csw threadnum numrunning priority'),
});
const RusageV1 = koffi.struct({
  uuid: bytes(16),
  ...fields('uint64_t', 'user system idle_wkups interrupt_wkups pageins wired resident phys_footprint start exit'),
  ...fields('uint64_t', 'child_user child_system child_idle child_interrupt child_pageins child_elapsed'),
});
const RusageV4 = koffi.struct({
  v1: RusageV1,
  ...fields('uint64_t', 'diskio_bytesread diskio_byteswritten'),
  cpu_time_qos: koffi.array('uint64_t', 7),
  ...fields('uint64_t', 'billed_system_time serviced_system_time logical_writes lifetime_max_phys_footprint'),
  ...fields('uint64_t', 'instructions cycles billed_energy serviced_energy interval_max_phys_footprint runnable_time'),
});
const VnodeWithPath = koffi.struct({
  pfi: koffi.struct({ openflags: 'int', status: 'int', offset: 'int64_t', type: 'int', guardflags: 'int' }),
  stat: koffi.struct({
    dev: 'int',
    ...fields('uint16_t', 'mode nlink'),
    ino: 'uint64_t',
    ...fields('int', 'uid gid'),
    times: koffi.array('int64_t', 8),
    ...fields('int64_t', 'size blocks'),
    ...fields('int', 'blksize flags gen rdev'),
    qspare: koffi.array('int64_t', 2),
  }),
  ...fields('int', 'type pad fsid0 fsid1'),
  path: text(1024),
});

function pack(type, values): Buffer {
  const packed = Buffer.alloc(koffi.sizeof(type));
  for (const [name, value] of Object.entries(values)) {
    koffi.encode(packed, koffi.offsetof(type, name), koffi.type(type).members[name].type, value);
  }
  return packed;
}

function strings(count: number, rest: string): Buffer {
  return Buffer.concat([Buffer.from(Int32Array.of(count).buffer), Buffer.from(`/bin/program\0\0\0\0${rest}`)]);
}

const STARTED = { tv_sec: 1_700_000_000, tv_usec: 250_000 };
const running = { p_starttime: STARTED, p_stat: 2, p_comm: 'node', e_ppid: 7, e_pgid: 40, e_tdev: -1 };
const machine = new Map<number, { kinfo: object; foreign?: boolean; strings?: Buffer; fd9?: string; ids?: object }>();
const UniqueIds = koffi.struct({
  uuid: bytes(16),
  ...fields('uint64_t', 'uniqueid puniqueid'),
  ...fields('int', 'idversion reserve2'),
  ...fields('uint64_t', 'reserve3 reserve4'),
});
const signalled: number[][] = [];

/** The whole answer must fit, as the kernel demands. */
function give(answer: Buffer, into: Buffer): number {
  expect(into.length).toBeGreaterThanOrEqual(answer.length);
  return answer.copy(into);
}
const own = (pid: number) => machine.has(pid) && !machine.get(pid).foreign;
const LIBRARY = {
  sysctl(name, words, into, size) {
    const found = machine.get(name[words - 1]);
    const what = name.slice(0, words - 1).join('.');
    const answer = { '1.14.1': found ? pack(KinfoProc, found.kinfo) : Buffer.alloc(0), '1.49': found?.strings }[what];
    size[0] = BigInt(answer ? give(answer, into) : 0);
    return answer ? 0 : -1;
  },
  sysctlbyname(name, into, size) {
    const answers = {
      'kern.maxprocperuid': Buffer.from(Int32Array.of(1333).buffer),
      'kern.argmax': Buffer.from([0, 0, 16, 0]),
      'kern.bootsessionuuid': Buffer.from('BOOT\0'),
    };
    size[0] = BigInt(give(answers[name], into));
    return 0;
  },
  proc_listallpids: (into) => [...machine.keys()].map((pid, index) => into.fill(pid, index, index + 1)).length,
  proc_pidinfo(pid, flavor, _, into) {
    if (flavor === 17 && machine.get(pid)?.ids) return give(pack(UniqueIds, machine.get(pid).ids), into);
    return own(pid) && flavor === 4 ? give(pack(TaskInfo, { threadnum: 11 }), into) : 0;
  },
  proc_signal_with_audittoken: (token, signal) => signalled.push([token[5], token[7], signal]) && 0,
  sandbox_check: (pid, operation, filter) => Number(pid === 70 && operation === null && filter === 0),
  proc_pid_rusage(pid, flavor, into) {
    const written = { diskio_bytesread: 1, diskio_byteswritten: 20, logical_writes: 300 };
    if (own(pid) && flavor === 4) return give(pack(RusageV4, written), into) && 0;
    const usage = { user: 24e6, system: 12e6, child_user: 6e6, child_system: 6e6, resident: 1, phys_footprint: 5e9 };
    return own(pid) && flavor === 1 && give(pack(RusageV1, usage), into) ? 0 : -1;
  },
  proc_pidfdinfo(pid, fd, flavor, into) {
    const path = fd === 9 && flavor === 2 && machine.get(pid)?.fd9;
    return path ? give(pack(VnodeWithPath, { path }), into) : 0;
  },
  getsid: () => 40,
  getsockopt: (fd, level, name, into) => (level === 0 && name === 2 && into.writeInt32LE(1000 + fd) ? 0 : -1),
  mach_timebase_info: (into) => give(Buffer.from(Uint32Array.of(125, 3).buffer), into) && 0,
  gethostuuid: (into) => give(Buffer.alloc(16, 0xab), into) && 0,
};

vi.mock('../../src/system/native.js', async () => {
  const { proto } = (await import('koffi')).default;
  return {
    libc(prototype: string) {
      const { name, arguments: parameters } = proto(prototype).proto;
      return (...args) => (args.length === parameters.length ? LIBRARY[name](...args) : expect.unreachable(prototype));
    },
  };
});

test('the structures have the sizes that the headers give them', () => {
  expect([KinfoProc, TaskInfo, RusageV1, VnodeWithPath].map((type) => koffi.sizeof(type))).toEqual([
    648, 96, 144, 1200,
  ]);
});

test("a process is read, with CPU time in Apple silicon's ticks", () => {
  machine.set(50, { kinfo: running }).set(8, { kinfo: running });
  const start = 1_700_000_000_250_000;
  const read = { pid: 50, start, ppid: 7, sid: 40, name: 'node', stopped: false, terminal: 'none' };
  expect(processes.stat(50)).toEqual({ ...read, threads: 11, rss: 5e9, cpuMs: 2000 });
  expect([processes.writes(50).toDisk, processes.writes(49)]).toEqual([320, undefined]);
  expect(processes.startedAt(start)).toBe(1_700_000_000_250);
  expect(processes.pids()).toEqual([8, 50]);
  expect([processes.realm(), machineId()]).toEqual(['darwin BOOT', 'ab'.repeat(16)]);
  expect(processes.peerPid({ _handle: { fd: 5 } })).toBe(1005);
});

test("states: stopped, in a terminal, another user's, a zombie, gone", () => {
  machine.set(51, { kinfo: { ...running, p_stat: 4, e_tdev: 3, e_tpgid: 41 } });
  machine.set(52, { kinfo: { ...running, e_tdev: 3, e_tpgid: 40 }, foreign: true });
  machine.set(process.pid, { kinfo: { ...running, p_stat: 5 } });
  machine.set(54, { kinfo: { ...running, p_sigignore: 0b1001 } });
  expect([51, 54, 53].map(processes.ignoresHangup)).toEqual([false, true, false]);
  expect(processes.stat(51)).toMatchObject({ stopped: true, terminal: 'background' });
  expect(processes.stat(52)).toMatchObject({ ppid: 7, terminal: 'foreground', threads: 1, rss: 0 });
  expect([processes.stat(process.pid), processes.gone(process.pid)]).toEqual([undefined, true]);
  expect([processes.stat(53), processes.argv(53), processes.environment(53)]).toEqual([undefined, [], {}]);
});

test('a signal goes only to the process with that start time', async () => {
  const child = spawn(process.execPath, ['-e', 'setTimeout(() => {}, 60_000)']);
  onTestFinished(() => void child.kill());
  machine.set(child.pid, { kinfo: running });
  const { pid, start } = processes.stat(child.pid);
  expect(processes.signal({ pid, start: start - 1 }, 'SIGKILL')).toBe('gone');
  expect(processes.signal({ pid, start }, 'SIGTERM')).toBe('sent');
  expect((await once(child, 'exit'))[1]).toBe('SIGTERM');
});

test("the call's open file stands in for variables that the system hides, and never overrules them", () => {
  const [fd9, names] = ['/Users/me/state/sessions/abc1234/calls/77', ['BERTH_SESSION', 'BERTH_CALL']];
  machine.set(60, { kinfo: running, strings: strings(2, 'sleep\0' + '9\0'), fd9 });
  machine.set(61, { kinfo: running, strings: strings(1, 'node\0BERTH_SESSION=nested1\0'), fd9 });
  machine.set(62, { kinfo: running, strings: strings(1, 'sh\0'), fd9: '/tmp/lock' });
  expect(processes.argv(60)).toEqual(['sleep', '9']);
  expect([60, 61, 62].map((pid) => processes.environment(pid, names))).toEqual([
    { BERTH_SESSION: 'abc1234', BERTH_CALL: '77' },
    { BERTH_SESSION: 'nested1' },
    {},
  ]);
});

test('where the system numbers the versions of a pid, the signal names that version', () => {
  machine.set(63, { kinfo: running, ids: { idversion: 9 } });
  expect(processes.signal(processes.stat(63), 'SIGTERM')).toBe('sent');
  expect(signalled).toEqual([[63, 9, 15]]);
});

test("a sandboxed command is its session's, and an orphan with no marks is its first parent's", () => {
  const [bare, orphaned] = [strings(1, 'sleep\0'), { ...running, e_ppid: 1 }];
  const sessionOf = (pid: number) => processes.environment(pid, ['BERTH_SESSION', 'BERTH_CALL']);
  machine.set(64, { kinfo: running, strings: bare, fd9: '/state/sessions/abc1234/calls', ids: { uniqueid: 640 } });
  expect(sessionOf(64)).toEqual({ BERTH_SESSION: 'abc1234' });
  machine.delete(64);
  machine.set(65, { kinfo: orphaned, strings: bare, ids: { uniqueid: 650, puniqueid: 640 } });
  machine.set(66, { kinfo: orphaned, strings: bare, ids: { uniqueid: 660, puniqueid: 1 } });
  expect([65, 66].map(sessionOf)).toEqual([{ BERTH_SESSION: 'abc1234' }, {}]);
});

test("Seatbelt and the user's limit on processes are read", () => {
  expect([isInSandbox(70), isInSandbox(71), processesPerUser()]).toEqual([true, false, 1333]);
});

test.each([
  ['an empty argument', strings(3, 'a\0\0c\0K=v\0'), ['a', '', 'c'], { K: 'v' }],
  [
    'an argument like a variable',
    strings(2, 'env\0BERTH_SESSION=x\0K=a=b\0'),
    ['env', 'BERTH_SESSION=x'],
    { K: 'a=b' },
  ],
  ['a new title', strings(3, 'title\0\0\0\0\0\0\0K=é\0'), ['title'], { K: 'é' }],
  ["the loader's settings", strings(1, 'a\0K=v\0\0\0ptr_munge=1\0'), ['a'], { K: 'v' }],
  ['a cut answer', strings(9, 'a\0b'), ['a', 'b'], {}],
])('arguments and variables are told apart: %s', (_, block, argv, variables) => {
  expect([parseArguments(block), parseVariables(block)]).toEqual([argv, variables]);
});
