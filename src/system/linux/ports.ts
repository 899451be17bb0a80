import { closeSync, openSync, readdirSync, readlinkSync, readSync } from 'node:fs';
import { attempt } from '../errors.js';
import type { Listeners } from '../ports.js';

const LISTEN = '0A';

/** The kernel lists listening sockets first, so a busy machine's connections are never read. */
function listeningRows(file: string): string[][] {
  const fd = openSync(file, 'r');
  const buffer = Buffer.allocUnsafe(4096);
  const rows: string[][] = [];
  try {
    for (let rest = '', count = readSync(fd, buffer); count > 0; count = readSync(fd, buffer)) {
      const lines = (rest + buffer.toString('latin1', 0, count)).split('\n');
      rest = lines.pop() ?? '';
      const fields = lines.map((line) => line.trim().split(/\s+/)).filter(([first]) => first !== 'sl');
      rows.push(...fields.filter((row) => row[3] === LISTEN));
      if (fields.some((row) => row[3] !== LISTEN)) break;
    }
  } finally {
    closeSync(fd);
  }
  return rows;
}

function linksOf(pid: number): string[] {
  const descriptors = attempt(() => readdirSync(`/proc/${pid}/fd`)) ?? [];
  // The standard three are most of all descriptors, and only inetd listens on one.
  return descriptors.flatMap((fd) => (Number(fd) > 2 && attempt(() => readlinkSync(`/proc/${pid}/fd/${fd}`))) || []);
}

export function listeningPorts(pids: readonly number[], only?: number): Listeners {
  const found: Listeners = { all: new Set(), byPid: new Map() };
  const uid = process.getuid?.();
  const unclaimed = new Map<string, number>();
  for (const row of ['tcp', 'tcp6'].flatMap((table) => attempt(() => listeningRows(`/proc/net/${table}`)) ?? [])) {
    const port = Number.parseInt(row[1]?.split(':')[1] ?? '', 16);
    if (only !== undefined && port !== only) continue;
    found.all.add(port);
    // Another account's descriptors can't be read, so looking for the system's sockets would only defeat the early end.
    if (uid === 0 || Number(row[7]) === uid) unclaimed.set(`socket:[${row[9]}]`, port);
  }
  for (const pid of pids) {
    if (unclaimed.size === 0) break;
    for (const link of linksOf(pid)) {
      const port = unclaimed.get(link);
      if (port === undefined) continue;
      found.byPid.set(pid, (found.byPid.get(pid) ?? new Set<number>()).add(port));
      unclaimed.delete(link);
    }
  }
  return found;
}
