// Which Unix socket is connected to which. /proc does not say, so the kernel is asked over netlink, as `ss` does.
import { closeSync, readSync, writeSync } from 'node:fs';
import { attempt } from '../../text/errors.js';
import { libc } from '../native.js';

const socket = libc('int socket(int family, int type, int protocol)');

const [AF_UNIX, AF_NETLINK, NETLINK_SOCK_DIAG] = [1, 16, 4];
const DATAGRAM_NONBLOCK_CLOEXEC = 2 | 0o4000 | 0o2000000;
const [SOCK_DIAG_BY_FAMILY, NLMSG_DONE, REQUEST_DUMP] = [20, 3, 0x301];
const SHOW_FILE_PEER_AND_QUEUE = 2 | 4 | 8;
const ATTRIBUTE = { file: 1, peer: 2, queue: 3 } as const;
// Positions in a message, in 32-bit words: a `struct nlmsghdr`, then a `unix_diag_req` or a `unix_diag_msg`.
const REQUEST = { family: 4, states: 5, show: 7, length: 10 } as const;
const ANSWER = { inode: 5, attributes: 8 } as const;

export interface UnixLinks {
  /** The device and inode of the file that it is bound to, which an accepted socket shares with its listener. */
  file?: string;
  /** The inode of the other end, unless that has hung up. */
  peer?: number;
  /** For a listener, the inodes of the clients that wait to be accepted. */
  waiting: number[];
}

/** The two 16-bit halves of a word, in the order of their addresses. */
function halves(words: Uint32Array, index: number): Uint16Array {
  return new Uint16Array(words.buffer, words.byteOffset + index * 4, 2);
}

function request(): Uint32Array {
  const words = new Uint32Array(REQUEST.length);
  words[0] = words.byteLength;
  halves(words, 1).set([SOCK_DIAG_BY_FAMILY, REQUEST_DUMP]);
  new Uint8Array(words.buffer)[REQUEST.family * 4] = AF_UNIX;
  words[REQUEST.states] = 0xffffffff;
  words[REQUEST.show] = SHOW_FILE_PEER_AND_QUEUE;
  return words;
}

function parseLinks(message: Uint32Array): UnixLinks {
  const links: UnixLinks = { waiting: [] };
  for (let at: number = ANSWER.attributes; at < message.length; ) {
    const [bytes = 0, type] = halves(message, at);
    const end = at + Math.max(1, Math.ceil(bytes / 4));
    // A socket that has been closed has the inode 0.
    const values = [...message.subarray(at + 1, end)].filter((value) => value !== 0);
    if (type === ATTRIBUTE.file) links.file = values.join(':');
    if (type === ATTRIBUTE.peer && values[0]) links.peer = values[0];
    if (type === ATTRIBUTE.queue) links.waiting = values;
    at = end;
  }
  return links;
}

function dump(fd: number): Map<number, UnixLinks> | undefined {
  const found = new Map<number, UnixLinks>();
  const words = new Uint32Array(16 * 1024);
  writeSync(fd, request());
  for (let bytes = readSync(fd, words); bytes > 0; bytes = readSync(fd, words)) {
    for (let at = 0; at < bytes / 4; ) {
      const [type] = halves(words, at + 1);
      if (type !== SOCK_DIAG_BY_FAMILY) return type === NLMSG_DONE && words[at + 4] === 0 ? found : undefined;
      const message = words.subarray(at, at + Math.ceil((words[at] ?? 0) / 4));
      if (message.length < ANSWER.attributes) return undefined;
      found.set(message[ANSWER.inode] ?? 0, parseLinks(message));
      at += message.length;
    }
  }
  return undefined;
}

/** By inode, for this network namespace. Nothing where a sandbox refuses netlink, or the kernel lacks `unix_diag`. */
export function readUnixLinks(): Map<number, UnixLinks> | undefined {
  const fd: number = attempt(() => socket(AF_NETLINK, DATAGRAM_NONBLOCK_CLOEXEC, NETLINK_SOCK_DIAG)) ?? -1;
  if (fd < 0) return undefined;
  const found = attempt(() => dump(fd));
  closeSync(fd);
  return found;
}
