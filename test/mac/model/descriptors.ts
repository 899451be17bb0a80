// What XNU says about a process's open files and pipes.
import { figure, refuse } from './call.js';
import { ownProcess, procLink, procNumbers, procStat, procText } from './linux.js';
import { FdInfo, PipeFdInfo, pack, VnodeFdInfo } from './structures.js';

const [VNODE, SOCKET, KQUEUE, PIPE] = [1, 2, 5, 6];

function typeOf(target: string): number {
  if (target.startsWith('/')) return VNODE;
  return { socket: SOCKET, pipe: PIPE }[target.split(':')[0]] ?? KQUEUE;
}

/** bsd/kern/proc_info.c, proc_pidfdlist. */
export function listDescriptors(pid: number): Buffer {
  const entries = procNumbers(`${ownProcess(pid).pid}/fd`).flatMap((fd) => {
    const target = procLink(`${pid}/fd/${fd}`);
    return target ? [pack(FdInfo, { fd, fdtype: typeOf(target) })] : [];
  });
  return Buffer.concat(entries);
}

/** bsd/kern/proc_info.c, proc_pidfdinfo: a descriptor of another type is refused. */
function targetOf(pid: number, fd: number, type: number): string {
  const target = procLink(`${ownProcess(pid).pid}/fd/${fd}`) ?? refuse('EBADF');
  return typeOf(target) === type ? target : refuse(type === SOCKET ? 'ENOTSOCK' : 'EBADF');
}

const inodeOf = (target: string) => Number(/\d+/.exec(target)[0]);
export const socketInode = (pid: number, fd: number) => inodeOf(targetOf(pid, fd, SOCKET));

/** bsd/sys/fcntl.h, FFLAGS: the kernel's FREAD and FWRITE are the mode of `open`, plus one. */
function openFlags(pid: number, fd: number): number {
  const flags = /^flags:\s*(\d+)/m.exec(procText(`${pid}/fdinfo/${fd}`))?.[1] ?? refuse('EBADF');
  return (Number.parseInt(flags, 8) & 3) + 1;
}

/** bsd/kern/proc_info.c, pid_vnodeinfopath. */
export function fileInfo(pid: number, fd: number): Buffer {
  const path = targetOf(pid, fd, VNODE);
  const { dev, mode, nlink, ino, blocks, ctimeMs, birthtimeMs } = procStat(`${pid}/fd/${fd}`) ?? refuse('EBADF');
  const time = (name: string, ms: number) => ({ [name]: Math.floor(ms / 1000), [`${name}nsec`]: (ms % 1000) * 1e6 });
  const times = { ...time('ctime', ctimeMs), ...time('birthtime', birthtimeMs) };
  const stat = { dev, mode, nlink, ino, blocks: figure(blocks), ...times };
  return pack(VnodeFdInfo, { pfi: { openflags: openFlags(pid, fd) }, vnode: { stat, path } });
}

/** bsd/kern/sys_pipe.c, fill_pipeinfo: each end has a handle of its own, where Linux has one inode for both. */
export function pipeInfo(pid: number, fd: number): Buffer {
  const [readEnd, openflags] = [2 ** 40 + 2 * inodeOf(targetOf(pid, fd, PIPE)), openFlags(pid, fd)];
  const [handle, peerhandle] = openflags === 1 ? [readEnd, readEnd + 1] : [readEnd + 1, readEnd];
  return pack(PipeFdInfo, { pfi: { openflags }, handle, peerhandle });
}
