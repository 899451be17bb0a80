// XNU's structures, declared field by field and laid out by koffi, so that they owe nothing to the back end's offsets.
import koffi from 'koffi';

const fields = (type: unknown, names: string) => Object.fromEntries(names.split(' ').map((name) => [name, type]));
const bytes = (count: number) => koffi.array('uint8_t', count);
const ints = (count: number) => koffi.array('int', count);
const longs = (count: number) => koffi.array('uint64_t', count);

const Timeval = koffi.struct({ tv_sec: 'int64_t', tv_usec: 'int32_t' });

/** bsd/sys/sysctl.h, which begins it with the `extern_proc` of bsd/sys/proc.h. */
export const KinfoProc = koffi.struct({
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
  p_comm: bytes(17),
  ...fields('uint64_t', 'p_pgrp p_addr'),
  ...fields('uint16_t', 'p_xstat p_acflag'),
  ...fields('uint64_t', 'p_ru e_paddr e_sess'),
  e_pcred: koffi.struct({ pc_lock: bytes(72), pc_ucred: 'uint64_t', ids: ints(5) }),
  e_ucred: koffi.struct({ cr_ref: 'int', cr_uid: 'int', cr_ngroups: 'short', cr_groups: ints(16) }),
  e_vm: koffi.struct({ a: 'int', b: 'uint64_t', c: ints(5), d: longs(3) }),
  ...fields('int', 'e_ppid e_pgid'),
  e_jobc: 'short',
  ...fields('int', 'e_tdev e_tpgid'),
  e_tsess: 'uint64_t',
  e_wmesg: bytes(8),
  e_xsize: 'int',
  ...fields('short', 'e_xrssize e_xccount e_xswrss'),
  e_flag: 'int',
  e_login: bytes(12),
  e_spare: ints(4),
});

/** bsd/sys/resource.h. Each version begins with the one before it. */
const RUSAGE_V1 = {
  uuid: bytes(16),
  ...fields('uint64_t', 'user_time system_time pkg_idle_wkups interrupt_wkups pageins wired_size resident_size'),
  ...fields('uint64_t', 'phys_footprint proc_start_abstime proc_exit_abstime child_user_time child_system_time'),
  ...fields('uint64_t', 'child_pkg_idle_wkups child_interrupt_wkups child_pageins child_elapsed_abstime'),
};
export const RusageV1 = koffi.struct(RUSAGE_V1);
export const RusageV4 = koffi.struct({
  ...RUSAGE_V1,
  ...fields('uint64_t', 'diskio_bytesread diskio_byteswritten'),
  cpu_time_qos: longs(7),
  ...fields('uint64_t', 'billed_system_time serviced_system_time logical_writes lifetime_max_phys_footprint'),
  ...fields('uint64_t', 'instructions cycles billed_energy serviced_energy interval_max_phys_footprint runnable_time'),
});

/** bsd/sys/proc_info_private.h. */
export const UniqueIds = koffi.struct({
  uuid: bytes(16),
  ...fields('uint64_t', 'uniqueid puniqueid'),
  ...fields('int', 'idversion reserve2'),
  ...fields('uint64_t', 'reserve3 reserve4'),
});

// From here to the TCP table, all is from bsd/sys/proc_info.h.
export const TaskInfo = koffi.struct({
  ...fields('uint64_t', 'virtual_size resident_size total_user total_system threads_user threads_system'),
  ...fields('int', 'policy faults pageins cow_faults sent received mach unix csw threadnum numrunning priority'),
});
export const FdInfo = koffi.struct({ fd: 'int', fdtype: 'uint32_t' });
const FileInfo = koffi.struct({ openflags: 'int', status: 'int', offset: 'int64_t', type: 'int', guardflags: 'int' });
const Stat = koffi.struct({
  dev: 'uint32_t',
  ...fields('uint16_t', 'mode nlink'),
  ino: 'uint64_t',
  ...fields('int', 'uid gid'),
  ...fields('int64_t', 'atime atimensec mtime mtimensec ctime ctimensec birthtime birthtimensec size blocks'),
  ...fields('int', 'blksize flags gen rdev'),
  qspare: longs(2),
});
const VnodeWithPath = koffi.struct({ stat: Stat, ...fields('int', 'type pad'), fsid: ints(2), path: bytes(1024) });
export const VnodeFdInfo = koffi.struct({ pfi: FileInfo, vnode: VnodeWithPath });
export const VnodePaths = koffi.struct(fields(VnodeWithPath, 'cdir rdir'));
export const RegionWithPath = koffi.struct({
  ...fields('uint32_t', 'protection max_protection inheritance flags'),
  offset: 'uint64_t',
  ...fields('uint32_t', 'behavior user_wired_count user_tag pages_resident pages_shared_now_private'),
  ...fields('uint32_t', 'pages_swapped_out pages_dirtied ref_count shadow_depth share_mode'),
  ...fields('uint32_t', 'private_pages_resident shared_pages_resident obj_id depth'),
  ...fields('uint64_t', 'address size'),
  vnode: VnodeWithPath,
});
export const PipeFdInfo = koffi.struct({
  pfi: FileInfo,
  stat: Stat,
  ...fields('uint64_t', 'handle peerhandle'),
  ...fields('int', 'status rfu'),
});
const SocketBuffer = koffi.struct({
  ...fields('uint32_t', 'cc hiwat mbcnt mbmax lowat'),
  ...fields('short', 'flags timeo'),
});
const InternetInfo = koffi.struct({
  ...fields('int', 'fport lport'),
  gencnt: 'uint64_t',
  ...fields('uint32_t', 'flags flow'),
  ...fields('uint8_t', 'vflag ip_ttl'),
  rfu: 'uint32_t',
  ...fields(bytes(16), 'faddr laddr'),
  tos: 'uint8_t',
  v6: koffi.struct({ hlim: 'uint8_t', cksum: 'int', ifindex: 'uint16_t', hops: 'short' }),
});
/** A `sockaddr_un` in a union with 255 bytes. */
const UnixAddress = koffi.struct({ len: 'uint8_t', family: 'uint8_t', path: bytes(253) });
export const SocketFdInfo = koffi.struct({
  pfi: FileInfo,
  stat: Stat,
  ...fields('uint64_t', 'so pcb'),
  ...fields('int', 'type protocol family'),
  ...fields('short', 'options linger state qlen incqlen qlimit timeo error'),
  oobmark: 'uint32_t',
  ...fields(SocketBuffer, 'rcv snd'),
  ...fields('int', 'kind rfu'),
  proto: koffi.union({
    tcp: koffi.struct({ ini: InternetInfo, state: 'int' }),
    un: koffi.struct({ ...fields('uint64_t', 'conn_so conn_pcb'), ...fields(UnixAddress, 'addr caddr') }),
  }),
});

