// The machine's TCP table. Unlike lsof, netstat is quick, sees every user's sockets, and shows those that have closed.
import { spawnSync } from 'node:child_process';
import type { TcpSocket } from '../serving.js';

// The protocol, two queues, the local and the remote endpoint, and the state. A dot comes before each port.
const ROW = /^tcp\S* +\d+ +\d+ +(\S+)\.(\d+) +(\S+)\.(\d+|\*) +(LISTEN|TIME_WAIT)\b/gm;

/** The listening and the closed sockets, with no holders. */
export function parseNetstat(text: string): TcpSocket[] {
  return [...text.matchAll(ROW)].map(([, host = '', port, farHost = '', farPort, state]): TcpSocket => {
    const socket = { local: { host, port: Number(port) }, holders: [] };
    if (state === 'LISTEN') return { ...socket, state: 'listening' };
    return { ...socket, state: 'closed', remote: { host: farHost, port: Number(farPort) } };
  });
}

export function netstat(): TcpSocket[] {
  const options = { encoding: 'utf8', timeout: 2000, killSignal: 'SIGKILL', maxBuffer: 2 ** 26 } as const;
  return parseNetstat(spawnSync('/usr/sbin/netstat', ['-anW', '-p', 'tcp'], options).stdout ?? '');
}
