import { readText } from './files.js';
import { macos, windows } from './systems.js';

// The local and remote endpoints, and the state 01, which is established.
const CONNECTION = /^ *\d+: \w+:(\w+) \w+:(\w+) 01 /gm;

/** The ports at either end of this machine's established TCP connections. Nothing where the system can't tell. */
export function connectedPorts(): Set<number> | undefined {
  if (windows) return undefined;
  if (macos) return macos.connectedPorts();
  const [four, six = ''] = ['tcp', 'tcp6'].map((table) => readText(`/proc/net/${table}`));
  if (four === undefined) return undefined;
  const ends = [...(four + six).matchAll(CONNECTION)].flatMap((row) => row.slice(1));
  return new Set(ends.map((port) => Number.parseInt(port, 16)));
}
