// What /proc does not say about sockets, or says slowly. The kernel is asked over netlink, as `ss` does.
import { closeSync, readSync, writeSync } from 'node:fs';
import { bestEffort, DENIED } from '../errors.js';
import type { Endpoint } from '../interface/descriptors.js';
import { libc } from '../native.js';
import { hostOf } from '../serving.js';

const socket = libc('int socket(int family, int type, int protocol)');

const [AF_UNIX, AF_INET, AF_INET6, AF_NETLINK, NETLINK_SOCK_DIAG] = [1, 2, 10, 16, 4];
const [IPPROTO_TCP, TCP_LISTEN] = [6, 10];
const DATAGRAM_NONBLOCK_CLOEXEC = 2 | 0o4000 | 0o2000000;
const [SOCK_DIAG_BY_FAMILY, NLMSG_DONE, REQUEST_DUMP] = [20, 3, 0x301];
const SHOW_FILE_PEER_AND_QUEUE = 2 | 4 | 8;
const ATTRIBUTE = { file: 1, peer: 2, queue: 3 } as const;
// Positions in a message, in 32-bit words: a `struct nlmsghdr`, then a `unix_diag_req` or a `unix_diag_msg`.
const REQUEST = { family: 4, states: 5, show: 7, length: 10 } as const;
const ANSWER = { inode: 5, attributes: 8 } as const;
// The same for an `inet_diag_req_v2`, which begins alike, and in bytes for an `inet_diag_msg`.
const TCP = { requestLength: 18, port: 20, host: 24 } as const;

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

function request(length: number, family: number, protocol: number, states: number): Uint32Array {
  const words = new Uint32Array(length);
  words[0] = words.byteLength;
  halves(words, 1).set([SOCK_DIAG_BY_FAMILY, REQUEST_DUMP]);
  new Uint8Array(words.buffer).set([family, protocol], REQUEST.family * 4);
  words[REQUEST.states] = states;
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

function readAnswers(fd: number, question: Uint32Array): Uint32Array[] | undefined {
  const found: Uint32Array[] = [];
  const words = new Uint32Array(16 * 1024);
  writeSync(fd, question);
  for (let bytes = readSync(fd, words); bytes > 0; bytes = readSync(fd, words)) {
    for (let at = 0; at < bytes / 4; ) {
      const [type] = halves(words, at + 1);
      if (type !== SOCK_DIAG_BY_FAMILY) return type === NLMSG_DONE && words[at + 4] === 0 ? found : undefined;
      const message = words.slice(at, at + Math.ceil((words[at] ?? 0) / 4));
      if (message.length < ANSWER.attributes) return undefined;
      found.push(message);
      at += message.length;
    }
  }
  return undefined;
}

/** One message for each socket of this network namespace. Nothing where a sandbox refuses netlink, or the kernel lacks it. */
function dump(question: Uint32Array): Uint32Array[] | undefined {
  const fd: number = bestEffort([], () => socket(AF_NETLINK, DATAGRAM_NONBLOCK_CLOEXEC, NETLINK_SOCK_DIAG)) ?? -1;
  if (fd < 0) return undefined;
  const found = bestEffort([...DENIED, 'EAGAIN', 'ECONNREFUSED'], () => readAnswers(fd, question));
  closeSync(fd);
  return found;
}

/** Which Unix socket is connected to which, by inode. */
export function readUnixLinks(): Map<number, UnixLinks> | undefined {
  const question = request(REQUEST.length, AF_UNIX, 0, 0xffffffff);
  question[REQUEST.show] = SHOW_FILE_PEER_AND_QUEUE;
  const answers = dump(question);
  return answers && new Map(answers.map((message) => [message[ANSWER.inode] ?? 0, parseLinks(message)]));
}

/** /proc/net/tcp has these too, but takes milliseconds even when it is empty, which a session's start would feel. */
export function readTcpListeners(): Endpoint[] | undefined {
  const [four, six] = [AF_INET, AF_INET6].map((family) =>
    dump(request(TCP.requestLength, family, IPPROTO_TCP, 1 << TCP_LISTEN))?.map((message): Endpoint => {
      const bytes = Buffer.from(message.buffer);
      const host = hostOf(bytes.subarray(TCP.host, TCP.host + (family === AF_INET ? 4 : 16)));
      return { host, port: bytes.readUInt16BE(TCP.port) };
    }),
  );
  return four?.concat(six ?? []);
}
