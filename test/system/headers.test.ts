// Compares each offset and constant that the macOS and Windows back ends declare with Apple's and MinGW's headers,
// which come with zig. A constant that is in neither table below fails, so a new one can't go unchecked.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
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
    const constants = Object.entries(createRequire(import.meta.url)(outfile)).filter(([name]) => /^[A-Z]/.test(name));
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

const within = (prefix: string, members: Record<string, string>) =>
  Object.fromEntries(Object.entries(members).map(([key, member]) => [key, `${prefix}.${member}`]));

const MACOS = {
  includes:
    'sys/sysctl.h sys/proc.h sys/proc_info.h sys/resource.h sys/un.h sys/param.h sys/fcntl.h sys/stat.h sys/socket.h ' +
    'sys/filio.h mach/mach.h dispatch/dispatch.h',
  /** Berth's own choices, and what Apple's public headers leave out. */
  unchecked: /UNIQUE_IDS|^marks:/,
  /** Apple's SDK has these headers and zig does not, so they are checked on a Mac, or with BERTH_TEST_INCLUDE. */
  inFullSdk: { includes: 'sys/socketvar.h netinet/tcp_var.h', names: /TCP_ROW|TABLE_HEADER/ },
  expressions: {
    ...sameNames('process-table', 'CTL_KERN KERN_PROC KERN_PROC_ALL KERN_PROC_PID SSTOP SZOMB P_TRANSLATED NODEV'),
    ...layout('process-table:KINFO_PROC', 'struct kinfo_proc', {
      seconds: 'kp_proc.p_starttime.tv_sec',
      microseconds: 'kp_proc.p_starttime.tv_usec',
      flags: 'kp_proc.p_flag',
      state: 'kp_proc.p_stat',
      pid: 'kp_proc.p_pid',
      ignoredSignals: 'kp_proc.p_sigignore',
      name: 'kp_proc.p_comm',
      uid: 'kp_eproc.e_ucred.cr_uid',
      ppid: 'kp_eproc.e_ppid',
      group: 'kp_eproc.e_pgid',
      terminal: 'kp_eproc.e_tdev',
      terminalGroup: 'kp_eproc.e_tpgid',
    }),
    ...sameNames('strings', 'CTL_KERN KERN_PROCARGS2'),
    ...sameNames('processes', 'SOL_LOCAL LOCAL_PEERPID PROC_PIDPATHINFO_MAXSIZE'),
    'processes:DIRECTORIES.flavor': 'PROC_PIDVNODEPATHINFO',
    ...layout('processes:DIRECTORIES', 'struct proc_vnodepathinfo', { working: 'pvi_cdir.vip_path' }),
    ...sameNames('index', 'FIONCLEX'),

    'usage:TASK_INFO.flavor': 'PROC_PIDTASKINFO',
    ...layout('usage:TASK_INFO', 'struct proc_taskinfo', { threads: 'pti_threadnum' }),
    'usage:USAGE.flavor': 'RUSAGE_INFO_V1',
    ...layout('usage:USAGE', 'struct rusage_info_v1', {
      user: 'ri_user_time',
      system: 'ri_system_time',
      footprint: 'ri_phys_footprint',
      childUser: 'ri_child_user_time',
      childSystem: 'ri_child_system_time',
    }),
    'usage:WRITES.flavor': 'RUSAGE_INFO_V4',
    ...layout('usage:WRITES', 'struct rusage_info_v4', {
      stored: 'ri_diskio_byteswritten',
      logical: 'ri_logical_writes',
    }),

    ...sameNames('memory', 'DISPATCH_MEMORYPRESSURE_CRITICAL'),
    'memory:VM_STATISTICS.flavor': 'HOST_VM_INFO64',
    ...layout('memory:VM_STATISTICS', 'struct vm_statistics64', {
      free: 'free_count',
      purgeable: 'purgeable_count',
      speculative: 'speculative_count',
      fileBacked: 'external_page_count',
      compressed: 'total_uncompressed_pages_in_compressor',
    }),
    ...sameNames('shared-memory', 'SM_PRIVATE SM_PRIVATE_ALIASED'),
    'shared-memory:INTEL_PAGE_BYTES': 'PAGE_MIN_SIZE',
    'shared-memory:REGION.flavor': 'PROC_PIDREGIONPATHINFO',
    ...layout('shared-memory:REGION', 'struct proc_regionwithpathinfo', {
      ...within('prp_prinfo', {
        compressed: 'pri_pages_swapped_out',
        dirty: 'pri_pages_dirtied',
        references: 'pri_ref_count',
        shareMode: 'pri_share_mode',
        copied: 'pri_private_pages_resident',
        object: 'pri_obj_id',
        address: 'pri_address',
        length: 'pri_size',
      }),
      inode: 'prp_vip.vip_vi.vi_stat.vst_ino',
    }),

    ...sameNames('descriptors', 'PROC_PIDLISTFDS'),
    ...layout('descriptors:LISTED', 'struct proc_fdinfo', { fd: 'proc_fd', type: 'proc_fdtype' }),
    ...sameNames('open-files', 'FWRITE S_IFMT S_IFREG'),
    'open-files:OPEN_FILE.type': 'PROX_FDTYPE_VNODE',
    'open-files:OPEN_FILE.flavor': 'PROC_PIDFDVNODEPATHINFO',
    ...layout('open-files:OPEN_FILE', 'struct vnode_fdinfowithpath', {
      flags: 'pfi.fi_openflags',
      path: 'pvip.vip_path',
      ...within('pvip.vip_vi.vi_stat', {
        device: 'vst_dev',
        mode: 'vst_mode',
        links: 'vst_nlink',
        inode: 'vst_ino',
        changed: 'vst_ctime',
        born: 'vst_birthtime',
        blocks: 'vst_blocks',
      }),
    }),

    ...sameNames('sockets', 'SOCKINFO_TCP SOCKINFO_UN SO_ACCEPTCONN INI_IPV4'),
    ...sameNames('sockets', 'TSI_S_LISTEN TSI_S_ESTABLISHED TSI_S_TIME_WAIT'),
    'sockets:PIPE.type': 'PROX_FDTYPE_PIPE',
    'sockets:PIPE.flavor': 'PROC_PIDFDPIPEINFO',
    ...layout(
      'sockets:PIPE',
      'struct pipe_fdinfo',
      within('pipeinfo', { handle: 'pipe_handle', peer: 'pipe_peerhandle' }),
    ),
    'sockets:SOCKET.type': 'PROX_FDTYPE_SOCKET',
    'sockets:SOCKET.flavor': 'PROC_PIDFDSOCKETINFO',
    ...layout(
      'sockets:SOCKET',
      'struct socket_fdinfo',
      within('psi', { handle: 'soi_so', options: 'soi_options', waiting: 'soi_qlen', kind: 'soi_kind' }),
    ),
    ...layout(
      'sockets:UNIX_SOCKET',
      'struct socket_fdinfo',
      within('psi.soi_proto.pri_un', { peer: 'unsi_conn_so', path: 'unsi_addr.ua_sun.sun_path' }),
    ),
    ...layout('sockets:TCP_SOCKET', 'struct socket_fdinfo', {
      ...within('psi.soi_proto.pri_tcp.tcpsi_ini', {
        remotePort: 'insi_fport',
        localPort: 'insi_lport',
        version: 'insi_vflag',
        remote: 'insi_faddr',
        local: 'insi_laddr',
      }),
      state: 'psi.soi_proto.pri_tcp.tcpsi_state',
    }),
    ...layout('sockets:TABLE_HEADER', 'struct xinpgen', {}),
    ...layout('sockets:TCP_ROW', 'struct xtcpcb64', {
      ...within('xt_inpcb', {
        remotePort: 'inp_fport',
        localPort: 'inp_lport',
        version: 'inp_vflag',
        remote: 'inp_dependfaddr',
        local: 'inp_dependladdr',
      }),
      state: 't_state',
    }),
  },
};

