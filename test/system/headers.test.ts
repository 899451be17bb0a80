// Compares each offset and constant that the macOS and Windows back ends declare with Apple's and MinGW's headers,
// which come with zig. A constant that is in neither table below fails, so a new one can't go unchecked.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { expect, test } from 'vitest';
import { ZIG_TARGETS } from '../../scripts/build-helper.mjs';
import { CHECKOUT, LAB, need } from '../support/box.js';

const ZIG = join(LAB, 'native/bin/zig');
const scratch = mkdtempSync(join(tmpdir(), 'headers'));

function numbersIn(value: unknown, name: string): [string, number][] {
  if (typeof value === 'number') return [[name, value]];
  const isPlain = Array.isArray(value) || value?.constructor === Object;
  return isPlain ? Object.entries(value).flatMap(([key, inner]) => numbersIn(inner, `${name}.${key}`)) : [];
}

/** Every number in the constants of a folder's files, exported or not, by a name such as `job:LIMITS.size`. */
function constantsOf(system: string): [string, number][] {
  const folder = join(CHECKOUT, 'src/system', system);
  return readdirSync(folder).flatMap((file) => {
    const contents = readFileSync(join(folder, file), 'utf8').replace(/^const (?=\[?[A-Z])/gm, 'export const ');
    const outfile = join(scratch, `${system}-${file}.cjs`);
    const define = { 'import.meta.url': '__filename' };
    buildSync({
      stdin: { contents, loader: 'ts', resolveDir: folder },
      bundle: true,
      platform: 'node',
      define,
      outfile,
    });
    const constants = Object.entries(createRequire(import.meta.url)(outfile));
    return constants.flatMap(([name, value]) => numbersIn(value, `${file.replace('.ts', '')}:${name}`));
  });
}

const layout = (name: string, type: string, members: Record<string, string>) => ({
  [`${name}.size`]: `sizeof(${type})`,
  ...Object.fromEntries(
    Object.entries(members).map(([key, member]) => [`${name}.${key}`, `offsetof(${type}, ${member})`]),
  ),
});
const sameNames = (file: string, names: string) =>
  Object.fromEntries(names.split(' ').map((name) => [`${file}:${name}`, name]));

const MACOS = {
  includes:
    'sys/sysctl.h sys/proc.h sys/proc_info.h sys/resource.h sys/un.h sys/param.h sys/fcntl.h sys/stat.h mach/mach.h',
  /** Berth's own choices, and what Apple's public headers leave out. */
  unchecked: /UNIQUE_IDS|PROC_PIDUNIQIDENTIFIERINFO|PID_MAX|CALL_DESCRIPTOR|^orphans:/,
  expressions: {
    ...layout('kernel:KINFO_PROC', 'struct kinfo_proc', {
      seconds: 'kp_proc.p_starttime.tv_sec',
      microseconds: 'kp_proc.p_starttime.tv_usec',
      state: 'kp_proc.p_stat',
      ignoredSignals: 'kp_proc.p_sigignore',
      name: 'kp_proc.p_comm',
      ppid: 'kp_eproc.e_ppid',
      group: 'kp_eproc.e_pgid',
      terminal: 'kp_eproc.e_tdev',
      terminalGroup: 'kp_eproc.e_tpgid',
    }),
    ...layout('kernel:TASK_INFO', 'struct proc_taskinfo', { threads: 'pti_threadnum' }),
    ...layout('kernel:USAGE', 'struct rusage_info_v1', {
      user: 'ri_user_time',
      system: 'ri_system_time',
      footprint: 'ri_phys_footprint',
      childUser: 'ri_child_user_time',
      childSystem: 'ri_child_system_time',
    }),
    ...layout('kernel:WRITES', 'struct rusage_info_v4', {
      stored: 'ri_diskio_byteswritten',
      logical: 'ri_logical_writes',
    }),
    ...layout('kernel:DESCRIPTOR', 'struct vnode_fdinfowithpath', { path: 'pvip.vip_path' }),
    ...sameNames('libsystem', 'CTL_KERN KERN_PROC KERN_PROC_PID KERN_PROCARGS2 SOL_LOCAL LOCAL_PEERPID'),
    ...sameNames('libsystem', 'PROC_PIDTASKINFO PROC_PIDFDVNODEPATHINFO RUSAGE_INFO_V1 RUSAGE_INFO_V4'),
    ...layout('kernel:LISTED_DESCRIPTOR', 'struct proc_fdinfo', { fd: 'proc_fd', type: 'proc_fdtype' }),
    ...layout('disks:OPEN_FILE', 'struct vnode_fdinfowithpath', {
      flags: 'pfi.fi_openflags',
      device: 'pvip.vip_vi.vi_stat.vst_dev',
      mode: 'pvip.vip_vi.vi_stat.vst_mode',
      links: 'pvip.vip_vi.vi_stat.vst_nlink',
      inode: 'pvip.vip_vi.vi_stat.vst_ino',
      changed: 'pvip.vip_vi.vi_stat.vst_ctime',
      born: 'pvip.vip_vi.vi_stat.vst_birthtime',
      blocks: 'pvip.vip_vi.vi_stat.vst_blocks',
    }),
    ...sameNames('disks', 'PROX_FDTYPE_VNODE FWRITE S_IFMT S_IFREG'),
    ...sameNames('libsystem', 'PROC_PIDLISTFDS HOST_VM_INFO64'),
    ...layout('kernel:VM_STATISTICS', 'struct vm_statistics64', {
      free: 'free_count',
      purgeable: 'purgeable_count',
      speculative: 'speculative_count',
      fileBacked: 'external_page_count',
      compressed: 'total_uncompressed_pages_in_compressor',
    }),
    ...sameNames('source', 'SSTOP SZOMB'),
    'source:NO_DEVICE': 'NODEV',
  },
};

const WINDOWS = {
  includes: 'winsock2.h ws2tcpip.h windows.h winternl.h psapi.h aclapi.h iphlpapi.h ntstatus.h',
  /** Berth's own choices, two pseudo-handles, a limit of cmd.exe, and the fields of the process parameters that Microsoft leaves out. */
  unchecked: /:MAX_|_MS$|ATTRIBUTES_SIZE|LONGEST_BATCH_LINE|^api:(SELF|INVALID_HANDLE)$|PARAMETERS\.(size|variables)/,
  expressions: {
    'account:TOKEN_QUERY_DUPLICATE_IMPERSONATE': 'TOKEN_QUERY | TOKEN_DUPLICATE | TOKEN_IMPERSONATE',
    'account:TOKEN_USER': 'TokenUser',
    'account:TOKEN_OWNER': 'TokenOwner',
    'account:TOKEN_ELEVATION': 'TokenElevation',
    'account:OWNER_PART': 'OWNER_SECURITY_INFORMATION',
    'account:DACL_PART': 'DACL_SECURITY_INFORMATION',
    ...sameNames('account', 'SE_KERNEL_OBJECT'),
    ...sameNames('api', 'SYNCHRONIZE DUPLICATE_SAME_ACCESS'),
    'api:PROCESS.terminate': 'PROCESS_TERMINATE',
    'api:PROCESS.readMemory': 'PROCESS_VM_READ',
    'api:PROCESS.duplicate': 'PROCESS_DUP_HANDLE',
    'api:PROCESS.setQuota': 'PROCESS_SET_QUOTA',
    'api:PROCESS.query': 'PROCESS_QUERY_LIMITED_INFORMATION',
    'api:PROCESS.queryAll': 'PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_QUERY_INFORMATION',
    'api:ERROR.notFound': 'ERROR_FILE_NOT_FOUND',
    'api:ERROR.noPath': 'ERROR_PATH_NOT_FOUND',
    'api:ERROR.denied': 'ERROR_ACCESS_DENIED',
    'api:ERROR.invalidParameter': 'ERROR_INVALID_PARAMETER',
    'api:ERROR.timedOut': 'ERROR_SEM_TIMEOUT',
    'api:ERROR.tooLong': 'ERROR_FILENAME_EXCED_RANGE',
    'api:ERROR.pipeBusy': 'ERROR_PIPE_BUSY',
    ...sameNames('disks', 'DRIVE_FIXED FILE_TYPE_DISK'),
    'disks:WRITE_OR_APPEND': 'FILE_WRITE_DATA | FILE_APPEND_DATA',
    'disks:OBJECT_BASICS': 'ObjectBasicInformation',
    ...layout('disks:OBJECT', 'PUBLIC_OBJECT_BASIC_INFORMATION', { access: 'GrantedAccess' }),
    ...layout('disks:IO', 'IO_COUNTERS', {
      writes: 'WriteOperationCount',
      others: 'OtherOperationCount',
      bytes: 'WriteTransferCount',
    }),
    ...layout('inspect:BASIC', 'PROCESS_BASIC_INFORMATION', {
      block: 'PebBaseAddress',
      ppid: 'InheritedFromUniqueProcessId',
    }),
    ...layout('inspect:COUNTERS', 'PROCESS_MEMORY_COUNTERS', { committed: 'PagefileUsage' }),
    ...layout('inspect:PARAMETERS', 'RTL_USER_PROCESS_PARAMETERS', {
      lineSize: 'CommandLine.Length',
      line: 'CommandLine.Buffer',
    }),
    ...layout('inspect:LISTED', 'SYSTEM_PROCESS_INFORMATION', {
      next: 'NextEntryOffset',
      created: 'CreateTime',
      pid: 'UniqueProcessId',
      ppid: 'InheritedFromUniqueProcessId',
    }),
    'inspect:BLOCK_PARAMETERS': 'offsetof(PEB, ProcessParameters)',
    'inspect:SYSTEM_PROCESS_INFORMATION': 'SystemProcessInformation',
    ...sameNames('inspect', 'STATUS_INFO_LENGTH_MISMATCH'),
    'job:PID_LIST': 'JobObjectBasicProcessIdList',
    'job:COMPLETION_PORT': 'JobObjectAssociateCompletionPortInformation',
    'job:EXTENDED_LIMITS': 'JobObjectExtendedLimitInformation',
    'job:LIMIT_PROCESSES_AND_MEMORY': 'JOB_OBJECT_LIMIT_ACTIVE_PROCESS | JOB_OBJECT_LIMIT_JOB_MEMORY',
    ...layout('job:LIMITS', 'JOBOBJECT_EXTENDED_LIMIT_INFORMATION', {
      flags: 'BasicLimitInformation.LimitFlags',
      processes: 'BasicLimitInformation.ActiveProcessLimit',
      memory: 'JobMemoryLimit',
      peakMemory: 'PeakJobMemoryUsed',
    }),
    ...layout('memory:STATUS', 'MEMORYSTATUSEX', {
      total: 'ullTotalPhys',
      available: 'ullAvailPhys',
      commitLimit: 'ullTotalPageFile',
      commitLeft: 'ullAvailPageFile',
    }),
    'pipes:READ_WRITE': 'GENERIC_READ | GENERIC_WRITE',
    'pipes:READ_AND_WRITE_ACCESS_LIST': 'READ_CONTROL | WRITE_DAC',
    'pipes:FLAGS': 'FILE_FLAG_OVERLAPPED | SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION',
    ...sameNames('pipes', 'OPEN_EXISTING'),
    'ports:LISTENERS_WITH_OWNERS': 'TCP_TABLE_OWNER_PID_LISTENER',
    'ports:ALL_WITH_OWNERS': 'TCP_TABLE_OWNER_PID_ALL',
    'ports:LISTENING': 'MIB_TCP_STATE_LISTEN',
    'ports:ESTABLISHED': 'MIB_TCP_STATE_ESTAB',
    'ports:TIME_WAIT': 'MIB_TCP_STATE_TIME_WAIT',
    'ports:INSUFFICIENT_BUFFER': 'ERROR_INSUFFICIENT_BUFFER',
    'ports:LAYOUTS.0.family': 'AF_INET',
    'ports:LAYOUTS.0.addressSize': 'sizeof(struct in_addr)',
    ...layout('ports:LAYOUTS.0', 'MIB_TCPROW_OWNER_PID', {
      state: 'dwState',
      'local.0': 'dwLocalAddr',
      'local.1': 'dwLocalPort',
      'remote.0': 'dwRemoteAddr',
      'remote.1': 'dwRemotePort',
      pid: 'dwOwningPid',
    }),
    'ports:LAYOUTS.1.family': 'AF_INET6',
    'ports:LAYOUTS.1.addressSize': 'sizeof(struct in6_addr)',
    ...layout('ports:LAYOUTS.1', 'MIB_TCP6ROW_OWNER_PID', {
      state: 'dwState',
      'local.0': 'ucLocalAddr',
      'local.1': 'dwLocalPort',
      'remote.0': 'ucRemoteAddr',
      'remote.1': 'dwRemotePort',
      pid: 'dwOwningPid',
    }),
    'source:WATCH': 'PROCESS_QUERY_LIMITED_INFORMATION | SYNCHRONIZE',
    'start:FLAGS': 'CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT',
    'start:JOB_LIST': 'PROC_THREAD_ATTRIBUTE_JOB_LIST',
    'start:USE_STANDARD_HANDLES': 'STARTF_USESTDHANDLES',
    'start:STANDARD_STREAMS.0': '(int)STD_INPUT_HANDLE',
    'start:STANDARD_STREAMS.1': '(int)STD_OUTPUT_HANDLE',
    'start:STANDARD_STREAMS.2': '(int)STD_ERROR_HANDLE',
    ...sameNames('start', 'INFINITE'),
    ...layout('start:STARTUP', 'STARTUPINFOEXW', {
      flags: 'StartupInfo.dwFlags',
      streams: 'StartupInfo.hStdInput',
      attributes: 'lpAttributeList',
    }),
  },
};

test.for([
  ['Darwin-arm64', 'darwin', MACOS],
  ['Darwin-x86_64', 'darwin', MACOS],
  ['Windows_NT-x86_64', 'win32', WINDOWS],
])('the constants for %s are those of its headers', ([platform, system, headers], context) => {
  need(context, existsSync(ZIG), 'zig, from .ci/install-native');
  const constants = constantsOf(system).filter(([name]) => !headers.unchecked.test(name));
  expect(constants.filter(([name]) => !headers.expressions[name])).toEqual([]);
  const source = join(scratch, `${platform}.c`);
  const lines = [
    ...`stddef.h ${headers.includes}`.split(' ').map((header) => `#include <${header}>`),
    ...constants.map(([name, value]) => `_Static_assert((${headers.expressions[name]}) == ${value}LL, "${name}");`),
    '_Static_assert(sizeof(int) == 5, "planted");',
  ];
  writeFileSync(source, lines.join('\n'));
  const args = ['cc', '-target', ZIG_TARGETS[platform], '-w', '-c', source, '-o', `${source}.o`];
  const { stderr } = spawnSync(ZIG, args, { encoding: 'utf8', cwd: scratch });
  // The planted fault shows that the compiler got as far as the assertions.
  expect(stderr.split('\n').filter((line) => line.includes('error:'))).toEqual([expect.stringContaining('planted')]);
});