// The TCP table, from bsd/netinet/in_pcb.h and tcp_var.h. It is packed to four bytes, so two ints stand for 64 bits.
const wide = (count = 1) => ints(2 * count);
export const TableHeader = koffi.struct({ ...fields('uint32_t', 'len count'), generations: wide(2) });
export const TcpRow = koffi.struct({
  len: 'uint32_t',
  inpcb: koffi.struct({
    ...fields(wide(), 'len inpp'),
    ...fields('uint16_t', 'fport lport'),
    list: wide(2),
    ...fields(wide(), 'ppcb pcbinfo'),
    portlist: wide(2),
    ...fields(wide(), 'phd gencnt'),
    ...fields('int', 'flags flow'),
    ...fields('uint8_t', 'vflag ip_ttl ip_p'),
    ...fields(ints(4), 'faddr laddr'),
    tos: 'uint8_t',
    v6: koffi.struct({ hlim: 'uint8_t', cksum: 'int', ifindex: 'uint16_t', hops: 'short' }),
    socket: koffi.struct({
      len: 'uint32_t',
      so: wide(),
      ...fields('short', 'type options linger state'),
      pcb: wide(),
      ...fields('int', 'protocol family'),
      ...fields('short', 'qlen incqlen qlimit timeo error'),
      ...fields('int', 'pgid oobmark'),
      ...fields(SocketBuffer, 'rcv snd'),
      uid: 'int',
    }),
    alignment: wide(),
  }),
  segq: wide(),
  dupacks: 'int',
  timer: ints(4),
  state: 'int',
  rest: ints(44),
});

/** osfmk/mach/vm_statistics.h. */
export const VmStatistics = koffi.struct({
  ...fields('uint32_t', 'free_count active_count inactive_count wire_count'),
  ...fields('uint64_t', 'zero_fill_count reactivations pageins pageouts faults cow_faults lookups hits purges'),
  ...fields('uint32_t', 'purgeable_count speculative_count'),
  ...fields('uint64_t', 'decompressions compressions swapins swapouts'),
  ...fields('uint32_t', 'compressor_page_count throttled_count external_page_count internal_page_count'),
  total_uncompressed_pages_in_compressor: 'uint64_t',
});

const layouts = new Map();

/** Asking koffi takes longer than the call that is being modelled, so each structure is asked about once. */
function layoutOf(type) {
  if (!layouts.has(type)) layouts.set(type, koffi.type(type));
  return layouts.get(type);
}

function write(into: Buffer, offset: number, type, value): void {
  const { size, members } = layoutOf(type);
  if (typeof value === 'string') into.write(value, offset, size - 1);
  else if (value instanceof Buffer) value.copy(into, offset, 0, size);
  else if (typeof value === 'number') integer(value, size).copy(into, offset);
  else for (const name in value) write(into, offset + members[name].offset, members[name].type, value[name]);
}

export function integer(value: number, size = 4): Buffer {
  return Buffer.from(BigInt64Array.of(BigInt(Math.round(value))).buffer, 0, size);
}

/** The bytes of a structure. Fields that are left out are zero. */
export function pack(type, values: object): Buffer {
  const packed = Buffer.alloc(layoutOf(type).size);
  write(packed, 0, type, values);
  return packed;
}
