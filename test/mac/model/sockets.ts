// What XNU says about sockets. Linux's inode of a socket stands for the kernel's handle.
import { closeSync, readSync, writeSync } from 'node:fs';
import koffi from 'koffi';
import { figure, refuse } from './call.js';
import { socketInode } from './descriptors.js';
import { linuxProcess, procText } from './linux.js';
import { settings } from './settings.js';
import { integer, pack, SocketFdInfo, TableHeader, TcpRow } from './structures.js';

const linux = koffi.load(null);
const socket = linux.func('int socket(int family, int type, int protocol)');
const getsockopt = linux.func('int getsockopt(int fd, int level, int name, void *value, void *length)');

const [SOCKINFO_GENERIC, SOCKINFO_TCP, SOCKINFO_UN, SO_ACCEPTCONN, INP_IPV4, INP_IPV6] = [0, 2, 3, 2, 1, 2];
const LINUX_LISTEN = 10;
/** The states of bsd/netinet/tcp_fsm.h, by their numbers on Linux. */
const TCP_STATES = [0, 4, 2, 3, 6, 9, 10, 0, 5, 8, 1, 7, 3];

/** bsd/netinet/in_pcb.h: an IPv4 address lies in the last four of 16 bytes, also on an IPv6 socket that it has reached. */
function parseEndpoint(text: string) {
  const [digits, port] = text.split(':');
  const given = Buffer.from(digits, 'hex').swap32();
  const isFour = given.length === 4 || given.toString('hex').startsWith(`${'0'.repeat(20)}ffff`);
  const address = isFour ? Buffer.concat([Buffer.alloc(12), given.subarray(-4)]) : given;
  return { address, isFour, port: Number.parseInt(port, 16) };
}

function readTcpSockets() {
  const rows = ['tcp', 'tcp6'].flatMap((table) => procText(`self/net/${table}`).split('\n').slice(1, -1));
  return rows.map((row) => {
    const [, local, remote, state, , , , , , inode] = row.trim().split(/ +/);
    return {
      local: parseEndpoint(local),
      remote: parseEndpoint(remote),
      state: TCP_STATES[Number.parseInt(state, 16)],
      inode: Number(inode),
    };
  });
}
type TcpSocket = ReturnType<typeof readTcpSockets>[number];

function addressesOf({ local, remote }: TcpSocket) {
  const inNetworkOrder = (port: number) => Buffer.from(integer(figure(port), 2)).swap16();
  // bsd/netinet/tcp_usrreq.c, tcp6_usr_listen: a listener on every IPv6 address takes IPv4 too.
  const isAny = local.address.every((byte) => byte === 0);
  return {
    vflag: local.isFour ? INP_IPV4 : INP_IPV6 | (isAny ? INP_IPV4 : 0),
    laddr: local.address,
    faddr: remote.address,
    lport: inNetworkOrder(local.port),
    fport: inNetworkOrder(remote.port),
  };
}

/** bsd/netinet/tcp_subr.c, tcp_pcblist64: every user's sockets, those in TIME_WAIT too, between two headers. */
export function tcpTable(): Buffer {
  const sockets = settings().withholdsTcpTable ? [] : readTcpSockets();
  const header = pack(TableHeader, { len: koffi.sizeof(TableHeader), count: sockets.length });
  const len = koffi.sizeof(TcpRow);
  const rows = sockets.map((one) => pack(TcpRow, { len, inpcb: addressesOf(one), state: one.state }));
  return rows.length > 0 ? Buffer.concat([header, ...rows, header]) : header;
}

/** Asks Linux about one Unix socket, as sock_diag(7) describes. /proc does not name a socket's peer. */
function readUnixSocket(inode: number) {
  const [AF_UNIX, AF_NETLINK, RAW_CLOEXEC, SOCK_DIAG, BY_FAMILY, IS_REQUEST] = [1, 16, 0o2000003, 4, 20, 1 << 16];
  const [NAME, PEER, QUEUE, SHOW_THOSE, ANY] = [0, 2, 4, 0x15, -1];
  const fd = socket(AF_NETLINK, RAW_CLOEXEC, SOCK_DIAG);
  writeSync(fd, Int32Array.of(40, BY_FAMILY | IS_REQUEST, 0, 0, AF_UNIX, ANY, inode, SHOW_THOSE, ANY, ANY));
  const answer = Buffer.alloc(512);
  const length = readSync(fd, answer);
  closeSync(fd);
  if (answer.readUInt16LE(4) !== BY_FAMILY) return undefined;
  const attributes: Buffer[] = [];
  for (let at = 32; at < length; at += Math.ceil(answer.readUInt16LE(at) / 4) * 4) {
    attributes[answer.readUInt16LE(at + 2)] = answer.subarray(at + 4, at + answer.readUInt16LE(at));
  }
  const listens = answer[18] === LINUX_LISTEN;
  const waiting = listens ? attributes[QUEUE].readUInt32LE() : 0;
  return { listens, waiting, path: attributes[NAME] ?? '', peer: attributes[PEER]?.readUInt32LE() ?? 0 };
}

/** Linux takes milliseconds to print its TCP table, so one reading serves until the caller yields. */
let recent: TcpSocket[] = [];

function findTcpSocket(inode: number): TcpSocket | undefined {
  const find = () => recent.find((one) => one.inode === inode);
  if (find()) return find();
  recent = readTcpSockets();
  queueMicrotask(() => {
    recent = [];
  });
  return find();
}

/**
 * bsd/kern/socket_info.c, fill_socketinfo. In bsd/kern/uipc_usrreq.c, unp_connect gives an accepted socket the address
 * of its listener, and unp_disconnect leaves it without a peer.
 */
export function socketInfo(pid: number, fd: number): Buffer {
  const so = socketInode(pid, fd);
  const unix = readUnixSocket(so);
  if (unix) {
    const un = { conn_so: unix.peer, addr: { path: unix.path } };
    const options = unix.listens ? SO_ACCEPTCONN : 0;
    return pack(SocketFdInfo, { so, kind: SOCKINFO_UN, options, qlen: figure(unix.waiting), proto: { un } });
  }
  const found = findTcpSocket(so);
  if (!found) return pack(SocketFdInfo, { so, kind: SOCKINFO_GENERIC });
  const tcp = { ini: addressesOf(found), state: found.state };
  const options = found.state === TCP_STATES[LINUX_LISTEN] ? SO_ACCEPTCONN : 0;
  return pack(SocketFdInfo, { so, kind: SOCKINFO_TCP, options, proto: { tcp } });
}

/** bsd/kern/uipc_usrreq.c, uipc_ctloutput: LOCAL_PEERPID is answered only while the peer is there. */
export function peerPid(fd: number): Buffer {
  const [SOL_SOCKET, SO_PEERCRED] = [1, 17];
  const credentials = new Int32Array(3);
  if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, credentials, Uint32Array.of(12)) !== 0) refuse('EBADF');
  return linuxProcess(credentials[0]) ? integer(figure(credentials[0])) : refuse('ENOTCONN');
}
