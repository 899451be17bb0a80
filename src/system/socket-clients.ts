import { readlinkSync } from 'node:fs';
import { attempt } from './errors.js';
import { readText } from './files.js';
import { processes } from './processes.js';
import { macos, windows } from './systems.js';

// References, then three fields, then the state (02 is queued, 03 accepted), the inode and the path.
const CONNECTION = /^\S+ (\w+) \w+ \w+ \w+ 0[23] +\d+ (.+)$/gm;
/** A connection that the client has closed and the listener has not has one fewer. */
const REFERENCES_WITH_PEER = 3;

/** A connection is listed in its client's network namespace, which for a sandboxed command is not ours. */
function tables(): string[] {
  const members = new Map<string, number>();
  for (const pid of [process.pid, ...processes.pids()]) {
    const namespace = attempt(() => readlinkSync(`/proc/${pid}/ns/net`));
    if (namespace && !members.has(namespace)) members.set(namespace, pid);
  }
  const pids = new Set([process.pid, ...members.values()]);
  return [...pids].flatMap((pid) => readText(`/proc/${pid}/net/unix`) ?? []);
}

/** How many clients each of these listeners has. Nothing where the system can't tell. */
export function countClients(addresses: readonly string[]): Map<string, number> | undefined {
  if (windows) return undefined;
  if (macos) {
    const sockets = macos.countSockets(addresses);
    // Where not even the listener shows, nothing is known.
    return sockets && new Map([...sockets].flatMap(([address, count]) => (count > 0 ? [[address, count - 1]] : [])));
  }
  const texts = tables();
  if (texts.length === 0) return undefined;
  const counts = new Map(addresses.map((address) => [address, 0]));
  for (const text of texts) {
    for (const [, references = '', path = ''] of text.matchAll(CONNECTION)) {
      const count = counts.get(path);
      if (count !== undefined && Number.parseInt(references, 16) >= REFERENCES_WITH_PEER) counts.set(path, count + 1);
    }
  }
  return counts;
}