const WINDOWS = {
  includes: 'winsock2.h ws2tcpip.h windows.h winternl.h psapi.h aclapi.h iphlpapi.h ntstatus.h',
  /** Berth's own choices, Node's flags, two pseudo-handles, a limit of cmd.exe, and the fields of the process parameters that Microsoft leaves out. */
  unchecked:
    /^locks:|:MAX_|_MS$|ATTRIBUTES_SIZE|LONGEST_BATCH_LINE|^api:(SELF|INVALID_HANDLE)$|PARAMETERS\.(size|variables)/,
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
    'processes:WATCH': 'PROCESS_QUERY_LIMITED_INFORMATION | SYNCHRONIZE',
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
  const hasOwnSdk = system === process.platform && system === 'darwin';
  need(context, hasOwnSdk || existsSync(ZIG), 'zig, from .ci/install-native');
  const extra = process.env.BERTH_TEST_INCLUDE?.split(delimiter).flatMap((folder) => ['-idirafter', folder]) ?? [];
  const constants = constantsOf(system).filter(([name]) => !headers.unchecked.test(name));
  expect(constants.filter(([name]) => !headers.expressions[name])).toEqual([]);
  const isFull = headers.inFullSdk && (hasOwnSdk || extra.length > 0);
  const includes = `stddef.h ${headers.includes}${isFull ? ` ${headers.inFullSdk.includes}` : ''}`;
  const source = join(scratch, `${platform}.c`);
  const lines = [
    ...includes.split(' ').map((header) => `#include <${header}>`),
    ...constants
      .filter(([name]) => isFull || !headers.inFullSdk?.names.test(name))
      .map(([name, value]) => `_Static_assert((${headers.expressions[name]}) == ${value}LL, "${name}");`),
    '_Static_assert(sizeof(int) == 5, "planted");',
  ];
  writeFileSync(source, lines.join('\n'));
  const [compiler, ...target] = hasOwnSdk
    ? ['cc', '-arch', platform.split('-')[1]]
    : [ZIG, 'cc', '-target', ZIG_TARGETS[platform]];
  const args = [...target, ...extra, '-w', '-c', source, '-o', `${source}.o`];
  const { stderr } = spawnSync(compiler, args, { encoding: 'utf8', cwd: scratch });
  // The planted fault shows that the compiler got as far as the assertions.
  expect(stderr.split('\n').filter((line) => line.includes('error:'))).toEqual([expect.stringContaining('planted')]);
});
