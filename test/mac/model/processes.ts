// What XNU says about a process.
import { basename } from 'node:path';
import { figure, refuse } from './call.js';
import {
  bytesIn,
  type LinuxProcess,
  linuxProcess,
  measureBoot,
  ownProcess,
  procBytes,
  procLink,
  procNumbers,
  procText,
} from './linux.js';
import { settings } from './settings.js';
import { integer, KinfoProc, pack, RusageV1, RusageV4, TaskInfo, UniqueIds, VnodePaths } from './structures.js';
import { bytesWritten } from './writes.js';

/** mac.ts fixes this when it bundles the model, since all processes must agree on it. */
const BOOTED_AT = Number(process.env.MAC_BOOTED_AT ?? measureBoot());
/** The kernel of Apple silicon counts time at this rate, whatever a translated program is told. */
export const TICKS_PER_SECOND = 24_000_000;
const [SRUN, SSTOP, SZOMB, P_TRANSLATED, NODEV] = [2, 4, 5, 0x20000, -1];

const programOf = (pid: number) => procLink(`${pid}/exe`);

/** bsd/kern/kern_exec.c sets the flag at each exec of an Intel program. On the model, Node is the only one. */
export const isTranslated = (pid: number) => !!settings().rosetta && programOf(pid) === process.execPath;

/** bsd/kern/kern_sysctl.c, fill_user64_externproc and fill_user64_eproc. It answers for zombies and other users too. */
function describe(found: LinuxProcess): Buffer {
  const startedAt = BOOTED_AT + found.start;
  return pack(KinfoProc, {
    p_starttime: { tv_sec: figure(Math.floor(startedAt / 1000)), tv_usec: (startedAt % 1000) * 1000 },
    p_flag: isTranslated(found.pid) ? P_TRANSLATED : 0,
    p_stat: found.isZombie ? SZOMB : found.state === 'T' ? SSTOP : SRUN,
    p_pid: found.pid,
    p_sigignore: found.ignoredSignals,
    // bsd/kern/kern_exec.c, set_proc_name: the file that was mapped, after links and #! are followed. No title changes it.
    p_comm: basename(programOf(found.pid) ?? found.name),
    e_ucred: { cr_uid: found.uid },
    e_ppid: figure(found.ppid),
    e_pgid: found.group,
    e_tdev: found.terminal || NODEV,
    e_tpgid: found.terminalGroup,
  });
}

/** bsd/kern/kern_sysctl.c, sysctl_prochandle: the newest come first, and a pid that is free is an empty answer. */
export function processTable(pids = procNumbers('').reverse()): Buffer {
  return Buffer.concat(pids.flatMap((pid) => linuxProcess(pid) ?? []).map(describe));
}

/** The programs that ship with the system stand for Apple's, which are signed as restricted. */
function isRestricted(program: string): boolean {
  return /^\/(usr\/)?s?bin\//.test(program) && !/node|python/.test(program);
}

/** bsd/kern/kern_sysctl.c, sysctl_procargsx: the variables of a restricted program are left out. */
export function processStrings(pid: number): Buffer {
  const [program, line] = [programOf(pid), procBytes(`${pid}/cmdline`)];
  if (!program || line.length === 0) refuse('EINVAL');
  const words = line.at(-1) === 0 ? line : Buffer.concat([line, Buffer.alloc(1)]);
  const count = integer(words.filter((byte) => byte === 0).length);
  const environment = procBytes(`${pid}/environ`);
  const isStandIn = settings().hidesVariablesOnlyInCalls && !environment.includes('BERTH_CALL=');
  const hidden = isRestricted(program) && pid !== process.pid && !isStandIn;
  const variables = hidden ? [] : [environment, Buffer.from('\0\0ptr_munge=\0main_stack=\0')];
  return Buffer.concat([count, Buffer.from(`${program}\0\0\0`), words, ...variables]);
}

/** bsd/kern/kern_resource.c, gather_rusage_info. */
export function resourceUsage(pid: number, version: number): Buffer {
  const { cpu } = ownProcess(pid);
  const ticks = (ms: number) => figure((ms * TICKS_PER_SECOND) / 1000);
  const usage = {
    user_time: ticks(cpu.user),
    system_time: ticks(cpu.system),
    child_user_time: ticks(cpu.childUser),
    child_system_time: ticks(cpu.childSystem),
    // osfmk/arm/pmap/pmap.c, pmap_enter: an anonymous page is charged to every process that maps it.
    phys_footprint: figure(bytesIn(procText(`${pid}/status`), 'RssAnon', 'RssShmem', 'VmSwap')),
  };
  if (version === 1) return pack(RusageV1, usage);
  if (version !== 4) refuse('EINVAL');
  return pack(RusageV4, { ...usage, logical_writes: figure(bytesWritten(pid)) });
}

/** osfmk/kern/bsd_kern.c, fill_taskprocinfo. */
export const taskInfo = (pid: number) => pack(TaskInfo, { threadnum: figure(ownProcess(pid).threads) });

/** bsd/kern/proc_info.c, proc_pidvnodepathinfo. */
export function directories(pid: number): Buffer {
  ownProcess(pid);
  return pack(VnodePaths, { cdir: { path: procLink(`${pid}/cwd`) ?? refuse('ESRCH') } });
}

/** libsyscall/wrappers/libproc/libproc.c, proc_pidpath. */
export const programPath = (pid: number) => programOf(pid) ?? refuse('ESRCH');

/** bsd/kern/kern_prot.c, getsid. */
export const sessionOf = (pid: number) => figure((linuxProcess(pid) ?? refuse('ESRCH')).session);

const uniqueId = (found?: LinuxProcess) => (found ? (found.start / 10) * 2 ** 22 + found.pid : 0);
const versionOf = ({ start }: LinuxProcess) => (start / 10) % 2 ** 31;
const firstParents = new Map<number, number>();

/** bsd/kern/kern_proc.c sets p_puniqueid at the fork. Linux forgets that parent, so the first one seen stands for it. */
export function uniqueIds(pid: number): Buffer {
  const found = linuxProcess(pid) ?? refuse('ESRCH');
  const uniqueid = uniqueId(found);
  if (!firstParents.has(uniqueid)) firstParents.set(uniqueid, uniqueId(linuxProcess(found.ppid)));
  return pack(UniqueIds, { uniqueid, puniqueid: firstParents.get(uniqueid), idversion: figure(versionOf(found)) });
}

/** bsd/kern/proc_info.c, psignal_by_audit_token: the sixth word of the token is the pid, and the eighth its version. */
export function signalByToken(token: Int32Array, signal: number): number {
  const found = linuxProcess(token[5]);
  if (!found || versionOf(found) !== token[7]) refuse('ESRCH');
  try {
    process.kill(found.pid, signal);
  } catch (error) {
    refuse(error.code);
  }
  return 0;
}

/** Seatbelt's source is not published. The sandboxes of Linux stand for it, which bring mounts of their own. */
export function isInSandbox(pid: number): boolean {
  const mounts = procLink(`${pid}/ns/mnt`);
  return mounts !== undefined && mounts !== procLink('self/ns/mnt');
}
